"""Classifying or explaining any number of documents, in order and in flat memory."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import NamedTuple, TypeVar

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

_MOST_NAMED = 10
_RANKED_IN_MEMORY = 32 << 20
_MOST_HELD = 8 << 20  # a worker hands its rows over once they come to this many bytes

Facts = TypeVar("Facts")
Job = Callable[[Documents], tuple[bytes, Facts]]
"""Gives a batch's rows, and whatever else must be known of it."""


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
class BatchFacts:
    totals: Totals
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
    path_prefix: str

    def score(self, documents: Documents) -> tuple[bytes, BatchFacts]:
        if self.path_prefix:
            documents.sources = [source.removeprefix(self.path_prefix) for source in documents.sources]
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
        facts = BatchFacts(totals, documents.privacy, unshown)
        if self.rank is not None:
            facts.ranks = np.where(
                results.judged, self.model.output.log_odds(results.scores, self.rank), -np.inf
            )
            facts.lengths = [len(line.encode()) + 1 for line in lines]
        return encoded(lines), facts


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
    """Write a row for each document, to a file or else to standard output.

    `progress` hears how many documents are done.
    """
    only_at, rank_at = (None if label is None else model.labelling.find(label) for label in (only, rank))
    has_tags = model.output is MULTILABEL
    shown = rank_at if rank_at is not None else only_at if has_tags else model.thresholds.positive
    kind = format_of(format_, output if output and not is_stream(output) else None)
    job = Scoring(
        model, kind(model.labels, has_tags, shown, tuple(keep)), only_at, rank_at, workers.path_prefix
    )
    totals = Totals(np.zeros(len(model.labels), np.intp))
    privacy = set[str]()

    def scored() -> Iterator[tuple[bytes, BatchFacts]]:
        for rows, facts in _in_batches(job.score, partitions, len(model.labels), workers):
            totals.add(facts.totals)
            privacy.update(facts.privacy)
            note(*facts.unshown)
            progress(totals.documents)
            yield rows, facts

    with RESULTS.writing(output, privacy) if output else nullcontext(sys.stdout.buffer) as stream:
        job.rows.write(stream, (rows for rows, _ in scored()) if rank is None else _ranked(scored()))
    return totals


def explain_as_json(
    model: LinearModel, partitions: Iterable[Partition], jobs: int | None
) -> Iterator[tuple[bytes, int]]:
    """Give each batch's lines of JSON, and how many of its documents were unread."""
    return _in_batches(partial(_explain, model), partitions, len(model.labels), Workers(jobs))


def _explain(model: LinearModel, documents: Documents) -> tuple[bytes, int]:
    from newsclf.model.explanation import explain

    return encoded([json_line(why.summary()) for why in explain(model, documents)]), len(documents.problems)


def _in_batches(
    job: Job[Facts], partitions: Iterable[Partition], labels: int, workers: Workers
) -> Iterator[tuple[bytes, Facts]]:
    """A short line may have a row a thousand times its size. What a worker can't hold is done here."""
    for done, left, unread in workers.map(partial(_until_full, job, labels), partitions):
        yield from chain(done, map(job, left))
        while unread:
            read, unread = read_some(unread)
            yield from map(job, read.batches(labels))


def _until_full(
    job: Job[Facts], labels: int, partition: Partition
) -> tuple[list[tuple[bytes, Facts]], list[Documents], Partition | None]:
    read, unread = read_some(partition)
    done, size, remaining = [], 0, read.batches(labels)
    for rows, facts in map(job, remaining):
        done.append((rows, facts))
        if (size := size + len(rows)) > _MOST_HELD:
            break
    return done, list(remaining), unread


def _ranked(batches: Iterable[tuple[bytes, BatchFacts]]) -> Iterator[bytes]:
    """Give the likeliest first. Ties keep their order. Rows wait on disk, as they may be wide."""
    from tempfile import SpooledTemporaryFile

    ranks: list[Floats] = [np.zeros(0)]
    lengths: list[Integers] = [np.zeros(0, np.intp)]
    with SpooledTemporaryFile(_RANKED_IN_MEMORY) as waiting:
        for block, facts in batches:
            waiting.write(block)
            ranks.append(facts.ranks)
            lengths.append(np.array(facts.lengths, np.intp))
        order, sizes = np.argsort(-np.concatenate(ranks), kind="stable"), np.concatenate(lengths)
        starts = sizes.cumsum() - sizes
        for some in np.array_split(order, 1 + sizes.sum() // (1 << 20)):
            rows = []
            for start, size in zip(starts[some].tolist(), sizes[some].tolist(), strict=True):
                waiting.seek(start)
                rows.append(waiting.read(size))
            yield b"".join(rows)
