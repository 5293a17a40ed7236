"""Makes one column of weights out of several labels', by distillation, as the training data is gone.

A sum of probabilities is not linear in the terms, and the columns' mean waters each label's evidence down.
So a term's new weight is a mix of its old ones' mean, their maximum and its norm. The mix is fitted to the
summed probabilities of documents that are drawn from the model itself.
"""

from dataclasses import fields, replace

import numpy as np
from scipy import sparse

from newsclf.core.arrays import Floats, Integers, Sparse
from newsclf.model.text_scorer import TextScorer
from newsclf.model.thresholds import BinaryThresholds, SoftmaxThresholds, TagThresholds, Thresholds
from newsclf.model.weight_tables import DenseTable, WeightTable
from newsclf.numeric.ascent import Ascent
from newsclf.numeric.likelihood import Likelihood, Matrix
from newsclf.numeric.logistic import sigmoid, softmax
from newsclf.numeric.newton import newton
from newsclf.numeric.outputs import BINARY, SOFTMAX
from newsclf.numeric.tempering import factors_of, tempered

_DOCUMENTS, _DOCUMENTS_OF_GROUP, _TERMS = 3000, 600, 30_000
_SHARPNESS, _PLAIN_SHARPNESS = 5.0, 0.75  # a penalty leaves weights far below their terms' log-count ratios
_PENALTY = 1e-3


def merged(
    scorer: TextScorer, thresholds: Thresholds, group: list[int], place: int
) -> tuple[TextScorer, Thresholds]:
    """The group's label gets this place among the others, which keep their order."""
    others = [own for own in range(len(scorer.bias)) if own not in group]
    is_binary = thresholds.output is SOFTMAX and len(others) == 1  # then one column holds the other's too

    def parts(table: WeightTable, norms: Floats) -> Floats:
        own, other = table.columns(group).rows(np.arange(len(table))), [table.column(others[0])] * is_binary
        return np.column_stack([own.mean(axis=1), own.max(axis=1), norms, *other])

    documents, terms = _drawn(scorer, group)
    features = np.insert(documents @ parts(scorer.weights, scorer.norms)[terms], 0, 1, axis=1)
    scores = documents @ scorer.weights.rows(terms) + scorer.bias
    bias, *mix = _fit(features, scores, thresholds, group) * (-1 if is_binary and place == 0 else 1)

    def table_of(table: WeightTable, norms: Floats) -> WeightTable:
        column = (parts(table, norms) @ mix).astype(np.float32)
        if is_binary:
            return DenseTable(column[:, None])
        rows, kept = np.arange(len(table)), table.columns([*others[:place], group[0], *others[place:]])
        return kept.plus_cells(rows, np.full(len(rows), place), column - table.column(group[0]))

    if is_binary:
        thresholds = BinaryThresholds(**{one.name: vars(thresholds)[one.name] for one in fields(Thresholds)})
    if isinstance(thresholds, TagThresholds) and len(by_tag := np.array(thresholds.by_tag)) > 1:
        by_tag = np.insert(by_tag[others], place, by_tag[group].max())
        thresholds = replace(thresholds, by_tag=tuple(by_tag.tolist()))
    return replace(
        scorer,
        bias=np.array([bias]) if is_binary else np.insert(scorer.bias[others], place, bias),
        weights=table_of(scorer.weights, scorer.norms),
        char_ngram_weights=table_of(scorer.char_ngram_weights, scorer.char_ngram_norms),
    ).rounded(), thresholds


def _fit(features: Floats, scores: Floats, thresholds: Thresholds, group: list[int]) -> Floats:
    """Give the features' weights in a score for "any of the group", beside the other labels' scores."""
    offset: Floats = np.zeros(len(scores))
    if isinstance(thresholds, SoftmaxThresholds):
        cooled = tempered(scores, thresholds.gain, thresholds.damping)
        targets, others = softmax(cooled)[:, group].sum(axis=1), np.delete(scores, group, axis=1)
        if others.shape[1] > 1:
            factors = factors_of(cooled, thresholds.gain, thresholds.damping)
            features, offset = features * factors, -SOFTMAX.log_partition(others * factors)
    else:
        targets = 1 - sigmoid(-scores[:, group]).prod(axis=1)
    likelihood = Likelihood(Matrix(features, constant=0), targets[:, None], BINARY, _PENALTY, offset[:, None])
    return newton(likelihood, Ascent(tolerance=1e-5)).weights[:-1, 0]


def _drawn(scorer: TextScorer, group: list[int]) -> tuple[Sparse, Integers]:
    """Give documents × terms, and those terms. A document's are drawn for one label, as in naive Bayes."""
    random, df = np.random.default_rng(0), np.append(0, scorer.df[1:])
    terms = random.choice(len(df), _TERMS, p=df / df.sum())
    length, squares = df.sum() // scorer.df[0] + 1, scorer.norms[terms].astype(float) ** 2
    weights = scorer.weights.rows(terms) / np.sqrt(scorer.base + length * squares.mean())
    chances = softmax(weights * (_PLAIN_SHARPNESS if scorer.raw_counts else _SHARPNESS))
    counts = np.full(len(scorer.bias), _DOCUMENTS // len(scorer.bias))
    counts[group] = np.maximum(counts[group], _DOCUMENTS_OF_GROUP // len(group))
    # Short documents are the close calls, without which nothing would fix the boundary.
    lengths = [random.integers(length // 10, length, count) + 1 for count in counts]
    drawn = [
        random.choice(_TERMS, own.sum(), p=p / p.sum()) for own, p in zip(lengths, chances.T, strict=True)
    ]
    columns, starts = np.concatenate(drawn), np.concatenate([[0], *lengths]).cumsum()
    tf = sparse.csr_array((np.ones(len(columns)), columns, starts), (counts.sum(), _TERMS))
    return sparse.csr_array(tf / np.sqrt(scorer.base + tf @ squares)[:, None]), terms
