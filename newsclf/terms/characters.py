"""Gives each character its kind and its one normalized form, from the table that Unicode's data made."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from newsclf.core.arrays import Integers
from newsclf.terms.kinds import Kind


def code_points(text: str) -> Integers:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.int32)


def spell(codes: Integers) -> str:
    return str(codes.astype("<i4", copy=False).tobytes(), "utf-32-le", "surrogatepass")


_TABLE = json.loads(Path(__file__).with_name("characters.json").read_bytes())
_KINDS = np.array(_TABLE["kinds"], np.uint8).repeat(_TABLE["run_lengths"])
_LIGATURES: dict[str, str] = _TABLE["ligatures"]

# A character's normalized form, above a byte for its kind, so that one look gives both.
_ENTRIES = np.arange(0, len(_KINDS) << 8, 1 << 8, dtype=np.int32)
_ENTRIES[code_points(_TABLE["forms"][0])] = code_points(_TABLE["forms"][1]) << 8
_ENTRIES |= _KINDS
_BYTE_TABLES = (_ENTRIES[:256] >> 8).astype(np.uint8).tobytes(), _KINDS[:256].tobytes()

CODE_POINTS = len(_KINDS)
"""The table's size. Its last entry stands for all later characters, which are unseen or private."""

TWINS: list[list[str]] = _TABLE["twins"]
"""For Latin, Cyrillic and Greek in turn: the letters of other alphabets, and those that they pass for."""


@dataclass(slots=True, eq=False, repr=False)
class Characters:
    """A text as arrays."""

    written: str

    codes: Integers
    """The normalized forms: one byte each, if the text is ASCII."""

    kinds: Integers

    origins: Integers | None = None
    """Where each character stands in `written`, or None if none has moved."""

    @classmethod
    def of(cls, text: str) -> "Characters":
        if text.isascii():
            data = bytearray(text, "ascii")
            return cls(text, *(np.frombuffer(data.translate(table), np.uint8) for table in _BYTE_TABLES))
        return cls(text, *normalize(code_points(text)))

    def as_seen(self) -> "Characters":
        """Leave out what is unseen, and spell out ligatures."""
        if self.kinds.min() > Kind.LIGATURE:
            return self
        kept = (self.kinds != Kind.UNSEEN).nonzero()[0]
        ligatures = (self.kinds == Kind.LIGATURE).nonzero()[0]
        spelt = [_LIGATURES[ligature] for ligature in spell(self.codes.take(ligatures))]
        if spelt:
            added = ligatures.repeat([len(letters) - 1 for letters in spelt])
            kept = np.insert(kept, kept.searchsorted(added), added)
        seen = Characters(self.written, self.codes.take(kept), self.kinds.take(kept), kept)
        seen.put((seen.kinds == Kind.LIGATURE).nonzero()[0], code_points("".join(spelt)))
        return seen

    def unnormalized(self, places: Integers) -> Integers:
        return code_points(self.written).take(places if self.origins is None else self.origins.take(places))

    def put(self, places: Integers, codes: Integers) -> None:
        self.codes[places], self.kinds[places] = normalize(codes)


def normalize(codes: Integers) -> tuple[Integers, Integers]:
    """Give each character's one form for all its cases, widths and variants, and its kind."""
    entries = _ENTRIES.take(codes, mode="clip")
    kinds = entries.astype(np.uint8)
    entries >>= 8
    return entries, kinds


def all_of_kind(kind: int) -> Integers:
    return np.flatnonzero(np.equal(_KINDS, kind))


def kind_of(character: str) -> int:
    return int(_KINDS[min(ord(character), CODE_POINTS - 1)])
