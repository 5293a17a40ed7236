"""The files that are to be sorted, each with the path that it keeps."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, filterfalse, pairwise
from pathlib import Path, PurePath

from newsclf.core.errors import NewsclfError
from newsclf.jobs.record import RECORD
from newsclf.jobs.targets import UNSURE, PagePlace, Place, Target, digest_of, place_of, safe_name
from newsclf.readers import ReadOptions
from newsclf.readers.folders import every_path, is_maildir, is_visible, pages_beside
from newsclf.readers.inputs import check_inputs, files
from newsclf.readers.limits import MAX_RECORD_BYTES
from newsclf.readers.request import File


@dataclass
class Entry:
    """A file or an archive's member, and what becomes of it."""

    file: File
    place: Place
    source: str = ""
    """The same for every way to it."""
    moves: bool = False
    pictures: list["Entry"] = field(default_factory=list)
    """What a browser saved beside a page, which must go where it goes. Their places start from the page's."""
    answers: set[tuple[int, ...]] = field(default_factory=set)
    """For each of its documents, the folders where that belongs."""
    problem: str = ""
    is_there: bool = False
    was_rescued: bool = False
    filed: dict[str, Path] = field(default_factory=dict)
    """Where it went, by the folder's name."""

    @property
    def folders(self) -> tuple[int, ...]:
        """A file is never cut up, so it has a label only if all its documents surely have it."""
        return next(iter(self.answers)) if len(self.answers) == 1 else (UNSURE,)

    @property
    def parts(self) -> list["Entry"]:
        return [*self.pictures, self]

    def paths(self, path: Path) -> list[Path]:
        """Where its parts go, if it goes there."""
        return [*(path.parent / picture.place.path for picture in self.pictures), path]

    @cached_property
    def digest(self) -> str:
        return digest_of(self.file.chunks())

    @cached_property
    def lasting_digest(self) -> str:
        return digest_of(self.place.lasting(self.file.chunks()))


@dataclass
class Namesakes:
    """What was found among the files that share a name, so that each new one needn't read them all again."""

    passed: dict[str, int] = field(default_factory=dict)
    """How many, by the name."""
    firsts: dict[tuple[str, str], int] = field(default_factory=dict)
    """Where each digest first stood among those."""

    def start(self, name: str, entry: Entry) -> int:
        """How many of them are known to differ from the entry, before any that may not."""
        return self.firsts.get((name, entry.digest), self.passed[name]) if name in self.passed else 0

    def pass_over(self, name: str, position: int, digest: str) -> None:
        self.firsts.setdefault((name, digest), position)
        self.passed[name] = max(position + 1, self.passed.get(name, 0))


class Inputs:
    """Gives each file once, however the inputs overlap, and tells which may be moved."""

    def __init__(self, inputs: Sequence[str], options: ReadOptions, move: bool) -> None:
        check_inputs(inputs, options)
        if streams := [given for given in inputs if not (Path(given).is_dir() or Path(given).is_file())]:
            raise NewsclfError(f"{streams[0]}: only files and folders can be sorted")
        self.options, self.move = options, move
        self.roots = {_real(given): given for given in chain(inputs, filterfalse(os.path.islink, inputs))}
        """By its own name, where a link to it is named too."""
        self.linked: set[Path] = set()
        """What the inputs' links lead to. It stays, or they would lead nowhere."""
        self.targets: set[Path] = set()
        """Those that lie inside the inputs, whose files are sorted already."""
        for path in chain(inputs, *map(every_path, self.roots.values())):
            if path.endswith(RECORD):
                self.targets.add(_real(path).parent)
            elif move and os.path.islink(path):  # noqa: PTH114
                self.linked.add(_real(path))

    def entries(self, target: Target, tell: Callable[[str], None]) -> Iterator[Entry]:
        sorted_into = set(map(_real, target.own))
        skipped = {*map(_real, self.options.skip), _real(target.root), *sorted_into}
        for folder in sorted(self.targets - skipped - self.roots.keys()):
            if self._is_inside(folder, skipped):
                tell(f"{folder}: passed over, as files were sorted into it; name it to sort them again")
            skipped.add(folder)
        options = replace(self.options, skip=tuple(map(str, skipped)))
        outermost = {root: given for root, given in self.roots.items() if not self._is_inside(root, skipped)}
        first_ways: dict[Path, Path] = {}
        for root, given in outermost.items():
            for file in files([given], options, tell):
                path = Path(file.archive or file.path)
                below, real = path.relative_to(given), _real(path)
                is_direct = real == root / below
                if not (is_direct or file.problem) and (
                    real in self.roots
                    or self._is_inside(real, skipped)
                    or first_ways.setdefault(real, path) != path
                ):
                    continue  # A link has led to a file that comes another way too.
                for folder in sorted_into.intersection(real.parents):
                    below = real.relative_to(folder)
                if file.archive:
                    yield _member(file._replace(named=False), below, real)
                else:
                    yield self._entry(file, below if below.name else Path(path.name), real, is_direct)

    def _is_inside(self, path: Path, skipped: set[Path]) -> bool:
        """Whether it comes with another input: a folder around it, or the page that it belongs to."""
        for inner, folder in pairwise([path, *path.parents]):
            if not self.roots.keys().isdisjoint(map(Path, pages_beside(str(inner)))):
                return True
            is_passed_over = is_maildir(str(folder)) and inner.name not in ("cur", "new")
            if is_passed_over or inner in skipped or not is_visible(inner.name):
                return False
            if folder in self.roots:
                return True
        return False

    def _entry(self, file: File, below: Path, real: Path, is_direct: bool) -> Entry:
        path = Path(file.path)
        # Even a zip archive of one file is filed as it is.
        file = file._replace(named=False, content=None, name="")
        moves = self.move and is_direct and real not in self.linked
        entry = Entry(file, place_of(path.absolute(), below), str(real), moves)
        folders = (page.with_name(f"{page.stem}_files") for page in (path, real))
        if path.suffix in (".html", ".htm") and (folder := next(filter(os.path.isdir, folders), None)):
            parts = [folder, *map(Path, every_path(str(folder)))]
            entry.place = PagePlace(below)
            entry.pictures = [
                Entry(File(str(part)), Place(part.relative_to(folder.parent)))
                for part in filter(os.path.isfile, parts)
            ]
            is_shared = len(pages_beside(str(folder))) > 1 or not self.linked.isdisjoint(map(_real, parts))
            entry.moves &= not (is_shared or any(map(os.path.islink, parts)))
            if not all(os.access(part, os.R_OK) for part in filter(os.path.exists, parts)):
                entry.problem = "unreadable: permission denied for its pictures"
        return entry


def _member(file: File, below: PurePath, archive: Path) -> Entry:
    inner = file.path.removeprefix(f"{file.archive}/")
    *folders, name = inner.split("/")
    place = Place(below.joinpath(*map(safe_name, [*folders, file.name.rpartition("/")[2] or name])))
    if file.size > MAX_RECORD_BYTES:
        file = file._replace(content=(), problem="too large to sort from an archive; unpack it first")
    return Entry(file.loaded(), place, f"{archive}/{inner}")


def _real(path: str | Path) -> Path:
    """`Path.resolve` fails on a loop of links."""
    return Path(os.path.realpath(path))
