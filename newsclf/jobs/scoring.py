"""The jobs that workers are given, here or on a cluster: a partition in, lines of results out."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from newsclf.core.arrays import Floats, Integers
from newsclf.core.wording import counted, tallied
from newsclf.model.linear import LinearModel
from newsclf.model.thresholds import NO_LABEL
from newsclf.numeric.logistic import log_odds
from newsclf.readers import Partition
from newsclf.reports.rows import RowWriter, json_line


@dataclass
class Totals:
    labels: Integers
    """How many results have no label, then how many have each."""
    unsure: int = 0
    unread: int = 0

    def add(self, other: "Totals") -> None:
        self.labels += other.labels
        self.unsure += other.unsure
        self.unread += other.unread

    def sentence(self, labels: tuple[str, ...]) -> str:
        unlabelled, *counts = self.labels.tolist()
        kinds = [
            *zip(labels, counts, strict=True),
            ("no label", unlabelled - self.unread),
            ("unread", self.unread),
        ]
        found = tallied({kind: count for kind, count in kinds if count})
        unsure = f" {self.unsure:,} unsure." if self.unsure else ""
        return f"{counted(int(self.labels.sum()), 'document')}{found and ': '}{found}.{unsure}"


@dataclass
class Scored:
    totals: Totals
    output: bytes = b""
    lines: list[str] = field(default_factory=list)
    ranks: Floats = field(default_factory=lambda: np.zeros(0))
    """In place of the output, where results are ranked: the lines, and the scores to sort them by."""


@dataclass(frozen=True)
class Scoring:
    model: LinearModel
    writer: RowWriter
    only: int | None = None
    rank: int | None = None
    anchor: str = ""
    """What was put before relative paths so that other machines find them; it is no part of a source."""

    def __call__(self, partition: Partition) -> Scored:
        documents = partition()
        if self.anchor:
            documents.sources = [source.removeprefix(self.anchor) for source in documents.sources]
        results = self.model.judge(documents)
        labels = np.bincount(results.choices - NO_LABEL, minlength=len(results.labels) + 1)
        totals = Totals(
            labels, len(documents) - results.notes.count(None) - int(labels[0]), len(documents.problems)
        )
        fields = documents.fields
        if self.only is not None:
            rows = np.flatnonzero(results.choices == self.only)
            results, fields = (
                results.take(rows),
                {name: [fields[name][row] for row in rows] for name in fields},
            )
        lines = self.writer.lines(results, fields)
        if self.rank is None:
            return Scored(totals, encoded(lines))
        ranks = np.where(results.choices == NO_LABEL, -np.inf, log_odds(results.scores, self.rank))
        return Scored(totals, lines=lines, ranks=ranks)


def explanation_lines(model: LinearModel, partition: Partition) -> tuple[bytes, int]:
    """Give a line of JSON for each document, and how many could not be read."""
    from newsclf.model.explanation import explain

    documents = partition()
    return encoded([json_line(why.summary()) for why in explain(model, documents)]), len(documents.problems)


def ranked(parts: Iterable[Scored]) -> Iterator[bytes]:
    """Give the likeliest first. Ties keep their order."""
    parts = list(parts)
    lines = [line for part in parts for line in part.lines]
    order = np.argsort(-np.concatenate([np.zeros(0), *(part.ranks for part in parts)]), kind="stable")
    for start in range(0, len(order), 10_000):
        yield encoded([lines[row] for row in order[start : start + 10_000].tolist()])


def encoded(lines: list[str]) -> bytes:
    return "\n".join([*lines, ""]).encode()
