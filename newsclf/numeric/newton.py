"""Newton ascent, with conjugate gradients in place of the Hessian's inverse."""

import numpy as np

from newsclf.core.arrays import Floats
from newsclf.numeric.ascent import Ascent, Solution
from newsclf.numeric.likelihood import Likelihood, penalised_dot

_STEPS = 100
_INNER_TOLERANCE = 0.3


def newton(likelihood: Likelihood, ascent: Ascent) -> Solution:
    weights = likelihood.zeros()
    scores = np.zeros_like(likelihood.targets) + likelihood.offset
    history = [likelihood.value(weights, scores)]
    enough = None
    for _ in range(ascent.steps or _STEPS):
        probabilities = likelihood.output.expected(scores)
        gradient = likelihood.gradient(weights, probabilities)
        steepness = float(np.linalg.norm(gradient))
        # The bias's part of the first gradient only tells how uneven the labels are.
        enough = enough or ascent.tolerance * penalised_dot(gradient, gradient) ** 0.5
        if steepness <= enough:
            return Solution(weights, history, converged=True)
        goal = max(_INNER_TOLERANCE * steepness, enough / 2)
        direction, moves = _newton_direction(likelihood, probabilities, gradient, goal, ascent.inner_steps)
        step, value = _line_search(likelihood, weights, scores, direction, moves, history[-1])
        if not step:  # as high as the arithmetic can tell
            return Solution(weights, history, converged=True)
        weights += step * direction
        scores += step * moves
        history.append(value)
    return Solution(weights, history, converged=False)


def _newton_direction(
    likelihood: Likelihood, probabilities: Floats, residual: Floats, goal: float, rounds: int
) -> tuple[Floats, Floats]:
    """Solve −∇²L · direction = gradient roughly. Also give the direction's moves in the scores."""
    direction, moves = np.zeros_like(residual), np.zeros_like(probabilities)
    search = residual.copy()
    remaining = float(np.vdot(residual, residual))
    for _ in range(rounds):
        search_moves = likelihood.features.times(search)
        product = likelihood.curvature(search, search_moves, probabilities)
        bend = float(np.vdot(search, product))
        if bend <= 0:
            break
        step = remaining / bend
        moves += step * search_moves
        residual -= np.multiply(product, step, out=product)
        direction += np.multiply(search, step, out=product)
        before, remaining = remaining, float(np.vdot(residual, residual))
        if remaining <= goal**2:
            break
        search *= remaining / before
        search += residual
    return direction, moves


def _line_search(
    likelihood: Likelihood, weights: Floats, scores: Floats, direction: Floats, moves: Floats, here: float
) -> tuple[float, float]:
    """Give the best step and its value. On nearly separable data, that is well past Newton's own step."""
    size, along = penalised_dot(weights, weights), penalised_dot(direction, direction)
    across = penalised_dot(weights, direction)

    def value(step: float) -> float:
        penalty = likelihood.penalty / 2 * (size + 2 * step * across + step**2 * along)
        return likelihood.agreement(scores + step * moves) - penalty

    step, best = 1.0, value(1.0)
    while step < 4 and (further := value(step * 1.5)) > best + 1e-9 * abs(best):
        step, best = step * 1.5, further
    lowest = here - 1e-14 * abs(here)  # at the very top, rounding hides the last step's gain
    while not best >= lowest and step > 1e-6:
        step /= 2
        best = value(step)
    return (step, best) if best >= lowest and moves.any() else (0.0, here)
