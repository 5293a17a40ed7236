"""With two labels, one is sought: how much of it is caught, and how many false alarms that costs."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from newsclf.core.arrays import Flags, Floats
from newsclf.core.wording import between, chance, per_thousand, percent
from newsclf.numeric.metrics import interval, share

_THRESHOLDS = (0.01, 0.1, 0.25, 0.5, 0.75, 0.9, 0.99)


class Tally(NamedTuple):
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
class Detection:
    label: str
    chances: Floats
    """Each document's probability of that label; NaN where it got no answer."""
    positive: Flags
    """Which documents really have it."""
    flagged: Flags
    line: float
    """The probability from which a document is flagged."""
    budget: float | None
    """The share of false alarms that the line was set for."""

    subject = "It"
    others = "other documents"

    @property
    def sought(self) -> str:
        return f"the documents labelled {self.label}"

    @cached_property
    def in_use(self) -> Tally:
        return self.at(self.line)

    def at(self, threshold: float) -> Tally:
        """What was held back above the line, for want of evidence, is held back at any threshold."""
        flagged = (self.chances >= threshold) & (self.flagged | (self.chances < self.line))
        caught, positives = int((flagged & self.positive).sum()), int(self.positive.sum())
        return Tally(threshold, caught, positives, int(flagged.sum()) - caught, len(flagged) - positives)

    @cached_property
    def thresholds(self) -> list[Tally]:
        return [self.at(threshold) for threshold in sorted({*_THRESHOLDS, self.line})]

    @property
    def headline(self) -> list[str]:
        tally, sentences = self.in_use, []
        if tally.positives:
            sentences.append(
                f"{self.subject} catches {percent(tally.recall)} of {self.sought} "
                f"({tally.caught:,} of {tally.positives:,}; 95% interval {between(tally.recall_interval)})."
            )
        if tally.negatives:
            reach = between(tally.false_alarm_interval, per_thousand)
            sentences.append(
                f"{self.subject} wrongly flags {per_thousand(tally.false_alarm_rate)} in 1,000 {self.others} "
                f"({tally.false_alarms:,} of {tally.negatives:,}; 95% interval {reach} in 1,000)."
            )
        return sentences + self._about_the_line()

    @property
    def budget_caution(self) -> str | None:
        """Seeing no false alarm in n shows, with 95% confidence, only that their share is under 3/n."""
        tally, budget = self.in_use, self.budget
        if budget is None:
            return None
        stated = f"{budget * 100:g}% false positives"
        if (tally.false_alarm_interval or (0, 1))[0] > budget:
            return f"It breaks its budget of {stated}: here it has {percent(tally.false_alarm_rate)}."
        if tally.negatives < round(3 / budget):
            return (
                f"There is too little data to promise at most {stated}: that takes about "
                f"{3 / budget:,.0f} {self.others}, and {tally.negatives:,} were tried."
            )
        return None

    def summary(self) -> dict[str, Any]:
        tally = self.in_use
        return tally.summary() | {
            "caught": tally.caught,
            "positives": tally.positives,
            "negatives": tally.negatives,
            "recall_interval": tally.recall_interval,
            "false_positive_interval": tally.false_alarm_interval,
            "budget": self.budget,
        }

    def _about_the_line(self) -> list[str]:
        """A budget is spoken of once: here, or else in its caution."""
        line = f"It flags from a probability of {chance(self.line)}"
        if self.budget is None or self.budget_caution:
            return [] if self.line == 0.5 else [f"{line}."]
        budget = f"{self.budget * 100:g}% false positives, or {self.budget * 1000:g} in 1,000"
        return [f"{line}, which was set for a budget of {budget}."]


class MailDetection(Detection):
    """A mail filter flags only what it is sure of."""

    subject = "The filter"
    others = "good messages"

    @property
    def sought(self) -> str:
        return "the spam"

    def _about_the_line(self) -> list[str]:
        doubted = np.count_nonzero(self.positive & ~self.flagged & (self.chances >= 0.5))
        remark = f"Of the spam that it lets through, {doubted:,} looked like spam, but not surely enough."
        return super()._about_the_line() + ([remark] if doubted else [])
