"""Runs within arrays: of equal values, and of positions."""

import numpy as np

from newsclf.core.arrays import Flags, Integers


def run_starts(ordered: Integers) -> Integers:
    """Give the position where each run of equal values starts."""
    changes: Flags = np.empty(len(ordered), np.bool_)
    changes[:1] = True
    np.not_equal(ordered[1:], ordered[:-1], out=changes[1:])
    return changes.nonzero()[0]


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
