"""Fits corrections on top of frozen weights, in two steps.

First they are ordinary examples for a fit to the documents' embeddings, whose prior is the trained model: the
fewer examples that had, the looser the prior. Then their rarest terms take whatever more is needed for each
to get its label, which touches few other documents.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from newsclf.core.arrays import Answers, Floats, Integers, Sparse
from newsclf.core.document import Documents
from newsclf.model.adjustment import Adjustment, EmbeddingUpdate
from newsclf.model.linear import LinearModel
from newsclf.model.text_scorer import TextScorer
from newsclf.model.weight_tables import in_parts
from newsclf.numeric.ascent import Ascent
from newsclf.numeric.likelihood import Likelihood, Matrix
from newsclf.numeric.newton import newton
from newsclf.numeric.sparse_weights import SparseWeights
from newsclf.terms import lexicon, matching
from newsclf.terms.csr import CSR
from newsclf.terms.lexicon import Lexicon
from newsclf.terms.runs import sorted_distinct
from newsclf.terms.tokenizer import tokenize
from newsclf.terms.vocabulary import Vocabulary
from newsclf.training.text.design import squared
from newsclf.training.text.training_set import inverse_document_frequency

_EMBEDDING_VARIANCE, _BIAS_VARIANCE = 35.0, 30.0
_EXAMPLES_THAT_HALVE_IT = 30
_WORTH_OF_GUESSES = 50  # in examples, for a model that was started from unlabelled documents
_FAVOUR = 1.2
_COMMON_TERMS = 20_000
_MAX_CHANGES = 300_000
_MIN_CHANGE = 0.005

_PENALTY = 0.03
_IDF_POWER = 3  # with the idf itself, fifty corrections raised the other errors by a tenth or more
_TRIES, _UPWEIGHT = 4, 8
_SCORES_A_TERM = 8  # in each try, so that the changes grow with the terms alone


@dataclass(frozen=True)
class _Rows:
    """The corrected documents, as a model that knows all their terms sees them."""

    counts: CSR
    values: Floats
    """For each of those entries: its tf, over its document's norm."""
    terms: Integers
    matrix: Sparse
    """Documents × those terms."""

    @classmethod
    def of(cls, scorer: TextScorer, documents: Documents) -> "_Rows":
        counts = scorer.vocabulary.count(documents.texts, documents.marks)
        known, tf = counts.known, scorer.tf(counts.known.data)
        values = tf / scorer.document_norms(counts, tf, scorer.tf(counts.oov.data))[:, 0].repeat(known.sizes)
        terms, columns = np.unique(known.indices, return_inverse=True)
        return cls(known, values, terms, sparse.csr_array((values, columns, known.indptr)))

    def scores(self, scorer: TextScorer) -> Floats:
        return scorer.bias + scorer.weights.times(self.counts, self.values)


def adjust(model: LinearModel, documents: Documents, answers: Answers) -> Adjustment:
    """`model` holds no corrections."""
    trained = model.text_scorer
    own, uses = matching.terms_of(tokenize(documents.texts, documents.marks, trained.vocabulary.window))
    part = _lexicon_for(trained, own, uses)
    common = matching.subset(part.vocabulary, np.argsort(-part.frequency, kind="stable")[:_COMMON_TERMS])[0]
    words, bigrams, _ = matching.lacking(trained.vocabulary, matching.union(common, own)[0])
    scorer = trained.extended(words, bigrams)

    rows = _Rows.of(scorer, documents)
    targets = model.output.targets(answers, len(model.labels)).astype(float)
    update = _embedding_update(model, scorer, part, rows, targets)
    return Adjustment(words, bigrams, *_term_changes(model, update.added_to(scorer), rows, targets), update)


def _lexicon_for(trained: TextScorer, own: Vocabulary, uses: Integers) -> Lexicon:
    """Only languages that the model has seen: one correction must not make it sure of all of another."""
    seen = lexicon.languages_of(trained.vocabulary, trained.df)
    corrected = lexicon.languages_of(own, uses)
    return lexicon.load(tuple(language for language in seen if language in corrected or not corrected))


def _embedding_update(
    model: LinearModel, scorer: TextScorer, part: Lexicon, rows: _Rows, targets: Floats
) -> EmbeddingUpdate:
    entries = part.find(scorer.vocabulary)
    known = np.flatnonzero(entries[rows.terms] > 0)
    embeddings = rows.matrix[:, known].astype(np.float32) @ part.embeddings(entries[rows.terms[known]])
    typical = float(np.median(np.linalg.norm(embeddings, axis=1))) or 1.0
    centre = embeddings.sum(axis=0) / (len(embeddings) + 3)
    examples = sum(model.about["labels"].values()) or min(model.about["documents"] / 10, _WORTH_OF_GUESSES)
    looseness = 1 / (1 + examples / _EXAMPLES_THAT_HALVE_IT)
    scale, bias_scale = (_EMBEDDING_VARIANCE * looseness) ** 0.5 / typical, _BIAS_VARIANCE**0.5 * looseness
    features = np.column_stack([(embeddings - centre) * scale, np.full(len(embeddings), bias_scale)])
    # Where a topic blends into its neighbour, a run of "no" would push the boundary past most of the topic.
    favour = _FAVOUR ** (2 * targets[:, 0] - 1) if model.labelling.one_against_rest else None
    matrix, offset = Matrix(features, constant=0), rows.scores(scorer)
    likelihood = Likelihood(matrix, targets, model.output, 1, offset, favour)
    fitted = newton(likelihood, Ascent(tolerance=1e-3)).weights
    coefficients = fitted[:-2] * scale

    terms = np.flatnonzero(entries > 0)
    most = _MAX_CHANGES // targets.shape[1]
    if len(terms) > most:
        matters = (part.frequency * part.sif**2).take(entries[terms])
        terms = np.sort(terms[np.argsort(-matters, kind="stable")[:most]])
    changes = part.project(coefficients, entries[terms]) * part.sif[entries[terms], None]
    felt = np.abs(changes).max(axis=1) > _MIN_CHANGE / rows.values.max()
    bias = fitted[-2] * bias_scale - centre @ coefficients
    return EmbeddingUpdate(terms[felt].astype(np.int32), changes[felt].astype(np.float16), bias)


def _term_changes(
    model: LinearModel, scorer: TextScorer, rows: _Rows, targets: Floats
) -> tuple[Integers, Integers, Floats]:
    """Give changes to the documents' own terms, with the term and the score of each.

    A document that falls short counts for more in the next try, and its terms may move more scores.
    """
    df = scorer.df.astype(float)
    scale = inverse_document_frequency(df[rows.terms], df[0]) ** _IDF_POWER * (rows.terms > 0)
    scale = scale / np.sqrt((squared(rows.matrix) @ scale**2).min())  # the shortest row gets length 1
    matrix = sparse.csr_array(rows.matrix * scale)
    offset = rows.scores(scorer) - model.thresholds.sure_scores(targets)
    sample_weights, residuals = np.ones(len(targets)), targets - model.output.probabilities(offset)
    chosen: Integers = np.zeros(0, np.intp)
    for _ in range(_TRIES):
        chosen = sorted_distinct(np.append(chosen, _steepest(matrix, residuals * sample_weights[:, None])))
        columns, scores = np.divmod(chosen, targets.shape[1])
        features = SparseWeights(matrix, columns, scores, targets.shape[1])
        likelihood = Likelihood(features, targets, model.output, _PENALTY, offset, sample_weights)
        fitted = newton(likelihood, Ascent(tolerance=1e-3)).weights
        residuals = targets - model.output.probabilities(likelihood.scores(fitted))
        falls_short = (np.abs(residuals) > 0.5).any(axis=1)
        if not falls_short.any():
            break
        sample_weights[falls_short] *= _UPWEIGHT
    changes = fitted[:-1, 0] * scale[columns]
    return rows.terms[columns].astype(np.int32), scores.astype(np.int16), changes.astype(np.float32)


def _steepest(matrix: Sparse, residuals: Floats) -> Integers:
    """Choose each column's few scores with the largest gradient, as places in a table of columns × scores."""
    by_column, scores = matrix.T.tocsr(), residuals.shape[1]
    kept = min(_SCORES_A_TERM, scores)
    chosen = [
        np.abs(by_column[part] @ residuals).argpartition(-kept)[:, -kept:].astype(np.int16)
        for part in in_parts(matrix.shape[1], scores)
    ]
    return np.ravel(np.concatenate(chosen) + scores * np.arange(matrix.shape[1])[:, None])
