"""Labelled inputs: a folder with a subfolder for each label, LABEL=INPUT, or a table."""

# Paths stay strings, exactly as given.
# ruff: noqa: PTH110, PTH111, PTH112

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from newsclf.core.document import Documents
from newsclf.core.errors import NewsclfError
from newsclf.readers.folders import is_maildir, visible_entries
from newsclf.readers.inputs import check, input_partitions
from newsclf.readers.options import Notes, ReadOptions
from newsclf.readers.partition import Partition, join
from newsclf.readers.streams import describe, read_chunks


@dataclass(slots=True)
class Labelled:
    documents: Documents
    notes: list[str]
    """Short lines for a summary, such as which columns were taken."""


def read_labelled(inputs: Sequence[str], options: ReadOptions) -> Labelled:
    notes: list[str] = []
    return Labelled(join(partition() for partition in labelled_partitions(inputs, options, notes)), notes)


def labelled_partitions(inputs: Sequence[str], options: ReadOptions, notes: list[str]) -> Iterator[Partition]:
    """Every record with its label as written. `notes` grows as the partitions are asked for."""
    named = [_split(argument) for argument in inputs]
    check([path for _, path in named], options)
    told = Notes(notes.append, notes.append)
    for label, path in [part for given in named for part in _labelled_paths(*given, notes)]:
        if label is not None:
            yield from _under_label(label, path, options, told)
        else:
            from newsclf.readers.tables.layout import Request
            from newsclf.readers.tables.sniffing import table_partitions

            try:
                yield from table_partitions(Request(path, options, True, told), read_chunks(path))
            except NewsclfError as error:
                raise NewsclfError(f"{path}: {error}") from error


def _split(argument: str) -> tuple[str | None, str]:
    label, _, path = argument.partition("=")
    if label and path and not os.path.exists(argument):
        return label, os.path.expanduser(path)  # Most shells leave the ~ of spam=~/Junk alone.
    return None, argument


def _labelled_paths(label: str | None, path: str, notes: list[str]) -> list[tuple[str | None, str]]:
    """An input with its label, if any, or else each subfolder with its own."""
    found = [(label, path)]
    if label is None and path != "-" and os.path.isdir(path):
        found = [(folder.name, folder.path) for folder in _label_folders(path, notes)]
    for name, _ in found:
        try:
            (name or "").encode()
        except UnicodeEncodeError:
            shown = os.fsencode(name or "").decode(errors="backslashreplace")
            remedy = "rename that folder" if label is None else "type it again"
            raise NewsclfError(f"{path}: the label {shown} is not valid UTF-8; {remedy}") from None
    return found


def _label_folders(path: str, notes: list[str]) -> list[os.DirEntry[str]]:
    try:
        entries = visible_entries(path)
    except OSError as error:
        raise NewsclfError(f"{path}: {describe(error)}") from error
    folders = [entry for entry in entries if os.path.isdir(entry)]
    if not folders or is_maildir(path):
        raise NewsclfError(
            f"{path} has no subfolder for each label; to give it one label, write LABEL={path}"
        )
    if loose := [entry.name for entry in entries if not os.path.isdir(entry)]:
        more = f" and {len(loose) - 1:,} more" if len(loose) > 1 else ""
        notes.append(f"{path}: passed over {loose[0]}{more}, not in a label's folder")
    return folders


def _under_label(label: str, path: str, options: ReadOptions, notes: Notes) -> Iterator[Partition]:
    empty = True
    for partition in input_partitions([path], options, notes):
        empty = False
        yield partial(_with_label, partition, label)
    if empty:
        notes.passed_over(f"{path}: no documents for the label {label}")


def _with_label(partition: Partition, label: str) -> Documents:
    documents = partition()
    documents.labels = [label] * len(documents)
    return documents
