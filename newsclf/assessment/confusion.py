"""The evaluation of a model that gives each document one label: which it takes for which."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from newsclf.assessment.evaluation import NO_ANSWER, Evaluation
from newsclf.core.arrays import Flags, Floats, Integers
from newsclf.core.wording import counted, percent
from newsclf.numeric.metrics import share


class Confusion(NamedTuple):
    label: str
    answer: str
    documents: int
    share: float
    """Of the documents with that right label."""


class LabelEvaluation(Evaluation):
    kind = "labels"

    @property
    def headline(self) -> list[str]:
        total = len(self.answers)
        counts = self._stated(total - self.errors, total)
        sentences = [f"It gives the right label to {percent(self.accuracy)} of the documents {counts}."]
        for label, answer, documents, part in self.confusions[:1]:
            mistake = (
                f"giving no answer for {label!r}"
                if answer == NO_ANSWER
                else f"taking {label!r} for {answer!r}"
            )
            sentences.append(
                f"Its commonest mistake is {mistake}: {counted(documents, 'document')}, "
                f"{percent(part)} of that label."
            )
        return sentences

    @cached_property
    def wrong(self) -> Flags:
        return np.not_equal(self.results.choices, self.answers)

    @cached_property
    def confusion(self) -> Integers:
        """Right label × the label given, with a last column for none."""
        width = len(self.results.labels) + 1
        cells = self.answers * width + self.results.choices % width
        return np.bincount(cells, minlength=len(self.labels) * width).reshape(-1, width)

    @cached_property
    def confusions(self) -> list[Confusion]:
        """Each kind of mistake, the commonest first."""
        matrix, given, totals = self.confusion, [*self.results.labels, NO_ANSWER], self.tallies[:, 2]
        found = [
            Confusion(self.labels[row], given[at], int(matrix[row, at]), float(matrix[row, at] / totals[row]))
            for row, at in np.argwhere(matrix).tolist()
            if row != at or at == len(given) - 1
        ]
        return sorted(found, key=lambda confusion: -confusion.documents)

    @cached_property
    def tallies(self) -> Integers:
        places = self.answers[~self.wrong], self.results.choices[self.results.judged], self.answers
        return np.column_stack([np.bincount(own, minlength=len(self.labels)) for own in places])

    @property
    def majority(self) -> tuple[str, float]:
        counts = self.tallies[:, 2]
        return self.labels[counts.argmax()], float(counts.max() / counts.sum())

    @cached_property
    def judged(self) -> Flags:
        """The documents that have a probability for their right label."""
        return self.results.judged & (self.answers < len(self.results.labels))

    @property
    def claims(self) -> tuple[Floats, Flags]:
        return self.results.confidence[self.judged], ~self.wrong[self.judged]

    @property
    def log_loss(self) -> float | None:
        chances = self.results.probabilities[self.judged, self.answers[self.judged]]
        return share(float(-np.log(chances).sum()), len(chances))

    def right_labels(self, row: int) -> list[str]:
        return [self.labels[self.answers[row]]]

    def column_at_fault(self, row: int) -> int:
        return int(self.results.scores[row].argmax())

    def summary(self) -> dict[str, Any]:
        return super().summary() | {"confusion": self.confusion.tolist()}

    def _mistakes_by_kind(self) -> tuple[dict[str, Flags], Floats]:
        return {"Wrong answers": self.wrong}, self.results.confidence
