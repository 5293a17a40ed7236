"""Marks of how headers are written, whatever they say. Senders change, but their programs' habits stay."""

import re
import string
from functools import lru_cache

from newsclf.readers.mail.mime import MimePart

_KINDS = bytes.maketrans(
    (string.ascii_uppercase + string.ascii_lowercase + string.digits).encode(),
    b"C" * 26 + b"x" * 26 + b"n" * 10,
)
_REPEATS = re.compile(r"[Cxn](?:(?<=CC)C*|(?<=xx)x*|(?<=nn)n*)")
_DOMAIN = re.compile(r"@[\w.-]+")
_ID_RUN = re.compile(r"([0-9A-Za-z]+)")
_SERIAL = re.compile(r"nnn\S*$")
_LONGEST = 200


def header_shapes(message: MimePart, subject: str, of_route: str) -> str:
    get = message.first.get
    date, to = get("date", "")[:_LONGEST], get("to", "")
    kinds = _kinds(subject[:_LONGEST])
    capitals = kinds.count("C")
    has_serial = "nnn" in kinds and _SERIAL.search(kinds)
    return (
        f"shape:date={_outline(_kinds(date))[:40]} shape:zone={''.join(date.split()[5:6])}"
        f" shape:from={_address_outline(get('from', '')[:_LONGEST])}"
        f" shape:to={_address_outline(to[:_LONGEST])}"
        f" shape:reply-to={_address_outline(get('reply-to', '')[:_LONGEST])}"
        f" shape:recipients={(to.count('@') + get('cc', '').count('@')).bit_length()}"
        f" shape:capitals={4 * capitals // (capitals + kinds.count('x') + 1)}"
        f"{of_route}{' shape:serial-in-subject' if has_serial else ''}"
    )


def id_shapes(message_id: str) -> list[str]:
    """`<ab.1234@` is `<x.x` and `<2.4`."""
    if not (local := "".join(message_id[:100].partition("@")[0].split())):
        return []
    pieces = _ID_RUN.split(local)
    shape = "x".join(pieces[::2])
    pieces[1::2] = map(str, map(len, pieces[1::2]))
    return [shape[:12], "".join(pieces)[:20]]


def _kinds(text: str) -> str:
    """`Ann Lee 42` has the kinds `Cxx Cxx nn`. Bytes are translated ten times as fast as text."""
    return text.encode().translate(_KINDS).decode()


def _outline(kinds: str) -> str:
    """`Cxx Cxx nn` has the outline `cx_cx_n`."""
    return "_".join(_REPEATS.sub("", kinds).lower().split())


@lru_cache(maxsize=4096)
def _address_outline(value: str) -> str:
    return _outline(_kinds(_DOMAIN.sub("@", value)))[:16]
