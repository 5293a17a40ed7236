"""The one way to tell the user something that is no error: `note` and `warn`.

Both are Python warnings, unless a caller sends them elsewhere, as the command line does. That choice is a
context variable, so threads don't mix. Hence a new thread must run in `contextvars.copy_context()` to share
it, and a generator must not yield inside any of these `with` blocks.
"""

import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import FrameType

from newsclf.core.wording import visible

Handler = Callable[[str], None]


def _python_warning(text: str) -> None:
    """Point at the caller's own line, however deep in the library this arose."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in ("newsclf", "contextlib"):
        frame, level = frame.f_back, level + 1
    warnings.warn(visible(text), stacklevel=level)


_handlers = ContextVar[tuple[Handler, Handler]]("handlers", default=(_python_warning, _python_warning))


def note(*texts: str) -> None:
    """Say how the data was taken, or what else was done."""
    on_note, _ = _handlers.get()
    for text in texts:
        on_note(text)


def warn(*texts: str) -> None:
    """Say why a result may be worse than it looks. A command prints it after "Warning:"."""
    _, on_warning = _handlers.get()
    for text in texts:
        on_warning(text)


@contextmanager
def redirected(on_note: Handler, on_warning: Handler | None = None) -> Iterator[None]:
    token = _handlers.set((on_note, on_warning or _handlers.get()[1]))
    try:
        yield
    finally:
        _handlers.reset(token)


@contextmanager
def collected() -> Iterator[list[str]]:
    """Put the notes in a list, and show none."""
    notes: list[str] = []
    with redirected(notes.append):
        yield notes


@contextmanager
def deferred() -> Iterator[list[str]]:
    """Show the notes only once the work has succeeded, so that one which a program raises can't stop it."""
    with collected() as notes:
        yield notes
    note(*notes)


@contextmanager
def muted() -> Iterator[None]:
    with redirected(lambda text: None):
        yield
