"""The terms that a model knows, and their counts in a batch of documents."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from newsclf.core.arrays import Integers
from newsclf.terms.fingerprints import Index, distinct, fingerprints_of
from newsclf.terms.ngrams import is_punctuation, pair_keys, piece_fingerprints, readable
from newsclf.terms.tally import Tally
from newsclf.terms.words import Words


@dataclass(slots=True)
class Counts:
    known: Tally
    """Documents × the vocabulary's words and pairs."""

    novel: Tally
    """Documents × the batch's distinct unknown words."""

    novel_pieces: Tally
    """Those unknown words × the vocabulary's pieces."""


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Terms are numbered words first, then pairs. Word 0 is the edge. Pieces are numbered apart."""

    words: list[str]
    pairs: Integers
    """Two word numbers a row."""
    pieces: list[str]

    def __len__(self) -> int:
        return len(self.words) + len(self.pairs)

    def words_of(self, term: int) -> list[str]:
        numbers = [term] if term < len(self.words) else self.pairs[term - len(self.words)]
        return [self.words[number] for number in numbers]

    def name(self, term: int) -> str:
        return readable(self.words_of(term))

    def word_numbers(self, words: Words) -> Integers:
        return self._word_index.find(words.fingerprints)

    def terms_at(self, numbers: Integers) -> Integers:
        """Give two rows: each word but the last edge, and the pair that it starts. Unknown ones are -1."""
        terms = np.empty((2, len(numbers) - 1), np.int32)
        terms[0] = numbers[:-1]
        pairs = self._pair_index.find(pair_keys(numbers[:-1], numbers[1:]))
        np.bitwise_or(pairs + len(self.words), pairs >> 31, out=terms[1])  # the sign keeps -1 as it is
        return terms

    def tally(self, numbers: Integers, edges: Integers) -> Tally:
        """Count the words and pairs of each document, from its words' numbers."""
        documents = np.arange(len(edges) - 1, dtype=np.int32).repeat(edges[1:] - edges[:-1])
        return Tally.of(documents, self.terms_at(numbers), (len(edges) - 1, len(self)))

    def count(self, words: Words) -> Counts:
        numbers = self.word_numbers(words)
        unknown = (numbers < 0).nonzero()[0]
        examples, novel = distinct(words.fingerprints.take(unknown))
        documents = words.edges.searchsorted(unknown) - 1
        return Counts(
            self.tally(numbers, words.edges),
            Tally.of(documents, novel, (len(words.edges) - 1, len(examples))),
            self.count_pieces(words, unknown.take(examples)),
        )

    def count_pieces(self, words: Words, which: Integers) -> Tally:
        pieces, owners = piece_fingerprints(words, which)
        return Tally.of(owners, self._piece_index.find(pieces), (len(which), len(self.pieces)))

    @cached_property
    def word_counts(self) -> Integers:
        """For each term: 1 if it is a word, 2 if it is a pair of words, and 0 if it has punctuation."""
        is_word = np.ones(len(self.words), np.int8)
        is_word[[n for n, word in enumerate(self.words) if len(word) == 1 and is_punctuation(word)]] = 0
        return np.append(is_word, 2 * is_word.take(self.pairs[:, 0]) * is_word.take(self.pairs[:, 1]))

    @cached_property
    def _word_index(self) -> Index:
        return Index(fingerprints_of(self.words))

    @cached_property
    def _pair_index(self) -> Index:
        return Index(pair_keys(self.pairs[:, 0], self.pairs[:, 1]))

    @cached_property
    def _piece_index(self) -> Index:
        return Index(fingerprints_of(self.pieces))
