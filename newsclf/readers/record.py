"""The hidden record, in a target, of the files that were sorted into it and of what became of them.

Lines of JSON are only ever added, so a run that is killed spoils one at most. The first line is a checksum of
the rest: a line that went missing unnoticed would make a model's guess look like a person's file. So would
an older record from a backup. An empty file beside it has its size in its name, which a restore leaves there.
"""

import json
import os
import zlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, get_args

from newsclf.core.errors import NewsclfError
from newsclf.core.privacy import private_opener, set_owner

RECORD = ".newsclf-sorted"
PLANNED, THERE, GONE, VOID = "planned", "there", "gone", "void"
_HEADER = b'["crc32", "%016x", "%08x"]'
_HEADER_SIZE = len(_HEADER % (0, 0))


class Copy(NamedTuple):
    """A file in a label's folder. A later line with the same `id` takes this one's place."""

    digest: str
    folder: str
    key: str
    """Of its place in that folder."""
    id: int = 0
    state: str = THERE
    stamp: str = ""
    """Its size and time, which spare reading it again."""
    inode: int = 0
    """Its folder's, which a renaming keeps."""
    home: str = ""
    """The folder where it was filed or first found. Empty if a person added it."""
    filed: int = 0
    """The run that filed it, if that is known."""
    answer: str = ""
    """The label's folder that a person last put it in, unless that is its home."""
    moved: int = 0
    """The run that noticed that."""
    original: str = ""
    """Its first digest, if it has been edited."""

    @property
    def document(self) -> str:
        return self.original or self.digest


class Source(NamedTuple):
    """An input that was copied, and so must not be copied again, whatever becomes of the copy."""

    path: str
    key: str
    digest: str
    folder: str
    stamp: str = ""


class Layout(NamedTuple):
    """The folders that files were sorted into, from one run on."""

    run: int
    labels: dict[str, str | None]
    """By folder. The untagged have an empty label, and the unsure have None."""
    is_one_tag: bool = False
    """Whether nothing was asked of a document's other tags."""


class Start(NamedTuple):
    """The record began or was mended, or else the target had been emptied."""

    others: list[str]
    """The folders that were there already, and were no label's. They may hold an earlier model's guesses."""
    was_emptied: bool = False


class Refiling(NamedTuple):
    """All the unsure were judged again, so the same model needn't read them once more."""

    run: int
    model: str
    """Its digest."""


class Lesson(NamedTuple):
    """What one model was taught of one document."""

    model: str
    """The path of its file."""
    document: str
    answer: str | None
    """None once the file has been moved back."""
    key: str = ""
    """Of the correction. It is empty for a file that had nothing to teach."""
    label: str = ""
    source: str = ""
    was: str | None = None
    """The correction's label just before this lesson."""
    said: str | None = None
    """The label that the person had given it by other means, which an undoing brings back."""
    is_saved: bool = False


Line = Copy | Source | Layout | Start | Refiling | Lesson
_KINDS = {kind.__name__: kind for kind in get_args(Line)}


class Record:
    """What the lines add up to. Unless it `writes`, new ones are kept only in memory."""

    def __init__(self, target: Path, writes: bool) -> None:
        self.path, self.writes = target / RECORD, writes
        self.copies: dict[int, Copy] = {}
        self.sources: list[Source] = []
        self.layouts: list[Layout] = []
        self.lessons: dict[str, dict[str, Lesson]] = {}
        """By document and then by model, the latest last."""
        self.labels: dict[str, str | None] = {}
        self.others: set[str] = set()
        self.had: set[tuple[str, str]] = set()
        """Each folder with each digest that it has ever held."""
        self.refiling = Refiling(0, "")
        self.last_id = self._last_run = 0
        try:
            with open(self.path, "rb", opener=private_opener) as stream:
                data = stream.read()
        except OSError as error:
            if writes and not isinstance(error, FileNotFoundError):
                raise NewsclfError(f"Can't read {self.path}: {error.strerror}.") from None
            data = b""
        body, self._markers = data[max(data.find(b"\n"), 0) :], list(target.glob(f"{RECORD}-*"))
        self.is_sound = _is_sound(data) and all(one <= self._marker(len(body)) for one in self._markers)
        self._size, self._checksum = (len(body), zlib.crc32(body)) if self.is_sound else (0, 0)
        self._unwritten = b"" if self.is_sound else body
        for row in body.decode(errors="replace").split("\n"):
            with suppress(ValueError, TypeError, LookupError):
                kind, *fields = json.loads(row)
                self._take(_KINDS[kind](*fields))
        self.run = self._last_run + 1

    def add(self, *lines: Line) -> None:
        for line in lines:
            self._take(line)
        self._unwritten += "".join(f"\n{json.dumps([type(line).__name__, *line])}" for line in lines).encode()
        if self._unwritten and self.writes and self.path.parent.is_dir():  # Junk may not be made yet.
            try:
                self._write()
            except OSError as error:
                raise NewsclfError(f"Can't write {self.path}: {error.strerror}.") from None

    def new_id(self) -> int:
        self.last_id += 1
        return self.last_id

    def layout_of(self, copy: Copy) -> Layout | None:
        return next((layout for layout in reversed(self.layouts) if layout.run <= copy.filed), None)

    def _write(self) -> None:
        size, checksum = self._size + len(self._unwritten), zlib.crc32(self._unwritten, self._checksum)
        with open(self.path, "r+b", opener=lambda path, how: private_opener(path, how | os.O_CREAT)) as file:
            if not self._size:
                folder = self.path.parent.stat()
                set_owner(self.path, folder.st_uid, folder.st_gid)
            file.seek(_HEADER_SIZE + self._size)
            file.write(self._unwritten)
            file.truncate()
            file.seek(0)
            file.write(_HEADER % (size, checksum))
        self._size, self._checksum, self._unwritten = size, checksum, b""
        marker = self._marker(size)
        for old in self._markers:
            old.replace(marker)
        if not self._markers:
            marker.touch()
        self._markers = [marker]

    def _marker(self, size: int) -> Path:
        return self.path.with_name(f"{RECORD}-{size:012}")

    def _take(self, line: Line) -> None:
        if isinstance(line, Copy):
            self.last_id = max(self.last_id, line.id)
            self._last_run = max(self._last_run, line.filed, line.moved)
            self.copies[line.id] = line
            if line.state == THERE:
                self.had.add((line.folder, line.digest))
            elif line.state == VOID:
                del self.copies[line.id]
        elif isinstance(line, Source):
            self.sources.append(line)
        elif isinstance(line, Layout):
            self._last_run = max(self._last_run, line.run)
            self.labels |= line.labels
            self.layouts.append(line)
        elif isinstance(line, Start):
            self.others.update(line.others)
            self.sources = [] if line.was_emptied else self.sources
        elif isinstance(line, Refiling):
            self._last_run, self.refiling = max(self._last_run, line.run), line
        else:
            self.lessons.setdefault(line.document, {}).pop(line.model, None)
            self.lessons[line.document][line.model] = line


def _is_sound(data: bytes) -> bool:
    """A run that was killed may have added lines after those that the checksum covers."""
    with suppress(ValueError, TypeError, LookupError):
        size = int(json.loads(data[:_HEADER_SIZE])[1], 16)
        return data.startswith(_HEADER % (size, zlib.crc32(data[_HEADER_SIZE:][:size])))
    return False
