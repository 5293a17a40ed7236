"""Terms × scores: every weight while labels are few, and only those that matter once they are many."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from newsclf.core.arrays import Floats, Integers, Sparse
from newsclf.core.checks import all_below, require
from newsclf.terms.tally import Tally, compressed

MOST_DENSE_SCORES = 24
_KEPT_OF_A_ROW = 8
_WEIGHTS_AT_ONCE = 250_000

Changes = Iterable[tuple[Integers, Floats]]
"""Some terms at a time, each with a row of changes."""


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

    def sums_for(self, terms: Integers, tally: Tally) -> Changes:
        """Give each of these terms its row of the counts, times the table."""
        for part in in_parts(len(terms), self.full.shape[1]):
            some = tally.rows_in(part)
            yield terms[part], self.times(some, some.counts)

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

    def rows(self, terms: Integers) -> Floats:
        return self.wide[terms]

    def column(self, score: int) -> Floats:
        return self.wide[:, score]

    def take(self, terms: Integers) -> Self:
        return replace(self, full=np.pad(self.full, ((0, 1), (0, 0))).take(terms, axis=0))

    def plus(self, parts: Changes) -> Self:
        full = self.wide.copy()
        for terms, changes in parts:
            full[terms] += changes
        return replace(self, full=full)

    def plus_cells(self, terms: Integers, scores: Integers, changes: Floats) -> Self:
        full = self.wide.copy()
        full[terms, scores] += changes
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
        places = self.places.take(tally.columns)
        common = (places >= 0).nonzero()[0]
        bounds = common.searchsorted(tally.bounds)
        sums = compressed(factors.take(common), places.take(common), bounds, len(self.full)) @ self.wide
        # Each document's loose weights, one term after another: making that dense adds them up.
        loose = self._matrix[tally.columns]
        loose.data *= factors.repeat(np.diff(loose.indptr))
        sums += compressed(
            loose.data, loose.indices, loose.indptr.take(tally.bounds), sums.shape[1]
        ).toarray()
        return np.asarray(sums)

    def rows(self, terms: Integers) -> Floats:
        places, rows = self.places.take(terms), self._matrix[terms].toarray()
        rows[places >= 0] += self.wide[places[places >= 0]]
        return np.asarray(rows)

    def column(self, score: int) -> Floats:
        full = np.append(self.wide[:, score], 0).take(self.places)
        return np.asarray(full + self._matrix[:, [score]].toarray()[:, 0])

    def take(self, terms: Integers) -> Self:
        padded = compressed(self.loose, self.scores, np.cumsum(np.pad(self.sizes, 1)), self.full.shape[1])
        places = np.append(self.places, -1).take(terms)
        is_full = places >= 0
        return self.of(self.full[places[is_full]], np.where(is_full, is_full.cumsum() - 1, -1), padded[terms])

    def plus(self, parts: Changes) -> Self:
        """A term with no full row takes only the largest of its changes."""
        full, kept = self.wide.copy(), []
        for terms, changes in parts:
            places = self.places.take(terms)
            full[places[places >= 0]] += changes[places >= 0]
            kept.append(_largest(terms[places < 0], changes[places < 0]))
        added = _gathered(kept, self._matrix.shape)
        return self.of(full, self.places, self._matrix + added)

    def plus_cells(self, terms: Integers, scores: Integers, changes: Floats) -> Self:
        added = _gathered([(changes, terms, scores)], self._matrix.shape)
        return self.of(self.full, self.places, self._matrix + added)

    def rounded(self) -> Self:
        return replace(self, full=_halved(self.full), loose=_halved(self.loose))

    @cached_property
    def _matrix(self) -> Sparse:
        return compressed(self.loose, self.scores, np.append(0, self.sizes.cumsum()), self.full.shape[1])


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
    from scipy import sparse

    changes, terms, scores = map(np.concatenate, zip(*parts, strict=True))
    parts.clear()
    return sparse.csr_array((changes, (terms, scores)), shape)


def _halved(weights: Floats) -> Floats:
    return weights.astype(np.float16 if np.abs(weights).max(initial=0) < 10_000 else np.float32)
