"""Scales each term by how rare it is and by how well it tells the labels apart."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from newsclf.core.arrays import Flags, Floats, Sparse

_SMOOTHING = 0.5
_FLOOR = 0.75
_PIECE_SCALE = 0.8
_BASE = 0.1
_BIAS_COLUMN = 0.1  # about as large as a term's share of a unit row, which keeps the ascent well conditioned


def rarity(frequencies: Floats, documents: float) -> Floats:
    """The inverse document frequency."""
    idf: Floats = np.log((1 + documents) / (1 + np.minimum(frequencies, documents)), dtype=np.float32)
    return idf + 1


def log_count_ratios(inside: Floats, frequencies: Floats, shares: Floats) -> Floats:
    """Naive Bayes' weights: how much likelier each term is with a label than without it.

    Smoothing follows the labels' shares, so that a term never seen leans to no label.
    """
    outside = np.maximum(frequencies[:, None] - inside, 0)
    ratios: Floats = np.log((inside / shares + _SMOOTHING) / (outside / (1 - shares) + _SMOOTHING))
    return ratios


@dataclass(frozen=True)
class ScaledCounts:
    """The features of text, left unmultiplied so that all folds share one copy of the counts:

        X = [amounts, amounts · pieces] · scale / row length

    With many labels, each has its own scale for a term. A word's squared length is its own plus its
    pieces', as if no two words shared a piece: that lets scoring fold the pieces into the word.
    """

    blocks: list[Sparse]
    pieces: Sparse
    scale: Floats
    """Terms, then pieces, then the bias × scores."""
    squares: Floats
    """Each term's squared length, then each piece's."""
    base: float

    @classmethod
    def plain(cls, blocks: list[Sparse], pieces: Sparse) -> "ScaledCounts":
        width = blocks[0].shape[1] + pieces.shape[1]
        scale = np.ones((width + 1, 1))
        scale[0] = 0  # the edge is in every document once, and the bias already is that column
        return cls(blocks, pieces, scale, np.zeros(width), 1.0)

    @classmethod
    def scaled(
        cls,
        blocks: list[Sparse],
        pieces: Sparse,
        idf: Floats,
        ratios: Floats,
        used: Flags,
    ) -> "ScaledCounts":
        terms, words = blocks[0].shape[1], pieces.shape[0]
        scale = np.empty((len(ratios) + 1, ratios.shape[1]), np.float32)
        np.multiply(np.abs(ratios) + _FLOOR, (idf * used)[:, None], out=scale[:-1])
        scale[terms:] *= _PIECE_SCALE
        squares = np.square(scale[:-1]).mean(axis=1)
        squares[:words] += squared(pieces) @ squares[terms:]
        # A typical document gets length 1, which keeps every stored number in range of 16 bits.
        typical = float(np.median(squared(blocks[0]) @ squares[:terms])) or 1.0
        scale /= typical**0.5
        scale[-1] = _BIAS_COLUMN
        return cls(blocks, pieces, scale, squares / typical, _BASE)

    @property
    def width(self) -> int:
        return len(self.scale)

    @property
    def terms(self) -> int:
        return self.blocks[0].shape[1]

    def folded(self, weights: Floats) -> Floats:
        """Add each piece's weight to those of the words that hold it, in place."""
        weights[: self.pieces.shape[0]] += self.pieces @ weights[self.terms : -1]
        return weights

    def scores(self, folded: Floats) -> Floats:
        sums = np.concatenate([block @ folded[: self.terms] for block in self.blocks])
        scores: Floats = sums * self._row_scale + folded[-1]
        return scores

    def times(self, weights: Floats) -> Floats:
        return self.scores(self.folded(weights * self.scale))

    def transposed_times(self, residuals: Floats) -> Floats:
        parts = np.split(
            residuals * self._row_scale, np.cumsum([block.shape[0] for block in self.blocks])[:-1]
        )
        totals = np.asarray(self.blocks[0].T @ parts[0])
        for block, part in zip(self.blocks[1:], parts[1:], strict=True):
            totals += np.asarray(block.T @ part)
        product = np.empty((self.width, residuals.shape[1]), residuals.dtype)
        product[self.terms : -1] = self.pieces.T @ totals[: self.pieces.shape[0]]
        product[-1] = residuals.sum(axis=0)
        product[self.terms :] *= self.scale[self.terms :]
        np.multiply(totals, self.scale[: self.terms], out=product[: self.terms])
        return product

    def rows(self) -> tuple[Sparse, Floats]:
        amounts: Sparse = sparse.vstack(self.blocks).multiply(self._row_scale).tocsr()
        columns = [
            amounts,
            amounts[:, : self.pieces.shape[0]] @ self.pieces,
            sparse.csr_array(np.ones((amounts.shape[0], 1))),
        ]
        return sparse.hstack(columns, format="csr", dtype=np.float64), self.scale

    @cached_property
    def _row_scale(self) -> Floats:
        squares = [squared(block) @ self.squares[: self.terms] for block in self.blocks]
        scales: Floats = (np.concatenate(squares) + self.base)[:, None] ** -0.5
        return scales


def squared(block: Sparse) -> Sparse:
    """scipy's own `power` tidies the matrix in place first, which is unsafe while threads share it."""
    return sparse.csr_array((block.data**2, block.indices, block.indptr), shape=block.shape)


def presence(block: Sparse) -> Sparse:
    return sparse.csr_array((np.ones_like(block.data), block.indices, block.indptr), shape=block.shape)
