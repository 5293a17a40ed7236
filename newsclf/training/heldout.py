"""What is learnt from documents that a fit never saw: the calibration, the lines, and an honest score."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from newsclf.assessment.evaluation import BaseEvaluation
from newsclf.assessment.measuring import evaluation_of
from newsclf.core.arrays import Answers, Flags, Floats, Integers
from newsclf.model.evidence import Evidence
from newsclf.model.thresholds import Thresholds, thresholds_for
from newsclf.numeric.calibration import Calibration, calibrate
from newsclf.numeric.logistic import probability
from newsclf.numeric.metrics import cut_for_budget
from newsclf.training.examples import Examples

_PARTS, _PARTS_OF_MANY, _MANY_SCORES = 5, 2, 2000
_NEVER = 20.0  # how far below a document's other scores a label lies that its fit never saw


class Trial(NamedTuple):
    """How a fit that never saw some documents scores them."""

    rows: Integers
    opinions: Floats
    """Opinions × documents × scores."""
    evidence: Evidence | None

    @classmethod
    def joined(cls, trials: list["Trial"]) -> "Trial":
        parts = [trial.evidence for trial in trials if trial.evidence is not None]
        return cls(
            np.concatenate([trial.rows for trial in trials]),
            np.concatenate([trial.opinions for trial in trials], axis=1),
            Evidence(*np.concatenate(parts, axis=1)) if parts else None,
        )


@dataclass(frozen=True)
class HeldOut:
    examples: Examples
    rows: Integers
    """Which of the examples were held out."""
    scores: Floats
    """Each is from a fit and a calibration that never saw the document."""
    evidence: Evidence | None
    calibration: Calibration
    """For the saved model: fitted to all these documents."""

    @classmethod
    def of(cls, examples: Examples, trials: list[Trial], usual: Calibration, calibrated: bool) -> "HeldOut":
        rows, opinions, evidence = Trial.joined(trials)
        unseen = np.concatenate([_unseen_labels(examples, trial.rows) for trial in trials])
        # A fit scores a label that it never saw unlike any other, and a calibration would learn to read that.
        is_fair = ~np.asarray((unseen & examples.members[rows, examples.output.scored]).any(axis=1))

        def fitted(chosen: Flags) -> Calibration:
            if not calibrated or not chosen.any():
                return usual
            own = rows[chosen]
            targets, weights = examples.targets(own), examples.weights_of(own)
            return calibrate(opinions[:, chosen], targets, examples.output, usual, examples.prior, weights)

        scores = np.empty(opinions.shape[1:])
        part = np.arange(len(rows)) % (_PARTS if scores.size < _MANY_SCORES else _PARTS_OF_MANY)
        for number in np.unique(part):
            scores[part == number] = fitted(is_fair & (part != number)).apply(opinions[:, part == number])
        scores = np.where(unseen, np.minimum(scores.min(axis=1, keepdims=True), 0) - _NEVER, scores)
        return cls(examples, rows, scores, evidence, fitted(is_fair))

    @property
    def answers(self) -> Answers:
        return self.examples.answers[self.rows]

    def among(self, chosen: Flags) -> "HeldOut":
        """Give those of the held-out documents that are chosen, by their places in all the examples."""
        kept = chosen[self.rows]
        evidence = self.evidence and Evidence(*(column[kept] for column in self.evidence))
        return replace(self, rows=self.rows[kept], scores=self.scores[kept], evidence=evidence)

    def negative_scores(self) -> Floats:
        return self.scores[:, 0].compress(self.answers == 0)

    def thresholds(self, budget: float | None) -> Thresholds:
        thresholds = thresholds_for(self.examples.output)
        if self.evidence is not None:
            thresholds = thresholds.expecting(self.evidence).fitted(self.scores, self.answers)
        if budget is None:
            return thresholds
        return thresholds.at(probability(cut_for_budget(self.negative_scores(), budget)))

    def under(self, thresholds: Thresholds, budget: float | None = None) -> BaseEvaluation:
        documents, labelling = self.examples.documents.take(self.rows.tolist()), self.examples.labelling
        results = thresholds.judge(labelling.names, self.scores, self.evidence)
        return evaluation_of(documents, self.answers, [results], labelling, thresholds, budget)


def _unseen_labels(examples: Examples, rows: Integers) -> Flags:
    """Give these documents × scores: whether they hold all the examples of that label."""
    members = examples.members[:, examples.output.scored]
    unseen = members[rows].sum(axis=0) == members.sum(axis=0)
    return np.broadcast_to(unseen, (len(rows), len(unseen)))
