"""Between scores and probabilities: the sigmoid, its inverse, and the softmax."""

import numpy as np

from newsclf.core.arrays import Floats


def sigmoid(scores: Floats) -> Floats:
    odds_against: Floats = np.exp(-np.maximum(scores, -80))
    return 1 / (1 + odds_against)


def softmax(scores: Floats) -> Floats:
    behind = scores - scores.max(axis=-1, keepdims=True)
    odds: Floats = np.exp(behind, out=behind)
    odds /= row_sums(odds)[..., None]
    return odds


def row_sums(values: Floats) -> Floats:
    """On short rows, this is several times as fast as `sum`."""
    return np.asarray(np.einsum("...k->...", values))


def probability(score: float) -> float:
    return float(sigmoid(np.array(score)))


def logit(probability: float) -> float:
    with np.errstate(divide="ignore"):
        return float(np.log(probability) - np.log1p(-probability))
