"""JSON Lines, and JSON arrays of any size."""

import codecs
import json
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain

import orjson

from newsclf.core.document import Documents
from newsclf.readers.decoding import known_encoding
from newsclf.readers.files import OpenFile
from newsclf.readers.limits import MAX_RECORD_BYTES, Unreadable, too_large
from newsclf.readers.partition import PARTITION_BYTES, Partition
from newsclf.readers.streams import numbered
from newsclf.readers.tables.annotations import Record
from newsclf.readers.tables.layout import sample_lines
from newsclf.readers.tables.objects import ObjectLayout

_COMMENT = r"(?://|```).*+"
_PREAMBLE = re.compile(rf"\A(?:\s++|{_COMMENT})*+".encode())
_BETWEEN_VALUES = re.compile(rf"(?:[\s,\]]++|{_COMMENT})*+")
_ENDLESS_LINE = re.compile(rb"(?:\xef\xbb\xbf)?\[ ?\{[^\n]*\Z")
_PARTITION_RECORDS = 20_000


def read(opened: OpenFile) -> Iterator[Partition]:
    if len(opened.head) >= PARTITION_BYTES and _ENDLESS_LINE.match(opened.head):
        encoding = known_encoding(opened.head, opened.options.encoding) or "utf-8-sig"  # JSON's own rule.
        return _json_values(opened, codecs.iterdecode(opened.chunks, encoding, "replace"), whole=False)
    head, blocks, whole = sample_lines(opened)
    if not _is_json_lines(head):
        return _json_values(opened, (block.decode(errors="replace") for block in blocks), whole)
    records, _, problems = _parse_lines(head, 1)
    layout = ObjectLayout(opened, [one for i, one in enumerate(records) if i not in problems], whole)
    return (partial(_read_lines, block, line, layout) for line, block in numbered(blocks))


def _is_json_lines(head: bytes) -> bool:
    """Whether most of the first lines are each one record."""
    head = _PREAMBLE.sub(b"", head, count=1)
    if re.match(rb"\[\s*+[\[\]{]|.*[\[{] *+\n|\[.*+\s*+\Z", head):
        return False
    records, _, problems = _parse_lines(b"\n".join(head.split(b"\n", 20)[:20]), 1)
    return len(problems) < len(records) and (len(records) > 1 or _unwrap(records[0]) == records)


def _json_values(opened: OpenFile, texts: Iterator[str], whole: bool) -> Iterator[Partition]:
    """An array, or objects one after another, however they are spread over lines."""
    layout = None
    for records, lines in _parse_values(texts):
        for start in range(0, len(records), _PARTITION_RECORDS):
            part = slice(start, start + _PARTITION_RECORDS)
            is_all = whole and len(records) <= _PARTITION_RECORDS
            layout = layout or ObjectLayout(opened, records[part], is_all)
            yield partial(layout.from_records, records[part], lines[part], {})


def _read_lines(block: bytes, first_line: int, layout: ObjectLayout) -> Documents:
    return layout.from_records(*_parse_lines(block, first_line))


def _parse_lines(block: bytes, first_line: int) -> tuple[list[Record], list[int], dict[int, str]]:
    """The records, the line of each, and problems by position."""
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
    is_task = "annotations" in record and isinstance(record.get("data"), dict)  # One of Label Studio's.
    if (
        len(tables) == 1
        and not is_task
        and not any(isinstance(value, str) and value.count(" ") > 2 for value in values)
    ):
        return [_as_record(item) for item in tables[0]]
    if values and all(isinstance(value, list | dict) for value in values):
        columns = [_as_record(value) for value in values]
        if all(column.keys() == columns[0].keys() for column in columns):
            if not all(map(str.isdecimal, columns[0])):
                return columns  # Records under their ids.
            return [dict(zip(record, (column[row] for column in columns), strict=True)) for row in columns[0]]
    return [record]
