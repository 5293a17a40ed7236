"""Folds a fit's weights, its pieces' and the lexicon's into one weight for each term."""

from dataclasses import replace
from functools import reduce
from operator import add

import numpy as np
from scipy import sparse

from newsclf.core.arrays import Floats
from newsclf.model.text_weights import TextWeights
from newsclf.model.weight_tables import MOST_DENSE_SCORES, DenseTable, SparseTable, WeightTable
from newsclf.numeric.calibration import Calibration
from newsclf.terms.spellings import Spellings
from newsclf.terms.tally import Tally
from newsclf.terms.vocabulary import Vocabulary
from newsclf.training.text.features import WeightLayout
from newsclf.training.text.fitting import Opinions


def fold(opinions: Opinions, calibration: Calibration, vocabulary: Vocabulary, plain: bool) -> TextWeights:
    weights = _own_terms(opinions, calibration, vocabulary, plain)
    if plain:
        return weights
    meaning = float(calibration.slopes[-1]) * opinions.meaning[:-1]
    return _rounded(opinions.layout.design.meanings.added_to(weights, meaning, opinions.lengths.lexicon))


def _own_terms(
    opinions: Opinions, calibration: Calibration, vocabulary: Vocabulary, plain: bool
) -> TextWeights:
    """Keep every word, and the pairs and pieces that were used."""
    design, words = opinions.layout.design, len(vocabulary.words)
    slopes = calibration.slopes.tolist()
    blend = reduce(add, map(np.multiply, slopes, opinions.weights))
    bias = blend[-1] + slopes[-1] * opinions.meaning[-1] + calibration.bias
    columns = _table(opinions.layout, *opinions.layout.parts(blend))
    kept = np.flatnonzero(opinions.layout.used | (np.arange(len(columns)) < words))
    terms, pieces = np.split(kept, [kept.searchsorted(design.terms)])

    table, piece_table = columns.take(terms), columns.take(pieces)
    word_pieces = design.pieces[:, pieces - design.terms]
    counts = Tally(word_pieces.indptr, word_pieces.indices, word_pieces.data)
    table = table.plus(piece_table.sums_for(np.arange(words), counts))

    lengths = np.sqrt(opinions.lengths.squares)
    piece_names = [design.piece_names[piece] for piece in (pieces - design.terms).tolist()]
    return TextWeights(
        replace(vocabulary, pairs=vocabulary.pairs[terms[words:] - words], pieces=Spellings.of(piece_names)),
        bias=bias,
        weights=table,
        lengths=lengths[terms],
        piece_weights=piece_table,
        piece_lengths=lengths[pieces],
        frequencies=np.ceil(opinions.layout.frequencies[terms]).astype(np.int32),
        base=opinions.lengths.base,
        plain=plain,
    )


def _table(layout: WeightLayout, common: Floats, loose: Floats) -> WeightTable:
    design = layout.design
    cells, shape = (
        (design.rare[layout.loose_columns], layout.loose_scores),
        (len(design.is_common), layout.scores),
    )
    if layout.scores > MOST_DENSE_SCORES:
        places = np.where(design.is_common, design.is_common.cumsum() - 1, -1)
        return SparseTable.of(common, places, sparse.csr_array((loose, cells), shape))
    full = np.zeros(shape, common.dtype)
    full[design.common], full[cells] = common, loose
    return DenseTable(full)


def _rounded(weights: TextWeights) -> TextWeights:
    return replace(
        weights,
        weights=weights.weights.rounded(),
        lengths=weights.lengths.astype(np.float16),
        piece_weights=weights.piece_weights.rounded(),
        piece_lengths=weights.piece_lengths.astype(np.float16),
    )
