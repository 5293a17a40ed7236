"""Finding the row that names a table's columns, and the row where its records start."""

import re
from collections.abc import Sequence

from newsclf.readers.options import ReadOptions
from newsclf.readers.tables.cells import MISSING, ColumnSample, count_words, is_number
from newsclf.readers.tables.columns import BODIES, LABELS, LESSER_LABELS, TITLES, plain_name

_PREAMBLE_ROWS = 20
_VOTING_COLUMNS = 50
_MEASURED = re.compile(r"[<>≤≥~=\s]*[-+]?\d[\d.,]*(?:\+|\s*-\s*\d+)?")  # Such as <5, 65+ or 10-20.
_USUAL_NAMES = frozenset(TITLES + BODIES + LABELS + LESSER_LABELS) - {
    "spam",
    "y",
}  # Those two are also labels.


def find_header(
    rows: Sequence[list[str]], lines: Sequence[int], options: ReadOptions
) -> tuple[int | None, int]:
    """The positions of the header, if any, and of the first record, among rows that aren't empty."""
    asked = (*options.text_columns, options.label_column or "", *options.keep, *options.numeric_names)
    known = _USUAL_NAMES | {plain_name(name) for name in asked if plain_name(name) and not name.isdecimal()}
    rows = [[cell.strip() for cell in row[:_VOTING_COLUMNS]] for row in rows[:500]]
    filled = [sum(map(bool, row)) for row in rows]
    usual = sorted(filled)[len(filled) // 2]

    best, best_score, first = None, 0, 0
    for position, row in enumerate(rows[:_PREAMBLE_ROWS]):
        if best is not None and row == rows[best]:
            continue
        if position:
            # What lies above may be dropped only if it is unlike a record, or this row is plainly the header.
            sparse_above = max(filled[:position]) < min(usual, filled[position])
            after_gap = _follows_gap(rows, lines, position)
            usual_names = (
                sum(plain_name(cell) in known for cell in row) if max(map(len, row), default=0) < 60 else 0
            )
            # Where the rows below have gaps between them too, a gap sets nothing apart.
            set_apart = after_gap and not _follows_gap(rows, lines, position + 1)
            if sparse_above and (set_apart or rows[position - 1][0].startswith("# ")):
                first = position
            if not (sparse_above or usual_names > 1 or (usual_names and after_gap and not best_score)):
                continue
        columns = _columns([other for other in rows[position + 1 :] if other != row], len(row))
        score = _score(row, columns, known)
        if score > best_score and 2 * filled[position] >= usual:
            best, best_score = position, score
    if best is None:
        return None, first
    return best, best + 1 + _are_units(rows[best + 1 :])


def _follows_gap(rows: Sequence[list[str]], lines: Sequence[int], position: int) -> bool:
    last_line = lines[position - 1] + "".join(rows[position - 1]).count("\n")
    return position < len(rows) and lines[position] > last_line + 1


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


def _are_units(rows: Sequence[list[str]]) -> bool:
    """Whether the first row has nothing but words, over columns of numbers in which they never recur."""
    if len(rows) < 3:
        return False
    cells = zip(rows[0], _columns(rows[1:], len(rows[0])), strict=True)
    return any(cell.lower() not in MISSING for cell in rows[0]) and all(
        below.is_numeric
        and not (is_number(cell) or _MEASURED.fullmatch(cell) or below.counts[cell.casefold()])
        for cell, below in cells
        if cell.lower() not in MISSING
    )
