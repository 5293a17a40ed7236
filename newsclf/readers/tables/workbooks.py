"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import pairwise

from newsclf.core.wording import listed
from newsclf.readers.files import OpenFile
from newsclf.readers.isolation import isolated
from newsclf.readers.limits import MAX_EXPANSION, MAX_HELD_BYTES, MAX_WORKBOOK_CELLS, Unreadable
from newsclf.readers.partition import PARTITION_BYTES, Partition, unread
from newsclf.readers.streams import read_all
from newsclf.readers.tables.cells import as_cell
from newsclf.readers.tables.grid import find_grid

_PARTITION_ROWS = 5_000
_FILLED_CELL = re.compile(rb"""\sr=["']([A-Za-z]+)(\d{1,12})["'][^<>]{0,200}(?<!/)>""")
_SHARED_TEXT_END = re.compile(rb"</(?:\w+:)?si>|<(?:\w+:)?si/>")
_SHARED_TEXT_USE = re.compile(rb"""t=["']s["'][^<>]{0,200}>\s*<(?:\w+:)?v>(\d{1,12})""")
_DAMAGED = "a cell is out of range for a date or a time; format it as a number"


def read(opened: OpenFile) -> Iterator[Partition]:
    rows: list[list[str]] = []
    for part in isolated("a workbook", _longest_sheet, read_all(opened.chunks, MAX_HELD_BYTES)):
        if isinstance(part, str):
            opened.pass_over(part)
        else:
            rows += part
    damaged = {line for line, row in enumerate(rows, 1) if not row}
    lines = list(range(1, len(rows) + 1))
    if grid := find_grid(opened, rows, lines, whole=True):
        grid = grid.above_totals(opened, rows, lines)
        edges = sorted({*range(0, len(rows), _PARTITION_ROWS), *damaged, len(rows)})
        for start, stop in pairwise(edges):
            yield partial(grid.documents, rows[start:stop], lines[start:stop])
            if stop in damaged:
                yield partial(unread, f"{opened.path}:{stop}", _DAMAGED, list(grid.layout.keep))


def _longest_sheet(data: bytes) -> Iterator[list[list[str]] | str]:
    """What is passed over, and then the rows of the sheet that has the most. A damaged row has no cells."""
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    if data.startswith(b"PK"):  # An .xls file isn't compressed.
        _check_size(data)
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
    sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    sheet = max(sheets, key=lambda sheet: sheet.height)
    if others := [repr(other.name) for other in sheets if other is not sheet and other.height]:
        which = f"the sheet{'s' * (len(others) > 1)} {listed(others)}"
        yield f"{which}; only the longest, {sheet.name!r}, is read"
    _check_area(sheet.height * sheet.width)  # An OpenDocument file can repeat a cell without end.
    values, count = sheet.iter_rows(), sheet.end[0] + 1 if sheet.end else 0
    for start in range(0, count, _PARTITION_ROWS):
        yield [_next_row(values) for _ in range(min(_PARTITION_ROWS, count - start))]


def _next_row(values: Iterator[Iterable[object]]) -> list[str]:
    try:
        return [as_cell(value) for value in next(values)]
    except BaseException:  # An overflow, in Python or as a panic in Rust.
        return []


def _check_size(data: bytes) -> None:
    """Refuse a small file that would fill memory: a zip bomb, cells far apart, or one text many times."""
    most = min(MAX_HELD_BYTES, max(8 * PARTITION_BYTES, MAX_EXPANSION * len(data)))
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        size, area = sum(member.file_size for member in archive.infolist()), 0
        lengths: list[int] = []
        uses: Counter[bytes] = Counter()
        for member in archive.infolist() if size <= most else ():
            part = archive.open(member).read(member.file_size + 1)  # Fails if that size is understated.
            if "sharedstrings" in member.filename.lower():
                lengths = [len(text) for text in _SHARED_TEXT_END.split(part)]
            uses.update(use[1] for use in _SHARED_TEXT_USE.finditer(part))
            columns, height = set(), 0
            for cell in _FILLED_CELL.finditer(part):
                columns.add(cell[1])
                height = max(height, int(cell[2]))
            area += height * max(map(_column_number, columns), default=0)
    shared = sum(lengths[int(index)] * count for index, count in uses.items() if int(index) < len(lengths))
    if size > most or size + shared > MAX_HELD_BYTES:
        raise Unreadable(
            f"too large: a workbook that unpacks to {(size + shared) // 10**6:,} MB; save it as CSV"
        )
    _check_area(area)


def _check_area(area: int) -> None:
    if area > MAX_WORKBOOK_CELLS:
        raise Unreadable(
            f"too large: a workbook that spans over {MAX_WORKBOOK_CELLS:,} cells; save it as CSV"
        )


def _column_number(letters: bytes) -> int:
    return sum(26**place * (letter - 64) for place, letter in enumerate(reversed(letters[:8].upper())))
