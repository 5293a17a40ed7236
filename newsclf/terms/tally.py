"""A sparse matrix of counts on numpy alone: importing scipy would double the time to score one text."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from newsclf.core.arrays import Flags, Floats, Integers, Sparse
from newsclf.terms.runs import ranges, run_lengths, run_starts

_BLOCK = 16


@dataclass(slots=True, eq=False, repr=False)
class Tally:
    """Compressed rows: row i holds `columns[bounds[i]:bounds[i + 1]]`, each so many times."""

    bounds: Integers
    columns: Integers
    counts: Integers

    @classmethod
    def of(cls, rows: Integers, columns: Integers, shape: tuple[int, int]) -> "Tally":
        """Count (row, column) occurrences by sorting them. Column -1 is left out."""
        bits = shape[1].bit_length()
        narrow: type[np.signedinteger[Any]] = np.int32 if shape[0] << bits < 1 << 31 else np.int64
        keys = rows.astype(narrow, copy=False) << bits
        keys = np.bitwise_or(keys, columns, dtype=narrow).ravel()
        keys.sort()
        keys = keys[keys.searchsorted(narrow(0)) :]
        firsts = run_starts(keys)
        keys, counts = keys.take(firsts), run_lengths(firsts, len(keys))
        bounds = keys.searchsorted(np.arange(shape[0] + 1, dtype=narrow) << bits)
        return cls(bounds, np.bitwise_and(keys, (1 << bits) - 1, dtype=np.intp), counts)

    @classmethod
    def empty(cls, rows: int) -> "Tally":
        return cls(np.zeros(rows + 1, np.intp), *np.zeros((2, 0), np.intp))

    @classmethod
    def stacked(cls, parts: list["Tally"]) -> "Tally":
        sizes, columns, counts = map(
            np.concatenate, zip(*((one.sizes, one.columns, one.counts) for one in parts), strict=True)
        )
        return cls(np.append(0, sizes.cumsum()), columns, counts)

    @staticmethod
    def most_rows(columns: int) -> int:
        """Say how many rows can be counted with keys of 32 bits, which sort three times as fast."""
        return (1 << 31 - columns.bit_length()) - 1

    @property
    def sizes(self) -> Integers:
        return self.bounds[1:] - self.bounds[:-1]

    @property
    def rows(self) -> Integers:
        """The row of each entry."""
        return np.arange(len(self.bounds) - 1).repeat(self.sizes)

    def rows_in(self, part: slice) -> "Tally":
        bounds = self.bounds[part.start : part.stop + 1]
        entries = slice(bounds[0], bounds[-1])
        return Tally(bounds - bounds[0], self.columns[entries], self.counts[entries])

    def matrix(self, width: int) -> Sparse:
        return compressed(self.counts, self.columns, self.bounds, width)

    def entries_at(self, rows: Integers, columns: Integers) -> Integers:
        """Give the entries that hold these cells, and -1 for column -1."""
        entries = (self.rows << 32 | self.columns).searchsorted(rows << 32 | columns)
        return np.where(columns < 0, -1, entries)

    def through(self, inner: "Tally") -> tuple["Tally", Integers]:
        """Put in each entry's place the row of `inner` that it names. Also say which entry each was."""
        sizes = inner.sizes.take(self.columns)
        places = ranges(inner.bounds.take(self.columns), sizes)
        bounds = np.concatenate([[0], sizes.cumsum()]).take(self.bounds)
        entries = np.arange(len(sizes)).repeat(sizes)
        return Tally(bounds, inner.columns.take(places), inner.counts.take(places)), entries

    def how_many(self, chosen: Flags) -> Floats:
        """Count each row's entries that are chosen."""
        return _run_sums(chosen.astype(np.float32), self.bounds)

    def times(self, factors: Floats | Integers, table: Floats) -> Floats:
        """Multiply the matrix, with `factors` in place of its counts, by a dense table."""
        if table.shape[1] == 1:
            products = table[:, 0].take(self.columns, mode="wrap")
            products *= factors
            return _run_sums(products, self.bounds)[:, None]
        # numpy sums runs of wide rows slowly, so pad each run to whole blocks, which BLAS multiplies.
        sizes = self.sizes
        bounds = np.append(0, -(-sizes // _BLOCK)).cumsum()
        places = ranges(bounds[:-1] * _BLOCK, sizes)
        columns, padded = np.zeros(bounds[-1] * _BLOCK, np.intp), np.zeros(bounds[-1] * _BLOCK, table.dtype)
        columns[places], padded[places] = self.columns, factors
        columns, padded = columns.reshape(-1, _BLOCK), padded.reshape(-1, 1, _BLOCK)
        blocks = np.empty((len(columns), 1, table.shape[1]), table.dtype)
        step = max(1, 8192 // table.shape[1])  # as many as the processor's cache holds
        for start in range(0, len(blocks), step):
            part = slice(start, start + step)
            np.matmul(padded[part], table.take(columns[part], axis=0), out=blocks[part])
        return _run_sums(blocks[:, 0], bounds)


def compressed(values: Floats | Integers, columns: Integers, bounds: Integers, width: int) -> Sparse:
    """Hand such rows to scipy, for work that repays its import."""
    from scipy import sparse

    parts = values.astype("f4", copy=False), columns.astype("i4", copy=False), bounds.astype("i4")
    return sparse.csr_array(parts, shape=(len(bounds) - 1, width))


def _run_sums(values: Floats, bounds: Integers) -> Floats:
    filled = (bounds[1:] > bounds[:-1]).nonzero()[0]
    if len(filled) == len(bounds) - 1:
        return np.add.reduceat(values, bounds[:-1]).astype(float)
    sums = np.zeros((len(bounds) - 1, *values.shape[1:]))
    sums[filled] = np.add.reduceat(values, bounds.take(filled))
    return sums
