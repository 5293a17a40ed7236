"""Makes a target's folders follow labels that were renamed or merged."""

import os
from collections.abc import Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path, PurePath

from newsclf.core.errors import NewsclfError
from newsclf.core.labels import key
from newsclf.core.notes import note
from newsclf.jobs.filing import Original
from newsclf.jobs.inputs import Entry
from newsclf.readers.files import File
from newsclf.readers.folders import page_folders
from newsclf.readers.places import Place, place_of
from newsclf.readers.sorted_folder import Found, SortedFolder


def follow_renaming(found: SortedFolder, layout: Mapping[str, str | None]) -> bool:
    """Say whether anything was moved. Wherever this stops, each file is in a folder of the same label."""
    folders, has_moved = {key(label): name for name, label in layout.items() if label}, False
    for name in sorted(found.labels.keys() - layout.keys()) if "." not in layout else ():
        old, label = found.root / name, key(found.label_of(name) or "")
        if label not in folders or name not in os.listdir(found.root):  # noqa: PTH208 (in just this case)
            continue
        new, files = found.root / folders[label], [file for file in found.files if file.folder == name]
        is_free = not os.path.lexists(new) or (new.exists() and new.samefile(old))
        if not found.record.writes:
            note(f"Would move what is in {old} to {new}.")
        elif is_free or files:
            try:
                old.rename(new) if is_free else _merge(files, old, new)
            except OSError as error:
                raise NewsclfError(f"Can't move what is in {old} to {new}: {error.strerror}.") from None
            note(f"Renamed {old} to {new}." if is_free else f"Merged {old} into {new}.")
            has_moved = True
    return has_moved


def _merge(files: list[Found], old: Path, new: Path) -> None:
    for file in files:
        entry = Entry(File(file.path), place_of(Path(file.path), PurePath(file.below)))
        saved = page_folders(file.path)
        entry.pictures = [Entry(File(folder), Place(PurePath(Path(folder).name))) for folder in saved]
        ways = (entry.paths((new / file.below).parent / entry.name(taken)) for taken in count())
        paths = next(paths for paths in ways if not any(map(os.path.lexists, paths)))
        Original(file.path, new.resolve()).make_folders(*entry.place.folders(new), paths[-1].parent)
        for part, path in zip(entry.parts, paths, strict=True):
            Path(part.file.path).rename(path)
    for folder, _, _ in os.walk(old, topdown=False):
        with suppress(OSError):  # It holds something hidden, which stays.
            Path(folder).rmdir()
