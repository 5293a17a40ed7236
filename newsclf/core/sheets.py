"""What a table of results carries, so that it can be learnt from when a person sends it back."""

from collections.abc import Iterable
from zlib import crc32

ANSWER, CHECKSUM, GUESS = "correct label", "text checksum", "guessed label"
"""Columns. The last two still tell what was judged, and how, once the source and the model have changed."""

_RESULT = ("source", "label", "labels", "probability", "probabilities", "unsure", "note")
COLUMNS = (*_RESULT, ANSWER, CHECKSUM, GUESS)
LONGEST_CELL = 32_767

ROW, UNCHECKED = "row of results", "unchecked"
"""Fields of its documents: where each stood, and whether nothing shows that its source is as it was."""

UNKNOWN = "unknown"
"""In the field `GUESSED`, where the table alone doesn't tell whether the label is still the guess."""


def checksums(texts: Iterable[str]) -> list[int]:
    """These have at most ten digits, which a spreadsheet keeps."""
    return [crc32(text.encode("utf-8", "replace")) for text in texts]
