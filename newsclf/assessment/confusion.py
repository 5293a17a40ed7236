"""The evaluation of a model that gives each document one label: which it takes for which."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from newsclf.assessment.evaluation import NO_ANSWER, Evaluation, Suspect
from newsclf.core.arrays import Flags, Floats, Integers
from newsclf.core.wording import counted, percent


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
        return sentences + self._name_weakest("label")

    @cached_property
    def confusion(self) -> Integers:
        """Right label × the label given, with a last column for none."""
        width = len(self.model_labels) + 1
        cells = self.answers * width + self.outcomes.choices % width
        return np.bincount(cells, minlength=len(self.labels) * width).reshape(-1, width)

    @cached_property
    def confusions(self) -> list[Confusion]:
        """Each kind of mistake, the commonest first."""
        matrix, given, totals = self.confusion, [*self.model_labels, NO_ANSWER], self.tallies[:, 2]
        found = [
            Confusion(self.labels[row], given[at], int(matrix[row, at]), float(matrix[row, at] / totals[row]))
            for row, at in np.argwhere(matrix).tolist()
            if row != at or at == len(given) - 1
        ]
        return sorted(found, key=lambda confusion: -confusion.documents)

    @property
    def majority(self) -> tuple[str, float]:
        counts = self.tallies[:, 2]
        return self.labels[counts.argmax()], float(counts.max() / counts.sum())

    @cached_property
    def scored(self) -> Flags:
        """The documents that have a probability for their right label."""
        return ~np.isnan(self.outcomes.losses)

    @cached_property
    def confidence(self) -> Floats:
        """The probability of each document's answer."""
        confidence = np.zeros(len(self.answers))
        confidence[self.outcomes.judged] = self.candidates.chances[self.candidates.given]
        return confidence

    @property
    def claims(self) -> tuple[Floats, Flags]:
        return self.confidence[self.scored], ~self.wrong[self.scored]

    def suspects(self) -> Iterator[Suspect]:
        rows = np.flatnonzero(self.scored & self.wrong)
        for row in rows[np.argsort(-self.outcomes.losses[rows], kind="stable")].tolist():
            [(suggested, probability)] = self.given_labels(row).items()
            yield Suspect(row, self.labels[self.answers[row]], suggested, probability)

    def column_at_fault(self, row: int) -> int:
        return int(self.outcomes.choices[row])

    def summary(self) -> dict[str, Any]:
        return super().summary() | {"confusion": self.confusion.tolist()}

    def _mistakes_by_kind(self) -> tuple[dict[str, Flags], Floats]:
        return {"Wrong answers": self.wrong}, self.confidence
