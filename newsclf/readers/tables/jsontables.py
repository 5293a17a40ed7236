"""JSON Lines, and JSON arrays of any size."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import Any

import orjson

from newsclf.core.document import Documents
from newsclf.readers.limits import MAX_COLUMNS, MAX_RECORD_BYTES, Unreadable, too_large
from newsclf.readers.partition import Partition
from newsclf.readers.streams import numbered
from newsclf.readers.tables.cells import as_cell
from newsclf.readers.tables.layout import SAMPLE_CELLS, Layout, Request, settle

Record = dict[str, Any]
Batch = tuple[list[Record], list[int], dict[int, str]]
"""Records, the line where each starts, and problems by position."""

_COMMENT = r"(?://|```).*+"
_PREAMBLE = re.compile(rf"(?:\s++|{_COMMENT})*+".encode())
_BETWEEN_VALUES = re.compile(rf"(?:[\s,\]]++|{_COMMENT})*+")
_SURROGATE = re.compile("[\ud800-\udfff]")
_PATH_DEPTH = 3
_PARTITION_RECORDS = 20_000


def is_json(head: bytes) -> bool:
    return re.match(rb'\{\s*"|\[\s*[\[{"]', _significant(head)) is not None


def is_json_lines(head: bytes) -> bool:
    """Whether most of the first lines are each one record."""
    head = _significant(head)
    if re.match(rb"\[\s*+[\[\]{]|.*[\[{] *+\n|\[.*+\s*+\Z", head):
        return False
    records, _, problems = _parse_lines(b"\n".join(head.split(b"\n", 20)[:20]), 1)
    return len(problems) < len(records) and (len(records) > 1 or _unwrap(records[0]) == records)


def json_lines_partitions(
    request: Request, head: bytes, blocks: Iterator[bytes], whole: bool
) -> Iterator[Partition]:
    records, _, problems = _parse_lines(head, 1)
    layout = _settle(request, [record for i, record in enumerate(records) if i not in problems], whole)
    for line, block in numbered(chain([head], blocks)):
        yield partial(_read_lines, block, line, layout)


def json_partitions(request: Request, texts: Iterator[str], whole: bool) -> Iterator[Partition]:
    """An array, or objects one after another, however they are spread over lines."""
    layout = None
    for records, lines in _parse_values(texts):
        for start in range(0, len(records), _PARTITION_RECORDS):
            part = slice(start, start + _PARTITION_RECORDS)
            layout = layout or _settle(request, records[part], whole and len(records) <= _PARTITION_RECORDS)
            yield partial(_documents, layout, records[part], lines[part], {})


def _significant(head: bytes) -> bytes:
    preamble = _PREAMBLE.match(head)
    return head[preamble.end() if preamble else 0 :]


def _read_lines(block: bytes, first_line: int, layout: Layout) -> Documents:
    return _documents(layout, *_parse_lines(block, first_line))


def _parse_lines(block: bytes, first_line: int) -> Batch:
    records: list[Record] = []
    lines: list[int] = []
    problems: dict[int, str] = {}
    for number, line in enumerate(block.split(b"\n"), first_line):
        try:
            value = orjson.loads(line)
        except orjson.JSONDecodeError:
            text = line.decode(errors="replace").strip("\ufeff \t\r,")
            if not text or re.match(_COMMENT, text):
                continue
            try:
                value = json.loads(text, strict=False)  # Takes NaN, as pandas writes.
            except (ValueError, RecursionError) as error:
                value, problems[len(records)] = {}, _describe(error)
        records.append(value if type(value) is dict else _as_record(value))
        lines.append(number)
    return records, lines, problems


def _parse_values(texts: Iterator[str]) -> Iterator[tuple[list[Record], list[int]]]:
    decoder = json.JSONDecoder(strict=False)
    text, line, retry_at = "", 1, 0
    in_array: bool | None = None  # Until the first value.
    for more in chain(texts, [None]):
        text += more or ""
        if more is not None and len(text) < retry_at:
            continue
        records: list[Record] = []
        lines: list[int] = []
        done = 0
        while (gap := _BETWEEN_VALUES.match(text, done)) and (start := gap.end()) < len(text):
            line += text.count("\n", done, start)
            done = start
            if in_array is None and (in_array := text[start] == "["):
                done += 1
                continue
            try:
                value, done = decoder.raw_decode(text, start)
            except (ValueError, RecursionError) as error:
                # A fault on the last line may only mean that the rest of the value is in the next block.
                is_cut = isinstance(error, json.JSONDecodeError) and text.find("\n", error.pos, -1) < 0
                if is_cut and more is not None and len(text) - start < MAX_RECORD_BYTES:
                    break
                fits = more is None or not is_cut
                yield records, lines
                raise Unreadable(
                    f"{_describe(error) if fits else too_large()}, from line {line} on"
                ) from None
            found = [_as_record(value)] if in_array else _unwrap(_as_record(value))
            records += found
            lines += [line] * len(found)
            line += text.count("\n", start, done)
        text = text[done:]
        retry_at = min(2 * len(text), MAX_RECORD_BYTES)  # Or one large value would cost its size squared.
        yield records, lines


def _describe(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "JSON nested too deeply"
    return f"not valid JSON ({getattr(error, 'msg', error)})"


def _as_record(value: object) -> Record:
    if isinstance(value, list):
        return {str(number): item for number, item in enumerate(value, 1)}
    return value if isinstance(value, dict) else {"text": value}


def _unwrap(record: Record) -> list[Record]:
    """The records inside `{"articles": [...]}`, or inside an object of columns, as pandas writes."""
    values = list(record.values())
    tables = [value for value in values if isinstance(value, list) and value and isinstance(value[0], dict)]
    if len(tables) == 1 and not any(isinstance(value, str) and value.count(" ") > 2 for value in values):
        return [_as_record(item) for item in tables[0]]
    if values and all(isinstance(value, list | dict) for value in values):
        columns = [_as_record(value) for value in values]
        if all(column.keys() == columns[0].keys() for column in columns):
            if not all(map(str.isdecimal, columns[0])):
                return columns  # Records under their ids.
            return [dict(zip(record, (column[row] for column in columns), strict=True)) for row in columns[0]]
    return [record]


def _settle(request: Request, records: list[Record], whole: bool) -> Layout:
    names = list(
        islice(dict.fromkeys(name for record in records for name in _paths(record)), MAX_COLUMNS + 1)
    )
    records = records[: SAMPLE_CELLS // max(1, len(names)) + 1]
    rows = [list(row) for row in zip(*(_column(records, name) for name in names), strict=True)]
    return settle(request, names, rows, whole, ".")


def _paths(record: Record, depth: int = _PATH_DEPTH) -> Iterator[str]:
    """The names of a record's values, such as `text` or `data.body`."""
    for name, value in record.items():
        if isinstance(value, dict) and depth > 1:
            yield from (f"{name}.{inner}" for inner in _paths(value, depth - 1))
        else:
            yield name


def _column(records: Sequence[Record], name: str) -> list[str]:
    cells = [
        value if type(value := record.get(name)) is str else as_cell(_dig(record, name)) for record in records
    ]
    try:
        "".join(cells).encode()
    except UnicodeEncodeError:  # Half an emoji, left where a text was cut short.
        return [_SURROGATE.sub("\ufffd", cell) for cell in cells]
    return cells


def _dig(record: Record, path: str) -> object:
    if path in record:
        return record[path]
    outer, _, inner = path.partition(".")
    return _dig(record[outer], inner) if isinstance(record.get(outer), dict) else None


def _documents(
    layout: Layout, records: list[Record], lines: list[int], problems: dict[int, str]
) -> Documents:
    documents = layout.documents(lambda i: _column(records, layout.names[i]), lines, dict(problems))
    if layout.text and not all(documents.texts):
        names = [layout.names[i] for i in layout.text]
        for position, record in enumerate(records):
            if not documents.texts[position] and not any(name.partition(".")[0] in record for name in names):
                documents.problems.setdefault(position, f"has no {' or '.join(names)} field")
    return documents
