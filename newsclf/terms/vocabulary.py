"""The terms that a model knows, and their counts in a batch of documents."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from newsclf.core.arrays import Flags, Floats, Integers, all_below, require
from newsclf.terms.characters import all_of_kind
from newsclf.terms.csr import CSR
from newsclf.terms.disguises import alphabet_changes
from newsclf.terms.hashing import distinct, hash_spans
from newsclf.terms.index import Index
from newsclf.terms.kinds import Kind
from newsclf.terms.ngrams import bigram_keys, char_ngram_spans, is_mark, readable
from newsclf.terms.respelling import guess_spellings, respelt, segmented
from newsclf.terms.runs import sorted_distinct
from newsclf.terms.strings import IndexedStrings, Strings
from newsclf.terms.tokenizer import WINDOW, Tokens, as_tokens, tokenize

_LETTERS_A_WORD = 6
_WORDS_AT_ONCE = 10_000


@dataclass(slots=True, eq=False, repr=False)
class Counts:
    known: CSR
    """Documents × the vocabulary's words and bigrams."""

    oov: CSR
    """Documents × the batch's distinct out-of-vocabulary words."""

    oov_char_ngrams: CSR
    """Those words × the vocabulary's character n-grams."""

    tokens: Tokens
    """The words that were counted, after any respelling."""

    terms: Integers
    """The id of each of those words, and of the bigram that it starts, as `terms_at` gives them."""

    disguised: Floats
    """How many of each document's words are disguised, and could be read only by a guess or not at all."""


@dataclass(eq=False, init=False, repr=False)
class Vocabulary:
    """Term ids run over the words, from the boundary at 0, then the bigrams. N-grams have their own ids."""

    words: IndexedStrings
    """Commonest first."""
    bigrams: Integers
    """Two word ids a row."""
    char_ngrams: IndexedStrings
    written: Strings
    """Each word that people write otherwise than it is normalized, and then how they write it."""
    window: int
    """How many letters of an unspaced alphabet make a word."""

    def __init__(
        self,
        words: Sequence[str],
        bigrams: Integers,
        char_ngrams: Sequence[str],
        written: Sequence[str] = (),
        window: int = WINDOW,
    ) -> None:
        self.words, self.char_ngrams = IndexedStrings.of(words), IndexedStrings.of(char_ngrams)
        self.bigrams, self.written, self.window = bigrams, Strings.of(written), window

    def check(self) -> None:
        require(len(self.words) > 0, self.bigrams.shape[1:] == (2,), all_below(self.bigrams, len(self.words)))
        require(self.bigrams.dtype.kind == "i", len(self.written) % 2 == 0, 0 < self.window < 10)

    def __len__(self) -> int:
        return len(self.words) + len(self.bigrams)

    def extended(self, words: Sequence[str], bigrams: Integers) -> "Vocabulary":
        return replace(self, words=self.words + words, bigrams=np.concatenate([self.bigrams, bigrams]))

    def words_of(self, term: int) -> list[str]:
        """Give a term's one or two words, as people write them."""
        ids = [term] if term < len(self.words) else self.bigrams[term - len(self.words)]
        return [self._as_written.get(self.words[word], self.words[word]) for word in ids]

    def name(self, term: int) -> str:
        return readable(self.words_of(term))

    def bigram_ids(self, firsts: Integers, seconds: Integers) -> Integers:
        """Give the row of `bigrams` that holds each two words, or -1."""
        return self._bigram_index.find(bigram_keys(firsts, seconds))

    def terms_at(self, ids: Integers) -> Integers:
        """Give two rows: each word but the last, and the bigram that it starts. Unknown ones are -1."""
        terms = np.empty((2, len(ids) - 1), np.int32)
        terms[0] = ids[:-1]
        bigrams = self.bigram_ids(ids[:-1], ids[1:])
        np.bitwise_or(bigrams + len(self.words), bigrams >> 31, out=terms[1])  # the sign keeps -1 as it is
        return terms

    def count_terms(self, terms: Integers, boundaries: Integers) -> CSR:
        """Give documents × terms, from what `terms_at` gives."""
        documents = np.arange(len(boundaries) - 1, dtype=np.int32).repeat(boundaries[1:] - boundaries[:-1])
        return CSR.count(documents, terms, (len(boundaries) - 1, len(self)))

    def count(self, texts: Sequence[str], marks: Sequence[str] = ()) -> Counts:
        """Count the terms of some documents, reading disguised words as the known words that they are."""
        tokens = tokenize(texts, marks, self.window)
        ids = self.words.find(tokens.hashes)
        disguised = unread_disguises(tokens, ids)
        if len(tokens.closed_up.joined):
            runs = _words_at(tokens, tokens.closed_up.joined)
            if len(runs := runs[(ids[runs] < 0) & (tokens.kinds[tokens.starts[runs]] >= Kind.LATIN)]):
                tokens, ids = segmented(tokens, ids, runs, self.words)
        terms = self.terms_at(ids)
        guesses = guess_spellings(tokens, terms, self.words)
        if len(guesses.firsts):
            np.add.at(disguised, tokens.boundaries.searchsorted(guesses.firsts) - 1, 1)
            tokens, terms, changed = respelt(tokens, terms, guesses)
            before = np.append(changed - 1, changed)
            bigrams = self.bigram_ids(terms[0].take(before), terms[0].take(before + 1, mode="wrap"))
            terms[1, before] = np.where(bigrams < 0, -1, len(self.words) + bigrams)
        known = self.count_terms(terms, tokens.boundaries)
        return Counts(known, *self._count_oov(tokens, terms), tokens, terms, disguised)

    def char_ngrams_of(self, words: Sequence[str]) -> CSR:
        """Give normalized words × the vocabulary's character n-grams."""
        parts = (
            as_tokens(words[at : at + _WORDS_AT_ONCE]) for at in range(0, len(words) + 1, _WORDS_AT_ONCE)
        )
        return CSR.stacked([self._count_char_ngrams(tokens, tokens.boundaries[:-1] + 1) for tokens in parts])

    @cached_property
    def orders(self) -> Integers:
        """Each term's n-gram order: 1 for a word and 2 for a bigram, but 0 if it has punctuation."""
        signs = all_of_kind(Kind.PUNCTUATION)
        found = self.words.find(hash_spans(signs, np.arange(len(signs)), np.arange(len(signs)) + 1))
        is_word = np.ones(len(self.words), np.int8)
        is_word[found[found >= 0]] = is_word[0] = 0
        return np.append(is_word, 2 * is_word.take(self.bigrams[:, 0]) * is_word.take(self.bigrams[:, 1]))

    @cached_property
    def has_mark(self) -> Flags:
        """Which terms are a mail's marks, or bigrams with one."""
        marks = np.array(list(map(is_mark, self.words)))
        return np.append(marks, marks[self.bigrams].any(axis=1))

    def _count_oov(self, tokens: Tokens, terms: Integers) -> tuple[CSR, CSR]:
        unknown, documents = (terms[0] < 0).nonzero()[0], len(tokens.boundaries) - 1
        if not len(unknown):
            return CSR.empty(documents), CSR.empty(0)
        examples, oov = distinct(tokens.hashes.take(unknown))
        counts = CSR.count(tokens.boundaries.searchsorted(unknown) - 1, oov, (documents, len(examples)))
        return counts, self._count_char_ngrams(tokens, unknown.take(examples))

    def _count_char_ngrams(self, tokens: Tokens, which: Integers) -> CSR:
        if not len(self.char_ngrams):
            return CSR.empty(len(which))
        codes, starts, stops, owners = char_ngram_spans(tokens, which)
        found = self.char_ngrams.find(hash_spans(codes, starts, stops))
        return CSR.count(owners, found, (len(which), len(self.char_ngrams)))

    @cached_property
    def _bigram_index(self) -> Index:
        return Index.of(bigram_keys(*self.bigrams.T))  # quick, as they are nearly in order

    @cached_property
    def _as_written(self) -> dict[str, str]:
        return dict(zip(self.written[::2], self.written[1::2], strict=True))


def unread_disguises(tokens: Tokens, ids: Integers) -> Floats:
    """Count each document's words that mix alphabets or were spaced out, and are still unknown.

    Spaced Chinese always counts: each character is known, but those chosen often only sound or look right.
    """
    disguised = np.zeros(len(tokens.boundaries) - 1)
    if len(places := np.append(tokens.closed_up.joined, alphabet_changes(tokens.kinds))):
        which = _words_at(tokens, places)
        which = which[(ids[which] < 0) | (tokens.kinds[tokens.starts[which]] == Kind.IDEOGRAPH)]
        lengths = tokens.stops[which] - tokens.starts[which]
        documents = tokens.boundaries.searchsorted(which) - 1
        np.add.at(disguised, documents, np.maximum(lengths // _LETTERS_A_WORD, 1))
    return disguised


def _words_at(tokens: Tokens, places: Integers) -> Integers:
    """Give the distinct words that hold these characters, in order."""
    return sorted_distinct(tokens.starts.searchsorted(places, "right") - 1)
