"""The terms that a model knows, and their counts in a batch of documents."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from newsclf.core.arrays import Floats, Integers
from newsclf.core.checks import all_below, require
from newsclf.terms.characters import all_of_kind
from newsclf.terms.disguises import alphabet_changes
from newsclf.terms.fingerprints import distinct, fingerprints
from newsclf.terms.index import Index
from newsclf.terms.kinds import Kind
from newsclf.terms.ngrams import pair_keys, piece_fingerprints, readable
from newsclf.terms.respelling import guess_spellings, respelt
from newsclf.terms.runs import sorted_distinct
from newsclf.terms.segmenting import segmented
from newsclf.terms.spellings import Spellings, Strings
from newsclf.terms.tally import Tally
from newsclf.terms.words import WINDOW, Words, cut

_LETTERS_A_WORD = 6
_WORDS_AT_ONCE = 10_000


@dataclass(slots=True, eq=False, repr=False)
class Counts:
    known: Tally
    """Documents × the vocabulary's words and pairs."""

    novel: Tally
    """Documents × the batch's distinct unknown words."""

    novel_pieces: Tally
    """Those unknown words × the vocabulary's pieces."""

    words: Words
    """The words that were counted: those given, but for any that were respelt."""

    terms: Integers
    """The number of each of those words, and of the pair that it starts, as `terms_at` gives them."""

    disguised: Floats
    """How many of each document's words are disguised, and could be read only by a guess or not at all."""


@dataclass(eq=False, init=False, repr=False)
class Vocabulary:
    """Terms are numbered words first, then pairs. Word 0 is the edge. Pieces are numbered apart."""

    words: Spellings
    """Commonest first."""
    pairs: Integers
    """Two word numbers a row."""
    pieces: Spellings
    written: Strings
    """Each word that people write otherwise than it is folded, and then how they write it."""
    window: int
    """How many letters of an unspaced alphabet make a word."""

    def __init__(
        self,
        words: Sequence[str],
        pairs: Integers,
        pieces: Sequence[str],
        written: Sequence[str] = (),
        window: int = WINDOW,
    ) -> None:
        self.words, self.pairs, self.pieces = Spellings.of(words), pairs, Spellings.of(pieces)
        self.written, self.window = Strings.of(written), window

    def check(self) -> None:
        require(len(self.words) > 0, self.pairs.shape[1:] == (2,), all_below(self.pairs, len(self.words)))
        require(self.pairs.dtype.kind == "i", len(self.written) % 2 == 0, 0 < self.window < 10)

    def __len__(self) -> int:
        return len(self.words) + len(self.pairs)

    def extended(self, words: Sequence[str], pairs: Integers) -> "Vocabulary":
        return replace(self, words=self.words + words, pairs=np.concatenate([self.pairs, pairs]))

    def words_of(self, term: int) -> list[str]:
        """Give a term's one or two words, as people write them."""
        numbers = [term] if term < len(self.words) else self.pairs[term - len(self.words)]
        return [self._as_written.get(self.words[number], self.words[number]) for number in numbers]

    def name(self, term: int) -> str:
        return readable(self.words_of(term))

    def cut(self, texts: Sequence[str], marks: Sequence[str] = ()) -> Words:
        return cut(texts, marks, self.window)

    def word_numbers(self, words: Words) -> Integers:
        return self.words.find(words.fingerprints)

    def pair_numbers(self, firsts: Integers, seconds: Integers) -> Integers:
        """Give the row of `pairs` that holds each two words, or -1."""
        return self._pair_index.find(pair_keys(firsts, seconds))

    def terms_at(self, numbers: Integers) -> Integers:
        """Give two rows: each word but the last edge, and the pair that it starts. Unknown ones are -1."""
        terms = np.empty((2, len(numbers) - 1), np.int32)
        terms[0] = numbers[:-1]
        pairs = self.pair_numbers(numbers[:-1], numbers[1:])
        np.bitwise_or(pairs + len(self.words), pairs >> 31, out=terms[1])  # the sign keeps -1 as it is
        return terms

    def tally(self, numbers: Integers, edges: Integers) -> Tally:
        """Count the words and pairs of each document, from its words' numbers."""
        return self._tally(self.terms_at(numbers), edges)

    def count(self, words: Words) -> Counts:
        numbers = self.word_numbers(words)
        disguised = unread_disguises(words, numbers)
        if len(words.closed_up.joined):
            runs = _words_at(words, words.closed_up.joined)
            if len(runs := runs[(numbers[runs] < 0) & (words.kinds[words.starts[runs]] >= Kind.LATIN)]):
                words, numbers = segmented(words, numbers, runs, self.words)
        terms = self.terms_at(numbers)
        guesses = guess_spellings(words, terms, self.words)
        if len(guesses.firsts):
            np.add.at(disguised, words.edges.searchsorted(guesses.firsts) - 1, 1)
            words, terms, changed = respelt(words, terms, guesses)
            before = np.append(changed - 1, changed)
            pairs = self.pair_numbers(terms[0].take(before), terms[0].take(before + 1, mode="wrap"))
            terms[1, before] = np.where(pairs < 0, -1, len(self.words) + pairs)
        return Counts(
            self._tally(terms, words.edges), *self._count_novel(words, terms), words, terms, disguised
        )

    def pieces_of(self, spellings: Sequence[str]) -> Tally:
        """Give folded words × the vocabulary's pieces."""
        runs = (spellings[at : at + _WORDS_AT_ONCE] for at in range(0, len(spellings) + 1, _WORDS_AT_ONCE))
        alone = (cut([""] * len(run), run) for run in runs)  # as marks, so that none is cut again
        return Tally.stacked([self.count_pieces(words, words.edges[:-1] + 1) for words in alone])

    def count_pieces(self, words: Words, which: Integers) -> Tally:
        if not len(self.pieces):
            return Tally.empty(len(which))
        pieces, owners = piece_fingerprints(words, which)
        return Tally.of(owners, self.pieces.find(pieces), (len(which), len(self.pieces)))

    @cached_property
    def word_counts(self) -> Integers:
        """For each term: 1 if it is a word, 2 if it is a pair of words, and 0 if it has punctuation."""
        signs = all_of_kind(Kind.PUNCTUATION)
        found = self.words.find(fingerprints(signs, np.arange(len(signs)), np.arange(len(signs)) + 1))
        is_word = np.ones(len(self.words), np.int8)
        is_word[found[found >= 0]] = is_word[0] = 0
        return np.append(is_word, 2 * is_word.take(self.pairs[:, 0]) * is_word.take(self.pairs[:, 1]))

    def _count_novel(self, words: Words, terms: Integers) -> tuple[Tally, Tally]:
        unknown, documents = (terms[0] < 0).nonzero()[0], len(words.edges) - 1
        if not len(unknown):
            return Tally.empty(documents), Tally.empty(0)
        examples, novel = distinct(words.fingerprints.take(unknown))
        tally = Tally.of(words.edges.searchsorted(unknown) - 1, novel, (documents, len(examples)))
        return tally, self.count_pieces(words, unknown.take(examples))

    def _tally(self, terms: Integers, edges: Integers) -> Tally:
        documents = np.arange(len(edges) - 1, dtype=np.int32).repeat(edges[1:] - edges[:-1])
        return Tally.of(documents, terms, (len(edges) - 1, len(self)))

    @cached_property
    def _pair_index(self) -> Index:
        return Index.of(pair_keys(self.pairs[:, 0], self.pairs[:, 1]))  # quick, as they are nearly in order

    @cached_property
    def _as_written(self) -> dict[str, str]:
        return dict(zip(self.written[::2], self.written[1::2], strict=True))


def unread_disguises(words: Words, numbers: Integers) -> Floats:
    """Count each document's words that mix alphabets or were spaced out, and are still unknown.

    Spaced Chinese always counts: each character is known, but those chosen often only sound or look right.
    """
    disguised = np.zeros(len(words.edges) - 1)
    if len(places := np.append(words.closed_up.joined, alphabet_changes(words.kinds))):
        which = _words_at(words, places)
        which = which[(numbers[which] < 0) | (words.kinds[words.starts[which]] == Kind.IDEOGRAPH)]
        lengths = words.stops[which] - words.starts[which]
        np.add.at(disguised, words.edges.searchsorted(which) - 1, np.maximum(lengths // _LETTERS_A_WORD, 1))
    return disguised


def _words_at(words: Words, places: Integers) -> Integers:
    """Give the distinct words that hold these characters, in order."""
    return sorted_distinct(words.starts.searchsorted(places, "right") - 1)
