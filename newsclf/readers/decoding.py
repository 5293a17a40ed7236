"""Bytes to text. UTF-8 is taken at its word; chardet names every other encoding."""

import codecs
import io
import re
from collections.abc import Iterator

from newsclf.readers.limits import Unreadable

_EVIDENCE_BYTES = 100_000
_SLICE_BYTES = 1 << 14
_POUND_SIGN = re.compile(rb"(?<![\x80-\xff])\xa3(?=\d)")
_NO_CODEC = ("replacement", "x-user-defined")  # The two charsets of the web that Python lacks.
_CONTROLS = bytes([0, *range(2, 9), *range(14, 27), *range(28, 31)])  # 1 and 31 may divide a table's cells.


def decode(data: bytes, encoding: str | None = None, declared: str = "") -> str:
    """The text in `encoding`, or else in the charset that the data declares, if that is true of it."""
    encoding = encoding or (declared and _true_charset(data, declared))
    return data.decode(encoding or ("utf-8" if _fits(data) else _detect(_evidence(data))), "replace")


def file_text(data: bytes, encoding: str | None, declared: str = "") -> str:
    """A whole file, without a byte-order mark and with its lines ending in LF."""
    text = decode(data, known_encoding(data, encoding), declared).removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


class Recoder:
    """Puts a file's blocks of whole lines in UTF-8. Evidence adds up, since one may hold a single accent."""

    evidence = b""

    def __call__(self, block: bytes) -> bytes:
        if block.isascii() or all(map(_fits, _slices(block))) or _fits(block):
            return block
        self.evidence = _evidence(block + b"\n" + self.evidence)
        return block.decode(_detect(self.evidence), "replace").encode()


def utf8_lines(block: bytes) -> list[str]:
    """The lines of a block that ends in LF."""
    lines: list[str] = []
    for part in _slices(block):
        lines += part.decode(errors="replace").split("\n")
        lines.pop()
    return lines


def _slices(block: bytes) -> Iterator[bytes]:
    """A few whole lines at a time, as decoding a large block leaves scraps that fragment the heap."""
    stream = io.BytesIO(block)
    while start := stream.read(_SLICE_BYTES):
        yield start + stream.readline()


def known_encoding(head: bytes, given: str | None) -> str | None:
    """The given encoding, or UTF-16 or UTF-32, in which lines can't be found undecoded. Refuses non-text."""
    head = head[:2048]
    controls = len(head) - len(head.translate(None, _CONTROLS))
    if controls > max(3, len(head) // 30) or head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        for encoding in filter(None, (given, _detect(head))):
            if codecs.lookup(encoding).name.startswith(("utf-16", "utf-32")):
                return encoding
        raise Unreadable("not text, nor a format that is read; save it as text, PDF or CSV")
    return given


def _true_charset(data: bytes, label: str) -> str | None:
    import webencodings  # Knows that mail and pages say gb2312 for GBK, and latin1 for Windows-1252.

    charset = webencodings.lookup(label)
    # UTF-8 under a false Western label is common, and that code page would accept any bytes.
    if not charset or charset.name in _NO_CODEC or (charset.name == "windows-1252" and _fits(data)):
        return None
    return charset.codec_info.name if _fits(data, charset.codec_info.name) else None


def _fits(data: bytes, encoding: str = "utf-8") -> bool:
    """Allows for damage: after one bad byte, chardet takes a page of Chinese in UTF-8 for Arabic."""
    try:
        data.decode(encoding)
    except UnicodeDecodeError:
        text = data.decode(encoding, "replace")
        return 10 * text.count("\ufffd") < len(text) - len(text.encode("ascii", "ignore"))
    return True


def _evidence(data: bytes) -> bytes:
    """What chardet is shown. It misses a late line among ASCII ones, and reads £100 as the Polish Ł100."""
    lines = b"\n".join(line for line in data.splitlines() if not line.isascii())
    return _POUND_SIGN.sub(b"", lines[:_EVIDENCE_BYTES])


def _detect(data: bytes) -> str:
    import chardet

    # Left to choose among DOS and mainframe code pages too, it reads "£100" as Greek.
    found = chardet.detect(data, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True)
    return found["encoding"] or "cp1252"  # None means binary, whatever no_match_encoding says.
