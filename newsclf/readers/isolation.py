"""Runs parsers in a helper process, so that one which crashes, hangs or fills memory costs only its file."""

import atexit
import faulthandler
import os
import pickle
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import IO, TypeVar, cast

from newsclf.readers.limits import MAX_PARSER_BYTES, MAX_PARSER_SECONDS, Unreadable

Item = TypeVar("Item")

_idle: defaultdict[int, list[subprocess.Popen[bytes]]] = defaultdict(list)
"""By process, since a forked worker mustn't share its parent's helpers."""

_is_helper = False


def isolated(
    name: str, parse: Callable[..., Iterator[Item]], *arguments: object, seconds: float = MAX_PARSER_SECONDS
) -> Iterator[Item]:
    """What a parser yields. Any failure is `Unreadable`; `name` says what the file should have been."""
    if _is_helper:
        yield from _guarded(name, parse, *arguments)
        return
    folder, helper = os.path.realpath(os.curdir), _take_helper()
    requests, answers = cast(IO[bytes], helper.stdin), cast(IO[bytes], helper.stdout)
    started = time.monotonic()
    try:
        pickle.dump((folder, seconds, name, parse, *arguments), requests)
        requests.flush()
        while isinstance(answer := pickle.load(answers), tuple):
            yield answer[0]
    except (EOFError, OSError, pickle.UnpicklingError):
        _stop(helper)
        is_late = time.monotonic() - started >= seconds
        cause = f"took over {seconds} seconds" if is_late else "crashed or ran out of memory"
        raise _damaged(name, f"its parser {cause}") from None
    except BaseException:
        _stop(helper)
        raise
    _idle[os.getpid()].append(helper)
    if answer:
        raise answer


def _guarded(name: str, parse: Callable[..., Iterator[Item]], *arguments: object) -> Iterator[Item]:
    try:
        yield from parse(*arguments)
    except (Unreadable, GeneratorExit):
        raise
    except BaseException as error:  # A panic in Rust is no Exception.
        raise _damaged(name, str(error) or type(error).__name__) from None


def _damaged(name: str, cause: object) -> Unreadable:
    return Unreadable(f"not readable as {name} ({str(cause)[:200]}); save it again, or get a new copy")


def _take_helper() -> subprocess.Popen[bytes]:
    with suppress(IndexError):
        while (helper := _idle[os.getpid()].pop()).poll() is not None:
            _stop(helper)
        return helper
    # -P keeps the user's working folder, and any Python files in it, off the helper's path.
    return subprocess.Popen(
        [sys.executable, "-P", "-c", f"import {__name__} as helper; helper.serve()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
    )


def _stop(helper: subprocess.Popen[bytes]) -> None:
    helper.kill()
    with suppress(OSError), helper:  # Closes its pipes, and waits.
        pass


@atexit.register
def _stop_idle() -> None:
    for helper in _idle.pop(os.getpid(), []):
        _stop(helper)


def serve() -> None:
    """The helper's loop, until its input ends. Each item goes back in a tuple, then None or an error."""
    global _is_helper
    _is_helper = True
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError):  # The limit is lower already.
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_PARSER_BYTES, MAX_PARSER_BYTES))
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a library prints mustn't land among the answers.
    while True:
        folder, seconds, *job = pickle.load(sys.stdin.buffer)
        with suppress(OSError):  # An account may be started in a folder that it can't enter.
            os.chdir(folder)
        error = None
        # This ends the process if an item takes too long, even in C, where no signal handler or thread could.
        faulthandler.dump_traceback_later(seconds, exit=True)
        try:
            for item in _guarded(*job):
                faulthandler.cancel_dump_traceback_later()  # The caller may take its time.
                pickle.dump((item,), answers)
                faulthandler.dump_traceback_later(seconds, exit=True)
        except Unreadable as problem:
            error = problem
        faulthandler.cancel_dump_traceback_later()
        pickle.dump(error, answers)
        answers.flush()
