"""How much of a document a model knows, and how much of it is disguised."""

from typing import NamedTuple

import numpy as np

from newsclf.core.arrays import Floats
from newsclf.terms.vocabulary import Counts, Vocabulary

_LEAST_DISGUISED = 2
_WORDS_THAT_COUNT = 40


class Evidence(NamedTuple):
    """For each document, in distinct terms, punctuation aside."""

    words: Floats
    bigrams: Floats
    unknown_words: Floats
    partly_known_words: Floats
    """Unknown, but with a known character n-gram."""
    disguised_words: Floats

    @classmethod
    def of(cls, counts: Counts, vocabulary: Vocabulary) -> "Evidence":
        known, oov = counts.known, counts.oov
        orders = vocabulary.orders.take(known.indices, mode="wrap")
        return cls(
            words=known.how_many(orders == 1),
            bigrams=known.how_many(orders == 2),
            unknown_words=oov.sizes.astype(float),
            partly_known_words=oov.how_many(counts.oov_char_ngrams.sizes.take(oov.indices) > 0),
            disguised_words=counts.disguised,
        )

    @property
    def known_share(self) -> Floats:
        return self.words / np.maximum(self.words + self.unknown_words, 1)

    @property
    def disguise(self) -> Floats:
        """The disguised share of the words. One word may be a slip, and padding doesn't lower it far."""
        words = self.words + self.unknown_words
        words = np.minimum(words, _WORDS_THAT_COUNT + words / 10)
        return self.disguised_words / np.maximum(words, 1) * (self.disguised_words >= _LEAST_DISGUISED)
