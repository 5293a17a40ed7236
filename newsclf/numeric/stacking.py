"""Stacking (Wolpert 1992): a second logistic regression, whose features are other models' scores.

It is fitted to out-of-fold scores, so it also calibrates them. With one model, it is Platt scaling.
"""

from dataclasses import dataclass

import numpy as np

from newsclf.core.arrays import Floats
from newsclf.numeric.ascent import Ascent
from newsclf.numeric.likelihood import Likelihood
from newsclf.numeric.newton import newton
from newsclf.numeric.outputs import Output

_PENALTY = 1.0
_BIAS_COLUMN = 0.4  # small, as a model's own bias is seldom far out
_MIN_SHARE = 0.1  # of the default weights


@dataclass(frozen=True)
class Blend:
    """score = Σ weight · base score + bias."""

    weights: Floats
    bias: Floats | float = 0.0

    def apply(self, base_scores: Floats) -> Floats:
        """`base_scores` is models × documents × scores."""
        scores: Floats = np.tensordot(self.weights.astype(base_scores.dtype), base_scores, 1) + self.bias
        return scores


@dataclass(frozen=True)
class _Features:
    """The parameters are a weight for each model, then one for each row of `biases`.

    All are penalised, so a rare label borrows from the others, and the likelihood's own bias goes unused.
    """

    base_scores: Floats
    biases: Floats
    """Ways in which the bias may move × scores."""

    def shape(self, scores: int) -> tuple[int, int]:
        return len(self.base_scores) + len(self.biases) + 1, 1

    def blend(self, parameters: Floats) -> Blend:
        weights, of_biases = np.split(parameters[:-1, 0], [len(self.base_scores)])
        return Blend(weights, of_biases @ self.biases)

    def times(self, weights: Floats) -> Floats:
        return self.blend(weights).apply(self.base_scores)

    def transposed_times(self, residuals: Floats) -> Floats:
        totals = np.tensordot(self.base_scores, residuals, 2), self.biases @ np.einsum("ik->k", residuals)
        return np.concatenate([*totals, [0]], dtype=residuals.dtype)[:, None]


def stack(
    base_scores: Floats,
    targets: Floats,
    output: Output,
    default: Blend,
    prior: Floats,
    sample_weights: Floats | None = None,
) -> Blend:
    """Fit out-of-fold scores to their targets.

    The `default` blend is the offset, so that a handful of documents moves it only a little. The `prior`
    tells rare labels from common ones: a penalised fit is too shy of the rare.
    """
    # After Platt: n right answers in n are evidence of about (n + 1) / (n + 2), not of certainty.
    targets = output.smoothed(targets, 1 / (len(targets) + 2))
    # The bias moves for all labels together, with their priors, and for each by itself.
    ways = np.vstack([np.ones_like(prior), prior - prior.mean(), np.eye(len(prior), dtype=prior.dtype)])

    def fitted(scores: Floats, offset: Floats) -> Blend:
        features = _Features(scores, _BIAS_COLUMN * ways)
        likelihood = Likelihood(features, targets, output, _PENALTY, offset, sample_weights)
        return features.blend(newton(likelihood, Ascent(tolerance=1e-3)).weights)

    centres = base_scores.mean(axis=(1, 2), keepdims=True)
    spreads = base_scores.std(axis=(1, 2), keepdims=True) + np.float32(1e-9)
    offset = default.apply(base_scores)
    change = fitted((base_scores - centres) / spreads, offset)
    more = change.weights / spreads.ravel()
    blend = Blend(default.weights + more, default.bias + change.bias - more @ centres.ravel())
    if blend.weights @ spreads.ravel() >= _MIN_SHARE * (default.weights @ spreads.ravel()):
        return blend
    # Scores that predict nothing are flattened, but never turned upside down.
    flat = fitted(base_scores[:0], _MIN_SHARE * offset)
    return Blend(_MIN_SHARE * default.weights, _MIN_SHARE * default.bias + flat.bias)
