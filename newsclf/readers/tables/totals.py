"""Telling a spreadsheet's last row of totals from a record."""

import re
from contextlib import suppress

from newsclf.readers.tables.cells import plain_number
from newsclf.readers.tables.columns import ColumnSample

_TOTAL = r"(?:totals?|grand total|sum|summe|gesamt|合计|总计|合計):?"
_TOTALS_LINE = re.compile(rf"[\s\",;|]*+{_TOTAL}".encode(), re.IGNORECASE)


def may_end_in_totals(block: bytes) -> bool:
    return _TOTALS_LINE.match(block.rstrip(b" \t\n,;|`").rpartition(b"\n")[2]) is not None


def are_totals(row: list[str], above: list[list[str]], marks: str) -> bool:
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
