"""With two labels, one is sought: how much of it is caught, and how many false alarms that costs."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from newsclf.assessment.confusion import LabelEvaluation
from newsclf.assessment.evaluation import Figure
from newsclf.core.arrays import Flags, Floats
from newsclf.core.wording import chance, per_thousand, percent
from newsclf.model.thresholds import BinaryThresholds
from newsclf.numeric.logistic import sigmoid
from newsclf.numeric.metrics import area_under_curve, interval, share

_THRESHOLDS = (0.01, 0.1, 0.25, 0.5, 0.75, 0.9, 0.99)
_VERDICTS: dict[str | None, str] = {
    "kept": "The budget is kept: the whole interval is within it.",
    "broken": "The budget is broken: the whole interval is above it.",
    "too few to tell": "These documents are too few to tell whether the budget holds.",
}


class OperatingPoint(NamedTuple):
    """What flagging from one probability gives. None stands for a share of nothing."""

    threshold: float
    caught: int
    positives: int
    false_alarms: int
    negatives: int

    @property
    def missed(self) -> int:
        return self.positives - self.caught

    @property
    def precision(self) -> float | None:
        return share(self.caught, self.caught + self.false_alarms)

    @property
    def recall(self) -> float | None:
        return share(self.caught, self.positives)

    @property
    def recall_interval(self) -> tuple[float, float] | None:
        return interval(self.caught, self.positives)

    @property
    def false_alarm_rate(self) -> float | None:
        return share(self.false_alarms, self.negatives)

    @property
    def false_alarm_interval(self) -> tuple[float, float] | None:
        return interval(self.false_alarms, self.negatives)

    def summary(self) -> dict[str, Any]:
        return {
            "threshold": self.threshold,
            "precision": self.precision,
            "recall": self.recall,
            "false_positives": self.false_alarms,
            "false_negatives": self.missed,
            "false_positive_rate": self.false_alarm_rate,
        }


@dataclass(frozen=True)
class BinaryEvaluation(LabelEvaluation):
    kind = "binary"
    _subject: ClassVar[str] = "It"
    _positives: ClassVar[str] = "the documents labelled {}"
    _negatives: ClassVar[str] = "other documents"

    lines: BinaryThresholds
    budget: float | None = None
    """The share of false alarms that the line was set for."""

    @property
    def line(self) -> float:
        """The probability from which a document is flagged."""
        return self.lines.threshold

    @property
    def flagged(self) -> Flags:
        return np.equal(self.outcomes.choices, 1)

    @property
    def positive(self) -> Flags:
        return np.equal(self.answers, 1)

    @cached_property
    def in_use(self) -> OperatingPoint:
        return self._point(self.line, self.flagged)

    def at(self, threshold: float) -> OperatingPoint:
        """What is held back above the line, for want of evidence, is held back at any threshold."""
        chances = sigmoid(self.outcomes.scores)
        eligible = self.flagged | (self.outcomes.judged & (chances < self.line))
        return self._point(threshold, eligible & (chances >= threshold))

    @cached_property
    def thresholds(self) -> list[OperatingPoint]:
        return [self.at(threshold) for threshold in sorted({*_THRESHOLDS, self.line})]

    @property
    def headline(self) -> list[str]:
        point, sentences = self.in_use, []
        if point.positives:
            sought, counts = (
                self._positives.format(self.labels[1]),
                self._stated(point.caught, point.positives),
            )
            sentences.append(f"{self._subject} catches {percent(point.recall)} of {sought} {counts}.")
        if point.negatives:
            rate, reach = (
                per_thousand(point.false_alarm_rate),
                self._range(point.false_alarm_interval, per_thousand),
            )
            sentences.append(
                f"{self._subject} wrongly flags {rate} in 1,000 {self._negatives} "
                f"({point.false_alarms:,} of {point.negatives:,}; {reach} in 1,000)."
            )
        line = f"It flags from a probability of {chance(self.line)}"
        if self.budget is not None:
            budget = f"{self.budget * 100:g}% false positives, or {self.budget * 1000:g} in 1,000"
            return [*sentences, f"{line}, set for a budget of {budget}.", _VERDICTS[self.budget_verdict]]
        return sentences if self.line == 0.5 else [*sentences, f"{line}."]

    @property
    def budget_verdict(self) -> str | None:
        if self.budget is None:
            return None
        least, most = self.in_use.false_alarm_interval or (0, 1)
        return "kept" if most <= self.budget else "broken" if least > self.budget else "too few to tell"

    @property
    def figures(self) -> list[Figure]:
        point = self.in_use
        rate = f"{per_thousand(point.false_alarm_rate)} in 1,000"
        false_alarms = (
            (self._part(point.false_alarms, point.negatives), self._range(point.false_alarm_interval))
            if self._is_small or not point.negatives
            else (rate, self._range(point.false_alarm_interval, per_thousand))
        )
        return [
            Figure("Caught", self._part(point.caught, point.positives), self._range(point.recall_interval)),
            Figure("False alarms", *false_alarms),
            *self.overall_figures,
        ]

    @property
    def cautions(self) -> list[str]:
        return super().cautions + ([caution] if (caution := self._budget_caution()) else [])

    def column_at_fault(self, row: int) -> int:
        return 0

    def summary(self) -> dict[str, Any]:
        point, scored = self.in_use, self.scored
        return super().summary() | {
            "positive": self.labels[1],
            "in_use": point.summary()
            | {
                "caught": point.caught,
                "positives": point.positives,
                "negatives": point.negatives,
                "recall_interval": point.recall_interval,
                "false_positive_interval": point.false_alarm_interval,
                "budget": self.budget,
                "budget_verdict": self.budget_verdict,
            },
            **self._point(self.lines.threshold, np.equal(self.outcomes.choices, 1)).summary(),
            "auc": area_under_curve(self.outcomes.scores[scored], self.positive[scored]),
            "thresholds": [other.summary() for other in self.thresholds],
        }

    def _point(self, threshold: float, flagged: Flags) -> OperatingPoint:
        caught, positives = int((flagged & self.positive).sum()), int(self.positive.sum())
        return OperatingPoint(
            threshold, caught, positives, int(flagged.sum()) - caught, len(flagged) - positives
        )

    def _budget_caution(self) -> str | None:
        point, budget = self.in_use, self.budget
        if budget is None or self.budget_verdict == "kept":
            return None
        stated, rate = f"at most {budget * 100:g}% false positives", point.false_alarm_rate or 0
        if rate > 0.9 * budget:  # so near that no test of a sensible size could tell
            return f"It can't promise {stated}: here it has {per_thousand(rate)} in 1,000."
        needed = 4 * budget / (budget - rate) ** 2  # for the rate to be two standard errors under the budget
        return (
            f"There is too little data to promise {stated}: at this rate, that takes about "
            f"{needed:,.0f} {self._negatives}, and {point.negatives:,} were tried."
        )

    def _mistakes_by_kind(self) -> tuple[dict[str, Flags], Floats]:
        flagged, positive = self.flagged, self.positive
        kinds = {
            "False alarms": flagged & ~positive,
            "Missed": positive & ~flagged,
            "Other mistakes": self.harmed & (flagged == positive),
        }
        return kinds, np.where(flagged, 1, -1) * self.outcomes.scores


class FilterEvaluation(BinaryEvaluation):
    """A mail filter flags only what it is sure of, and lets all the rest through."""

    _subject, _positives, _negatives = "The filter", "the spam", "good messages"

    aside = "These go by the label that classify gives, sure or not, and not by what the filter flags."

    @property
    def line(self) -> float:
        return self.lines.unsure_below

    @property
    def flagged(self) -> Flags:
        return super().flagged & ~self.unsure

    @property
    def harmed(self) -> Flags:
        return np.not_equal(self.flagged, self.positive)

    @property
    def figures(self) -> list[Figure]:
        spam, good = (int((self.unsure & own).sum()) for own in (self.positive, ~self.positive))
        unsure = self._part(spam + good, len(self.answers))
        return [
            *super().figures[:2],
            Figure("Unsure", unsure, f"let through: {spam:,} spam and {good:,} good"),
        ]

    def answer_in_words(self, row: int) -> str:
        return "unsure" if self.unsure[row] else super().answer_in_words(row)
