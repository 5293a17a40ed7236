"""Blends several opinions into scores whose probabilities come true, by the same likelihood."""

from dataclasses import dataclass

import numpy as np

from newsclf.core.arrays import Floats
from newsclf.numeric.ascent import Ascent
from newsclf.numeric.likelihood import Likelihood
from newsclf.numeric.newton import newton
from newsclf.numeric.outputs import Output

_PENALTY = 1.0
_BIAS_COLUMN = 0.4  # small, as a fit's own bias is seldom far out
_LEAST_SLOPE = 0.1


@dataclass(frozen=True)
class Calibration:
    """score = Σ slope · opinion + bias."""

    slopes: Floats
    bias: Floats | float = 0.0

    def apply(self, opinions: Floats) -> Floats:
        scores: Floats = np.tensordot(self.slopes.astype(opinions.dtype), opinions, 1) + self.bias
        return scores


@dataclass(frozen=True)
class _Blend:
    """Features with a slope for each opinion and each trait of the labels, then each label's own bias.

    All are penalised, so a rare label borrows from the others, and the likelihood's free last row goes
    unused. What the labels share is the sum of a row of weights.
    """

    opinions: Floats
    traits: Floats
    """Traits × scores."""

    @property
    def width(self) -> int:
        return len(self.opinions) + len(self.traits) + 2

    def calibration(self, weights: Floats) -> Calibration:
        slopes, leanings = np.split(weights[:-2].sum(axis=1) / weights.shape[1] ** 0.5, [len(self.opinions)])
        return Calibration(slopes, _BIAS_COLUMN * (leanings @ self.traits + weights[-2]))

    def times(self, weights: Floats) -> Floats:
        return self.calibration(weights).apply(self.opinions)

    def transposed_times(self, residuals: Floats) -> Floats:
        own = _BIAS_COLUMN * np.einsum("ik->k", residuals)
        product = np.zeros((self.width, len(own)), own.dtype)
        shared = np.append(np.tensordot(self.opinions, residuals, 2), self.traits @ own)
        product[:-2] = shared[:, None] / len(own) ** 0.5
        product[-2] = own
        return product


def calibrate(
    opinions: Floats,
    targets: Floats,
    output: Output,
    usual: Calibration,
    prior: Floats,
    sample_weights: Floats | None = None,
) -> Calibration:
    """Fit opinions × documents × scores, which must be of held-out documents, to their targets.

    The `usual` calibration is the offset, so that a handful of documents moves it only a little. The
    `prior` tells rare labels from common ones: a penalised fit is too shy of the rare.
    """
    # After Platt: n right answers in n are evidence of about (n + 1) / (n + 2), not of certainty.
    targets = output.softened(targets, 1 / (len(targets) + 2))

    traits = np.stack([np.ones_like(prior), prior - prior.mean()])

    def fitted(opinions: Floats, offset: Floats) -> Calibration:
        blend = _Blend(opinions, traits)
        likelihood = Likelihood(blend, targets, output, _PENALTY, offset, sample_weights)
        return blend.calibration(newton(likelihood, Ascent(tolerance=1e-3)).weights)

    centres = opinions.mean(axis=(1, 2), keepdims=True)
    spreads = opinions.std(axis=(1, 2), keepdims=True) + np.float32(1e-9)
    scores = usual.apply(opinions)
    change = fitted((opinions - centres) / spreads, scores)
    slopes = change.slopes / spreads.ravel()
    blend = Calibration(usual.slopes + slopes, usual.bias + change.bias - slopes @ centres.ravel())
    if blend.slopes @ spreads.ravel() >= _LEAST_SLOPE * (usual.slopes @ spreads.ravel()):
        return blend
    # Scores that predict nothing are flattened, but never turned upside down.
    flat = fitted(opinions[:0], _LEAST_SLOPE * scores)
    return Calibration(_LEAST_SLOPE * usual.slopes, _LEAST_SLOPE * usual.bias + flat.bias)
