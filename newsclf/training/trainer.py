"""What training asks of a kind of data, whether text or a table of numbers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from newsclf.core.arrays import Fingerprints, Floats, Integers
from newsclf.core.settings import Settings
from newsclf.model.evidence import Evidence
from newsclf.numeric.ascent import Ascent, Fit
from newsclf.numeric.calibration import Calibration
from newsclf.numeric.likelihood import Likelihood
from newsclf.numeric.solvers import solve

if TYPE_CHECKING:
    from newsclf.model.linear import Weights


@dataclass(frozen=True)
class Trial:
    """How a fit that never saw a fold scores it."""

    inputs: Floats
    """Inputs to the calibration × documents × scores."""
    evidence: Evidence | None


@dataclass(frozen=True)
class Fitted:
    fit: Fit
    weights: Callable[[Calibration | None], "Weights"]


@dataclass(frozen=True)
class Giveaway:
    """A term that is in many of one label's documents and in hardly any other."""

    term: str
    label: int
    share: float
    example: int


class Trainer(Protocol):
    folds: list[Integers]
    copies: Fingerprints
    """Equal for the documents that are copies of one another."""
    penalty: float
    needs_calibration: bool

    def hold_out(self, fold: int) -> Trial: ...

    def fit(self) -> Fitted: ...

    def giveaways(self) -> list[Giveaway]: ...


def fold_count(documents: int) -> int:
    """Small data can afford more folds, and needs them: each fit is then more like the final one."""
    return 3 if documents > 5000 else 5 if documents > 500 else 10


def run_solver(
    likelihood: Likelihood, settings: Settings, tolerance: float, inner_steps: int = Ascent.inner_steps
) -> Fit:
    ascent = Ascent(
        settings.steps, settings.step_size, settings.shrinking_step, settings.plain, tolerance, inner_steps
    )
    return solve(settings.solver, likelihood, ascent)
