"""Files documents by their labels. Workers judge the files that are new, and this process files them."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from newsclf.core.document import Documents
from newsclf.core.errors import NewsclfError
from newsclf.core.notes import muted, note
from newsclf.core.wording import counted, tallied
from newsclf.jobs.filing import Original, folder_mask, publish, temp_name
from newsclf.jobs.inputs import Entry, Inputs, NameClashes
from newsclf.jobs.parallel import on_cores
from newsclf.jobs.record import Line, add_to_record
from newsclf.jobs.targets import UNSURE, UNTAGGED, MaildirTarget, Target, place_of, target_at
from newsclf.model.linear import LinearModel
from newsclf.model.results import Results
from newsclf.numeric.outputs import MULTILABEL
from newsclf.readers import ReadOptions, join
from newsclf.readers.batching import file_partitions
from newsclf.readers.partition import PARTITION_BYTES

_FILES_AT_ONCE = 200
_RECEIVED = re.compile(rb"(?im)^Received:")


@dataclass
class Summary:
    new: int = 0
    folders: Counter[str] = field(default_factory=Counter)
    left: Counter[str] = field(default_factory=Counter)
    failed: int = 0

    def add(self, entry: Entry) -> None:
        self.folders.update(entry.filed.keys())
        if entry.problem:
            self.failed += 1
        elif entry.filed:
            self.new += 1
        elif entry.was_rescued:
            self.left["taken back out"] += 1
        else:
            self.left["there already" if entry.duplicate else "not surely that label"] += 1

    def sentences(self, verb: str) -> Iterator[str]:
        found = tallied(dict(self.folders.most_common()))
        yield f"{verb} {counted(self.new, 'new file')}: {found}." if self.new else "Nothing new."
        if left := self.left + Counter({"unread or not filed": self.failed}):
            yield f"Left {counted(left.total(), 'file')} alone: {tallied(left)}."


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
    only_at = None if only is None else model.labelling.find(only)
    has_tags = model.of_text().output is MULTILABEL
    target = target_at(Path(to), model.labels, has_tags, only_at)
    found = Inputs(inputs, options, move)
    judge = _Scorer(model, target, options, only_at if has_tags else None)
    filer = _Filer(target, model.labels, only_at)
    folder_mask.cache_clear()  # A folder may have been closed since this program last sorted.
    kept = 0
    with nullcontext() if dry_run else target.open():
        # Only copying leaves a file both in the inputs and in an earlier model's folder.
        may_guess = not (move or any(root.is_relative_to(target.root.resolve()) for root in found.roots))
        if (missing := target.scan(judge.tag, may_guess)) and not dry_run:
            add_to_record(target.root, missing)
        for entries in on_cores(judge, _batched(found.entries(target)), jobs):
            for entry in entries:
                try:
                    filer.plan(entry) if dry_run else filer.file(entry)
                except (OSError, NewsclfError) as error:
                    outcome = "copied, but left in place" if entry.filed else "not filed"
                    entry.problem = f"{outcome}: {getattr(error, 'strerror', None) or error}"
                kept += bool(move and entry.filed and not (entry.moves or entry.file.archive))
                if entry.problem:
                    note(f"{entry.file.path}: {entry.problem}")
                yield entry
        if not dry_run:
            _remove([temp for temps in target.temps.values() for temp in temps])
    if kept:
        note(f"The original stays for {counted(kept, 'file')}, as a link or another page leads there.")


def _batched(entries: Iterable[Entry]) -> Iterator[list[Entry]]:
    batch, size = [], 0
    for entry in entries:
        batch.append(entry)
        size += sum(part.file.size for part in entry.parts)
        if size >= PARTITION_BYTES or len(batch) == _FILES_AT_ONCE:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


@dataclass(frozen=True)
class _Scorer:
    """The job that each worker is given. It changes nothing on disk."""

    model: LinearModel
    target: Target
    options: ReadOptions
    tag: int | None
    """The only one that is asked for, of a model of tags."""
    clashes: NameClashes = field(default_factory=NameClashes)

    @muted()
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
            # A temporary file is the sign of a run that was killed, whose work the filer will finish.
            if not (self.target.temps and temp_name(entry.file.path) in self.target.temps):
                keys = {entry.place.key, self.target.keys.get(entry.source, "")}
                entry.duplicate = next(
                    (duplicate for key in keys for duplicate in self._duplicates(entry, key)), None
                )
                entry.was_rescued = not entry.duplicate and self._was_rescued(entry)
            if not (entry.duplicate or entry.was_rescued):
                yield from (partition() for partition in file_partitions(entry.file, self.options))
        except (OSError, NewsclfError) as error:
            entry.problem = getattr(error, "strerror", None) or str(error)

    def _was_rescued(self, entry: Entry) -> bool:
        """Whether a person took it out of a Maildir. Any other target is filled again."""
        if not isinstance(self.target, MaildirTarget) or entry.stable_digest not in self.target.is_gone:
            return False
        # Some programs copy it and delete it later. A server's stamp tells that from a second delivery.
        is_stamped = _RECEIVED.search(next(entry.file.chunks(), b"")) is not None
        return is_stamped or self.target.is_gone[entry.stable_digest]

    def _duplicates(self, entry: Entry, key: str) -> Iterator[Path]:
        """Under any label: its owner may have moved it. But what is in the target may be moved again."""
        held = self.target.held.get(key, ())
        found = filter(Path.is_file, self.clashes.search(key, entry, lambda n: Path(held[n]), len(held)))
        return (path for path in found if not (entry.moves and entry.source == os.path.realpath(path)))

    def _judge(self, waiting: list[tuple[Entry, Documents]]) -> None:
        owners = (entry for entry, documents in waiting for _ in documents.texts)
        for documents in join(documents for _, documents in waiting).batches(len(self.model.labels)):
            results = self.model.judge(documents)
            for row, folders in enumerate(self._folders(results)):
                entry = next(owners)
                if row in documents.problems:
                    entry.problem = entry.problem or documents.problems[row]
                elif results.notes[row] != "empty":
                    entry.answers.add(folders)

    def _folders(self, results: Results) -> Iterator[tuple[int, ...]]:
        if self.tag is None:
            for given, doubt in zip(results.given, results.notes, strict=True):
                yield (UNSURE,) if doubt else tuple(given.nonzero()[0].tolist()) or (UNTAGGED,)
        else:  # That another tag is a close call doesn't matter.
            sure = results.scores >= self.model.thresholds.sure_scores(results.given.astype(float))
            for has_it, doubt in zip((results.given & sure)[:, self.tag], results.notes, strict=True):
                yield (self.tag if has_it and doubt in (None, "close call") else UNSURE,)


@dataclass
class _Filer:
    """Does all that changes the disk, a file at a time."""

    target: Target
    labels: Sequence[str]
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
        duplicate, target = entry.duplicate, self.target
        if duplicate and entry.source not in target.keys and target.own.isdisjoint(duplicate.parents):
            key = str(duplicate.relative_to(target.root))  # Or the next run wouldn't look there.
            add_to_record(target.root, [Line(entry.stable_digest, "", key, source=entry.source)])
        if not (folders := self._folders(entry)):
            return
        if entry.moves and not os.access(Path(entry.file.path).parent, os.W_OK):
            raise NewsclfError("its folder is read-only, so it can only be copied")
        root = target.root.resolve()
        originals = [Original(part.file.archive or part.file.path, root) for part in entry.parts]
        temps: list[Path] = []
        try:
            for folder, label in folders.items():
                path = self._name(entry, folder)
                needed = entry.place.folders(folder)
                temps += (needed[-1] / temp_name(part.file.path) for part in entry.parts)
                if not entry.duplicate:
                    originals[-1].make_folders(*needed)
                    self._put(entry, originals, temps[-len(originals) :], path)
                if not entry.duplicate or (temps[-1].exists() and entry.source != os.path.realpath(path)):
                    entry.filed[folder.name] = path
                    name = str(folder.relative_to(target.root))
                    key = place_of(path, path.relative_to(folder)).key
                    add_to_record(root, [Line(entry.stable_digest, name, key, label, entry.source)])
            if entry.moves and len(entry.filed) == len(folders):
                for original, *copies in zip(originals, *map(entry.paths, entry.filed.values()), strict=True):
                    original.remove(copies)
                if Path(entry.source).is_relative_to(root):
                    self.clashes = NameClashes()  # A name in the target is free again.
        except Exception:
            _remove(temps)
            raise
        _remove(temps)  # They outlast an interruption, to tell the next run of it.

    def _put(self, entry: Entry, originals: list[Original], temps: list[Path], path: Path) -> None:
        for part, original, temp, to in zip(entry.parts, originals, temps, entry.paths(path), strict=True):
            if part is entry or not to.exists():
                original.make_folders(to.parent)
                temp.unlink(missing_ok=True)
                # Copies under several tags are files of their own, so that editing one leaves the rest.
                if not (entry.moves and len(self._folders(entry)) == 1 and original.link(temp)):
                    original.copy(part.file.chunks(), temp, durably=entry.moves)
                publish(temp, to)

    def _folders(self, entry: Entry) -> dict[Path, str]:
        """With their labels."""
        if entry.duplicate or entry.was_rescued or entry.problem:
            return {}
        # A file is never cut up, so it has a label only if all its documents surely have it.
        answer = next(iter(entry.answers)) if len(entry.answers) == 1 else (UNSURE,)
        numbers = (number for number in answer if self.only in (None, number))
        return {self.target.folders[number]: self.labels[number] if number >= 0 else "" for number in numbers}

    def _name(self, entry: Entry, folder: Path) -> Path:
        """The first name that is free, or else that its duplicate has."""
        wanted = folder / entry.place.path
        path = next(self.clashes.search(str(wanted), entry, lambda n: wanted.parent / entry.name(n)))
        entry.duplicate = path if self.clashes.is_taken(path) else None
        return path


def _remove(temps: list[Path]) -> None:
    for temp in filter(os.path.lexists, temps):
        temp.unlink()
