"""Parquet files."""

import io
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from newsclf.core.document import Documents
from newsclf.readers.files import OpenFile
from newsclf.readers.isolation import isolated
from newsclf.readers.limits import Unreadable
from newsclf.readers.partition import PARTITION_BYTES, Partition
from newsclf.readers.tables.layout import Layout
from newsclf.readers.tables.objects import column, paths

Columns = dict[str, list[str]]

_PARTITION_ROWS = 20_000


def read(opened: OpenFile) -> Iterator[Partition]:
    """The first rows are read whole, to choose the columns by. Of the rest, only those columns are."""
    file = opened.seekable()
    for sample, whole in list(isolated("Parquet", _sample, file)):
        rows = [list(row) for row in zip(*sample.values(), strict=True)]
        layout = Layout(opened, list(sample), rows, whole, ".")
        used = {*layout.text, *layout.features, *layout.labels, *layout.keep.values()}
        first = 1
        for columns in isolated("Parquet", _columns, file, [layout.names[i] for i in used if i is not None]):
            count = len(next(iter(columns.values())))
            yield partial(_documents, layout, columns, range(first, first + count))
            first += count


def _documents(layout: Layout, columns: Columns, rows: range) -> Documents:
    return layout.from_columns(lambda i: columns[layout.names[i]].copy(), rows, {})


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
    return [{name: value} for value in _values(batch[name])]


def _values(array: Any) -> list[object]:
    """A time that Python can't hold, as in the year 10000, is a gap. What stands beside it is still read."""
    from arro3.core import DataType, struct_field

    with suppress(Exception):  # An unknown time zone raises nothing more specific.
        return list(array.to_pylist())
    if DataType.is_struct(array.type):
        fields = {own.name: _values(struct_field(array, i)) for i, own in enumerate(array.type.fields)}
        return [dict(zip(fields, row, strict=True)) for row in zip(*fields.values(), strict=True)]
    return [_values(array.slice(i, 1))[0] for i in range(len(array))] if len(array) > 1 else [None]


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
