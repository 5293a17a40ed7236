"""What a model asks of whatever scores its documents: text by its terms, or a table by its columns."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from newsclf.core.arrays import Floats
from newsclf.core.document import Documents
from newsclf.terms.vocabulary import Counts, Vocabulary

if TYPE_CHECKING:
    from newsclf.readers import ReadOptions

_MIN_DISGUISED = 2
_WORDS_THAT_COUNT = 40

Strongest = dict[str, list[tuple[str, float]]]
"""Each label's terms or columns, and their weights."""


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
        return self.disguised_words / np.maximum(words, 1) * (self.disguised_words >= _MIN_DISGUISED)


class Scored(NamedTuple):
    scores: Floats
    """Documents × the labels that have a score. Of two labels, only the second has."""
    evidence: Evidence | None
    problems: dict[int, str]
    """Why a document could not be scored, by its position."""


class Scorer(ABC):
    """A new kind must also be listed in `storage/schema.py`."""

    noun: ClassVar[str]
    """What to call one of the things that it scores."""
    bias: Floats

    @abstractmethod
    def check_input(self, documents: Documents) -> None:
        """Refuse documents of another kind."""

    @abstractmethod
    def score(self, documents: Documents) -> Scored: ...

    @abstractmethod
    def strongest(
        self, scored: Sequence[str], labels: Sequence[str], most: int, data: Documents
    ) -> Strongest:
        """Give the weights that matter most for some labels. `scored` names the columns of the scores."""

    @abstractmethod
    def describe(self, scored: Sequence[str], labels: Sequence[str]) -> dict[str, Any]:
        """Give what `inspect` says of the weights."""

    def read_options(self, options: "ReadOptions") -> "ReadOptions":
        """Say how files must be read for it."""
        return options


def by_label(values: Floats, scored: Sequence[str]) -> Any:
    """Two labels share one score, so its values need no name."""
    return values[0].tolist() if len(scored) == 1 else dict(zip(scored, values.tolist(), strict=True))
