"""Lists of strings that cost nothing to load: scoring needs only their index, and never decodes them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from newsclf.core.arrays import Fingerprints, Integers
from newsclf.core.checks import require
from newsclf.terms.fingerprints import fingerprints_of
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

    @cached_property
    def _decoded(self) -> list[str]:
        return self.utf8.tobytes().decode(errors="replace").split(" ")[:-1]


@dataclass(eq=False, repr=False)
class Spellings(Strings):
    """Folded words or pieces, which can be found by their fingerprints."""

    lookup: Index

    @classmethod
    def of(cls, strings: Sequence[str]) -> "Spellings":
        if isinstance(strings, Spellings):
            return strings
        return cls(Strings.of(strings).utf8, Index.of(fingerprints_of(strings) >> _SPARE_BITS))

    def check(self) -> None:
        super().check()
        require(super().__len__() == len(self))

    def __len__(self) -> int:
        return len(self.lookup.keys)

    def __add__(self, strings: Sequence[str]) -> "Spellings":
        more = Spellings.of(strings)
        return Spellings(np.append(self.utf8, more.utf8), self.lookup + more.lookup)

    def find(self, fingerprints: Fingerprints) -> Integers:
        """Give the number of the string that has each fingerprint, or -1."""
        return self.lookup.find(fingerprints >> _SPARE_BITS)
