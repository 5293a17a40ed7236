"""Excel workbooks."""

import io
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from functools import partial

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from newsclf.core.wording import listed
from newsclf.readers.limits import MAX_EXPANSION, MAX_WORKBOOK_BYTES, MAX_WORKBOOK_CELLS, Unreadable
from newsclf.readers.partition import PARTITION_BYTES, Partition
from newsclf.readers.tables.cells import as_cell
from newsclf.readers.tables.grid import find_grid
from newsclf.readers.tables.layout import Request

_DAMAGE = (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)
_PARTITION_ROWS = 5_000
_FILLED_CELL = re.compile(rb"""\sr=["']([A-Za-z]+)(\d{1,12})["'][^<>]{0,200}(?<!/)>""")
_SHARED_TEXT_END = re.compile(rb"</(?:\w+:)?si>|<(?:\w+:)?si/>")
_SHARED_TEXT_USE = re.compile(rb"""t=["']s["'][^<>]{0,200}>\s*<(?:\w+:)?v>(\d{1,12})""")


def workbook_partitions(request: Request, data: bytes) -> Iterator[Partition]:
    """The rows of the sheet that has the most, since the others tend to be notes."""
    try:
        _check_size(data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
        sheet = max(sheets, key=lambda sheet: sheet.height)
        rows = [[as_cell(value) for value in row] for row in sheet.to_python()]
    except _DAMAGE as error:
        raise Unreadable(f"not a readable workbook: {error}") from error
    if others := [repr(other.name) for other in sheets if other is not sheet and other.height]:
        which = f"the sheet{'s' * (len(others) > 1)} {listed(others)}"
        request.pass_over(f"{which}; only the longest, {sheet.name!r}, is read")
    first = sheet.start[0] + 1 if sheet.start else 1
    lines = list(range(first, first + len(rows)))
    if grid := find_grid(request, rows, lines, whole=True):
        grid = grid.above_totals(request, rows, lines)
        for start in range(0, len(rows), _PARTITION_ROWS):
            part = slice(start, start + _PARTITION_ROWS)
            yield partial(grid.documents, rows[part], lines[part])


def _check_size(data: bytes) -> None:
    """Refuse a small file that would fill memory: a zip bomb, cells far apart, or one text many times."""
    most = min(MAX_WORKBOOK_BYTES, max(8 * PARTITION_BYTES, MAX_EXPANSION * len(data)))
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
    if size > most or size + shared > MAX_WORKBOOK_BYTES:
        raise Unreadable(
            f"too large: a workbook that unpacks to {(size + shared) // 10**6:,} MB; save it as CSV"
        )
    if area > MAX_WORKBOOK_CELLS:
        raise Unreadable(
            f"too large: a workbook that spans over {MAX_WORKBOOK_CELLS:,} cells; save it as CSV"
        )


def _column_number(letters: bytes) -> int:
    return sum(26**place * (letter - 64) for place, letter in enumerate(reversed(letters[:8].upper())))
