"""Gives each character its kind and its one folded form, from the table that Unicode's data made."""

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
_FORMS = np.arange(len(_KINDS), dtype=np.int32)
_FORMS[code_points(_TABLE["forms"][0])] = code_points(_TABLE["forms"][1])
_LIGATURES: dict[str, str] = _TABLE["ligatures"]

CODE_POINTS = len(_KINDS)
"""The table's size. Its last entry stands for all later characters, which are unseen or private."""

TWINS: list[list[str]] = _TABLE["twins"]
"""For Latin, Cyrillic and Greek in turn: the letters of other alphabets, and those that they pass for."""


@dataclass(slots=True, eq=False, repr=False)
class Characters:
    """A text as arrays, with what is unseen left out and ligatures spelt out."""

    codes: Integers
    """One byte each, if the text is ASCII."""

    kinds: Integers

    origins: Integers | None = None
    """Where each character stands in the text, or None if none has moved."""

    @classmethod
    def of(cls, text: str) -> "Characters":
        codes = (
            np.frombuffer(bytearray(text, "ascii"), np.uint8) if text.isascii() else code_points(text).copy()
        )
        return cls(codes, kinds_of(codes))

    def as_seen(self) -> "Characters":
        if self.kinds.min() > Kind.LIGATURE:
            return self
        kept = self.kinds.nonzero()[0]
        places = (self.kinds.take(kept) == Kind.LIGATURE).nonzero()[0]
        if not len(places):
            return self.take(kept)
        spelt = [_LIGATURES[ligature] for ligature in spell(self.codes.take(kept.take(places)))]
        added = places.repeat([len(letters) - 1 for letters in spelt])
        seen = self.take(np.insert(kept, added, kept.take(added)))
        seen.put((seen.kinds == Kind.LIGATURE).nonzero()[0], code_points("".join(spelt)))
        return seen

    def take(self, places: Integers) -> "Characters":
        return Characters(self.codes.take(places), self.kinds.take(places), places)

    def put(self, places: Integers, codes: Integers) -> None:
        self.codes[places], self.kinds[places] = codes, kinds_of(codes)


def kinds_of(codes: Integers) -> Integers:
    return _looked_up(_KINDS, codes)


def folded(codes: Integers) -> Integers:
    """Case, width, the script of a digit and a letter's variants say nothing, so each has one form."""
    return _looked_up(_FORMS, codes)


def _looked_up(table: Integers, codes: Integers) -> Integers:
    if codes.itemsize > 1:
        return table.take(codes, mode="clip")
    return np.frombuffer(bytearray(codes.data).translate(table[:256].astype(np.uint8).data), np.uint8)


def all_of_kind(kind: int) -> Integers:
    return np.flatnonzero(kind == _KINDS)


def kind_of(character: str) -> int:
    return int(_KINDS[min(ord(character), CODE_POINTS - 1)])
