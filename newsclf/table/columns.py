"""Turns a table's cells into numbers: a numeric column as it is, a nominal one as a 0 or 1 a category."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import isfinite, nan

import numpy as np

from newsclf.arrays import Floats
from newsclf.errors import NewsclfError
from newsclf.labels import key

MAX_CATEGORIES = 200
"""Of a column with more, only the commonest get a weight."""

_MISSING = frozenset(["", "?", "-", ".", "na", "n/a", "#n/a", "nan", "null"])


@dataclass(frozen=True)
class Column:
    name: str
    categories: Sequence[str] | None = None
    mean: float = 0.0
    """What stands in for a missing number."""

    @classmethod
    def learn(cls, name: str, cells: Sequence[str], sources: Sequence[str]) -> "Column":
        present = [row for row, cell in enumerate(cells) if not _is_missing(cell)]
        numbers = np.array([_number(cells[row]) for row in present])
        strays = np.flatnonzero(np.isnan(numbers))
        if not len(strays):
            return cls(name, mean=float(np.sort(numbers).mean()) if present else 0.0)
        if len(strays) <= len(present) / 5 and len(np.unique(numbers)) > 10:
            row = present[strays[0]]
            raise NewsclfError(
                f"{sources[row]}: {cells[row]!r} is not a number, as the rest of column {name} is. "
                "Correct it, or leave the cell empty."
            )
        counts = Counter(key(cells[row]) for row in present)
        return cls(name, sorted(sorted(counts, key=lambda value: (-counts[value], value))[:MAX_CATEGORIES]))

    @property
    def weight_names(self) -> list[str]:
        return (
            [self.name] if self.categories is None else [f"{self.name}={value}" for value in self.categories]
        )

    def encode(self, cells: Sequence[str], problems: dict[int, str]) -> Floats:
        """A missing number is the mean. A missing or new category is none of the known ones."""
        if self.categories is not None:
            places = {value: place for place, value in enumerate(self.categories)}
            found = {cell: places.get(key(cell), -1) for cell in set(cells)}
            return np.equal.outer([found[cell] for cell in cells], np.arange(len(places))).astype(float)
        numbers = np.fromiter(map(_number, cells), float, len(cells))
        for row in np.flatnonzero(np.isnan(numbers)).tolist():
            numbers[row] = self.mean
            if not _is_missing(cells[row]):
                problems.setdefault(row, f"{cells[row]!r} in column {self.name} is not a number")
        return numbers[:, None]


def cells_by_column(rows: Sequence[Sequence[str]], width: int) -> list[list[str]]:
    return [[row[column] if row else "" for row in rows] for column in range(width)]


def _is_missing(cell: str) -> bool:
    return cell.strip().casefold() in _MISSING


def _number(cell: str) -> float:
    try:
        number = float(cell)
    except ValueError:
        return nan
    return number if isfinite(number) else nan
