"""Terms × scores: every weight while labels are few, and only those that matter once they are many."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from newsclf.core.arrays import Floats, Integers, Sparse, all_below, require
from newsclf.terms.csr import CSR, scipy_csr

MAX_DENSE_SCORES = 24
_KEPT_OF_A_ROW = 8
_WEIGHTS_AT_ONCE = 250_000

Changes = Iterable[tuple[Integers, Floats]]
"""Some terms at a time, each with a row of changes."""


@dataclass(frozen=True, eq=False)
class WeightTable(ABC):
    dense: Floats
    """The rows that have a weight for every score, at the precision of the file."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def times(self, counts: CSR, values: Floats | Integers) -> Floats:
        """Multiply a matrix of counts, with `values` in their place, by the table."""

    @abstractmethod
    def rows(self, terms: Integers) -> Floats:
        """Give all of each term's weights."""

    @abstractmethod
    def column(self, score: int) -> Floats:
        """Give every term's weight for one score."""

    @abstractmethod
    def take(self, terms: Integers) -> Self:
        """Give a table of these terms. Term -1 is a new one, with no weight."""

    @abstractmethod
    def plus(self, parts: Changes) -> Self:
        """Add changes to distinct terms."""

    @abstractmethod
    def plus_cells(self, terms: Integers, scores: Integers, changes: Floats) -> Self:
        """Add each change, exactly, to the one weight that the term and the score beside it name."""

    def columns(self, scores: list[int]) -> "WeightTable":
        """Give a table of these scores."""
        return DenseTable(np.column_stack([self.column(score) for score in scores]))

    def with_column(self, score: int, weights: Floats) -> Self:
        changes = (weights - self.column(score)).astype(np.float32)
        return self.plus_cells(np.arange(len(self)), np.full(len(self), score), changes)

    def sums_for(self, terms: Integers, counts: CSR) -> Changes:
        """Give each of these terms its row of the counts, times the table."""
        for part in in_parts(len(terms), self.dense.shape[1]):
            some = counts[part]
            yield terms[part], self.times(some, some.data)

    def rounded(self) -> Self:
        """Give the table at the precision of a file."""
        return replace(self, dense=_halved(self.dense))

    @cached_property
    def wide(self) -> Floats:
        """The dense rows, in numbers that the processor can add."""
        return self.dense.astype(np.promote_types(self.dense.dtype, np.float32), copy=False)


@dataclass(frozen=True, eq=False)
class DenseTable(WeightTable):
    def check(self) -> None:
        require(self.dense.ndim == 2)

    def __len__(self) -> int:
        return len(self.dense)

    def times(self, counts: CSR, values: Floats | Integers) -> Floats:
        return counts.times(values, self.wide)

    def rows(self, terms: Integers) -> Floats:
        return self.wide[terms]

    def column(self, score: int) -> Floats:
        return self.wide[:, score]

    def take(self, terms: Integers) -> Self:
        return replace(self, dense=np.pad(self.dense, ((0, 1), (0, 0))).take(terms, axis=0))

    def plus(self, parts: Changes) -> Self:
        dense = self.wide.copy()
        for terms, changes in parts:
            dense[terms] += changes
        return replace(self, dense=dense)

    def plus_cells(self, terms: Integers, scores: Integers, changes: Floats) -> Self:
        dense = self.wide.copy()
        dense[terms, scores] += changes
        return replace(self, dense=dense)


@dataclass(frozen=True, eq=False)
class SparseTable(WeightTable):
    """A common term has a dense row, and a rare one a few weights. Its size repays the import of scipy."""

    places: Integers
    """Each term's dense row, or -1."""
    sizes: Integers
    """How many of the sparse weights each term has."""
    scores: Integers
    sparse: Floats

    @classmethod
    def of(cls, dense: Floats, places: Integers, sparse: Sparse) -> Self:
        return cls(
            dense,
            places.astype(np.int32),
            np.diff(sparse.indptr),
            sparse.indices.astype(np.int16),
            sparse.data,
        )

    def check(self) -> None:
        require(self.dense.ndim == 2 and self.places.shape == self.sizes.shape == (len(self),))
        require(self.scores.shape == self.sparse.shape == (self.sizes.sum(),) and (self.sizes >= 0).all())
        require(all_below(self.places + 1, len(self.dense) + 1), all_below(self.scores, self.dense.shape[1]))

    def __len__(self) -> int:
        return len(self.places)

    def times(self, counts: CSR, values: Floats | Integers) -> Floats:
        places = self.places.take(counts.indices)
        common = (places >= 0).nonzero()[0]
        indptr = common.searchsorted(counts.indptr)
        sums = scipy_csr(values.take(common), places.take(common), indptr, len(self.dense)) @ self.wide
        # Each document's sparse weights, one term after another: making that dense adds them up.
        sparse = self._matrix[counts.indices]
        sparse.data *= values.repeat(np.diff(sparse.indptr))
        by_document = sparse.indptr.take(counts.indptr)
        sums += scipy_csr(sparse.data, sparse.indices, by_document, sums.shape[1]).toarray()
        return np.asarray(sums)

    def rows(self, terms: Integers) -> Floats:
        places, rows = self.places.take(terms), self._matrix[terms].toarray()
        rows[places >= 0] += self.wide[places[places >= 0]]
        return np.asarray(rows)

    def column(self, score: int) -> Floats:
        dense = np.append(self.wide[:, score], 0).take(self.places)
        return np.asarray(dense + self._matrix[:, [score]].toarray()[:, 0])

    def take(self, terms: Integers) -> Self:
        padded = scipy_csr(self.sparse, self.scores, np.cumsum(np.pad(self.sizes, 1)), self.dense.shape[1])
        places = np.append(self.places, -1).take(terms)
        is_dense = places >= 0
        new_places = np.where(is_dense, is_dense.cumsum() - 1, -1)
        return self.of(self.dense[places[is_dense]], new_places, padded[terms])

    def columns(self, scores: list[int]) -> WeightTable:
        if len(scores) <= MAX_DENSE_SCORES:
            return super().columns(scores)
        return self.of(self.dense[:, scores], self.places, self._matrix[:, scores])

    def plus(self, parts: Changes) -> Self:
        """A term with no dense row takes only the largest of its changes."""
        dense, kept = self.wide.copy(), []
        for terms, changes in parts:
            places = self.places.take(terms)
            dense[places[places >= 0]] += changes[places >= 0]
            kept.append(_largest(terms[places < 0], changes[places < 0]))
        added = _gathered(kept, self._matrix.shape)
        return self.of(dense, self.places, self._matrix + added)

    def plus_cells(self, terms: Integers, scores: Integers, changes: Floats) -> Self:
        added = _gathered([(changes, terms, scores)], self._matrix.shape)
        return self.of(self.dense, self.places, self._matrix + added)

    def rounded(self) -> Self:
        return replace(self, dense=_halved(self.dense), sparse=_halved(self.sparse))

    @cached_property
    def _matrix(self) -> Sparse:
        return scipy_csr(self.sparse, self.scores, np.append(0, self.sizes.cumsum()), self.dense.shape[1])


def in_parts(terms: int, scores: int) -> list[slice]:
    """Divide terms into one run or more, whose dense rows stay in the processor's cache."""
    step = _WEIGHTS_AT_ONCE // scores + 1
    return [slice(start, min(start + step, terms)) for start in range(0, terms + 1, step)]


def _largest(terms: Integers, changes: Floats) -> tuple[Floats, Integers, Integers]:
    """Give each term's largest changes, with the term and the score of each."""
    sizes = np.abs(changes)
    rows, scores = (sizes > np.sort(sizes)[:, -_KEPT_OF_A_ROW - 1, None]).nonzero()
    return changes[rows, scores].astype(np.float32), terms[rows].astype(np.int32), scores.astype(np.int32)


def _gathered(parts: list[tuple[Floats, Integers, Integers]], shape: tuple[int, int]) -> Sparse:
    """Make a matrix of such changes. The list is emptied, as it is the larger of the two."""
    from scipy.sparse import csr_array

    changes, terms, scores = map(np.concatenate, zip(*parts, strict=True))
    parts.clear()
    return csr_array((changes, (terms, scores)), shape)


def _halved(weights: Floats) -> Floats:
    return weights.astype(np.float16 if np.abs(weights).max(initial=0) < 10_000 else np.float32)
