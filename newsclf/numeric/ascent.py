"""What every solver takes and gives, and the check that it didn't diverge."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from newsclf.core.arrays import Floats
from newsclf.core.errors import NewsclfError, option
from newsclf.numeric.likelihood import Likelihood

_RECENT = 10  # passes


@dataclass(frozen=True)
class Ascent:
    """How to ascend. Whatever is None, the solver chooses."""

    steps: int | None = None
    step_size: float | None = None
    shrinking: bool = False
    tolerance: float = 1e-8
    """Newton and batch ascent stop when the gradient has shrunk to this share of its first length.
    Newton's last gain must also be under half this share of the likelihood."""
    inner_steps: int = 100
    """The most rounds of conjugate gradients that go into one Newton step."""
    start: float = 0.0
    """The first value of every weight, for the textbook's rules."""


@dataclass(frozen=True)
class Solution:
    weights: Floats
    history: list[float]
    """The penalised log-likelihood at the start and after each pass."""
    converged: bool
    warning: str = ""

    def summary(self) -> dict[str, object]:
        return {"log_likelihood": self.history, "converged": self.converged}


Solver = Callable[[Likelihood, Ascent], Solution]


def solve(
    solver: Solver, likelihood: Likelihood, ascent: Ascent, remedy: str = "", may_fall: bool = False
) -> Solution:
    """Run a solver with a user's settings. `remedy` adds to the advice if they don't suit the data."""
    with np.errstate(over="ignore", invalid="ignore"):
        solution = solver(likelihood, ascent)
    name, recent = solver.__name__, np.array(solution.history[-_RECENT:])
    step = f"a step size of {ascent.step_size:g}" if ascent.step_size else "its own step size"
    advice = f"with {step}. Give a smaller {option('step_size')}{remedy}."
    if name == "newton":
        advice = f"on these numbers. Give a smaller {option('penalty')}{remedy}."
    is_finite = np.isfinite(recent[-1]) and np.isfinite(solution.weights).all()
    if not is_finite or (not may_fall and _fell(solution, likelihood)):
        raise NewsclfError(f"The {name} ascent diverged {advice}")
    if ascent.step_size and -np.diff(recent).min(initial=0) >= max(abs(recent.max()) / 2, 1):
        return replace(solution, warning=f"The {name} ascent was still swinging {advice}")
    return solution


def _fell(solution: Solution, likelihood: Likelihood) -> bool:
    """On labels that are noise, a sound ascent may end a little below zero weights, but never far below."""
    at_zero = likelihood.log_likelihood(np.zeros_like(likelihood.targets) + likelihood.offset)
    return max(solution.history[1:][-_RECENT:], default=0) < min(solution.history[0], 1.5 * at_zero)
