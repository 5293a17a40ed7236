"""What a user may say about training. The defaults are meant to serve everyone."""

from dataclasses import dataclass, replace
from math import inf

from newsclf.core.errors import NewsclfError, option

SOLVER_NAMES = ("newton", "batch", "stochastic", "decaying")


@dataclass(frozen=True)
class Settings:
    positive: str | None = None
    """Learn this label against all the others."""

    blank_label: str | None = None
    """The label of records that have none."""

    max_false_positives: float | None = None
    """The share of negatives that may be called positive: 0.001 for 0.1%."""

    solver: str = "newton"
    steps: int | None = None
    step_size: float | None = None
    shrinking_step: bool = False
    penalty: float | None = None

    plain: bool = False
    """Fit the bare likelihood: no scaling, penalty or calibration."""

    def with_penalty(self, default: float) -> "Settings":
        return replace(self, penalty=default) if self.penalty is None else self

    def __post_init__(self) -> None:
        budget = self.max_false_positives
        rules = {
            f"The solver must be one of {', '.join(SOLVER_NAMES)}.": self.solver in SOLVER_NAMES,
            "The share of false positives must lie between 0 and 100%.": budget is None or 0 < budget < 1,
            f"{option('steps')} must be 1 or more.": self.steps is None or self.steps >= 1,
            f"{option('step_size')} must be above 0.": self.step_size is None or 0 < self.step_size < inf,
            f"{option('penalty')} must be 0 or more.": self.penalty is None or 0 <= self.penalty < inf,
            f"Newton's method finds its own step: {option('step_size')} needs another {option('solver')}.": (
                self.step_size is None or self.solver != "newton"
            ),
            f"{option('shrinking_step', True)} goes with {option('solver', 'batch')}.": (
                not self.shrinking_step or self.solver == "batch"
            ),
        }
        for message, holds in rules.items():
            if not holds:
                raise NewsclfError(message)
