"""What the recipe asks of a kind of data: text, mail, or a table of numbers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from newsclf.assessment.temporal import TemporalHoldOut
from newsclf.core.arrays import Fingerprints, Integers
from newsclf.core.settings import Settings
from newsclf.model.linear import Weights
from newsclf.model.thresholds import Thresholds
from newsclf.numeric.ascent import Ascent, Solution
from newsclf.numeric.calibration import Calibration
from newsclf.numeric.likelihood import Likelihood
from newsclf.numeric.solvers import solve
from newsclf.training.examples import Examples
from newsclf.training.heldout import HeldOut, Trial


class Fit(Protocol):
    """A fit to all the examples, or to all but a fold."""

    @property
    def solution(self) -> Solution: ...

    def weights(self, calibration: Calibration) -> Weights: ...


@dataclass(frozen=True)
class Giveaway:
    """A term that is in many of one label's documents and in hardly any other."""

    term: str
    label: int
    share: float
    example: int


class Trainer(ABC):
    examples: Examples
    settings: Settings
    folds: list[Integers]
    copies: Fingerprints
    """Equal for the documents that are copies of one another."""
    penalty: float
    usual = Calibration(np.ones(1))
    """How a fit's opinions are blended until held-out documents say better."""
    needs_calibration = False

    @abstractmethod
    def fit(self, without: int | None = None) -> Fit:
        """Fit all the folds, or all but one."""

    @abstractmethod
    def hold_out(self, fold: int) -> Trial: ...

    def giveaways(self) -> list[Giveaway]:
        return []

    def draw_lines(self, held_out: HeldOut) -> tuple[Thresholds, TemporalHoldOut | None]:
        return held_out.thresholds(self.settings.max_false_positives), None

    def rows_without(self, fold: int | None) -> Integers:
        return np.concatenate([rows for number, rows in enumerate(self.folds) if number != fold])


def fold_count(documents: int) -> int:
    """Small data can afford more folds, and needs them: each fit is then more like the final one."""
    return 3 if documents > 5000 else 5 if documents > 500 else 10


def run_solver(
    likelihood: Likelihood, settings: Settings, tolerance: float, inner_steps: int = Ascent.inner_steps
) -> Solution:
    ascent = Ascent(
        settings.steps, settings.step_size, settings.shrinking_step, settings.plain, tolerance, inner_steps
    )
    return solve(settings.solver, likelihood, ascent)
