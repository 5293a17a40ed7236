"""A document that a user taught a model."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from newsclf.core.document import Documents
from newsclf.core.privacy import PUBLIC, Privacy

# An id has no digit, as a spreadsheet would take some for numbers, and no vowel, so that none is a word.
_CONSONANTS = str.maketrans("0123456789abcdef", "bcdfghjkmnpqrstv")


@dataclass(frozen=True)
class Correction:
    key: str
    """Given when the document is first learnt, and never changed. `identity` finds it again."""
    label: str
    """As it was given, even where the model counts that label as `other`."""
    source: str
    text: str
    marks: str
    date: str = ""
    """When a message came. Training tries a mail filter on the newest."""
    digest: str = field(default="", repr=False)
    """Of the message or file, if its text and marks depend on how that is read."""
    excludes: tuple[str, ...] = ()
    """The labels that the document was said not to have: for `other`, or for tags once more were added."""
    asked: bool = False
    """Whether the model chose the document, so that it can't have been chosen for being a mistake."""
    privacy: Privacy = field(default=PUBLIC, repr=False, compare=False, metadata={"stored": False})

    @property
    def id(self) -> str:
        return self.key[:10].translate(_CONSONANTS)


def documents_in(corrections: Iterable[Correction]) -> Documents:
    documents = Documents([], fields={"date": []})
    for correction in corrections:
        documents.texts.append(correction.text)
        documents.sources.append(correction.source)
        documents.labels.append(correction.label)
        documents.marks.append(correction.marks)
        documents.digests.append(correction.digest)
        documents.fields["date"].append(correction.date)
        documents.privacy |= correction.privacy
    return documents
