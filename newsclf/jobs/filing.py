"""Copies or moves one file, so that nothing is overwritten, lost or shown to more people, wherever it stops.

A copy is written as a hidden temporary file, and then linked to its name, which fails if the name is taken.
That file stays until the source is removed, so that the next run can finish a move that was cut short.
"""

import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import filterfalse
from pathlib import Path

from newsclf.core.errors import NewsclfError
from newsclf.core.privacy import closed_folders, private_opener, set_mode, set_owner


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Wait until no other run is filling the folder. Its own descriptor is the lock, so nothing is left."""
    if os.name != "posix":
        yield
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # A network disk may not lock folders.
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        with suppress(OSError):  # A helper process may share the descriptor, and outlive this.
            fcntl.flock(descriptor, fcntl.LOCK_UN)
        os.close(descriptor)


class Original:
    """A file on disk that is to be filed, or the archive that holds it."""

    def __init__(self, path: str, target: Path) -> None:
        self.path = Path(path)
        self.status = self.path.stat()
        self.mask = folder_mask(self.path.resolve().parent, target, self.status.st_gid)
        """The permissions that the folders around it leave to those outside them."""

    def make_folders(self, *folders: Path) -> None:
        """Names can be as private as texts, so a new folder is no easier to enter than the original's."""
        for folder in filterfalse(Path.is_dir, folders):
            self.make_folders(folder.parent)
            folder.mkdir(self.mask)
            parent = folder.parent.stat()
            group = parent.st_gid if self.mask & stat.S_IXOTH else self.status.st_gid
            if not set_owner(folder, parent.st_uid, group):
                set_mode(folder, _without_group(stat.S_IMODE(folder.stat().st_mode)))

    def link(self, temp: Path) -> bool:
        """Within one disk, a move needs no copy. Say whether that worked."""
        try:
            os.link(self.path, temp)
        except OSError:
            return False
        set_mode(temp, self.status.st_mode & self.mask)
        return True

    def copy(self, chunks: Iterable[bytes], temp: Path, *, durably: bool) -> None:
        with open(temp, "xb", opener=private_opener) as stream:
            stream.writelines(chunks)
            if durably:
                stream.flush()
                os.fsync(stream.fileno())
        mode = self.status.st_mode & self.mask
        if not set_owner(temp, self.status.st_uid, self.status.st_gid):
            mode = _without_group(mode)
        os.utime(temp, ns=(self.status.st_atime_ns, self.status.st_mtime_ns))
        if mode == stat.S_IMODE(self.status.st_mode):
            with suppress(PermissionError):
                shutil.copystat(self.path, temp)  # With it come access lists and a desktop's tags.
        else:
            set_mode(temp, mode)

    def remove(self, copies: Iterable[Path]) -> None:
        """Remove it once its copies would outlast a power cut, unless it has changed since it was read."""
        now = self.path.stat()
        for copy in copies:
            if not os.path.samestat(now, copy.stat()):
                if _version(now) != _version(self.status):
                    raise NewsclfError("it changed meanwhile")
                _flush(copy.parent)
        self.path.unlink()


def publish(temp: Path, path: Path) -> None:
    """Give a finished temporary file its name, or raise FileExistsError."""
    try:
        os.link(temp, path)
    except OSError:
        if os.path.lexists(path):
            raise FileExistsError from None
        temp.rename(path)  # A memory stick or a shared drive may have no links.


@lru_cache(maxsize=64)
def folder_mask(folder: Path, target: Path, group: int) -> int:
    """A file that anyone may read is still private in a closed folder, unless that holds the target too."""
    mask = 0o777
    for closed in map(Path, closed_folders(str(folder))):
        if not target.is_relative_to(closed):
            status = closed.stat()
            mask &= 0o770 if status.st_mode & stat.S_IXGRP and status.st_gid == group else 0o700
    return mask


def _without_group(mode: int) -> int:
    """Under another group, members and others may each do only what both could before."""
    both = mode & mode >> 3 & 0o7
    return mode & 0o700 | both << 3 | both


def _version(status: os.stat_result) -> tuple[int, int, int]:
    return status.st_ino, status.st_size, status.st_mtime_ns


def _flush(folder: Path) -> None:
    with suppress(PermissionError):  # Windows opens no folder, and writes its names through.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
