"""What the lexicon knows of a corpus's terms, and how a fit to that becomes ordinary weights.

    meaning(document) = Σ amount · rarity(term) · vector(term) / length(document)

That is linear in the terms, so coefficients for the meaning give every term of the lexicon a weight.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from newsclf.core.arrays import Floats, Integers, Sparse
from newsclf.model.text_weights import TextWeights
from newsclf.model.weight_tables import in_parts
from newsclf.terms import lexicon, matching
from newsclf.terms.lexicon import Lexicon
from newsclf.terms.vocabulary import Vocabulary

_TERMS_A_LANGUAGE = 60_000
_MOST_TERMS, _MOST_WEIGHTS = 250_000, 4_000_000
_DIRECTIONS = 8


@dataclass(frozen=True)
class Meanings:
    lexicon: Lexicon
    rarity: Floats
    """For each term of the corpus; 0 for one that the lexicon lacks."""
    uses: Sparse
    """Terms × vectors: each term's rarity, at its vector."""
    examples: Integers
    """For each vector, a term of the lexicon that has it. Decoded, they take sixteen times the memory."""

    @classmethod
    def find(cls, part: Lexicon, vocabulary: Vocabulary) -> "Meanings":
        entries = part.find(vocabulary)
        rarity = np.append(part.rarity, np.float32(0)).take(entries)
        known = np.flatnonzero(rarity)
        _, examples, columns = np.unique(part.rows[entries[known]], return_index=True, return_inverse=True)
        cells = known.astype(np.int32), columns.astype(np.int32)
        uses = sparse.csr_array((rarity[known], cells), (len(rarity), len(examples)))
        return cls(part, rarity, uses, entries[known[examples]])

    def of(self, amounts: Sparse) -> Floats:
        """Give the documents' sums of vectors."""
        vectors = self.lexicon.vectors(self.examples)[
            :, : lexicon.DIMENSIONS if self.lexicon.languages else 0
        ]
        return np.asarray(amounts @ self.uses @ vectors)

    def times(self, blocks: list[Sparse], coefficients: Floats) -> Floats:
        """Give those sums times some coefficients, with less work than making them."""
        products = self.lexicon.project(coefficients, self.examples) if len(coefficients) else coefficients
        return np.concatenate([amounts @ self.uses @ products for amounts in blocks])

    def added_to(self, weights: TextWeights, coefficients: Floats, length: float) -> TextWeights:
        """Give a model the lexicon's terms that matter most, and add to each its weight and its length."""
        part = self.lexicon
        if not part.languages:
            return weights
        own = part.find(weights.vocabulary)
        chosen, entries = matching.subset(
            part.vocabulary, np.append(own[own >= 0], self._most_telling(coefficients))
        )
        words, pairs, terms = matching.lacking(weights.vocabulary, chosen)
        weights = weights.extended(words, pairs)
        rarity = part.rarity.take(entries)
        table = weights.weights.plus(
            (terms[some], part.project(coefficients, entries[some]) * rarity[some, None])
            for some in in_parts(len(terms), coefficients.shape[1])
        )
        lengths = weights.lengths.copy()
        lengths[terms] = np.hypot(lengths[terms], length * rarity)
        return replace(weights, weights=table, lengths=lengths)

    def _most_telling(self, coefficients: Floats) -> Integers:
        """Choose terms by how much they would move the scores of ordinary text."""
        part = self.lexicon
        directions, sizes, _ = np.linalg.svd(coefficients, full_matrices=False)
        strength = np.square(part.project(directions[:, :_DIRECTIONS] * sizes[:_DIRECTIONS])).sum(axis=1)
        # Even a term with no weight lengthens a document, and shows that its language is known.
        matters = part.frequency * (part.rarity**2 * strength + 0.1 * strength.mean())
        most = min(
            _TERMS_A_LANGUAGE * len(part.languages), _MOST_TERMS, _MOST_WEIGHTS // coefficients.shape[1]
        )
        return np.argsort(-matters, kind="stable")[:most]
