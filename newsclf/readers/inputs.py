"""From the inputs that a user names to partitions: which reader takes which file, and in what portions."""

# Paths stay strings, exactly as given.
# ruff: noqa: PTH112, PTH113, PTH116, PTH202

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from newsclf.core.document import Documents
from newsclf.core.errors import NewsclfError
from newsclf.readers.decoding import known_encoding
from newsclf.readers.documents.texts import PAGES, line_partitions, read_document
from newsclf.readers.folders import File, walk
from newsclf.readers.limits import Unreadable
from newsclf.readers.mail.mailbox import is_mailbox, is_message, mailbox_partitions
from newsclf.readers.mail.message import read_message
from newsclf.readers.options import Notes, ReadOptions, unheard
from newsclf.readers.partition import PARTITION_BYTES, Partition, join, unread
from newsclf.readers.streams import COMPRESSED, peek, read_all, read_chunks, suffix_of

_GRIDS = (".csv", ".tsv", ".tab", ".xlsx", ".xlsm")
TABLES = frozenset({".jsonl", ".ndjson", ".json", *_GRIDS})
_MAIL = frozenset({".eml", ".mbox", ".mbx"})
_DECIDED = TABLES | PAGES | _MAIL  # Any other file is mail if it looks like mail.
_HEADER_BYTES = 4096
_PARTITION_FILES = 500


def partitions(
    inputs: Sequence[str], options: ReadOptions, tell: Callable[[str], None] = unheard
) -> Iterator[Partition]:
    """Every record of the inputs, in order. Inputs are checked at once, and read as partitions are asked for.

    `tell` hears of whatever is passed over, such as a workbook's other sheets.
    """
    check(inputs, options)
    return input_partitions(inputs, options, Notes(passed_over=tell))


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


def input_partitions(paths: Iterable[str], options: ReadOptions, notes: Notes) -> Iterator[Partition]:
    """Small files go to workers by name, in batches. The others are streamed from here."""
    batch: list[File] = []
    size = 0
    for file, named in _files(paths, options):
        # Packed files may be of any size inside, and a worker can't tell the user about a table.
        streamed = (
            file.size > PARTITION_BYTES
            or file.path.lower().endswith(COMPRESSED + _GRIDS)
            or options.numeric_width is not None
            or (named and _is_table(suffix_of(file.path), options, named))
        )
        if batch and (streamed or size + file.size > PARTITION_BYTES or len(batch) == _PARTITION_FILES):
            yield partial(_read_files, batch, options)
            batch, size = [], 0
        if streamed:
            yield from _accounted(file, options, named, notes if named else Notes(unheard, notes.passed_over))
        else:
            batch.append(file)
            size += file.size
    if batch:
        yield partial(_read_files, batch, options)


def _files(paths: Iterable[str], options: ReadOptions) -> Iterator[tuple[File, bool]]:
    """Each file, and whether it was named outright."""
    for path in paths:
        if path != "-" and os.path.isdir(path):
            yield from ((file, False) for file in walk(path, options.skip))
        else:
            is_pipe = path == "-" or path.startswith("/dev/") or not os.path.isfile(path)
            yield File(path, PARTITION_BYTES + 1 if is_pipe else os.path.getsize(path)), True


def _read_files(files: list[File], options: ReadOptions) -> Documents:
    notes = Notes()
    return join(partition() for file in files for partition in _accounted(file, options, False, notes))


def _accounted(file: File, options: ReadOptions, named: bool, notes: Notes) -> Iterator[Partition]:
    """A file's partitions, and a record for whatever stopped the reading."""
    try:
        yield from _file_partitions(file, options, named, notes)
    except NewsclfError as error:
        if named and not isinstance(error, Unreadable):
            raise NewsclfError(f"{file.path}: {error}") from error
        yield partial(unread, file.path, str(error), options.keep)


def _is_table(suffix: str, options: ReadOptions, named: bool) -> bool:
    """By its extension; any file, for a model of numbers; or a named file whose columns the user picks."""
    return suffix in TABLES or options.numeric_width is not None or (named and bool(options.text_columns))


def _file_partitions(file: File, options: ReadOptions, named: bool, notes: Notes) -> Iterator[Partition]:
    if file.problem:
        raise Unreadable(file.problem)
    path = file.path
    suffix = ".eml" if file.in_maildir else suffix_of(path)
    if suffix in (".tar", ".tgz"):
        raise Unreadable("an archive of several files; unpack it first")
    is_table = _is_table(suffix, options, named)
    head, chunks = peek(read_chunks(path), 1 if options.lines or is_table else _HEADER_BYTES)
    if suffix not in _DECIDED and not options.lines:
        suffix = ".mbox" if is_mailbox(head) else ".eml" if is_message(head) else suffix
    if suffix in _MAIL and options.numeric_width is not None:
        raise NewsclfError("this is mail, but the model takes a table of numbers")

    if suffix == ".eml":
        yield partial(read_message, read_all(chunks), path, options.keep + options.keep_of_mail)
    elif suffix in _MAIL:
        yield from mailbox_partitions(chunks, path, options.keep + options.keep_of_mail)
    elif is_table:
        from newsclf.readers.tables.layout import Request
        from newsclf.readers.tables.sniffing import table_partitions

        yield from table_partitions(Request(path, options, False, notes), chunks)
    elif options.lines and suffix not in PAGES:
        yield from line_partitions(chunks, path, options)
    else:
        if file.size > PARTITION_BYTES:
            known_encoding(head, options.encoding)  # Refuses a film without reading it.
        yield partial(read_document, read_all(chunks), path, suffix, options)
