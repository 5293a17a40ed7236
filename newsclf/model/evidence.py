"""How much of a document a model knows, and how much of it is disguised."""

from typing import NamedTuple

import numpy as np

from newsclf.core.arrays import Floats

_LEAST_DISGUISED = 2
_WORDS_THAT_COUNT = 40


class Evidence(NamedTuple):
    """For each document, in distinct terms, punctuation aside."""

    words: Floats
    phrases: Floats
    unknown_words: Floats
    partly_known_words: Floats
    disguised_words: Floats

    @property
    def known_share(self) -> Floats:
        return self.words / np.maximum(self.words + self.unknown_words, 1)

    @property
    def disguise(self) -> Floats:
        """The disguised share of the words. One word may be a slip, and padding doesn't lower it far."""
        words = self.words + self.unknown_words
        words = np.minimum(words, _WORDS_THAT_COUNT + words / 10)
        return self.disguised_words / np.maximum(words, 1) * (self.disguised_words >= _LEAST_DISGUISED)
