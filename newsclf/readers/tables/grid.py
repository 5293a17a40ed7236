"""Tables that are grids of cells, as in CSV files and workbooks: their header, and rows that don't fit it."""

import re
import sys
from collections import Counter
from dataclasses import dataclass, replace

from newsclf.core.document import Documents
from newsclf.core.wording import counted
from newsclf.readers.request import Request
from newsclf.readers.tables.cells import ColumnSample, is_number
from newsclf.readers.tables.header import find_header
from newsclf.readers.tables.layout import Layout, is_exported, settle
from newsclf.readers.tables.totals import are_totals, may_end_in_totals

_BLANK = re.compile(r"\s*+(?:```\w*|sep=)?\s*")  # Or a code fence, or Excel's hint.
_ESCAPED_FORMULA = re.compile(r"^'(?='*[-+=@\t ])")


@dataclass(frozen=True, slots=True)
class Grid:
    layout: Layout
    first_line: int
    """Where the records start, below any title and header."""

    separator: str
    witness: int | None
    """A column whose values recur, such as the label's. It shows where a row's extra cells are."""

    witnessed: frozenset[str]
    end_line: int = sys.maxsize
    """Where they have ended, if totals follow them."""

    def documents(self, rows: list[list[str]], lines: list[int]) -> Documents:
        names = self.layout.names
        width, main = len(names), (self.layout.text or self.layout.features)[-1]
        name, is_text = names[main], bool(self.layout.text)
        problems: dict[int, str] = {}
        kept_rows: list[list[str]] = []
        kept_lines: list[int] = []
        known = self.witnessed
        if self.witness is not None and max(map(len, rows), default=0) > width:
            known |= {row[self.witness].strip().casefold() for row in rows if len(row) == width} - {""}
        for row, line in zip(rows, lines, strict=True):
            if not (row and self.first_line <= line < self.end_line):
                continue
            if not (is_text and len(row) == width and row[main].strip() and row[main] != name):
                if self._is_furniture(row):
                    continue
                if not self._fit(row, main, known):
                    share = f"{len(row)} of the table's" if len(row) < width else f"{len(row)} cells for"
                    problems[len(kept_rows)] = f"has {share} {width} columns"
                    row = [""] * width
            kept_rows.append(row)
            kept_lines.append(line)
        if self.separator and is_exported(names):
            kept_rows = [[_ESCAPED_FORMULA.sub("", cell) for cell in row] for row in kept_rows]
        return self.layout.documents(lambda i: [row[i] for row in kept_rows], kept_lines, problems)

    def above_totals(self, request: Request, rows: list[list[str]], lines: list[int]) -> "Grid":
        """The grid without the last of the table's rows, if that is clearly the totals of the others."""
        last = next((i for i in reversed(range(len(rows))) if not _is_blank(rows[i])), 0)
        above = [row for row, line in zip(rows[:last], lines, strict=False) if line >= self.first_line]
        if not (above and are_totals(rows[last], above, self.layout.decimal_marks)):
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

    def _fit(self, row: list[str], main: int, known: frozenset[str]) -> bool:
        """Bring a row to the table's width, if that is safe."""
        width = len(self.layout.names)
        if len(row) > width:
            return self._shorten(row, main, known)
        if min(self.layout.text or [main]) < len(row):
            row += [""] * (width - len(row))
        return len(row) == width

    def _shorten(self, row: list[str], main: int, known: frozenset[str]) -> bool:
        """Extra cells come from separators in the text, unless the witness shows that they don't."""
        width, witness = len(self.layout.names), self.witness
        runs_on = witness is not None and _runs_on(row[witness : witness + len(row) - width + 1], known)
        while len(row) > width and not (row[-1].strip() or runs_on):
            row.pop()
        extra = len(row) - width
        if not (extra and self.layout.text):
            return not extra
        if witness:
            own, shifted = (row[i].strip().casefold() for i in (witness, witness + extra))
            if self.layout.label and runs_on and own in known and shifted and shifted not in known:
                return False  # either cell could be the label
            if runs_on or (row[witness][:1] == " " != row[witness + extra][:1] and shifted in known):
                own = ""  # it is a part of the text, even if it names a label
            if witness > main and own in known and shifted not in known - {own}:
                del row[width:]
                return True
            is_sound = (
                own not in known and (shifted in known or runs_on)
                if witness > main
                else own in known or shifted not in known
            )
            if self.layout.label and not is_sound:
                return False
        row[main : main + extra + 1] = [self.separator.join(row[main : main + extra + 1])]
        return True


def _runs_on(cells: list[str], known: frozenset[str]) -> bool:
    """Whether the witness's cell, which is the first of these, is part of a sentence.

    After a comma in a sentence comes a space. A label's name is one only if the sentence goes on after it,
    as in "politics, sports, and the weather", and then ends before the last of them.
    """
    own, after, last = cells[0], cells[1], cells[-1]
    goes_on = after.startswith(" ") and not after.isspace() and not last.startswith(" ")
    return own.startswith(" ") and (goes_on or own.strip().casefold() not in known)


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
    if len(regular) > 1 and may_end_in_totals(",".join(regular[-1]).encode()):
        regular = regular[:-1]
    layout = settle(request, names, regular, whole, {";": ",", ",": "."}.get(separator, ""))
    if above := first if header is None else header:
        request.pass_over(f"{counted(above, 'row')} above the table")
    if header is not None and all(map(is_number, filter(None, names))):
        request.pass_over(f"line {lines[header]}, which numbers the columns")
    for described in range(first if header is None else header + 1, first):
        request.pass_over(f"line {lines[described]}, a row of units or descriptions")
    witness = _witness(layout, regular)
    witnessed = frozenset(() if witness is None else ColumnSample(row[witness] for row in regular).counts)
    return Grid(layout, lines[first] if sample else lines[-1] + 1, separator, witness, witnessed)


def _witness(layout: Layout, rows: list[list[str]]) -> int | None:
    if not layout.text:
        return None
    if layout.label:
        return layout.label.positions[0]
    after = range(layout.text[-1] + 1, len(layout.names))
    return next((i for i in after if ColumnSample(row[i] for row in rows[:500]).repeats), None)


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
