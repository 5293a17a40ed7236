"""Finds one vocabulary's terms in another, and joins two into one."""

from dataclasses import replace

import numpy as np

from newsclf.core.arrays import Integers
from newsclf.terms.hashing import distinct
from newsclf.terms.ngrams import bigram_keys, bigram_words
from newsclf.terms.runs import sorted_distinct
from newsclf.terms.strings import IndexedStrings
from newsclf.terms.tokenizer import Tokens
from newsclf.terms.vocabulary import Vocabulary


def find(vocabulary: Vocabulary, other: Vocabulary) -> Integers:
    """Give the vocabulary's id for each of the other's terms, or -1."""
    words = _word_ids(vocabulary, other)
    bigrams = vocabulary.bigram_ids(*words[other.bigrams].T)
    return np.append(words, np.where(bigrams < 0, -1, bigrams + len(vocabulary.words)))


def terms_of(tokens: Tokens) -> tuple[Vocabulary, Integers]:
    """Give all the words and bigrams of a batch as a vocabulary, and how often each word is used."""
    examples, ids = distinct(tokens.hashes)
    order = np.roll(np.arange(len(examples)), -ids[0])  # the boundary first
    ids = order.argsort().take(ids)
    bigrams = bigram_words(sorted_distinct(bigram_keys(ids[:-1], ids[1:])))
    return Vocabulary(tokens.spellings(examples[order]), bigrams, []), np.bincount(ids)


def subset(vocabulary: Vocabulary, terms: Integers) -> tuple[Vocabulary, Integers]:
    """Keep these terms, the words of their bigrams, and the boundary. Also give the kept terms' old ids."""
    count = len(vocabulary.words)
    kept = np.zeros(len(vocabulary), np.bool_)
    kept[terms] = kept[0] = True
    bigrams = vocabulary.bigrams[kept[count:]]
    kept[bigrams] = True
    ids = kept[:count].cumsum(dtype=np.int32) - 1
    words = vocabulary.words.take(np.flatnonzero(kept[:count]))
    return replace(vocabulary, words=IndexedStrings.of(words), bigrams=ids[bigrams]), np.flatnonzero(kept)


def lacking(first: Vocabulary, second: Vocabulary) -> tuple[list[str], Integers, Integers]:
    """Give the second's words and bigrams that the first lacks, and all its terms' ids once it has them."""
    words = _word_ids(first, second)
    new_words = np.flatnonzero(words < 0)
    count = len(first.words) + len(new_words)
    words[new_words] = np.arange(len(first.words), count)
    bigrams = first.bigram_ids(*words[second.bigrams].T)
    new_bigrams = np.flatnonzero(bigrams < 0)
    bigrams[new_bigrams] = len(first.bigrams) + np.arange(len(new_bigrams))
    return second.words.take(new_words), words[second.bigrams[new_bigrams]], np.append(words, bigrams + count)


def union(first: Vocabulary, second: Vocabulary) -> tuple[Vocabulary, Integers, Integers]:
    """Add to the first the terms that it lacks. Also give the new ids of its terms, and the second's."""
    words, bigrams, seconds = lacking(first, second)
    firsts = np.arange(len(first))
    firsts[len(first.words) :] += len(words)
    return first.extended(words, bigrams), firsts, seconds


def _word_ids(vocabulary: Vocabulary, other: Vocabulary) -> Integers:
    theirs = other.words.lookup
    ids = np.empty(len(other.words), np.int32)
    ids[theirs.positions] = vocabulary.words.lookup.find(theirs.keys)
    return ids
