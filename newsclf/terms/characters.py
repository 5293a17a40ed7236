"""What each character is to the word cutter: a space, a letter, or a word of its own."""

import sys
import unicodedata

import numpy as np

from newsclf.core.arrays import Integers

SPACE = 1

# Scripts written without spaces. Each character is a word, so pairs do the work of a segmenter.
_UNSPACED = (
    (0x0E00, 0x0FFF),  # Thai, Lao, Tibetan
    (0x1000, 0x109F),  # Burmese
    (0x1780, 0x17FF),  # Khmer
    (0x2E80, 0x312F),  # radicals, kana, bopomofo
    (0x31A0, 0xA4CF),  # Chinese, Yi
    (0xF900, 0xFAFF),
    (0x20000, 0x3FFFF),
)
_JOINERS = "_\u200c\u200d"
_PLAIN_FORMS = {"İ": "i", "‘": "'", "’": "'", "“": '"', "”": '"'}

# Filled in as characters are met, as all of Unicode would take a second. Zero is "not met yet".
_TABLE = np.zeros(sys.maxunicode + 1, np.int32)


def code_points(text: str) -> Integers:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.int32)


def spell(codes: Integers) -> str:
    return str(codes.astype("<i4", copy=False).tobytes(), "utf-32-le")


def fold(text: str) -> Integers:
    """Give each character's folded code point, negated if it is a word of its own, or `SPACE`."""
    codes = code_points(text)
    folded = _TABLE.take(codes, mode="wrap")
    if np.count_nonzero(folded) < len(folded):
        for code in np.flatnonzero(np.bincount(codes[folded == 0])).tolist():
            _TABLE[code] = _folded(chr(code))
        folded = _TABLE.take(codes)
    return folded


def _folded(character: str) -> int:
    """Case, width and the script of a digit say nothing, so each has one form."""
    if character.isdecimal():
        return ord(str(int(character)))
    narrow = unicodedata.normalize("NFKC", character)
    forms = (_PLAIN_FORMS.get(character, ""), narrow.casefold(), character.lower(), character)
    plain = next(form for form in forms if len(form) == 1)
    code, category = ord(plain), unicodedata.category(plain)
    if plain in _JOINERS:
        return code
    if category in ("Zs", "Zl", "Zp", "Cc", "Cf", "Cs") or 0xFE00 <= code <= 0xFE0F:
        return SPACE
    return code if category[0] in "LMN" and not is_unspaced(plain) else -code


def is_unspaced(character: str) -> bool:
    code = ord(character)
    return any(low <= code <= high for low, high in _UNSPACED)
