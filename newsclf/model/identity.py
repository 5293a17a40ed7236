"""Which correction a document is, whichever release learnt it.

A document is known by its words, so that it is the same one from any file, in any case or spacing. But a
later release may read other words from the same message or page, so those are known by their digests too.
Releases 0.1 and 0.2 kept no digests: their corrections are found by a near match.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from hashlib import sha256
from itertools import pairwise

from newsclf.core.document import Documents
from newsclf.model.correction import Correction, documents_in
from newsclf.terms.words import batches, cut

_BATCH_CHARACTERS = 400_000
_NEAR = 0.8  # of the shorter text's bigrams

_HOST = re.compile(r":(\S+\.\S+)")
_MAILDIR_FLAGS = re.compile(r"[:;!]2,[A-Za-z]*$")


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
        for row, one in enumerate(found):
            if keys[row] is None and one.digest:
                free = (old for old in self._namesakes(one) if old.key not in taken)
                if near := next((old.key for old in free if _is_near(old, one)), None):
                    taken.add(matched.setdefault(one.key, near))
        keys = [key or matched.get(one.key) for one, key in zip(found, keys, strict=True)]
        return [replace(one, key=key) if key else one for one, key in zip(found, keys, strict=True)]

    def keys(self, documents: Documents) -> list[str]:
        return [one.key for one in self.corrections_for(documents)]

    def _surely(self, one: Correction) -> str | None:
        return (
            self._by_digest.get(one.digest)
            or self._by_text.get((one.text, one.marks))
            or self._by_words.get(one.key)
        )

    def _namesakes(self, one: Correction) -> Iterator[Correction]:
        for name in _names(one):
            yield from self._without_digests.get(name, ())

    @cached_property
    def _by_words(self) -> dict[str, str]:
        return dict(zip(word_keys(documents_in(self._held)), (one.key for one in self._held), strict=True))

    @cached_property
    def _without_digests(self) -> dict[str, list[Correction]]:
        by_name = defaultdict(list)
        for old in self._held:
            for name in () if old.digest else _names(old):
                by_name[name].append(old)
        return by_name


def word_keys(documents: Documents) -> list[str]:
    """Give keys that are the same for documents that a model can't tell apart."""
    # Newer kinds of mark stand before a message's parts, and a correction saved without them must be known.
    texts, marks = documents.texts, [marks[max(marks.find("part:"), 0) :] for marks in documents.marks]
    keys = []
    for part in batches(texts, _BATCH_CHARACTERS):
        words = cut(texts[part], marks[part])
        hashes = words.fingerprints.astype("<u8")
        keys += [sha256(hashes[start:stop].data).hexdigest()[:32] for start, stop in pairwise(words.edges)]
    return keys


def _names(one: Correction) -> list[str]:
    """Its file's name and, as mail is renamed whenever it moves, a message's subject."""
    return [_path(one)[-1], *([_title(one)] if one.marks else [])]


def _is_near(old: Correction, new: Correction) -> bool:
    """A wrong match would cost a correction, so each way asks for two signs."""
    is_same_mail = old.date in ("", new.date) and all(host in new.marks for host in _HOST.findall(old.marks))
    if bool(old.marks) != bool(new.marks) or (old.marks and not is_same_mail):
        return False
    old_path, new_path, same_title = _path(old), _path(new), _title(old) == _title(new)
    if same_title and all(map(str.__eq__, reversed(old_path), reversed(new_path))):
        return True  # even if an earlier release read the page's menus, and missed its article
    before, now = (cut([one.text]).fingerprints[1:-1].tolist() for one in (old, new))
    if old.marks and same_title and (set(before) <= set(now) or set(now) <= set(before)):
        return True
    shorter, longer = sorted((set(pairwise(before)), set(pairwise(now))), key=len)
    return old_path[-1] == new_path[-1] and len(shorter & longer) > _NEAR * len(shorter)


def _path(one: Correction) -> list[str]:
    return [part for part in re.split(r"[/\\]", _MAILDIR_FLAGS.sub("", one.source)) if part != "."] or [""]


def _title(one: Correction) -> str:
    return "".join(one.text.partition("\n")[0].split())
