"""The solvers by name."""

from collections.abc import Callable

import numpy as np

from newsclf.core.errors import NewsclfError, option
from newsclf.numeric.ascent import Ascent, Solution
from newsclf.numeric.batch import STEP_SIZE, batch
from newsclf.numeric.likelihood import Likelihood
from newsclf.numeric.newton import newton
from newsclf.numeric.stochastic import CONSTANT_STEP, DECAYING_STEP, decaying, stochastic

SOLVERS: dict[str, Callable[[Likelihood, Ascent], Solution]] = {
    "newton": newton,
    "batch": batch,
    "stochastic": stochastic,
    "decaying": decaying,
}
_TEXTBOOK_STEPS = {"batch": STEP_SIZE, "stochastic": CONSTANT_STEP, "decaying": DECAYING_STEP}
_RECENT = 10


def solve(solver: str, likelihood: Likelihood, ascent: Ascent) -> Solution:
    with np.errstate(over="ignore", invalid="ignore"):
        solution = SOLVERS[solver](likelihood, ascent)
    finite = np.isfinite(solution.history[-1]) and np.isfinite(solution.weights).all()
    # The textbook's own steps swing wildly on unscaled columns, and seeing that is part of its lesson.
    textbook = ascent.plain and (ascent.step_size or 0) <= _TEXTBOOK_STEPS.get(solver, 0)
    if not finite or (not textbook and _fell(solution, likelihood)):
        raise NewsclfError(f"The {solver} ascent diverged {_advice(solver, ascent.step_size, ascent.plain)}")
    return solution


def check_settled(solution: Solution, solver: str, step_size: float | None, plain: bool) -> list[str]:
    """Warn of a step so long that the last passes still threw the likelihood about."""
    recent = np.array(solution.history[-_RECENT:])
    drop = -np.diff(recent).min(initial=0)
    if not (plain or step_size) or drop < max(abs(recent.max()) / 2, 1):
        return []
    return [f"The {solver} ascent was still swinging {_advice(solver, step_size, plain)}"]


def _fell(solution: Solution, likelihood: Likelihood) -> bool:
    """On labels that are noise, a sound ascent may end a little below zero weights, but never far below."""
    ignorance = likelihood.agreement(np.zeros_like(likelihood.targets) + likelihood.offset)
    return max(solution.history[1:][-_RECENT:], default=0) < min(solution.history[0], 1.5 * ignorance)


def _advice(solver: str, step_size: float | None, plain: bool) -> str:
    if solver == "newton":
        return f"on these numbers. Leave out {option('plain', True)}, or give a smaller {option('penalty')}."
    size = step_size or (_TEXTBOOK_STEPS[solver] if plain else None)
    step = f"a step size of {size:g}" if size else "its own step size"
    unscaled = f", or leave out {option('plain', True)} so that the columns are scaled" if plain else ""
    return f"with {step}. Give a smaller {option('step_size')}{unscaled}."
