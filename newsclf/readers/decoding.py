"""Bytes to text. UTF-8 is taken at its word; chardet names every other encoding."""

import codecs
import io
import re
from collections.abc import Iterator

from newsclf.core.errors import option
from newsclf.readers.limits import Unreadable

ZEROED = "\ufffd" * 16
"""What stands for a run of zeros, which a failed download or disk leaves in place of text."""

_EVIDENCE_BYTES = 100_000
_MIN_CONFIDENCE, _FEW_BYTES = 0.1, 20
_SLICE_BYTES = 1 << 14
_POUND_SIGN = re.compile(rb"(?<![\x80-\xff])\xa3(?=\d)")
_ZEROED_TEXT = re.compile(rb"(?<=[^\0-\x08]{16})\0{16,}")
_NO_CODEC = ("replacement", "x-user-defined")  # The two charsets of the web that Python lacks.
_CONTROLS = bytes([0, *range(2, 9), *range(14, 27), *range(28, 31)])  # 1 and 31 may divide a table's cells.


def decoded(data: bytes, encoding: str | None, declared: str = "") -> tuple[str, str]:
    """The text, and any reason to doubt it. The charset that the data declares is used only if it fits."""
    encoding = encoding or (declared and _valid_charset(data, declared))
    encoding, doubt = (encoding or "utf-8", "") if encoding or _decodes(data) else _detect(_evidence(data))
    return data.decode(encoding, "replace"), doubt


def file_text(data: bytes, encoding: str | None, declared: str = "") -> tuple[str, str]:
    """The same for a whole file, without a byte-order mark and with its lines ending in LF."""
    text, doubt = decoded(data, known_encoding(data, encoding), declared)
    text = text.removeprefix("\ufeff").rstrip("\0").replace("\0" * len(ZEROED), ZEROED)
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text, doubt


def is_utf8(data: bytes) -> bool:
    """Whether it plainly is, since ASCII may be the start of anything."""
    return not data.isascii() and _decodes(data)


def names_encoding(names: list[bytes], given: str | None) -> str:
    """That of the names in an archive, which may be a DOS code page. If it can't be told, UTF-8."""
    parts = {part for name in names for part in name.split(b"/") if not part.isascii()}
    if _decodes(evidence := b"\n".join(sorted(parts))):
        return "utf-8"
    encoding, doubt = (given, "") if given else _detect(evidence, or_dos=True)
    return "utf-8" if doubt else encoding


class Recoder:
    """Puts a file's blocks of whole lines in UTF-8. Evidence adds up, since one may hold a single accent."""

    evidence, doubt = b"", ""

    def __call__(self, block: bytes) -> bytes:
        if block.isascii() or all(map(_decodes, _slices(block))) or _decodes(block):
            return block
        self.evidence = _evidence(block + b"\n" + self.evidence)
        encoding, doubt = _detect(self.evidence)
        self.doubt = self.doubt or doubt
        return block.decode(encoding, "replace").encode()


def utf8_lines(block: bytes) -> list[str]:
    """The lines of a block that ends in LF."""
    lines: list[str] = []
    for part in _slices(block):
        lines += part.decode(errors="replace").split("\n")
        lines.pop()
    return lines


def tidy_lines(text: str) -> list[str]:
    """The lines that aren't blank, with one space between words."""
    return [" ".join(words) for words in map(str.split, text.split("\n")) if words]


def _slices(block: bytes) -> Iterator[bytes]:
    """A few whole lines at a time, as decoding a large block leaves scraps that fragment the heap."""
    stream = io.BytesIO(block)
    while start := stream.read(_SLICE_BYTES):
        yield start + stream.readline()


def known_encoding(head: bytes, given: str | None) -> str | None:
    """The given encoding, or UTF-16 or UTF-32, in which lines can't be found undecoded. Refuses non-text."""
    head = _ZEROED_TEXT.sub(b"", head[:2048]) if b"\0" in head[:2048] else head[:2048]
    controls = len(head) - len(head.translate(None, _CONTROLS))
    if controls > max(3, len(head) // 30) or head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        for encoding in filter(None, (given, _detect(head)[0])):
            if codecs.lookup(encoding).name.startswith(("utf-16", "utf-32")):
                return encoding
        raise Unreadable("not text, nor a format that is read; save it as text, PDF or CSV")
    return given


def _valid_charset(data: bytes, label: str) -> str | None:
    import webencodings  # Knows that mail and pages say gb2312 for GBK, and latin1 for Windows-1252.

    charset = webencodings.lookup(label)
    # UTF-8 under a false Western label is common, and that code page would accept any bytes.
    if not charset or charset.name in _NO_CODEC or (charset.name == "windows-1252" and _decodes(data)):
        return None
    return charset.codec_info.name if _decodes(data, charset.codec_info.name) else None


def _decodes(data: bytes, encoding: str = "utf-8") -> bool:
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


def _detect(data: bytes, or_dos: bool = False) -> tuple[str, str]:
    """An encoding, and any reason to doubt it."""
    from chardet import EncodingEra, detect

    # Left to choose among DOS and mainframe code pages too, it reads "£100" as Greek.
    era = EncodingEra.MODERN_WEB | EncodingEra.DOS if or_dos else EncodingEra.MODERN_WEB
    found = detect(data, encoding_era=era, prefer_superset=True)
    # A right guess has little confidence too if the text is a few words, or has only a few accents.
    non_ascii_share = (len(data) - len(data.decode("ascii", "ignore"))) / (len(data) + _FEW_BYTES)
    is_unclear = found["confidence"] < _MIN_CONFIDENCE * non_ascii_share
    doubt = f"its encoding is unclear; name it with {option('encoding')}" if is_unclear else ""
    return found["encoding"] or "cp1252", doubt  # None means binary, whatever no_match_encoding says.
