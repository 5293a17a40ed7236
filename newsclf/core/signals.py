"""Lets a process that is told to stop clear away its unfinished files first."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_STOPS = [stop for stop in signal.Signals if stop.name in ("SIGTERM", "SIGHUP")]


class _Stopped(KeyboardInterrupt):
    """Whatever hurries for Ctrl-C hurries for this too."""


@contextmanager
def unwinding_on_stop() -> Iterator[None]:
    """Run the block's `finally` clauses, then die of the signal. A program's own handler is left alone."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    taken = [stop for stop in _STOPS if in_main_thread and signal.getsignal(stop) == signal.SIG_DFL]
    received: list[int] = []

    def unwind(number: int, frame: object) -> None:
        received.append(number)
        if len(received) == 1:  # a second must not cut the clearing short
            raise _Stopped

    try:
        for stop in taken:
            signal.signal(stop, unwind)
        yield
    finally:
        for stop in taken:
            signal.signal(stop, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])
