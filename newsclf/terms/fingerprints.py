"""64-bit fingerprints of many spans of text at once, and an index to find them in."""

from collections.abc import Sequence

import numpy as np

from newsclf.core.arrays import Fingerprints, Flags, Integers
from newsclf.terms.characters import code_points

_BASE = 0x9E3779B97F4A7C15
_FOR_HOME = np.uint64(0xD1342543DE82EF95)
_FOR_CHECK = np.uint64(0xDA942042E4DD58B5)
_WORDS_AT_ONCE = 8192
_MOST_POWERS_KEPT = 2_000_000
_POSITION_BITS = 23
_FURTHER = 1 << _POSITION_BITS

_known_powers: Fingerprints = np.empty((2, 0), np.uint64)


def fingerprints(codes: Integers, starts: Integers, stops: Integers) -> Fingerprints:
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


def fingerprints_of(words: Sequence[str]) -> Fingerprints:
    found = np.empty(len(words), np.uint64)
    for start in range(0, len(words), _WORDS_AT_ONCE):
        part = slice(start, start + _WORDS_AT_ONCE)
        codes = code_points(f" {' '.join(words[part])} ")
        gaps = (codes == ord(" ")).nonzero()[0]
        found[part] = fingerprints(codes, gaps[:-1] + 1, gaps[1:])
    return found


def _powers(count: int) -> Fingerprints:
    """Give at least so many powers of the base, and of its inverse."""
    global _known_powers
    powers = _known_powers
    if powers.shape[1] < count:
        powers = np.array([[_BASE], [pow(_BASE, -1, 1 << 64)]], np.uint64).repeat(count + count // 8, axis=1)
        powers.cumprod(axis=1, out=powers)
        if count <= _MOST_POWERS_KEPT:  # one huge text must not hold a server's memory for good
            _known_powers = powers
    return powers


def run_starts(ordered: Integers) -> Integers:
    """Give the position where each run of equal values starts."""
    changes: Flags = np.empty(len(ordered), np.bool_)
    changes[:1] = True
    np.not_equal(ordered[1:], ordered[:-1], out=changes[1:])
    return changes.nonzero()[0]


def distinct(keys: Fingerprints) -> tuple[Integers, Integers]:
    """Give one position of each distinct key, in key order, and each key's number in that order."""
    order = keys.argsort()
    firsts = run_starts(keys.take(order))
    numbers = np.zeros(len(keys), np.intp)
    numbers[firsts[1:]] = 1
    numbers[order] = numbers.cumsum()
    return order.take(firsts), numbers


class Index:
    """A hash table from 64-bit keys to their positions, searched a whole array at a time.

    Memory is the cost, so a look is one read of one number: a 40-bit check of the key, a bit that says
    whether to look in the next slot too, and the position. A wrong key passes about once in 10¹² looks.
    """

    def __init__(self, keys: Fingerprints) -> None:
        bits = max((3 * len(keys)).bit_length(), 1)
        self._shift = np.uint64(64 - bits)
        homes, checks = self._hashed(keys)
        # In order of their home slots, each key takes the first free slot from its own.
        queue = np.sort(homes << _POSITION_BITS | np.arange(len(keys)))
        homes, positions = queue >> _POSITION_BITS, queue & (_FURTHER - 1)
        slots = np.maximum.accumulate(homes - np.arange(len(keys))) + np.arange(len(keys))
        self._slots = np.zeros(max(1 << bits, slots.max(initial=0) + 1), np.int64)
        self._slots[slots] = checks.take(positions) | positions + 1
        self._slots[slots.compress(slots > homes) - 1] |= _FURTHER

    def find(self, keys: Fingerprints) -> Integers:
        """Give each key's position, or -1."""
        at, checks = self._hashed(keys)
        found, further = self._look(at, checks)
        pending = further
        while len(further):
            at, checks = at.take(further) + 1, checks.take(further)
            found[pending], further = self._look(at, checks)
            pending = pending.take(further)
        found -= 1
        return found

    def _hashed(self, keys: Fingerprints) -> tuple[Integers, Integers]:
        homes, checks = keys * _FOR_HOME, (keys * _FOR_CHECK).view(np.int64)
        homes >>= self._shift
        checks &= -2 * _FURTHER
        return homes.view(np.int64), checks

    def _look(self, at: Integers, checks: Integers) -> tuple[Integers, Integers]:
        """Give the position + 1 or else 0 for each slot, and which of the looks must go on."""
        slots = self._slots.take(at)
        slots ^= checks
        hits = slots.view(np.uint64) < 2 * _FURTHER
        ends = slots.astype(np.int32)
        further = ((ends & _FURTHER != 0) > hits).nonzero()[0]
        ends &= _FURTHER - 1
        ends *= hits  # a choice that the processor can't predict would cost five times as much
        return ends, further
