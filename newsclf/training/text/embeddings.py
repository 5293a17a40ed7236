"""Documents' embeddings from the lexicon, and how a fit to them becomes ordinary weights.

    embedding(document) = Σ tf · sif(term) · vector(term)

That is linear in the terms, so coefficients for the embedding give every term of the lexicon a weight.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from newsclf.core.arrays import Floats, Integers, Sparse
from newsclf.model.text_scorer import TextScorer
from newsclf.model.weight_tables import in_parts
from newsclf.terms import matching
from newsclf.terms.lexicon import Lexicon
from newsclf.terms.runs import ranges
from newsclf.terms.vocabulary import Vocabulary
from newsclf.training.examples import Examples

_SAMPLE_SIZE, _MIN_OF_A_LABEL = 4000, 40
_TERMS_PER_LANGUAGE, _MAX_TERMS, _MAX_WEIGHTS = 60_000, 250_000, 4_000_000
_DIRECTIONS = 8


class Sample(NamedTuple):
    """A stratified sample of some documents: enough to fit the few hundred coefficients of an embedding."""

    rows: Integers
    weights: Floats
    """How many documents each stands for."""
    embeddings: Floats


@dataclass(frozen=True)
class Embeddings:
    lexicon: Lexicon
    sif: Floats
    """For each term of the corpus; 0 for one that the lexicon lacks."""
    uses: Sparse
    """Terms × the vectors in use, which terms share: each term's SIF weight, at its vector."""
    vectors: Floats

    @classmethod
    def find(cls, lexicon: Lexicon, vocabulary: Vocabulary) -> "Embeddings":
        entries = lexicon.find(vocabulary)
        sif = np.append(lexicon.sif, np.float32(0)).take(entries)
        known = np.flatnonzero(sif)
        _, firsts, columns = np.unique(lexicon.rows[entries[known]], return_index=True, return_inverse=True)
        cells = known.astype(np.int32), columns.astype(np.int32)
        uses = sparse.csr_array((sif[known], cells), (len(sif), len(firsts)))
        vectors = lexicon.vectors(entries[known[firsts]])
        return cls(lexicon, sif, uses, vectors if lexicon.languages else vectors[:, :0])

    def of(self, tf: Sparse) -> Floats:
        return np.asarray(tf @ self.uses @ self.vectors)

    def times(self, blocks: list[Sparse], coefficients: Floats) -> Floats:
        """Give documents' embeddings times some coefficients, with less work than making them."""
        products = self.vectors @ coefficients
        return np.concatenate([tf @ self.uses @ products for tf in blocks])

    def sample(self, examples: Examples, rows: Integers, tf: Sparse) -> Sample:
        """Take the first so many of each label, so a rare one keeps all. The folds' order is by a hash."""
        strata = examples.strata[rows]
        order, sizes = np.argsort(strata, kind="stable"), np.bincount(strata)
        kept = np.minimum(sizes, max(_SAMPLE_SIZE // len(sizes), _MIN_OF_A_LABEL))
        chosen = np.sort(order[ranges(sizes.cumsum() - sizes, kept)])
        weights = (sizes / np.maximum(kept, 1)).astype(np.float32)[strata[chosen]]
        if examples.weights is not None:
            weights *= examples.weights[rows[chosen]]
        return Sample(chosen, weights, self.of(tf[chosen]))

    def added_to(self, scorer: TextScorer, fitted: Floats, norm: float) -> TextScorer:
        """Add a fit to a scorer, and with it the lexicon's terms that matter most."""
        lexicon, coefficients = self.lexicon, fitted[:-1]
        own = lexicon.find(scorer.vocabulary)
        wanted = np.append(own[own >= 0], self._most_useful(coefficients))
        chosen, entries = matching.subset(lexicon.vocabulary, wanted)
        words, bigrams, terms = matching.lacking(scorer.vocabulary, chosen)
        scorer, sif = scorer.extended(words, bigrams), lexicon.sif.take(entries)
        weights = scorer.weights.plus(
            (terms[some], lexicon.project(coefficients, entries[some]) * sif[some, None])
            for some in in_parts(len(terms), coefficients.shape[1])
        )
        norms = scorer.norms.copy()
        norms[terms] = np.hypot(norms[terms], norm * sif)
        return replace(scorer, bias=scorer.bias + fitted[-1], weights=weights, norms=norms)

    def _most_useful(self, coefficients: Floats) -> Integers:
        """Choose terms by how much they would move the scores of ordinary text."""
        lexicon, scores = self.lexicon, coefficients.shape[1]
        directions, sizes, _ = np.linalg.svd(coefficients, full_matrices=False)
        strength = np.square(lexicon.project(directions[:, :_DIRECTIONS] * sizes[:_DIRECTIONS])).sum(axis=1)
        # Even a term with no weight adds to a document's norm, and shows that its language is known.
        matters = lexicon.frequency * (lexicon.sif**2 * strength + 0.1 * strength.mean())
        terms = np.flatnonzero(lexicon.frequency)
        languages = np.count_nonzero(np.bincount(lexicon.owners[terms]))
        limit = min(_TERMS_PER_LANGUAGE * languages, _MAX_TERMS, _MAX_WEIGHTS // scores)
        return terms[np.argsort(-matters[terms], kind="stable")[:limit]]
