"""Files documents by their labels. Workers judge the files that are new, and this process files them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from newsclf.core.errors import NewsclfError
from newsclf.core.notes import note
from newsclf.core.wording import counted, listed, tallied
from newsclf.jobs.filer import Filer, remove_temps
from newsclf.jobs.filing import folder_mask
from newsclf.jobs.inputs import Entry, Inputs
from newsclf.jobs.judging import Judge
from newsclf.jobs.renaming import follow_renaming
from newsclf.jobs.targets import UNSURE, Target, target_at
from newsclf.model.linear import LinearModel
from newsclf.numeric.outputs import MULTILABEL
from newsclf.readers import ReadOptions
from newsclf.readers.folders import UNSURE_FOLDER
from newsclf.readers.places import digest_of
from newsclf.readers.record import Layout, Record, Refiling
from newsclf.readers.sorted_folder import SortedFolder
from newsclf.storage.modelfile import encode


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
    judge = Judge(model, target, options, only_at if has_tags else None)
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
        filer = Filer(target, found, only_at)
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
            remove_temps([temp for temps in target.temps.values() for temp in temps])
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
