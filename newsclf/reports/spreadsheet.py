"""Writes rows as an Excel workbook, in flat memory."""

from collections.abc import Iterator, Sequence
from itertools import chain, count, islice
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

import xlsxwriter

Row = Sequence[str | float | bool | None]

ROWS_A_SHEET = 1_048_575
"""Excel's limit, less the header."""

LONGEST_CELL = 32_767
_WIDTHS = {"source": 50, "note": 18}


def write_workbook(stream: BinaryIO, header: Sequence[str], rows: Iterator[Row]) -> None:
    """Rows past what a sheet holds go on to another."""
    with TemporaryDirectory() as scratch:  # Rows wait there, and must not outlast a failure.
        book = xlsxwriter.Workbook(stream, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        book.set_properties({"author": "newsclf"})
        bold = book.add_format({"bold": True})
        for number in count(1):
            if not (first := list(islice(rows, 1))) and number > 1:
                break
            sheet = book.add_worksheet("results" if number == 1 else f"results {number}")
            sheet.add_write_handler(str, _write_text)
            for column, name in enumerate(header):
                sheet.set_column(column, column, _WIDTHS.get(name, 14))
            sheet.write_row(0, 0, header, bold)
            last = 0
            for last, row in enumerate(chain(first, islice(rows, ROWS_A_SHEET - 1)), 1):
                sheet.write_row(last, 0, row)
            sheet.freeze_panes(1, 0)
            sheet.autofilter(0, 0, last, len(header) - 1)
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None  # The OSError, such as a full disk's.


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any = None) -> Any:
    """Left to itself, XlsxWriter takes a text for a formula, a link or, within `<r>`, the sheet's own XML."""
    if text.startswith("<r>"):
        return sheet.write_rich_string(row, column, "<", "r", text[2:LONGEST_CELL])
    return sheet.write_string(row, column, text[:LONGEST_CELL], style)
