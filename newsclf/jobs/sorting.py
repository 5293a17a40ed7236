"""Files documents by their labels. Workers judge the files that are new, and this process files them."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from newsclf.core.document import Documents
from newsclf.core.errors import NewsclfError
from newsclf.core.notes import muted, note
from newsclf.core.wording import counted, listed, tallied
from newsclf.jobs.filing import Original, folder_mask, publish, temp_name
from newsclf.jobs.inputs import Entry, Inputs, NameClashes
from newsclf.jobs.parallel import on_cores
from newsclf.jobs.renaming import follow_renaming
from newsclf.jobs.targets import UNSURE, UNTAGGED, MaildirTarget, Target, target_at
from newsclf.model.linear import LinearModel
from newsclf.model.results import Results
from newsclf.numeric.outputs import MULTILABEL
from newsclf.readers import ReadOptions, join
from newsclf.readers.batching import file_partitions
from newsclf.readers.folders import UNSURE_FOLDER
from newsclf.readers.partition import PARTITION_BYTES
from newsclf.readers.places import digest_of, place_of, stamp_of
from newsclf.readers.record import PLANNED, VOID, Copy, Layout, Record, Refiling, Source
from newsclf.readers.sorted_folder import SortedFolder, has_server_stamp
from newsclf.storage.modelfile import encode

_FILES_AT_ONCE = 200


@dataclass
class Summary:
    new: int = 0
    refiled: Counter[str] = field(default_factory=Counter)
    folders: Counter[str] = field(default_factory=Counter)
    left: Counter[str] = field(default_factory=Counter)
    failed: int = 0

    def add(self, entry: Entry) -> None:
        (self.refiled if entry.was_unsure else self.folders).update(entry.filed.keys())
        if entry.problem:
            self.failed += 1
        elif entry.filed:
            self.new += not entry.was_unsure
        elif entry.was_rescued:
            self.left["taken back out"] += 1
        else:
            self.left["there already" if entry.is_settled else "not surely that label"] += 1

    def sentences(self, verb: str) -> Iterator[str]:
        if self.refiled:
            yield f"No longer unsure: {tallied(dict(self.refiled.most_common()))}."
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
    refile: bool = False,
) -> Iterator[Entry]:
    """File each of the inputs' files, and then give it. With `refile`, the unsure get a second try first."""
    only_at = None if only is None else model.labelling.find(only)
    has_tags = model.of_text().output is MULTILABEL
    target = target_at(Path(to), model.labels, has_tags, only_at)
    given = Inputs(inputs, options, move)
    judge = _Scorer(model, target, options, only_at if has_tags else None)
    folder_mask.cache_clear()  # A folder may have been closed since this program last sorted.
    kept = 0
    with nullcontext() if dry_run else target.open():
        labels = target.layout(model.labels, given.roots)
        if not dry_run:
            target.prepare(labels, refile)
        found = scanned(target.root, labels, model, writes=not dry_run)
        if follow_renaming(found, labels):
            found = scanned(target.root, labels, model, writes=True)
        record, layout = found.record, Layout(found.record.run, labels, judge.tag is not None)
        if not record.layouts or record.layouts[-1][1:] != layout[1:]:
            record.add(layout)
        # Only copying leaves a file both in the inputs and in an earlier model's folder.
        may_guess = not (move or any(root.is_relative_to(target.root.resolve()) for root in given.roots))
        target.index(found, judge.tag, may_guess)
        filer = _Filer(target, found, only_at)
        refiling = _due_refiling(found, model, only) if refile else None
        entries = chain(_unsure(target, given) if refiling else (), given.entries(target))
        waiting = (entry for entry in entries if entry.file.problem or not target.must_wait(entry.source))
        for entry in judge.each(waiting, jobs):
            try:
                filer.plan(entry) if dry_run else filer.file(entry)
            except (OSError, NewsclfError) as error:
                outcome = "copied, but left in place" if entry.filed else "not filed"
                entry.problem = f"{outcome}: {getattr(error, 'strerror', None) or error}"
            kept += bool(move and entry.filed and not (entry.moves or entry.file.archive))
            if entry.problem:
                note(f"{entry.file.path}: {entry.problem}")
                refiling = None if entry.was_unsure else refiling
            if entry.filed or entry.problem or not entry.was_unsure:
                yield entry
        if refiling:
            record.add(refiling)
        if not dry_run:
            _remove([temp for temps in target.temps.values() for temp in temps])
    if kept:
        note(f"The original stays for {counted(kept, 'file')}, as a link or another page leads there.")


def scanned(root: Path, labels: dict[str, str | None], model: LinearModel, writes: bool) -> SortedFolder:
    """Bring a target's record up to date, and say if it could not be trusted. Hold the target's lock."""
    record = Record(root, writes)
    state = "a damaged or outdated record" if record.path.exists() else "no record"
    found = SortedFolder(record, labels, model.labelling.current)
    if found.lost and found.files:
        note(
            f"{root} no longer has {listed(sorted(found.lost))}. Only a label's folder teaches, so if you "
            "renamed one, relabel the model too."
        )
    if found.namesakes:
        note(
            f"Learnt nothing from {counted(len(found.namesakes), 'new file')} named like one that was sorted "
            f"there, such as {found.namesakes[0]}. If the label is your own, give learn LABEL=FILE."
        )
    if found.unknown:
        note(
            f"{root} had {state}, so its files may be a person's or a model's, and are not learnt. "
            "What you move from now on counts."
        )
    return found


def _due_refiling(found: SortedFolder, model: LinearModel, only: str | None) -> Refiling | None:
    """None if this very model has seen all the unsure."""
    last, digest = found.record.refiling, digest_of([encode(model), repr(only).encode()])
    has_new = any(copy.folder == UNSURE_FOLDER and copy.filed > last.run for copy in found.present())
    return Refiling(found.record.run, digest) if has_new or digest != last.model else None


def _unsure(target: Target, given: Inputs) -> Iterator[Entry]:
    folder = target.folders.get(UNSURE)
    if folder and folder.is_dir() and folder.resolve() not in given.roots:
        for entry in Inputs([str(folder)], ReadOptions(), move=True).entries(target):
            if entry.moves:
                entry.was_unsure = True
                yield entry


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

    def each(self, entries: Iterable[Entry], jobs: int | None) -> Iterator[Entry]:
        """Those that are known to need nothing come last, and never go to a worker."""
        known: list[Entry] = []

        def unknown() -> Iterator[Entry]:
            for entry in entries:
                known.append(entry) if entry.is_settled else (yield entry)

        yield from chain.from_iterable(on_cores(self, _batched(unknown()), jobs))
        yield from known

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
            is_unfinished = self.target.temps and temp_name(entry.file.path) in self.target.temps
            if not is_unfinished or entry.stable_digest in self.target.moved:
                self._look_up(entry)
            if not entry.is_settled:
                yield from (partition() for partition in file_partitions(entry.file, self.options))
        except (OSError, NewsclfError) as error:
            entry.problem = getattr(error, "strerror", None) or str(error)

    def _look_up(self, entry: Entry) -> None:
        if entry.source in self.target.placed:
            entry.duplicate = Path(entry.source)
            return
        copied = self.target.copied
        earlier = [
            *copied.get(entry.source, ()),
            *(() if entry.pictures else copied.get(entry.place.key, ())),
        ]
        keys = {entry.place.key, *(one.key for one in earlier)}
        entry.duplicate = next(
            (duplicate for key in keys for duplicate in self._duplicates(entry, key)), None
        )
        # Where inputs are moved, the same bytes may really have arrived again.
        entry.was_copied = any(
            one.stamp == entry.stamp and one.path == entry.source
            if entry.moves
            else one.digest == entry.stable_digest
            for one in earlier
        )
        entry.was_rescued = not entry.duplicate and self._was_rescued(entry)

    def _was_rescued(self, entry: Entry) -> bool:
        """Whether a person took it out of a Maildir."""
        if not isinstance(self.target, MaildirTarget) or entry.stable_digest not in self.target.is_gone:
            return False
        return self.target.is_gone[entry.stable_digest] or has_server_stamp(entry.file.path)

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
            _remove(temps)
            raise
        _remove(temps)  # They outlast an interruption, to tell the next run of it.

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


def _remove(temps: list[Path]) -> None:
    for temp in filter(os.path.lexists, temps):
        temp.unlink()
