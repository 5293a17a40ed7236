"""Adds topics to a model, and leaves the scores of its own labels as they are.

Each topic gets the weights that `start` finds for it. Those are on another scale than the model's, so a
factor and a bias are fitted, under which the topic beats the old labels where `start` guesses it.
"""

from collections.abc import Sequence
from dataclasses import fields, replace

import numpy as np

from newsclf.core.arrays import Floats
from newsclf.core.document import Documents
from newsclf.core.errors import NewsclfError
from newsclf.core.labels import OTHER, Labels, Tags, finds_spam, key
from newsclf.core.notes import note, redirected
from newsclf.model.correction import Correction
from newsclf.model.linear import LinearModel
from newsclf.model.text_scorer import TextScorer
from newsclf.model.thresholds import BinaryThresholds, SoftmaxThresholds, TagThresholds, Thresholds
from newsclf.model.weight_tables import SparseTable, WeightTable
from newsclf.numeric.ascent import Ascent
from newsclf.numeric.likelihood import Likelihood, Matrix
from newsclf.numeric.logistic import logit, sigmoid
from newsclf.numeric.newton import newton
from newsclf.numeric.outputs import BINARY, SOFTMAX
from newsclf.terms import lexicon, matching
from newsclf.terms.vocabulary import Vocabulary
from newsclf.training import corrections
from newsclf.training.pool import Pool
from newsclf.training.topics import MAX_TOPICS, Topics, checked_names, sought_in, usable

_SHARPENING = 3  # or the guesses' smoothing would give every document a share of the topic
_PENALTY = 0.1
_WORDS_OF_A_LABEL = 10


def pool_for(model: LinearModel, documents: Documents, names: Sequence[str]) -> Pool:
    """Only what the model can read: with a topic's words in another language, it would be sure of that."""
    scorer, documents = model.text_scorer, usable(documents, len(names) + 1)
    doubts = model.judge(documents).notes
    rows = [row for row, doubt in enumerate(doubts) if doubt not in ("few known words", "no known words")]
    if len(rows) <= max(2 * len(names), len(doubts) / 10):
        raise NewsclfError("The model knows too few of these documents' words. Give some like its own.")
    return Pool.of(documents.take(rows), lexicon.languages_of(scorer.vocabulary, scorer.df))


def with_topics(model: LinearModel, pool: Pool, topics: Topics) -> LinearModel:
    names, added = checked_names(topics), model
    _check(model, names)
    if own := [topic for topic in topics if key(topic[0]) != OTHER]:
        guess = sought_in(pool, [*own, (OTHER, [])])
        added = _with_labels(added, guess, guess.labels[1:], pool.openings)
    if OTHER in names:
        with redirected(lambda _: None, lambda _: None):  # warnings of words that nobody gave
            guess = sought_in(pool, [*_words(added).items(), (OTHER, [])])
        added = _with_labels(added, guess, [OTHER], pool.openings)
    if model.budget:
        note("The model no longer has a budget of false positives, as that takes two labels.")
    kept = [_as_meant(one, model.labelling, added.labelling) for one in model.corrections]
    return corrections.rebased(added, added.trained, kept, privacy=model.privacy | pool.documents.privacy)


def _as_meant(correction: Correction, old: Labels, new: Labels) -> Correction:
    """Neither `other` nor a list of tags says anything of a topic that came later."""
    lacks = [name for name in old.names if name not in correction.label.splitlines()]
    excludes = tuple(lacks) if isinstance(old, Tags) else old.excluded_by(correction.label)
    return replace(correction, label=new.respelt(correction.label), excludes=correction.excludes or excludes)


def _check(model: LinearModel, names: list[str]) -> None:
    labelling = model.labelling
    if model.about["settings"]["plain"]:
        raise NewsclfError("A plain model takes no topics. Train it again, with examples of the new label.")
    if model.about["mail"] and finds_spam(replace(labelling, one_against_rest=False)):
        raise NewsclfError("A mail filter has just two labels. Start another model for the topics.")
    for name in names:
        if key(name) in map(key, model.labels):
            raise NewsclfError(f"The model has the label {name} already. To improve it, use learn.")
        if (now := labelling.current(name)) != name:
            raise NewsclfError(f"{name} is the former name of {now}. Give the topic another name.")
    if OTHER in names:
        if isinstance(labelling, Tags):
            raise NewsclfError(f"Tags need no {OTHER}: a document that has none of them gets no tag.")
        if len(model.labels) + len(names) - 1 > MAX_TOPICS:
            raise NewsclfError(f"Beside over {MAX_TOPICS} labels, {OTHER} takes examples, and train.")


def _words(model: LinearModel) -> dict[str, list[str]]:
    scored, given = model.labels[model.output.scored], model.about.get("topics", {})
    strongest = model.trained.strongest(scored, model.labels, _WORDS_OF_A_LABEL, Documents([]))
    return {label: given.get(label) or [term for term, _ in terms] for label, terms in strongest.items()}


def _with_labels(model: LinearModel, guess: LinearModel, new: Sequence[str], pool: Documents) -> LinearModel:
    """Of two labels, the first gets a score too: 0, at the threshold."""
    labelling, scorer = _labelling(model.labelling, new), model.trained_text
    words = {label: own for label, own in guess.about["topics"].items() if label in new}
    about = model.about | {
        "labels": {label: model.about["labels"].get(label, 0) for label in labelling.names},
        "topics": model.about.get("topics", {}) | words,
        "held_out_accuracy": None,
    }
    match thresholds := model.thresholds:
        case BinaryThresholds(threshold=threshold):
            scorer = replace(scorer, bias=scorer.bias - np.clip(logit(threshold), -30, 30))
            shared = {field.name: getattr(thresholds, field.name) for field in fields(Thresholds)}
            thresholds = SoftmaxThresholds(**shared)
            about["settings"] = about["settings"] | {"max_false_positives": None, "threshold": 0.0}
        case TagThresholds(by_tag=by_tag):
            by_tag = np.broadcast_to(by_tag, len(model.labels)).tolist()
            thresholds = replace(thresholds, by_tag=(*by_tag, *[0.5] * len(new)))
    first = labelling.find(model.labels[model.output.scored][0])
    scorer = _fitted(_widened(scorer, first, len(labelling.names)), labelling, guess, new, pool)
    return corrections.rebased(model, scorer, (), labelling=labelling, thresholds=thresholds, about=about)


def _fitted(
    scorer: TextScorer, labelling: Labels, guess: LinearModel, new: Sequence[str], pool: Documents
) -> TextScorer:
    """Fill the new labels' columns. The terms that they bring add nothing to a document's norm."""
    columns, guessed = list(map(labelling.find, new)), list(map(guess.labelling.find, new))
    vocabulary, weights = _contrasts(guess, guessed)
    words, bigrams, terms = matching.lacking(scorer.vocabulary, vocabulary)
    scorer, cells = scorer.extended(words, bigrams), (terms.repeat(len(new)), np.tile(columns, len(terms)))
    scores = replace(scorer, weights=scorer.weights.plus_cells(*cells, weights.ravel())).score(pool).scores
    rivals = SOFTMAX.log_partition(np.delete(scores, columns, axis=1))[:, None]
    offset = 0 if isinstance(labelling, Tags) else -rivals
    guesses, factors, bias = guess.scorer.score(pool).scores, np.zeros(len(new)), scorer.bias.copy()
    for place, column in enumerate(columns):
        targets = sigmoid(_SHARPENING * guess.output.log_odds(guesses, guessed[place]))[:, None]
        likelihood = Likelihood(Matrix(scores[:, [column]]), targets, BINARY, _PENALTY, offset)
        factors[place], bias[column] = newton(likelihood, Ascent(tolerance=1e-4)).weights[:, 0]
    table = scorer.weights.plus_cells(*cells, (weights * factors).ravel())
    return replace(scorer, weights=table, bias=bias).rounded()


def _labelling(old: Labels, names: Sequence[str]) -> Labels:
    if OTHER in names:
        return replace(old, names=(OTHER, *old.names), one_against_rest=True)
    rest = tuple(name for name in old.rest_names if key(name) not in map(key, names))
    return replace(old, names=(*old.names, *names), one_against_rest=old.has_rest, rest_names=rest)


def _contrasts(guess: LinearModel, places: list[int]) -> tuple[Vocabulary, Floats]:
    """Give the terms that count, and their weights for these labels, as against `other` or the topics."""
    table = guess.text_scorer.weights.wide
    terms, rows = matching.subset(guess.text_scorer.vocabulary, np.flatnonzero(table.any(axis=1)))
    if guess.output is not BINARY:
        table = table[:, places] - (table[:, :1] if places[0] else table[:, 1:].mean(axis=1, keepdims=True))
    return terms, table[rows]


def _widened(scorer: TextScorer, first: int, columns: int) -> TextScorer:
    """Put empty columns around the scorer's own, which then start at `first`."""
    around = first, columns - first - len(scorer.bias)

    def widened(table: WeightTable) -> WeightTable:
        table = replace(table, dense=np.pad(table.dense, ((0, 0), around)))
        return replace(table, scores=table.scores + first) if isinstance(table, SparseTable) else table

    weights, of_ngrams = widened(scorer.weights), widened(scorer.char_ngram_weights)
    return replace(scorer, bias=np.pad(scorer.bias, around), weights=weights, char_ngram_weights=of_ngrams)
