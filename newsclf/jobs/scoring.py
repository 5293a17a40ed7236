"""Classifying and explaining any number of documents, in order and in flat memory."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field

import numpy as np

from newsclf.core.arrays import Floats, Integers
from newsclf.core.atomic import is_stream, replacing
from newsclf.core.document import Documents
from newsclf.core.wording import counted, tallied
from newsclf.jobs.parallel import Cluster, Cores
from newsclf.model.linear import LinearModel
from newsclf.model.thresholds import NO_LABEL
from newsclf.numeric.logistic import log_odds
from newsclf.readers import Partition
from newsclf.reports.rows import Rows, encoded, format_of, json_line

_SCORES_AT_ONCE = 200_000
"""Documents times labels. In JSON Lines, each takes about 200 bytes on its way out."""

_LARGEST_PART = 8 << 20
"""A worker hands its rows over once they come to this many bytes."""


@dataclass
class Totals:
    labels: Integers
    """How many results have no label, then how many have each."""
    documents: int = 0
    unsure: int = 0
    unread: int = 0

    def add(self, other: "Totals") -> None:
        self.labels += other.labels
        self.documents += other.documents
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
        return f"{counted(self.documents, 'document')}{found and ': '}{found}.{unsure}"


@dataclass
class Part:
    """The results of one batch."""

    totals: Totals
    rows: bytes
    unshown: list[str] = field(default_factory=list)
    """Each record that couldn't be read, with the cause, if it has no row to say so."""
    ranks: Floats = field(default_factory=lambda: np.zeros(0))
    lengths: list[int] = field(default_factory=list)
    """Where results are ranked: each row's score, and its size in bytes."""


@dataclass(frozen=True)
class Scoring:
    """The job that each worker is given."""

    model: LinearModel
    rows: Rows
    only: int | None
    rank: int | None
    anchor: str

    def __call__(self, partition: Partition) -> tuple[list[Part], list[Documents]]:
        """Give the results, and the batches that are left because theirs would be too large to hold."""
        parts, size, remaining = [], 0, batches(self.model, partition())
        for documents in remaining:
            parts.append(self.score(documents))
            if (size := size + len(parts[-1].rows)) > _LARGEST_PART:
                break
        return parts, list(remaining)

    def score(self, documents: Documents) -> Part:
        if self.anchor:
            documents.sources = [source.removeprefix(self.anchor) for source in documents.sources]
        results = self.model.judge(documents)
        labels = np.bincount(results.choices - NO_LABEL, minlength=len(results.labels) + 1)
        unsure = len(documents) - results.notes.count(None) - int(labels[0])
        totals = Totals(labels, len(documents), unsure, len(documents.problems))
        kept = [documents.fields.get(name) or [""] * len(documents) for name in self.rows.kept]
        unshown = []
        if self.only is not None:
            chosen = np.flatnonzero(results.choices == self.only)
            results, kept = results.take(chosen), [[column[row] for row in chosen] for column in kept]
            unshown = [f"{documents.sources[row]}: {why}" for row, why in sorted(documents.problems.items())]
        lines = self.rows.lines(results, kept)
        part = Part(totals, encoded(lines), unshown)
        if self.rank is not None:
            part.ranks = np.where(results.choices == NO_LABEL, -np.inf, log_odds(results.scores, self.rank))
            part.lengths = [len(line.encode()) + 1 for line in lines]
        return part


def classify(
    model: LinearModel,
    partitions: Iterable[Partition],
    output: str | None,
    *,
    format_: str | None,
    only: str | None,
    rank: str | None,
    keep: Sequence[str],
    workers: Cores | Cluster,
    tell: Callable[[str], None],
    progress: Callable[[int], None],
) -> Totals:
    """Write a row for each document, to a file or else to standard output.

    `tell` hears of the unread records that `only` leaves out, and `progress` how many documents are done.
    """
    only_at, rank_at = (None if label is None else model.labelling.find(label) for label in (only, rank))
    shown = 1 if rank is None and len(model.labels) == 2 else rank_at
    kind = format_of(format_, output if output and not is_stream(output) else None)
    job = Scoring(model, kind(model.labels, shown, tuple(keep)), only_at, rank_at, workers.anchor)
    totals = Totals(np.zeros(len(model.labels) + 1, np.intp))

    def scored() -> Iterator[Part]:
        for done, left in workers.map(job, partitions):
            for parts in (done, map(job.score, left)):
                for part in parts:
                    totals.add(part.totals)
                    for problem in part.unshown:
                        tell(problem)
                    progress(totals.documents)
                    yield part

    with replacing(output) if output else nullcontext(sys.stdout.buffer) as stream:
        job.rows.write(stream, (part.rows for part in scored()) if rank is None else _ranked(scored()))
    return totals


def batches(model: LinearModel, documents: Documents) -> Iterator[Documents]:
    """Runs of documents few enough that a score for each of the model's labels takes little memory."""
    size = _SCORES_AT_ONCE // len(model.labels)
    if len(documents) <= size:
        yield documents
    else:
        for start in range(0, len(documents), size):
            yield documents.take(range(start, min(start + size, len(documents))))


def explanation_lines(model: LinearModel, partition: Partition) -> tuple[bytes, int]:
    """Give a line of JSON for each document, and how many could not be read."""
    from newsclf.model.explanation import explain

    documents = partition()
    lines = [json_line(why.summary()) for batch in batches(model, documents) for why in explain(model, batch)]
    return encoded(lines), len(documents.problems)


def _ranked(parts: Iterable[Part]) -> Iterator[bytes]:
    """Give the likeliest first. Ties keep their order. Rows wait on disk, as they may be wide."""
    from tempfile import SpooledTemporaryFile

    ranks, lengths = [np.zeros(0)], [np.zeros(0, np.intp)]
    with SpooledTemporaryFile(8 * _LARGEST_PART) as waiting:
        for part in parts:
            waiting.write(part.rows)
            ranks.append(part.ranks)
            lengths.append(np.array(part.lengths, np.intp))
        order, sizes = np.argsort(-np.concatenate(ranks), kind="stable"), np.concatenate(lengths)
        starts = sizes.cumsum() - sizes
        for some in np.array_split(order, 1 + sizes.sum() // (1 << 20)):
            rows = []
            for start, size in zip(starts[some].tolist(), sizes[some].tolist(), strict=True):
                waiting.seek(start)
                rows.append(waiting.read(size))
            yield b"".join(rows)
