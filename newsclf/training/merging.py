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
from newsclf.model.weight_tables import WeightTable
from newsclf.numeric.ascent import Ascent
from newsclf.numeric.likelihood import Likelihood, Matrix
from newsclf.numeric.logistic import sigmoid, softmax
from newsclf.numeric.newton import newton
from newsclf.numeric.outputs import BINARY, SOFTMAX
from newsclf.numeric.tempering import factors_of, tempered

_DOCUMENTS, _DOCUMENTS_OF_GROUP, _TERMS = 3000, 600, 30_000
_SHARPNESS, _PLAIN_SHARPNESS = 5.0, 0.75  # a penalty leaves weights far below their terms' log-count ratios
_PENALTY, _SCALES = 1e-3, np.linspace(0.3, 1, 36)


def merged(
    scorer: TextScorer, thresholds: Thresholds, groups: list[list[int]]
) -> tuple[TextScorer, Thresholds]:
    """Each new label has a group of the old ones' places."""
    is_binary = thresholds.output is SOFTMAX and len(groups) == 2
    scored = groups[is_binary:]
    firsts = [group[0] for group in scored]
    old = (scorer.weights, scorer.norms), (scorer.char_ngram_weights, scorer.char_ngram_norms)
    bias, tables = scorer.bias[firsts], [table.columns(firsts) for table, _ in old]
    for place, group in enumerate(scored):
        if is_binary or len(group) > 1:
            parts = [_parts(table, norms, groups if is_binary else [group]) for table, norms in old]
            bias[place], *mix = _fit(scorer, thresholds, group, parts[0], is_binary)
            tables = [table.with_column(place, own @ mix) for table, own in zip(tables, parts, strict=True)]
    new = replace(scorer, bias=bias, weights=tables[0], char_ngram_weights=tables[1]).rounded()
    if is_binary:
        thresholds = BinaryThresholds(**{one.name: vars(thresholds)[one.name] for one in fields(Thresholds)})
    elif isinstance(thresholds, SoftmaxThresholds):
        thresholds = replace(thresholds, gain=_gain(scorer, new, thresholds, groups))
    elif isinstance(thresholds, TagThresholds) and len(by_tag := thresholds.by_tag) > 1:
        thresholds = replace(thresholds, by_tag=tuple(max(by_tag[tag] for tag in group) for group in groups))
    return new, thresholds


def _parts(table: WeightTable, norms: Floats, groups: list[list[int]]) -> Floats:
    weights = [np.array([table.column(place) for place in group]) for group in groups]
    return np.column_stack([norms, *(part(own, axis=0) for own in weights for part in (np.mean, np.max))])


def _fit(scorer: TextScorer, thresholds: Thresholds, group: list[int], parts: Floats, alone: bool) -> Floats:
    """Give the bias and the mix for "any of the group", as a score `alone` or beside the other labels'."""
    documents, terms = _drawn(scorer, group)
    features = np.insert(documents @ parts[terms], 0, 1, axis=1)
    scores = documents @ scorer.weights.rows(terms) + scorer.bias
    offset: Floats = np.zeros(len(scores))
    if isinstance(thresholds, SoftmaxThresholds):
        calibrated = tempered(scores, thresholds.gain, thresholds.damping)
        targets, others = softmax(calibrated)[:, group].sum(axis=1), np.delete(scores, group, axis=1)
        if not alone:
            factors = factors_of(calibrated, thresholds.gain, thresholds.damping)
            features, offset = features * factors, -SOFTMAX.log_partition(others * factors)
    else:
        targets = 1 - sigmoid(-scores[:, group]).prod(axis=1)
    likelihood = Likelihood(Matrix(features, constant=0), targets[:, None], BINARY, _PENALTY, offset[:, None])
    return newton(likelihood, Ascent(tolerance=1e-5)).weights[:-1, 0]


def _gain(old: TextScorer, new: TextScorer, thresholds: SoftmaxThresholds, groups: list[list[int]]) -> float:
    """Temper the scores anew, as among far fewer labels the old gain would make them too sure."""
    documents, terms = _drawn(old, [])
    before, after = (
        tempered(documents @ one.weights.rows(terms) + one.bias, thresholds.gain, thresholds.damping)
        for one in (old, new)
    )
    chances = softmax(before)
    targets = np.column_stack([chances[:, group].sum(axis=1) for group in groups])
    best = max(
        _SCALES, key=lambda own: own * np.vdot(targets, after) - SOFTMAX.log_partition(own * after).sum()
    )
    return float(thresholds.gain * best)


def _drawn(scorer: TextScorer, group: list[int]) -> tuple[Sparse, Integers]:
    """Give documents × terms, and those terms. A document's are drawn for one label, as in naive Bayes."""
    random, df = np.random.default_rng(0), np.append(0, scorer.df[1:])
    terms = random.choice(len(df), _TERMS, p=df / df.sum())
    length, squares = df.sum() // scorer.df[0] + 1, scorer.norms[terms].astype(float) ** 2
    weights = scorer.weights.rows(terms) / np.sqrt(scorer.base + length * squares.mean())
    chances = softmax(weights * (_PLAIN_SHARPNESS if scorer.raw_counts else _SHARPNESS))
    counts = np.full(len(scorer.bias), _DOCUMENTS // len(scorer.bias))
    counts[group] = np.maximum(counts[group], _DOCUMENTS_OF_GROUP // max(len(group), 1))
    # Short documents are the close calls, without which nothing would fix the boundary.
    lengths = [random.integers(length // 10, length, count) + 1 for count in counts]
    drawn = [
        random.choice(_TERMS, own.sum(), p=p / p.sum()) for own, p in zip(lengths, chances.T, strict=True)
    ]
    columns, starts = np.concatenate(drawn), np.concatenate([[0], *lengths]).cumsum()
    tf = sparse.csr_array((np.ones(len(columns)), columns, starts), (counts.sum(), _TERMS))
    return sparse.csr_array(tf / np.sqrt(scorer.base + tf @ squares)[:, None]), terms
