"""Lists of strings that cost nothing to load: scoring needs only their index, and never decodes them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from newsclf.core.arrays import Hashes, Integers, require
from newsclf.terms.hashing import hash_strings
from newsclf.terms.index import Index

# The other 48 bits take a quarter less of a file. An unknown word passes for a known one once in 10⁹ times.
_SPARE_BITS = np.uint64(16)


@dataclass(eq=False, repr=False)
class Strings(Sequence[str]):
    utf8: Integers
    """Each string's bytes, and then a space."""

    @classmethod
    def of(cls, strings: Sequence[str]) -> "Strings":
        if isinstance(strings, Strings):
            return strings
        return Strings(np.frombuffer(" ".join([*strings, ""]).encode(), np.uint8))

    def check(self) -> None:
        require(self.utf8.dtype == np.uint8, self.utf8.ndim == 1)

    def __len__(self) -> int:
        return int(np.count_nonzero(self.utf8 == ord(" ")))

    def __getitem__(self, which: Any) -> Any:
        return self._decoded[which]

    def __iter__(self) -> Iterator[str]:
        return iter(self._decoded)

    def take(self, which: Integers) -> list[str]:
        return [self._decoded[place] for place in which.tolist()]

    @cached_property
    def _decoded(self) -> list[str]:
        return self.utf8.tobytes().decode(errors="replace").split(" ")[:-1]


@dataclass(eq=False, repr=False)
class IndexedStrings(Strings):
    """Normalized words or character n-grams, which can be found by their hashes."""

    lookup: Index

    @classmethod
    def of(cls, strings: Sequence[str]) -> "IndexedStrings":
        if isinstance(strings, IndexedStrings):
            return strings
        return cls(Strings.of(strings).utf8, Index.of(hash_strings(strings) >> _SPARE_BITS))

    def check(self) -> None:
        super().check()
        require(super().__len__() == len(self))

    def __len__(self) -> int:
        return len(self.lookup.keys)

    def __add__(self, strings: Sequence[str]) -> "IndexedStrings":
        more = IndexedStrings.of(strings)
        return IndexedStrings(np.append(self.utf8, more.utf8), self.lookup + more.lookup)

    def find(self, hashes: Hashes) -> Integers:
        """Give the number of the string that has each hash, or -1."""
        return self.lookup.find(hashes >> _SPARE_BITS)
