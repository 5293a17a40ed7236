"""A model's answers: for one document, and as columns for many."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from newsclf.core.arrays import Flags, Floats, Integers
from newsclf.core.wording import percent

NO_LABEL = -1


@dataclass
class Result:
    """The answer for one document. It has no label only where there was nothing to judge."""

    source: str | None
    label: str | None
    probability: float | None
    probabilities: dict[str, float] | None
    unsure: bool
    note: str | None

    def _repr_html_(self) -> str:
        from newsclf.core import notebook

        ranked = sorted((self.probabilities or {}).items(), key=lambda item: -item[1])
        rows = [(label, percent(chance)) for label, chance in ranked]
        return notebook.display(
            self._heading(), notebook.table(["label", "probability"], rows) if rows else ""
        )

    def _heading(self) -> str:
        from newsclf.core import notebook

        details = [
            self.label and percent(self.probability),
            self.note and f"unsure: {self.note}",
            self.source,
        ]
        answer = ", ".join(getattr(self, "labels", ())) or self.label or "No label"
        return notebook.line(" · ".join(filter(None, details)), answer)


@dataclass
class TagResult(Result):
    """The answer of a model of tags. `label` is the first of `labels`, or None where no tag passes."""

    labels: list[str]
    """The tags that pass their thresholds, likeliest first."""


@dataclass(eq=False, repr=False)
class Results:
    """The answers for a run of documents, as columns."""

    labels: tuple[str, ...]
    scores: Floats
    """As the model's `output` has them: two labels share one column."""
    probabilities: Floats
    """Documents × labels."""
    choices: Integers
    """Each document's label, by its place in `labels`, or `NO_LABEL`."""
    notes: list[str | None]
    """Why a result is unsure, or None where it is sure."""
    sources: list[str] = field(default_factory=list, kw_only=True)
    problems: dict[int, str] = field(default_factory=dict, kw_only=True)
    """Why a record could not be read or scored, by its position."""

    @property
    def confidence(self) -> Floats:
        return self.probabilities[np.arange(len(self.choices)), self.choices]

    @property
    def judged(self) -> Flags:
        """Which documents had something to judge."""
        return np.not_equal(self.choices, NO_LABEL)

    @property
    def given(self) -> Flags:
        """Documents × labels: whether the document is given the label."""
        return np.equal(self.choices[:, None], np.arange(len(self.labels)))

    def __iter__(self) -> Iterator[Result]:
        labels = self.labels
        for source, choice, row, note in zip(
            self._named, self.choices.tolist(), self.probabilities.tolist(), self.notes, strict=True
        ):
            if choice == NO_LABEL:
                yield Result(source, None, None, None, True, note)
            else:
                probabilities = dict(zip(labels, row, strict=False))
                yield Result(source, labels[choice], row[choice], probabilities, note is not None, note)

    def take(self, rows: Integers) -> Self:
        arrays: dict[str, Any] = {
            name: value[rows] for name, value in vars(self).items() if isinstance(value, np.ndarray)
        }
        sources = [self.sources[row] for row in rows] if self.sources else []
        problems = {new: self.problems[old] for new, old in enumerate(rows.tolist()) if old in self.problems}
        notes = [self.notes[row] for row in rows]
        return replace(self, **arrays, notes=notes, sources=sources, problems=problems)

    def withhold(self, reasons: Mapping[int, str]) -> None:
        """Take back the answers for documents that had nothing to judge."""
        for position, reason in reasons.items():
            self.choices[position], self.notes[position] = NO_LABEL, reason

    @property
    def _named(self) -> Sequence[str | None]:
        return self.sources or [None] * len(self.notes)


@dataclass(eq=False, repr=False)
class TagResults(Results):
    """`choices` has each document's likeliest tag of those that pass, or `NO_LABEL` where none does."""

    passed: Flags
    withheld: Flags

    @property
    def judged(self) -> Flags:
        return ~self.withheld

    @property
    def given(self) -> Flags:
        return self.passed

    def tags(self) -> list[list[str]]:
        """Give each document's tags, likeliest first."""
        rows, tags = self.passed.nonzero()
        order = np.lexsort((-self.scores[rows, tags], rows))
        found: list[list[str]] = [[] for _ in self.notes]
        for row, tag in zip(rows[order].tolist(), tags[order].tolist(), strict=True):
            found[row].append(self.labels[tag])
        return found

    def __iter__(self) -> Iterator[Result]:
        for source, tags, row, note, withheld in zip(
            self._named, self.tags(), self.probabilities, self.notes, self.withheld.tolist(), strict=True
        ):
            probabilities = dict(zip(self.labels, row.tolist(), strict=False))
            label, probability = (tags[0], probabilities[tags[0]]) if tags else (None, None)
            yield TagResult(
                source, label, probability, None if withheld else probabilities, note is not None, note, tags
            )

    def withhold(self, reasons: Mapping[int, str]) -> None:
        super().withhold(reasons)
        self.passed[list(reasons)], self.withheld[list(reasons)] = False, True
