"""What a table of results carries, so that it can be learnt from when a person sends it back."""

import math
import re
from zlib import crc32

ANSWER, CHECKSUM = "correct label", "result checksum"
COLUMNS = ("source", "label", "labels", "probability", "probabilities", "unsure", "note", ANSWER, CHECKSUM)
LONGEST_CELL = 32_767

NAMED_ANSWER = "column of answers"
"""What a column of answers that the user names is passed on as, beside any that is called `ANSWER`."""

ROW, CHANGED_FROM = "row of results", "changed from"
"""Fields of its documents: where each stood, and the guess that a changed label replaced."""
PROBABILITY = "probability of the guess"
"""A field that is filled where only the model can tell the guess, by giving the same probability again."""

_CELL = re.compile(r"x([0-9a-f]{8})((?:[0-9a-f]{2})*)([0-9a-f]{4})")
_NO_ALPHANUMERIC = bytes(byte for byte in range(128) if not chr(byte).isalnum())


def number(cell: str) -> float:
    """As a spreadsheet may show a probability: 0,984 or 98.4%."""
    try:
        return float(cell.replace(",", ".").replace("%", "")) / (100 if "%" in cell else 1)
    except ValueError:
        return math.nan


def text_checksum(text: str) -> str:
    return f"{crc32(text.encode('utf-8', 'replace')):08x}"


def checksum_cell(source: str, text: str, guess: str) -> str:
    """The guess is in hexadecimal, so that nobody corrects it. With a letter first, no cell is a number."""
    code = guess.encode().hex()
    return f"x{text_checksum(text)}{code}{_check(source, code)}"


def read_checksum_cell(source: str, cell: str) -> tuple[str, str] | None:
    """The text's checksum and the guess, unless the cell was edited or is another row's."""
    found = _CELL.fullmatch(cell.strip())
    if not found or found[3] != _check(source, found[2]):
        return None
    return found[1], bytes.fromhex(found[2]).decode(errors="replace")


def _check(source: str, code: str) -> str:
    """A source may move to another folder, and a spreadsheet may alter its quotes, spaces and accents."""
    name = source.rpartition("/")[2] + code
    return f"{crc32(name.encode('ascii', 'ignore').translate(None, _NO_ALPHANUMERIC)) & 0xFFFF:04x}"
