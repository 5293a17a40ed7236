"""Tables that are grids of cells, as in CSV files and workbooks: their header, and rows that don't fit it."""

import re
from collections import Counter
from dataclasses import dataclass

from newsclf.document import Documents
from newsclf.sources.header import find_header
from newsclf.sources.layout import Layout, Request, settle

_BLANK = re.compile(r"\s*+(?:```\w*|sep=)?\s*")  # Or a code fence, or Excel's hint.
_TOTALS = frozenset({"total", "totals", "grand total", "sum", "summe", "gesamt", "合计", "总计", "合計"})


@dataclass(frozen=True, slots=True)
class Grid:
    layout: Layout
    first_line: int
    """Where the records start, below any title and header."""

    separator: str

    def documents(self, rows: list[list[str]], lines: list[int]) -> Documents:
        names = self.layout.names
        width, main = len(names), (self.layout.text or self.layout.features)[-1]
        name, is_text = names[main], bool(self.layout.text)
        problems: dict[int, str] = {}
        kept_rows: list[list[str]] = []
        kept_lines: list[int] = []
        for row, line in zip(rows, lines, strict=True):
            if line < self.first_line or not row:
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

    def _is_furniture(self, row: list[str]) -> bool:
        """An empty row, totals, or the header again, as where files were put end to end."""
        cells = [cell.strip("\ufeff \t\n\r\xa0") for cell in row]
        first = next(filter(None, cells), "").lower()
        if first.rstrip(":") in _TOTALS:
            return not any(cell.lower() != first and any(map(str.isalpha, cell)) for cell in cells)
        return _is_blank(row) or cells == self.layout.names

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
    layout = settle(request, names, regular, whole, {";": ",", ",": "."}.get(separator))
    return Grid(layout, lines[first] if sample else lines[-1] + 1, separator)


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
