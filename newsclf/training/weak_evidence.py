"""Learning from the documents that a person left under the model's own label, together with the corrections.

Mistakes alone are not a fair sample, and what was left alone is the rest of it. Both are counted for a
generative model: naive Bayes on the terms, and linear discriminant analysis (LDA) on their embeddings. That
needs only counts, so no text is kept, and a correction can be taken out again exactly.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from newsclf.core.arrays import Flags, Floats, Integers, Sparse
from newsclf.core.document import Documents
from newsclf.model.left_alone import LeftAlone
from newsclf.model.linear import LinearModel
from newsclf.terms import matching
from newsclf.terms.tokenizer import batches
from newsclf.training.correction_set import CorrectionSet
from newsclf.training.text.design import binarized
from newsclf.training.text.training_set import log_count_ratios

_MAX_TERMS, _MAX_COUNTS, _MIN_DF = 15_000, 200_000, 2
_BATCH_CHARACTERS = 500_000

_WEIGHT_OF_A_CORRECTION = 8  # in documents left alone
_SMOOTHING, _RIDGE = 4, 0.1
_BAYES_WEIGHT, _LDA_WEIGHT, _PRIOR_WEIGHT = 1.0, 0.2, 0.3  # in the generative model's score

# The generative model and the trained one count alike at 0.6 corrections for each example that training had.
_CORRECTIONS_AN_EXAMPLE = 0.6
_MAX_EXAMPLES = 500  # of two labels: they came from elsewhere, so more say little about these documents
_MAX_IMBALANCE = 3
_FEW_DOCUMENTS = 30


class Generative(NamedTuple):
    """Each score is the log-odds of one label against the rest."""

    terms: Integers
    weights: Floats
    """Those terms × scores."""
    coefficients: Floats
    """An embedding's dimensions × scores."""
    bias: Floats


def count(model: LinearModel, documents: Documents, digest: str) -> LeftAlone:
    """Only the commonest of the terms that the model knows are counted, so its size is bounded."""
    vocabulary, labels = model.trained_text.vocabulary, len(model.labels)
    members = model.output.memberships(model.labelling.read_exactly(documents.labels), labels)
    parts = (
        vocabulary.count(documents.texts[part], documents.marks[part]).known.to_scipy(len(vocabulary))
        for part in batches(documents.texts, _BATCH_CHARACTERS)
    )
    counts = sparse.vstack(list(parts), format="csr")
    df = np.bincount(counts.indices)
    commonest = np.argsort(-df, kind="stable")[: min(_MAX_TERMS, _MAX_COUNTS // labels)]
    terms = np.sort(commonest[df[commonest] >= min(_MIN_DF, len(documents))])
    return LeftAlone(digest, terms.astype(np.int32), _df(counts[:, terms], members).astype(np.int32))


def carried_over(left: LeftAlone, old: LinearModel, new: LinearModel) -> LeftAlone:
    """Give the same counts for a model that has more terms, or whose labels were merged or added to."""
    becomes = np.equal.outer(list(map(new.labelling.current, old.labels)), new.labels)
    total = left.df[:, -1:]
    terms = matching.find(new.trained_text.vocabulary, old.trained_text.vocabulary)[left.terms]
    return replace(left, terms=terms, df=np.hstack([np.minimum(left.df[:, :-1] @ becomes, total), total]))


def fit(model: LinearModel, left: LeftAlone, corrected: CorrectionSet) -> Generative:
    own = corrected.ids_of_trained(left.terms)
    terms = np.union1d(own, corrected.terms)
    df = np.zeros((len(terms), left.df.shape[1]))
    df[terms.searchsorted(own)] = left.df
    weight = min(_WEIGHT_OF_A_CORRECTION, left.documents / 2 / len(corrected.members))
    df[terms.searchsorted(corrected.terms)] += weight * _df(corrected.matrix, corrected.members)

    inside, total = df[:, :-1][:, model.output.scored], df[:, -1:]
    shares = (inside[0] + 0.5) / (total[0] + 1)  # the boundary token is in every document
    ratios = log_count_ratios(inside[1:], total[1:], shares, _SMOOTHING)
    coefficients, bias = _lda(corrected.embeddings_of(terms), inside, total)
    # Those weights are for counts of 1, where the scorer divides a document's counts by its norm.
    usual_count, usual_length = corrected.matrix.data.mean(), total.sum() / total[0]
    return Generative(
        terms[1:],
        _BAYES_WEIGHT / usual_count / usual_length**0.5 * ratios,
        _LDA_WEIGHT / usual_count * coefficients,
        _LDA_WEIGHT * bias + _PRIOR_WEIGHT * np.log(shares / (1 - shares)),
    )


def trust(model: LinearModel, left: LeftAlone, corrected: CorrectionSet) -> Floats:
    """Say, for each score, how far the generative model takes the trained one's place, from 0 to 1.

    Guesses add nothing by themselves, so that grows with the corrections. But if all of those have one label,
    or had one guess, then the person looked for one kind of mistake, and has left all the others.
    """
    members, guesses = corrected.members, corrected.guesses
    commonest = max(np.unique(own, axis=0, return_counts=True)[1].max() for own in (members, guesses))
    corrections = min(len(members), _MAX_IMBALANCE * (len(members) - commonest))
    examples = min(model.examples + _FEW_DOCUMENTS, _MAX_EXAMPLES * (len(model.labels) / 2) ** 0.7)
    with_label = (left.df[0, :-1] + members.sum(axis=0))[model.output.scored]
    fewer = np.minimum(with_label, left.documents + len(members) - with_label)
    by_label: Floats = fewer / (fewer + _FEW_DOCUMENTS)
    return by_label * float(corrections / (corrections + _CORRECTIONS_AN_EXAMPLE * examples))


def _lda(embeddings: Floats, inside: Floats, total: Floats) -> tuple[Floats, Floats]:
    """A document's terms are taken to be independent, as in naive Bayes, which gives the covariance."""
    rates = (total / total[0]).astype(np.float32)
    mean = embeddings.T @ rates
    with_label, without = ((embeddings.T @ df + mean) / (df[0] + 1) for df in (inside, total - inside))
    covariance = embeddings.T @ (embeddings * rates)
    covariance += np.eye(len(covariance)) * (_RIDGE * covariance.diagonal().mean() or 1)
    coefficients = np.linalg.solve(covariance, with_label - without)
    return coefficients, -(coefficients * (with_label + without) / 2).sum(axis=0)


def _df(counts: Sparse, members: Flags) -> Floats:
    """Give terms × labels, then all."""
    return np.asarray(binarized(counts).T @ np.column_stack([members, np.ones(len(members))]))
