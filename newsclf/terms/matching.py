"""Finds one vocabulary's terms in another, and joins two into one."""

from dataclasses import replace

import numpy as np

from newsclf.core.arrays import Integers
from newsclf.terms.fingerprints import distinct
from newsclf.terms.ngrams import pair_keys, pair_words
from newsclf.terms.runs import sorted_distinct
from newsclf.terms.spellings import Spellings
from newsclf.terms.vocabulary import Vocabulary
from newsclf.terms.words import Words


def find(vocabulary: Vocabulary, other: Vocabulary) -> Integers:
    """Give the vocabulary's number for each of the other's terms, or -1."""
    words = _word_numbers(vocabulary, other)
    pairs = vocabulary.pair_numbers(*words[other.pairs].T)
    return np.append(words, np.where(pairs < 0, -1, pairs + len(vocabulary.words)))


def terms_of(words: Words) -> tuple[Vocabulary, Integers]:
    """Give all the words and pairs of a batch as a vocabulary, and how often each word is used."""
    examples, numbers = distinct(words.fingerprints)
    order = np.roll(np.arange(len(examples)), -numbers[0])  # the edge first
    numbers = order.argsort().take(numbers)
    pairs = pair_words(sorted_distinct(pair_keys(numbers[:-1], numbers[1:])))
    return Vocabulary(words.spellings(examples[order]), pairs, []), np.bincount(numbers)


def subset(vocabulary: Vocabulary, terms: Integers) -> tuple[Vocabulary, Integers]:
    """Keep these terms, the words of their pairs, and the edge. Also give the kept terms' old numbers."""
    count = len(vocabulary.words)
    kept = np.zeros(len(vocabulary), np.bool_)
    kept[terms] = kept[0] = True
    pairs = vocabulary.pairs[kept[count:]]
    kept[pairs] = True
    numbers = kept[:count].cumsum(dtype=np.int32) - 1
    words = _spelt(vocabulary, np.flatnonzero(kept[:count]))
    return replace(vocabulary, words=Spellings.of(words), pairs=numbers[pairs]), np.flatnonzero(kept)


def lacking(first: Vocabulary, second: Vocabulary) -> tuple[list[str], Integers, Integers]:
    """Give the second's words and pairs that the first lacks, and all its terms' numbers once it has them."""
    words = _word_numbers(first, second)
    new_words = np.flatnonzero(words < 0)
    count = len(first.words) + len(new_words)
    words[new_words] = np.arange(len(first.words), count)
    pairs = first.pair_numbers(*words[second.pairs].T)
    new_pairs = np.flatnonzero(pairs < 0)
    pairs[new_pairs] = len(first.pairs) + np.arange(len(new_pairs))
    return _spelt(second, new_words), words[second.pairs[new_pairs]], np.append(words, pairs + count)


def union(first: Vocabulary, second: Vocabulary) -> tuple[Vocabulary, Integers, Integers]:
    """Add to the first the terms that it lacks. Also give the new numbers of its terms, and the second's."""
    words, pairs, seconds = lacking(first, second)
    firsts = np.arange(len(first))
    firsts[len(first.words) :] += len(words)
    return first.extended(words, pairs), firsts, seconds


def _word_numbers(vocabulary: Vocabulary, other: Vocabulary) -> Integers:
    theirs = other.words.lookup
    numbers = np.empty(len(other.words), np.int32)
    numbers[theirs.positions] = vocabulary.words.lookup.find(theirs.keys)
    return numbers


def _spelt(vocabulary: Vocabulary, numbers: Integers) -> list[str]:
    words = list(vocabulary.words) if len(numbers) else []
    return [words[number] for number in numbers.tolist()]
