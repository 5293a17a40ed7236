"""Excel workbooks."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from functools import partial

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from newsclf.sources.cells import as_cell
from newsclf.sources.layout import Request
from newsclf.sources.limits import MAX_EXPANSION, MAX_WORKBOOK_BYTES, MAX_WORKBOOK_CELLS, Unreadable
from newsclf.sources.parcel import PARCEL_BYTES, Parcel
from newsclf.sources.rows import find_grid

_PARCEL_ROWS = 5_000
_FILLED_CELL = re.compile(rb"""\sr=["']([A-Za-z]+)(\d{1,12})["'][^<>]*(?<!/)>""")


def workbook_parcels(request: Request, data: bytes) -> Iterator[Parcel]:
    """The rows of the sheet that has the most, since the others tend to be notes."""
    try:
        _check_size(data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        sheet = max(map(book.get_sheet_by_name, names), key=lambda sheet: sheet.height)
        rows = [[as_cell(value) for value in row] for row in sheet.to_python()]
    except (
        CalamineError,
        zipfile.BadZipFile,
        ValueError,
        RuntimeError,
        EOFError,
        OSError,
        zlib.error,
    ) as error:
        raise Unreadable(f"not a readable workbook: {error}") from error
    if len(names) > 1:
        request.notes.append(f"{request.path}: read the sheet {sheet.name!r}, the longest of {len(names)}")
    first = sheet.start[0] + 1 if sheet.start else 1
    lines = list(range(first, first + len(rows)))
    if grid := find_grid(request, rows, lines, whole=True):
        for start in range(0, len(rows), _PARCEL_ROWS):
            part = slice(start, start + _PARCEL_ROWS)
            yield partial(grid.documents, rows[part], lines[part])


def _check_size(data: bytes) -> None:
    """Refuse a small file that would fill memory: a zip bomb, or two cells at a sheet's far corners."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        size = sum(member.file_size for member in archive.infolist())
        if size > min(MAX_WORKBOOK_BYTES, max(8 * PARCEL_BYTES, MAX_EXPANSION * len(data))):
            raise Unreadable(f"too large: a workbook that unpacks to {size // 10**6:,} MB; save it as CSV")
        for member in archive.infolist():
            with archive.open(member) as part:
                width = height = 0
                # Reading to the end also proves the size that the archive claims.
                while chunk := part.read(PARCEL_BYTES):
                    chunk += part.readline(100)
                    if cells := _FILLED_CELL.findall(chunk):
                        width = max(width, *map(_column_number, {letters for letters, _ in cells}))
                        height = max(height, *(int(digits) for _, digits in cells))
            if width * height > MAX_WORKBOOK_CELLS:
                raise Unreadable(
                    f"too large: a sheet that spans over {MAX_WORKBOOK_CELLS:,} cells; save it as CSV"
                )


def _column_number(letters: bytes) -> int:
    return sum(26**place * (letter - 64) for place, letter in enumerate(reversed(letters[:8].upper())))
