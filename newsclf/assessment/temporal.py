"""A temporal hold-out: how the newest mail fares with a filter that was trained before it came."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from newsclf.assessment.evaluation import BinaryEvaluation
from newsclf.assessment.sentences import headline
from newsclf.core.wording import chance, counted

FIELDS = ("date", "from", "subject")
"""What it needs to know of each message."""


@dataclass(frozen=True)
class TemporalHoldOut:
    newer: BinaryEvaluation
    older: int
    """How many documents the fit had."""
    flagged_from: float
    """The probability from which the saved model flags: never below the one that was tried."""

    @property
    def title(self) -> str:
        newer = len(self.newer.answers)
        return f"Rehearsal: fitted to {counted(self.older, 'older message')}, tried on {newer:,} newer"

    @property
    def headline(self) -> list[str]:
        moved = f"The saved model has learnt the newer mail too, and flags from {chance(self.flagged_from)}."
        return headline(self.newer) + ([] if self.flagged_from == self.newer.threshold else [moved])

    @cached_property
    def flagged_ham(self) -> list[dict[str, str]]:
        """Oldest first."""
        documents = self.newer.documents
        blank = [""] * len(documents)  # exported mail keeps only its date
        columns = {name: documents.fields.get(name, blank) for name in FIELDS} | {"source": documents.sources}
        rows = np.flatnonzero(self.newer.flagged & ~self.newer.positive)
        found = [{name: column[row] for name, column in columns.items()} for row in rows]
        return sorted(found, key=lambda message: list(message.values()))

    def summary(self) -> dict[str, Any]:
        point = self.newer.in_use
        return {
            "older": self.older,
            "ham": point.negatives,
            "spam": point.positives,
            "false_positives": point.false_positives,
            "false_negatives": point.false_negatives,
            "false_positive_bound": (point.false_positive_interval or (0, 1))[1],
            "flagged_ham": self.flagged_ham,
            "flagged_from": self.flagged_from,
            "promise": " ".join(self.headline),
        }
