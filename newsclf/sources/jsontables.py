"""JSON Lines, and JSON arrays of any size."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import Any

import orjson

from newsclf.document import Documents
from newsclf.sources.cells import as_cell
from newsclf.sources.layout import Layout, Request, settle
from newsclf.sources.limits import MAX_COLUMNS, MAX_RECORD_BYTES, Unreadable, too_large
from newsclf.sources.parcel import Parcel
from newsclf.sources.streams import numbered

Record = dict[str, Any]
Batch = tuple[list[Record], list[int], dict[int, str]]
"""Records, the line where each starts, and problems by position."""

_COMMENT = r"(?://|```).*+"
_PREAMBLE = re.compile(rf"(?:\s++|{_COMMENT})*+".encode())
_BETWEEN_VALUES = re.compile(rf"(?:[\s,\]]++|{_COMMENT})*+")
_SURROGATE = re.compile("[\ud800-\udfff]")
_PATH_DEPTH = 3


def is_json(head: bytes) -> bool:
    return re.match(rb'\{\s*"|\[\s*[\[{"]', _significant(head)) is not None


def is_json_lines(head: bytes) -> bool:
    """Whether most of the first lines are each one record."""
    head = _significant(head)
    if re.match(rb"\[\s*[\[\]{\n]|\{\s*\n", head):
        return False
    records, _, problems = _parse_lines(b"\n".join(head.split(b"\n", 20)[:20]) + b"\n", 1)
    return len(problems) < len(records) and (len(records) > 1 or _unwrap(records[0]) == records)


def json_lines_parcels(
    request: Request, head: bytes, blocks: Iterator[bytes], whole: bool
) -> Iterator[Parcel]:
    records, _, problems = _parse_lines(head, 1)
    layout = _settle(request, [record for i, record in enumerate(records) if i not in problems], whole)
    for line, block in numbered(chain([head], blocks)):
        yield partial(_read_lines, block, line, layout)


def json_parcels(request: Request, texts: Iterator[str]) -> Iterator[Parcel]:
    """An array, or objects one after another, however they are spread over lines."""
    batches = (batch for batch in _parse_values(texts) if batch[0])
    if first := list(islice(batches, 2)):
        layout = _settle(request, first[0][0], whole=len(first) == 1)
        for batch in chain(first, batches):
            yield partial(_documents, layout, *batch)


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
                value = json.loads(
                    text, strict=False, object_pairs_hook=_mended
                )  # Takes NaN, as pandas writes.
            except (ValueError, RecursionError) as error:
                value, problems[len(records)] = {}, _describe(error)
        records.append(value if type(value) is dict else _as_record(value))
        lines.append(number)
    return records, lines, problems


def _parse_values(texts: Iterator[str]) -> Iterator[Batch]:
    decoder = json.JSONDecoder(strict=False, object_pairs_hook=_mended)
    text, line, in_array, started = "", 1, False, False
    retry_at = 0
    for more in chain(texts, [None]):
        text += more or ""
        if more is not None and len(text) < retry_at:
            continue
        records: list[Record] = []
        lines: list[int] = []
        done = 0
        while (gap := _BETWEEN_VALUES.match(text, done)) and gap.end() < len(text):
            start = gap.end()
            line += text.count("\n", done, start)
            done = start
            if text[start] == "[" and not started:
                in_array, started, done = True, True, start + 1
                continue
            try:
                value, done = decoder.raw_decode(text, start)
            except (ValueError, RecursionError) as error:
                if (
                    more is not None
                    and not isinstance(error, RecursionError)
                    and len(text) - start < MAX_RECORD_BYTES
                ):
                    break  # The rest of the value may be in the next block.
                yield records, lines, {}
                problem = too_large() if len(text) - start >= MAX_RECORD_BYTES else _describe(error)
                raise Unreadable(f"{problem}, in the record that starts on line {line}") from None
            found = [_as_record(value)] if in_array else _unwrap(_as_record(value))
            records += found
            lines += [line] * len(found)
            line += text.count("\n", start, done)
            started = True
        text = text[done:]
        retry_at = min(2 * len(text), MAX_RECORD_BYTES)  # Or a large value would cost its size squared.
        yield records, lines, {}


def _describe(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "JSON nested too deeply"
    return f"not valid JSON ({getattr(error, 'msg', error)})"


def _mended(pairs: list[tuple[str, Any]]) -> Record:
    """Without the halves of emoji that are left where a text was cut short."""
    return {name: _SURROGATE.sub("\ufffd", value) if type(value) is str else value for name, value in pairs}


def _as_record(value: object) -> Record:
    if isinstance(value, list):
        return {str(number): item for number, item in enumerate(value, 1)}
    return value if isinstance(value, dict) else {"text": value}


def _unwrap(record: Record) -> list[Record]:
    """The records inside `{"articles": [...]}`, or inside an object of columns, as pandas writes by default."""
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
    records = records[:: len(records) // 1000 + 1]
    names = list(
        islice(dict.fromkeys(name for record in records for name in _paths(record)), MAX_COLUMNS + 1)
    )
    records = records[: 1_000_000 // max(1, len(names))]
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
    return [
        value if type(value := record.get(name)) is str else as_cell(_dig(record, name)) for record in records
    ]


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
