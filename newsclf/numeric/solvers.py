"""The solvers by name."""

from collections.abc import Callable

import numpy as np

from newsclf.errors import NewsclfError
from newsclf.numeric.ascent import Ascent, Fit
from newsclf.numeric.batch import batch
from newsclf.numeric.likelihood import Likelihood
from newsclf.numeric.newton import newton
from newsclf.numeric.stochastic import decaying, stochastic

SOLVERS: dict[str, Callable[[Likelihood, Ascent], Fit]] = {
    "newton": newton,
    "batch": batch,
    "stochastic": stochastic,
    "decaying": decaying,
}


def solve(solver: str, likelihood: Likelihood, ascent: Ascent) -> Fit:
    with np.errstate(over="ignore", invalid="ignore"):
        fit = SOLVERS[solver](likelihood, ascent)
    # A step size of the solver's own choosing may jitter below the start on labels that are noise.
    fell = fit.history[-1] < fit.history[0] * (1 if ascent.step_size or ascent.plain else 2)
    if fell or not np.isfinite(fit.history[-1]):
        step = f"a step size of {ascent.step_size:g}" if ascent.step_size else "its usual step size"
        raise NewsclfError(f"The {solver} ascent diverged with {step}. Give a smaller --step-size.")
    return fit
