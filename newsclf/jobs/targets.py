"""Where sorted files go: the names of their folders, their own names, and what is there already."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from itertools import chain, count
from pathlib import Path, PurePath

from newsclf.core.errors import NewsclfError, option
from newsclf.jobs.filing import DRAFT, Original, exclusively
from newsclf.readers.folders import UNSURE_FOLDER, UNTAGGED_FOLDER, is_maildir

UNSURE, UNTAGGED = -1, -2
"""These stand for folders, among the labels' numbers."""

_MAILDIR_FOLDERS = ("cur", "new", "tmp")
_LONGEST_NAME = 240
"""In bytes. Disks allow 255, and a number may be added."""

_UNSAFE = re.compile(
    r'[\0-\x1f\x7f-\x9f/\\:*?"<>|]|^\.|[. ]$|^(?=(?i:con|prn|aux|nul|(?:com|lpt)\d)(?:\.|$))'
)
_NUMBERED = re.compile(r" \(\d+\)(?=(?:\.[^.]*)?$)|_\d+$")
# What mbsync and OfflineIMAP put in a name to tie a message to its old folder on the server.
_SERVER_FIELDS = re.compile(r",(?:U=\d+|FMD5=[0-9a-f]+)")
_MESSAGE_DETAILS = re.compile(r"(?:,|[:;!]2,).*|$")


def safe_name(name: str) -> str:
    """Make one visible name, on any system, of a label or a part of a member's path."""
    short = name.encode(errors="replace")[:_LONGEST_NAME].decode(errors="ignore")
    return _UNSAFE.sub("_", short) or "_"


@dataclass(frozen=True)
class Place:
    """A file's path below the folder of its label."""

    path: PurePath

    @property
    def key(self) -> str:
        """What the file is known by, once it is there."""
        return _folded(str(self.path))

    def name(self, taken: int) -> str:
        """The name to try once so many have turned out to be other files'."""
        return f"{self.path.stem} ({taken + 1}){self.path.suffix}" if taken else self.path.name

    def prepare(self, folder: Path, original: Original) -> None:
        original.make_folder(folder / self.path.parent)

    def drafts(self, folder: Path) -> Path:
        return folder / self.path.parent


class MessagePlace(Place):
    """A message of a Maildir stays in `new` or `cur`, and keeps the flags in its name."""

    @property
    def key(self) -> str:
        """Reading a message moves it to `cur`, and changes its flags."""
        return _folded(str(self.path.parent.parent / "cur" / _MESSAGE_DETAILS.sub("", self.path.name)))

    def name(self, taken: int) -> str:
        name = _SERVER_FIELDS.sub("", self.path.name)
        return _MESSAGE_DETAILS.sub(rf"_{taken + 1}\g<0>", name, count=1) if taken else name

    def prepare(self, folder: Path, original: Original) -> None:
        for name in _MAILDIR_FOLDERS:
            original.make_folder(folder / self.path.parent.parent / name)

    def drafts(self, folder: Path) -> Path:
        return folder / self.path.parent.parent / "tmp"


def place_of(path: Path, relative: PurePath) -> Place:
    """`relative` is the end of `path`."""
    if path.parent.name in _MAILDIR_FOLDERS[:2] and is_maildir(str(path.parent.parent)):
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
    drafts: dict[str, list[Path]] = field(default_factory=lambda: defaultdict(list))
    """What runs that were killed have left, by name."""

    def open(self) -> AbstractContextManager[None]:
        try:
            self.root.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise NewsclfError(f"Can't make {self.root}: {error.strerror}.") from None
        return exclusively(self.root)

    def admit(self, place: Place) -> Place:
        return place

    def clear_drafts(self) -> None:
        for draft in chain.from_iterable(self.drafts.values()):
            draft.unlink(missing_ok=True)

    def survey(self, folders: Iterable[Path]) -> None:
        for folder in folders:
            for parent, subfolders, names in os.walk(folder):
                subfolders[:] = [name for name in subfolders if not name.startswith(".")]
                for path in (Path(parent, name) for name in names):
                    if DRAFT.fullmatch(path.name):
                        self.drafts[path.name].append(path)
                        continue
                    key = place_of(path, path.relative_to(folder)).key
                    for known_as in {key, _NUMBERED.sub("", key)}:
                        self.held[known_as].append(str(path))


class MaildirTarget(Target):
    """One Maildir, which takes the messages of one label."""

    def open(self) -> AbstractContextManager[None]:
        """It is made only with its first message."""
        return exclusively(self.root.resolve().parent)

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
        name = next(name for name in names if _folded(name) not in taken)
        taken.add(_folded(name))
        folders[number] = root / name
    return Target(root, folders)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
