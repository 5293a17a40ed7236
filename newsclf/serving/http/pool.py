"""The documents to label. Their texts wait in a private, nameless file, so they needn't fit in memory."""

import pickle
from array import array
from collections.abc import Iterable, Iterator
from threading import Lock
from typing import NamedTuple

from newsclf.core.document import Documents
from newsclf.core.errors import NewsclfError
from newsclf.core.wording import counted
from newsclf.model.correction import Correction, keys_of
from newsclf.readers import Partition
from newsclf.serving.connections import spool

MAIL_FIELDS = ("date", "from", "reply-to", "attachments")


class Record(NamedTuple):
    """A document as it was read, which is more than its correction keeps."""

    key: str
    source: str
    text: str
    marks: str
    fields: dict[str, str]
    partly_read: str | None

    def unlabelled(self) -> Correction:
        date = self.fields.get("date", "")
        return Correction(
            key=self.key, label="", source=self.source, text=self.text, marks=self.marks, date=date
        )


def records_in(documents: Documents) -> Iterator[Record]:
    marks = documents.marks or [""] * len(documents)
    for row, key in enumerate(keys_of(documents)):
        fields = {name: column[row] for name, column in documents.fields.items()}
        source, text = documents.sources[row], documents.texts[row]
        yield Record(key, source, text, marks[row], fields, documents.partly_read.get(row))


class Pool:
    """Of documents that a model can't tell apart, it holds the first."""

    def __init__(self, partitions: Iterable[Partition]) -> None:
        self.keys: list[str] = []
        self.rows: dict[str, int] = {}
        self.offsets = array("q", [0])
        """Where each document starts in the file, and then where the last one ends."""
        self.notes: list[str] = []
        self._file, self._reading = spool(), Lock()
        records, faulty, first_fault = 0, 0, ""
        for partition in partitions:
            documents = partition()
            if documents.rows:
                raise NewsclfError("The page labels text, and this is a table of numbers.")
            if (faults := documents.faults()) and not first_fault:
                first_fault = f"{documents.sources[min(faults)]}: {faults[min(faults)]}"
            records, faulty = records + len(documents), faulty + len(faults)
            self._add(documents.take([row for row in range(len(documents)) if row not in faults]))
        if faulty:
            self.notes.append(f"Left out {counted(faulty, 'record')}, first {first_fault}.")
        if repeats := records - faulty - len(self):
            self.notes.append(f"Left out {counted(repeats, 'repeat')} of an earlier document.")

    def __len__(self) -> int:
        return len(self.keys)

    def take(self, rows: Iterable[int]) -> Iterator[Correction]:
        """Give documents as the corrections that they would be, but for a label."""
        return (self.record(row).unlabelled() for row in rows)

    def record(self, row: int) -> Record:
        with self._reading:
            self._file.seek(self.offsets[row])
            pickled = self._file.read(self.offsets[row + 1] - self.offsets[row])
        return Record(self.keys[row], *pickle.loads(pickled))

    def _add(self, documents: Documents) -> None:
        for record in records_in(documents):
            if record.key not in self.rows:
                self.rows[record.key] = len(self.keys)
                self.keys.append(record.key)
                self.offsets.append(self.offsets[-1] + self._file.write(pickle.dumps(record[1:])))
