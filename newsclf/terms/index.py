"""Finds many 64-bit keys at once among a model's own."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from newsclf.core.arrays import Fingerprints, Integers
from newsclf.core.checks import all_below, require

_FOR_HOME = np.uint64(0xD1342543DE82EF95)
_FOR_CHECK = np.uint64(0xDA942042E4DD58B5)
_POSITION_BITS = 23
_FURTHER = 1 << _POSITION_BITS
_FEW_KEYS = 150


@dataclass(eq=False, repr=False)
class Index:
    """Keys in order, with their positions. So it is small in a file, and ready as soon as it is read.

    That serves one message. Once searching has cost about as much as a hash table would, it builds one.
    """

    keys: Fingerprints
    positions: Integers

    def __post_init__(self) -> None:
        self._searched = 0

    @classmethod
    def of(cls, keys: Fingerprints) -> "Index":
        order = keys.argsort(kind="stable")
        return cls(keys.take(order), order.astype(np.int32))

    def check(self) -> None:
        require(self.keys.dtype == np.uint64, self.positions.dtype == np.int32)
        require(self.keys.shape == self.positions.shape == (len(self.keys),), len(self.keys) < _FURTHER)
        require(all_below(self.positions, len(self.keys)), (self.keys[1:] >= self.keys[:-1]).all())

    def __add__(self, more: "Index") -> "Index":
        places = self.keys.searchsorted(more.keys, "right")
        positions = np.insert(self.positions, places, more.positions + len(self.keys))
        return Index(np.insert(self.keys, places, more.keys), positions)

    def find(self, keys: Fingerprints) -> Integers:
        """Give each key's position, or -1."""
        if len(keys) > _FEW_KEYS:
            self._searched += len(keys)
            if self._searched > len(self.keys) // 8:
                return self._table.find(keys)
        return _bisect(self.keys, self.positions, keys)

    @cached_property
    def _table(self) -> "HashTable":
        return HashTable(self.keys, self.positions)


def _bisect(keys: Fingerprints, positions: Integers, wanted: Fingerprints) -> Integers:
    if not len(keys):
        return np.full(len(wanted), -1, np.int32)
    places = keys.searchsorted(wanted)
    found = positions.take(places, mode="clip")
    found[keys.take(places, mode="clip") != wanted] = -1
    return found


class HashTable:
    """From 64-bit keys, given in order, to their positions, searched a whole array at a time.

    Memory is the cost, so a look is one read of one number: a 40-bit check of the key, a bit that says
    whether to look in the next slot too, and the position. A wrong key passes about once in 10¹² looks.
    """

    def __init__(self, keys: Fingerprints, positions: Integers) -> None:
        self._keys, self._positions = keys, positions
        bits = max((3 * len(keys)).bit_length(), 1)
        self._shift = np.uint64(64 - bits)
        in_place = np.zeros_like(keys)
        in_place[positions] = keys
        homes, checks = self._hashed(in_place)
        # In order of their home slots, each key takes the first free slot from its own: the commonest first.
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
        while len(further) > _FEW_KEYS:
            at, checks = at.take(further) + 1, checks.take(further)
            found[pending], further = self._look(at, checks)
            pending = pending.take(further)
        found -= 1
        found[pending] = _bisect(self._keys, self._positions, keys.take(pending))
        return found

    def _hashed(self, keys: Fingerprints) -> tuple[Integers, Integers]:
        homes, checks = keys * _FOR_HOME, (keys * _FOR_CHECK).view(np.int64)
        homes >>= self._shift
        checks &= -2 * _FURTHER
        return homes.view(np.int64), checks

    def _look(self, at: Integers, checks: Integers) -> tuple[Integers, Integers]:
        """Give the position + 1 or else 0 for each slot, and which of the looks must go on."""
        slots = self._slots.take(at, mode="wrap")
        slots ^= checks
        hits = slots.view(np.uint64) < 2 * _FURTHER
        ends = slots.astype(np.int32)
        further = ((ends & _FURTHER != 0) > hits).nonzero()[0]
        ends &= _FURTHER - 1
        ends *= hits  # a choice that the processor can't predict would cost five times as much
        return ends, further
