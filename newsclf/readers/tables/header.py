"""Finding the row that names a table's columns, and the row where its records start."""

import re
from collections.abc import Sequence

from newsclf.readers.options import ReadOptions
from newsclf.readers.tables.cells import MISSING, count_words, is_number
from newsclf.readers.tables.columns import BODIES, LABELS, LESSER_LABELS, TITLES, ColumnSample, name_key

_PREAMBLE_ROWS = 20
_VOTING_COLUMNS = 50
_MEASURED = re.compile(r"[<>≤≥~=\s]*[-+]?\d[\d.,]*(?:\+|\s*-\s*\d+)?")  # Such as <5, 65+ or 10-20.
_TYPE = re.compile(
    r"""(?ix) str(ing)?|text|(var)?char(acter)?(\(\d+\))?|object|(big|u)?int(eger|\d+)?|float\d*|double
    |real|number|numeric|decimal|bool(ean)?|date(time)?|time(stamp)?|categor(y|ical)|factor|nominal|enum
    |discrete|continuous|<(chr|dbl|int|fct|lgl)>|:?-{3,}:?|\{"ImportId":.*"""
)
_USUAL_NAMES = frozenset(TITLES + BODIES + LABELS + LESSER_LABELS) - {"spam", "y"}  # Those are labels too.


def find_header(
    rows: Sequence[list[str]], lines: Sequence[int], options: ReadOptions
) -> tuple[int | None, int]:
    """The positions of the header, if any, and of the first record, among rows that aren't empty."""
    asked = (*options.text_columns, options.label_column or "", *options.keep, *options.numeric_names)
    known = _USUAL_NAMES | {name_key(name) for name in asked if name_key(name) and not name.isdecimal()}
    rows = [[cell.strip() for cell in row[:_VOTING_COLUMNS]] for row in rows[:500]]
    filled = [sum(map(bool, row)) for row in rows]
    usually_filled = sorted(filled)[len(rows) // 2]
    ends = [line + "".join(row).count("\n") for row, line in zip(rows, lines, strict=False)]
    after_gap = {i for i in range(1, len(rows)) if lines[i] > ends[i - 1] + 1}
    header, best_score, first = None, 0, 0
    for i, row in enumerate(rows[:_PREAMBLE_ROWS]):
        if header is not None and row == rows[header]:
            continue
        below_title = i > 0 and max(filled[:i]) < min(usually_filled, filled[i])
        # Where the rows below have gaps between them too, a gap sets nothing apart.
        if below_title and ((i in after_gap and i + 1 not in after_gap) or rows[i - 1][0].startswith("# ")):
            first = i
        # What lies above may be dropped only if it is unlike a record, or this row is plainly the header.
        names = sum(name_key(cell) in known for cell in row) if max(map(len, row)) < 60 else 0
        is_plain = names > 1 or (names == 1 and i in after_gap and header is None)
        if (i == 0 or below_title or is_plain) and 2 * filled[i] >= usually_filled:
            below = _columns([other for other in rows[i + 1 :] if other != row], len(row))
            if (score := _score(row, below, known)) > best_score:
                header, best_score = i, score
    if header is None and not any(map(_are_types, rows[1:3])):
        return None, first
    header = header or 0
    return header, header + 1 + _count_descriptions(rows[header + 1 :])


def _columns(rows: Sequence[list[str]], width: int) -> list[ColumnSample]:
    return [ColumnSample(rows, i) for i in range(width)]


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
    if name_key(cell) in LABELS:
        return 3 * _VOTING_COLUMNS
    if is_number(cell) or (below.counts[cell.casefold()] and not below.is_free_text):
        return -3
    if len(cell) < 60 and name_key(cell) in known:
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


def _count_descriptions(rows: Sequence[list[str]]) -> int:
    """How many of the rows under a header describe the columns, as Orange's and Qualtrics's do."""
    if (
        len(rows) > 1
        and _are_types(rows[1])
        and (rows[1][0].startswith("{") or any(map(_TYPE.fullmatch, rows[0])))
    ):
        return 2
    count = 0
    while count < min(3, len(rows) - 1) and (
        {*rows[count], ""} == {"-", ""} or _are_types(rows[count]) or _describes_columns(rows[count:])
    ):
        count += 1
    return count


def _are_types(row: list[str]) -> bool:
    cells = list(filter(None, row))
    if all(cell.lower() in ("class", "meta", "ignore") for cell in cells):
        return bool(cells) and len(row) > 1
    return len(cells) > 1 and all(map(_TYPE.fullmatch, cells))


def _describes_columns(rows: Sequence[list[str]]) -> bool:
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
