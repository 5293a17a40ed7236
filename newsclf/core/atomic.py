"""Writes a file so that it is either wholly new or wholly as it was."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from newsclf.core.errors import NewsclfError


@contextmanager
def replacing(path: str | os.PathLike[str], *, private: bool = False) -> Iterator[BinaryIO]:
    """Write beside the file, then rename. It keeps its permissions, less others' if it is to be private."""
    if is_stream(path):
        with Path(path).open("ab") as stream:
            yield stream
        return
    target = Path(path).resolve()
    if target.exists() and not os.access(target, os.W_OK):
        raise NewsclfError(f"Can't write {os.fspath(path)}: it is read-only.")
    draft = target.with_name(f".{target.name[:50]}.{os.urandom(4).hex()}.part")
    old = target.stat() if target.exists() else None
    mode = (stat.S_IMODE(old.st_mode) if old else 0o666) & (0o700 if private else 0o7777)
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            if old:
                _inherit(draft, old, mode)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    except OSError as error:
        if error.filename not in (None, draft, str(draft)):
            raise
        raise NewsclfError(f"Can't write {os.fspath(path)}: {error.strerror}.") from None
    finally:
        draft.unlink(missing_ok=True)


def is_stream(path: str | os.PathLike[str]) -> bool:
    """A pipe, a device, or whatever a shell has opened for us: none of them can be replaced."""
    opened = os.fspath(path).startswith(("/dev/std", "/dev/fd/", "/proc/self/fd/"))
    return opened or (Path(path).exists() and not Path(path).is_file())


def _inherit(draft: Path, old: os.stat_result, mode: int) -> None:
    """A model that root corrects must stay readable by the mail system that owns it."""
    if hasattr(os, "chown") and (os.geteuid() == 0 or old.st_gid in os.getgroups()):
        os.chown(draft, old.st_uid if os.geteuid() == 0 else -1, old.st_gid)
    draft.chmod(mode)
