"""Cuts a batch of texts into words, with array operations alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from unicodedata import normalize

import numpy as np

from newsclf.core.arrays import Fingerprints, Integers
from newsclf.terms.characters import SPACE, fold, spell
from newsclf.terms.fingerprints import fingerprints

EDGE = "\x02"
"""The word that stands before and after each text, so that pairs see how it opens and closes."""

# What typesetters and spammers put inside words, and a reader doesn't see.
_UNSEEN = {"\xad": "", "\u200b": "", "\u2060": "", "\ufeff": "", "ﬁ": "fi", "ﬂ": "fl", "ﬀ": "ff"}


@dataclass(slots=True)
class Words:
    """The words of a batch, in order: an edge, a document's words, an edge, and so on, then a last edge."""

    codes: Integers
    """The folded characters of the whole batch."""

    starts: Integers
    stops: Integers
    fingerprints: Fingerprints

    edges: Integers
    """Which of the words are the edges: one more than there are documents."""

    in_marks: Integers
    """Which of the characters belong to marks."""

    def spellings(self, which: Integers) -> list[str]:
        starts = self.starts.take(which)
        lengths = self.stops.take(which) - starts + 1
        codes = self.codes.take(ranges(starts, lengths), mode="clip")
        codes[lengths.cumsum() - 1] = ord(" ")
        return spell(codes).split(" ")[:-1]


def composed(texts: Sequence[str]) -> list[str]:
    """Give the texts as they are cut: with accents joined to their letters, and nothing unseen."""
    whole = "".join(texts)
    for unseen, seen in _UNSEEN.items():
        if unseen in whole:
            texts = [text.replace(unseen, seen) for text in texts]
    return list(map(partial(normalize, "NFC"), texts))


def cut(texts: Sequence[str], marks: Sequence[str] = ()) -> Words:
    """Cut texts at spaces and punctuation. Their marks follow, cut at spaces alone."""
    texts = composed(texts)
    if marks:
        texts = [f"{text} {mark}" for text, mark in zip(texts, marks, strict=True)]
    signed = fold(" ".join(["", *texts, ""]))
    gaps = np.zeros(len(texts) + 1, np.intp)
    (np.fromiter(map(len, texts), np.intp, len(texts)) + 1).cumsum(out=gaps[1:])
    signed[gaps] = -ord(EDGE)

    visible = signed != SPACE
    letters = signed > SPACE
    in_marks: Integers = np.zeros(0, np.intp)
    if marks:
        lengths = np.fromiter(map(len, marks), np.intp, len(marks))
        in_marks = ranges(gaps[1:] - lengths, lengths)
        letters[in_marks] = visible[in_marks]
    joined = np.zeros(len(signed) + 1, np.bool_)
    np.logical_and(letters[:-1], letters[1:], out=joined[1:-1])
    starts = (visible > joined[:-1]).nonzero()[0]
    stops = (visible > joined[1:]).nonzero()[0]
    stops += 1
    codes = np.abs(signed, out=signed)
    edges = starts.searchsorted(gaps)
    return Words(codes, starts, stops, fingerprints(codes, starts, stops), edges, in_marks)


def ranges(starts: Integers, lengths: Integers) -> Integers:
    """Join `range(start, start + length)` for each start and length."""
    positions: Integers = (starts + lengths - lengths.cumsum()).repeat(lengths)
    positions += np.arange(len(positions))
    return positions


def batches(texts: Sequence[str], characters: int) -> Iterator[slice]:
    """Divide texts into runs of about so many characters, to keep the arrays in the processor's cache."""
    ends = (np.fromiter(map(len, texts), np.intp, len(texts)) + 1).cumsum()
    start = 0
    while start < len(texts):
        stop = int(ends.searchsorted(ends[start] + characters))
        yield slice(start, stop)
        start = stop
