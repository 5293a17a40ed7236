"""Writes a file so that it is either wholly new or wholly as it was, and open to nobody new."""

import glob
import os
import signal
import stat
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from newsclf.core.errors import NewsclfError
from newsclf.core.notes import note
from newsclf.core.privacy import is_exposed, private_opener, set_mode

Location = str | os.PathLike[str]

_STOPS = [stop for stop in signal.Signals if stop.name in ("SIGTERM", "SIGHUP")]


@contextmanager
def replacing(path: Location, privacy: Collection[str]) -> Iterator[BinaryIO]:
    """Write beside the file, then rename. `privacy` is that of its text, and may grow while it is written.

    A file keeps its owner, group and mode. But if it is new, or everyone may read it, private text makes it
    its owner's alone.
    """
    if is_stream(path):
        if Path(path).is_dir():
            raise NewsclfError(f"Can't write {os.fspath(path)}: it is a folder.")
        with Path(path).open("ab") as stream:
            yield stream
        return
    name, target = os.fspath(path), Path(path).resolve()
    if target.exists() and not os.access(target, os.W_OK):
        raise NewsclfError(f"Can't write {name}: it is read-only.")
    temp = target.with_name(f".{target.name[:50]}.{os.urandom(4).hex()}.part")
    with unwinding_on_stop():
        try:
            usual = _usual_mode(temp)
            with open(temp, "xb", opener=private_opener) as stream:
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            private = is_exposed(privacy, target)
            tightens = private and target.exists() and bool(target.stat().st_mode & stat.S_IROTH)
            if target.exists():
                _inherit(temp, target, tightens)
            elif not private:
                set_mode(temp, usual)
            temp.replace(target)
        except OSError as error:
            if error.filename not in (None, temp, str(temp)):
                raise
            raise NewsclfError(f"Can't write {name}: {error.strerror}.") from None
        finally:
            temp.unlink(missing_ok=True)
    if tightens:
        note(
            f"Everyone could read {name}, which now holds private text, so it is now its owner's alone. "
            "To let another account read it, give it that account's group and mode 640, which are kept."
        )


def remove_leftovers(target: Path) -> None:
    """Remove the temporary files of `replacing`. Nobody may be writing the target."""
    with suppress(OSError):
        for temp in target.parent.glob(f".{glob.escape(target.name[:50])}.{'[0-9a-f]' * 8}.part"):
            temp.unlink()


def is_stream(path: Location) -> bool:
    """A pipe, a device, or whatever a shell has opened for us: none of them can be replaced."""
    opened = os.fspath(path).startswith(("/dev/std", "/dev/fd/", "/proc/self/fd/"))
    try:
        return opened or (Path(path).exists() and not Path(path).is_file())
    except OSError as error:
        raise NewsclfError(f"Can't open {os.fspath(path)}: {error.strerror}.") from None


def _usual_mode(free_name: Path) -> int:
    """What a new file gets here. The umask can't be read without changing it for every thread."""
    free_name.touch(exist_ok=False)
    mode = stat.S_IMODE(free_name.stat().st_mode)
    free_name.unlink()
    return mode


def _inherit(temp: Path, target: Path, tightens: bool) -> None:
    """A model that root or its owner replaces must stay readable by the mail system, and by no one new."""
    import shutil

    old = target.stat()
    if os.name == "posix":
        for owner, group in ((-1, old.st_gid), (old.st_uid, -1)):
            with suppress(OSError):  # root may give a file away; others only to a group of their own
                os.chown(temp, owner, group)
    if not tightens:
        if cause := _change_of_readers(old, temp.stat()):
            raise PermissionError(None, cause)
        shutil.copystat(target, temp)  # with the mode comes any access control list
        os.utime(temp)


def _change_of_readers(old: os.stat_result, new: os.stat_result) -> str | None:
    if new.st_gid != old.st_gid and bool(old.st_mode & stat.S_IRGRP) != bool(old.st_mode & stat.S_IROTH):
        return "its group would lose it. Join that group, or give the folder that group and chmod g+s"
    if new.st_uid != old.st_uid and not old.st_mode & stat.S_IROTH and _is_outside(old.st_uid, old.st_gid):
        return "its owner would lose it. Add the owner to its group, or write it as the owner"
    return None


def _is_outside(user: int, group: int) -> bool:
    import pwd

    try:
        account = pwd.getpwuid(user)
    except KeyError:
        return False
    return user != 0 and group not in os.getgrouplist(account.pw_name, account.pw_gid)


@contextmanager
def unwinding_on_stop() -> Iterator[None]:
    """Run the block's `finally` clauses, then die of the signal. A program's own handler is left alone."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    taken = [stop for stop in _STOPS if in_main_thread and signal.getsignal(stop) == signal.SIG_DFL]
    received: list[int] = []

    def unwind(number: int, frame: object) -> None:
        received.append(number)
        if len(received) == 1:  # a second must not cut the clearing short
            raise KeyboardInterrupt  # whatever hurries for Ctrl-C hurries for this too

    try:
        for stop in taken:
            signal.signal(stop, unwind)
        yield
    finally:
        for stop in taken:
            signal.signal(stop, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])
