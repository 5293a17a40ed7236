"""The documents to label. Their texts wait in a private, nameless file, so they needn't fit in memory."""

import pickle
from array import array
from collections.abc import Iterable, Iterator
from threading import Lock
from typing import NamedTuple

from newsclf.core.document import Documents
from newsclf.core.errors import NewsclfError
from newsclf.core.notes import note
from newsclf.core.wording import counted
from newsclf.model.correction import Correction
from newsclf.model.linear import LinearModel
from newsclf.readers import Partition
from newsclf.serving.connections import spool

MAIL_FIELDS = ("date", "from", "reply-to", "attachments")


class Record(NamedTuple):
    """A document as it was read, which is more than its correction keeps."""

    document: Correction
    """As it would be learnt, but for a label."""
    fields: dict[str, str]
    partly_read: str | None


def records_in(documents: Documents, model: LinearModel) -> Iterator[Record]:
    for row, document in enumerate(model.identities.corrections_for(documents)):
        fields = {name: column[row] for name, column in documents.fields.items() if name in MAIL_FIELDS}
        yield Record(document, fields, documents.partly_read.get(row))


class Pool:
    """Of documents that a model can't tell apart, it holds the first."""

    def __init__(self, partitions: Iterable[Partition], model: LinearModel) -> None:
        self.keys: list[str] = []
        self.rows: dict[str, int] = {}
        self.offsets = array("q", [0])
        """Where each document starts in the file, and then where the last one ends."""
        self._file, self._reading = spool(), Lock()
        records, faulty, first_fault = 0, 0, ""
        for partition in partitions:
            documents = partition()
            if documents.rows:
                raise NewsclfError("The page labels text, and this is a table of numbers.")
            if (faults := documents.faults()) and not first_fault:
                first_fault = f"{documents.sources[min(faults)]}: {faults[min(faults)]}"
            records, faulty = records + len(documents), faulty + len(faults)
            readable = documents.take([row for row in range(len(documents)) if row not in faults])
            self._add(records_in(readable, model))
        if faulty:
            note(f"Left out {counted(faulty, 'record')}, first {first_fault}.")
        if repeats := records - faulty - len(self):
            note(f"Left out {counted(repeats, 'repeat')} of an earlier document.")

    def __len__(self) -> int:
        return len(self.keys)

    def take(self, rows: Iterable[int]) -> Iterator[Correction]:
        return (self.record(row).document for row in rows)

    def record(self, row: int) -> Record:
        with self._reading:
            self._file.seek(self.offsets[row])
            values, *rest = pickle.loads(self._file.read(self.offsets[row + 1] - self.offsets[row]))
        return Record(Correction(*values), *rest)

    def _add(self, records: Iterable[Record]) -> None:
        for document, *rest in records:
            if document.key not in self.rows:
                self.rows[document.key] = len(self.keys)
                self.keys.append(document.key)
                values = list(vars(document).values())  # with no names, it is far smaller
                pickled = pickle.dumps((values, *rest))
                self.offsets.append(self.offsets[-1] + self._file.write(pickled))
