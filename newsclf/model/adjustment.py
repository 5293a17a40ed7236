"""What corrections add to a text model: a few new terms, and a change to some weights."""

from dataclasses import dataclass, replace

import numpy as np

from newsclf.core.arrays import Floats, Integers
from newsclf.model.text_weights import TextWeights
from newsclf.terms.vocabulary import Vocabulary
from newsclf.terms.words import cut


@dataclass(frozen=True, eq=False)
class Adjustment:
    words: list[str]
    pairs: Integers
    terms: Integers
    """Which terms change, numbered as in the extended vocabulary."""
    changes: Floats

    def added_to(self, trained: TextWeights) -> TextWeights:
        weights = extended(trained, self.words, self.pairs)
        weights.weights[self.terms] += self.changes
        return weights


def extended(trained: TextWeights, words: list[str], pairs: Integers) -> TextWeights:
    """Add terms that change no score: a new word weighs what its pieces did, and a new pair nothing."""
    old = trained.vocabulary
    alone = cut([""] * len(words), words)  # as marks, so that none is cut again
    pieces = old.count_pieces(alone, alone.edges[:-1] + 1)

    def spliced(known: Floats | Integers, for_words: Floats | Integers) -> Floats:
        for_pairs = np.zeros((len(pairs), *known.shape[1:]), for_words.dtype)
        return np.concatenate([known[: len(old.words)], for_words, known[len(old.words) :], for_pairs])

    return replace(
        trained,
        vocabulary=Vocabulary(old.words + words, np.concatenate([old.pairs, pairs]), old.pieces),
        weights=spliced(trained.weights, pieces.times(pieces.counts, trained.piece_table)),
        lengths=spliced(
            trained.lengths, np.sqrt(pieces.times(pieces.counts**2, trained.piece_squares)[:, 0])
        ),
        frequencies=spliced(trained.frequencies, np.zeros(len(words), np.int32)).astype(np.int32),
    )
