"""How a sorted file is known again, by its path and by its bytes, and what it is called after a clash."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from hashlib import blake2b, blake2s
from itertools import chain
from pathlib import Path, PurePath

from newsclf.readers.folders import is_maildir

# What mbsync and OfflineIMAP put in a name to tie a message to its old folder on the server.
_SERVER_FIELDS = re.compile(r",(?:U=\d+|FMD5=[0-9a-f]+)")
# Each folder has its own list of what Dovecot's small letters stand for.
_KEYWORDS = re.compile(r"([:;!]2,[A-Z]*)[a-z]+")
_STABLE_HEADERS = re.compile(rb"(?im)^(?:received|message-id|date|from|to|subject):.*(?:\n[ \t].*)*")
_MESSAGE_DETAILS = re.compile(r"(?:,|[:;!]2,).*|$")
TEMP_NAME = re.compile(r"\.newsclf-[0-9a-f]{16}\.part")
"""What `temp_name` gives."""


@dataclass(frozen=True)
class Place:
    """A file's path below the folder of its label."""

    path: PurePath

    @property
    def key(self) -> str:
        """What the file is known by, once it is there."""
        return caseless(str(self.path))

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
        return caseless(str(self.path.parent.parent / "cur" / _MESSAGE_DETAILS.sub("", self.path.name)))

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


def digest_of(chunks: Iterable[bytes]) -> str:
    digest = blake2b(digest_size=20)
    for chunk in chunks:
        digest.update(chunk)
    return digest.hexdigest()


def stamp_of(path: str | Path) -> str:
    """A file's size and time, or nothing if it isn't there."""
    try:
        status = os.stat(path)  # noqa: PTH116 (a Path object costs more than the call)
    except OSError:
        return ""
    return f"{status.st_size}:{status.st_mtime_ns}"


def caseless(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def temp_name(source: str) -> str:
    return f".newsclf-{blake2s(os.fsencode(Path(source).absolute()), digest_size=8).hexdigest()}.part"
