"""Puts the files that have been judged in their folders, and notes each in the record."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from newsclf.core.errors import NewsclfError
from newsclf.jobs.filing import Original, publish
from newsclf.jobs.inputs import Entry, NameClashes
from newsclf.jobs.targets import UNSURE, MaildirTarget, Target
from newsclf.readers.places import place_of, stamp_of, temp_name
from newsclf.readers.record import PLANNED, VOID, Copy, Source
from newsclf.readers.sorted_folder import SortedFolder


@dataclass
class Filer:
    """Does all that changes the disk, a file at a time."""

    target: Target
    found: SortedFolder
    only: int | None
    clashes: NameClashes = field(default_factory=NameClashes)

    def plan(self, entry: Entry) -> None:
        for folder in self._folders(entry):
            path = self._name(entry, folder)
            if not entry.duplicate:
                digests = (part.digests for part in entry.parts)
                self.clashes.planned.update(zip(entry.paths(path), digests, strict=True))
                entry.filed[folder.name] = path

    def file(self, entry: Entry) -> None:
        """A page is filed after its pictures, and none of them is removed until all are filed."""
        target, record = self.target, self.found.record
        if entry.stamp and (entry.duplicate or entry.was_copied) and not entry.moves:
            self._remember(entry)
        if not (folders := self._folders(entry)):
            return
        if entry.moves and not os.access(Path(entry.file.path).parent, os.W_OK):
            raise NewsclfError("its folder is read-only, so it can only be copied")
        root = target.root.resolve()
        originals = [Original(part.file.archive or part.file.path, root) for part in entry.parts]
        temps: list[Path] = []
        try:
            for folder in folders:
                path = self._name(entry, folder)
                needed = entry.place.folders(folder)
                temps += (needed[-1] / temp_name(part.file.path) for part in entry.parts)
                place = place_of(path, path.relative_to(folder))
                name = str(folder.relative_to(target.root))
                copy = Copy(entry.stable_digest, name, place.key, home=name, filed=record.run)
                if not entry.duplicate:
                    originals[-1].make_folders(*needed)
                    copy = copy._replace(id=record.new_id(), inode=folder.stat().st_ino)
                    # Were it recorded only afterwards, a kill could make it pass for a person's file.
                    record.add(copy._replace(state=PLANNED))
                    self._put(entry, originals, temps[-len(originals) :], path)
                    entry.filed[folder.name] = path
                    record.add(*self._sources(entry, name), copy._replace(stamp=stamp_of(path)))
                elif temps[-1].exists() and entry.source != os.path.realpath(path):
                    entry.filed[folder.name] = path
            if entry.moves and len(entry.filed) == len(folders):
                for original, *copies in zip(originals, *map(entry.paths, entry.filed.values()), strict=True):
                    original.remove(copies)
                if Path(entry.source).is_relative_to(root):
                    self.clashes = NameClashes()  # A name in the target is free again.
                if (old := target.ids.get(entry.source)) is not None:
                    record.add(record.copies[old]._replace(state=VOID))
        except Exception:
            remove_temps(temps)
            raise
        remove_temps(temps)  # They outlast an interruption, to tell the next run of it.

    def _remember(self, entry: Entry) -> None:
        """So that the next run needn't read it, and won't copy it again if the copy is deleted."""
        earlier = self.target.copied.get(entry.source, ())
        if not any(one.stamp == entry.stamp for one in earlier):
            root, duplicate = self.target.root, entry.duplicate
            folder = duplicate.relative_to(root).parts[0] if duplicate and root in duplicate.parents else ""
            self.found.record.add(*self._sources(entry, folder))

    def _sources(self, entry: Entry, folder: str) -> list[Source]:
        is_inside = entry.source in self.target.ids and not isinstance(self.target, MaildirTarget)
        if entry.moves or is_inside:
            return []
        return [Source(entry.source, entry.place.key, entry.stable_digest, folder, entry.stamp)]

    def _put(self, entry: Entry, originals: list[Original], temps: list[Path], path: Path) -> None:
        for part, original, temp, to in zip(entry.parts, originals, temps, entry.paths(path), strict=True):
            if part is entry or not to.exists():
                original.make_folders(to.parent)
                temp.unlink(missing_ok=True)
                # Copies under several tags are files of their own, so that editing one leaves the rest.
                if not (entry.moves and len(self._folders(entry)) == 1 and original.link(temp)):
                    original.copy(part.file.chunks(), temp, durably=entry.moves)
                publish(temp, to)

    def _folders(self, entry: Entry) -> list[Path]:
        if entry.is_settled or entry.problem:
            return []
        # A file is never cut up, so it has a label only if all its documents surely have it.
        answer = next(iter(entry.answers)) if len(entry.answers) == 1 else (UNSURE,)
        return [self.target.folders[number] for number in answer if self.only in (None, number)]

    def _name(self, entry: Entry, folder: Path) -> Path:
        """The first name that is free, or else that its duplicate has."""
        wanted = folder / entry.place.path
        path = next(self.clashes.search(str(wanted), entry, lambda n: wanted.parent / entry.name(n)))
        entry.duplicate = path if self.clashes.is_taken(path) else None
        return path


def remove_temps(temps: list[Path]) -> None:
    for temp in filter(os.path.lexists, temps):
        temp.unlink()
