"""The design matrix of text, left unscaled so that the fits of all the folds share one copy.

Its columns are the terms, then the pieces. A common column has a weight for every label. With many labels, a
rare column has one only for the labels whose documents hold it, so the weights grow with the data alone.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from newsclf.core.arrays import Flags, Floats, Integers, Sparse
from newsclf.terms.runs import ranges
from newsclf.terms.vectorizer import Pieces
from newsclf.training.examples import Examples
from newsclf.training.text.meanings import Meanings

_SAMPLED_OF_A_BLOCK, _LEAST_OF_A_LABEL = 4000, 40


@dataclass(frozen=True)
class Sample:
    """Enough of a block's documents to fit the few hundred coefficients of their meanings."""

    places: Integers
    weights: Floats
    """How many documents each stands for."""
    meanings: Floats

    @classmethod
    def of(cls, examples: Examples, meanings: Meanings, rows: Integers, amounts: Sparse) -> "Sample":
        """Take the first so many of each label, so a rare one keeps all. The folds' order is by a hash."""
        strata = examples.strata[rows]
        order, sizes = np.argsort(strata, kind="stable"), np.bincount(strata)
        kept = np.minimum(sizes, max(_SAMPLED_OF_A_BLOCK // len(sizes), _LEAST_OF_A_LABEL))
        places = np.sort(order[ranges(sizes.cumsum() - sizes, kept)])
        weights = (sizes / np.maximum(kept, 1)).astype(np.float32)[strata[places]]
        if examples.weights is not None:
            weights *= examples.weights[rows[places]]
        return cls(places, weights, meanings.of(amounts[places]))


@dataclass(frozen=True)
class Block:
    """Some of the examples."""

    rows: Integers
    amounts: Sparse
    """Documents × terms."""
    common: Sparse
    rare: Sparse
    sample: Sample
    common_holders: Sparse
    """Labels, then all × columns: how many of these documents hold the column."""
    rare_holders: Sparse


@dataclass(frozen=True)
class Design:
    examples: Examples
    piece_names: list[str]
    pieces: Sparse
    """Words × pieces."""
    meanings: Meanings
    is_common: Flags
    least_count: int
    """A pair or a piece that fewer of a fit's documents hold has no weight."""

    @classmethod
    def of(
        cls,
        examples: Examples,
        pieces: Pieces,
        meanings: Meanings,
        frequencies: Integers,
        common_from: int,
        least_count: int,
    ) -> "Design":
        """`frequencies` says how many documents hold each term."""
        holders = np.append(frequencies, pieces.counts.T @ frequencies[: pieces.counts.shape[0]])
        return cls(examples, *pieces, meanings, holders >= common_from, least_count)

    @property
    def terms(self) -> int:
        return len(self.is_common) - self.pieces.shape[1]

    @cached_property
    def common(self) -> Integers:
        return np.flatnonzero(self.is_common)

    @cached_property
    def rare(self) -> Integers:
        return np.flatnonzero(~self.is_common)

    def block(self, rows: Integers, amounts: Sparse, sample: Sample) -> Block:
        common, rare = self._divided(amounts)
        members = sparse.csr_array(
            np.vstack([self.examples.members[rows].T, np.ones(len(rows), np.bool_)]), dtype=np.float32
        )
        if self.examples.weights is not None:
            members.data *= self.examples.weights[rows][members.indices]
        holders = (sparse.csr_array(members @ presence(part)) for part in (common, rare))
        return Block(rows, amounts, common, rare, sample, *holders)

    def folded(self, weights: Floats) -> Floats:
        """Add each piece's weight to those of the common words that hold it, in place."""
        words, pieces = self._common_pieces.shape
        weights[:words] += self._common_pieces @ weights[len(weights) - pieces :]
        return weights

    def gathered(self, totals: Floats) -> Floats:
        """The transpose of that: add each common word's total to those of its pieces, in place."""
        words, pieces = self._common_pieces.shape
        totals[len(totals) - pieces :] += self._common_pieces.T @ totals[:words]
        return totals

    def spelt_out(self, common: Sparse) -> Sparse:
        """Give the common words' pieces columns of their own."""
        words, pieces = self._common_pieces.shape
        own = common[:, :words] @ self._common_pieces
        return sparse.hstack([common[:, : common.shape[1] - pieces], own], format="csr")

    @cached_property
    def _common_pieces(self) -> Sparse:
        """A common word's pieces are common too. Their columns stay empty, as `folded` does their work."""
        return self.pieces[self.is_common[: self.pieces.shape[0]]][:, self.is_common[self.terms :]]

    def _divided(self, amounts: Sparse) -> tuple[Sparse, Sparse]:
        documents, words = amounts.shape[0], self.pieces.shape[0]
        if not len(self.rare):
            wider = sparse.csr_array(
                (amounts.data, amounts.indices, amounts.indptr), (documents, len(self.common))
            )
            return wider, sparse.csr_array(np.zeros((documents, 0), np.float32))
        rare_words = self.rare[self.rare < words]
        columns = sparse.hstack([amounts, amounts[:, rare_words] @ self.pieces[rare_words]], format="csr")
        return columns[:, self.common], columns[:, self.rare]


def common_holders(blocks: list[Block]) -> Floats:
    """Give the common columns × labels, then all."""
    total: Floats = blocks[0].common_holders.T.toarray(order="C")
    for block in blocks[1:]:
        total += block.common_holders.T.toarray(order="C")
    return total


def squared(block: Sparse) -> Sparse:
    """scipy's own `power` tidies the matrix in place first, which is unsafe while threads share it."""
    return sparse.csr_array((block.data**2, block.indices, block.indptr), shape=block.shape)


def presence(block: Sparse) -> Sparse:
    return sparse.csr_array((np.ones_like(block.data), block.indices, block.indptr), shape=block.shape)
