"""Runs within arrays: of equal values, and of positions."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from newsclf.core.arrays import Flags, Integers

_Whole = TypeVar("_Whole", bound=np.integer[Any])


def run_starts(ordered: Integers) -> Integers:
    """Give the position where each run of equal values starts."""
    changes: Flags = np.empty(len(ordered), np.bool_)
    changes[:1] = True
    np.not_equal(ordered[1:], ordered[:-1], out=changes[1:])
    return changes.nonzero()[0]


def sorted_distinct(values: NDArray[_Whole]) -> NDArray[_Whole]:
    """As `np.unique`, whose hashing is slower than a sort."""
    ordered = np.sort(values)
    return ordered.take(run_starts(ordered))


def run_lengths(starts: Integers, end: int) -> Integers:
    lengths = np.empty_like(starts)
    np.subtract(starts[1:], starts[:-1], out=lengths[:-1])
    lengths[-1:] = end - starts[-1:]
    return lengths


def ranges(starts: Integers, lengths: Integers) -> Integers:
    """Join `range(start, start + length)` for each start and length."""
    positions: Integers = (starts + lengths - lengths.cumsum()).repeat(lengths)
    positions += np.arange(len(positions))
    return positions
