"""Fits corrections on top of frozen weights, in two steps.

First they are ordinary examples for a fit to the documents' meanings, whose prior is the trained model: the
fewer examples that had, the looser the prior. Then their rarest terms take whatever more is needed for each
to get its label, which touches few other documents.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from newsclf.core.arrays import Answers, Floats, Integers, Sparse
from newsclf.core.document import Documents
from newsclf.model.adjustment import Adjustment, Lesson
from newsclf.model.linear import LinearModel
from newsclf.model.text_weights import TextWeights
from newsclf.model.weight_tables import in_parts
from newsclf.numeric.ascent import Ascent
from newsclf.numeric.likelihood import Likelihood, Matrix
from newsclf.numeric.loose import LooseWeights
from newsclf.numeric.newton import newton
from newsclf.terms import lexicon, matching
from newsclf.terms.lexicon import Lexicon
from newsclf.terms.runs import sorted_distinct
from newsclf.terms.tally import Tally
from newsclf.terms.vocabulary import Vocabulary
from newsclf.training.text.design import squared
from newsclf.training.text.scaling import rarity

_MEANING_VARIANCE, _BIAS_VARIANCE = 35.0, 30.0
_EXAMPLES_THAT_HALVE_IT = 30
_WORTH_OF_GUESSES = 50  # in examples, for a model that was started from unlabelled documents
_FAVOUR = 1.2
_COMMON_TERMS = 20_000
_MOST_CHANGES = 300_000
_LEAST_CHANGE = 0.005

_PENALTY = 0.03
_RARITY_POWER = 3  # with the idf itself, fifty corrections raised the other errors by a tenth or more
_TRIES, _INSISTENCE = 4, 8
_SCORES_A_TERM = 8  # in each try, so that the changes grow with the terms alone


@dataclass(frozen=True)
class _Rows:
    """The corrected documents, as a model that knows all their terms sees them."""

    tally: Tally
    shares: Floats
    """For each of the tally's entries: its amount, over its document's length."""
    terms: Integers
    matrix: Sparse
    """Documents × those terms."""

    @classmethod
    def of(cls, weights: TextWeights, documents: Documents) -> "_Rows":
        counts = weights.vocabulary.count(weights.vocabulary.cut(documents.texts, documents.marks))
        tally, amounts = counts.known, weights.amounts(counts.known.counts)
        lengths = weights.document_lengths(counts, amounts, weights.amounts(counts.novel.counts))
        shares = amounts / lengths[:, 0].repeat(tally.sizes)
        terms, columns = np.unique(tally.columns, return_inverse=True)
        return cls(tally, shares, terms, sparse.csr_array((shares, columns, tally.bounds)))

    def scores(self, weights: TextWeights) -> Floats:
        return weights.bias + weights.weights.times(self.tally, self.shares)


def adjust(model: LinearModel, documents: Documents, answers: Answers) -> Adjustment:
    """`model` holds no corrections."""
    trained = model.text_weights
    own, uses = matching.terms_of(trained.vocabulary.cut(documents.texts, documents.marks))
    part = _lexicon_for(trained, own, uses)
    common = matching.subset(part.vocabulary, np.argsort(-part.frequency, kind="stable")[:_COMMON_TERMS])[0]
    words, pairs, _ = matching.lacking(trained.vocabulary, matching.union(common, own)[0])
    weights = trained.extended(words, pairs)

    rows = _Rows.of(weights, documents)
    targets = model.output.targets(answers, len(model.labels)).astype(float)
    lesson = _lesson(model, weights, part, rows, targets)
    return Adjustment(words, pairs, *_push(model, lesson.added_to(weights), rows, targets), lesson)


def _lexicon_for(trained: TextWeights, own: Vocabulary, uses: Integers) -> Lexicon:
    """Only languages that the model has seen: one correction must not make it sure of all of another."""
    seen = () if trained.plain else lexicon.languages_of(trained.vocabulary, trained.frequencies)
    corrected = lexicon.languages_of(own, uses)
    return lexicon.load(tuple(language for language in seen if language in corrected or not corrected))


def _lesson(model: LinearModel, weights: TextWeights, part: Lexicon, rows: _Rows, targets: Floats) -> Lesson:
    entries = part.find(weights.vocabulary)
    known = np.flatnonzero(entries[rows.terms] > 0)
    meanings = rows.matrix[:, known].astype(np.float32) @ part.meanings(entries[rows.terms[known]])
    typical = float(np.median(np.linalg.norm(meanings, axis=1))) or 1.0
    centre = meanings.sum(axis=0) / (len(meanings) + 3)
    examples = sum(model.about["labels"].values()) or min(model.about["documents"] / 10, _WORTH_OF_GUESSES)
    looseness = 1 / (1 + examples / _EXAMPLES_THAT_HALVE_IT)
    scale, bias_scale = (_MEANING_VARIANCE * looseness) ** 0.5 / typical, _BIAS_VARIANCE**0.5 * looseness
    features = np.column_stack([(meanings - centre) * scale, np.full(len(meanings), bias_scale)])
    # Where a topic blends into its neighbour, a run of "no" would push the line past most of the topic.
    favour = _FAVOUR ** (2 * targets[:, 0] - 1) if model.labelling.one_against_rest else None
    matrix, offset = Matrix(features, constant=0), rows.scores(weights)
    likelihood = Likelihood(matrix, targets, model.output, 1, offset, favour)
    fitted = newton(likelihood, Ascent(tolerance=1e-3)).weights
    coefficients = fitted[:-2] * scale

    terms = np.flatnonzero(entries > 0)
    most = _MOST_CHANGES // targets.shape[1]
    if len(terms) > most:
        matters = (part.frequency * part.rarity**2).take(entries[terms])
        terms = np.sort(terms[np.argsort(-matters, kind="stable")[:most]])
    changes = part.project(coefficients, entries[terms]) * part.rarity[entries[terms], None]
    felt = np.abs(changes).max(axis=1) > _LEAST_CHANGE / rows.shares.max()
    bias = fitted[-2] * bias_scale - centre @ coefficients
    return Lesson(terms[felt].astype(np.int32), changes[felt].astype(np.float16), bias)


def _push(
    model: LinearModel, weights: TextWeights, rows: _Rows, targets: Floats
) -> tuple[Integers, Integers, Floats]:
    """Give changes to the documents' own terms, with the term and the score of each.

    A document that falls short counts for more in the next try, and its terms may move more scores.
    """
    frequencies = weights.frequencies.astype(float)
    scale = rarity(frequencies[rows.terms], int(frequencies[0])) ** _RARITY_POWER * (rows.terms > 0)
    scale = scale / np.sqrt((squared(rows.matrix) @ scale**2).min())  # the shortest row gets length 1
    matrix = sparse.csr_array(rows.matrix * scale)
    offset = rows.scores(weights) - model.thresholds.sure_scores(targets)
    insistence, residuals = np.ones(len(targets)), targets - model.output.expected(offset)
    chosen: Integers = np.zeros(0, np.intp)
    for _ in range(_TRIES):
        chosen = sorted_distinct(np.append(chosen, _steepest(matrix, residuals * insistence[:, None])))
        columns, scores = np.divmod(chosen, targets.shape[1])
        loose = LooseWeights(matrix, columns, scores, targets.shape[1])
        likelihood = Likelihood(loose, targets, model.output, _PENALTY, offset, insistence)
        fitted = newton(likelihood, Ascent(tolerance=1e-3)).weights
        residuals = targets - model.output.expected(likelihood.scores(fitted))
        falls_short = (np.abs(residuals) > 0.5).any(axis=1)
        if not falls_short.any():
            break
        insistence[falls_short] *= _INSISTENCE
    changes = loose.unpacked(fitted) * scale[columns]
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
