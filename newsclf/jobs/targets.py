"""Where sorted files go: the names of their folders, and what is there already."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path, PurePath

from newsclf.core.errors import NewsclfError, option
from newsclf.jobs.filing import Original, locked
from newsclf.readers.folders import UNSURE_FOLDER, UNTAGGED_FOLDER, is_maildir
from newsclf.readers.places import MessagePlace, Place, caseless, digest_of, stamp_of
from newsclf.readers.record import Source
from newsclf.readers.sorted_folder import SortedFolder
from newsclf.readers.streams import read_chunks

UNSURE, UNTAGGED = -1, -2
"""These stand for folders, among the labels' numbers."""

_LONGEST_NAME = 240
"""In bytes. Disks allow 255, and a number may be added."""

_UNSAFE = re.compile(
    r'[\0-\x1f\x7f-\x9f/\\:*?"<>|]|^\.|[. ]$|^(?=(?i:con|prn|aux|nul|(?:com|lpt)\d)(?:\.|$))'
)
_NUMBERED = re.compile(r" \(\d+\)(?=(?:\.[^.]*)?$)|_\d+$|(?<![^/\\])([^/\\]+) \(\d+\)[/\\](?=\1\.x?html?$)")


def safe_name(name: str) -> str:
    """Make one visible name, on any system, of a label or a part of a member's path."""
    short = name.encode(errors="replace")[:_LONGEST_NAME].decode(errors="ignore")
    return _UNSAFE.sub("_", short) or "_"


def digest_at(path: Path) -> str:
    """Empty for anything but a file."""
    return digest_of(read_chunks(str(path))) if path.is_file() else ""


@dataclass
class Target:
    """A folder with a subfolder for each label."""

    root: Path
    folders: dict[int, Path]
    """By a label's number, `UNSURE` or `UNTAGGED`."""
    held: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """The files that were there when the run began, by their places' keys."""
    temps: dict[str, list[Path]] = field(default_factory=dict)
    """What runs that were killed have left, by name."""
    own: set[Path] = field(default_factory=set)
    """The folders of labels, whichever model had them."""
    copied: dict[str, list[Source]] = field(default_factory=lambda: defaultdict(list))
    """The inputs that were copied before, both by their paths and by their places' keys."""
    is_gone: dict[str, bool] = field(default_factory=dict)
    """By the digest of each message that a Maildir has had, whether it has left."""
    moved: set[str] = field(default_factory=set)
    """The digests of the files that a person has put somewhere."""
    ids: dict[str, int] = field(default_factory=dict)
    """Of the record's copies, by their real paths."""
    watched: set[str] = field(default_factory=set)
    """The real paths of the folders that the record follows."""
    placed: set[str] = field(default_factory=set)
    """The real paths of the copies that a person has put where they are, which no sorting moves."""

    def open(self) -> AbstractContextManager[None]:
        try:
            self.root.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise NewsclfError(f"Can't make {self.root}: {error.strerror}.") from None
        return locked(self.root)

    def prepare(self, layout: Iterable[str], for_learning: bool) -> None:
        """The folder of the unsure is always there, as the sign of a target whose record has been lost."""
        with suppress(OSError):
            Original(str(self.root), self.root.resolve()).make_folders(self.folders[UNSURE])

    def admit(self, place: Place) -> Place:
        return place

    def has_copied(self, source: str) -> bool:
        """Whether this very file was, and hasn't changed. After a run that was killed, that needs a look."""
        earlier = () if self.temps else self.copied.get(source, ())
        return bool(earlier and (stamp := stamp_of(source))) and any(one.stamp == stamp for one in earlier)

    def must_wait(self, source: str) -> bool:
        """Whether it came so late that it is left for the next run."""
        return False

    def layout(self, labels: Sequence[str], inputs: Iterable[Path] = ()) -> dict[str, str | None]:
        """Each folder's label, as the record has them."""
        names = {UNSURE: None, UNTAGGED: "", **dict(enumerate(labels))}
        return {folder.name: names[number] for number, folder in self.folders.items()}

    def index(self, found: SortedFolder, tag: int | None, may_guess: bool) -> None:
        """Note what tells that a file needs no filing."""
        own = [name for name in found.labels if not found.is_inbox(name)]
        self.own, self.temps, self.moved = {self.root / name for name in own}, found.temps, found.moved()
        real = {name: os.path.realpath(self.root / name) for name in found.labels}
        self.watched = set(real.values())
        for copy in found.present():
            path = os.path.join(real[copy.folder], found.places[copy.id].below)  # noqa: PTH118
            self.ids[path] = copy.id
            if copy.digest in self.moved and not found.is_inbox(copy.folder):
                self.placed.add(path)
        # To be under one tag says nothing of another.
        apart = {folder.name for number, folder in self.folders.items() if tag not in (None, number)}
        # Without a record, any folder may be that of an earlier model's label.
        others = found.record.others if may_guess and not found.record.is_sound else ()
        for file in [*found.files, *(file for name in sorted(others) for file in found.files_in(name))]:
            if file.folder not in apart and not found.is_inbox(file.folder):
                for known_as in {file.key, _NUMBERED.sub("", file.key)}:
                    self.held[known_as].append(file.path)
        for source in found.record.sources:
            for known_as in () if source.folder in apart else (source.path, source.key):
                self.copied[known_as].append(source)


class MaildirTarget(Target):
    """One Maildir, which takes the messages of one label."""

    def open(self) -> AbstractContextManager[None]:
        """It is made only with its first message."""
        return locked(self.root.resolve().parent)

    def prepare(self, layout: Iterable[str], for_learning: bool) -> None:
        """To learn, the record must know the inbox's messages before the first of them is moved."""
        root = self.root.resolve()
        for inbox in (root / name for name in layout if name != "." and for_learning):
            original = Original(os.path.normpath(inbox / "cur"), root)
            original.make_folders(*(self.root / name for name in ("cur", "new", "tmp")))

    def admit(self, place: Place) -> Place:
        if not isinstance(place, MessagePlace):
            raise NewsclfError(f"{self.root} is a Maildir, and takes only another Maildir's messages")
        return MessagePlace(PurePath(*place.path.parts[-2:]))

    def layout(self, labels: Sequence[str], inputs: Iterable[Path] = ()) -> dict[str, str | None]:
        """The inbox counts as the folder of the other label, if there is just one."""
        [only], root = self.folders, self.root.resolve()
        inboxes = {path.parent if path.name in ("cur", "new") else path for path in inputs} - {root}
        other = labels[1 - only] if len(labels) == 2 else None
        return {".": labels[only]} | {
            os.path.relpath(inbox, root): other for inbox in sorted(inboxes) if is_maildir(str(inbox))
        }

    def index(self, found: SortedFolder, tag: int | None, may_guess: bool) -> None:
        super().index(found, None, False)
        present = {copy.digest for copy in found.present() if copy.folder == "."}
        self.is_gone = {digest: digest not in present for folder, digest in found.record.had if folder == "."}

    def must_wait(self, source: str) -> bool:
        """Unless the record knew it in the inbox, a message left there would seem to have been taken back."""
        return source not in self.ids and str(Path(source).parent.parent) in self.watched


def is_maildir_target(root: Path) -> bool:
    return is_maildir(str(root)) or (root.name.startswith(".") and is_maildir(str(root.parent)))


def target_at(root: Path, labels: Sequence[str], has_tags: bool, only: int | None) -> Target:
    if root.exists() and not root.is_dir():
        raise NewsclfError(f"Can't sort into {root}: it is not a folder.")
    if is_maildir_target(root):
        if only is None:
            raise NewsclfError(f"{root} is a Maildir. Say which label it takes, with {option('only')}.")
        return MaildirTarget(root, {only: root})
    folders: dict[int, Path] = {}
    taken = set()
    special = [(UNSURE, UNSURE_FOLDER), *[(UNTAGGED, UNTAGGED_FOLDER)] * has_tags]
    for number, label in [*special, *enumerate(labels)]:
        # Two labels may come to one name, at least on a disk that ignores case.
        names = map(Place(PurePath(safe_name(label))).name, count())
        name = next(name for name in names if caseless(name) not in taken)
        taken.add(caseless(name))
        folders[number] = root / name
    return Target(root, folders)
