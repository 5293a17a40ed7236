"""Files documents by their labels. Workers judge the files that are new, and this process files them."""

import filecmp
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path, PurePath

from newsclf.core.document import Documents
from newsclf.core.errors import NewsclfError
from newsclf.core.wording import counted, tallied
from newsclf.jobs.filing import Original, draft_name, publish
from newsclf.jobs.parallel import on_cores
from newsclf.jobs.scoring import batches
from newsclf.jobs.targets import UNSURE, Place, Target, place_of, target_at
from newsclf.model.linear import LinearModel
from newsclf.readers import File, ReadOptions, join, partitions
from newsclf.readers.folders import walk
from newsclf.readers.inputs import check
from newsclf.readers.partition import PARTITION_BYTES

_FILES_AT_ONCE = 200


@dataclass
class Entry:
    """A file, and what becomes of it."""

    file: File
    place: Place
    problem: str = ""
    is_there: bool = False
    answers: set[tuple[int, ...]] = field(default_factory=set)
    """The folders that its documents belong in, for each document."""
    filed: dict[str, Path] = field(default_factory=dict)
    """Where it went, by the folder's name."""

    @property
    def folders(self) -> tuple[int, ...]:
        """A file is never cut up, so it has a label only if all its documents surely have it."""
        return next(iter(self.answers)) if len(self.answers) == 1 else (UNSURE,)

    def chunks(self) -> Iterator[bytes]:
        with Path(self.file.path).open("rb") as stream:
            yield from iter(partial(stream.read, PARTITION_BYTES), b"")

    def is_same_as(self, path: str | Path) -> bool:
        return Path(path).is_file() and filecmp.cmp(self.file.path, path, shallow=False)


@dataclass
class Summary:
    new: int = 0
    folders: Counter[str] = field(default_factory=Counter)
    there: int = 0
    passed_over: int = 0
    mixed: int = 0
    failed: int = 0

    def add(self, entry: Entry) -> None:
        self.folders.update(entry.filed.keys())
        if entry.problem:
            self.failed += 1
        elif entry.filed:
            self.new += 1
            self.mixed += len(entry.answers) > 1
        elif entry.is_there:
            self.there += 1
        else:
            self.passed_over += 1

    def sentences(self, verb: str) -> Iterator[str]:
        found = tallied(dict(self.folders.most_common()))
        yield f"{verb} {counted(self.new, 'new file')}: {found}." if self.new else "Nothing new."
        if self.mixed:
            yield (
                f"Of the unsure, {counted(self.mixed, 'file')} held documents that belong apart. "
                "Classify gives each of those its own result."
            )
        reasons = {
            "there already": self.there,
            "not surely that label": self.passed_over,
            "failed": self.failed,
        }
        if left := {reason: count for reason, count in reasons.items() if count}:
            yield f"Left {counted(sum(left.values()), 'file')} alone: {tallied(left)}."


def sort(
    model: LinearModel,
    inputs: Sequence[str],
    to: str,
    options: ReadOptions,
    *,
    move: bool = False,
    only: str | None = None,
    dry_run: bool = False,
    jobs: int | None = None,
) -> Iterator[Entry]:
    """File each of the inputs' files, and then give it."""
    check(inputs, options)
    if streams := [path for path in inputs if not (Path(path).is_dir() or Path(path).is_file())]:
        raise NewsclfError(f"{streams[0]}: only files and folders can be sorted")
    only_at = None if only is None else model.labelling.find(only)
    target = target_at(Path(to), model.of_text().labels, only_at)
    options = replace(options, skip=(*options.skip, to, *map(str, target.folders.values())))
    clerk = _Clerk(target, move, only_at)
    with nullcontext() if dry_run else target.open():
        target.survey(target.folders.values())
        for entries in on_cores(_Judge(model, target, options), _batched(_entries(inputs, options)), jobs):
            for entry in entries:
                try:
                    clerk.plan(entry) if dry_run else clerk.file(entry)
                except (OSError, NewsclfError) as error:
                    entry.problem = f"not filed: {getattr(error, 'strerror', None) or error}"
                yield entry
        if not dry_run:
            target.clear_drafts()


def _entries(inputs: Sequence[str], options: ReadOptions) -> Iterator[Entry]:
    for given in inputs:
        if Path(given).is_dir():
            skipped = [f"{Path(path).resolve()}{os.sep}" for path in options.skip]
            skipped = [path for path in skipped if not f"{Path(given).resolve()}{os.sep}".startswith(path)]
            for file in walk(given, options.skip):
                if not os.path.realpath(file.path).startswith(tuple(skipped)):
                    yield Entry(file, place_of(Path(file.path), PurePath(file.path).relative_to(given)))
        else:
            path = Path(given)
            yield Entry(File(given, path.stat().st_size), place_of(path, PurePath(path.name)))


def _batched(entries: Iterable[Entry]) -> Iterator[list[Entry]]:
    batch, size = [], 0
    for entry in entries:
        batch.append(entry)
        if (size := size + entry.file.size) >= PARTITION_BYTES or len(batch) == _FILES_AT_ONCE:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


@dataclass(frozen=True)
class _Judge:
    """The job that each worker is given. It changes nothing on disk."""

    model: LinearModel
    target: Target
    options: ReadOptions

    def __call__(self, entries: list[Entry]) -> list[Entry]:
        waiting: list[tuple[Entry, Documents]] = []
        size = 0
        for entry in entries:
            for documents in self._read(entry):
                waiting.append((entry, documents))
                if (size := size + len(documents) + sum(map(len, documents.texts))) > PARTITION_BYTES // 2:
                    self._judge(waiting)
                    waiting, size = [], 0
        self._judge(waiting)
        return entries

    def _read(self, entry: Entry) -> Iterator[Documents]:
        try:
            if entry.file.problem:
                raise NewsclfError(entry.file.problem)
            entry.place = self.target.admit(entry.place)
            entry.is_there = self._is_there(entry)
            if not entry.is_there:
                yield from (partition() for partition in partitions([entry.file.path], self.options))
        except (OSError, NewsclfError) as error:
            entry.problem = getattr(error, "strerror", None) or str(error)

    def _is_there(self, entry: Entry) -> bool:
        """Under any label: its owner may have moved it. But what is in the target may be sorted again."""
        if self.target.drafts and draft_name(entry.file.path) in self.target.drafts:
            return False
        return any(
            entry.is_same_as(path) and not _is_itself(entry, Path(path))
            for path in self.target.held.get(entry.place.key, ())
        )

    def _judge(self, waiting: list[tuple[Entry, Documents]]) -> None:
        owners = (entry for entry, documents in waiting for _ in documents.texts)
        for documents in batches(self.model, join(documents for _, documents in waiting)):
            results = self.model.judge(documents)
            for row, (choice, note) in enumerate(zip(results.choices.tolist(), results.notes, strict=True)):
                entry = next(owners)
                if row in documents.problems:
                    entry.problem = entry.problem or documents.problems[row]
                elif note != "empty":
                    entry.answers.add((UNSURE if note else choice,))


@dataclass
class _Clerk:
    """Does all that changes the disk, a file at a time."""

    target: Target
    move: bool
    only: int | None
    planned: dict[Path, Entry] = field(default_factory=dict)
    """In a dry run, the names that would be taken by now."""

    def plan(self, entry: Entry) -> None:
        for folder in self._folders(entry):
            path, entry.is_there = self._name(entry, folder)
            if not entry.is_there:
                self.planned[path], entry.filed[folder.name] = entry, path

    def file(self, entry: Entry) -> None:
        if not (folders := self._folders(entry)):
            return
        original = Original(entry.file.path, self.target.root.resolve())
        drafts = [entry.place.drafts(folder) / draft_name(entry.file.path) for folder in folders]
        try:
            for folder, draft in zip(folders, drafts, strict=True):
                path, entry.is_there = self._name(entry, folder)
                if not entry.is_there:
                    entry.place.prepare(folder, original)
                    draft.unlink(missing_ok=True)
                    # Copies under several tags are files of their own, so that editing one leaves the rest.
                    if not (self.move and len(folders) == 1 and original.link(draft)):
                        original.copy(entry.chunks(), draft, durably=self.move)
                    publish(draft, path)
                if not entry.is_there or (self.move and draft.exists() and not _is_itself(entry, path)):
                    entry.filed[folder.name] = path
            if self.move and len(entry.filed) == len(folders):
                original.remove(entry.filed.values())
        except Exception:
            _remove(drafts)
            raise
        _remove(drafts)  # They outlast an interruption, to tell the next run of it.

    def _folders(self, entry: Entry) -> list[Path]:
        if entry.is_there or entry.problem:
            return []
        return [self.target.folders[number] for number in entry.folders if self.only in (None, number)]

    def _name(self, entry: Entry, folder: Path) -> tuple[Path, bool]:
        """The first name that is free or that the same bytes have, and whether it is the latter."""
        for path in (folder / entry.place.path.parent / name for name in entry.place.names()):
            holder = self.planned[path].file.path if path in self.planned else path
            if not os.path.lexists(holder):
                return path, False
            if entry.is_same_as(holder):
                break
        return path, True


def _is_itself(entry: Entry, path: Path) -> bool:
    return Path(entry.file.path).resolve() == path.resolve()


def _remove(drafts: list[Path]) -> None:
    for draft in filter(os.path.lexists, drafts):
        draft.unlink()
