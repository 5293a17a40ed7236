"""Parquet files."""

import io
from collections.abc import Iterator
from functools import partial
from typing import Any

from newsclf.core.document import Documents
from newsclf.readers.isolation import isolated
from newsclf.readers.limits import Unreadable
from newsclf.readers.partition import PARTITION_BYTES, Partition
from newsclf.readers.request import Request
from newsclf.readers.tables.layout import Layout, settle
from newsclf.readers.tables.objects import column, paths

Columns = dict[str, list[str]]

_PARTITION_ROWS = 20_000


def read(request: Request) -> Iterator[Partition]:
    """The first rows are read whole, to choose the columns by. Of the rest, only those columns are."""
    file = request.seekable()
    for sample, whole in list(isolated("Parquet", _sample, file)):
        layout = settle(request, list(sample), [*map(list, zip(*sample.values(), strict=True))], whole, ".")
        first = 1
        for columns in (
            [sample] if whole else isolated("Parquet", _columns, file, [layout.names[i] for i in layout.used])
        ):
            count = len(next(iter(columns.values())))
            yield partial(_documents, layout, columns, range(first, first + count))
            first += count


def _documents(layout: Layout, columns: Columns, rows: range) -> Documents:
    return layout.documents(lambda i: columns[layout.names[i]].copy(), rows, {})


def _sample(file: str | bytes) -> Iterator[tuple[Columns, bool]]:
    batches = _batches(file)
    if (batch := next(batches, None)) is not None:
        sample: Columns = {}
        for name in batch.column_names:
            if not name.startswith("__index_level_"):  # The row numbers that pandas writes.
                records = _records(batch, name)
                for path in dict.fromkeys(path for record in records for path in paths(record)):
                    sample[path] = column(records, path)
        yield sample, next(batches, None) is None


def _columns(file: str | bytes, wanted: list[str]) -> Iterator[Columns]:
    columns: Columns = {path: [] for path in wanted}
    size = 0
    for batch in _batches(file):
        for path, cells in columns.items():
            more = column(
                _records(batch, path if path in batch.column_names else path.partition(".")[0]), path
            )
            cells += more
            size += sum(map(len, more))
        if size > PARTITION_BYTES or len(columns[wanted[0]]) > _PARTITION_ROWS:
            yield columns
            columns, size = {path: [] for path in wanted}, 0
    if columns[wanted[0]]:
        yield columns


def _records(batch: Any, name: str) -> list[dict[str, object]]:
    return [{name: value} for value in batch[name].to_pylist()]


def _batches(file: str | bytes) -> Iterator[Any]:
    try:
        from arro3.io import read_parquet
    except ImportError:
        raise Unreadable(
            'Parquet needs an extra: in the newsclf folder, run pip install ".[formats]"'
        ) from None
    return (
        batch for batch in read_parquet(file if isinstance(file, str) else io.BytesIO(file)) if batch.num_rows
    )
