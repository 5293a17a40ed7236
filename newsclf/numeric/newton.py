"""Truncated Newton ascent (Newton-CG), which never makes the Hessian.

Preconditioned conjugate gradients find a few directions from the Hessian's products. Newton's equation is
then solved in the subspace of those and the last step, so even a step from one product builds on the rest.
"""

from typing import NamedTuple

import numpy as np

from newsclf.core.arrays import Floats
from newsclf.numeric.ascent import Ascent, Solution
from newsclf.numeric.likelihood import Likelihood, penalised_dot

_STEPS = 100
_HALVINGS = 60  # of a step that goes down, after which nothing is left of it
_INNER_TOLERANCE = 0.3


class _Direction(NamedTuple):
    """A change in the weights, and the change that it makes in the scores."""

    weights: Floats
    scores: Floats

    def scale(self, factor: float) -> None:
        for part in self:
            part *= factor

    def add_to(self, weights: Floats, scores: Floats) -> None:
        weights += self.weights
        scores += self.scores


def newton(likelihood: Likelihood, ascent: Ascent) -> Solution:
    weights = likelihood.zeros()
    scores = np.zeros_like(likelihood.targets) + likelihood.offset
    history = [likelihood.value(weights, scores)]
    rounding = 100 * float(np.finfo(scores.dtype).eps)
    enough, last = None, []
    for _ in range(ascent.steps or _STEPS):
        probabilities = likelihood.output.probabilities(scores)
        gradient = likelihood.gradient(weights, probabilities)
        gradient_norm = float(np.linalg.norm(gradient))
        # The bias's part of the first gradient only tells how uneven the labels are.
        enough = enough or ascent.tolerance * penalised_dot(gradient, gradient) ** 0.5
        goal = max(_INNER_TOLERANCE * gradient_norm, enough / 2)
        last += _directions(likelihood, probabilities, gradient, goal, ascent.inner_steps)
        step = _newton_step(likelihood, probabilities, gradient, last)
        del probabilities  # with many labels, each of these arrays counts
        if not np.vdot(gradient, step.weights) > rounding**2 * abs(history[-1]):
            break  # as high as the arithmetic can tell
        for _ in range(_HALVINGS):
            value = likelihood.value(weights + step.weights, scores + step.scores)
            if value >= history[-1] * (1 + rounding):
                break
            step.scale(0.5)
        step.add_to(weights, scores)
        history.append(value)
        last = [step]
        # A few steep directions can make the first gradient huge, so the gain must have dwindled too.
        if gradient_norm <= enough and value - history[-2] <= ascent.tolerance / 2 * (abs(value) + 1):
            break
    else:
        return Solution(weights, history, converged=False)
    return Solution(weights, history, converged=True)


def _directions(
    likelihood: Likelihood, probabilities: Floats, residual: Floats, goal: float, rounds: int
) -> list[_Direction]:
    """Solve −∇²L · direction = gradient roughly. The last round skips the Hessian's product."""
    found: list[_Direction] = []
    search = likelihood.preconditioner * residual
    remaining = float(np.vdot(residual, search))
    for _ in range(rounds - 1):
        moves = likelihood.features.times(search)
        product = likelihood.hessian_times(search, moves, probabilities)
        curvature = float(np.vdot(search, product))
        if curvature <= 0:
            break
        size = remaining / curvature
        found = [_sum([*found, _Direction(size * search, size * moves)])]
        residual = residual - size * product
        if np.linalg.norm(residual) <= goal:
            return found
        preconditioned = likelihood.preconditioner * residual
        before, remaining = remaining, float(np.vdot(residual, preconditioned))
        search = preconditioned + remaining / before * search
    return [*found, _Direction(search, likelihood.features.times(search))]


def _newton_step(
    likelihood: Likelihood, probabilities: Floats, gradient: Floats, directions: list[_Direction]
) -> _Direction:
    """Give the sum of these directions that tops the likelihood's parabola. They are overwritten."""
    curvatures = np.empty((len(directions), len(directions)))
    for row, one in enumerate(directions):
        own = _curvatures(likelihood, probabilities, one, directions[row:])
        curvatures[row, row:] = curvatures[row:, row] = own
    slopes = np.array([np.vdot(gradient, one.weights) for one in directions], float)
    # Directions differ hugely in length, and may be parallel.
    units = np.where(curvatures.diagonal() > 0, curvatures.diagonal(), np.inf) ** -0.5
    inverse = np.linalg.pinv(np.nan_to_num(curvatures * units * units[:, None]), 1e-4)
    sizes = units * (inverse @ (slopes * units))
    for one, size in zip(directions, sizes.tolist(), strict=True):
        one.scale(size)
    return _sum(directions)


def _curvatures(
    likelihood: Likelihood, probabilities: Floats, one: _Direction, others: list[_Direction]
) -> list[float]:
    """Give one · −∇²L · other for each, from their changes in the scores, with no product of the features."""
    changes = likelihood.weighted(likelihood.output.jacobian_times(probabilities, one.scores))
    return [
        float(np.vdot(changes, other.scores)) + likelihood.penalty * penalised_dot(one.weights, other.weights)
        for other in others
    ]


def _sum(directions: list[_Direction]) -> _Direction:
    """Add the others to the first, in place."""
    first, *others = directions
    for other in others:
        other.add_to(*first)
    return first
