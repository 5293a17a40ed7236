"""The three classic rules of gradient ascent. Each has a fixed schedule of steps, and makes every pass."""

from collections.abc import Callable

import numpy as np

from newsclf.core.arrays import Floats, Integers
from newsclf.numeric.ascent import Ascent, Solution
from newsclf.numeric.likelihood import Likelihood
from newsclf.numeric.stochastic import RowSteps

STEPS = 500
STEP_SIZES = {"batch": 0.001, "stochastic": 0.01, "decaying": 4.0}


def batch(likelihood: Likelihood, ascent: Ascent) -> Solution:
    """One step a pass: w += step · Xᵀ(y − σ(Xw)). A shrinking step adds 1/i at pass i."""
    weights = likelihood.zeros() + ascent.start
    scores = likelihood.scores(weights)
    history = [likelihood.value(weights, scores)]
    for number in range(1, (ascent.steps or STEPS) + 1):
        step = (ascent.step_size or STEP_SIZES["batch"]) + ascent.shrinking / number
        weights += step * likelihood.gradient(weights, likelihood.output.probabilities(scores))
        scores = likelihood.scores(weights)
        history.append(likelihood.value(weights, scores))
    return Solution(weights, history, converged=False)


def stochastic(likelihood: Likelihood, ascent: Ascent) -> Solution:
    """One step a row, in the order of the file: w += step · (y − σ(x·w)) · x."""
    rows = len(likelihood.targets)
    steps = np.full(rows, ascent.step_size or STEP_SIZES["stochastic"])
    return _row_by_row(likelihood, ascent, lambda number: (np.arange(rows), steps))


def decaying(likelihood: Likelihood, ascent: Ascent) -> Solution:
    """The same in a seeded random order, with a step that falls within each pass and from pass to pass."""
    rows, first = len(likelihood.targets), ascent.step_size or STEP_SIZES["decaying"]
    random = np.random.default_rng(0)

    def schedule(number: int) -> tuple[Integers, Floats]:
        return random.permutation(rows), first / (1 + number + np.arange(rows)) + 0.0001

    return _row_by_row(likelihood, ascent, schedule)


def _row_by_row(
    likelihood: Likelihood, ascent: Ascent, schedule: Callable[[int], tuple[Integers, Floats]]
) -> Solution:
    rows, weights = RowSteps(likelihood), likelihood.zeros() + ascent.start
    history = [likelihood.value(weights, likelihood.scores(weights))]
    for number in range(ascent.steps or STEPS):
        rows.make_pass(weights, *schedule(number), stretches=1)
        history.append(likelihood.value(weights, likelihood.scores(weights)))
    return Solution(weights, history, converged=False)
