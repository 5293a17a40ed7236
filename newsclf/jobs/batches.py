"""Cuts a partition into batches, so that memory does not grow with its documents times the labels."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Protocol, TypeVar

from newsclf.core.document import Documents
from newsclf.jobs.parallel import Cluster, Cores
from newsclf.readers import Partition
from newsclf.readers.partition import read_some

_SCORES_AT_ONCE = 100_000
"""Documents times labels. In JSON Lines, each takes about 200 bytes on its way out."""

_MOST_HELD = 8 << 20
"""A worker hands its rows over once they come to this many bytes."""


class HasRows(Protocol):
    @property
    def rows(self) -> bytes: ...


Part = TypeVar("Part", bound=HasRows)


def batches(documents: Documents, labels: int) -> list[Documents]:
    size = _SCORES_AT_ONCE // labels
    if len(documents) <= size:
        return [documents]
    starts = range(0, len(documents), size)
    found = [documents.take(range(start, min(start + size, len(documents)))) for start in starts]
    found[0].left_out = documents.left_out
    return found


def in_batches(
    job: Callable[[Documents], Part], partitions: Iterable[Partition], labels: int, workers: Cores | Cluster
) -> Iterator[Part]:
    """A short line may have a row a thousand times its size. What a worker can't hold is done here."""
    for done, left, unread in workers.map(partial(_while_there_is_room, job, labels), partitions):
        yield from chain(done, map(job, left))
        while unread:
            read, unread = read_some(unread)
            yield from map(job, batches(read, labels))


def _while_there_is_room(
    job: Callable[[Documents], Part], labels: int, partition: Partition
) -> tuple[list[Part], list[Documents], Partition | None]:
    read, unread = read_some(partition)
    done, size, remaining = [], 0, iter(batches(read, labels))
    for documents in remaining:
        done.append(job(documents))
        if (size := size + len(done[-1].rows)) > _MOST_HELD:
            break
    return done, list(remaining), unread
