"""A compressed sparse row matrix on numpy alone: importing scipy would double the time to score one text."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from newsclf.core.arrays import Flags, Floats, Integers, Sparse
from newsclf.terms.runs import ranges, run_lengths, run_starts

_BLOCK = 16


@dataclass(slots=True, eq=False, repr=False)
class CSR:
    """Laid out as scipy's: row i has `data[indptr[i]:indptr[i + 1]]`, in the columns that `indices` gives."""

    indptr: Integers
    indices: Integers
    data: Integers

    @classmethod
    def count(cls, rows: Integers, columns: Integers, shape: tuple[int, int]) -> "CSR":
        """Count (row, column) occurrences by sorting them. Column -1 is left out."""
        bits = shape[1].bit_length()
        narrow: type[np.signedinteger[Any]] = np.int32 if shape[0] << bits < 1 << 31 else np.int64
        keys = rows.astype(narrow, copy=False) << bits
        keys = np.bitwise_or(keys, columns, dtype=narrow).ravel()
        keys.sort()
        keys = keys[keys.searchsorted(narrow(0)) :]
        firsts = run_starts(keys)
        keys, counts = keys.take(firsts), run_lengths(firsts, len(keys))
        indptr = keys.searchsorted(np.arange(shape[0] + 1, dtype=narrow) << bits)
        return cls(indptr, np.bitwise_and(keys, (1 << bits) - 1, dtype=np.intp), counts)

    @classmethod
    def empty(cls, rows: int) -> "CSR":
        return cls(np.zeros(rows + 1, np.intp), *np.zeros((2, 0), np.intp))

    @classmethod
    def stacked(cls, parts: list["CSR"]) -> "CSR":
        sizes, indices, data = map(
            np.concatenate, zip(*((one.sizes, one.indices, one.data) for one in parts), strict=True)
        )
        return cls(np.append(0, sizes.cumsum()), indices, data)

    @staticmethod
    def max_rows(columns: int) -> int:
        """Say how many rows can be counted with keys of 32 bits, which sort three times as fast."""
        return (1 << 31 - columns.bit_length()) - 1

    @property
    def sizes(self) -> Integers:
        """The number of entries in each row."""
        return self.indptr[1:] - self.indptr[:-1]

    @property
    def rows(self) -> Integers:
        """The row of each entry."""
        return np.arange(len(self.indptr) - 1).repeat(self.sizes)

    def __getitem__(self, rows: slice) -> "CSR":
        indptr = self.indptr[rows.start : rows.stop + 1]
        entries = slice(indptr[0], indptr[-1])
        return CSR(indptr - indptr[0], self.indices[entries], self.data[entries])

    def to_scipy(self, width: int) -> Sparse:
        return scipy_csr(self.data, self.indices, self.indptr, width)

    def entries_at(self, rows: Integers, columns: Integers) -> Integers:
        """Give the entries that hold these cells, and -1 for column -1."""
        entries = (self.rows << 32 | self.indices).searchsorted(rows << 32 | columns)
        return np.where(columns < 0, -1, entries)

    def expanded(self, inner: "CSR") -> tuple["CSR", Integers]:
        """Replace each entry with the row of `inner` that it names. Also say which entry each new one was."""
        sizes = inner.sizes.take(self.indices)
        places = ranges(inner.indptr.take(self.indices), sizes)
        indptr = np.concatenate([[0], sizes.cumsum()]).take(self.indptr)
        entries = np.arange(len(sizes)).repeat(sizes)
        return CSR(indptr, inner.indices.take(places), inner.data.take(places)), entries

    def how_many(self, chosen: Flags) -> Floats:
        """Count each row's entries that are chosen."""
        return _row_sums(chosen.astype(np.float32), self.indptr)

    def times(self, values: Floats | Integers, table: Floats) -> Floats:
        """Multiply the matrix, with `values` in place of its data, by a dense table."""
        if table.shape[1] == 1:
            products = table[:, 0].take(self.indices, mode="wrap")
            products *= values
            return _row_sums(products, self.indptr)[:, None]
        # Pad each row to whole blocks, which BLAS multiplies. With 20 labels, `reduceat` takes 70% longer.
        sizes = self.sizes
        indptr = np.append(0, -(-sizes // _BLOCK)).cumsum()
        places = ranges(indptr[:-1] * _BLOCK, sizes)
        indices, padded = np.zeros(indptr[-1] * _BLOCK, np.intp), np.zeros(indptr[-1] * _BLOCK, table.dtype)
        indices[places], padded[places] = self.indices, values
        indices, padded = indices.reshape(-1, _BLOCK), padded.reshape(-1, 1, _BLOCK)
        blocks = np.empty((len(indices), 1, table.shape[1]), table.dtype)
        step = max(1, 8192 // table.shape[1])  # as many as the processor's cache holds
        for start in range(0, len(blocks), step):
            part = slice(start, start + step)
            np.matmul(padded[part], table.take(indices[part], axis=0), out=blocks[part])
        return _row_sums(blocks[:, 0], indptr)


def scipy_csr(data: Floats | Integers, indices: Integers, indptr: Integers, width: int) -> Sparse:
    """Hand a matrix to scipy, for work that repays its import."""
    from scipy import sparse

    parts = data.astype("f4", copy=False), indices.astype("i4", copy=False), indptr.astype("i4")
    return sparse.csr_array(parts, shape=(len(indptr) - 1, width))


def _row_sums(values: Floats, indptr: Integers) -> Floats:
    filled = (indptr[1:] > indptr[:-1]).nonzero()[0]
    if len(filled) == len(indptr) - 1:
        return np.add.reduceat(values, indptr[:-1]).astype(float)
    sums = np.zeros((len(indptr) - 1, *values.shape[1:]))
    sums[filled] = np.add.reduceat(values, indptr.take(filled))
    return sums
