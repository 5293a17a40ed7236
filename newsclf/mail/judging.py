"""From a model's result to spam, ham or unsure: the one rule that the filter and spamd share."""

from math import floor

from newsclf.document import Documents
from newsclf.errors import NewsclfError
from newsclf.labels import NAMES_FOR_SPAM, Labels, key
from newsclf.mail.headers import REQUIRED, Ruling
from newsclf.model import Model
from newsclf.numeric.logistic import logit
from newsclf.sources.mail import read_message
from newsclf.verdict import NO_LABEL
from newsclf.wording import listed

_WIDEST_SCORE = 99.9


def finds_spam(labels: Labels) -> bool:
    """A label that is positive merely for being the rarer may well be the good mail."""
    *others, positive = map(key, labels.names)
    chosen = positive in NAMES_FOR_SPAM or labels.one_against_rest
    return chosen and len(others) == 1 and others[0] not in NAMES_FOR_SPAM


def check_filters_spam(model: Model) -> None:
    if not finds_spam(model.of_text().labelling):
        raise NewsclfError(
            f"A mail filter needs a model of spam or not, and this one has {listed(model.labels)}. "
            "Train it with --positive and the label to flag."
        )


def read(message: bytes, source: str = "-") -> Documents:
    documents = read_message(message, source)
    if problem := documents.problems.get(0) if message.strip() else "empty":
        raise NewsclfError(f"Can't judge the message: {problem}.")
    return documents


def rule_on(model: Model, message: Documents) -> Ruling:
    check_filters_spam(model)
    results = model.judge(message)
    if results.choices[0] == NO_LABEL:
        return Ruling("unsure", 0.0)
    cut = logit(max(model.verdict.threshold, model.verdict.unsure_below))
    shifted = min(max(float(results.scores[0, 0]) - cut + REQUIRED, -_WIDEST_SCORE), _WIDEST_SCORE)
    score = floor(shifted * 10) / 10
    if results.choices[0] == 1 and results.notes[0] is None:
        return Ruling("spam", max(score, REQUIRED))
    # Exim and many rules compare the score for themselves, so mail that is unsure for any reason stays below.
    return Ruling("unsure" if results.notes[0] else "ham", min(score, REQUIRED - 0.1))
