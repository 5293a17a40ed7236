"""Text as the likelihood sees it, X = tf · scale / the row's norm, and the linear models of that."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil
from typing import Any

import numpy as np
from scipy.sparse import vstack

from newsclf.core.arrays import Flags, Floats, Integers, Sparse
from newsclf.numeric.ascent import Solution
from newsclf.numeric.likelihood import Matrix
from newsclf.numeric.sparse_weights import SparseWeights
from newsclf.training.text.design import Block, Design, squared


@dataclass(frozen=True)
class BaseModel:
    """score = (tf · term weights + embedding · its weights) / the row's norm, plus each last row, the bias.

    Features that are no sum over terms, such as an encoder's, need a place in `Block` for their values, a
    field here for their weights, and a product in `Rows.scores`. `collapse` then gives a subclass of
    `TextScorer` that adds their score, so that its terms can still be explained and corrected.
    """

    term_weights: Floats | None = None
    """Packed as the fit's `Layout` says."""
    embedding_weights: Floats | None = None
    """The lexicon's dimensions × scores."""
    solution: Solution | None = None
    """How the ascent went, for `inspect` and `plot`."""

    @classmethod
    def blended(cls, models: Sequence["BaseModel"], weights: Floats) -> "BaseModel":
        totals: dict[str, Any] = {}
        for model, weight in zip(models, weights.tolist(), strict=True):
            for name, own in vars(model).items():
                if isinstance(own, np.ndarray):
                    totals[name] = totals.get(name, 0) + weight * own
        return cls(**totals)


@dataclass(frozen=True)
class Layout:
    """How one fit packs its weights, one for each column and score, into an array of rows × scores.

    Each common column has a dense row. The rare columns' sparse weights follow, end to end, and the last row
    is the bias. So with up to four labels, where no column is rare, this is simply (columns + 1) × scores.
    With 6 labels, 100 common columns and 60 sparse weights, it is (100 + 10 + 1) × 6. Build such arrays
    with `by_column`, `by_score` and `Rows.transposed_times`, and they are right in both cases.
    """

    design: Design
    n_scores: int
    """One for two labels, or else one for each."""
    df: Floats
    """How many of the fit's documents hold each column."""
    sparse_columns: Integers
    """For each sparse weight, its place among the rare columns."""
    sparse_scores: Integers

    @cached_property
    def used(self) -> Flags:
        """Which columns were seen often enough to have a weight."""
        used, words = self.df > self.design.min_df - 1, self.design.n_words
        used[:words] = self.df[:words] > 0
        return used

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.design.common) + ceil(len(self.sparse_scores) / self.n_scores) + 1, self.n_scores

    def pack(self, dense: Floats | float, sparse: Floats | float, bias: Floats | float = 0) -> Floats:
        packed = np.empty(self.shape, np.float32)
        packed[-2:] = bias  # and the spare end of the last sparse row, which no column uses
        for part, values in zip(self.unpack(packed), (dense, sparse), strict=True):
            part[...] = values
        return packed

    def unpack(self, weights: Floats) -> tuple[Floats, Floats]:
        """Give views of the dense weights and of the sparse ones."""
        dense = len(self.design.common)
        return weights[:dense], weights[dense:].ravel()[: len(self.sparse_scores)]

    def by_column(self, values: Floats, bias: float = 0) -> Floats:
        """Give each weight the value of its column."""
        return self.pack(
            values[self.design.common, None], values[self.design.rare][self.sparse_columns], bias
        )

    def by_score(self, values: Floats) -> Floats:
        return self.pack(values, values[self.sparse_scores], values)

    def column_sums(self, packed: Floats) -> Floats:
        (dense, sparse), sums = self.unpack(packed), np.empty_like(self.df)
        sums[self.design.common] = np.einsum("ik->i", dense)
        sums[self.design.rare] = np.bincount(self.sparse_columns, sparse, len(self.design.rare))
        return sums


@dataclass(frozen=True)
class Norms:
    """A row's norm is √(base + Σ tf² · (square + (lexicon · SIF weight)²)), over its terms.

    A word's square is its own plus its n-grams', as if no two words shared one. That lets scoring treat
    the n-grams as part of the word.
    """

    squares: Floats
    """Of each column."""
    lexicon: float
    base: float


@dataclass(frozen=True)
class Rows:
    """X for some documents: their tf, each row divided by its norm."""

    blocks: list[Block]
    layout: Layout
    norms: Norms

    @cached_property
    def indices(self) -> Integers:
        """Their places among all the examples."""
        return np.concatenate([block.rows for block in self.blocks])

    @cached_property
    def inverse_norms(self) -> Floats:
        design, norms = self.layout.design, self.norms
        squares = norms.squares[: design.n_terms] + (norms.lexicon * design.embeddings.sif) ** 2
        sums = np.concatenate([squared(block.tf) @ squares for block in self.blocks])
        return np.asarray((sums + norms.base)[:, None] ** -0.5)

    def scores(self, model: BaseModel) -> Floats:
        scores = np.zeros((len(self.indices), self.layout.n_scores), np.float32)
        if model.term_weights is not None:
            scores += self.times(model.term_weights.copy())
        if model.embedding_weights is not None:
            sums = self.layout.design.embeddings.times(
                [block.tf for block in self.blocks], model.embedding_weights[:-1]
            )
            scores += sums * self.inverse_norms + model.embedding_weights[-1]
        return scores

    def times(self, weights: Floats) -> Floats:
        """Give X · weights + bias, as documents × scores. The packed weights are overwritten."""
        dense, sparse = self.layout.unpack(weights)
        self.layout.design.ngrams_to_words(dense)
        sums = self._sparse.times(sparse)
        for block, part in zip(self.blocks, self._by_block(sums), strict=True):
            part += block.common @ dense
        sums *= self.inverse_norms
        sums += weights[-1]
        return sums

    def transposed_times(self, residuals: Floats) -> Floats:
        """Give Xᵀ · (documents × scores), packed."""
        normalized, product = residuals * self.inverse_norms, np.zeros(self.layout.shape, residuals.dtype)
        dense, sparse = self.layout.unpack(product)
        sparse += self._sparse.transposed_times(normalized)[:-1, 0]
        for block, part in zip(self.blocks, self._by_block(normalized), strict=True):
            dense += np.asarray(block.common.T @ part)
        self.layout.design.words_to_ngrams(dense)
        product[-1] = np.einsum("ik->k", residuals)
        return product

    def _by_block(self, rows: Floats) -> list[Floats]:
        return np.split(rows, np.cumsum([len(block.rows) for block in self.blocks[:-1]], dtype=int))

    @cached_property
    def _sparse(self) -> SparseWeights:
        layout, values = self.layout, vstack([block.rare for block in self.blocks], format="csr")
        return SparseWeights(values, layout.sparse_columns, layout.sparse_scores, layout.n_scores)


@dataclass(frozen=True)
class ScaledRows:
    """The `Features` of a fit to the terms. With many labels, each has its own scale for a column."""

    unscaled: Rows
    scale: Floats

    def shape(self, scores: int) -> tuple[int, int]:
        return self.unscaled.layout.shape

    def times(self, weights: Floats) -> Floats:
        return self.unscaled.times(weights * self.scale)

    def transposed_times(self, residuals: Floats) -> Floats:
        product = self.unscaled.transposed_times(residuals)
        product *= self.scale
        return product

    def rows(self) -> tuple[Sparse, Floats]:
        """The solvers that ask for this get a design with no rare columns."""
        design, blocks = self.unscaled.layout.design, self.unscaled.blocks
        counts = design.with_ngrams(vstack([block.common for block in blocks], format="csr"))
        normalized: Sparse = counts.multiply(self.unscaled.inverse_norms).tocsr()
        return Matrix(normalized).rows()[0], self.scale
