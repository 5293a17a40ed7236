"""Fits corrections as ordinary examples, by their embeddings, as far as they are a fair sample.

The prior is the trained model: the fewer examples that had, the looser the prior.
"""

import numpy as np

from newsclf.core.arrays import Flags, Floats
from newsclf.model.linear import LinearModel
from newsclf.model.results import Results
from newsclf.numeric.ascent import Ascent
from newsclf.numeric.likelihood import Likelihood, Matrix
from newsclf.numeric.newton import newton
from newsclf.numeric.outputs import BINARY, SOFTMAX
from newsclf.training.correction_set import CorrectionSet

_EMBEDDING_VARIANCE, _BIAS_VARIANCE = 10.0, 5.0
_SOFTMAX_VARIANCE = 0.2  # of those: its topics hold each other in place, so it has less to gain by moving
_EXAMPLES_THAT_HALVE_IT = 30
_WEIGHT_IF_ASKED = 3.5  # such answers are near the boundary, where each says little
_POSITIVE_WEIGHT = 1.2
_MAX_RATIO, _MIN_BALANCE = 1.2, 0.05  # of the mistakes' residuals and the right guesses'
_MAX_IMBALANCE = 10


def fit_embeddings(model: LinearModel, corrected: CorrectionSet) -> tuple[Floats, Floats]:
    """Give what to add to the scores: coefficients of dimensions × scores, and a bias."""
    known = np.flatnonzero(corrected.entries[corrected.terms] > 0)
    embeddings = corrected.matrix[:, known].astype(np.float32) @ corrected.embeddings_of(
        corrected.terms[known]
    )
    typical = float(np.median(np.linalg.norm(embeddings, axis=1))) or 1.0
    centre = embeddings.sum(axis=0) / (len(embeddings) + 3)
    variance = (_SOFTMAX_VARIANCE if model.output is SOFTMAX else 1) / (
        1 + model.examples / _EXAMPLES_THAT_HALVE_IT
    )
    scale, bias_scale = (_EMBEDDING_VARIANCE * variance) ** 0.5 / typical, _BIAS_VARIANCE**0.5 * variance
    columns = [(embeddings - centre) * scale, np.full(len(embeddings), bias_scale)]
    features = Matrix(np.column_stack(columns), constant=0)
    # Where a topic blends into its neighbour, a run of "no" would push the boundary past most of the topic.
    finds_one = model.output is BINARY and model.labelling.one_against_rest
    class_weights = _POSITIVE_WEIGHT ** (2 * corrected.targets[:, 0] - 1) if finds_one else 1

    def fit(weights: Floats) -> Floats:
        likelihood = Likelihood(
            features, corrected.targets, model.output, 1, corrected.scores, weights * class_weights
        )
        return newton(likelihood, Ascent(tolerance=1e-3)).weights if weights.any() else likelihood.zeros()

    # What the model asked about is a fair sample. The rest is judged by what that alone would teach.
    unasked = np.array([not one.asked for one in model.corrections])
    weights = _WEIGHT_IF_ASKED * ~unasked
    fitted = fit(weights)
    if unasked.any():
        scores = (corrected.scores + features.times(fitted))[unasked]
        weights[unasked] = _fair_weights(
            model.thresholds.judge(model.labels, scores, None), corrected.members[unasked]
        )
        fitted = fit(weights)
    coefficients = fitted[:-2] * scale
    return coefficients, fitted[-2] * bias_scale - centre @ coefficients


def _fair_weights(results: Results, members: Flags) -> Floats:
    """Weigh down documents that were chosen for being mistakes, or for their label (post-stratification).

    In a fair sample for a calibrated model, the residuals of the mistakes and of the right guesses add up
    alike. So mistakes may pull only about as hard as right guesses hold back, among the sure and the unsure.
    """
    is_wrong, is_sure = (results.given != members).any(axis=1), np.array([not note for note in results.notes])
    residuals, weights = np.abs(members - results.probabilities).sum(axis=1), np.ones(len(members))
    for stratum in (is_sure, ~is_sure):
        if (wrong := stratum & is_wrong).any():
            balance = residuals[stratum & ~is_wrong].sum() / residuals[wrong].sum()
            weights[wrong] = np.clip(_MAX_RATIO * (balance - _MIN_BALANCE), 0, 1)
    _, labels, sizes = np.unique(members, axis=0, return_inverse=True, return_counts=True)
    return np.asarray(
        weights * np.minimum(1, _MAX_IMBALANCE * (len(members) - sizes) / sizes)[labels.ravel()]
    )
