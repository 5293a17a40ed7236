"""Labelled inputs: a folder or an archive with a subfolder for each label, LABEL=INPUT, or a table."""

# Paths stay strings, exactly as given.
# ruff: noqa: PTH110, PTH111, PTH112, PTH116

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, groupby
from operator import call

from newsclf.core import tagging
from newsclf.core.document import GUESSED, TAG_BREAK, Documents
from newsclf.core.errors import NewsclfError, option
from newsclf.core.notes import deferred, note, warn
from newsclf.core.wording import counted
from newsclf.readers.batching import batched
from newsclf.readers.files import File
from newsclf.readers.folders import (
    UNSURE_FOLDER,
    UNTAGGED_FOLDER,
    Identity,
    identity,
    is_maildir,
    visible_entries,
    walk,
)
from newsclf.readers.guesses import guessed_files
from newsclf.readers.inputs import (
    as_archive,
    check_inputs,
    check_unused_options,
    is_folder,
    named_file,
    undeleted,
    unpack,
)
from newsclf.readers.options import ReadOptions
from newsclf.readers.partition import Partition, join
from newsclf.readers.record import RECORD
from newsclf.readers.streams import describe


class _Input:
    """One path with one label, which may be blank, or with None if it holds its own."""

    def __init__(self, label: str | None, path: str, options: ReadOptions) -> None:
        files = walk(path, options.skip, whole_maildirs=True) if is_folder(path) else [named_file(path)]
        self.label, self.path = label, path
        self.files = [file._replace(label=label, has_labels=label is None) for file in files]


@deferred()
def read_labelled(
    inputs: Sequence[str],
    options: ReadOptions,
    read: Callable[[Iterator[Partition]], Iterator[Documents]] = lambda partitions: map(call, partitions),
) -> Documents:
    documents = join(read(labelled_partitions(inputs, replace(options, note_columns=True))))
    note(*(f"Left out {counted(count, kind)}." for kind, count in documents.left_out.items()))
    _note_conflicts(documents)
    return documents


def labelled_partitions(inputs: Sequence[str], options: ReadOptions) -> Iterator[Partition]:
    """Every record with its label as written."""
    from newsclf.readers.mail_folders import without_special_folders

    named = [_split(argument) for argument in inputs]
    check_inputs([path for _, path in named], options)
    found = [_Input(*part, options) for pair in named for part in _labelled_paths(*pair)]
    _keep_most_specific(found)
    check_unused_options((file for given in found for file in given.files), options)
    guesses = guessed_files([(given.label, given.path) for given in found])

    def is_guess(file: File) -> bool:
        return bool(guesses) and (file.label, os.path.realpath(file.archive or file.path)) in guesses

    for given in found:
        has_labels = given.label is None
        files = _self_labelled(given.files, options, guesses) if has_labels else unpack(given.files, options)
        files = without_special_folders(given.path, undeleted(given.path, files))
        empty = True
        for are_guesses, some in groupby(files, is_guess):
            for partition in batched(some, options):
                empty = False
                is_outright = not (has_labels or is_folder(given.path))
                yield partial(_guessed, partition) if are_guesses and not is_outright else partition
        if empty and given.label:
            note(f"{given.path}: no documents for the label {given.label}")


def _guessed(partition: Partition) -> Documents:
    documents = partition()
    documents.fields[GUESSED] = ["yes"] * len(documents)
    return documents


def _split(argument: str) -> tuple[str | None, str]:
    label, _, path = argument.partition("=")
    if path and not os.path.exists(argument):
        # Most shells leave the ~ of spam=~/Junk alone.
        return label, path if os.path.exists(path) else os.path.expanduser(path)
    return None, argument


def _labelled_paths(label: str | None, path: str) -> list[tuple[str | None, str]]:
    """An input with its label, if any, or else each subfolder with its own."""
    if label is not None:
        return [(_checked(label, path, "type it again"), path)]
    if not is_folder(path):
        return [(None, path)]
    try:
        entries = visible_entries(path)
    except OSError as error:
        raise NewsclfError(f"{path}: {describe(error)}") from error
    folders = {entry.name: entry.path for entry in entries if os.path.isdir(entry)}
    loose = [entry.name for entry in entries if entry.name not in folders]
    if UNSURE_FOLDER in folders and not os.path.lexists(os.path.join(path, RECORD)):  # noqa: PTH118
        warn(f"{path} has no record of sorting, so any guesses of a model's there pass for true labels.")
    if UNSURE_FOLDER in folders and not any(walk(folders[UNSURE_FOLDER], ())):
        del folders[UNSURE_FOLDER]
    labels = _folder_labels(path, () if is_maildir(path) else folders, loose, "rename that folder")
    return [(label, folders[name]) for name, label in labels.items()]


def _folder_labels(path: str, folders: Collection[str], loose: list[str], remedy: str) -> dict[str, str]:
    """Each folder's label is its name, but for the two that sorting makes. `loose` files are beside them."""
    if not folders:
        raise NewsclfError(
            f"{path} has no subfolder for each label; to give it one label, write LABEL={path}, "
            "or if it holds tables with their own labels, name each table"
        )
    if loose:
        more = f" and {len(loose) - 1:,} more" if len(loose) > 1 else ""
        note(f"{path}: passed over {loose[0]}{more}, not in a label's folder")
    if UNSURE_FOLDER in folders:
        note(f"{path}: passed over {UNSURE_FOLDER}, which has no label yet; to use it, write LABEL=FOLDER")
    named = [_checked(name, path, remedy) for name in folders if name != UNSURE_FOLDER]
    return {name: "" if name == UNTAGGED_FOLDER else name for name in named}


def _keep_most_specific(inputs: list[_Input]) -> None:
    """A file that several inputs hold counts once, under the nearest. On a tie, it has each one's label."""
    places = [[_place(file, given.path) for file in given.files] for given in inputs]
    nearest: dict[Identity, int] = {}
    for which, depth in chain.from_iterable(places):
        nearest[which] = min(depth, nearest.get(which, depth))
    taken: set[tuple[Identity, str | None]] = set()
    for given, its_places in zip(inputs, places, strict=True):
        kept = []
        for file, (which, depth) in zip(given.files, its_places, strict=True):
            if depth == nearest[which] and (which, given.label) not in taken:
                taken.add((which, given.label))
                kept.append(file)
        if others := len(given.files) - len(kept):
            note(f"{given.path}: left {counted(others, 'file')} to another input")
        given.files = kept


def _place(file: File, root: str) -> tuple[Identity, int]:
    """Which file this is, and how far below its input."""
    depth = file.path[len(root.rstrip(os.sep)) :].count(os.sep)
    try:
        return identity(file.path, os.stat(file.path)), depth
    except OSError:
        return (0, file.path), depth


def _self_labelled(files: list[File], options: ReadOptions, guesses: set[tuple[str, str]]) -> Iterator[File]:
    """A table, or an archive that holds one table or a folder for each label."""
    if not (files and as_archive(files[0], options)):
        yield from files
        return
    file = files[0].loaded()  # It is read twice: for its names, and for its files.
    paths = []
    for member in unpack([file], options):
        if member.path == file.path and member.problem:
            raise NewsclfError(f"{file.path}: {member.problem}")
        paths.append(member.path[len(file.path) + 1 :].split("/"))
    if len(paths) == 1:
        yield from (member._replace(named=True, has_labels=True) for member in unpack([file], options))
        return
    depth = _label_depth(paths)
    folders = {parts[depth] for parts in paths if len(parts) > depth + 1}
    loose = ["/".join(parts) for parts in paths if len(parts) <= depth + 1]
    remedy = f"name its encoding with {option('encoding')}"
    labels = _folder_labels(file.path, () if folders >= {"cur", "new"} else folders, loose, remedy)
    if UNSURE_FOLDER in folders:  # It was sorted, and no record can vouch for a file in an archive.
        guesses.update((label, os.path.realpath(file.path)) for label in labels.values())
    for member, parts in zip(unpack([file], options), paths, strict=False):
        if len(parts) > depth + 1 and parts[depth] in labels:
            yield member._replace(label=labels[parts[depth]])


def _label_depth(paths: Iterable[list[str]]) -> int:
    """How many folders wrap the labels' own, as `news` does in `news/sport/1.txt`."""
    folders, depth = {tuple(parts[:-1]) for parts in paths}, 0
    while len({parts[depth] for parts in folders if len(parts) > depth}) == 1 and any(
        len(parts) > depth + 1 for parts in folders
    ):
        depth += 1
    return depth


def _checked(label: str, path: str, remedy: str) -> str:
    try:
        label.encode()
    except UnicodeEncodeError:
        shown = os.fsencode(label).decode(errors="backslashreplace")
        raise NewsclfError(f"{path}: the label {shown} is not valid UTF-8; {remedy}") from None
    return label


def _names_in(label: str) -> set[str]:
    return {name.strip().casefold() for name in tagging.split(label, tagging.SEPARATORS)}


def _note_conflicts(documents: Documents) -> None:
    """Tell of the texts that come again with another label."""
    first: dict[str, int] = {}
    pairs: dict[int, int] = {}
    labels = documents.labels
    for row, (text, label) in enumerate(zip(documents.texts, labels, strict=False)):
        earlier = first.setdefault(text, row) if text and label else row
        if labels[earlier] != label and _names_in(labels[earlier]) != _names_in(label):
            pairs.setdefault(earlier, row)
    if pairs:
        rows = next(iter(pairs.items()))
        shown = " and ".join(f"{documents.sources[i]} ({labels[i].replace(TAG_BREAK, '|')})" for i in rows)
        note(f"Found copies of {counted(len(pairs), 'document')} with different labels, such as {shown}.")
