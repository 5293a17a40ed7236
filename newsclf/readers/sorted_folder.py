"""Compares a folder that was sorted into with its record, to find what a person has done there."""

# A Path object costs as much as looking at a file.
# ruff: noqa: PTH112, PTH116, PTH118, PTH119, PTH120

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path, PurePath
from typing import NamedTuple

from newsclf.core import labels as names
from newsclf.readers.compression import COMPRESSED, decompressed
from newsclf.readers.files import File
from newsclf.readers.folders import (
    PAGE_FOLDERS,
    UNSURE_FOLDER,
    is_deleted,
    is_maildir,
    is_visible,
    page_folders,
    visible_entries,
)
from newsclf.readers.limits import Unreadable
from newsclf.readers.places import TEMP_NAME, MessagePlace, Place, caseless, digest_of, stamp_of
from newsclf.readers.record import GONE, PLANNED, RECORD, THERE, VOID, Copy, Record, Start
from newsclf.readers.streams import peek, read_chunks

_COMPRESSED = re.compile(f"(?:{'|'.join(map(re.escape, COMPRESSED))})$")
_RECEIVED = re.compile(rb"(?im)^Received:")
_AMONG_PICTURES = re.compile(rf"(?i)(?:{'|'.join(map(re.escape, PAGE_FOLDERS))})[/\\]")


class Found(NamedTuple):
    """A file in one of the folders."""

    folder: str
    key: str
    stamp: str
    inode: int
    path: str
    below: str
    """The end of its path, inside the folder."""
    is_message: bool

    def digest(self, decompress: bool = False) -> str:
        """Empty if it can't be read."""
        with suppress(Unreadable):
            place, chunks = (MessagePlace if self.is_message else Place)(PurePath()), read_chunks(self.path)
            if decompress:
                head, chunks = peek(chunks)
                chunks = decompressed(head, chunks) or chunks
            return digest_of(place.stable_parts(chunks))
        return ""

    def may_be(self, copy: Copy) -> bool:
        """Whether this can be `copy`, whose name it shares. NAME.gz in another folder needs NAME's bytes."""
        is_newly_compressed = _COMPRESSED.search(self.key) and not _COMPRESSED.search(copy.key)
        if is_newly_compressed and self.folder != copy.folder:
            return self.digest(decompress=True) == copy.digest
        return True


def is_sorted(folder: str) -> bool:
    """Sorting always makes the folder of the unsure, which tells even where the record was lost."""
    return os.path.lexists(os.path.join(folder, RECORD)) or os.path.isdir(os.path.join(folder, UNSURE_FOLDER))


def has_server_stamp(path: str) -> bool:
    """Some mail programs copy a message and delete it later. This tells that from a second delivery."""
    with suppress(Unreadable):
        return _RECEIVED.search(next(read_chunks(path), b"")) is not None
    return False


class SortedFolder:
    """Opening one brings its record up to date.

    `labels` has today's folders, beside those in the record, and `current` gives today's name for a label.
    """

    def __init__(
        self, record: Record, labels: Mapping[str, str | None], current: Callable[[str], str] = str
    ) -> None:
        self.record, self.root, self.current = record, record.path.parent, cache(current)
        known = {**record.labels, **labels, UNSURE_FOLDER: None}
        self.labels = {name: label for name, label in known.items() if self._is_its_own(name)}
        self.temps: dict[str, list[Path]] = {}
        self.files = [file for name in sorted(self.labels) for file in self.files_in(name)]
        self.places: dict[int, Found] = {}
        """Where each copy is that is still there."""
        self.unknown = 0
        """How many files may be a person's or a model's, as the record was lost or damaged."""
        self.namesakes: list[str] = []
        """The new files that may be a guess in another form, as they have its name."""
        self._unchanged: set[str] = set()
        """The folders that still hold a file that they held before."""
        self._scan()

    def label_of(self, folder: str) -> str | None:
        return (label := self.labels.get(folder)) and self.current(label)

    def is_inbox(self, folder: str) -> bool:
        """A Maildir's record also follows the inbox that is sorted into it."""
        return "." in self.labels and folder != "."

    def present(self) -> Iterator[Copy]:
        return map(self.record.copies.__getitem__, self.places)

    def moved(self) -> set[str]:
        """The digests of the files that a person has put somewhere, even if that says nothing."""
        return {copy.digest for copy in self.record.copies.values() if copy.moved or copy.folder != copy.home}

    def files_in(self, folder: str) -> Iterator[Found]:
        """Without hidden files, links, a saved page's pictures, and messages that are marked as deleted."""
        top = os.path.join(self._path(folder), "")
        inode = os.stat(top).st_ino if os.path.isdir(top) else 0
        for parent, subfolders, files in os.walk(top):
            saved = {own for name in files for own in page_folders(name, subfolders.__contains__)}
            subfolders[:] = sorted(name for name in subfolders if is_visible(name) and name not in saved)
            if is_box := is_maildir(parent):
                subfolders[:] = [
                    name for name in subfolders if name in ("cur", "new", "tmp") or self._has_subfolders
                ]
            in_maildir = is_maildir(os.path.dirname(parent)) and parent != top
            is_message = in_maildir and os.path.basename(parent) in ("cur", "new")
            is_private = in_maildir and os.path.basename(parent) == "tmp"
            for name in sorted(files):
                path = os.path.join(parent, name)
                if TEMP_NAME.fullmatch(name):
                    self.temps.setdefault(name, []).append(Path(path))
                elif (
                    is_private
                    or (is_box and not self._has_subfolders)
                    or is_deleted(File(path, 0, is_message))
                ):
                    continue
                elif is_visible(name) and os.path.isfile(path) and not os.path.islink(path):  # noqa: PTH113, PTH114
                    below = path[len(top) :]
                    key = MessagePlace(PurePath(below)).key if is_message else caseless(below)
                    yield Found(folder, key, stamp_of(path), inode, path, below, is_message)

    @property
    def _has_subfolders(self) -> bool:
        """A Maildir that is the target, or its inbox, has only messages: its other folders are not ours."""
        return "." not in self.labels

    def _path(self, folder: str) -> str:
        return os.path.normpath(os.path.join(self.root.resolve() if ".." in folder else self.root, folder))

    def _is_its_own(self, name: str) -> bool:
        """Only an inbox lies outside."""
        return (name == os.path.basename(name) and name != "..") or is_maildir(self._path(name))

    def _scan(self) -> None:
        record, unseen = self.record, defaultdict(list)
        for copy in record.copies.values():
            if copy.state == THERE:
                unseen[copy.folder, copy.key, copy.stamp].append(copy)
        arrivals = []
        for file in self.files:
            if file.stamp and (same := unseen.get(file[:3])):
                self.places[same.pop().id] = file
                self._unchanged.add(file.folder)
            else:
                arrivals.append(file)
        lines = self._matched(arrivals) if arrivals else {}
        left = [copy for copy in record.copies.values() if copy.state != GONE and copy.id not in self.places]
        lines |= {copy.id: copy._replace(state=GONE if copy.state == THERE else VOID) for copy in left}
        for copy in self._moved_back(left, lines):
            lines[copy.id] = copy._replace(state=GONE, answer="", moved=record.run)
        self.lost = {
            copy.folder for copy in left if copy.filed and not os.path.isdir(self._path(copy.folder))
        }
        """The folders that have gone since the last scan."""
        record.add(*self._starts(left), *lines.values())

    def _moved_back(self, left: list[Copy], lines: dict[int, Copy]) -> list[Copy]:
        """Where a person had dragged a duplicate, moving it back only overwrites the first copy."""
        if not (answers := [copy for copy in left if copy.answer and copy.home]):
            return []
        copies = self.record.copies | lines
        homes = {
            (copies[id].document, copies[id].filed, file.folder): file for id, file in self.places.items()
        }
        scanned = self.record.path.stat().st_mtime_ns
        return [
            copy
            for copy in answers
            if (home := homes.get((copy.document, copy.filed, copy.home)))
            and os.stat(home.path).st_ctime_ns >= scanned
        ]

    def _starts(self, left: list[Copy]) -> list[Start]:
        inside = [entry.name for entry in visible_entries(str(self.root))] if self.root.is_dir() else []
        if not self.record.is_sound:
            folders = (
                self.root / name for name in inside if name not in self.labels and self._has_subfolders
            )
            return [Start([path.name for path in folders if path.is_dir() and not path.is_symlink()])]
        was_emptied = self._has_subfolders and not self.files and set(inside) <= {UNSURE_FOLDER}
        return [Start([], True)] if was_emptied and any(copy.folder not in inside for copy in left) else []

    def _matched(self, arrivals: list[Found]) -> dict[int, Copy]:
        """Find which copy each file is, of those that are new or changed: by its bytes, or else its name."""
        by_digest, by_key, lines = defaultdict(list), defaultdict(list), {}
        digests = {file: file.digest() for file in arrivals}
        arrived = set(digests.values())
        for copy in self.record.copies.values():
            by_digest[copy.digest].append(copy)
            if copy.state == THERE and not (copy.digest and copy.digest in arrived):
                by_key[_COMPRESSED.sub("", copy.key)].append(copy)

        def has_stayed(file: Found) -> bool:
            same = by_digest.get(digests[file], ())
            return any(copy.folder == file.folder and copy.state != GONE for copy in same)

        self._unchanged.update(file.folder for file in arrivals if has_stayed(file))
        for file in sorted(arrivals, key=has_stayed, reverse=True):
            digest = digests[file]
            known = by_digest.get(digest, []) if digest else []
            named = by_key[_COMPRESSED.sub("", file.key)]
            known = known or [copy for copy in named if copy.id not in self.places and file.may_be(copy)]
            if origin := self._origin(file, known):
                copy = self._followed(origin, file)
                if digest and digest != copy.digest:
                    copy = copy._replace(digest=digest, original=copy.document)
            else:
                copy = self._first_seen(file, digest)
            copy = copy._replace(key=file.key, state=THERE, stamp=file.stamp if digest else "")
            self.places[copy.id] = file
            if (copy.digest or not self.record.is_sound) and copy != self.record.copies.get(copy.id):
                lines[copy.id] = copy
            elif copy.id not in self.record.copies:  # It will be new on the day that it can be read.
                del self.places[copy.id]
        return lines

    def _origin(self, file: Found, known: list[Copy]) -> Copy | None:
        """The copy that has gone from somewhere to be here, or else a duplicate of the one that it copies."""
        missing = [copy for copy in known if copy.id not in self.places]
        stayed = [copy for copy in known if copy.id in self.places]
        lately = [
            copy
            for copy in missing
            if copy.state == THERE or (copy.state == PLANNED and copy.folder == file.folder)
        ]
        if stayed and not lately:
            is_watched = file.folder in self.record.labels
            if self.is_inbox(file.folder) and not (is_watched and has_server_stamp(file.path)):
                return None
            return max(stayed, key=lambda copy: (copy.folder == file.folder, copy.id))._replace(
                id=self.record.new_id()
            )
        return max(
            lately or missing,
            key=lambda copy: (copy.folder == file.folder, copy.key == file.key, copy.moved, copy.id),
            default=None,
        )

    def _followed(self, was: Copy, file: Found) -> Copy:
        copy, old, new = was._replace(folder=file.folder, inode=file.inode), was.folder, file.folder
        label = self.label_of(new)
        if not self.record.is_sound and (old != new or was.state == PLANNED):
            return self._first_seen(file, was.digest)._replace(id=was.id, original=was.original)
        if old == new or (label and names.key(label) == names.key(self.label_of(old) or "")):
            return copy._replace(
                home=new if was.home == old else was.home, answer=new if was.answer == old else was.answer
            )
        if self._is_renamed(was, file):
            return copy
        if was.home and label == self.label_of(was.home):
            return copy._replace(answer="", moved=self.record.run)
        if label is None or (_AMONG_PICTURES.search(file.key) and not was.filed):
            return copy
        return copy._replace(answer=new, moved=self.record.run)

    def _is_renamed(self, was: Copy, file: Found) -> bool:
        """Whether it was the folder that moved. Inodes tell, unless the target has been copied since."""
        if was.state == THERE and self.label_of(was.folder) and not os.path.isdir(self._path(was.folder)):
            return file.folder not in self._unchanged
        return 0 < file.inode == was.inode and file.folder not in self._unchanged

    def _first_seen(self, file: Found, digest: str) -> Copy:
        """A filter or another model may have put it there, and a page may have left its pictures behind."""
        record = self.record
        copy = Copy(digest, file.folder, file.key, id=record.new_id(), inode=file.inode)
        is_unknown = not record.is_sound or (file.folder in record.others - record.labels.keys())
        self.unknown += is_unknown and not self.is_inbox(file.folder)
        is_mail = file.is_message or is_maildir(os.path.dirname(file.path))
        above = (self.root / file.folder / parent for parent in PurePath(file.below).parents[1:])
        is_in_a_target = any(os.path.lexists(folder / RECORD) for folder in above)
        if is_unknown or is_mail or is_in_a_target or _AMONG_PICTURES.search(file.key):
            return copy._replace(home=file.folder)
        if self.label_of(file.folder) is None:
            return copy
        if not self._names_of_guesses.isdisjoint(_names(file, has_left=True)):
            self.namesakes.append(file.path)
            return copy._replace(home=file.folder)
        return copy._replace(answer=file.folder, moved=record.run)

    @cached_property
    def _names_of_guesses(self) -> set[tuple[str, str]]:
        guesses = (copy for copy in self.record.copies.values() if copy.home == copy.folder)
        return {name for copy in guesses for name in _names(copy, copy.id not in self.places)}


def _names(file: Copy | Found, has_left: bool) -> set[tuple[str, str]]:
    """What a file shares with itself in its folder, once it is compressed, converted or backed up."""
    keys = {key := file.key.rstrip("~"), os.path.splitext(key)[0]}  # noqa: PTH122
    return {(file.folder, key) for key in keys} | {
        (file.folder, f"/{os.path.basename(key)}") for key in keys if has_left
    }
