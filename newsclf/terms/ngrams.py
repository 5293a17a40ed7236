"""The one definition of a term: a word, a pair of neighbouring words, or a piece of a word."""

from functools import cache

import numpy as np

from newsclf.core.arrays import Fingerprints, Integers
from newsclf.terms.characters import kind_of
from newsclf.terms.fingerprints import fingerprints
from newsclf.terms.kinds import Kind
from newsclf.terms.runs import ranges
from newsclf.terms.words import EDGE, Words

LONGEST_WORD_WITH_PIECES = 24
_PIECE_LENGTH = 5
_MARK_SIGN = ":"
_DIGITS_TO_ZERO = str.maketrans("123456789", "000000000")


def pair_keys(first: Integers, second: Integers) -> Fingerprints:
    """Pack the numbers of two words into one key."""
    keys = first.astype(np.int64)
    keys <<= 32
    keys |= second
    return keys.view(np.uint64)


def pair_words(keys: Integers) -> Integers:
    return np.column_stack([keys >> 32, keys & 0xFFFFFFFF]).astype(np.int32)


@cache
def piece_slices(length: int) -> list[slice]:
    """Say where the pieces lie in `<word>`, for a word of this length.

    They are its first one and two letters, its last two, and each run of five characters. The short ones
    are the stems of Korean and the endings of most languages. All runs of three to five made no fewer errors.
    """
    if not 2 <= length <= LONGEST_WORD_WITH_PIECES:
        return []
    end = length + 2
    runs = [slice(start, start + _PIECE_LENGTH) for start in range(end - _PIECE_LENGTH + 1)]
    return [slice(0, 2), slice(0, 3), slice(end - 3, end), *runs]


def pieces(word: str) -> list[str]:
    """Spell out a word's pieces. Digits become zeros, so a number's pieces are its shape. A mark has none."""
    padded = f"<{word.translate(_DIGITS_TO_ZERO)}>"
    return [] if _MARK_SIGN in word else [padded[piece] for piece in piece_slices(len(word))]


def piece_fingerprints(words: Words, which: Integers) -> tuple[Fingerprints, Integers]:
    """Fingerprint the `pieces` of some words where they lie, and say which of them each piece is from."""
    starts = words.starts.take(which)
    lengths = np.minimum(words.stops.take(which) - starts, LONGEST_WORD_WITH_PIECES + 1)
    ends = (lengths + 2).cumsum()
    origins = ends - lengths - 2
    padded = words.codes.take(ranges(starts - 1, lengths + 2))
    padded[(padded > ord("0")) & (padded <= ord("9"))] = ord("0")
    padded[origins], padded[ends - 1] = ord("<"), ord(">")
    lengths[ends.searchsorted((padded == ord(_MARK_SIGN)).nonzero()[0])] = 0

    firsts, counts, piece_starts, piece_stops = _slice_table()
    counts = counts.take(lengths)
    slices = ranges(firsts.take(lengths), counts)
    owners = np.arange(len(which)).repeat(counts)
    origins = origins.take(owners)
    return fingerprints(
        padded, origins + piece_starts.take(slices), origins + piece_stops.take(slices)
    ), owners


@cache
def _slice_table() -> tuple[Integers, Integers, Integers, Integers]:
    by_length = [piece_slices(length) for length in range(LONGEST_WORD_WITH_PIECES + 2)]
    counts = np.array([len(slices) for slices in by_length])
    starts, stops = np.array([(piece.start, piece.stop) for slices in by_length for piece in slices]).T.copy()
    return counts.cumsum() - counts, counts, starts, stops


def is_mark(word: str) -> bool:
    return len(word) > 1 and _MARK_SIGN in word


def readable(words: list[str]) -> str:
    """Write a word or a pair for people. Chinese has no spaces, and neighbouring runs of Thai overlap."""
    first, last = words[0], words[-1]
    kinds = {kind_of(letter) for word in words for letter in word}
    if len(words) == 2 and kinds <= {Kind.UNSPACED, Kind.UNSPACED_SIGN}:
        shared = next((first[start:] for start in range(1, len(first)) if last.startswith(first[start:])), "")
        if shared or len(first + last) == 2:
            return first + last.removeprefix(shared)
    space = "" if kinds == {Kind.IDEOGRAPH} else " "
    return space.join("¶" if word == EDGE else word for word in words)
