"""Terms × scores: every weight while labels are few, and only those that matter once they are many."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from newsclf.core.arrays import Floats, Integers, Sparse
from newsclf.core.checks import all_below, require
from newsclf.terms.tally import Tally

MOST_DENSE_SCORES = 24
_KEPT_OF_A_ROW = 12
_WEIGHTS_AT_ONCE = 2_000_000


@dataclass(frozen=True, eq=False)
class WeightTable(ABC):
    full: Floats
    """The rows that have a weight for every score, at the precision of the file."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def times(self, tally: Tally, factors: Floats | Integers) -> Floats:
        """Multiply a matrix of counts, with `factors` in their place, by the table."""

    @abstractmethod
    def cells(self, terms: Integers, scores: Integers) -> Floats:
        """Give each term's weight for the score beside it."""

    @abstractmethod
    def take(self, terms: Integers) -> Self:
        """Give a table of these terms. Term -1 is a new one, with no weight."""

    @abstractmethod
    def plus(self, terms: Integers, changes: Floats) -> Self:
        """Add a row of changes to each of these distinct terms."""

    def column(self, score: int) -> Floats:
        return self.cells(np.arange(len(self)), np.full(len(self), score))

    def rounded(self) -> Self:
        """Give the table at the precision of a file, so that a saved model scores as this one does."""
        return replace(self, full=_halved(self.full))

    @cached_property
    def wide(self) -> Floats:
        """The full rows, in numbers that the processor can add."""
        return self.full.astype(np.promote_types(self.full.dtype, np.float32), copy=False)


@dataclass(frozen=True, eq=False)
class DenseTable(WeightTable):
    def check(self) -> None:
        require(self.full.ndim == 2)

    def __len__(self) -> int:
        return len(self.full)

    def times(self, tally: Tally, factors: Floats | Integers) -> Floats:
        return tally.times(factors, self.wide)

    def cells(self, terms: Integers, scores: Integers) -> Floats:
        return self.wide[terms, scores]

    def take(self, terms: Integers) -> Self:
        return replace(self, full=np.pad(self.full, ((0, 1), (0, 0))).take(terms, axis=0))

    def plus(self, terms: Integers, changes: Floats) -> Self:
        full = self.wide.copy()
        full[terms] += changes
        return replace(self, full=full)


@dataclass(frozen=True, eq=False)
class SparseTable(WeightTable):
    """A common term has a full row, and a rare one a few weights. Its size repays the import of scipy."""

    places: Integers
    """Each term's full row, or -1."""
    sizes: Integers
    """How many of the loose weights each term has."""
    scores: Integers
    loose: Floats

    @classmethod
    def of(cls, full: Floats, places: Integers, loose: Sparse) -> Self:
        return cls(
            full, places.astype(np.int32), np.diff(loose.indptr), loose.indices.astype(np.int16), loose.data
        )

    def check(self) -> None:
        require(self.full.ndim == 2 and self.places.shape == self.sizes.shape == (len(self),))
        require(self.scores.shape == self.loose.shape == (self.sizes.sum(),) and (self.sizes >= 0).all())
        require(all_below(self.places + 1, len(self.full) + 1) and all_below(self.scores, self.full.shape[1]))

    def __len__(self) -> int:
        return len(self.places)

    def times(self, tally: Tally, factors: Floats | Integers) -> Floats:
        counts = _compressed(factors, tally.columns, tally.bounds, len(self))
        places = self.places.take(tally.columns)
        is_full = places >= 0
        bounds = np.append(0, is_full.cumsum()).take(tally.bounds)
        sums = _compressed(factors[is_full], places[is_full], bounds, len(self.full)) @ self.wide
        sums += (counts @ self._matrix).toarray()
        return np.asarray(sums)

    def cells(self, terms: Integers, scores: Integers) -> Floats:
        places = self.places.take(terms)
        weights = np.asarray(self._matrix[terms, scores]) if len(terms) else np.zeros(0, np.float32)
        weights[places >= 0] += self.wide[places[places >= 0], scores[places >= 0]]
        return weights

    def take(self, terms: Integers) -> Self:
        matrix = self._matrix
        padded = _compressed(
            matrix.data, matrix.indices, np.append(matrix.indptr, matrix.nnz), matrix.shape[1]
        )
        places = np.append(self.places, -1).take(terms)
        is_full = places >= 0
        return self.of(self.full[places[is_full]], np.where(is_full, is_full.cumsum() - 1, -1), padded[terms])

    def plus(self, terms: Integers, changes: Floats) -> Self:
        """A term with no full row takes only the largest of its changes."""
        from scipy import sparse

        places, full = self.places.take(terms), self.wide.copy()
        full[places[places >= 0]] += changes[places >= 0]
        terms, changes = terms[places < 0], changes[places < 0]
        scores = np.argpartition(-np.abs(changes), _KEPT_OF_A_ROW, axis=1)[:, :_KEPT_OF_A_ROW]
        cells = terms.repeat(_KEPT_OF_A_ROW), scores.ravel()
        added = sparse.csr_array((np.take_along_axis(changes, scores, 1).ravel(), cells), self._matrix.shape)
        return self.of(full, self.places, self._matrix + added.astype(np.float32))

    def rounded(self) -> Self:
        return replace(self, full=_halved(self.full), loose=_halved(self.loose))

    @cached_property
    def _matrix(self) -> Sparse:
        return _compressed(self.loose, self.scores, np.append(0, self.sizes.cumsum()), self.full.shape[1])


def in_parts(terms: int, scores: int) -> list[Integers]:
    """Divide terms into runs whose dense rows take little memory."""
    return np.array_split(np.arange(terms), terms * scores // _WEIGHTS_AT_ONCE + 1)


def _compressed(values: Floats | Integers, columns: Integers, bounds: Integers, width: int) -> Sparse:
    from scipy import sparse

    parts = (
        values.astype(np.float32, copy=False),
        columns.astype(np.int32, copy=False),
        bounds.astype(np.int32),
    )
    return sparse.csr_array(parts, shape=(len(bounds) - 1, width))


def _halved(weights: Floats) -> Floats:
    return weights.astype(np.float16 if np.abs(weights).max(initial=0) < 10_000 else np.float32)
