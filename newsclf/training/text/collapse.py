"""Turns a blend of base models into the one weight for each term that scoring looks up."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from newsclf.core.arrays import Floats
from newsclf.model.text_scorer import TextScorer
from newsclf.model.weight_tables import MAX_DENSE_SCORES, DenseTable, SparseTable, WeightTable
from newsclf.numeric.stacking import Blend
from newsclf.terms.csr import CSR
from newsclf.terms.strings import IndexedStrings
from newsclf.training.text.features import BaseModel, Layout, Norms


def collapse(models: list[BaseModel], layout: Layout, norms: Norms, blend: Blend) -> TextScorer:
    model = BaseModel.blended(models, blend.weights)
    scorer = _of_terms(layout.pack(0, 0) if model.term_weights is None else model.term_weights, layout, norms)
    if model.embedding_weights is not None:
        scorer = layout.design.embeddings.added_to(scorer, model.embedding_weights, norms.lexicon)
    return replace(scorer, bias=scorer.bias + blend.bias).rounded()


def _of_terms(weights: Floats, layout: Layout, norms: Norms) -> TextScorer:
    """Keep every word, and the bigrams and n-grams that were used. A word takes on its n-grams' weights."""
    design, vocabulary, words = layout.design, layout.design.vocabulary, layout.design.n_words
    table, column_norms = _table(layout, *layout.unpack(weights)), np.sqrt(norms.squares)
    kept = np.flatnonzero(layout.used | (np.arange(len(table)) < words))
    terms, ngrams = np.split(kept, [kept.searchsorted(design.n_terms)])

    counts, ngram_table = design.char_ngrams[:, ngrams - design.n_terms], table.take(ngrams)
    from_ngrams = ngram_table.sums_for(np.arange(words), CSR(counts.indptr, counts.indices, counts.data))
    names = IndexedStrings.of(vocabulary.char_ngrams.take(ngrams - design.n_terms))
    return TextScorer(
        replace(vocabulary, bigrams=vocabulary.bigrams[terms[words:] - words], char_ngrams=names),
        bias=weights[-1].astype(float),
        weights=table.take(terms).plus(from_ngrams),
        norms=column_norms[terms],
        char_ngram_weights=ngram_table,
        char_ngram_norms=column_norms[ngrams],
        df=np.ceil(layout.df[terms]).astype(np.int32),
        base=norms.base,
    )


def _table(layout: Layout, dense: Floats, sparse: Floats) -> WeightTable:
    design = layout.design
    cells = design.rare[layout.sparse_columns], layout.sparse_scores
    shape = len(design.is_common), layout.n_scores
    if layout.n_scores > MAX_DENSE_SCORES:
        places = np.where(design.is_common, design.is_common.cumsum() - 1, -1)
        return SparseTable.of(dense, places, csr_array((sparse, cells), shape))
    weights = np.zeros(shape, dense.dtype)
    weights[design.common], weights[cells] = dense, sparse
    return DenseTable(weights)
