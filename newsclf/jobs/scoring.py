"""Classifying any number of documents, in order and in flat memory."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from newsclf.core.arrays import Floats, Integers
from newsclf.core.atomic import is_stream
from newsclf.core.document import Documents
from newsclf.core.notes import note
from newsclf.core.outputs import RESULTS
from newsclf.core.privacy import Privacy
from newsclf.core.wording import counted, listed, tallied
from newsclf.jobs.batches import in_batches
from newsclf.jobs.parallel import Cluster, Cores
from newsclf.model.linear import LinearModel
from newsclf.model.results import NO_LABEL
from newsclf.numeric.outputs import MULTILABEL
from newsclf.readers import Partition
from newsclf.reports.rows import Rows, encoded, format_of

_MOST_NAMED = 10
_RANKED_IN_MEMORY = 32 << 20


@dataclass(eq=False, repr=False)
class Totals:
    labels: Integers
    """How many results have each."""
    documents: int = 0
    untagged: int = 0
    unjudged: int = 0
    unsure: int = 0
    unread: int = 0
    left_out: Counter[str] = field(default_factory=Counter)

    def add(self, other: "Totals") -> None:
        for name, count in vars(other).items():
            setattr(self, name, getattr(self, name) + count)

    def sentence(self, labels: tuple[str, ...]) -> str:
        given = [(name, count) for name, count in zip(labels, self.labels.tolist(), strict=True) if count]
        if len(given) > _MOST_NAMED:
            given.sort(key=lambda kind: -kind[1])
            given[_MOST_NAMED - 1 :] = [("other labels", sum(count for _, count in given[_MOST_NAMED - 1 :]))]
        kinds = [
            *given,
            ("no tag", self.untagged),
            ("no label", self.unjudged - self.unread),
            ("unread", self.unread),
        ]
        found = tallied({kind: count for kind, count in kinds if count})
        unsure = f" {self.unsure:,} unsure." if self.unsure else ""
        left_out = listed(counted(count, kind) for kind, count in self.left_out.items())
        return (
            f"{counted(self.documents, 'document')}{found and ': '}{found}.{unsure}"
            f"{left_out and f' Left out {left_out}.'}"
        )


@dataclass(eq=False, repr=False)
class Part:
    """The results of one batch."""

    totals: Totals
    rows: bytes
    privacy: Privacy
    unshown: list[str] = field(default_factory=list)
    """Each record that couldn't be read, with the cause, if it has no row to say so."""
    ranks: Floats = field(default_factory=lambda: np.zeros(0))
    lengths: list[int] = field(default_factory=list)
    """Where results are ranked: each row's score, and its size in bytes."""


class Scoring(NamedTuple):
    """The job that each worker is given."""

    model: LinearModel
    rows: Rows
    only: int | None
    rank: int | None
    anchor: str

    def score(self, documents: Documents) -> Part:
        if self.anchor:
            documents.sources = [source.removeprefix(self.anchor) for source in documents.sources]
        results = self.model.judge(documents)
        judged = int(np.count_nonzero(results.judged))
        totals = Totals(
            np.bincount(results.given.nonzero()[1], minlength=len(results.labels)),
            len(documents),
            judged - int(np.count_nonzero(results.choices != NO_LABEL)),
            len(documents) - judged,
            judged - results.notes.count(None),
            len(results.problems),
            Counter(documents.left_out),
        )
        kept = [documents.fields.get(name) or [""] * len(documents) for name in self.rows.kept]
        unshown = []
        if self.only is not None:
            unshown = [f"{results.sources[row]}: {why}" for row, why in sorted(results.problems.items())]
            chosen = np.flatnonzero(results.given[:, self.only])
            results, kept = results.take(chosen), [[column[row] for row in chosen] for column in kept]
        lines = self.rows.lines(results, kept)
        part = Part(totals, encoded(lines), documents.privacy, unshown)
        if self.rank is not None:
            part.ranks = np.where(
                results.judged, self.model.output.log_odds(results.scores, self.rank), -np.inf
            )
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
    progress: Callable[[int], None],
) -> Totals:
    """Write a row for each document, to a file or else to standard output.

    `progress` hears how many documents are done.
    """
    only_at, rank_at = (None if label is None else model.labelling.find(label) for label in (only, rank))
    has_tags = model.output is MULTILABEL
    shown = rank_at if rank_at is not None else only_at if has_tags else model.thresholds.positive
    kind = format_of(format_, output if output and not is_stream(output) else None)
    job = Scoring(model, kind(model.labels, has_tags, shown, tuple(keep)), only_at, rank_at, workers.anchor)
    totals = Totals(np.zeros(len(model.labels), np.intp))
    privacy = set[str]()

    def scored() -> Iterator[Part]:
        for part in in_batches(job.score, partitions, len(model.labels), workers):
            totals.add(part.totals)
            privacy.update(part.privacy)
            note(*part.unshown)
            progress(totals.documents)
            yield part

    with RESULTS.writing(output, privacy) if output else nullcontext(sys.stdout.buffer) as stream:
        job.rows.write(stream, (part.rows for part in scored()) if rank is None else _ranked(scored()))
    return totals


def _ranked(parts: Iterable[Part]) -> Iterator[bytes]:
    """Give the likeliest first. Ties keep their order. Rows wait on disk, as they may be wide."""
    from tempfile import SpooledTemporaryFile

    ranks: list[Floats] = [np.zeros(0)]
    lengths: list[Integers] = [np.zeros(0, np.intp)]
    with SpooledTemporaryFile(_RANKED_IN_MEMORY) as waiting:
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
