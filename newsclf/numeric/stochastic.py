"""Stochastic gradient ascent: one step for each row. There is one loop, with two schedules."""

from collections.abc import Callable
from threading import Lock
from typing import cast

import numpy as np

from newsclf.core.arrays import Floats, Integers
from newsclf.numeric.ascent import Ascent, Solution
from newsclf.numeric.likelihood import FeaturesWithRows, Likelihood

_STEPS = 500
_SMALL_GAIN = 0.002  # of all that was gained so far
_STRETCHES = 8
# Steps this small never leave the interpreter for long, so threads that take turns beat threads that compete.
_TURN = Lock()

Schedule = Callable[[int, int, float], tuple[Integers, Floats]]
"""From the pass, the number of rows and a step that suits them: the rows to visit, and the steps."""


def stochastic(likelihood: Likelihood, ascent: Ascent) -> Solution:
    """Visit the rows in the same seeded order every pass, with a constant step."""

    def schedule(_: int, rows: int, natural: float) -> tuple[Integers, Floats]:
        return np.random.default_rng(0).permutation(rows), np.full(rows, ascent.step_size or 2 * natural)

    return _ascend(likelihood, ascent, schedule)


def decaying(likelihood: Likelihood, ascent: Ascent) -> Solution:
    """Visit the rows in a new order every pass, with a step that falls with the root of the passes."""
    random = np.random.default_rng(0)

    def schedule(number: int, rows: int, natural: float) -> tuple[Integers, Floats]:
        passes = 1 + number + np.arange(rows) / rows
        return random.permutation(rows), (ascent.step_size or 4 * natural) / np.sqrt(passes)

    return _ascend(likelihood, ascent, schedule)


def _ascend(likelihood: Likelihood, ascent: Ascent, schedule: Schedule) -> Solution:
    rows, weights, best = RowSteps(likelihood), likelihood.zeros(), likelihood.zeros()
    history = [likelihood.value(best, likelihood.scores(best))]
    for number in range(ascent.steps or _STEPS):
        order, steps = schedule(number, len(likelihood.targets), rows.natural_step)
        # Polyak averaging: steps jitter around the top, so their mean is nearer to it than the last of them.
        best = rows.make_pass(weights, order, steps, _STRETCHES) / rows.units
        history.append(likelihood.value(best, likelihood.scores(best)))
        if number >= 2 and not history[-1] - history[-2] > _SMALL_GAIN * abs(history[-1] - history[0]):
            return Solution(best, history, converged=True)
    return Solution(best, history, converged=False)


class RowSteps:
    """The rows, spelt out once with one scale a column. Where labels have scales of their own, the weights
    carry the difference: they are `units` times the likelihood's.
    """

    def __init__(self, likelihood: Likelihood) -> None:
        matrix, scale = cast(FeaturesWithRows, likelihood.features).rows()
        kind = likelihood.targets.dtype
        shared = np.sqrt(np.square(scale).mean(axis=1, keepdims=True))
        self.units: Floats = np.divide(scale, shared, out=np.ones_like(scale), where=scale > 0).astype(kind)
        self._penalty, self._penalties = likelihood.penalty, likelihood.penalty / self.units[:-1] ** 2
        self._values = np.multiply(matrix.data, shared[matrix.indices, 0], dtype=kind)
        self._terms, self._starts = matrix.indices, matrix.indptr.tolist()
        self._targets, self._link = likelihood.targets, likelihood.output.probabilities
        self._counts = likelihood.weighted(np.ones((len(self._targets), 1)))[:, 0]
        self._offsets = (np.zeros_like(self._targets) + likelihood.offset).astype(kind)
        # A step of 1/‖x‖² moves a row's own score by its residual. Where many rows share few weights, each
        # undoes the others' work, and the step must be smaller.
        rows, width = matrix.shape
        self.natural_step = (
            rows
            / float(np.square(self._values) @ self._counts.repeat(np.diff(matrix.indptr)))
            * min(width / rows, 1) ** 0.5
        )

    def make_pass(self, weights: Floats, order: Integers, steps: Floats, stretches: int) -> Floats:
        """Step through the rows, in place, and give the weights' mean over the pass.

        The penalty touches every weight, so it is paid between stretches of rows, a little at a time.
        """
        stretches = int(min(stretches + 20 * self._penalty * steps[0], len(order)))
        bounds = np.linspace(0, len(order), stretches + 1).astype(int).tolist()
        total = np.zeros_like(weights)
        for stretch in map(slice, bounds, bounds[1:]):
            self._visit(weights, order[stretch], steps[stretch])
            weights[:-1] /= 1 + self._penalties * float(steps[stretch].sum() / len(order))
            total += weights
        return total / stretches

    def _visit(self, weights: Floats, order: Integers, steps: Floats) -> None:
        """w += step · (y − σ(x·w)) · x, on each row's own terms alone."""
        starts, targets, offsets, link = self._starts, self._targets, self._offsets, self._link
        steps = steps * self._counts[order]
        flat = weights.shape[1] == 1  # numpy indexes a vector much faster than a column
        table = weights[:, 0] if flat else weights
        with _TURN:
            for row, step in zip(order.tolist(), steps.tolist(), strict=True):
                own = slice(starts[row], starts[row + 1])
                terms, x = self._terms[own].astype(np.intp), self._values[own]
                w = table.take(terms, axis=0)
                change = step * (targets[row] - link(x.dot(w) + offsets[row]))
                w += (x if flat else x[:, None]) * change
                table[terms] = w
