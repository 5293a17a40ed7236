"""Tables that are grids of cells, as in CSV files and workbooks: their header, and rows that don't fit it."""

import re
import sys
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace

from newsclf.core.document import Documents
from newsclf.core.wording import counted
from newsclf.readers.tables.cells import ColumnSample, is_number, plain_number
from newsclf.readers.tables.header import find_header
from newsclf.readers.tables.layout import Layout, Request, settle

_BLANK = re.compile(r"\s*+(?:```\w*|sep=)?\s*")  # Or a code fence, or Excel's hint.
_TOTAL = r"(?:totals?|grand total|sum|summe|gesamt|合计|总计|合計):?"
_TOTALS_LINE = re.compile(rf"[\s\",;|]*+{_TOTAL}".encode(), re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Grid:
    layout: Layout
    first_line: int
    """Where the records start, below any title and header."""

    separator: str
    end_line: int = sys.maxsize
    """Where they have ended, if totals follow them."""

    def documents(self, rows: list[list[str]], lines: list[int]) -> Documents:
        names = self.layout.names
        width, main = len(names), (self.layout.text or self.layout.features)[-1]
        name, is_text = names[main], bool(self.layout.text)
        problems: dict[int, str] = {}
        kept_rows: list[list[str]] = []
        kept_lines: list[int] = []
        for row, line in zip(rows, lines, strict=True):
            if not (row and self.first_line <= line < self.end_line):
                continue
            if not (is_text and len(row) == width and row[main].strip() and row[main] != name):
                if self._is_furniture(row):
                    continue
                if not self._fit(row, main):
                    problems[len(kept_rows)] = f"has {len(row)} of the table's {width} columns"
                    row = [""] * width
            kept_rows.append(row)
            kept_lines.append(line)
        return self.layout.documents(lambda i: [row[i] for row in kept_rows], kept_lines, problems)

    def above_totals(self, request: Request, rows: list[list[str]], lines: list[int]) -> "Grid":
        """The grid without the last of the table's rows, if that is clearly the totals of the others."""
        last = next((i for i in reversed(range(len(rows))) if not _is_blank(rows[i])), 0)
        above = [row for row, line in zip(rows[:last], lines, strict=False) if line >= self.first_line]
        if not (above and _are_totals(rows[last], above, self.layout.decimal_marks)):
            return self
        request.pass_over(f"line {lines[last]}, a row of totals")
        return replace(self, end_line=lines[last])

    def _is_furniture(self, row: list[str]) -> bool:
        """An empty row, or the header again, as where files were put end to end."""
        cells = [cell.strip("\ufeff \t\n\r\xa0") for cell in row]
        # One word, or numbers, could as well be a record.
        is_header = (
            cells == self.layout.names and sum(bool(cell) and not is_number(cell) for cell in cells) > 1
        )
        return is_header or _is_blank(row)

    def _fit(self, row: list[str], main: int) -> bool:
        """Bring a row to the table's width, if that is safe. Extra cells come from separators in the text."""
        width = len(self.layout.names)
        while len(row) > width and not row[-1].strip():
            row.pop()
        if len(row) > width and self.layout.text:
            end = main + len(row) - width + 1
            row[main:end] = [self.separator.join(row[main:end])]
        elif min(self.layout.text or [main]) < len(row) < width:
            row += [""] * (width - len(row))
        return len(row) == width


def find_grid(
    request: Request, rows: list[list[str]], lines: list[int], whole: bool, separator: str = ""
) -> Grid | None:
    """The grid that a table's first rows show; None if it has no records."""
    filled = [i for i, row in enumerate(rows) if not _is_blank(row)]
    if not filled:
        return None
    rows, lines = [rows[i] for i in filled], [lines[i] for i in filled]
    header, first = find_header(rows, lines, request.options)
    sample = rows[first:]
    if not sample and whole:
        return None
    if header is None:
        names = [""] * _width(sample)
    else:
        names = _with_row_names([name.strip() for name in rows[header]], sample)
    width = len(names)
    regular = [row for row in sample if len(row) == width] or [(row + [""] * width)[:width] for row in sample]
    layout = settle(request, names, regular, whole, {";": ",", ",": "."}.get(separator, ""))
    if above := first if header is None else header:
        request.pass_over(f"{counted(above, 'row')} above the table")
    if header is not None and all(map(is_number, filter(None, names))):
        request.pass_over(f"line {lines[header]}, which numbers the columns")
    if header is not None and first > header + 1:
        request.pass_over(f"line {lines[header + 1]}, a row of units")
    return Grid(layout, lines[first] if sample else lines[-1] + 1, separator)


def may_end_in_totals(block: bytes) -> bool:
    return _TOTALS_LINE.match(block.rstrip(b" \t\n,;|`").rpartition(b"\n")[2]) is not None


def _are_totals(row: list[str], above: list[list[str]], marks: str) -> bool:
    """A word such as Total, new to its column, and no other: below numbers, or beside a column's sum."""
    (place, word), *rest = [(i, cell.strip()) for i, cell in enumerate(row) if cell.strip()]
    if not re.fullmatch(_TOTAL, word.lower()) or any(any(map(str.isalpha, cell)) for _, cell in rest):
        return False

    def column(i: int) -> ColumnSample:
        return ColumnSample(other[i] for other in above if i < len(other))

    own = column(place)
    if own.counts[word.casefold()]:
        return False
    return own.is_numeric or any(_is_sum(cell, column(i).values, marks) for i, cell in rest)


def _is_sum(cell: str, above: list[str], marks: str) -> bool:
    """Whether a number is past each of those above it, and has room for them all: they may be only a part."""
    total, numbers = _numbers([cell], marks), _numbers(above, marks)
    return bool(total and above) and total[0] > max(numbers, default=0) and total[0] >= 0.99 * sum(numbers)


def _numbers(cells: list[str], marks: str) -> list[float]:
    numbers = []
    for cell in cells:
        with suppress(ValueError):
            numbers.append(float(plain_number(cell, marks)))
    return numbers


def _is_blank(row: list[str]) -> bool:
    return _BLANK.fullmatch("".join(row)) is not None


def _width(rows: list[list[str]]) -> int:
    """The usual width or, where unquoted separators make rows ragged, the least that is common."""
    widths = Counter(map(len, rows))
    return min(width for width, count in widths.items() if 5 * count >= max(widths.values()))


def _with_row_names(names: list[str], rows: list[list[str]]) -> list[str]:
    """R leaves its column of row names out of the header."""
    one_more = all(len(row) == len(names) + 1 and row[-1] and row[0].isdecimal() for row in rows)
    return ["", *names] if one_more and len(rows) > 1 and len(names) > 1 else names
