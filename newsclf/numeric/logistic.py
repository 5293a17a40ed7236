"""Between scores and probabilities: the sigmoid, its inverse, and the softmax."""

import numpy as np

from newsclf.core.arrays import Floats, Integers


def sigmoid(scores: Floats) -> Floats:
    odds_against: Floats = np.exp(-np.maximum(scores, -80))
    return 1 / (1 + odds_against)


def softmax(scores: Floats) -> Floats:
    odds: Floats = np.exp(scores - scores.max(axis=-1, keepdims=True))
    odds /= odds.sum(axis=-1, keepdims=True)
    return odds


def probability(score: float) -> float:
    return float(sigmoid(np.array(score)))


def logit(probability: float) -> float:
    with np.errstate(divide="ignore"):
        return float(np.log(probability) - np.log1p(-probability))


def expected(scores: Floats) -> Floats:
    """Give the probability that goes with each column of scores."""
    if scores.shape[-1] == 1:
        return sigmoid(scores)
    odds: Floats = np.exp(scores - scores.max(axis=-1, keepdims=True))
    odds /= odds.sum(axis=-1, keepdims=True)
    return odds


def label_scores(scores: Floats) -> Floats:
    """Give a column for every label: of two, the first scores zero."""
    return np.concatenate([np.zeros(scores.shape), scores], axis=1) if scores.shape[1] == 1 else scores


def log_partition(scores: Floats) -> Floats:
    """log Σ exp(score) over the labels, without overflow."""
    if scores.shape[1] == 1:
        return np.maximum(scores[:, 0], 0) + np.log1p(np.exp(-np.abs(scores[:, 0])))
    top = scores.max(axis=1, keepdims=True)
    total: Floats = top[:, 0] + np.log(np.exp(scores - top).sum(axis=1))
    return total


def log_odds(scores: Floats, label: int) -> Floats:
    """One label against the rest. It orders documents even where their probabilities round to 0 or 1."""
    every = label_scores(scores)
    rest: Floats = np.logaddexp.reduce(np.delete(every, label, axis=1), axis=1)
    return every[:, label] - rest


def indicators(answers: Integers, labels: int) -> Floats:
    """Give the targets that go with the columns of scores: 1 for a row's own label."""
    columns = np.arange(labels) if labels > 2 else np.ones(1)
    targets: Floats = (answers[:, None] == columns).astype(np.float32)
    return targets
