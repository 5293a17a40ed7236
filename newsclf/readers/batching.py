"""From files to partitions: small files go to workers in batches, and large ones are streamed."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from newsclf.core.document import Documents
from newsclf.core.errors import NewsclfError
from newsclf.readers.compression import COMPRESSED
from newsclf.readers.formats import BY_SUFFIX, TAR, ZIP, open_file, wants_table
from newsclf.readers.limits import Unreadable
from newsclf.readers.options import Notes, ReadOptions, unheard
from newsclf.readers.partition import PARTITION_BYTES, Partition, join, unread
from newsclf.readers.request import File

_PARTITION_FILES = 500
_BATCH_SECONDS = 10


def batched(found: Iterable[File], options: ReadOptions, notes: Notes) -> Iterator[Partition]:
    batch: list[File] = []
    size = 0
    for file in found:
        streamed = _is_streamed(file, options)
        if batch and (streamed or size + file.size > PARTITION_BYTES or len(batch) == _PARTITION_FILES):
            yield partial(_read_files, batch, options)
            batch, size = [], 0
        if streamed:
            yield from file_partitions(
                file, options, notes if file.named else Notes(unheard, notes.passed_over)
            )
        else:
            batch.append(file)
            size += file.size
    if batch:
        yield partial(_read_files, batch, options)


def _is_streamed(file: File, options: ReadOptions) -> bool:
    """A compressed file may be of any size inside, and a worker can't tell the user about a table."""
    format_ = BY_SUFFIX.get(file.suffix)
    return not file.problem and (
        file.size > PARTITION_BYTES
        or file.path.lower().endswith(COMPRESSED)
        or wants_table(file, options)
        or (format_ is not None and format_.is_table and (file.named or format_.has_notes))
    )


def _read_files(batch: list[File], options: ReadOptions) -> Documents:
    """Asking a helper process costs as much as parsing a small file, so it is first asked for them all."""
    formats = (BY_SUFFIX.get(file.suffix) for file in batch)
    if len(batch) > 1 and any(format_ and format_.is_isolated for format_ in formats):
        from newsclf.readers.isolation import isolated

        with suppress(Unreadable):
            return join(isolated("a batch", _read_each, batch, options, seconds=_BATCH_SECONDS))
    return next(_read_each(batch, options))


def _read_each(batch: list[File], options: ReadOptions) -> Iterator[Documents]:
    notes = Notes()
    yield join(partition() for file in batch for partition in file_partitions(file, options, notes))


def file_partitions(file: File, options: ReadOptions, notes: Notes | None = None) -> Iterator[Partition]:
    """A file's partitions, and a record for whatever stopped the reading."""
    found = _accounted(file, options, notes or Notes())
    if file.label is None and not options.keep:
        return found
    return (partial(_completed, partition, file.label, options.keep) for partition in found)


def _accounted(file: File, options: ReadOptions, notes: Notes) -> Iterator[Partition]:
    try:
        format_, request = open_file(file, options, notes)
        if format_ in (ZIP, TAR):
            from newsclf.readers.archives import members

            for member in members(format_, request):
                yield from _accounted(member, options, notes)
            return
        if file.has_labels and not (format_.is_table or format_.refusal):
            raise NewsclfError(
                f"this is {format_.name}, which has no labels; give it one, as in spam={file.path}"
            )
        if options.numeric_width is not None and not (format_.is_table or format_.refusal):
            raise NewsclfError(f"this is {format_.name}, but the model takes a table of numbers")
        yield from format_.read(request)
    except NewsclfError as error:
        if file.has_labels or (file.named and not isinstance(error, Unreadable)):
            raise NewsclfError(f"{file.path}: {error}") from error
        yield partial(unread, file.path, str(error), options.keep)


def _completed(partition: Partition, label: str | None, keep: Sequence[str]) -> Documents:
    """Add what is the same for every format: the input's label, and the text as a field."""
    documents = partition()
    if label is not None:
        documents.labels = [label] * len(documents)
    for name in keep:
        if name.lower() == "text" and not any(documents.fields.get(name, ())):
            documents.fields[name] = documents.texts.copy()
    return documents
