"""Turns a table's cells into numbers: a numeric column as it is, a nominal one as a weight a category."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import nan
from typing import NamedTuple

import numpy as np

from newsclf.core.arrays import Floats, Integers
from newsclf.core.document import Documents
from newsclf.core.errors import NewsclfError
from newsclf.core.labels import key

MAX_CATEGORIES = 1000
"""Of a column with more, only the commonest get a weight."""

_ID = re.compile(r"(?i:(?:^|[\W_])(?:uu)?id)$|[a-z]I[dD]$|[编編][号號]$")
_ROW_NUMBER = re.compile(r"(?i)index|row|no\.?|#|unnamed: 0|序[号號]")
_FEW = 10


@dataclass(frozen=True)
class Column:
    name: str
    categories: Sequence[str] | None = None
    """None for numbers. Empty for a column that is left out, such as one of ids."""
    mean: float = 0.0
    """What stands in for a missing number."""

    @classmethod
    def learn(cls, name: str, cells: Sequence[str], sources: Sequence[str]) -> "Column":
        from newsclf.readers.tables.cells import NO_CATEGORY

        numbers, strays = _numbers(cells)
        numbers = np.sort(numbers[~np.isnan(numbers)])  # so that the order of the rows can't change the mean
        distinct = len(np.unique(numbers))
        named_as_id = _ID.search(name) or (_ROW_NUMBER.fullmatch(name) and distinct == len(cells))
        is_id = named_as_id and not (numbers % 1).any()
        is_tick = distinct == 1 and len(numbers) < len(cells)  # as a number, its gaps would equal its ticks
        if not (strays or is_id or is_tick):
            return cls(name, mean=float((numbers / len(numbers)).sum()))
        if not is_id and distinct > _FEW and len(strays) <= len(numbers) / 4:
            raise NewsclfError(
                f"{sources[strays[0]]}: {cells[strays[0]][:40]!r} is not a number, as the rest of "
                f"column {name} is. Correct it, or leave the cell empty."
            )
        counts: Counter[str] = Counter()
        for cell, count in Counter(cells).items():
            if key(cell) not in NO_CATEGORY:
                counts[key(cell)] += count
        # Values that hardly ever recur name their rows, and say nothing of new ones.
        if len(counts) > max(0.9 * counts.total(), 0 if is_id else _FEW - 1):
            return cls(name, [])
        return cls(name, sorted(sorted(counts, key=lambda value: (-counts[value], value))[:MAX_CATEGORIES]))

    @property
    def is_used(self) -> bool:
        return self.categories is None or len(self.categories) > 0

    @property
    def weight_names(self) -> list[str]:
        if self.categories is None:
            return [self.name]
        return [f"{self.name}={value}" for value in self.categories]

    def encode(self, cells: Sequence[str]) -> tuple[Integers, Floats, dict[int, str]]:
        """Give which of the column's weights each cell takes, what multiplies it, and the unusable cells.

        A missing number is the mean. A missing or new category takes no weight.
        """
        if self.categories is not None:
            known = {value: place for place, value in enumerate(self.categories)}
            found = {cell: known.get(key(cell), -1) for cell in set(cells)}
            places = np.fromiter(map(found.__getitem__, cells), np.int32, len(cells))
            return np.maximum(places, 0), (places >= 0).astype(float), {}
        numbers, strays = _numbers(cells)
        problems = {row: f"{cells[row][:40]!r} in column {self.name} is not a number" for row in strays}
        return np.zeros(len(cells), np.int32), np.nan_to_num(numbers, nan=self.mean), problems


class Encoded(NamedTuple):
    """Rows × the columns in use. This is a sparse matrix, but scoring needn't import scipy for it."""

    places: Integers
    """Which of the model's weights each cell takes."""
    values: Floats
    problems: dict[int, str]
    """For each row with a cell that should be a number, and isn't."""


def encode(columns: Sequence[Column], cells: Sequence[Sequence[str]]) -> Encoded:
    """`cells` has a sequence for each of the columns, which are all in use."""
    shape = len(cells[0]), len(columns)
    places, values, problems, first = np.empty(shape, np.int32), np.empty(shape), dict[int, str](), 0
    for number, (column, own) in enumerate(zip(columns, cells, strict=True)):
        places[:, number], values[:, number], unusable = column.encode(own)
        places[:, number] += first
        problems, first = unusable | problems, first + len(column.weight_names)
    return Encoded(places, values, problems)


def learn_columns(documents: Documents, find_row_numbers: bool) -> tuple[Column, ...]:
    """With no name to tell it by, a first column of row numbers can be known by its values."""
    cells = list(zip(*documents.rows, strict=True))
    given = documents.header or [""] * len(cells)
    names = [name or f"x{number + 1}" for number, name in enumerate(given)]
    columns = [Column.learn(name, own, documents.sources) for name, own in zip(names, cells, strict=True)]
    if find_row_numbers and not given[0] and len(columns) > 1 and _counts_the_rows(cells[0]):
        columns[0] = Column(names[0], [])
    return tuple(columns)


def _counts_the_rows(cells: Sequence[str]) -> bool:
    """Whether a column holds 1 to n, or 0 to n − 1, in a table too long for that to be chance."""
    numbers = np.sort(_numbers(cells)[0])
    return len(cells) > 2 * _FEW and numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all())


def _numbers(cells: Sequence[str]) -> tuple[Floats, list[int]]:
    """Give the cells as numbers or NaN, and the rows that hold neither a number nor a sign of a gap."""
    from newsclf.readers.tables.cells import MISSING  # Here, so that loading a model of text loads no reader.

    numbers = np.fromiter(map(_number, cells), float, len(cells))
    gaps = np.flatnonzero(~np.isfinite(numbers))
    numbers[gaps] = nan
    return numbers, [row for row in gaps.tolist() if cells[row].strip().casefold() not in MISSING]


def _number(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return nan
