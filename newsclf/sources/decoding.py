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
    if declared:
        import webencodings  # Knows that mail and pages say gb2312 for GBK, and latin1 for Windows-1252.

        charset = webencodings.lookup(declared)
        # UTF-8 under a false Western label is common, and those code pages would accept any bytes.
        if charset and charset.name != "windows-1252":
            try:
                return str(charset.codec_info.decode(data)[0])
            except UnicodeError:
                pass
        elif charset and not _is_utf8(data):
            return data.decode("cp1252", "replace")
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


def wide_encoding(head: bytes) -> str | None:
    """UTF-16 or UTF-32, which must be known before lines can be found. Raises if this is no text at all."""
    head = head[:2048]
    if head.startswith(_SIGNED):
        kind = next(kind for signature, kind in _SIGNATURES.items() if head.startswith(signature))
        raise Unreadable(f"not text ({kind})")
    controls = len(head) - len(head.translate(None, _CONTROLS))
    if controls > max(3, len(head) // 30) or head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = _detect(head)
        if not encoding.lower().startswith(("utf-16", "utf-32")):
            raise Unreadable("not text")
        return encoding
    return None


def _is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        # One damaged byte must not turn a page of Chinese into some code page's nonsense.
        text = data.decode(errors="replace")
        return len(text) - len(text.encode("ascii", "ignore")) > 10 * text.count("\ufffd")
    return True


def _beyond_ascii(data: bytes) -> bytes:
    """The lines that say something about the encoding, however late they come."""
    return b"\n".join(line for line in data.splitlines() if not line.isascii())[:_EVIDENCE_BYTES]


def _detect(data: bytes) -> str:
    import chardet

    # Left to choose among DOS and mainframe code pages too, it reads "£100" as Greek.
    found = chardet.detect(data, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True)
    return found["encoding"] or "cp1252"
