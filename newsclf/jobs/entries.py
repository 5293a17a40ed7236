"""A file that is being sorted, and the search for its name among others that have the same."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path
from sys import maxsize

from newsclf.jobs.targets import Place, digest_at, digest_of
from newsclf.readers.files import File
from newsclf.readers.folders import every_path, is_visible, page_folders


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
    duplicate: Path | None = None
    """Where the target has it already."""
    was_rescued: bool = False
    filed: dict[str, Path] = field(default_factory=dict)
    """Where it went, by the folder's name."""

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
