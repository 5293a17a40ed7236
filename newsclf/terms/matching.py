"""Finds one vocabulary's terms in another, and joins two into one."""

import numpy as np

from newsclf.core.arrays import Integers
from newsclf.terms.fingerprints import Index, fingerprints_of
from newsclf.terms.ngrams import pair_keys
from newsclf.terms.vocabulary import Vocabulary


def find(vocabulary: Vocabulary, other: Vocabulary) -> Integers:
    """Give the vocabulary's number for each of the other's terms, or -1."""
    words = _word_numbers(vocabulary, other)
    return np.append(words, _pair_numbers(vocabulary, words[other.pairs], len(vocabulary.words)))


def subset(vocabulary: Vocabulary, terms: Integers) -> tuple[Vocabulary, Integers]:
    """Keep these terms, the words of their pairs, and the edge. Also give the kept terms' old numbers."""
    count = len(vocabulary.words)
    kept = np.zeros(len(vocabulary), np.bool_)
    kept[terms] = kept[0] = True
    pairs = vocabulary.pairs[kept[count:]]
    kept[pairs] = True
    words = [vocabulary.words[number] for number in np.flatnonzero(kept[:count]).tolist()]
    numbers = kept[:count].cumsum(dtype=np.int32) - 1
    return Vocabulary(words, numbers[pairs], vocabulary.pieces), np.flatnonzero(kept)


def union(first: Vocabulary, second: Vocabulary) -> tuple[Vocabulary, Integers, Integers]:
    """Add to the first the terms that it lacks. Also give the new numbers of its terms, and the second's."""
    words = _word_numbers(first, second)
    new_words = np.flatnonzero(words < 0)
    count = len(first.words) + len(new_words)
    words[new_words] = np.arange(len(first.words), count)
    pairs = _pair_numbers(first, words[second.pairs], count)
    new_pairs = np.flatnonzero(pairs < 0)
    pairs[new_pairs] = count + len(first.pairs) + np.arange(len(new_pairs))
    whole = Vocabulary(
        first.words + [second.words[number] for number in new_words.tolist()],
        np.concatenate([first.pairs, words[second.pairs[new_pairs]]], dtype=np.int32),
        first.pieces,
    )
    firsts = np.append(np.arange(len(first.words)), count + np.arange(len(first.pairs)))
    return whole, firsts, np.append(words, pairs)


def _word_numbers(vocabulary: Vocabulary, other: Vocabulary) -> Integers:
    return Index(fingerprints_of(vocabulary.words)).find(fingerprints_of(other.words))


def _pair_numbers(vocabulary: Vocabulary, pairs: Integers, first_number: int) -> Integers:
    places = Index(pair_keys(*vocabulary.pairs.T)).find(pair_keys(*pairs.T))
    return np.where(places < 0, -1, places + first_number)
