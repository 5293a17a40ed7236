"""Finds the files that are to be sorted, each with the path that it keeps."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache
from itertools import chain, filterfalse, pairwise
from pathlib import Path, PurePath
from sys import maxsize

from newsclf.core.errors import NewsclfError
from newsclf.core.notes import note
from newsclf.jobs.targets import Target, digest_at, safe_name
from newsclf.readers import ReadOptions
from newsclf.readers.files import File
from newsclf.readers.folders import PAGE_FOLDERS, every_path, is_maildir, is_visible, page_folders
from newsclf.readers.inputs import check_inputs, files, named_file, unpack
from newsclf.readers.limits import MAX_RECORD_BYTES
from newsclf.readers.places import Place, digest_of, place_of, stamp_of
from newsclf.readers.record import RECORD

_NOWHERE = Place(PurePath())


@dataclass
class Entry:
    """A file or an archive's member, and what becomes of it."""

    file: File
    place: Place
    source: str = ""
    """The same for every way to it."""
    moves: bool = False
    stamp: str = ""
    """Its size and time, or its archive's, before it was read."""
    pictures: list["Entry"] = field(default_factory=list)
    """What a browser saved beside a page, which must go where it goes. Their places start from the page's."""
    answers: set[tuple[int, ...]] = field(default_factory=set)
    """For each of its documents, the folders where that belongs."""
    problem: str = ""
    duplicate: Path | None = None
    """Where the target has it already."""
    was_rescued: bool = False
    was_unsure: bool = False
    was_copied: bool = False
    """By an earlier run, whether or not the copy is still there."""
    filed: dict[str, Path] = field(default_factory=dict)
    """Where it went, by the folder's name."""

    @property
    def is_settled(self) -> bool:
        return bool(self.duplicate or self.was_rescued or self.was_copied)

    @property
    def parts(self) -> list["Entry"]:
        return [*self.pictures, self]

    def name(self, taken: int) -> str:
        """A saved page finds its pictures by their folder's name, so a clash puts a folder around both."""
        if taken and (self.pictures or page_folders(self.file.path)):  # A move may have emptied that folder.
            return f"{self.place.path.stem} ({taken + 1})/{self.place.path.name}"
        return self.place.name(taken)

    def paths(self, path: Path) -> list[Path]:
        """Where its parts go, if it goes there."""
        return [*(path.parent / picture.place.path for picture in self.pictures), path]

    @cached_property
    def digests(self) -> tuple[str, ...]:
        """Its own, and then its pictures'."""
        shown = (picture.digests[0] for picture in self.pictures if is_visible(picture.place.path.name))
        return digest_of(self.file.chunks()), *sorted(shown)

    @cached_property
    def stable_digest(self) -> str:
        return digest_of(self.place.stable_parts(self.file.chunks()))


@dataclass
class NameClashes:
    """What was found among the files that share a name, so that each new one needn't read them all again."""

    passed: dict[str, int] = field(default_factory=dict)
    """How many, by the name."""
    firsts: dict[tuple[str, ...], int] = field(default_factory=dict)
    """Where each first stood among those, by the name and its digests."""
    planned: dict[Path, tuple[str, ...]] = field(default_factory=dict)
    """In a dry run, the paths that would be taken by now, with their digests."""

    def search(
        self, name: str, entry: Entry, at: Callable[[int], Path], end: int = maxsize
    ) -> Iterator[Path]:
        """The paths that are free or hold the same bytes, and where a page shows only its own pictures."""
        start = self.firsts.get((name, *entry.digests), self.passed[name]) if name in self.passed else 0
        for position in range(start, end):
            digests = self._digests(path := at(position))
            fits = not self.is_taken(path) or digests[0] == entry.digests[0]
            pictures = zip(entry.pictures, entry.paths(path), strict=False)
            if fits and all(self._digests(to)[0] in ("", own.digests[0]) for own, to in pictures):
                yield path
            self.firsts.setdefault((name, *digests), position)
            self.passed[name] = max(position + 1, self.passed.get(name, 0))

    def is_taken(self, path: Path) -> bool:
        return path in self.planned or os.path.lexists(path)

    def _digests(self, path: Path) -> tuple[str, ...]:
        parts = map(Path, chain(*map(every_path, page_folders(str(path)))))
        shown = (digest_at(part) for part in parts if is_visible(part.name) and part.is_file())
        return self.planned.get(path) or (digest_at(path), *sorted(shown))


class Inputs:
    """Gives each file once, however the inputs overlap, and tells which may be moved."""

    def __init__(self, inputs: Sequence[str], options: ReadOptions, move: bool) -> None:
        check_inputs(inputs, options)
        if streams := [given for given in inputs if not (Path(given).is_dir() or Path(given).is_file())]:
            raise NewsclfError(f"{streams[0]}: only files and folders can be sorted")
        self.options, self.move = options, move
        self.roots = {_real(given): given for given in chain(inputs, filterfalse(os.path.islink, inputs))}
        """By its own name, where a link to it is named too."""
        self.with_pages = {Path(folder) for root in self.roots for folder in page_folders(str(root))}
        self.pages_in, self.saved_in = cache(_pages_in), lru_cache(1)(_saved_in)
        self.linked: set[Path] = set()
        """What the inputs' links lead to. It stays, or they would lead nowhere."""
        self.targets: set[Path] = set()
        """Those that lie inside the inputs, whose files are sorted already."""
        for path in chain(inputs, *map(every_path, self.roots.values())):
            if path.endswith(RECORD):
                self.targets.add(_real(path).parent)
            elif move and os.path.islink(path):  # noqa: PTH114
                self.linked.add(_real(path))

    def entries(self, target: Target) -> Iterator[Entry]:
        sorted_into = set(map(_real, target.own))
        skipped = {*map(_real, self.options.skip), _real(target.root), *sorted_into}
        for folder in sorted(self.targets - skipped - self.roots.keys()):
            if self._is_inside(folder, skipped):
                note(f"{folder}: passed over, as files were sorted into it; name it to sort them again")
            skipped.add(folder)
        options = replace(self.options, skip=tuple(map(str, skipped)))
        outermost = {root: given for root, given in self.roots.items() if not self._is_inside(root, skipped)}
        first_ways: dict[Path, Path] = {}
        for root, given in outermost.items():
            start = len(os.path.join(given, ""))  # noqa: PTH118
            is_sorted = not sorted_into.isdisjoint([root, *root.parents])
            for file in files([given], options):
                if target.has_copied(source := f"{root}{os.sep}{file.path[start:]}"):
                    yield Entry(file, _NOWHERE, source, was_copied=True)  # The rest takes ten times as long.
                    continue
                path = Path(file.archive or file.path)
                below, real = path.relative_to(given), _real(path)
                is_direct = real == root / below
                if not (is_direct or file.problem) and (
                    real in self.roots
                    or self._is_inside(real, skipped)
                    or first_ways.setdefault(real, path) != path
                ):
                    continue  # A link has led to a file that comes another way too.
                for folder in sorted_into.intersection(real.parents if is_sorted or not is_direct else ()):
                    below = real.relative_to(folder)
                if file.archive:
                    yield from self._unpacked(file, below, real)
                else:
                    yield self._entry(file, below if below.name else Path(path.name), real, is_direct)

    def _is_inside(self, path: Path, skipped: set[Path]) -> bool:
        """Whether it comes with another input: a folder around it, or the page that it belongs to."""
        for inner, folder in pairwise([path, *path.parents]):
            if inner in self.with_pages:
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
        entry = Entry(file, place_of(path.absolute(), below), str(real), moves, stamp_of(real))
        for folder in map(Path, page_folders(file.path) or page_folders(str(real))):
            parts = [folder, *map(Path, every_path(str(folder)))]
            entry.pictures += (
                Entry(File(str(part)), Place(part.relative_to(folder.parent)))
                for part in filter(os.path.isfile, parts)
            )
            entry.moves &= self.linked.isdisjoint(map(_real, parts)) and not any(map(os.path.islink, parts))
            entry.moves = entry.moves and self.pages_in(folder.parent)[folder] == 1
            if not all(os.access(part, os.R_OK) for part in filter(os.path.exists, parts)):
                entry.problem = "unreadable: permission denied for its pictures"
        return entry

    def _unpacked(self, file: File, below: Path, archive: Path) -> list[Entry]:
        """Nothing for a picture, which comes with its page."""
        entry = _member(file, below, archive)
        inner = entry.place.path.relative_to(below)
        around = list(map(str, inner.parents))
        may_be_saved = page_folders(str(inner), bool) or any(name.endswith(PAGE_FOLDERS) for name in around)
        saved = self.saved_in(file.archive, self.options) if may_be_saved else {}
        entry.pictures = [part for own in page_folders(str(inner), saved.__contains__) for part in saved[own]]
        return [entry] if saved.keys().isdisjoint(around) else []


def _pages_in(folder: Path) -> Counter[Path]:
    """How many pages share each folder of pictures there."""
    return Counter(Path(saved) for page in folder.glob("*") for saved in page_folders(str(page)))


def _member(file: File, below: PurePath, archive: Path) -> Entry:
    inner = file.path.removeprefix(f"{file.archive}/")
    *folders, name = inner.split("/")
    place = Place(below.joinpath(*map(safe_name, [*folders, file.name.rpartition("/")[2] or name])))
    if file.size > MAX_RECORD_BYTES:
        file = file._replace(content=(), problem="too large to sort from an archive; unpack it first")
    return Entry(file._replace(named=False).loaded(), place, f"{archive}/{inner}", stamp=stamp_of(archive))


def _saved_in(archive: str, options: ReadOptions) -> dict[str, list[Entry]]:
    """The pictures of its pages, by their folders. They may lie anywhere in it, so it is read for them."""
    found = [named_file(archive)]
    paths = [_member(file, PurePath(), Path()).place.path for file in unpack(found, options)]
    exists = {str(folder) for path in paths for folder in path.parents}.__contains__
    saved: dict[str, list[Entry]] = {own: [] for path in paths for own in page_folders(str(path), exists)}
    for file, path in zip(unpack(found, options), paths, strict=False) if saved else ():
        for folder in saved.keys() & map(str, path.parents):
            saved[folder].append(Entry(file.loaded(), Place(path.relative_to(PurePath(folder).parent))))
    return saved


def _real(path: str | Path) -> Path:
    """`Path.resolve` fails on a loop of links."""
    return Path(os.path.realpath(path))
