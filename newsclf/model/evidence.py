"""How much of a document a model knows."""

from typing import NamedTuple

import numpy as np

from newsclf.core.arrays import Floats


class Evidence(NamedTuple):
    """For each document, in distinct terms, punctuation aside."""

    words: Floats
    phrases: Floats
    unknown_words: Floats
    partly_known_words: Floats

    @property
    def known_share(self) -> Floats:
        return self.words / np.maximum(self.words + self.unknown_words, 1)
