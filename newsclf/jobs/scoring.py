"""Classifying or explaining any number of documents, in order and in flat memory."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from newsclf.core.arrays import Floats, Integers
from newsclf.core.atomic import is_stream
from newsclf.core.document import Documents
from newsclf.core.notes import note
from newsclf.core.outputs import RESULTS
from newsclf.core.privacy import Privacy
from newsclf.core.wording import counted, listed, tallied
from newsclf.jobs.parallel import Workers
from newsclf.model.linear import LinearModel
from newsclf.model.results import NO_LABEL
from newsclf.numeric.outputs import MULTILABEL
from newsclf.readers import Partition
from newsclf.readers.partition import read_some
from newsclf.reports.rows import Rows, encoded, format_of, json_line

_MAX_NAMED = 10
_RANKED_IN_MEMORY = 32 << 20
_MAX_HELD = 8 << 20  # a worker hands its rows over once they come to this many bytes


@dataclass
class Totals:
    labels: Counter[str] = field(default_factory=Counter)
    documents: int = 0
    untagged: int = 0
    unlabelled: int = 0
    unread: int = 0
    unsure: int = 0
    left_out: Counter[str] = field(default_factory=Counter)

    def add(self, other: "Totals") -> None:
        for name, count in vars(other).items():
            setattr(self, name, getattr(self, name) + count)

    def sentence(self, labels: tuple[str, ...]) -> str:
        counts = {label: self.labels[label] for label in labels if self.labels[label]}
        if len(counts) > _MAX_NAMED:
            counts = dict(Counter(counts).most_common(_MAX_NAMED - 1))
            counts["other labels"] = self.labels.total() - sum(counts.values())
        counts |= +Counter({"no tag": self.untagged, "no label": self.unlabelled, "unread": self.unread})
        found = f": {tallied(counts)}" if counts else ""
        unsure = f" {self.unsure:,} unsure." if self.unsure else ""
        left_out = listed(counted(count, kind) for kind, count in self.left_out.items())
        return f"{counted(self.documents, 'document')}{found}.{unsure}{left_out and f' Left out {left_out}.'}"


class Batch(NamedTuple):
    """What a worker makes of some documents."""

    rows: bytes
    totals: Totals
    privacy: Privacy
    unshown: Sequence[str] = ()
    """Each record that couldn't be read, with the cause, if it has no row to say so."""
    ranks: Floats = np.zeros(0)
    lengths: Integers = np.zeros(0, np.intp)
    """Where results are ranked: each row's score, and its size in bytes."""


Job = Callable[[Documents], Batch]


def _score(
    model: LinearModel, rows: Rows, documents: Documents, only: int | None, rank: int | None, path_prefix: str
) -> Batch:
    """The job that each worker is given."""
    if path_prefix:
        documents.sources = [source.removeprefix(path_prefix) for source in documents.sources]
    results = model.judge(documents)
    judged = int(np.count_nonzero(results.judged))
    totals = Totals(
        Counter(dict(zip(results.labels, results.given.sum(axis=0).tolist(), strict=True))),
        documents=len(documents),
        untagged=judged - int(np.count_nonzero(results.choices != NO_LABEL)),
        unlabelled=len(documents) - judged - len(results.problems),
        unread=len(results.problems),
        unsure=judged - results.notes.count(None),
        left_out=Counter(documents.left_out),
    )
    kept = [documents.fields.get(name) or [""] * len(documents) for name in rows.kept]
    texts, unshown = documents.texts, []
    if only is not None:
        unshown = [f"{results.sources[row]}: {why}" for row, why in sorted(results.problems.items())]
        chosen = np.flatnonzero(results.given[:, only])
        results = results.take(chosen)
        texts, *kept = ([column[row] for row in chosen] for column in (texts, *kept))
    lines = rows.lines(results, kept, texts)
    batch = Batch(encoded(lines), totals, documents.privacy, unshown)
    if rank is None:
        return batch
    ranks = np.where(results.judged, model.output.log_odds(results.scores, rank), -np.inf)
    lengths = np.array([len(line.encode()) + 1 for line in lines], np.intp)
    return batch._replace(ranks=ranks, lengths=lengths)


def classify(
    model: LinearModel,
    partitions: Iterable[Partition],
    output: str | None,
    *,
    format_: str | None,
    only: str | None,
    rank: str | None,
    keep: Sequence[str],
    workers: Workers,
    progress: Callable[[int], None],
) -> Totals:
    """Write a row for each document, to a file or else to standard output."""
    only_at, rank_at = (None if label is None else model.labelling.find(label) for label in (only, rank))
    has_tags = model.output is MULTILABEL
    shown = rank_at if rank_at is not None else only_at if has_tags else model.thresholds.positive
    file = output if output and not is_stream(output) else None
    rows = format_of(format_, file)(model.labels, has_tags, shown, tuple(keep), may_return=bool(file))
    job = partial(_score, model, rows, only=only_at, rank=rank_at, path_prefix=workers.path_prefix)
    totals, privacy = Totals(), set[str]()

    def scored() -> Iterator[Batch]:
        for batch in _in_batches(job, partitions, len(model.labels), workers):
            totals.add(batch.totals)
            privacy.update(batch.privacy)
            note(*batch.unshown)
            progress(totals.documents)
            yield batch

    with RESULTS.writing(output, privacy) if output else nullcontext(sys.stdout.buffer) as stream:
        rows.write(stream, (batch.rows for batch in scored()) if rank is None else _ranked(scored()))
    return totals


def explain_as_json(model: LinearModel, partitions: Iterable[Partition], jobs: int | None) -> Iterator[Batch]:
    return _in_batches(partial(_explain, model), partitions, len(model.labels), Workers(jobs))


def _explain(model: LinearModel, documents: Documents) -> Batch:
    from newsclf.model.explanation import explain

    lines = [json_line(why.summary()) for why in explain(model, documents)]
    return Batch(encoded(lines), Totals(unread=len(documents.problems)), documents.privacy)


def _in_batches(job: Job, partitions: Iterable[Partition], labels: int, workers: Workers) -> Iterator[Batch]:
    """A short line may have a row a thousand times its size. What a worker can't hold is done here."""
    for done, left, unread in workers.map(partial(_until_full, job, labels), partitions):
        yield from chain(done, map(job, left))
        while unread:
            read, unread = read_some(unread)
            yield from map(job, read.batches(labels))


def _until_full(
    job: Job, labels: int, partition: Partition
) -> tuple[list[Batch], list[Documents], Partition | None]:
    read, unread = read_some(partition)
    done, size, remaining = [], 0, read.batches(labels)
    for batch in map(job, remaining):
        done.append(batch)
        if (size := size + len(batch.rows)) > _MAX_HELD:
            break
    return done, list(remaining), unread


def _ranked(batches: Iterable[Batch]) -> Iterator[bytes]:
    """Give the likeliest first. Ties keep their order. Rows wait on disk, as they may be wide."""
    from tempfile import SpooledTemporaryFile

    ranks: list[Floats] = [np.zeros(0)]
    lengths: list[Integers] = [np.zeros(0, np.intp)]
    with SpooledTemporaryFile(_RANKED_IN_MEMORY) as waiting:
        for batch in batches:
            waiting.write(batch.rows)
            ranks.append(batch.ranks)
            lengths.append(batch.lengths)
        order, sizes = np.argsort(-np.concatenate(ranks), kind="stable"), np.concatenate(lengths)
        starts = sizes.cumsum() - sizes
        for some in np.array_split(order, 1 + sizes.sum() // (1 << 20)):
            rows = []
            for start, size in zip(starts[some].tolist(), sizes[some].tolist(), strict=True):
                waiting.seek(start)
                rows.append(waiting.read(size))
            yield b"".join(rows)
