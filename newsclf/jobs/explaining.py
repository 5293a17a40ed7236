"""Explaining any number of documents, in order and in flat memory."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

from newsclf.core.document import Documents
from newsclf.jobs.batches import in_batches
from newsclf.jobs.parallel import Cores
from newsclf.model.explanation import explain
from newsclf.model.linear import LinearModel
from newsclf.readers import Partition
from newsclf.reports.rows import encoded, json_line


class Explained(NamedTuple):
    rows: bytes
    """A line of JSON for each document."""
    unread: int


def explained(model: LinearModel, partitions: Iterable[Partition], jobs: int | None) -> Iterator[Explained]:
    return in_batches(partial(_explained, model), partitions, len(model.labels), Cores(jobs))


def _explained(model: LinearModel, documents: Documents) -> Explained:
    lines = [json_line(why.summary()) for why in explain(model, documents)]
    return Explained(encoded(lines), len(documents.problems))
