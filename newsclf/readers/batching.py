"""From files to partitions: small files go to workers in batches, and large ones are streamed."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from newsclf.core.document import MAX_CHARACTERS, Documents
from newsclf.core.errors import NewsclfError
from newsclf.core.notes import muted
from newsclf.core.privacy import PRIVATE, PUBLIC, Privacy, privacy_of
from newsclf.readers.compression import COMPRESSED
from newsclf.readers.files import File
from newsclf.readers.formats import BY_SUFFIX, DELIMITED, TAR, WORKBOOK, ZIP, open_file, wants_table
from newsclf.readers.limits import Unreadable
from newsclf.readers.options import ReadOptions
from newsclf.readers.partition import PARTITION_BYTES, Partition, join, unread

_BATCH_FILES = 500
_BATCH_SECONDS = 10


def batched(files: Iterable[File], options: ReadOptions) -> Iterator[Partition]:
    batch: list[File] = []
    size = 0
    for file in files:
        streamed = _is_streamed(file, options)
        if batch and (streamed or size + file.size > PARTITION_BYTES or len(batch) == _BATCH_FILES):
            yield _Batch(batch, options)
            batch, size = [], 0
        if streamed:
            yield from file_partitions(file, options, privacy_of([file.archive or file.path]))
        else:
            batch.append(file)
            size += file.size
    if batch:
        yield _Batch(batch, options)


def _is_streamed(file: File, options: ReadOptions) -> bool:
    """A compressed file may be of any size inside, and a worker can't tell the user about a table."""
    format_ = BY_SUFFIX.get(file.suffix)
    return not file.problem and (
        file.size > PARTITION_BYTES
        or file.path.lower().endswith(COMPRESSED)
        or wants_table(file, options)
        or format_ in (DELIMITED, WORKBOOK)  # These may have rows or sheets to pass over.
        or (format_ is not None and format_.is_table and file.named)
    )


@dataclass(frozen=True)
class _Batch:
    """A partition of small files. Any may be compressed whatever its name, and so hold far more inside."""

    files: list[File]
    options: ReadOptions

    def __call__(self) -> Documents:
        documents, rest = self.read_some()
        return join([documents, rest()]) if rest else documents

    def read_some(self) -> tuple[Documents, Partition | None]:
        documents, done = _read_batch(self.files, self.options)
        if documents.privacy != PRIVATE:
            documents.privacy = privacy_of(file.archive or file.path for file in self.files[:done])
        return documents, _Batch(rest, self.options) if (rest := self.files[done:]) else None


def _read_batch(batch: list[File], options: ReadOptions) -> tuple[Documents, int]:
    """Asking a helper process costs as much as parsing a small file, so it is first asked for them all."""
    formats = (BY_SUFFIX.get(file.suffix) for file in batch)
    if len(batch) > 1 and any(format_ and format_.is_isolated for format_ in formats):
        from newsclf.readers.isolation import isolated

        with suppress(Unreadable):
            [read] = isolated("a batch", _read_each, batch, options, seconds=_BATCH_SECONDS)
            return read
    return next(_read_each(batch, options))


def _read_each(batch: list[File], options: ReadOptions) -> Iterator[tuple[Documents, int]]:
    """The records of files until they hold as much as one document may, and how many files that took."""
    parts, size, done = [], 0, 0
    with muted():  # This may run in a worker.
        while done < len(batch) and size < MAX_CHARACTERS:
            for partition in file_partitions(batch[done], options):
                parts.append(documents := partition())
                size += len(documents) + sum(map(len, documents.texts))
            done += 1
    yield join(parts), done


def file_partitions(file: File, options: ReadOptions, privacy: Privacy = PUBLIC) -> Iterator[Partition]:
    """A file's partitions, and a record for whatever stopped the reading."""
    completed = partial(_completed, file.label, options.keep, privacy)
    try:
        format_, opened = open_file(file, options)
        if format_ in (ZIP, TAR):
            from newsclf.readers.archives import members

            for member in members(format_, opened):
                yield from file_partitions(member, options, privacy)
            return
        if file.has_labels and not (format_.is_table or format_.refusal):
            raise NewsclfError(
                f"this is {format_.name}, which has no labels; give it one, as in spam={file.path}"
            )
        if options.numeric_width is not None and not (format_.is_table or format_.refusal):
            raise NewsclfError(f"this is {format_.name}, but the model takes a table of numbers")
        for partition in (partitions := format_.read(opened)):
            if opened.holds_results:
                from newsclf.readers.results import read_results

                partition = partial(read_results, [partition, *partitions], opened)
            if (doubt := opened.recode.doubt) and file.has_labels:  # Its labels may be garbled too.
                raise Unreadable(doubt)
            yield partial(completed, partition, doubt)
    except NewsclfError as error:
        if file.has_labels or (file.named and not isinstance(error, Unreadable)):
            raise NewsclfError(f"{file.path}: {error}") from error
        yield partial(completed, partial(unread, file.path, str(error), options.keep))


def _completed(
    label: str | None, keep: Sequence[str], privacy: Privacy, partition: Partition, doubt: str = ""
) -> Documents:
    """A partition's records, with what is the same for every format."""
    documents = partition()
    documents.privacy |= privacy
    if doubt:  # It is about the encoding, and ASCII reads the same in any.
        documents.partly_read |= {
            row: doubt for row, text in enumerate(documents.texts) if not text.isascii()
        }
    if label is not None:
        documents.labels = [label] * len(documents)
    for name in keep:
        if name.lower() == "text" and not any(documents.fields.get(name, ())):
            documents.fields[name] = documents.texts.copy()
    return documents
