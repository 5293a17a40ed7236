"""Sets a model's answers beside the right ones. Each kind of model has a subclass."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from newsclf.assessment.outcomes import Candidates, Outcomes
from newsclf.core.arrays import Answers, Flags, Floats, Integers
from newsclf.core.document import Documents
from newsclf.core.wording import between, counted, listed, percent
from newsclf.model.explanation import Explanation
from newsclf.numeric.metrics import calibration_error, interval, share

# With fewer, even a perfect score leaves an error of 4%, or a miss rate of 16%, within the interval.
_FEW_DOCUMENTS, _FEW_OF_A_LABEL = 100, 20
_WEAKEST_NAMED = 3

NO_ANSWER = "(none)"

Explainer = Callable[[int, int], Explanation]
"""Explains one of a document's scores, by its row and column, with the fit that scored it."""


class LabelScore(NamedTuple):
    """None stands for a share of nothing."""

    documents: int
    precision: float | None
    recall: float | None
    f1: float | None
    precision_interval: tuple[float, float] | None
    recall_interval: tuple[float, float] | None

    @classmethod
    def of(cls, right: int, given: int, actual: int) -> "LabelScore":
        shares = share(right, given), share(right, actual), share(2 * right, given + actual)
        return cls(actual, *shares, interval(right, given), interval(right, actual))


class Figure(NamedTuple):
    """One of the few numbers that sum up an evaluation, as it is written for people."""

    name: str
    value: str
    remark: str


class Mistakes(NamedTuple):
    """All those of one kind."""

    title: str
    rows: list[int]
    worst: list[int]


class Suspect(NamedTuple):
    row: int
    label: str | list[str]
    suggested: str | list[str]
    probability: float


@dataclass(frozen=True)
class Evaluation(ABC):
    kind: ClassVar[str]
    aside: ClassVar[str] = ""
    """What a reader must know of the scores by label."""
    glossary: ClassVar[dict[str, str]] = {
        "Precision": "How often a label is right when it is given.",
        "Recall": "The share of a label's documents that are given it.",
        "F1": "Precision and recall in one figure, high only if both are.",
        "95% interval": "Where a figure would very likely lie on many more such documents.",
        "Unsure": "Answers that are marked as doubtful, for a person to check.",
    }

    documents: Documents
    answers: Answers
    """What is right for each document, by places in `labels`."""
    outcomes: Outcomes
    candidates: Candidates
    model_labels: tuple[str, ...]
    labels: tuple[str, ...]
    """The model's, then any that only the data has."""
    explain: Explainer | None = field(default=None, kw_only=True)

    @property
    @abstractmethod
    def headline(self) -> list[str]:
        """What a user will get, in sentences."""

    @property
    @abstractmethod
    def majority(self) -> tuple[str, float]:
        """The commonest right answer, and the accuracy of always giving it."""

    @property
    @abstractmethod
    def claims(self) -> tuple[Floats, Flags]:
        """The probabilities that the model stated, and which came true."""

    @abstractmethod
    def suspects(self) -> Iterator[Suspect]:
        """Give the documents whose own labels the model finds unlikely, the least likely first."""

    @abstractmethod
    def column_at_fault(self, row: int) -> int:
        """Say which of a document's scores explains its mistake."""

    @abstractmethod
    def _mistakes_by_kind(self) -> tuple[dict[str, Flags], Floats]:
        """Also give how confident each answer was."""

    @cached_property
    def wrong(self) -> Flags:
        return self._has_any(self.candidates.given != self.candidates.right)

    @property
    def harmed(self) -> Flags:
        """The documents on which a user would meet a mistake."""
        return self.wrong

    def right_labels(self, row: int) -> list[str]:
        own = self.candidates.of(row)
        return [self.labels[place] for place in own.places[own.right]]

    def given_labels(self, row: int) -> dict[str, float]:
        """Give each with its probability."""
        own = self.candidates.of(row)
        return {self.labels[own.places[at]]: float(own.chances[at]) for at in np.flatnonzero(own.given)}

    def answer_in_words(self, row: int) -> str:
        return listed(self.given_labels(row)) or NO_ANSWER

    @property
    def errors(self) -> int:
        return int(self.wrong.sum())

    @property
    def accuracy(self) -> float:
        return 1 - self.errors / len(self.answers)

    @property
    def accuracy_interval(self) -> tuple[float, float] | None:
        return interval(len(self.answers) - self.errors, len(self.answers))

    @cached_property
    def unsure(self) -> Flags:
        return np.array([note is not None for note in self.outcomes.notes], np.bool_)

    @cached_property
    def log_loss(self) -> float | None:
        """Of tags, a document's is the sum over them all."""
        losses = self.outcomes.losses[~np.isnan(self.outcomes.losses)]
        return share(losses.sum(), len(losses))

    @cached_property
    def tallies(self) -> Integers:
        """For each label: how often it was given rightly, how often at all, and how often it should be."""
        _, places, _, given, right = self.candidates
        kinds = given & right, given, right
        return np.column_stack([np.bincount(places[kind], minlength=len(self.labels)) for kind in kinds])

    @cached_property
    def label_scores(self) -> dict[str, LabelScore]:
        return {
            label: LabelScore.of(*own) for label, own in zip(self.labels, self.tallies.tolist(), strict=True)
        }

    @cached_property
    def weakest(self) -> list[str]:
        """All labels, from the lowest F1. Of equals the commoner comes first, and the untried come last."""
        ranks = {label: (own.f1 is None, own.f1, -own.documents) for label, own in self.label_scores.items()}
        return sorted(ranks, key=ranks.__getitem__)

    def most_mistaken(self, most: int) -> list[str]:
        """Give the labels that are most often missed or wrongly given, in their usual order."""
        right, given, actual = self.tallies.T
        places = np.argsort(2 * right - given - actual, kind="stable")[:most]
        return [self.labels[place] for place in np.sort(places)]

    def worst_mistakes(self, most: int, among: Flags | None = None) -> list[Mistakes]:
        """The most confident first. Each kind gets an equal share, and what one leaves goes to the others."""
        kinds, confidence = self._mistakes_by_kind()
        order = np.argsort(np.where(self.outcomes.judged, -confidence, np.inf), kind="stable")
        order = order if among is None else order[among[order]]
        rows = {title: order[chosen[order]] for title, chosen in kinds.items()}
        each = max(n for n in range(most + 1) if sum(min(n, len(own)) for own in rows.values()) <= most)
        return [Mistakes(title, own.tolist(), own[:each].tolist()) for title, own in rows.items() if len(own)]

    @property
    def figures(self) -> list[Figure]:
        return self.overall_figures

    @property
    def overall_figures(self) -> list[Figure]:
        """Those that every kind has."""
        commonest, baseline = self.majority
        right = self._part(len(self.answers) - self.errors, len(self.answers))
        return [
            Figure(
                "Accuracy", right, f"{counted(self.errors, 'error')}; {self._range(self.accuracy_interval)}"
            ),
            Figure("Majority baseline", percent(baseline), f"always answering {commonest}"),
            self._unsure_figure,
        ]

    @property
    def cautions(self) -> list[str]:
        """Why the figures may say less than they seem to."""
        return [caution for caution in (self._size_caution(), self._baseline_caution()) if caution]

    def summary(self) -> dict[str, Any]:
        return {
            "headline": " ".join(self.headline),
            "documents": len(self.answers),
            "labels": {label: score.documents for label, score in self.label_scores.items()},
            "accuracy": self.accuracy,
            "accuracy_interval": self.accuracy_interval,
            "majority_baseline": self.majority[1],
            "errors": self.errors,
            "log_loss": self.log_loss,
            "calibration_error": calibration_error(*self.claims),
            "unsure": int(self.unsure.sum()),
            "unsure_errors": int((self.unsure & self.wrong).sum()),
            "scores": {label: score._asdict() for label, score in self.label_scores.items()},
            "weakest": self.weakest,
            "warnings": self.cautions,
        }

    def _name_weakest(self, noun: str) -> list[str]:
        """A sentence, or none if every label is perfect. No more than half of the labels are named."""
        scores = [(label, own) for label in self.weakest if (own := self.label_scores[label]).documents]
        named = [
            f"{label!r} (F1 {percent(own.f1)} on {counted(own.documents, 'document')})"
            for label, own in scores[: min(len(scores) // 2, _WEAKEST_NAMED)]
            if own.f1 != 1
        ]
        return [f"Its weakest {noun}{'s are' if named[1:] else ' is'} {listed(named)}."] if named else []

    @property
    def _is_small(self) -> bool:
        return len(self.answers) < _FEW_DOCUMENTS

    @property
    def _unsure_figure(self) -> Figure:
        unsure, wrong = int(self.unsure.sum()), int((self.unsure & self.wrong).sum())
        among = f", with {wrong:,} of the {counted(self.errors, 'error')}" if unsure and self.errors else ""
        return Figure("Unsure", self._part(unsure, len(self.answers)), counted(unsure, "document") + among)

    def _has_any(self, chosen: Flags) -> Flags:
        """Say which documents have any of these candidates."""
        return np.bincount(self.candidates.rows[chosen], minlength=len(self.answers)) > 0

    def _part(self, count: int, whole: int) -> str:
        """A share of a few documents is written as the count that it is."""
        return f"{count} of {whole}" if self._is_small and whole else percent(share(count, whole))

    @staticmethod
    def _range(bounds: tuple[float, float] | None, form: Callable[[float], str] = percent) -> str:
        return f"95% interval {between(bounds, form)}" if bounds else ""

    def _stated(self, count: int, whole: int) -> str:
        return f"({count:,} of {whole:,}; {self._range(interval(count, whole))})"

    def _size_caution(self) -> str | None:
        if self._is_small:
            return (
                f"These figures rest on only {counted(len(self.answers), 'document')}, so they are rough: "
                f"the true accuracy could be anywhere from {between(self.accuracy_interval)}."
            )
        few = [label for label, score in self.label_scores.items() if 0 < score.documents < _FEW_OF_A_LABEL]
        if not few:
            return None
        return f"The figures for {listed(few)} are rough, as they rest on under {_FEW_OF_A_LABEL} documents."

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
