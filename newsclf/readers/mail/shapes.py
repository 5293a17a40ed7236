"""Marks of how headers are written, whatever they say. Senders change, but their programs' habits stay."""

import re
import string
from functools import lru_cache

from newsclf.readers.mail.mime import Part

_KINDS = str.maketrans(
    string.ascii_uppercase + string.ascii_lowercase + string.digits, "C" * 26 + "x" * 26 + "n" * 10
)
_REPEATED = re.compile(r"([Cxn])\1+")
_DOMAIN = re.compile(r"@[\w.-]+")
_PARTICULAR = re.compile(r"^from \S+|(?<![\w.-])[^\W\d]*+(?:-[^\W\d]*+)*+[.\d][\w.-]*+")
_ID_RUN = re.compile(r"([0-9A-Za-z]+)")
_SERIAL = re.compile(r"nnn\S*$")
_LONGEST = 200


def shapes_of(message: Part, subject: str, hops: list[str]) -> list[str]:
    first = message.first
    date = first.get("date", "")[:_LONGEST]
    recipients = (first.get("to", "").count("@") + first.get("cc", "").count("@")).bit_length()
    kinds = subject[:_LONGEST].translate(_KINDS)
    capitals = kinds.count("C")
    marks = [
        _date_shape(date.translate(_KINDS)),
        f"shape:zone={''.join(date.split()[5:6])}",
        *[_address_shape(name, first.get(name, "")[:_LONGEST]) for name in ("from", "to", "reply-to")],
        f"shape:recipients={recipients}",
        f"shape:capitals={4 * capitals // (capitals + kinds.count('x') + 1)}",
        *map(_hop_shape, hops),
    ]
    if "nnn" in kinds and _SERIAL.search(kinds):
        marks.append("shape:serial-in-subject")
    return marks


def id_shapes(message_id: str) -> list[str]:
    """`<ab.1234@` is `<x.x` and `<2.4`."""
    if not (local := "".join(message_id[:100].partition("@")[0].split())):
        return []
    pieces = _ID_RUN.split(local)
    shape = "x".join(pieces[::2])
    pieces[1::2] = map(str, map(len, pieces[1::2]))
    return [f"id:{shape[:12]}", f"id:{''.join(pieces)[:20]}"]


def _outline(kinds: str) -> str:
    """`Ann Lee 42` has the kinds `Cxx Cxx nn`, and the outline `cx_cx_n`."""
    return "_".join(_REPEATED.sub(lambda run: run[1], kinds).lower().split())


@lru_cache(maxsize=1024)
def _date_shape(kinds: str) -> str:
    return f"shape:date={_outline(kinds)[:40]}"


@lru_cache(maxsize=4096)
def _address_shape(name: str, value: str) -> str:
    return f"shape:{name}={_outline(_DOMAIN.sub('@', value).translate(_KINDS))[:16]}"


@lru_cache(maxsize=4096)
def _hop_shape(hop: str) -> str:
    """A server's wording, without names and numbers."""
    return f"shape:hop={'_'.join(_PARTICULAR.sub('x', hop[:_LONGEST]).split())[:50]}"
