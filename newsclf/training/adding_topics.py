"""Adds topics to a model, and leaves the scores of its own labels as they are.

A topic is learnt as `start` would learn it alone, except that it must win each document from the label that
has it. Its weights are on another scale than the model's, so a factor and a bias are fitted, under which the
topic beats the old labels where it is guessed.
"""

from collections.abc import Sequence
from dataclasses import fields, replace

import numpy as np

from newsclf.core.arrays import Floats, Integers
from newsclf.core.document import Documents
from newsclf.core.errors import NewsclfError
from newsclf.core.labels import OTHER, Labels, Tags, finds_spam, key
from newsclf.core.notes import note, redirected
from newsclf.model.correction import Correction
from newsclf.model.linear import LinearModel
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
from newsclf.training.self_training import unit
from newsclf.training.topics import MAX_TOPICS, Topics, checked_names, topic_model, usable

_SHARPNESS = 4  # in standard deviations: softer guesses would give every document a share of a rare topic
_PENALTY = 0.1
_WORDS_OF_A_LABEL = 10
_CLEAREST = 0.3  # of the documents that are guessed to be `other`, as the rest often have a right label


def pool_for(model: LinearModel, documents: Documents, names: Sequence[str]) -> Pool:
    """Only what the model can read: with a topic's words in another language, it would be sure of that."""
    scorer, documents = model.trained_text, usable(documents, names)
    doubts = replace(model, adjustment=None).judge(documents).notes  # or `forget` could not be exact
    rows = [row for row, doubt in enumerate(doubts) if doubt not in ("few known words", "no known words")]
    if len(rows) <= max(2 * len(names), len(doubts) / 10):
        raise NewsclfError("The model knows too few of these documents' words. Give some like its own.")
    return Pool.of(documents.take(rows), lexicon.languages_of(scorer.vocabulary, scorer.df))


def with_topics(model: LinearModel, pool: Pool, topics: Topics) -> LinearModel:
    """A topic that `start` made before is learnt afresh, from its new words."""
    if len(topics) > 1 and OTHER in model.labels:  # as when the same command is run with other words
        topics = [topic for topic in topics if key(topic[0]) != OTHER]
    names, added = checked_names(topics), model
    _check(model, names)
    for name, (_, words) in zip(names, topics, strict=True):
        if name != OTHER:
            added = added if key(name) in map(key, added.labels) else _with_label(added, name)
            added = _with_topic(added, added.labelling.find(name), list(words or [name]), pool)
    if OTHER in names:
        added = _with_other(_with_label(added, OTHER), pool)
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
    started = {key(name) for name in model.about.get("topics", {}) if not model.about["labels"][name]}
    for name in names:
        if key(name) in set(map(key, model.labels)) - started:
            raise NewsclfError(f"The model has the label {name} already. To improve it, use learn.")
        if key(now := labelling.current(name)) != key(name):
            raise NewsclfError(f"{name} is the former name of {now}. Give the topic another name.")
        if name == OTHER and isinstance(labelling, Tags):
            raise NewsclfError(f"Tags need no {OTHER}: a document that has none of them gets no tag.")
        if name == OTHER and len(model.labels) + len(names) - 1 > MAX_TOPICS:
            raise NewsclfError(f"Beside over {MAX_TOPICS} labels, {OTHER} needs examples. Use train.")


def _with_label(model: LinearModel, name: str) -> LinearModel:
    """The new label's column is empty. Of two labels, the first gets a score too: 0, at the threshold."""
    old, scorer = model.labelling, model.trained_text
    rest = tuple(own for own in old.rest_names if key(own) != key(name))
    labelling = replace(old, names=(*old.names, name), one_against_rest=old.has_rest, rest_names=rest)
    if is_first := name == OTHER:
        labelling = replace(old, names=(OTHER, *old.names), one_against_rest=True)
    counts = {own: model.about["labels"].get(own, 0) for own in labelling.names}
    about = model.about | {"labels": counts}
    match thresholds := model.thresholds:
        case BinaryThresholds(threshold=threshold):
            scorer = replace(scorer, bias=scorer.bias - np.clip(logit(threshold), -30, 30))
            shared = {field.name: getattr(thresholds, field.name) for field in fields(Thresholds)}
            thresholds = SoftmaxThresholds(**shared)
            about["settings"] = about["settings"] | {"max_false_positives": None, "threshold": 0.0}
        case TagThresholds(by_tag=by_tag):
            thresholds = replace(thresholds, by_tag=(*np.broadcast_to(by_tag, len(old.names)).tolist(), 0.5))
    around = (model.output is BINARY) + is_first, 1 - is_first
    weights, of_ngrams = (_padded(own, around) for own in (scorer.weights, scorer.char_ngram_weights))
    scorer = replace(scorer, bias=np.pad(scorer.bias, around), weights=weights, char_ngram_weights=of_ngrams)
    return corrections.rebased(model, scorer, (), labelling=labelling, thresholds=thresholds, about=about)


def _padded(table: WeightTable, around: tuple[int, int]) -> WeightTable:
    table = replace(table, dense=np.pad(table.dense, ((0, 0), around)))
    return replace(table, scores=table.scores + around[0]) if isinstance(table, SparseTable) else table


def _with_other(model: LinearModel, pool: Pool) -> LinearModel:
    """Start afresh from the labels' words, and take only the clearest of the documents that none claims."""
    with redirected(lambda _: None, lambda _: None):  # warnings of words that nobody gave
        guess = topic_model(pool, [*_words(model, 0).items(), (OTHER, [])]).text_scorer
    odds = SOFTMAX.log_odds(guess.score(pool.openings).scores, 0)
    odds -= np.quantile(odds, 1 - _CLEAREST * (odds > 0).mean())
    weights = guess.weights.wide[:, 0] - guess.weights.wide[:, 1:].mean(axis=1)
    return _with_column(
        model, 0, pool, guess.vocabulary, weights, odds[:, None], _other_scores(model, 0, pool)
    )


def _with_topic(model: LinearModel, place: int, words: list[str], pool: Pool) -> LinearModel:
    name, column = model.labels[place], 0 if model.output is BINARY else place
    others = _other_scores(model, column, pool)
    rivals = _rivals(model, place, others.argmax(axis=1), pool)
    guess = topic_model(pool, [(name, words)], rivals).text_scorer
    odds = guess.score(pool.openings).scores * (1 if place or model.output is not BINARY else -1)
    model = replace(model, about=model.about | {"topics": model.about.get("topics", {}) | {name: words}})
    return _with_column(model, column, pool, guess.vocabulary, guess.weights.column(0), odds, others)


def _with_column(
    model: LinearModel,
    column: int,
    pool: Pool,
    guessed: Vocabulary,
    guessed_weights: Floats,
    odds: Floats,
    others: Floats,
) -> LinearModel:
    """Fill a label's column anew. The terms that it brings add nothing to a document's norm."""
    vocabulary, rows = matching.subset(guessed, np.flatnonzero(guessed_weights))
    new_words, bigrams, terms = matching.lacking(model.trained_text.vocabulary, vocabulary)
    scorer = model.trained_text.extended(new_words, bigrams)
    weights, bias = np.zeros(len(scorer.norms)), scorer.bias.copy()
    weights[terms] = guessed_weights[rows]
    scorer = replace(scorer, weights=scorer.weights.with_column(column, weights))
    own = scorer.score(pool.openings).scores[:, [column]] - bias[column]
    offset = 0 if isinstance(model.labelling, Tags) else -SOFTMAX.log_partition(others)[:, None]
    targets = sigmoid(_SHARPNESS * odds / (odds.std() or 1))
    likelihood = Likelihood(Matrix(own), targets, BINARY, _PENALTY, offset)
    factor, bias[column] = newton(likelihood, Ascent(tolerance=1e-4)).weights[:, 0]
    scorer = replace(scorer, weights=scorer.weights.with_column(column, factor * weights), bias=bias)
    return corrections.rebased(model, scorer.rounded(), (), about=model.about | {"held_out_accuracy": None})


def _other_scores(model: LinearModel, column: int, pool: Pool) -> Floats:
    if model.output is BINARY:  # the topic is being replaced, and the one other label scores 0
        return np.zeros((len(pool.documents), 1))
    return np.delete(model.trained_text.score(pool.openings).scores, column, axis=1)


def _words(model: LinearModel, place: int) -> dict[str, list[str]]:
    """Give the words of each label but the one at `place`: those of its topic, or its strongest terms."""
    labels, scored = model.labels[:place] + model.labels[place + 1 :], model.labels[model.output.scored]
    strongest = model.trained.strongest(scored, labels, _WORDS_OF_A_LABEL, Documents([]))
    given = model.about.get("topics", {})
    return {
        label: given.get(label) or [term for term, _ in own] or [label] for label, own in strongest.items()
    }


def _rivals(model: LinearModel, place: int, best: Integers, pool: Pool) -> list[Floats]:
    """Give each document the vector of the words of its best label, among all but the one at `place`."""
    vectors = []
    for label, words in _words(model, place).items():
        vector = unit(np.sum(list(map(pool.vectors, words)), axis=0))
        vectors.append(0 * vector if model.labelling.was_called(label, [OTHER]) else vector)
    return [own[best[one.rows]] for one, own in zip(pool.languages, np.stack(vectors, axis=1), strict=True)]
