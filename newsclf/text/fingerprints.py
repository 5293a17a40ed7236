"""64-bit fingerprints of many spans of text at once, and an index to find them in."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from newsclf.arrays import Fingerprints, Flags, Integers
from newsclf.text.characters import code_points

_BASE = 0x9E3779B97F4A7C15
_SCRAMBLE = np.uint64(0xD1342543DE82EF95)
_LAST = np.iinfo(np.uint64).max


def fingerprints(codes: Integers, starts: Integers, stops: Integers) -> Fingerprints:
    """Give Σ code[i] · BASE^i (mod 2⁶⁴) over each span, with i counted from the span's start.

    One running sum serves all spans: subtract its two ends, then divide the start's power out.
    """
    powers, inverse_powers = _powers(max(len(codes).bit_length(), 12))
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
    codes = code_points(" ".join(["", *words, ""]))
    gaps = np.flatnonzero(codes == ord(" "))
    return fingerprints(codes, gaps[:-1] + 1, gaps[1:])


@cache
def _powers(bits: int) -> tuple[Fingerprints, Fingerprints]:
    powers = np.full(1 << bits, _BASE, np.uint64)
    inverse_powers = np.full(1 << bits, pow(_BASE, -1, 1 << 64), np.uint64)
    return powers.cumprod(out=powers), inverse_powers.cumprod(out=inverse_powers)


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
    """Finds the positions of 64-bit keys, a whole array at a time.

    The keys are scrambled and sorted, and a directory of their top bits says where to start looking.
    It has several slots for each key, so the first look nearly always settles it.
    """

    def __init__(self, keys: Fingerprints) -> None:
        scrambled = keys * _SCRAMBLE
        order = scrambled.argsort()
        self._keys = np.append(scrambled[order], np.uint64(_LAST))
        self._positions = np.append(order, -1).astype(np.int32)
        bits = len(keys).bit_length() + 1
        self._shift = np.uint64(64 - bits)
        slots_apart: Integers = np.diff((self._keys >> self._shift).view(np.intp), prepend=-1)
        self._directory = np.arange(len(self._keys), dtype=np.int32).repeat(slots_apart)

    def find(self, keys: Fingerprints) -> Integers:
        """Give each key's position, or -1."""
        wanted = keys * _SCRAMBLE
        at = self._directory.take((wanted >> self._shift).view(np.intp)).astype(np.intp)
        behind = (self._keys.take(at) < wanted).nonzero()[0]
        while len(behind):
            at[behind] = further = at.take(behind) + 1
            behind = behind.compress(self._keys.take(further) < wanted.take(behind))
        # Arithmetic, as a choice that the processor can't predict costs five times as much.
        positions: Integers = self._positions.take(at)
        positions |= (self._keys.take(at) == wanted).view(np.int8) - 1
        return positions
