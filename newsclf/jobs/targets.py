"""Where sorted files go: the names of their folders, their own names, and what is there already."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from hashlib import blake2b
from itertools import chain, count, filterfalse
from pathlib import Path, PurePath

from newsclf.core.errors import NewsclfError, option
from newsclf.jobs.filing import TEMP_NAME, locked
from newsclf.jobs.record import Line, read_record
from newsclf.readers.files import File
from newsclf.readers.folders import UNSURE_FOLDER, UNTAGGED_FOLDER, is_deleted, is_maildir, is_visible
from newsclf.readers.streams import read_chunks

UNSURE, UNTAGGED = -1, -2
"""These stand for folders, among the labels' numbers."""

_LONGEST_NAME = 240
"""In bytes. Disks allow 255, and a number may be added."""

_UNSAFE = re.compile(
    r'[\0-\x1f\x7f-\x9f/\\:*?"<>|]|^\.|[. ]$|^(?=(?i:con|prn|aux|nul|(?:com|lpt)\d)(?:\.|$))'
)
_NUMBERED = re.compile(r" \(\d+\)(?=(?:\.[^.]*)?$)|_\d+$|(?<![^/\\])([^/\\]+) \(\d+\)[/\\](?=\1\.x?html?$)")
# What mbsync and OfflineIMAP put in a name to tie a message to its old folder on the server.
_SERVER_FIELDS = re.compile(r",(?:U=\d+|FMD5=[0-9a-f]+)")
# Each folder has its own list of what Dovecot's small letters stand for.
_KEYWORDS = re.compile(r"([:;!]2,[A-Z]*)[a-z]+")
_STABLE_HEADERS = re.compile(rb"(?im)^(?:received|message-id|date|from|to|subject):.*(?:\n[ \t].*)*")
_MESSAGE_DETAILS = re.compile(r"(?:,|[:;!]2,).*|$")


def safe_name(name: str) -> str:
    """Make one visible name, on any system, of a label or a part of a member's path."""
    short = name.encode(errors="replace")[:_LONGEST_NAME].decode(errors="ignore")
    return _UNSAFE.sub("_", short) or "_"


def digest_of(chunks: Iterable[bytes]) -> str:
    digest = blake2b(digest_size=20)
    for chunk in chunks:
        digest.update(chunk)
    return digest.hexdigest()


def digest_at(path: Path) -> str:
    """Empty for anything but a file."""
    return digest_of(read_chunks(str(path))) if path.is_file() else ""


@dataclass(frozen=True)
class Place:
    """A file's path below the folder of its label."""

    path: PurePath

    @property
    def key(self) -> str:
        """What the file is known by, once it is there."""
        return _caseless(str(self.path))

    def stable_parts(self, chunks: Iterator[bytes]) -> Iterable[bytes]:
        """What stays the same in the file, when a person moves it."""
        return chunks

    def name(self, taken: int) -> str:
        """The name to try once so many have turned out to be other files'."""
        return f"{self.path.stem} ({taken + 1}){self.path.suffix}" if taken else self.path.name

    def folders(self, folder: Path) -> list[Path]:
        """Those that it needs in a label's folder. Its temporary file is written in the last."""
        return [folder / self.path.parent]


class MessagePlace(Place):
    """A message of a Maildir stays in `new` or `cur`, and keeps the flags in its name."""

    @property
    def key(self) -> str:
        """Reading a message moves it to `cur`, and changes its flags."""
        return _caseless(str(self.path.parent.parent / "cur" / _MESSAGE_DETAILS.sub("", self.path.name)))

    def stable_parts(self, chunks: Iterator[bytes]) -> Iterable[bytes]:
        """Mail programs add headers of their own, and change the ends of lines."""
        head, _, body = next(chunks, b"").replace(b"\r", b"").partition(b"\n\n")
        parts = chain(_STABLE_HEADERS.findall(head), [body], chunks)
        return (part.translate(None, b" \t\r\n") for part in parts)

    def name(self, taken: int) -> str:
        name = _KEYWORDS.sub(r"\1", _SERVER_FIELDS.sub("", self.path.name))
        return _MESSAGE_DETAILS.sub(rf"_{taken + 1}\g<0>", name, count=1) if taken else name

    def folders(self, folder: Path) -> list[Path]:
        return [folder / self.path.parent.parent / name for name in ("cur", "new", "tmp")]


def place_of(path: Path, relative: PurePath) -> Place:
    """`relative` is the end of `path`."""
    if path.parent.name in ("cur", "new") and is_maildir(str(path.parent.parent)):
        return MessagePlace(relative.parent.parent / path.parent.name / path.name)
    return Place(relative)


@dataclass
class Target:
    """A folder with a subfolder for each label."""

    root: Path
    folders: dict[int, Path]
    """By a label's number, `UNSURE` or `UNTAGGED`."""
    held: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """The files that were there when the run began, by their places' keys."""
    temps: dict[str, list[Path]] = field(default_factory=lambda: defaultdict(list))
    """What runs that were killed have left, by name."""
    own: set[Path] = field(default_factory=set)
    """The folders of labels, whichever model had them."""
    keys: dict[str, str] = field(default_factory=dict)
    """By source, the key that it was last filed under."""
    is_gone: dict[str, bool] = field(default_factory=dict)
    """By the digest of each message that a Maildir has had, whether it has left."""

    def open(self) -> AbstractContextManager[None]:
        try:
            self.root.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise NewsclfError(f"Can't make {self.root}: {error.strerror}.") from None
        return locked(self.root)

    def admit(self, place: Place) -> Place:
        return place

    def scan(self, tag: int | None, may_guess: bool) -> list[Line]:
        """Find what is there, and give the lines that the record lacks."""
        lines = list(read_record(self.root))
        self.own = {*self.folders.values(), *(self.root / line.folder for line in lines if line.folder)}
        # Without a record, any folder may be that of an earlier model's label.
        others = self.root.glob("[!.]*/") if may_guess and not lines and self.root not in self.own else ()
        # To be under one tag says nothing of another.
        apart = set() if tag is None else set(self.folders.values()) - {self.folders[tag]}
        recorded, present, missing = {line.key for line in lines}, set(), []
        for folder in sorted(self.own.union(filterfalse(Path.is_symlink, others))):
            for path in self._files(folder):
                key = (place := place_of(path, path.relative_to(folder))).key
                with suppress(OSError, NewsclfError):
                    if folder in self.own and key not in recorded and path.is_file():
                        digest = digest_of(place.stable_parts(read_chunks(str(path))))
                        missing.append(Line(digest, str(folder.relative_to(self.root)), key))
                for known_as in () if folder in apart else {key, _NUMBERED.sub("", key)}:
                    self.held[known_as].append(str(path))
                if folder == self.root and not is_deleted(File(str(path), in_maildir=True)):
                    present.add(key)
        for line in lines:
            self.keys[line.source] = line.key
            self.is_gone[line.digest] = self.is_gone.get(line.digest) or line.key not in present
            if not line.folder:
                self.held[line.key].append(str(self.root / line.key))
        return missing

    def _files(self, folder: Path) -> Iterator[Path]:
        for parent, subfolders, names in os.walk(folder):
            subfolders[:] = [name for name in subfolders if not name.startswith(".")]
            for path in (Path(parent, name) for name in names):
                if TEMP_NAME.fullmatch(path.name):
                    self.temps[path.name].append(path)
                elif is_visible(path.name) and not os.path.islink(path):  # noqa: PTH114
                    yield path


class MaildirTarget(Target):
    """One Maildir, which takes the messages of one label."""

    def open(self) -> AbstractContextManager[None]:
        """It is made only with its first message."""
        return locked(self.root.resolve().parent)

    def admit(self, place: Place) -> Place:
        if not isinstance(place, MessagePlace):
            raise NewsclfError(f"{self.root} is a Maildir, and takes only another Maildir's messages")
        return MessagePlace(PurePath(*place.path.parts[-2:]))


def target_at(root: Path, labels: Sequence[str], has_tags: bool, only: int | None) -> Target:
    if root.exists() and not root.is_dir():
        raise NewsclfError(f"Can't sort into {root}: it is not a folder.")
    if is_maildir(str(root)) or (root.name.startswith(".") and is_maildir(str(root.parent))):
        if only is None:
            raise NewsclfError(f"{root} is a Maildir. Say which label it takes, with {option('only')}.")
        return MaildirTarget(root, {only: root})
    folders: dict[int, Path] = {}
    taken = set()
    special = [(UNSURE, UNSURE_FOLDER), *[(UNTAGGED, UNTAGGED_FOLDER)] * has_tags]
    for number, label in [*special, *enumerate(labels)]:
        # Two labels may come to one name, at least on a disk that ignores case.
        names = map(Place(PurePath(safe_name(label))).name, count())
        name = next(name for name in names if _caseless(name) not in taken)
        taken.add(_caseless(name))
        folders[number] = root / name
    return Target(root, folders)


def _caseless(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
