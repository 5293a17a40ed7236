"""Bytes to text. UTF-8 is taken at its word; chardet names every other encoding."""

import codecs
from collections.abc import Iterable, Iterator

from newsclf.sources.limits import Unreadable

_EVIDENCE_BYTES = 100_000
_CONTROLS = bytes([*range(9), *range(14, 27), *range(28, 32)])
_SIGNATURES = {
    b"%PDF-": "a PDF",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"GIF87a": "a picture",
    b"GIF89a": "a picture",
    b"{\\rtf": "an RTF file",
    b"PK\x03\x04": "a zip archive or an Office file",
    b"\xd0\xcf\x11\xe0": "an Office file",
}
_SIGNED = tuple(_SIGNATURES)


def decode(data: bytes, encoding: str | None = None, declared: str = "") -> str:
    """The text in `encoding`, or else in the charset that the data declares, if that is true of it."""
    if encoding:
        return data.decode(encoding, "replace")
    if declared and (text := _as_declared(data, declared)) is not None:
        return text
    return data.decode("utf-8" if _is_utf8(data) else _detect(_beyond_ascii(data)), "replace")


def as_utf8(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Blocks of whole lines in UTF-8. Evidence adds up, since one block may hold a single accent."""
    evidence = b""
    for block in blocks:
        if _is_utf8(block):
            yield block
        else:
            evidence = (_beyond_ascii(block) + b"\n" + evidence)[:_EVIDENCE_BYTES]
            yield block.decode(_detect(evidence), "replace").encode()


def known_encoding(head: bytes, given: str | None) -> str | None:
    """The given encoding, or UTF-16 or UTF-32, in which lines can't be found undecoded. Refuses non-text."""
    head = head[:2048]
    if head.startswith(_SIGNED):
        kind = next(kind for signature, kind in _SIGNATURES.items() if head.startswith(signature))
        raise Unreadable(f"not text ({kind})")
    controls = len(head) - len(head.translate(None, _CONTROLS))
    if controls > max(3, len(head) // 30) or head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        for encoding in filter(None, (given, _detect(head))):
            if codecs.lookup(encoding).name.startswith(("utf-16", "utf-32")):
                return encoding
        raise Unreadable("not text")
    return given


def _as_declared(data: bytes, label: str) -> str | None:
    import webencodings  # Knows that mail and pages say gb2312 for GBK, and latin1 for Windows-1252.

    charset = webencodings.lookup(label)
    # UTF-8 under a false Western label is common, and that code page would accept any bytes.
    if not charset or (charset.name == "windows-1252" and _is_utf8(data)):
        return None
    text: str = charset.codec_info.decode(data, "replace")[0]
    return text if _is_mostly_sound(text) else None


def _is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return _is_mostly_sound(data.decode(errors="replace"))
    return True


def _is_mostly_sound(text: str) -> bool:
    """One damaged byte must not turn a page of Chinese into some code page's nonsense."""
    damaged = text.count("\ufffd")
    return not damaged or 10 * damaged < len(text) - len(text.encode("ascii", "ignore"))


def _beyond_ascii(data: bytes) -> bytes:
    """The lines that say something about the encoding, however late they come."""
    return b"\n".join(line for line in data.splitlines() if not line.isascii())[:_EVIDENCE_BYTES]


def _detect(data: bytes) -> str:
    import chardet

    # Left to choose among DOS and mainframe code pages too, it reads "£100" as Greek.
    found = chardet.detect(data, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True)
    return found["encoding"] or "cp1252"
