"""Walking folders, without opening a file."""

# A Path object costs as much as reading a small file.
# ruff: noqa: PTH112, PTH116, PTH118, PTH119

import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from operator import attrgetter
from typing import NamedTuple

from newsclf.readers.streams import describe

_CLUTTER = frozenset({"CVS", "_darcs", "__MACOSX", "Thumbs.db", "desktop.ini", "msgFilterRules.dat"})


class File(NamedTuple):
    path: str
    size: int = 0
    in_maildir: bool = False
    problem: str = ""


def is_maildir(folder: str) -> bool:
    return all(os.path.isdir(os.path.join(folder, name)) for name in ("cur", "new"))


def visible_entries(folder: str) -> list[os.DirEntry[str]]:
    """Sorted, without hidden files, Office's lock files or Thunderbird's indexes."""
    with os.scandir(folder) as entries:
        visible = [
            entry
            for entry in entries
            if not (
                entry.name.startswith((".", "~$")) or entry.name in _CLUTTER or entry.name.endswith(".msf")
            )
        ]
    return sorted(visible, key=attrgetter("name"))


def walk(root: str, skip: Sequence[str]) -> Iterator[File]:
    """Every file below a folder, in sorted order, but for the command's own output."""
    skipped = {os.path.realpath(path) for path in skip}
    skipped_names = {os.path.basename(path) for path in skipped}
    redirected = None
    with suppress(OSError):
        redirected = os.fstat(1)  # As in `newsclf classify . > scores.tsv`.

    # A stack, because folders can nest deeper than Python's calls. Each knows the folders above it.
    stack: list[tuple[Iterator[os.DirEntry[str]], os.stat_result, bool]] = []

    def enter(folder: str, in_maildir: bool) -> None:
        status = os.stat(folder)
        if not any(os.path.samestat(status, above) for _, above, _ in stack):
            entries = visible_entries(folder)
            if is_maildir(folder):
                entries, in_maildir = [entry for entry in entries if entry.name in ("cur", "new")], True
            stack.append((iter(entries), status, in_maildir))

    try:
        enter(root, False)
    except OSError as error:
        yield File(root, problem=describe(error))
    while stack:
        entries, _, in_maildir = stack[-1]
        if (entry := next(entries, None)) is None:
            stack.pop()
            continue
        if entry.name in skipped_names and os.path.realpath(entry.path) in skipped:
            continue
        try:
            status = os.stat(entry.path)  # The entry's own stat() would keep every result in memory.
            if stat.S_ISDIR(status.st_mode):
                enter(entry.path, in_maildir)
            elif not stat.S_ISREG(status.st_mode):
                yield File(entry.path, problem="not a regular file (a pipe, a socket or a device)")
            elif not (redirected and os.path.samestat(status, redirected)):
                yield File(entry.path, status.st_size, in_maildir)
        except OSError as error:
            yield File(
                entry.path, problem="unreadable: a broken link" if entry.is_symlink() else describe(error)
            )
