"""The terms that are made from words: bigrams, and character n-grams as in fastText."""

from functools import cache

import numpy as np

from newsclf.core.arrays import Hashes, Integers
from newsclf.terms.characters import kind_of
from newsclf.terms.kinds import Kind
from newsclf.terms.runs import ranges
from newsclf.terms.tokenizer import BOUNDARY, Tokens

NO_BIGRAMS: Integers = np.zeros((0, 2), np.int32)

_LONGEST_WORD = 24  # that has character n-grams
_N = 5
_MARK_SIGN = ":"


def bigram_keys(first: Integers, second: Integers) -> Hashes:
    """Pack the ids of two words into one key."""
    keys = first.astype(np.int64)
    keys <<= 32
    keys |= second
    return keys.view(np.uint64)


def bigram_words(keys: Integers) -> Integers:
    return np.column_stack([keys >> 32, keys & 0xFFFFFFFF]).astype(np.int32)


def char_ngram_spans(tokens: Tokens, which: Integers) -> tuple[Integers, Integers, Integers, Integers]:
    """Write some words as `<word>`. Give that text, and each n-gram's start, stop and word.

    Digits become zeros, so a number's n-grams are its shape. A mark has none.
    """
    starts = tokens.starts.take(which)
    lengths = np.minimum(tokens.stops.take(which) - starts, _LONGEST_WORD + 1)
    ends = (lengths + 2).cumsum()
    origins = ends - lengths - 2
    padded = tokens.codes.take(ranges(starts - 1, lengths + 2))
    padded[(padded > ord("0")) & (padded <= ord("9"))] = ord("0")
    padded[origins], padded[ends - 1] = ord("<"), ord(">")
    lengths[ends.searchsorted((padded == ord(_MARK_SIGN)).nonzero()[0])] = 0

    firsts, counts, span_starts, span_stops = _span_table()
    counts = counts.take(lengths)
    spans = ranges(firsts.take(lengths), counts)
    owners = np.arange(len(which)).repeat(counts)
    origins = origins.take(owners)
    return padded, origins + span_starts.take(spans), origins + span_stops.take(spans), owners


def _spans(length: int) -> list[tuple[int, int]]:
    """Say where the n-grams lie in `<word>`, for a word of this length.

    They are its first one and two letters, its last two, and each run of five characters. The short ones
    are the stems of Korean and the endings of most languages. All runs of three to five made no fewer errors.
    """
    if not 2 <= length <= _LONGEST_WORD:
        return []
    end = length + 2
    return [(0, 2), (0, 3), (end - 3, end), *((start, start + _N) for start in range(end - _N + 1))]


@cache
def _span_table() -> tuple[Integers, Integers, Integers, Integers]:
    """Give each length's first span and number of spans, and all the spans' starts and stops."""
    by_length = [_spans(length) for length in range(_LONGEST_WORD + 2)]
    counts = np.array([len(spans) for spans in by_length])
    starts, stops = np.array([span for spans in by_length for span in spans]).T.copy()
    return counts.cumsum() - counts, counts, starts, stops


def is_mark(word: str) -> bool:
    return len(word) > 1 and _MARK_SIGN in word


def readable(words: list[str]) -> str:
    """Write a word or a bigram for people. Chinese has no spaces, and neighbouring runs of Thai overlap."""
    first, last = words[0], words[-1]
    kinds = {kind_of(letter) for word in words for letter in word}
    if len(words) == 2 and kinds <= {Kind.UNSPACED, Kind.UNSPACED_SIGN}:
        shared = next((first[start:] for start in range(1, len(first)) if last.startswith(first[start:])), "")
        if shared or len(first + last) == 2:
            return first + last.removeprefix(shared)
    space = "" if kinds == {Kind.IDEOGRAPH} else " "
    return space.join("¶" if word == BOUNDARY else word for word in words)
