"""Stochastic gradient ascent: one step for each row. There is one loop, with two schedules."""

from collections.abc import Callable

import numpy as np

from newsclf.arrays import Floats, Integers
from newsclf.numeric.ascent import Ascent, Fit
from newsclf.numeric.likelihood import Likelihood
from newsclf.numeric.logistic import expected

STEPS = 500
_SMALL_GAIN = 0.01

Schedule = Callable[[int, int, float], tuple[Integers, Floats]]
"""From the pass, the number of rows and a step that suits their length: the rows to visit, and the steps."""


def stochastic(likelihood: Likelihood, ascent: Ascent) -> Fit:
    """Visit the rows in order, with a constant step."""

    def schedule(_: int, rows: int, natural: float) -> tuple[Integers, Floats]:
        return np.arange(rows), np.full(rows, ascent.step_size or (0.01 if ascent.plain else natural / 2))

    return _ascend(likelihood, ascent, schedule)


def decaying(likelihood: Likelihood, ascent: Ascent) -> Fit:
    """Visit every row once a pass, in a seeded random order, with a step that falls."""
    random = np.random.default_rng(0)

    def schedule(number: int, rows: int, natural: float) -> tuple[Integers, Floats]:
        position = np.arange(rows)
        if ascent.plain:
            steps = (ascent.step_size or 4) / (1 + number + position) + 0.0001
        else:  # the textbook's step is near zero a hundred rows into a pass, however many follow
            steps = (ascent.step_size or 2 * natural) / (1 + number + position / rows)
        return random.permutation(rows), steps

    return _ascend(likelihood, ascent, schedule)


def _ascend(likelihood: Likelihood, ascent: Ascent, schedule: Schedule) -> Fit:
    """w += step · (y − σ(x·w)) · x, on the row's own terms alone."""
    matrix, scale = likelihood.features.rows()
    rows = matrix.shape[0]
    columns = np.split(matrix.indices.astype(np.intp), matrix.indptr[1:-1])
    values = np.split(matrix.data[:, None], matrix.indptr[1:-1])
    natural = rows / float((matrix.power(2) @ (scale**2).mean(axis=1)).sum())
    targets = likelihood.targets
    offsets = np.zeros_like(targets) + likelihood.offset
    # The penalty is shared among the rows that hold a term, so that a step needn't touch the others.
    decay = likelihood.penalty / np.maximum(np.bincount(matrix.indices, minlength=len(scale)), 1)[:, None]
    decay[-1] = 0

    weights = best = likelihood.zeros() + ascent.plain
    history = [likelihood.value(weights, likelihood.scores(weights))]
    for number in range(ascent.steps or STEPS):
        weights = weights.copy()
        order, steps = schedule(number, rows, natural)
        for row, step in zip(order.tolist(), steps.tolist(), strict=True):
            terms = columns[row]
            x, w = values[row] * scale.take(terms, axis=0), weights.take(terms, axis=0)
            residual = targets[row] - expected((x * w).sum(axis=0) + offsets[row])
            weights[terms] = w + step * (residual * x - decay.take(terms, axis=0) * w)
        # Steps jitter around the top, so the mean of recent passes is nearer to it than the last.
        best = weights if ascent.plain or not number else (best + weights) / 2
        history.append(likelihood.value(best, likelihood.scores(best)))
        if not ascent.plain and number > 2 and not history[-1] - history[-2] > _SMALL_GAIN * abs(history[-1]):
            return Fit(best, history, converged=True)
    return Fit(best, history, converged=False)
