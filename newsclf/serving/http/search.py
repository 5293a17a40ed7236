"""Finds documents by their words, label, file name or id, and shows where a word was found."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import PurePath

from newsclf.model.correction import Correction

_SHOWN_CHARACTERS = 400
_CHARACTERS_BEFORE = 16
# A letter, digit or accent of a script that spaces its words. In others, a word may start anywhere.
_IN_WORD = r"(?:[^\W_\u0e00-\U0010ffff]|[\u0300-\u036f\u0900-\u0dff\u10a0-\u10ff\u1e00-\u1fff])"
_EDGE = rf"(?!(?<={_IN_WORD}){_IN_WORD})"


class Search:
    """All the words must be there, whole. If no document has them so, the last may be a word's start."""

    def __init__(self, typed: str, documents: Callable[[], Iterable[Correction]]) -> None:
        self._documents = documents
        words = typed.lower().split()
        self._patterns = {word: re.compile(_EDGE + re.escape(word) + _EDGE, re.IGNORECASE) for word in words}
        if words and not any(self):
            self._patterns[words[-1]] = re.compile(_EDGE + re.escape(words[-1]), re.IGNORECASE)

    def __iter__(self) -> Iterator[Correction]:
        return filter(self._matches, self._documents()) if self._patterns else iter(self._documents())

    def excerpt(self, text: str) -> list[str]:
        """Give a line from just before the first hit, in pieces of which every second is a hit."""
        hits = re.compile(f"({'|'.join(one.pattern for one in self._patterns.values())})", re.IGNORECASE)
        start = first.start() if (first := hits.search(text)) else 0
        before = text[max(start - _CHARACTERS_BEFORE, 0) : start]
        if start > _CHARACTERS_BEFORE:
            before = "…" + before.split(" ", 1)[-1]
        line = before + text[start : start + _SHOWN_CHARACTERS]
        return hits.split(line) if self._patterns else [line]

    def _matches(self, document: Correction) -> bool:
        source, text = document.source.lower(), f"{document.label} {document.text}".lower()
        name = PurePath(source).name
        return all(
            word in (document.id, source, name, name.rpartition(":")[0])
            or (word in text and pattern.search(text))
            for word, pattern in self._patterns.items()
        )
