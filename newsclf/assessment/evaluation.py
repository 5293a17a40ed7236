"""Sets a model's answers beside the right ones."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from newsclf.core.arrays import Flags, Integers
from newsclf.core.document import Documents
from newsclf.core.errors import NewsclfError
from newsclf.core.labels import LEFT_OUT
from newsclf.core.wording import counted, listed
from newsclf.model.linear import LinearModel
from newsclf.model.table_weights import TableWeights
from newsclf.model.thresholds import NO_LABEL, Results
from newsclf.numeric.metrics import area_under_curve, calibration_error, interval, share

_THRESHOLDS = (0.01, 0.1, 0.25, 0.5, 0.75, 0.9, 0.99)


class LabelScore(NamedTuple):
    """None stands for a share of nothing."""

    documents: int
    precision: float | None
    recall: float | None
    f1: float | None
    precision_interval: tuple[float, float] | None
    recall_interval: tuple[float, float] | None


class AtThreshold(NamedTuple):
    threshold: float
    precision: float | None
    recall: float | None
    false_positives: int
    false_negatives: int


@dataclass(frozen=True)
class Evaluation:
    documents: Documents
    answers: Integers
    """The right label of each document, by its place in `labels`."""
    results: Results
    labels: tuple[str, ...]
    """The model's labels, then any that only the data has."""
    threshold: float

    @cached_property
    def wrong(self) -> Flags:
        wrong: Flags = self.results.choices != self.answers
        return wrong

    @cached_property
    def confusion(self) -> Integers:
        """Right label × the label given, with a last column for none."""
        width = len(self.results.labels) + 1
        cells = self.answers * width + self.results.choices % width
        return np.bincount(cells, minlength=len(self.labels) * width).reshape(-1, width)

    @property
    def errors(self) -> int:
        return int(self.wrong.sum())

    @property
    def accuracy(self) -> float:
        return 1 - self.errors / len(self.answers)

    @property
    def accuracy_interval(self) -> tuple[float, float] | None:
        return interval(len(self.answers) - self.errors, len(self.answers))

    @property
    def majority(self) -> tuple[str, float]:
        """The commonest label, and the accuracy of always giving it."""
        counts = self.confusion.sum(axis=1)
        return self.labels[counts.argmax()], float(counts.max() / counts.sum())

    @cached_property
    def unsure(self) -> Flags:
        return np.array([note is not None for note in self.results.notes], np.bool_)

    @cached_property
    def judged(self) -> Flags:
        """The documents that have a probability for their right label."""
        judged: Flags = (self.results.choices != NO_LABEL) & (self.answers < len(self.results.labels))
        return judged

    @cached_property
    def label_scores(self) -> dict[str, LabelScore]:
        scores = {}
        for place, label in enumerate(self.labels):
            actual = int(self.confusion[place].sum())
            known = place < len(self.results.labels)
            given, right = (
                (int(self.confusion[:, place].sum()), int(self.confusion[place, place])) if known else (0, 0)
            )
            shares = share(right, given), share(right, actual), share(2 * right, given + actual)
            scores[label] = LabelScore(actual, *shares, interval(right, given), interval(right, actual))
        return scores

    def at(self, threshold: float) -> AtThreshold:
        """Say what a two-label model would give at another threshold."""
        flagged = (self.results.probabilities[:, 1] >= threshold) & (self.results.choices != NO_LABEL)
        positive = self.answers == 1
        caught, given, actual = int((flagged & positive).sum()), int(flagged.sum()), int(positive.sum())
        return AtThreshold(
            threshold, share(caught, given), share(caught, actual), given - caught, actual - caught
        )

    @property
    def thresholds(self) -> list[AtThreshold]:
        two_labels = len(self.results.labels) == 2
        return [self.at(threshold) for threshold in sorted({*_THRESHOLDS, self.threshold}) if two_labels]

    def summary(self) -> dict[str, Any]:
        results, judged = self.results, self.judged
        chances = results.probabilities[judged, self.answers[judged]]
        summary: dict[str, Any] = {
            "documents": len(self.answers),
            "labels": {label: score.documents for label, score in self.label_scores.items()},
            "accuracy": self.accuracy,
            "accuracy_interval": self.accuracy_interval,
            "majority_baseline": self.majority[1],
            "errors": self.errors,
            "log_loss": share(float(-np.log(chances).sum()), len(chances)),
            "calibration_error": calibration_error(results.confidence[judged], ~self.wrong[judged]),
            "unsure": int(self.unsure.sum()),
            "unsure_errors": int((self.unsure & self.wrong).sum()),
            "scores": {label: score._asdict() for label, score in self.label_scores.items()},
            "confusion": self.confusion.tolist(),
        }
        if len(results.labels) == 2:
            summary |= {
                "positive": results.labels[1],
                **self.at(self.threshold)._asdict(),
                "auc": area_under_curve(results.scores[judged, 0], self.answers[judged] == 1),
                "thresholds": [row._asdict() for row in self.thresholds],
            }
        return summary


def evaluate(
    model: LinearModel, documents: Documents, blank_label: str | None, notes: list[str]
) -> Evaluation:
    if documents.rows and not isinstance(model.trained, TableWeights):
        raise NewsclfError(
            "This is a table of numbers, but the model is of text. If it has text, give --text-column."
        )
    numbers, strangers = model.labelling.read(documents.labels, blank_label, notes)
    rows = [row for row, number in enumerate(numbers) if number != LEFT_OUT]
    if not rows:
        raise NewsclfError("No document has a label, so there is nothing to evaluate.")
    answers, documents = np.array(numbers)[rows], documents.take(rows)
    if strangers:
        lacking = counted(int((answers >= len(model.labels)).sum()), "document")
        notes.append(f"The model has no label {listed(strangers)}. That is an error on {lacking}.")
    return Evaluation(
        documents, answers, model.judge(documents), (*model.labels, *strangers), model.thresholds.threshold
    )
