"""Blends a model's scores into ones whose probabilities come true, by the same likelihood."""

from dataclasses import dataclass

import numpy as np

from newsclf.core.arrays import Floats, Integers, Sparse
from newsclf.numeric.ascent import Ascent
from newsclf.numeric.likelihood import Likelihood
from newsclf.numeric.logistic import indicators
from newsclf.numeric.newton import newton

_PENALTY = 1.0
_LEAST_SLOPE = 0.1


@dataclass(frozen=True)
class Calibration:
    """score = Σ slope · input + bias. The first input is the fitted score."""

    slopes: Floats
    bias: Floats

    def apply(self, inputs: Floats) -> Floats:
        scores: Floats = np.tensordot(self.slopes, inputs, 1) + self.bias
        return scores


@dataclass(frozen=True)
class _SharedSlopes:
    """Features with one slope an input for all the labels: each label's weight is a share of it."""

    inputs: Floats

    @property
    def width(self) -> int:
        return len(self.inputs) + 1

    def times(self, weights: Floats) -> Floats:
        return Calibration(weights[:-1].sum(axis=1), weights[-1]).apply(self.inputs)

    def transposed_times(self, residuals: Floats) -> Floats:
        slopes = np.tensordot(self.inputs, residuals, 2)
        return np.vstack([np.repeat(slopes[:, None], residuals.shape[1], axis=1), residuals.sum(axis=0)])

    def rows(self) -> tuple[Sparse, Floats]:
        raise TypeError("Labels that share their slopes have no rows of their own.")


def calibrate(inputs: Floats, answers: Integers, labels: int) -> Calibration:
    """Fit inputs × documents × scores, which must be of held-out documents, to their answers."""
    # After Platt: n right answers in n are evidence of about (n + 1) / (n + 2), not of certainty.
    doubt = 1 / (len(answers) + 2)
    hard = indicators(answers, labels)
    targets = hard * (1 - doubt) + (1 - hard) * doubt / (labels - 1)
    inputs = inputs.astype(float)
    spreads = inputs.std(axis=(1, 2)) + 1e-9
    features = _SharedSlopes(inputs / spreads[:, None, None])
    # The fitted score is the offset, so that a handful of documents moves it only a little.
    weights = newton(Likelihood(features, targets, _PENALTY, inputs[0]), Ascent(tolerance=1e-5)).weights
    slopes = weights[:-1].sum(axis=1) / spreads + np.eye(len(inputs))[0]
    if slopes @ spreads >= _LEAST_SLOPE * spreads[0]:
        return Calibration(slopes, weights[-1])
    # Scores that predict nothing are flattened, but never turned upside down.
    slopes = _LEAST_SLOPE * np.eye(len(inputs))[0]
    flat = Likelihood(_SharedSlopes(inputs[:0]), targets, offset=_LEAST_SLOPE * inputs[0])
    return Calibration(slopes, newton(flat, Ascent(steps=10)).weights[-1])
