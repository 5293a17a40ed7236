"""Finding the row that names a table's columns, and the row where its records start."""

import re
from collections.abc import Sequence

from newsclf.readers.options import ReadOptions
from newsclf.readers.tables.cells import MISSING, ColumnSample, count_words, is_number
from newsclf.readers.tables.columns import BODIES, LABELS, LESSER_LABELS, TITLES, plain_name

_PREAMBLE_ROWS = 20
_VOTING_COLUMNS = 50
_MEASURED = re.compile(r"[<>≤≥~=\s]*[-+]?\d[\d.,]*(?:\+|\s*-\s*\d+)?")  # Such as <5, 65+ or 10-20.
_TYPE = re.compile(
    r"""(?ix) str(ing)?|text|(var)?char(acter)?(\(\d+\))?|object|(big|u)?int(eger|\d+)?|float\d*|double
    |real|number|numeric|decimal|bool(ean)?|date(time)?|time(stamp)?|categor(y|ical)|factor|nominal|enum
    |discrete|continuous|<(chr|dbl|int|fct|lgl)>|:?-{3,}:?|\{"ImportId":.*"""
)
_ALSO_LABELS = {"spam", "y"}
_USUAL_NAMES = frozenset(TITLES + BODIES + LABELS + LESSER_LABELS) - _ALSO_LABELS


def find_header(
    rows: Sequence[list[str]], lines: Sequence[int], options: ReadOptions
) -> tuple[int | None, int]:
    """The positions of the header, if any, and of the first record, among rows that aren't empty."""
    asked = (*options.text_columns, options.label_column or "", *options.keep, *options.numeric_names)
    known = _USUAL_NAMES | {plain_name(name) for name in asked if plain_name(name) and not name.isdecimal()}
    rows = [[cell.strip() for cell in row[:_VOTING_COLUMNS]] for row in rows[:500]]
    top = _Top(rows, lines, known)
    header, best_score, first = None, 0, 0
    for position, row in enumerate(rows[:_PREAMBLE_ROWS]):
        if header is not None and row == rows[header]:
            continue
        if top.follows_title(position):
            first = position
        if top.may_be_header(position, has_rival=header is not None):
            below = _columns([other for other in rows[position + 1 :] if other != row], len(row))
            if (score := _score(row, below, known)) > best_score:
                header, best_score = position, score
    if header is None and not any(map(_are_types, rows[1:3])):
        return None, first
    header = header or 0
    return header, header + 1 + _describing(rows[header + 1 :])


class _Top:
    """A table's first rows, which may start with a title or notes."""

    def __init__(self, rows: list[list[str]], lines: Sequence[int], known: frozenset[str]) -> None:
        self.rows, self.lines, self.known = rows, lines, known
        self.filled = [sum(map(bool, row)) for row in rows]
        self.usually_filled = sorted(self.filled)[len(rows) // 2]

    def follows_title(self, position: int) -> bool:
        # Where the rows below have gaps between them too, a gap sets nothing apart.
        return self._follows_sparse_rows(position) and (
            (self._follows_gap(position) and not self._follows_gap(position + 1))
            or self.rows[position - 1][0].startswith("# ")
        )

    def may_be_header(self, position: int, has_rival: bool) -> bool:
        """What lies above may be dropped only if it is unlike a record, or this row is plainly the header."""
        row = self.rows[position]
        if 2 * self.filled[position] < self.usually_filled:
            return False
        if position == 0 or self._follows_sparse_rows(position):
            return True
        usual = sum(plain_name(cell) in self.known for cell in row) if max(map(len, row)) < 60 else 0
        return usual > 1 or (usual == 1 and self._follows_gap(position) and not has_rival)

    def _follows_sparse_rows(self, position: int) -> bool:
        return position > 0 and max(self.filled[:position]) < min(self.usually_filled, self.filled[position])

    def _follows_gap(self, position: int) -> bool:
        last_line = self.lines[position - 1] + "".join(self.rows[position - 1]).count("\n")
        return position < len(self.rows) and self.lines[position] > last_line + 1


def _columns(rows: Sequence[list[str]], width: int) -> list[ColumnSample]:
    return [ColumnSample(row[i] for row in rows if i < len(row)) for i in range(width)]


def _score(row: list[str], below: list[ColumnSample], known: frozenset[str]) -> int:
    """Positive if a row looks more like the names of the columns below it than like their values."""
    names = row[1:] if row and not row[0] else row
    if len(names) > 1 and names == [*map(str, range(len(names)))]:  # How pandas saves columns without names.
        is_record = all(column.counts[cell] for cell, column in zip(row, below, strict=True))
        return int((len(names) > 2 and not is_record) or any(column.is_free_text for column in below))
    return sum(_vote(cell, column, known, len(row) == 1) for cell, column in zip(row, below, strict=True))


def _vote(cell: str, below: ColumnSample, known: frozenset[str], alone: bool) -> int:
    if cell.lower() in MISSING:
        return 0
    if plain_name(cell) in LABELS:
        return 3 * _VOTING_COLUMNS
    if is_number(cell) or (below.counts[cell.casefold()] and not below.is_free_text):
        return -3
    if len(cell) < 60 and plain_name(cell) in known:
        return 3
    if below.is_numeric:
        return 2
    if (words := count_words(cell)) > 2:
        return -1 if words < 8 else -2
    if below.is_free_text:
        return int(
            not alone
            and cell.isascii()
            and cell.isidentifier()
            and all(count_words(value) > 2 for value in below.values)
        )
    # Where every value recurs, one that doesn't is a name.
    return int(below.repeats and list(below.counts.values()).count(1) <= len(below.values) // 50)


def _describing(rows: Sequence[list[str]]) -> int:
    """How many of the rows under a header describe the columns, as Orange's and Qualtrics's do."""
    if (
        len(rows) > 1
        and _are_types(rows[1])
        and (rows[1][0].startswith("{") or any(map(_TYPE.fullmatch, rows[0])))
    ):
        return 2
    count = 0
    while count < min(3, len(rows) - 1) and (
        {*rows[count], ""} == {"-", ""} or _are_types(rows[count]) or _is_unlike(rows[count:])
    ):
        count += 1
    return count


def _are_types(row: list[str]) -> bool:
    cells = list(filter(None, row))
    if all(cell.lower() in ("class", "meta", "ignore") for cell in cells):
        return bool(cells) and len(row) > 1
    return len(cells) > 1 and all(map(_TYPE.fullmatch, cells))


def _is_unlike(rows: Sequence[list[str]]) -> bool:
    """Whether the first row has words over every column of numbers, and nothing that its column has again."""
    if len(rows) < 3:
        return False
    columns = _columns(rows[1:], len(rows[0]))
    cells = [
        (cell, below) for cell, below in zip(rows[0], columns, strict=True) if cell.lower() not in MISSING
    ]
    if any(
        below.counts[cell.casefold()] or is_number(cell) or _MEASURED.fullmatch(cell) for cell, below in cells
    ):
        return False
    measures = [cell for cell, below in cells if below.is_numeric]
    categories = [(cell, below) for cell, below in cells if below.repeats and not below.is_numeric]
    if measures and (len(measures) == len(cells) or categories or any(" " in cell for cell in measures)):
        return True
    # Such as "The article's topic" over labels of one word.
    return bool(categories) and all(
        len(cell.split()) > 1 + max(len(value.split()) for value in below.counts)
        and cell[1:].islower()
        and not re.search("[,;|#]", cell)
        for cell, below in categories
    )
