"""Finds the files that are to be sorted, each with the path that it keeps."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from itertools import chain, filterfalse, pairwise
from pathlib import Path, PurePath

from newsclf.core.errors import NewsclfError
from newsclf.core.notes import note
from newsclf.jobs.entries import Entry
from newsclf.jobs.record import RECORD
from newsclf.jobs.targets import Place, Target, place_of, safe_name
from newsclf.readers import ReadOptions
from newsclf.readers.files import File
from newsclf.readers.folders import PAGE_FOLDERS, every_path, is_maildir, is_visible, page_folders
from newsclf.readers.inputs import check_inputs, files, named_file, unpack
from newsclf.readers.limits import MAX_RECORD_BYTES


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
            is_sorted = not sorted_into.isdisjoint([root, *root.parents])
            for file in files([given], options):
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
        entry = Entry(file, place_of(path.absolute(), below), str(real), moves)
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
    return Entry(file._replace(named=False).loaded(), place, f"{archive}/{inner}")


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
