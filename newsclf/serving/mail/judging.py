"""From a model's result to spam, ham or unsure: the one rule that the filter and spamd share."""

from collections.abc import Sequence
from math import floor
from typing import cast

from newsclf.core.document import Documents
from newsclf.core.errors import NewsclfError
from newsclf.core.labels import finds_spam
from newsclf.core.wording import listed
from newsclf.model.linear import LinearModel
from newsclf.model.results import NO_LABEL
from newsclf.model.thresholds import BinaryThresholds
from newsclf.numeric.logistic import logit
from newsclf.readers.mail.message import read_message
from newsclf.serving.mail.headers import REQUIRED, Verdict

_WIDEST_SCORE = 99.9


def check_filters_spam(model: LinearModel) -> None:
    if not finds_spam(model.of_text().labelling):
        raise NewsclfError(
            f"A mail filter needs a model of spam or not, and this one has {listed(model.labels)}. "
            "Train it with --positive and the label to flag."
        )


def read(message: bytes, keep: Sequence[str] = ()) -> Documents:
    documents = read_message(message, keep=keep)
    if problem := documents.faults().get(0):
        raise NewsclfError(f"Can't judge the message: {problem}.")
    return documents


def verdict_on(model: LinearModel, message: Documents) -> Verdict:
    check_filters_spam(model)
    results = model.judge(message)
    if results.choices[0] == NO_LABEL:
        return Verdict("unsure", 0.0)
    boundary = logit(cast(BinaryThresholds, model.thresholds).unsure_below)
    shifted = min(max(float(results.scores[0, 0]) - boundary + REQUIRED, -_WIDEST_SCORE), _WIDEST_SCORE)
    score = floor(shifted * 10) / 10
    if results.choices[0] == 1 and results.notes[0] is None:
        return Verdict("spam", max(score, REQUIRED))
    # Exim and many rules compare the score for themselves, so mail that is unsure for any reason stays below.
    return Verdict("unsure" if results.notes[0] else "ham", min(score, REQUIRED - 0.1))
