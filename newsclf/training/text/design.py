"""The design matrix of text, left unscaled so that the fits of all the folds share one copy.

Its columns are the terms (words, then bigrams), and then the character n-grams. A dense column has a weight
for every label. With many labels a rare column is sparse: it has one only for its own documents' labels.

A document's n-grams are its words times a matrix of words × n-grams. For the dense words, which are most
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
    dense: Sparse
    sparse: Sparse
    """The same counts, divided into the dense columns and the sparse ones."""
    dense_df: Sparse
    sparse_df: Sparse
    """Document frequencies: a row for each label and a last for all, × those columns."""
    sample: Sample


@dataclass(frozen=True)
class Design:
    examples: Examples
    vocabulary: Vocabulary
    char_ngrams: Sparse
    """Words × character n-grams."""
    embeddings: Embeddings
    is_dense: Flags
    min_df: int
    """A bigram or an n-gram that fewer of a fit's documents hold has no weight."""
    cost: int
    """Of one pass over the whole corpus, in multiplications."""

    @property
    def words(self) -> int:
        return len(self.vocabulary.words)

    @property
    def terms(self) -> int:
        return len(self.vocabulary)

    @cached_property
    def is_term(self) -> Flags:
        return np.arange(len(self.is_dense)) < self.terms

    @cached_property
    def dense(self) -> Integers:
        return np.flatnonzero(self.is_dense)

    @cached_property
    def sparse(self) -> Integers:
        return np.flatnonzero(~self.is_dense)

    def block(self, rows: Integers, tf: Sparse) -> Block:
        examples, parts = self.examples, self._divided(tf)
        members = csr_array(np.vstack([examples.members[rows].T, np.ones(len(rows), bool)]), dtype=np.float32)
        if examples.weights is not None:
            members.data *= examples.weights[rows][members.indices]
        dense_df, sparse_df = (csr_array(members @ binarized(part)) for part in parts)
        return Block(rows, tf, *parts, dense_df, sparse_df, self.embeddings.sample(examples, rows, tf))

    def ngrams_to_words(self, weights: Floats) -> Floats:
        """Add each n-gram's weight to those of the dense words that hold it, in place."""
        words, ngrams = self._dense_ngrams.shape
        weights[:words] += self._dense_ngrams @ weights[len(weights) - ngrams :]
        return weights

    def words_to_ngrams(self, totals: Floats) -> Floats:
        """The transpose of that: add each dense word's total to those of its n-grams, in place."""
        words, ngrams = self._dense_ngrams.shape
        totals[len(totals) - ngrams :] += self._dense_ngrams.T @ totals[:words]
        return totals

    def with_ngrams(self, dense: Sparse) -> Sparse:
        """Fill in the n-grams' columns after all, for a solver that takes a row at a time."""
        words, ngrams = self._dense_ngrams.shape
        own = dense[:, :words] @ self._dense_ngrams
        return hstack([dense[:, : dense.shape[1] - ngrams], own], format="csr")

    @cached_property
    def _dense_ngrams(self) -> Sparse:
        """A dense word's n-grams are dense too."""
        return self.char_ngrams[self.is_dense[: self.words]][:, self.is_dense[self.terms :]]

    def _divided(self, tf: Sparse) -> tuple[Sparse, Sparse]:
        if not len(self.sparse):
            wider = csr_array((tf.data, tf.indices, tf.indptr), (tf.shape[0], len(self.dense)))
            return wider, csr_array(np.zeros((tf.shape[0], 0), np.float32))
        rare_words = self.sparse[self.sparse < self.words]
        columns = hstack([tf, tf[:, rare_words] @ self.char_ngrams[rare_words]], format="csr")
        return columns[:, self.dense], columns[:, self.sparse]


def dense_df(blocks: list[Block]) -> Floats:
    """Give the dense columns × labels, then all."""
    total: Floats = blocks[0].dense_df.T.toarray(order="C")
    for block in blocks[1:]:
        total += block.dense_df.T.toarray(order="C")
    return total


def squared(matrix: Sparse) -> Sparse:
    """scipy's own `power` tidies the matrix in place first, which is unsafe while threads share it."""
    return csr_array((matrix.data**2, matrix.indices, matrix.indptr), shape=matrix.shape)


def binarized(matrix: Sparse) -> Sparse:
    return csr_array((np.ones_like(matrix.data), matrix.indices, matrix.indptr), shape=matrix.shape)
