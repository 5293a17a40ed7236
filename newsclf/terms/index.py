"""Finds many 64-bit keys at once among a model's own."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from newsclf.core.arrays import Hashes, Integers, all_below, require

_SCRAMBLE = np.uint64(0xD1342543DE82EF95)  # odd, so that no two keys become one
_MAX_KEYS = 1 << 23
_FEW_KEYS = 150


@dataclass(eq=False, repr=False)
class Index:
    """Keys in order, with their positions. So it is small in a file, and ready as soon as it is read.

    That serves one message. Once searching has cost about as much as a hash table would, it builds one.
    """

    keys: Hashes
    positions: Integers

    def __post_init__(self) -> None:
        self._searched = 0

    @classmethod
    def of(cls, keys: Hashes) -> "Index":
        order = keys.argsort(kind="stable")
        return cls(keys.take(order), order.astype(np.int32))

    def check(self) -> None:
        require(self.keys.dtype == np.uint64, self.positions.dtype == np.int32)
        require(self.keys.shape == self.positions.shape == (len(self.keys),), len(self.keys) < _MAX_KEYS)
        require(all_below(self.positions, len(self.keys)), (self.keys[1:] >= self.keys[:-1]).all())

    def __add__(self, more: "Index") -> "Index":
        places = self.keys.searchsorted(more.keys, "right")
        positions = np.insert(self.positions, places, more.positions + len(self.keys))
        return Index(np.insert(self.keys, places, more.keys), positions)

    def find(self, keys: Hashes) -> Integers:
        """Give each key's position, or -1."""
        if len(keys) > _FEW_KEYS:
            self._searched += len(keys)
            if self._searched > len(self.keys) // 8:
                return self._table.find(keys)
        if not len(self.keys):
            return np.full(len(keys), -1, np.int32)
        places = self.keys.searchsorted(keys)
        found = self.positions.take(places, mode="clip")
        found[self.keys.take(places, mode="clip") != keys] = -1
        return found

    @cached_property
    def _table(self) -> "HashTable":
        keys = np.zeros_like(self.keys)
        keys[self.positions] = self.keys
        return HashTable(keys)


class HashTable:
    """From 64-bit keys to their positions, searched a whole array at a time.

    Memory is the cost, so a look is one read of one number. A key is scrambled, and its high bits choose a
    slot. That holds its other bits, then its position + 1, then a bit that says whether other keys chose the
    slot too. Of those the first, which is the commonest, has the slot, and the rest go to a smaller index.
    """

    def __init__(self, keys: Hashes) -> None:
        self._bits = max((3 * len(keys)).bit_length(), 1)
        homes, entries = self._hashed(keys)
        entries |= np.arange(2, 2 * len(keys) + 2, 2, dtype=np.uint64)
        self._slots = np.zeros(1 << self._bits, np.uint64)
        self._slots[homes[::-1]] = entries[::-1]
        entries ^= self._slots.take(homes)
        ousted = (entries >= len(self._slots)).nonzero()[0]
        self._slots[homes.take(ousted)] |= 1
        self._ousted = Index.of(keys.take(ousted) * _SCRAMBLE)  # so that they don't collide again
        self._ousted_positions = np.append(ousted, -1)

    def find(self, keys: Hashes) -> Integers:
        """Give each key's position, or -1."""
        homes, entries = self._hashed(keys)
        entries ^= self._slots.take(homes, mode="wrap")
        hits, found = entries < len(self._slots), entries.astype(np.int32)
        further = ((found & 1 != 0) > hits).nonzero()[0]
        found >>= 1
        found *= hits  # a choice that the processor can't predict would cost five times as much
        found -= 1
        if len(further):
            found[further] = self._ousted_positions.take(self._ousted.find(keys.take(further) * _SCRAMBLE))
        return found

    def _hashed(self, keys: Hashes) -> tuple[Integers, Hashes]:
        scrambled = keys * _SCRAMBLE
        homes = scrambled >> 64 - self._bits
        scrambled <<= self._bits
        return homes.view(np.int64), scrambled
