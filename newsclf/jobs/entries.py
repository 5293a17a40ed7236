"""The files that are to be sorted, each with the path that it keeps."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import blake2b
from pathlib import Path, PurePath

from newsclf.core.errors import NewsclfError
from newsclf.jobs.targets import UNSURE, Place, place_of, safe_name
from newsclf.readers import ReadOptions
from newsclf.readers.folders import walk
from newsclf.readers.inputs import files
from newsclf.readers.limits import MAX_RECORD_BYTES
from newsclf.readers.request import File
from newsclf.readers.streams import read_chunks


@dataclass
class Entry:
    """A file or an archive's member, and what becomes of it."""

    file: File
    place: Place
    answers: set[tuple[int, ...]] = field(default_factory=set)
    """For each of its documents, the folders where that belongs."""
    problem: str = ""
    is_there: bool = False
    filed: dict[str, Path] = field(default_factory=dict)
    """Where it went, by the folder's name."""

    @property
    def folders(self) -> tuple[int, ...]:
        """A file is never cut up, so it has a label only if all its documents surely have it."""
        return next(iter(self.answers)) if len(self.answers) == 1 else (UNSURE,)

    @cached_property
    def digest(self) -> bytes:
        return _digest(self.file.chunks())

    def belongings(self) -> Iterator["Entry"]:
        """The pictures and styles that a browser saves beside a page, and which must go where it goes."""
        page = Path(self.file.path)
        if page.suffix in (".html", ".htm") and (folder := page.with_name(f"{page.stem}_files")).is_dir():
            for file in walk(str(folder), ()):
                if not file.problem:
                    below = PurePath(file.path).relative_to(page.parent)
                    yield Entry(file, Place(self.place.path.parent / below), self.answers)


@dataclass
class Namesakes:
    """What was found among the files that share a name, so that each new one needn't read them all again."""

    passed: dict[str, int] = field(default_factory=dict)
    """How many, by the name."""
    firsts: dict[tuple[str, bytes], int] = field(default_factory=dict)
    """Where each digest first stood among those."""

    def start(self, name: str, entry: Entry) -> int:
        """How many of them are known to differ from the entry, before any that may not."""
        return self.firsts.get((name, entry.digest), self.passed[name]) if name in self.passed else 0

    def pass_over(self, name: str, position: int, digest: bytes) -> None:
        self.firsts.setdefault((name, digest), position)
        self.passed[name] = max(position + 1, self.passed.get(name, 0))


def entries_of(inputs: Sequence[str], options: ReadOptions, tell: Callable[[str], None]) -> Iterator[Entry]:
    """The inputs are checked at once, and walked as entries are asked for."""
    found = [(given, files([given], options, tell)) for given in inputs]
    if streams := [given for given in inputs if not (Path(given).is_dir() or Path(given).is_file())]:
        raise NewsclfError(f"{streams[0]}: only files and folders can be sorted")
    return (_entry(file._replace(named=False), given) for given, own in found for file in own)


def _entry(file: File, given: str) -> Entry:
    on_disk = Path(file.archive or file.path)
    relative = on_disk.relative_to(given)
    if not file.archive:  # Even a zip archive of one file, which is filed as it is.
        return Entry(
            file._replace(content=None, name=""),
            place_of(on_disk.absolute(), PurePath(relative.parent, on_disk.name)),
        )
    *folders, name = file.path.removeprefix(f"{file.archive}/").split("/")
    place = Place(relative.joinpath(*map(safe_name, [*folders, file.name.rpartition("/")[2] or name])))
    if file.size > MAX_RECORD_BYTES:
        file = file._replace(content=(), problem="too large to sort from an archive; unpack it first")
    return Entry(file.loaded(), place)


def digest_at(path: Path) -> bytes:
    """Empty for anything but a file."""
    return _digest(read_chunks(str(path))) if path.is_file() else b""


def _digest(chunks: Iterable[bytes]) -> bytes:
    digest = blake2b(digest_size=20)
    for chunk in chunks:
        digest.update(chunk)
    return digest.digest()
