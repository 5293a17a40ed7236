"""What would have happened to the newest mail, had the filter been trained before it came."""

from dataclasses import dataclass
from functools import cached_property
from math import ceil
from typing import Any

import numpy as np

from newsclf.assessment.evaluation import Evaluation
from newsclf.core.arrays import Flags
from newsclf.core.wording import counted, percent
from newsclf.numeric.metrics import interval

FIELDS = ("date", "from", "subject")
"""What a rehearsal needs to know of each message."""


@dataclass(frozen=True)
class Rehearsal:
    newer: Evaluation
    older: int
    """How many documents the fit had."""
    budget: float | None
    flagged_from: float
    """The probability from which the saved model flags: never below the one that was rehearsed."""

    @cached_property
    def _flagged(self) -> Flags:
        flagged: Flags = (self.newer.results.choices == 1) & ~self.newer.unsure
        return flagged

    @property
    def ham(self) -> int:
        return int((self.newer.answers == 0).sum())

    @property
    def spam(self) -> int:
        return len(self.newer.answers) - self.ham

    @property
    def spam_flagged(self) -> int:
        return int(self._flagged[self.newer.answers == 1].sum())

    @cached_property
    def flagged_ham(self) -> list[dict[str, str]]:
        """Oldest first."""
        documents = self.newer.documents
        columns = {name: documents.fields[name] for name in FIELDS} | {"source": documents.sources}
        rows = np.flatnonzero(self._flagged & (self.newer.answers == 0))
        found = [{name: column[row] for name, column in columns.items()} for row in rows]
        return sorted(found, key=lambda message: list(message.values()))

    @property
    def worst_share(self) -> float:
        """The most false positives that the rehearsal leaves plausible: the top of a 95% interval."""
        return (interval(len(self.flagged_ham), self.ham) or (0, 1))[1]

    @property
    def promise(self) -> str:
        most = counted(ceil(1000 * self.worst_share), "good message")
        return f"If your mail stays like this, expect at most {most} in 1,000 to be flagged (95% confidence)."

    def warnings(self) -> list[str]:
        if self.budget is None or self.worst_share <= self.budget:
            return []
        return [
            f"The rehearsal can't promise at most {self.budget * 100:g}% false positives, only "
            f"{percent(self.worst_share)}: it flagged {len(self.flagged_ham):,} of "
            f"{counted(self.ham, 'newer good message')}."
        ]

    def summary(self) -> dict[str, Any]:
        return {
            "older": self.older,
            "ham": self.ham,
            "spam": self.spam,
            "false_positives": len(self.flagged_ham),
            "false_negatives": self.spam - self.spam_flagged,
            "false_positive_bound": self.worst_share,
            "flagged_ham": self.flagged_ham,
            "flagged_from": self.flagged_from,
            "promise": self.promise,
        }
