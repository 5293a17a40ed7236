"""Text as the likelihood sees it: X = [common columns, rare columns] · scale / row length."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from newsclf.core.arrays import Flags, Floats, Integers, Sparse
from newsclf.numeric.likelihood import Matrix
from newsclf.numeric.loose import LooseWeights
from newsclf.training.text.design import Block, Design, squared


@dataclass(frozen=True)
class WeightLayout:
    """Where things lie in one fit's weights: a row for each common column, then the rare columns' loose
    weights packed into rows, and last the bias."""

    design: Design
    scores: int
    frequencies: Floats
    """How many of the fit's documents hold each column."""
    loose_columns: Integers
    """For each loose weight, its place among the rare columns."""
    loose_scores: Integers

    @cached_property
    def used(self) -> Flags:
        """Which columns were seen often enough to have a weight."""
        used, words = self.frequencies > self.design.least_count - 1, self.design.pieces.shape[0]
        used[:words] = self.frequencies[:words] > 0
        return used

    def joined(self, common: Floats | float, loose: Floats | float, bias: Floats | float) -> Floats:
        loose_rows = -(-len(self.loose_scores) // self.scores)
        whole = np.zeros((len(self.design.common) + loose_rows + 1, self.scores), np.float32)
        for part, values in zip(self.parts(whole), (common, loose), strict=True):
            part[...] = values
        whole[-1] = bias
        return whole

    def parts(self, weights: Floats) -> tuple[Floats, Floats]:
        """Give views of the common weights and of the loose ones."""
        common = len(self.design.common)
        return weights[:common], weights[common:].ravel()[: len(self.loose_scores)]


@dataclass(frozen=True)
class Lengths:
    """A row's length is √(base + Σ amount² · square), over its terms.

    A word's square is its own plus its pieces', as if no two words shared a piece: that lets scoring fold
    the pieces into the word.
    """

    squares: Floats
    """Each term's, then each piece's, without the lexicon's share."""
    base: float
    lexicon: float
    """What a term of the lexicon adds to its length, for each unit of its rarity."""


@dataclass(frozen=True)
class UnitRows:
    """Some documents, each divided by its length."""

    blocks: list[Block]
    layout: WeightLayout
    lengths: Lengths

    def scores(self, weights: Floats) -> Floats:
        """Multiply by weights that already hold their scale. They are spoilt."""
        common, loose = self.layout.parts(weights)
        self.layout.design.folded(common)
        sums = self._loose.times(loose)
        for block, part in zip(self.blocks, self._by_block(sums), strict=True):
            part += block.common @ common
        sums *= self.shrinkage
        sums += weights[-1]
        return sums

    def meaning_scores(self, meaning: Floats) -> Floats:
        """`meaning` is a coefficient for each of the lexicon's dimensions, and then a bias."""
        sums = self.layout.design.meanings.times([block.amounts for block in self.blocks], meaning[:-1])
        return np.asarray(sums * self.shrinkage + meaning[-1])

    def totals(self, residuals: Floats, weights: Floats) -> Floats:
        """Multiply by the transpose. The product is shaped like the weights."""
        product = np.zeros_like(weights, residuals.dtype)
        common, loose = self.layout.parts(product)
        shrunk = residuals * self.shrinkage
        for block, part in zip(self.blocks, self._by_block(shrunk), strict=True):
            common += np.asarray(block.common.T @ part)
        self.layout.design.gathered(common)
        loose += np.asarray(self._loose.matrix.T @ shrunk.ravel())
        product[-1] = np.einsum("ik->k", residuals)
        return product

    def _by_block(self, rows: Floats) -> list[Floats]:
        return np.split(rows, np.cumsum([len(block.rows) for block in self.blocks[:-1]], dtype=int))

    @cached_property
    def shrinkage(self) -> Floats:
        """One over each row's length."""
        design, lengths = self.layout.design, self.lengths
        squares = lengths.squares[: design.terms] + (lengths.lexicon * design.meanings.rarity) ** 2
        sums = np.concatenate([squared(block.amounts) @ squares for block in self.blocks])
        return np.asarray((sums + lengths.base)[:, None] ** -0.5)

    @cached_property
    def _loose(self) -> LooseWeights:
        layout, rare = self.layout, sparse.vstack([block.rare for block in self.blocks], format="csr")
        return LooseWeights(rare, layout.loose_columns, layout.loose_scores, layout.scores)


@dataclass(frozen=True)
class TextFeatures:
    documents: UnitRows
    scale: Floats
    """Shaped like the weights: with many labels, each has its own scale for a column."""

    @property
    def width(self) -> int:
        return len(self.scale)

    def times(self, weights: Floats) -> Floats:
        return self.documents.scores(weights * self.scale)

    def transposed_times(self, residuals: Floats) -> Floats:
        product = self.documents.totals(residuals, self.scale)
        product *= self.scale
        return product

    def rows(self) -> tuple[Sparse, Floats]:
        """The solvers that ask for this get a design with no rare columns."""
        design, blocks = self.documents.layout.design, self.documents.blocks
        counts = design.spelt_out(sparse.vstack([block.common for block in blocks], format="csr"))
        shrunk: Sparse = counts.multiply(self.documents.shrinkage).tocsr()
        return Matrix(shrunk).rows()[0], self.scale
