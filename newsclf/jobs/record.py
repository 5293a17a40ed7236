"""The hidden record, in a target, of the files that were sorted into it.

Lines of JSON are only ever added, so a run that is killed spoils one at most.
"""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from newsclf.core.errors import NewsclfError
from newsclf.jobs.filing import hand_over

RECORD = ".newsclf-sorted"


class Line(NamedTuple):
    digest: str
    folder: str
    """Empty for a copy that was found outside the labels' folders."""
    key: str
    """Of its place in that folder, or else its path in the target."""
    label: str = ""
    """Empty for the unsure and the untagged."""
    source: str = ""
    """Empty for a file that was found in the target, whoever put it there."""


def read_record(target: Path) -> Iterator[Line]:
    """Its sound lines."""
    try:
        with suppress(FileNotFoundError), open(target / RECORD, "rb", opener=_open) as stream:
            for row in stream:
                with suppress(ValueError, TypeError):
                    yield Line(*map(str, Line(**json.loads(row))))
    except OSError as error:
        raise NewsclfError(f"Can't read {target / RECORD}: {error.strerror}.") from None


def add_to_record(target: Path, lines: Sequence[Line]) -> None:
    with open(target / RECORD, "ab", opener=_open) as stream:
        if not stream.tell():
            status = target.stat()
            hand_over(target / RECORD, status.st_uid, status.st_gid)
        # The line break comes first, to end any line that was cut short.
        stream.write("".join(f"\n{json.dumps(line._asdict())}" for line in lines).encode())


def _open(path: str, flags: int) -> int:
    """Names are private, and root must not be led out of another's folder."""
    return os.open(path, flags | getattr(os, "O_NOFOLLOW", 0), 0o600)
