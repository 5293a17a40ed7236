"""Who may read an output: nobody who couldn't read the text that went into it."""

# This runs for each file that is read, and a Path object costs as much as reading a small one.
# ruff: noqa: PTH116, PTH120

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

Privacy = frozenset[str]
"""The folders that keep other accounts from some text. Of several texts, it is the union."""

PUBLIC: Privacy = frozenset()
PRIVATE: Privacy = frozenset({""})
"""For mail, and for a file whose own mode keeps others out. No folder is safe enough for these."""


def privacy_of(files: Iterable[str]) -> Privacy:
    """Nothing is known of what comes through a pipe, so that counts as public."""
    folders = set()
    for file in files:
        with suppress(OSError):  # reading it will fail too, and say why
            status = os.lstat(path := "/dev/stdin" if file == "-" else file)
            if stat.S_ISLNK(status.st_mode) or path.startswith("/dev/"):
                status, path = os.stat(path), os.path.realpath(path)
            if stat.S_ISREG(status.st_mode):
                if not status.st_mode & stat.S_IROTH:
                    return PRIVATE
                folders.add(os.path.dirname(path))
    return frozenset(closed for folder in folders for closed in closed_folders(folder)[:1])


def is_exposed(privacy: Iterable[str], output: Path) -> bool:
    """Whether this file, if its mode let everyone in, would show the text to someone new."""
    return not set(privacy) <= set(closed_folders(str(output.parent)))


def private_opener(path: str, flags: int) -> int:
    """For `open`: a new file is its owner's alone, and no link can lead root out of another's folder."""
    return os.open(path, flags | getattr(os, "O_NOFOLLOW", 0), 0o600)


def set_mode(path: Path, mode: int) -> None:
    with suppress(PermissionError):  # a memory stick has no permissions to set
        path.chmod(mode)


def closed_folders(folder: str) -> list[str]:
    """The folders on the way to this one that others may not enter, nearest first."""
    real = Path(folder).resolve()
    return [
        str(around)
        for around in (real, *real.parents)
        if around.exists() and not around.stat().st_mode & stat.S_IXOTH
    ]


def set_owner(path: Path, owner: int, group: int) -> bool:
    """What root files must stay its owner's. Say whether the group could be given."""
    try:
        if os.name == "posix":
            os.chown(path, owner if os.geteuid() == 0 else -1, group)
    except OSError:
        return False
    return True
