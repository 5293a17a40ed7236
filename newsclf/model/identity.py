"""Which correction a document is, whichever release learnt it.

A document is known by its words, so that it is the same one from any file, in any case or spacing. But a
later release may read other words from the same message or page, so those are known by their digests too.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from hashlib import sha256
from itertools import pairwise

from newsclf.core.document import WHOLE_PAGE, Documents
from newsclf.model.correction import Correction, documents_in
from newsclf.model.near_match import NearMatches
from newsclf.terms.tokenizer import batches, tokenize

_BATCH_CHARACTERS = 400_000


class Identities:
    """Knows some corrections again."""

    def __init__(self, corrections: Sequence[Correction]) -> None:
        self._held = corrections
        self._by_text = {(one.text, one.marks): one.key for one in corrections}
        self._by_digest = {one.digest: one.key for one in corrections if one.digest}

    def corrections_for(self, documents: Documents) -> list[Correction]:
        """Give each document as a correction with no label: under the key of the one that it is, if any."""
        blanks = [""] * len(documents)
        columns = documents.sources, documents.marks, documents.fields.get("date"), documents.digests
        rows = zip(word_keys(documents), documents.texts, *(own or blanks for own in columns), strict=True)
        found = [
            Correction(key, "", source, text, marks, date, digest, privacy=documents.privacy)
            for key, text, source, marks, date, digest in rows
        ]
        keys = list(map(self._surely, found))
        taken, matched = set(keys), dict[str, str]()  # a correction goes to one document, and its copies
        for row, (one, page) in enumerate(
            zip(found, documents.fields.get(WHOLE_PAGE) or blanks, strict=True)
        ):
            if keys[row] is None and one.digest and (near := self._without_digests.key_of(one, page, taken)):
                keys[row] = matched[one.key] = near
                taken.add(near)
        known = ((one, key or matched.get(one.key, one.key)) for one, key in zip(found, keys, strict=True))
        return [one if key == one.key else replace(one, key=key) for one, key in known]

    def keys(self, documents: Documents) -> list[str]:
        return [one.key for one in self.corrections_for(documents)]

    def _surely(self, one: Correction) -> str | None:
        return (
            self._by_digest.get(one.digest)
            or self._by_text.get((one.text, one.marks))
            or self._by_words.get(one.key)
        )

    @cached_property
    def _by_words(self) -> dict[str, str]:
        return dict(zip(word_keys(documents_in(self._held)), (one.key for one in self._held), strict=True))

    @cached_property
    def _without_digests(self) -> NearMatches:
        return NearMatches(one for one in self._held if not one.digest)


def word_keys(documents: Documents) -> list[str]:
    """Give keys that are the same for documents that a model can't tell apart."""
    # Newer kinds of mark stand before a message's parts, and a correction saved without them must be known.
    texts, marks = documents.texts, [marks[max(marks.find("part:"), 0) :] for marks in documents.marks]
    keys = []
    for part in batches(texts, _BATCH_CHARACTERS):
        tokens = tokenize(texts[part], marks[part])
        hashes = tokens.hashes.astype("<u8")
        keys += [
            sha256(hashes[start:stop].data).hexdigest()[:32] for start, stop in pairwise(tokens.boundaries)
        ]
    return keys
