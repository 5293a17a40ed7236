"""What a command prints on standard error, a program gets as warnings."""

import sys
import warnings
from collections.abc import Iterable
from types import FrameType

from newsclf.core.wording import visible


def warn(lines: Iterable[str]) -> None:
    """Each warning points at the caller's own line, however deep in the library it arose."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__package__") in ("newsclf", "newsclf.api"):
        frame, level = frame.f_back, level + 1
    for line in lines:
        warnings.warn(visible(line), stacklevel=level)
