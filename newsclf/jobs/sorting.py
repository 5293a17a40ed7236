"""Files documents by their labels. Workers judge the files that are new, and this process files them."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from newsclf.core.document import Documents
from newsclf.core.errors import NewsclfError
from newsclf.core.wording import counted, tallied
from newsclf.jobs.batches import batches
from newsclf.jobs.entries import Entry, Namesakes, digest_at, entries_of
from newsclf.jobs.filing import Original, draft_name, publish
from newsclf.jobs.parallel import on_cores
from newsclf.jobs.targets import UNSURE, UNTAGGED, Target, target_at
from newsclf.model.linear import LinearModel
from newsclf.model.results import Results
from newsclf.numeric.outputs import MULTILABEL
from newsclf.readers import ReadOptions, join
from newsclf.readers.batching import file_partitions
from newsclf.readers.partition import PARTITION_BYTES

_FILES_AT_ONCE = 200


@dataclass
class Summary:
    new: int = 0
    folders: Counter[str] = field(default_factory=Counter)
    there: int = 0
    passed_over: int = 0
    mixed: int = 0
    members: int = 0
    failed: int = 0

    def add(self, entry: Entry) -> None:
        self.folders.update(entry.filed.keys())
        if entry.problem:
            self.failed += 1
        elif entry.filed:
            self.new += 1
            self.members += bool(entry.file.archive)
            self.mixed += len(entry.answers) > 1
        elif entry.is_there:
            self.there += 1
        else:
            self.passed_over += 1

    def sentences(self, verb: str) -> Iterator[str]:
        found = tallied(dict(self.folders.most_common()))
        yield f"{verb} {counted(self.new, 'new file')}: {found}." if self.new else "Nothing new."
        if self.members:
            yield f"Of those, {self.members:,} came out of archives, which stay as they are."
        if self.mixed:
            yield (
                f"Of the unsure, {counted(self.mixed, 'file')} held documents that belong apart. "
                "Classify gives each of those its own result."
            )
        reasons = {
            "there already": self.there,
            "not surely that label": self.passed_over,
            "unread or not filed": self.failed,
        }
        if left := {reason: count for reason, count in reasons.items() if count}:
            yield f"Left {counted(sum(left.values()), 'file')} alone: {tallied(left)}."


def sort(
    model: LinearModel,
    inputs: Sequence[str],
    to: str,
    options: ReadOptions,
    tell: Callable[[str], None],
    *,
    move: bool = False,
    only: str | None = None,
    dry_run: bool = False,
    jobs: int | None = None,
) -> Iterator[Entry]:
    """File each of the inputs' files, and then give it."""
    only_at = None if only is None else model.labelling.find(only)
    has_tags = model.of_text().output is MULTILABEL
    target = target_at(Path(to), model.labels, has_tags, only_at)
    options = replace(options, skip=(*options.skip, to, *map(str, target.folders.values())))
    found = entries_of(inputs, options, tell)
    judge = _Judge(model, target, options, only_at if has_tags else None)
    clerk = _Clerk(target, move, only_at)
    with nullcontext() if dry_run else target.open():
        # To be under one tag says nothing of another.
        target.survey(target.folders.values() if judge.tag is None else [target.folders[judge.tag]])
        for entries in on_cores(judge, _batched(found), jobs):
            for entry in entries:
                try:
                    clerk.plan(entry) if dry_run else clerk.file(entry)
                except (OSError, NewsclfError) as error:
                    outcome = "copied, but left in place" if entry.filed else "not filed"
                    entry.problem = f"{outcome}: {getattr(error, 'strerror', None) or error}"
                yield entry
        if not dry_run:
            target.clear_drafts()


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
    tag: int | None
    """The only one that is asked for, of a model of tags."""
    namesakes: Namesakes = field(default_factory=Namesakes)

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
                yield from (partition() for partition in file_partitions(entry.file, self.options))
        except (OSError, NewsclfError) as error:
            entry.problem = getattr(error, "strerror", None) or str(error)

    def _is_there(self, entry: Entry) -> bool:
        """Under any label: its owner may have moved it. But what is in the target may be sorted again."""
        if self.target.drafts and draft_name(entry.file.path) in self.target.drafts:
            return False
        key = entry.place.key
        held = self.target.held.get(key, ())
        for position in range(self.namesakes.start(key, entry), len(held)):
            path = Path(held[position])
            if (digest := digest_at(path)) == entry.digest and not _is_itself(entry, path):
                return True
            self.namesakes.pass_over(key, position, digest)
        return False

    def _judge(self, waiting: list[tuple[Entry, Documents]]) -> None:
        owners = (entry for entry, documents in waiting for _ in documents.texts)
        for documents in batches(join(documents for _, documents in waiting), len(self.model.labels)):
            results = self.model.judge(documents)
            for row, folders in enumerate(self._folders(results)):
                entry = next(owners)
                if row in documents.problems:
                    entry.problem = entry.problem or documents.problems[row]
                elif results.notes[row] != "empty":
                    entry.answers.add(folders)

    def _folders(self, results: Results) -> Iterator[tuple[int, ...]]:
        if self.tag is None:
            for given, note in zip(results.given, results.notes, strict=True):
                yield (UNSURE,) if note else tuple(given.nonzero()[0].tolist()) or (UNTAGGED,)
        else:  # That another tag is a close call doesn't matter.
            sure = results.scores >= self.model.thresholds.sure_scores(results.given.astype(float))
            for has_it, note in zip((results.given & sure)[:, self.tag], results.notes, strict=True):
                yield (self.tag if has_it and note in (None, "close call") else UNSURE,)


@dataclass
class _Clerk:
    """Does all that changes the disk, a file at a time."""

    target: Target
    move: bool
    only: int | None
    planned: dict[Path, bytes] = field(default_factory=dict)
    """In a dry run, the names that would be taken by now, with the digests of their files."""
    namesakes: Namesakes = field(default_factory=Namesakes)

    @cached_property
    def real_folders(self) -> set[Path]:
        return {folder.resolve() for folder in self.target.folders.values()}

    def plan(self, entry: Entry) -> None:
        for folder in self._folders(entry):
            path, entry.is_there = self._name(entry, folder)
            if not entry.is_there:
                self.planned[path], entry.filed[folder.name] = entry.digest, path

    def file(self, entry: Entry) -> None:
        if not (folders := self._folders(entry)):
            return
        move = self.move and not entry.file.archive
        if move and not os.access(Path(entry.file.path).parent, os.W_OK):
            raise NewsclfError("its folder is read-only, so it can only be copied")
        for picture in entry.belongings():
            self.file(picture)
        original = Original(entry.file.archive or entry.file.path, self.target.root.resolve())
        drafts = [entry.place.drafts(folder) / draft_name(entry.file.path) for folder in folders]
        try:
            for folder, draft in zip(folders, drafts, strict=True):
                path, entry.is_there = self._name(entry, folder)
                if not entry.is_there:
                    entry.place.prepare(folder, original)
                    draft.unlink(missing_ok=True)
                    # Copies under several tags are files of their own, so that editing one leaves the rest.
                    if not (move and len(folders) == 1 and original.link(draft)):
                        original.copy(entry.file.chunks(), draft, durably=move)
                    publish(draft, path)
                if not entry.is_there or (move and draft.exists() and not _is_itself(entry, path)):
                    entry.filed[folder.name] = path
            if move and len(entry.filed) == len(folders):
                original.remove(entry.filed.values())
                if not self.real_folders.isdisjoint(original.path.resolve().parents):
                    self.namesakes = Namesakes()  # A name in the target is free again.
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
        wanted = folder / entry.place.path
        taken = self.namesakes.start(str(wanted), entry)
        while (path := wanted.parent / entry.place.name(taken)) in self.planned or os.path.lexists(path):
            if (digest := self.planned.get(path) or digest_at(path)) == entry.digest:
                return path, True
            self.namesakes.pass_over(str(wanted), taken, digest)
            taken += 1
        return path, False


def _is_itself(entry: Entry, path: Path) -> bool:
    return Path(entry.file.path).resolve() == path.resolve()


def _remove(drafts: list[Path]) -> None:
    for draft in filter(os.path.lexists, drafts):
        draft.unlink()
