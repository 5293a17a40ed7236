"""What is learnt from documents that a fit never saw: the calibration, the lines, and an honest score."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from newsclf.assessment.evaluation import Evaluation
from newsclf.core.arrays import Floats, Integers
from newsclf.core.document import Documents
from newsclf.model.evidence import Evidence
from newsclf.model.thresholds import Thresholds
from newsclf.numeric.calibration import Calibration, calibrate
from newsclf.numeric.logistic import probability
from newsclf.numeric.metrics import cut_for_budget
from newsclf.numeric.tempering import fit_tempering
from newsclf.training.trainer import Trial


@dataclass(frozen=True)
class HeldOut:
    documents: Documents
    answers: Integers
    labels: tuple[str, ...]
    """Of all the training data."""
    rows: Integers
    """Which of those documents were held out, in the order of the trial."""
    trial: Trial
    calibration: Calibration | None

    @classmethod
    def of(
        cls,
        documents: Documents,
        answers: Integers,
        labels: tuple[str, ...],
        folds: list[Integers],
        trials: list[Trial],
        calibrated: bool,
    ) -> "HeldOut":
        rows = np.concatenate(folds[: len(trials)])
        inputs = np.concatenate([trial.inputs for trial in trials], axis=1)
        parts = [trial.evidence for trial in trials if trial.evidence is not None]
        evidence = Evidence(*np.concatenate(parts, axis=1)) if parts else None
        calibration = calibrate(inputs, answers[rows], len(labels)) if calibrated else None
        return cls(documents, answers, labels, rows, Trial(inputs, evidence), calibration)

    @cached_property
    def scores(self) -> Floats:
        return self.calibration.apply(self.trial.inputs) if self.calibration else self.trial.inputs[0]

    def negative_scores(self) -> Floats:
        return self.scores[:, 0].compress(self.answers[self.rows] == 0)

    def verdict(self, budget: float | None) -> Thresholds:
        verdict = Thresholds() if self.trial.evidence is None else Thresholds().expecting(self.trial.evidence)
        if self.calibration and len(self.labels) > 2:
            gain, damping = fit_tempering(self.scores, self.answers[self.rows])
            verdict = replace(verdict, gain=gain, damping=damping)
        return (
            verdict
            if budget is None
            else verdict.at(probability(cut_for_budget(self.negative_scores(), budget)))
        )

    def under(self, verdict: Thresholds) -> Evaluation:
        documents = self.documents.take(self.rows.tolist())
        results = verdict.judge(self.labels, self.scores, self.trial.evidence)
        results.sources = documents.sources
        return Evaluation(documents, self.answers[self.rows], results, self.labels, verdict.threshold)
