"""Weka's ARFF: a line that declares each column, and then rows with commas."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice

from newsclf.core.document import Documents
from newsclf.readers.files import OpenFile
from newsclf.readers.limits import Unreadable
from newsclf.readers.partition import Partition
from newsclf.readers.streams import numbered
from newsclf.readers.tables.layout import Layout, sample_lines

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"^[ \t]*@attribute\s+({_QUOTED}|[^\s{{]+)", re.IGNORECASE | re.MULTILINE)
_DATA = re.compile(rb"^[ \t]*@data.*\n", re.IGNORECASE | re.MULTILINE)
_CELL = re.compile(rf"(?:^|,)\s*+({_QUOTED}|[^,]*)\s*")
_ESCAPES = {"n": "\n", "r": "\n", "t": "\t"}


def read(opened: OpenFile) -> Iterator[Partition]:
    head, blocks, whole = sample_lines(opened)
    data = _DATA.search(head)
    if not data or re.search(rb"(?m)^\s*\{", head[data.end() :]):
        raise Unreadable("an ARFF file that is sparse or has no @data line; save it as CSV")
    names = [_unquoted(name) for name in _ATTRIBUTE.findall(head[: data.start()].decode(errors="replace"))]
    rows = _rows(head[data.end() :], 1).values()
    layout = Layout(opened, names, [row for row in rows if len(row) == len(names)], whole, ".")
    skipped = head.count(b"\n", 0, data.end())
    for line, block in numbered(chain([head[data.end() :]], islice(blocks, 1, None))):
        yield partial(_read_block, block, skipped + line, layout)


def _read_block(block: bytes, first_line: int, layout: Layout) -> Documents:
    rows = _rows(block, first_line)
    return layout.from_rows(list(rows.values()), list(rows))


def _rows(block: bytes, first_line: int) -> dict[int, list[str]]:
    lines = enumerate(map(str.strip, block.decode(errors="replace").split("\n")), first_line)
    return {
        number: [_unquoted(cell.strip()) for cell in _CELL.findall(line)]
        for number, line in lines
        if line and not line.startswith("%")
    }


def _unquoted(cell: str) -> str:
    if cell[:1] + cell[-1:] not in ("''", '""'):
        return "" if cell == "?" else cell
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), cell[1:-1])
