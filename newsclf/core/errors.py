"""Errors that users can act on, and how a message names an option."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

_COMMAND_LINE = "NEWSCLF_COMMAND_LINE"  # in the environment, so that threads and worker processes see it too


class NewsclfError(Exception):
    """A failure whose one-line message names the cause and, where there is one, the fix."""


class NewerFormatError(NewsclfError):
    """A model that is whole, but that only a later release can open."""


def option(name: str, value: object = None) -> str:
    """Write an option as the reader would type it: `--blank-label` or `blank_label=`, with any value."""
    flag = f"--{name.replace('_', '-')}"
    if value is None:
        return advice(command=flag, python=f"{name}=")
    return advice(command=flag if value is True else f"{flag} {value}", python=f"{name}={value!r}")


def advice(*, command: str, python: str) -> str:
    """Choose between words for a user of the command and words for a Python caller."""
    return command if _COMMAND_LINE in os.environ else python


@contextmanager
def on_command_line() -> Iterator[None]:
    os.environ[_COMMAND_LINE] = "1"
    try:
        yield
    finally:
        os.environ.pop(_COMMAND_LINE, None)
