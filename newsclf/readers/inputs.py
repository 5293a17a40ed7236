"""From the inputs that a user names to files, and from files to partitions."""

# Paths stay strings, exactly as given.
# ruff: noqa: PTH112, PTH113, PTH116, PTH202

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from newsclf.core.document import Documents
from newsclf.core.errors import NewsclfError
from newsclf.core.wording import counted, listed
from newsclf.readers.compression import COMPRESSED
from newsclf.readers.folders import inner_maildirs, is_deleted, is_maildir, walk
from newsclf.readers.formats import BY_SUFFIX, TAR, ZIP, Format, open_file, wants_table
from newsclf.readers.limits import Unreadable
from newsclf.readers.options import Notes, ReadOptions, unheard
from newsclf.readers.partition import PARTITION_BYTES, Partition, join, unread
from newsclf.readers.request import File, Request
from newsclf.readers.streams import Rewindable, read_chunks
from newsclf.readers.unheeded import check_heeded

_PARTITION_FILES = 500
_BATCH_SECONDS = 10


def partitions(
    inputs: Sequence[str], options: ReadOptions, tell: Callable[[str], None] = unheard
) -> Iterator[Partition]:
    """Every record of the inputs, in order. Inputs are checked at once, and read as partitions are asked for.

    `tell` hears of whatever is passed over, such as a workbook's other sheets.
    """
    return batched(files(inputs, options, tell), options, Notes(passed_over=tell))


def files(
    inputs: Sequence[str], options: ReadOptions, tell: Callable[[str], None] = unheard
) -> Iterator[File]:
    """Every file of the inputs, with the members of archives in their place."""
    check(inputs, options)
    return _files(inputs, options, tell)


def check(paths: Iterable[str], options: ReadOptions) -> None:
    for path in paths:
        try:
            if path != "-":
                os.stat(path)
        except PermissionError:
            raise NewsclfError(f"{path}: permission denied") from None
        except (OSError, ValueError):
            raise NewsclfError(f"{path}: no such file or folder") from None
    try:
        b"text".decode(options.encoding or "utf-8", "replace")
    except (LookupError, UnicodeError):
        raise NewsclfError(f"unknown encoding {options.encoding!r}; try utf-8, gb18030 or cp1252") from None


def _files(inputs: Sequence[str], options: ReadOptions, tell: Callable[[str], None]) -> Iterator[File]:
    given = [path if is_folder(path) else named_file(path) for path in inputs]

    def listing(own: str | File) -> Iterable[File]:
        return walk(own, options.skip) if isinstance(own, str) else [own]

    check_heeded((file for own in given for file in listing(own)), options, tell)
    for path, own in zip(inputs, given, strict=True):
        if isinstance(own, str) and is_maildir(own) and (inner := inner_maildirs(own)):
            tell(
                f"{own}: passed over its folders {listed(entry.name for entry in inner)}; name any to read it"
            )
        yield from undeleted(path, unpack(listing(own), options), tell)


def is_folder(path: str) -> bool:
    return path != "-" and os.path.isdir(path)


def named_file(path: str) -> File:
    if path == "-" or path.startswith("/dev/") or not os.path.isfile(path):
        return File(path, PARTITION_BYTES + 1, named=True, content=Rewindable(read_chunks(path)))
    return File(path, os.path.getsize(path), named=True)


def unpack(found: Iterable[File], options: ReadOptions) -> Iterator[File]:
    """The files, with each archive's members in its place."""
    for file in found:
        if archive := as_archive(file, options):
            from newsclf.readers.archives import members

            yield from members(*archive)
        else:
            yield file


def undeleted(path: str, found: Iterable[File], tell: Callable[[str], None]) -> Iterator[File]:
    deleted = 0
    for file in found:
        if is_deleted(file):
            deleted += 1
        else:
            yield file
    if deleted:
        tell(f"{path}: left out {counted(deleted, 'deleted message')}")


def as_archive(file: File, options: ReadOptions) -> tuple[Format, Request] | None:
    """Opens only what may well be one. A worker unpacks any that has a misleading name."""
    if BY_SUFFIX.get(file.suffix) in (ZIP, TAR) or file.size > PARTITION_BYTES or file.has_labels:
        with suppress(Unreadable):
            format_, request = open_file(file, options, Notes())
            if format_ in (ZIP, TAR):
                return format_, request
    return None


def batched(found: Iterable[File], options: ReadOptions, notes: Notes) -> Iterator[Partition]:
    """Small files go to workers by name, in batches. The others are streamed from here."""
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
