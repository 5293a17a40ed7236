"""Fits corrections on top of frozen weights, in two steps.

First they move many terms a little, as examples: by their embeddings, and with any weak evidence. Then their
rarest terms take whatever more is needed for each to get its label, which touches few other documents.
"""

import numpy as np
from scipy import sparse

from newsclf.core.arrays import Floats, Integers, Sparse
from newsclf.model.adjustment import Adjustment, EmbeddingUpdate
from newsclf.model.linear import LinearModel
from newsclf.model.weight_tables import in_parts
from newsclf.numeric.ascent import Ascent
from newsclf.numeric.likelihood import Likelihood
from newsclf.numeric.newton import newton
from newsclf.numeric.sparse_weights import SparseWeights
from newsclf.terms.runs import sorted_distinct
from newsclf.training import weak_evidence
from newsclf.training.corrected import Corrected
from newsclf.training.embedding_fit import fit_embeddings
from newsclf.training.text.design import squared
from newsclf.training.text.training_set import inverse_document_frequency

_MAX_CHANGES = 300_000
_MIN_CHANGE = 0.005

_PENALTY = 0.03
_IDF_POWER = 5  # with the idf itself, fifty corrections raised the other errors by a tenth or more
_TRIES, _UPWEIGHT = 4, 8
_SCORES_A_TERM = 8  # in each try, so that the changes grow with the terms alone


def adjust(model: LinearModel) -> Adjustment:
    corrected = Corrected(model)
    update = _update(model, corrected)
    changes = _term_changes(model, corrected, corrected.scores_by(update.added_to(corrected.scorer)))
    return Adjustment(corrected.new_words, corrected.new_bigrams, *changes, update)


def _update(model: LinearModel, corrected: Corrected) -> EmbeddingUpdate:
    lexicon, entries, scorer = corrected.lexicon, corrected.entries, corrected.scorer

    def projected(coefficients: Floats, terms: Integers) -> Floats:
        own = entries[terms]
        return np.asarray(lexicon.project(coefficients, own) * (lexicon.sif[own] * (own > 0))[:, None])

    coefficients, bias = fit_embeddings(model, corrected)
    terms = np.flatnonzero(entries > 0)
    matters = (lexicon.frequency * lexicon.sif**2).take(entries[terms])
    terms = np.sort(terms[np.argsort(-matters, kind="stable")[: _MAX_CHANGES // len(bias)]])
    if left := model.left_alone:
        # Each weight goes part of the way to the generative model's.
        new, trust = weak_evidence.fit(model, left, corrected), weak_evidence.trust(model, left, corrected)
        terms = np.union1d(terms, new.terms)
        changes = projected(coefficients + trust * (new.coefficients - coefficients), terms)
        changes -= trust * scorer.weights.rows(terms)
        changes[terms.searchsorted(new.terms)] += trust * new.weights
        bias += trust * (new.bias - bias - scorer.bias)
    else:
        changes = projected(coefficients, terms)
    felt = np.abs(changes).max(axis=1) > _MIN_CHANGE / corrected.matrix.data.max()
    return EmbeddingUpdate(terms[felt].astype(np.int32), changes[felt].astype(np.float16), bias)


def _term_changes(model: LinearModel, rows: Corrected, scores: Floats) -> tuple[Integers, Integers, Floats]:
    """Give changes to the documents' own terms, with the term and the score of each.

    A document that falls short counts for more in the next try, and its terms may move more scores.
    """
    # A term that several corrections share is not rare, however few examples the model had.
    df, targets = rows.scorer.df[rows.terms] + np.bincount(rows.matrix.indices) - 1.0, rows.targets
    scale = inverse_document_frequency(df, df[0] + 1) ** _IDF_POWER * (rows.terms > 0)
    scale = scale / np.sqrt((squared(rows.matrix) @ scale**2).min())  # the shortest row gets length 1
    matrix = sparse.csr_array(rows.matrix * scale)
    offset = scores - model.thresholds.sure_scores(targets) * ~rows.is_guess[:, model.output.scored]
    sample_weights, residuals = np.ones(len(targets)), targets - model.output.probabilities(offset)
    chosen: Integers = np.zeros(0, np.intp)
    for _ in range(_TRIES):
        chosen = sorted_distinct(np.append(chosen, _steepest(matrix, residuals * sample_weights[:, None])))
        columns, outputs = np.divmod(chosen, targets.shape[1])
        features = SparseWeights(matrix, columns, outputs, targets.shape[1])
        likelihood = Likelihood(features, targets, model.output, _PENALTY, offset, sample_weights)
        fitted = newton(likelihood, Ascent(tolerance=1e-3)).weights
        residuals = targets - model.output.probabilities(likelihood.scores(fitted))
        falls_short = (np.abs(residuals) > 0.5).any(axis=1)
        if not falls_short.any():
            break
        sample_weights[falls_short] *= _UPWEIGHT
    changes = fitted[:-1, 0] * scale[columns]
    return rows.terms[columns].astype(np.int32), outputs.astype(np.int16), changes.astype(np.float32)


def _steepest(matrix: Sparse, residuals: Floats) -> Integers:
    """Choose each column's few scores with the largest gradient, as places in a table of columns × scores."""
    by_column, scores = matrix.T.tocsr(), residuals.shape[1]
    kept = min(_SCORES_A_TERM, scores)
    chosen = [
        np.abs(by_column[part] @ residuals).argpartition(-kept)[:, -kept:].astype(np.int16)
        for part in in_parts(matrix.shape[1], scores)
    ]
    return np.ravel(np.concatenate(chosen) + scores * np.arange(matrix.shape[1])[:, None])
