"""What the pipeline asks of a way to fit: a recipe for text, a table of numbers, or the textbook's."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from newsclf.core.arrays import Floats, Integers
from newsclf.core.settings import Settings
from newsclf.model.scorer import Scorer
from newsclf.numeric.ascent import Ascent, Solution, Solver, solve
from newsclf.numeric.batch import batch
from newsclf.numeric.likelihood import Likelihood
from newsclf.numeric.newton import newton
from newsclf.numeric.stacking import Blend
from newsclf.numeric.stochastic import decaying, stochastic
from newsclf.training.examples import Examples
from newsclf.training.folds import Folds
from newsclf.training.heldout import OutOfFold

SOLVERS: dict[str, Solver] = {solver.__name__: solver for solver in (newton, batch, stochastic, decaying)}


class Fit(NamedTuple):
    solution: Solution
    make_scorer: Callable[[Blend], Scorer]
    """It waits for the blend, which the out-of-fold scores give."""


class Giveaway(NamedTuple):
    """A sign of leakage: a term that is in many of one label's documents and in hardly any other."""

    term: str
    label: int
    share: float
    example: int


class Trainer(ABC):
    """Unless it says otherwise, a trainer fits one model, and leaves its probabilities as they are."""

    examples: Examples
    settings: Settings
    folds: Folds
    components: Sequence[str] = ()
    default_blend = Blend(np.ones(1))

    @abstractmethod
    def fit(self, without: int | None = None) -> Fit:
        """Fit all the folds, or all but one."""

    def out_of_fold(self, fold: int) -> OutOfFold:
        rows, scorer = self.folds.rows[fold], self.fit(fold).make_scorer(self.default_blend)
        scores, evidence, _ = scorer.score(self.examples.documents.take(rows.tolist()))
        return OutOfFold(rows, scores[None], evidence)

    def fit_blend(self, base_scores: Floats, rows: Integers) -> Blend:
        return self.default_blend

    def giveaways(self) -> list[Giveaway]:
        return []


def run_solver(
    likelihood: Likelihood, settings: Settings, tolerance: float, inner_steps: int = Ascent.inner_steps
) -> Solution:
    ascent = Ascent(settings.steps, settings.step_size, settings.shrinking_step, tolerance, inner_steps)
    return solve(SOLVERS[settings.solver], likelihood, ascent)
