"""The design matrix of text, left unscaled so that the fits of all the folds share one copy.

Its columns are the terms (words, then bigrams), and then the character n-grams. Column 0 is the boundary
token, which starts and ends every document. A common column has a weight for every label. With many labels,
a rare column has sparse weights: one only for each label of its own documents.

A document's n-grams are its words times a matrix of words × n-grams. For the common words, which are most
of any text, that product is never made: the n-grams' weights are added to the words' instead.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, hstack

from newsclf.core.arrays import Flags, Floats, Integers, Sparse
from newsclf.terms.vocabulary import Vocabulary
from newsclf.training.examples import Examples
from newsclf.training.text.embeddings import Embeddings, Sample


@dataclass(frozen=True)
class Block:
    """Some rows of the design matrix: a fold, or part of a large one."""

    rows: Integers
    tf: Sparse
    """Documents × terms."""
    common: Sparse
    rare: Sparse
    """The same counts, divided into the common columns and the rare ones."""
    common_df: Sparse
    rare_df: Sparse
    """Document frequencies: a row for each label and a last for all, × those columns."""
    sample: Sample


@dataclass(frozen=True)
class Design:
    examples: Examples
    vocabulary: Vocabulary
    char_ngrams: Sparse
    """Words × character n-grams."""
    embeddings: Embeddings
    is_common: Flags
    min_df: int
    """A bigram or an n-gram that fewer of a fit's documents hold has no weight."""
    cost: int
    """Of one pass over the whole corpus, in multiplications."""

    @property
    def n_words(self) -> int:
        return len(self.vocabulary.words)

    @property
    def n_terms(self) -> int:
        return len(self.vocabulary)

    @cached_property
    def is_term(self) -> Flags:
        return np.arange(len(self.is_common)) < self.n_terms

    @cached_property
    def common(self) -> Integers:
        return np.flatnonzero(self.is_common)

    @cached_property
    def rare(self) -> Integers:
        return np.flatnonzero(~self.is_common)

    def block(self, rows: Integers, tf: Sparse) -> Block:
        examples, parts = self.examples, self._divided(tf)
        members = csr_array(np.vstack([examples.members[rows].T, np.ones(len(rows), bool)]), dtype=np.float32)
        if examples.weights is not None:
            members.data *= examples.weights[rows][members.indices]
        common_df, rare_df = (csr_array(members @ binarized(part)) for part in parts)
        return Block(rows, tf, *parts, common_df, rare_df, self.embeddings.sample(examples, rows, tf))

    def ngrams_to_words(self, weights: Floats) -> Floats:
        """Add each n-gram's weight to those of the common words that hold it, in place."""
        words, ngrams = self._common_ngrams.shape
        weights[:words] += self._common_ngrams @ weights[len(weights) - ngrams :]
        return weights

    def words_to_ngrams(self, totals: Floats) -> Floats:
        """The transpose of that: add each common word's total to those of its n-grams, in place."""
        words, ngrams = self._common_ngrams.shape
        totals[len(totals) - ngrams :] += self._common_ngrams.T @ totals[:words]
        return totals

    def with_ngrams(self, common: Sparse) -> Sparse:
        """Fill in the n-grams' columns after all, for a solver that takes a row at a time."""
        words, ngrams = self._common_ngrams.shape
        own = common[:, :words] @ self._common_ngrams
        return hstack([common[:, : common.shape[1] - ngrams], own], format="csr")

    @cached_property
    def _common_ngrams(self) -> Sparse:
        """A common word's n-grams are common too."""
        return self.char_ngrams[self.is_common[: self.n_words]][:, self.is_common[self.n_terms :]]

    def _divided(self, tf: Sparse) -> tuple[Sparse, Sparse]:
        if not len(self.rare):
            wider = csr_array((tf.data, tf.indices, tf.indptr), (tf.shape[0], len(self.common)))
            return wider, csr_array(np.zeros((tf.shape[0], 0), np.float32))
        rare_words = self.rare[self.rare < self.n_words]
        columns = hstack([tf, tf[:, rare_words] @ self.char_ngrams[rare_words]], format="csr")
        return columns[:, self.common], columns[:, self.rare]


def common_df(blocks: list[Block]) -> Floats:
    """Give the common columns × labels, then all."""
    total: Floats = blocks[0].common_df.T.toarray(order="C")
    for block in blocks[1:]:
        total += block.common_df.T.toarray(order="C")
    return total


def squared(matrix: Sparse) -> Sparse:
    """scipy's own `power` tidies the matrix in place first, which is unsafe while threads share it."""
    return csr_array((matrix.data**2, matrix.indices, matrix.indptr), shape=matrix.shape)


def binarized(matrix: Sparse) -> Sparse:
    return csr_array((np.ones_like(matrix.data), matrix.indices, matrix.indptr), shape=matrix.shape)
