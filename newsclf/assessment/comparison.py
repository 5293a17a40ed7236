"""Two models on the same documents: what the new one fixed and broke, and whether that could be chance."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from newsclf.assessment.evaluation import Evaluation, Figure
from newsclf.core.arrays import Flags
from newsclf.core.errors import NewsclfError
from newsclf.core.labels import key
from newsclf.core.wording import counted, excerpt, listed

_SIGNIFICANT = 0.05


class Change(NamedTuple):
    """A document that just one of the models gets right."""

    source: str | None
    label: str
    old: str
    new: str
    text: str


@dataclass(frozen=True)
class Comparison:
    old: Evaluation
    new: Evaluation
    names: Sequence[str]

    def __post_init__(self) -> None:
        """Finding sports is easier than naming any topic, so errors at the two can't be compared."""
        shared = set(map(key, self.old.model_labels)) & set(map(key, self.new.model_labels))
        if not shared or _task_of(self.old) != _task_of(self.new):
            old, new = (listed(one.model_labels) for one in (self.old, self.new))
            raise NewsclfError(
                f"These models answer different questions, so they can't be compared: {self.names[0]} gives "
                f"{old}, and {self.names[1]} gives {new}. Evaluate each alone."
            )

    @cached_property
    def fixed(self) -> Flags:
        return self.old.harmed & ~self.new.harmed

    @cached_property
    def broke(self) -> Flags:
        return self.new.harmed & ~self.old.harmed

    @cached_property
    def p_value(self) -> float:
        """McNemar's exact test: were the models equally good, each change would go either way like a coin."""
        from scipy.special import bdtr

        fixed, broke = int(self.fixed.sum()), int(self.broke.sum())
        return min(2 * float(bdtr(min(fixed, broke), fixed + broke, 0.5)), 1.0)

    @property
    def better(self) -> str | None:
        """`old` or `new`, or None where the difference could be chance."""
        if self.p_value >= _SIGNIFICANT:
            return None
        return "new" if self.fixed.sum() > self.broke.sum() else "old"

    @property
    def headline(self) -> list[str]:
        (old, new), fixed, broke = self.names, int(self.fixed.sum()), int(self.broke.sum())
        if not fixed + broke:
            return [f"{new} and {old} get the same documents right."]
        odds = "p < 0.001" if self.p_value < 0.001 else f"p = {self.p_value:.3f}"
        verdicts = {
            "new": f"It is better, by more than chance ({odds}).",
            "old": f"It is worse, by more than chance ({odds}).",
            None: f"That could be chance ({odds}), so these documents don't show which is better.",
        }
        mistakes = counted(int(self.old.harmed.sum()), "mistake")
        return [
            f"{new} fixes {fixed:,} of the {mistakes} of {old}, and makes {counted(broke, 'new one')}.",
            verdicts[self.better],
        ]

    @property
    def figures(self) -> list[tuple[Figure, Figure]]:
        """What is caught can be compared only if both seek the same label."""
        old, new = self.old, self.new
        if type(old) is type(new) and list(map(key, old.labels[:2])) == list(map(key, new.labels[:2])):
            return list(zip(old.figures, new.figures, strict=True))
        return list(zip(old.overall_figures, new.overall_figures, strict=True))

    def most_changed(self, most: int) -> list[tuple[str, float | None, float | None]]:
        """Give the labels whose F1 moved most, with the old F1 and the new."""
        before = {key(label): score.f1 for label, score in self.old.label_scores.items()}
        both = [(label, before.get(key(label)), score.f1) for label, score in self.new.label_scores.items()]
        return sorted(both, key=lambda one: -abs((one[2] or 0) - (one[1] or 0)))[:most]

    @property
    def cautions(self) -> list[str]:
        return attributed(self.names, [self.old.cautions, self.new.cautions])

    def changes(self, chosen: Flags) -> list[Change]:
        rows, documents = np.flatnonzero(chosen).tolist(), self.new.documents
        return [
            Change(
                documents.sources[row] if documents.sources else None,
                listed(self.new.right_labels(row)),
                self.old.answer_in_words(row),
                self.new.answer_in_words(row),
                excerpt(documents.texts[row]),
            )
            for row in rows
        ]

    def summary(self) -> dict[str, Any]:
        return {
            "headline": " ".join(self.headline),
            "documents": len(self.new.answers),
            "fixed": int(self.fixed.sum()),
            "broke": int(self.broke.sum()),
            "p_value": self.p_value,
            "better": self.better,
            "old": {"model": self.names[0], **self.old.summary()},
            "new": {"model": self.names[1], **self.new.summary()},
            "fixed_documents": [change._asdict() for change in self.changes(self.fixed)],
            "broke_documents": [change._asdict() for change in self.changes(self.broke)],
            "warnings": self.cautions,
        }


def attributed(names: Sequence[str], remarks: Sequence[list[str]]) -> list[str]:
    """Merge what is said of each model. What holds for only one bears its name."""
    named = (
        remark if all(remark in others for others in remarks) else f"{name}: {remark}"
        for name, own in zip(names, remarks, strict=True)
        for remark in own
    )
    return list(dict.fromkeys(named))


def _task_of(evaluation: Evaluation) -> tuple[int, list[set[str]]]:
    keys = {label: key(label) for label in evaluation.labels}
    rows = range(len(evaluation.answers))
    return evaluation.answers.ndim, [{keys[label] for label in evaluation.right_labels(row)} for row in rows]
