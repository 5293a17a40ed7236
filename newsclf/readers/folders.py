"""Walking folders, without opening a file."""

# A Path object costs as much as reading a small file.
# ruff: noqa: PTH112, PTH116, PTH118, PTH119, PTH206

import os
import re
import stat
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from operator import attrgetter

from newsclf.readers.files import File
from newsclf.readers.streams import describe

_CLUTTER = frozenset(
    {"CVS", "_darcs", "__MACOSX", "Thumbs.db", "desktop.ini", "msgFilterRules.dat", "maildirfolder"}
)
_CLUTTER_STARTS = (".", "~$", "dovecot-uid", "dovecot-keywords", "dovecot.")
UNSURE_FOLDER, UNTAGGED_FOLDER = "unsure", "untagged"
"""Sorting makes these beside the labels' own."""
_DELETED = re.compile(r"[:;!]2,[A-Z]*T[A-Za-z]*$")
PAGE_FOLDERS = (
    "_files", ".files", "_file", "-Dateien", "-filer", "_archivos", "_arquivos", "_bestanden", "_bylos",
    "_datoteke", "_dosyalar", "_elemei", "_failid", "_fails", "_fajlovi", "_ficheiros", "_fichiers",
    "_fitxategiak", "_fitxers", "_pliki", "_soubory", "_tiedostot",
)  # fmt: skip
"""How the name of a saved page's folder ends, in each language that Windows knows it in."""

Identity = tuple[int, int | str]


def is_maildir(folder: str) -> bool:
    return all(os.path.isdir(os.path.join(folder, name)) for name in ("cur", "new"))


def is_visible(name: str) -> bool:
    """Hidden files aren't, and nor are Office's lock files or a mail program's indexes."""
    return not (name.startswith(_CLUTTER_STARTS) or name in _CLUTTER or name.endswith(".msf"))


def is_deleted(file: File) -> bool:
    """Whether a message has Maildir's flag T, which a mail program hides or strikes out."""
    return file.in_maildir and _DELETED.search(file.path) is not None


def visible_entries(folder: str) -> list[os.DirEntry[str]]:
    """Sorted, and without the folder of pictures and scripts that a browser saves beside a page."""
    with os.scandir(folder) as entries:
        visible = {entry.name: entry for entry in entries if is_visible(entry.name)}
    saved = {name for page in visible for name in page_folders(page, visible.__contains__)}
    return [visible[name] for name in sorted(visible) if not (name in saved and os.path.isdir(visible[name]))]


def inner_maildirs(maildir: str) -> list[os.DirEntry[str]]:
    """A Maildir's other folders, such as `.Archive`, or `Archive` as mbsync has it."""
    with os.scandir(maildir) as entries:
        inner = [
            entry
            for entry in entries
            if entry.is_dir()
            and entry.name not in ("cur", "new", "tmp")
            and (is_maildir(entry.path) or (is_visible(entry.name) and inner_maildirs(entry.path)))
        ]
    return sorted(inner, key=attrgetter("name"))


def identity(path: str, status: os.stat_result) -> Identity:
    """The same for every way to a file. Hard links are files of their own, as copies would be."""
    has_one_name = status.st_ino and (status.st_nlink == 1 or stat.S_ISDIR(status.st_mode))
    return status.st_dev, status.st_ino if has_one_name else os.path.realpath(path)


def walk(root: str, skip: Sequence[str], whole_maildirs: bool = False) -> Iterator[File]:
    """Every file below a folder once, in sorted order, but for the command's own output."""
    skipped = {os.path.realpath(path) for path in skip}
    skipped_names = {os.path.basename(path) for path in skipped}
    redirected = None
    with suppress(OSError):
        redirected = os.fstat(1)  # As in `newsclf classify . > scores.tsv`.
    inside = os.path.join(os.path.realpath(root), "")
    folders: set[Identity] = set()
    linked: set[Identity] = set()  # Only links' files are remembered, so that memory stays flat.

    # A stack, because folders can nest deeper than Python's calls.
    stack: list[tuple[Iterator[os.DirEntry[str]], bool]] = []

    def enter(folder: str, status: os.stat_result, in_maildir: bool) -> None:
        if (own := identity(folder, status)) not in folders:
            folders.add(own)
            entries = visible_entries(folder)
            if is_maildir(folder):
                entries, in_maildir = [entry for entry in entries if entry.name in ("cur", "new")], True
                entries += inner_maildirs(folder) if whole_maildirs else []
            stack.append((iter(entries), in_maildir))

    def is_read_elsewhere(link: str) -> bool:
        target = os.path.realpath(link)
        folder, name = os.path.split(target)
        if target in skipped or (is_visible(name) and identity(folder, os.stat(folder)) in folders):
            return True
        return target.startswith(inside) and all(map(is_visible, target[len(inside) :].split(os.sep)))

    try:
        above, name = os.path.split(os.path.realpath(root))
        enter(root, os.stat(root), name in ("cur", "new") and is_maildir(above))
    except OSError as error:
        yield File(root, problem=describe(error))
    while stack:
        entries, in_maildir = stack[-1]
        if (entry := next(entries, None)) is None:
            stack.pop()
            continue
        path, is_link = entry.path, entry.is_symlink()
        if entry.name in skipped_names and os.path.realpath(path) in skipped:
            continue
        try:
            status = os.stat(path)  # The entry's own stat() would keep every result in memory.
            if is_link and is_read_elsewhere(path):
                continue
            if stat.S_ISDIR(status.st_mode):
                enter(path, status, in_maildir)
            elif not stat.S_ISREG(status.st_mode):
                yield File(path, problem="not a regular file (a pipe, a socket or a device)")
            elif not (
                (redirected and os.path.samestat(status, redirected))
                or (linked and identity(path, status) in linked)
            ):
                if is_link:
                    linked.add(identity(path, status))
                yield File(path, status.st_size, in_maildir)
        except OSError as error:
            yield File(path, problem="unreadable: a broken link" if is_link else describe(error))


def every_path(root: str) -> Iterator[str]:
    """The files, folders and links below a folder, hidden or not. Only visible links are followed."""
    starts, followed = [root], {os.path.realpath(root)}
    for start in starts:
        for parent, folders, names in os.walk(start):
            yield from (os.path.join(parent, name) for name in folders + names)
            for link in filter(os.path.islink, (os.path.join(parent, name) for name in folders)):
                is_shown = all(map(is_visible, os.path.relpath(link, start).split(os.sep)))
                if is_shown and (target := os.path.realpath(link)) not in followed:
                    followed.add(target)
                    starts.append(link)


def page_folders(page: str, exists: Callable[[str], bool] = os.path.isdir) -> list[str]:
    """Where a browser saved its pictures and scripts, if it is a page."""
    stem, _, suffix = page.rpartition(".")
    is_page = suffix.lower() in ("html", "htm", "xhtml")
    return list(filter(exists, (stem + ending for ending in PAGE_FOLDERS))) if is_page else []
