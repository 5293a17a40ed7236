"""Sets a model's answers beside the right ones."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from newsclf.assessment.detection import Detection, MailDetection
from newsclf.core.arrays import Flags, Integers
from newsclf.core.document import Documents
from newsclf.core.errors import NewsclfError, option
from newsclf.core.labels import LEFT_OUT, finds_spam
from newsclf.core.wording import between, counted, listed, percent
from newsclf.model.correction import keys_of
from newsclf.model.explanation import Explanation, explain
from newsclf.model.linear import LinearModel
from newsclf.model.table_weights import TableWeights
from newsclf.model.thresholds import NO_LABEL, Results
from newsclf.numeric.metrics import area_under_curve, calibration_error, interval, share

NO_ANSWER = "(none)"

# With fewer, even a perfect score leaves an error of 4%, or a miss rate of 16%, within the interval.
_FEW_DOCUMENTS, _FEW_OF_A_LABEL = 100, 20


class LabelScore(NamedTuple):
    """None stands for a share of nothing."""

    documents: int
    precision: float | None
    recall: float | None
    f1: float | None
    precision_interval: tuple[float, float] | None
    recall_interval: tuple[float, float] | None


class Confusion(NamedTuple):
    label: str
    answer: str
    documents: int
    share: float
    """Of the documents with that right label."""


@dataclass(frozen=True)
class Evaluation:
    documents: Documents
    answers: Integers
    """The right label of each document, by its place in `labels`."""
    results: Results
    labels: tuple[str, ...]
    """The model's labels, then any that only the data has."""
    threshold: float
    explain: Callable[[int], Explanation] | None = None
    """Explains the document in a row, by the fit that scored it."""
    budget: float | None = None
    """The share of false positives that the threshold was set for."""
    flagged_from: float | None = None
    """Where a mail filter flags. It lets through all that is unsure, whatever its label."""

    @cached_property
    def detection(self) -> Detection | None:
        """What is caught at the line in use, for a model of two labels."""
        results = self.results
        if len(results.labels) != 2:
            return None
        chances = np.where(results.choices == NO_LABEL, np.nan, results.probabilities[:, 1])
        label, positive, chosen = results.labels[1], self.answers == 1, results.choices == 1
        if self.flagged_from is None:
            return Detection(label, chances, positive, chosen, self.threshold, self.budget)
        return MailDetection(label, chances, positive, chosen & ~self.unsure, self.flagged_from, self.budget)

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

    @cached_property
    def confusions(self) -> list[Confusion]:
        """Each kind of mistake, the commonest first."""
        matrix, given = self.confusion, [*self.results.labels, NO_ANSWER]
        totals = matrix.sum(axis=1)
        found = [
            Confusion(self.labels[row], given[at], int(matrix[row, at]), float(matrix[row, at] / totals[row]))
            for row, at in np.argwhere(matrix).tolist()
            if row != at or at == len(given) - 1
        ]
        return sorted(found, key=lambda confusion: -confusion.documents)

    def most_mistaken(self, most: int) -> list[str]:
        """Give the labels with the most documents missed or wrongly given, in their usual order."""
        mistakes = Counter[str]()
        for label, answer, documents, _ in self.confusions:
            mistakes[label] += documents
            mistakes[answer] += documents
        chosen = set(sorted(self.labels, key=lambda label: -mistakes[label])[:most])
        return [label for label in self.labels if label in chosen]

    @property
    def about_the_unsure(self) -> str:
        unsure, wrong = int(self.unsure.sum()), int((self.unsure & self.wrong).sum())
        among = f", with {wrong:,} of the {counted(self.errors, 'error')}" if unsure and self.errors else ""
        return f"{counted(unsure, 'document')}{among}"

    @property
    def headline(self) -> list[str]:
        """What a user will get, in sentences."""
        if self.detection:
            return self.detection.headline
        total = len(self.answers)
        sentences = [
            f"It gives the right label to {percent(self.accuracy)} of the documents "
            f"({total - self.errors:,} of {total:,}; 95% interval {between(self.accuracy_interval)})."
        ]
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

    @property
    def is_small(self) -> bool:
        return len(self.answers) < _FEW_DOCUMENTS

    @property
    def cautions(self) -> list[str]:
        """Why the figures may say less than they seem to."""
        budget = self.detection.budget_caution if self.detection else None
        return [caution for caution in (self._size_caution(), self._baseline_caution(), budget) if caution]

    def _size_caution(self) -> str | None:
        if self.is_small:
            return (
                f"These figures rest on only {counted(len(self.answers), 'document')}, so they are rough: "
                f"the true accuracy could be anywhere from {between(self.accuracy_interval)}."
            )
        few = [label for label, score in self.label_scores.items() if 0 < score.documents < _FEW_OF_A_LABEL]
        if not few:
            return None
        return f"The figures for {listed(few)} are rough: each rests on under {_FEW_OF_A_LABEL} documents."

    def _baseline_caution(self) -> str | None:
        commonest, baseline = self.majority
        if baseline == 1:
            return f"Every document is labelled {commonest}, so this shows nothing of any other label."
        if (self.accuracy_interval or (0, 1))[0] > baseline:
            return None
        always = f"always answering {commonest}, which gets {percent(baseline)} right"
        if self.accuracy <= baseline:
            return f"The model is no more accurate than {always}. Check the labels, or add examples."
        return f"The model may be no more accurate than {always}: its lead could be chance."

    def summary(self) -> dict[str, Any]:
        results, judged = self.results, self.judged
        chances = results.probabilities[judged, self.answers[judged]]
        summary: dict[str, Any] = {
            "headline": " ".join(self.headline),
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
        if detection := self.detection:
            chosen = results.choices == 1
            by_label = detection.in_use._replace(
                threshold=self.threshold,
                caught=int((chosen & detection.positive).sum()),
                false_alarms=int((chosen & ~detection.positive).sum()),
            )
            summary |= {
                "positive": detection.label,
                "in_use": detection.summary(),
                **by_label.summary(),
                "auc": area_under_curve(results.scores[judged, 0], self.answers[judged] == 1),
                "thresholds": [tally.summary() for tally in detection.thresholds],
            }
        return summary | {"warnings": self.cautions}


def evaluate(
    model: LinearModel,
    documents: Documents,
    blank_label: str | None,
    notes: list[str],
    threshold: float | None = None,
) -> Evaluation:
    """A `threshold` stands in for the model's own line, and so for its budget and a mail filter's caution."""
    if documents.rows and not isinstance(model.trained, TableWeights):
        raise NewsclfError(
            "This is a table of numbers, but the model is of text. "
            f"If it has text, give {option('text_column')}."
        )
    numbers, strangers = model.labelling.read(documents.labels, blank_label, notes)
    rows = [row for row, number in enumerate(numbers) if number != LEFT_OUT]
    if not rows:
        raise NewsclfError("No document has a label, so there is nothing to evaluate.")
    answers, documents = np.array(numbers)[rows], documents.take(rows)
    if strangers:
        lacking = counted(int((answers >= len(model.labels)).sum()), "document")
        notes.append(f"The model has no label {listed(strangers)}. That is an error on {lacking}.")
    if taught := _taught(model, documents):
        notes.append(f"The model was corrected on {taught:,} of these documents, which flatters its score.")

    budget = flagged_from = None
    if threshold is not None:
        model = model.at_threshold(threshold)
    else:
        budget = model.about["settings"]["max_false_positives"]
        if finds_spam(model.labelling) and any(documents.marks):
            flagged_from = max(model.thresholds.threshold, model.thresholds.unsure_below)
    return Evaluation(
        documents,
        answers,
        model.judge(documents),
        (*model.labels, *strangers),
        model.thresholds.threshold,
        explain=None if documents.rows else lambda row: next(explain(model, documents.take([row]))),
        budget=budget,
        flagged_from=flagged_from,
    )


def _taught(model: LinearModel, documents: Documents) -> int:
    corrected = {correction.key for correction in model.corrections}
    return sum(key in corrected for key in keys_of(documents)) if corrected else 0
