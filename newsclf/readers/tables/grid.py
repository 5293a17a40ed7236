"""Tables that are grids of cells, as in CSV files and workbooks: their header, and rows that don't fit it."""

import re
import sys
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace

from newsclf.core.document import Documents
from newsclf.core.wording import counted
from newsclf.readers.files import OpenFile
from newsclf.readers.tables.cells import is_number, plain_number
from newsclf.readers.tables.columns import ColumnSample
from newsclf.readers.tables.header import find_header
from newsclf.readers.tables.layout import Layout, is_exported

_BLANK = re.compile(r"\s*+(?:```\w*|sep=)?\s*")  # Or a code fence, or Excel's hint.
_ESCAPED_FORMULA = re.compile(r"^'(?='*[-+=@\t ])")

_TOTAL = r"(?:totals?|grand total|sum|summe|gesamt|合计|总计|合計):?"
_TOTALS_LINE = re.compile(rf"[\s\",;|]*+{_TOTAL}".encode(), re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Grid:
    layout: Layout
    lines: range
    """Those of the records: below any title and header, and above any totals."""

    separator: str
    category: int | None
    """The label's column, or another whose values recur. It shows where a row's extra cells are."""

    categories: frozenset[str]

    def documents(self, rows: list[list[str]], lines: list[int]) -> Documents:
        names, text = self.layout.names, self.layout.text
        width, main = len(names), (text or self.layout.features)[-1]
        known = self.categories
        if self.category is not None and max(map(len, rows), default=0) > width:
            known |= {row[self.category].strip().casefold() for row in rows if len(row) == width} - {""}
        first, end = self.lines.start, self.lines.stop
        kept_rows, kept_lines = [], []
        for row, line in zip(rows, lines, strict=True):
            is_ordinary = text and len(row) == width and row[main].strip() and row[main] != names[main]
            if not first <= line < end or not (is_ordinary or self._is_record(row)):
                continue
            kept_rows.append(row if len(row) == width else self._repaired(row, main, known))
            kept_lines.append(line)
        if self.separator and is_exported(names):
            kept_rows = [[_ESCAPED_FORMULA.sub("", cell) for cell in row] for row in kept_rows]
        return self.layout.from_rows(kept_rows, kept_lines)

    def above_totals(self, opened: OpenFile, rows: list[list[str]], lines: list[int]) -> "Grid":
        """The grid without the last of the table's rows, if that is clearly the totals of the others."""
        last = next((i for i in reversed(range(len(rows))) if not _is_blank(rows[i])), 0)
        above = [row for row, line in zip(rows[:last], lines, strict=False) if line in self.lines]
        if not (above and _are_totals(rows[last], above, self.layout.decimal_marks)):
            return self
        opened.pass_over(f"line {lines[last]}, a row of totals")
        return replace(self, lines=range(self.lines.start, lines[last]))

    def _is_record(self, row: list[str]) -> bool:
        """Neither an empty row nor the header again, as where files were put end to end."""
        cells = [cell.strip("\ufeff \t\n\r\xa0") for cell in row]
        # One word, or numbers, could as well be a record.
        is_header = (
            cells == self.layout.names and sum(bool(cell) and not is_number(cell) for cell in cells) > 1
        )
        return not (is_header or _is_blank(row))

    def _repaired(self, row: list[str], main: int, known: frozenset[str]) -> list[str]:
        """The row at the table's width, if that is safe. Extra cells usually come from commas in the text."""
        width, at = len(self.layout.names), self.category
        if len(row) < width:
            return row + [""] * (width - len(row)) if min(self.layout.text or [main]) < len(row) else row
        in_sentence = at is not None and _is_in_sentence(row[at : at + len(row) - width + 1], known)
        while len(row) > width and not (row[-1].strip() or in_sentence):
            row.pop()
        extra = len(row) - width
        if not (extra and self.layout.text):
            return row
        joined = [*row[:main], self.separator.join(row[main : main + extra + 1]), *row[main + extra + 1 :]]
        if not at:  # Nothing can shift the first column.
            return joined
        unclear = row if self.layout.labels else joined
        own, shifted = (row[i].strip().casefold() for i in (at, at + extra))
        if self.layout.labels and in_sentence and own in known and shifted and shifted not in known:
            return row  # Either cell could be the label.
        if in_sentence or (row[at][:1] == " " != row[at + extra][:1] and shifted in known):
            own = ""  # It is a part of the text, even if it names a label.
        if at <= main:
            return joined if own in known or shifted not in known else unclear
        if own in known:  # Then the extra cells are a remark after the last column.
            return row[:width] if shifted not in known - {own} else unclear
        return joined if shifted in known or in_sentence else unclear


def _is_in_sentence(cells: list[str], known: frozenset[str]) -> bool:
    """Whether the category's cell, which is the first of these, is part of a sentence.

    After a comma in a sentence comes a space. A label's name is one only if the sentence goes on after it,
    as in "politics, sports, and the weather", and then ends before the last of them.
    """
    own, after, last = cells[0], cells[1], cells[-1]
    goes_on = after.startswith(" ") and not after.isspace() and not last.startswith(" ")
    return own.startswith(" ") and (goes_on or own.strip().casefold() not in known)


def find_grid(
    opened: OpenFile, rows: list[list[str]], lines: list[int], whole: bool, separator: str = ""
) -> Grid | None:
    """The grid that a table's first rows show; None if it has no records."""
    filled = [i for i, row in enumerate(rows) if not _is_blank(row)]
    if not filled:
        return None
    rows, lines = [rows[i] for i in filled], [lines[i] for i in filled]
    header, first = find_header(rows, lines, opened.options)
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
    layout = Layout(opened, names, regular, whole, {";": ",", ",": "."}.get(separator, ""))
    if above := first if header is None else header:
        opened.pass_over(f"{counted(above, 'row')} above the table")
    if header is not None and all(map(is_number, filter(None, names))):
        opened.pass_over(f"line {lines[header]}, which numbers the columns")
    for described in range(first if header is None else header + 1, first):
        opened.pass_over(f"line {lines[described]}, a row of units or descriptions")
    category = _category_column(layout, regular)
    categories = frozenset(() if category is None else ColumnSample(regular, category).counts)
    start = lines[first] if sample else lines[-1] + 1
    return Grid(layout, range(start, sys.maxsize), separator, category, categories)


def _category_column(layout: Layout, rows: list[list[str]]) -> int | None:
    if not layout.text:
        return None
    if layout.labels:
        return layout.labels[0]
    after = range(layout.text[-1] + 1, len(layout.names))
    return next((i for i in after if ColumnSample(rows[:500], i).repeats), None)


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


def may_end_in_totals(block: bytes) -> bool:
    return _TOTALS_LINE.match(block.rstrip(b" \t\n,;|`").rpartition(b"\n")[2]) is not None


def _are_totals(row: list[str], above: list[list[str]], marks: str) -> bool:
    """A word such as Total, new to its column, and no other: below numbers, or beside a column's sum."""
    (place, word), *rest = [(i, cell.strip()) for i, cell in enumerate(row) if cell.strip()]
    if not re.fullmatch(_TOTAL, word.lower()) or any(any(map(str.isalpha, cell)) for _, cell in rest):
        return False
    own = ColumnSample(above, place)
    if own.counts[word.casefold()]:
        return False
    return own.is_numeric or any(_is_sum(cell, ColumnSample(above, i).values, marks) for i, cell in rest)


def _is_sum(cell: str, above: list[str], marks: str) -> bool:
    """Whether a number is past each of those above it, and has room for them all: they may be only a part."""
    total, numbers = _numbers([cell], marks), _numbers(above, marks)
    can_add_up = bool(total and above) and set(numbers) != {0}
    return can_add_up and total[0] > max(numbers, default=0) and total[0] >= 0.99 * sum(numbers)


def _numbers(cells: list[str], marks: str) -> list[float]:
    numbers = []
    for cell in cells:
        with suppress(ValueError):
            numbers.append(float(plain_number(cell, marks)))
    return numbers
