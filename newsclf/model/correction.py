"""A document that a user taught a model, and the key by which it is known again."""

from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import sha256

from newsclf.core.document import Documents
from newsclf.terms.words import Words, batches, cut

_BATCH_CHARACTERS = 400_000

# An id has no digit, as a spreadsheet would take some for numbers, and no vowel, so that none is a word.
_CONSONANTS = str.maketrans("0123456789abcdef", "bcdfghjkmnpqrstv")


@dataclass(frozen=True)
class Correction:
    key: str
    """The same for all documents that the model can't tell apart."""
    label: str
    source: str
    text: str
    marks: str
    date: str = ""
    """When a message came. Training tries a mail filter on the newest."""

    @property
    def id(self) -> str:
        """A short name that is the document's own, in any model."""
        return self.key[:10].translate(_CONSONANTS)


def keys_of(documents: Documents) -> list[str]:
    """Name each document by its words, so that it is the same one from any file, in any case or spacing."""
    texts = documents.texts
    # Newer kinds of mark stand before a message's parts, and a correction saved without them must be known.
    marks = [marks[max(marks.find("part:"), 0) :] for marks in documents.marks]
    return [key for part in batches(texts, _BATCH_CHARACTERS) for key in _keys(cut(texts[part], marks[part]))]


def _keys(words: Words) -> list[str]:
    spans = zip(words.edges[:-1].tolist(), words.edges[1:].tolist(), strict=True)
    return [
        sha256(words.fingerprints[start:stop].astype("<u8").tobytes()).hexdigest()[:32]
        for start, stop in spans
    ]


def documents_in(corrections: Iterable[Correction]) -> Documents:
    documents = Documents([], fields={"date": []})
    for correction in corrections:
        documents.texts.append(correction.text)
        documents.sources.append(correction.source)
        documents.labels.append(correction.label)
        documents.marks.append(correction.marks)
        documents.fields["date"].append(correction.date)
    return documents
