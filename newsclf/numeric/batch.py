"""Batch gradient ascent: one step for each pass over all the rows."""

import numpy as np

from newsclf.core.arrays import Floats
from newsclf.numeric.ascent import Ascent, Solution
from newsclf.numeric.likelihood import Likelihood

_STEPS = 500
_LOOSEST_TOLERANCE = 0.01  # Newton's last step lands far past its tolerance, and ours just past it


def batch(likelihood: Likelihood, ascent: Ascent) -> Solution:
    """Nesterov's ascent on centred columns. Unless the step is given, it grows until it overshoots.

    A shrinking step never grows, and pass i goes 1 + 1/i times as far: the textbook's bare 1/i would be
    thousands of times too long for a large table.
    """
    rows = len(likelihood.targets)
    means = likelihood.features.transposed_times(np.full_like(likelihood.targets, 1 / rows))
    weights = previous = likelihood.zeros()
    scores = previous_scores = likelihood.scores(weights)
    history = [likelihood.value(weights, scores)]
    step, run, enough = ascent.step_size or 1.0, 0, None
    for number in range(1, (ascent.steps or _STEPS) + 1):
        momentum = run / (run + 3)
        ahead = weights + momentum * (weights - previous)
        ahead_scores = scores + momentum * (scores - previous_scores)
        gradient = likelihood.gradient(ahead, likelihood.output.probabilities(ahead_scores))
        direction = _centred(gradient, means)
        rise = float(np.vdot(gradient, direction))
        enough = enough or min(ascent.tolerance, _LOOSEST_TOLERANCE) ** 2 * rise
        if rise <= enough:
            return Solution(ahead, history, converged=True)

        moves = likelihood.features.times(direction)
        if ascent.step_size is None:
            start, step = likelihood.value(ahead, ahead_scores), step * (1 if ascent.shrinking else 1.2)
            while (
                likelihood.value(ahead + step * direction, ahead_scores + step * moves)
                < start + step * rise / 2
            ):
                step /= 2
                if step * rise < 1e-12 * abs(start):  # as high as the arithmetic can tell
                    return Solution(ahead, history, converged=True)
        previous, previous_scores = weights, scores
        stride = step * (1 + ascent.shrinking / number)
        weights, scores = ahead + stride * direction, ahead_scores + stride * moves
        history.append(likelihood.value(weights, scores))
        run = run + 1 if history[-1] >= history[-2] else 0
    return Solution(weights, history, converged=False)


def _centred(gradient: Floats, means: Floats) -> Floats:
    """Give the step that centred columns would take, without making a sparse matrix dense.

    Common words all move together with the bias, and that one steep direction would limit the step.
    """
    shares = means[:-1] / means[-1]
    direction = gradient.copy()
    direction[:-1] -= shares * gradient[-1]
    direction[-1] -= (shares * direction[:-1]).sum(axis=0)
    return direction
