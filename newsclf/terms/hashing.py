"""64-bit hashes of many spans of text at once."""

from collections.abc import Sequence
from math import isqrt

import numpy as np

from newsclf.core.arrays import Hashes, Integers
from newsclf.terms.characters import code_points
from newsclf.terms.runs import run_starts

_BASE = 0x9E3779B97F4A7C15
_WORDS_AT_ONCE = 8192
_MAX_POWERS_KEPT = 2_000_000

_known_powers: Hashes = np.empty((2, 0), np.uint64)


def hash_spans(codes: Integers, starts: Integers, stops: Integers) -> Hashes:
    """Give Σ code[i] · BASE^i (mod 2⁶⁴) over each span, with i counted from the span's start.

    One running sum serves all spans: subtract its two ends, then divide the start's power out.
    """
    powers, inverse_powers = _powers(len(codes) + 1)
    sums = np.empty(len(codes) + 1, np.uint64)
    sums[0] = 0
    sums[1:] = codes
    sums *= powers[: len(sums)]
    sums.cumsum(out=sums)
    spans = sums.take(stops)
    spans -= sums.take(starts)
    spans *= inverse_powers.take(starts)
    return spans


def hash_strings(words: Sequence[str]) -> Hashes:
    found = np.empty(len(words), np.uint64)
    for start in range(0, len(words), _WORDS_AT_ONCE):
        part = slice(start, start + _WORDS_AT_ONCE)
        codes = code_points(f" {' '.join(words[part])} ")
        gaps = (codes == ord(" ")).nonzero()[0]
        found[part] = hash_spans(codes, gaps[:-1] + 1, gaps[1:])
    return found


def concatenated(first: Hashes, first_lengths: Integers, second: Hashes) -> Hashes:
    """Give the hashes that these spans would have if they were written together."""
    powers: Hashes = _powers(int(first_lengths.max(initial=1)))[0].take(first_lengths - 1)
    return first + second * powers


def _powers(count: int) -> Hashes:
    """Give at least so many powers of the base, and of its inverse."""
    global _known_powers
    powers = _known_powers
    if powers.shape[1] < count:
        # A running product of them all takes six times as long as this table of products.
        side = isqrt(count + count // 8) + 1
        low = np.array([[_BASE], [pow(_BASE, -1, 1 << 64)]], np.uint64).repeat(side, axis=1).cumprod(axis=1)
        high = low[:, -1:].repeat(side, axis=1)
        high[:, 0] = 1
        powers = (high.cumprod(axis=1)[:, :, None] * low[:, None]).reshape(2, -1)
        if count <= _MAX_POWERS_KEPT:  # one huge text must not hold a server's memory for good
            _known_powers = powers
    return powers


def distinct(keys: Hashes) -> tuple[Integers, Integers]:
    """Give one position of each distinct key, in key order, and each key's number in that order."""
    order = keys.argsort()
    firsts = run_starts(keys.take(order))
    ids = np.zeros(len(keys), np.intp)
    ids[firsts[1:]] = 1
    ids[order] = ids.cumsum()
    return order.take(firsts), ids
