"""Finds the labelled files that are under their label only because a model sorted them there."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from newsclf.core.document import TAG_BREAK
from newsclf.core.labels import key
from newsclf.readers.folders import UNTAGGED_FOLDER
from newsclf.readers.moves import answers_of
from newsclf.readers.record import RECORD, Record
from newsclf.readers.sorted_folder import SortedFolder


def guessed_files(inputs: Sequence[tuple[str | None, str]]) -> set[tuple[str, str]]:
    """Give labels with real paths, of inputs with their labels. A file that is named outright is no guess."""
    targets: dict[Path, list[tuple[str, Path]]] = defaultdict(list)
    for label, path in inputs:
        if label is not None and (folder := Path(os.path.realpath(path))).is_dir():
            around = (root for root in (folder, *folder.parents) if os.path.lexists(root / RECORD))
            if root := next(around, None):
                targets[root].append((label, folder))
    return {guess for root, own in targets.items() for guess in _guesses(root, own)}


def _guesses(root: Path, inputs: list[tuple[str, Path]]) -> Iterator[tuple[str, str]]:
    record = Record(root, writes=False)
    known, has_tags = dict(record.labels), record.labels.get(UNTAGGED_FOLDER) == ""
    # A folder that the record doesn't know may be one that was renamed.
    others = {folder.name: label for label, folder in inputs if folder.parent == root and "." not in known}
    last_id, found = record.last_id, SortedFolder(record, others | known)
    answers = answers_of(found, has_tags)
    labels = {key(label) for label in known.values() if label is not None}
    for copy in found.present():
        own = found.label_of(copy.folder)
        said = answers[copy.document].label if copy.document in answers else None
        is_vouched = said is not None and own in said.split(TAG_BREAK)
        is_users_own = record.is_sound and copy.folder not in known and copy.id > last_id
        if own is None or is_users_own or found.is_inbox(copy.folder):
            continue
        if not (is_vouched and (has_tags or copy.answer == copy.folder)):
            path = os.path.realpath(found.places[copy.id].path)
            # To give it another of the labels is to say that the guess was wrong.
            yield from ((label, path) for label, _ in inputs if key(label) not in labels - {key(own)})
