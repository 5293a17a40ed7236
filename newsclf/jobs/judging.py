"""Finds the folders of each file that is to be sorted, unless the target has had it already."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from newsclf.core.document import Documents
from newsclf.core.errors import NewsclfError
from newsclf.core.notes import muted
from newsclf.jobs.inputs import Entry, NameClashes
from newsclf.jobs.parallel import on_cores
from newsclf.jobs.targets import UNSURE, UNTAGGED, MaildirTarget, Target
from newsclf.model.linear import LinearModel
from newsclf.model.results import Results
from newsclf.readers import ReadOptions, join
from newsclf.readers.batching import file_partitions
from newsclf.readers.partition import PARTITION_BYTES
from newsclf.readers.places import temp_name
from newsclf.readers.sorted_folder import has_server_stamp

FILES_AT_ONCE = 200


def _batched(entries: Iterable[Entry]) -> Iterator[list[Entry]]:
    batch, size = [], 0
    for entry in entries:
        batch.append(entry)
        size += sum(part.file.size for part in entry.parts)
        if size >= PARTITION_BYTES or len(batch) == FILES_AT_ONCE:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


@dataclass(frozen=True)
class Judge:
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
