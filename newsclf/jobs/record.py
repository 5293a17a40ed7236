"""The hidden record, in a target, of the files that were sorted into it.

Lines of JSON are only ever added, so a run that is killed spoils one at most.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from newsclf.core.errors import NewsclfError
from newsclf.core.privacy import private_opener
from newsclf.jobs.filing import set_owner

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
        with suppress(FileNotFoundError), open(target / RECORD, "rb", opener=private_opener) as stream:
            for row in stream:
                with suppress(ValueError, TypeError):
                    yield Line(*map(str, Line(**json.loads(row))))
    except OSError as error:
        raise NewsclfError(f"Can't read {target / RECORD}: {error.strerror}.") from None


def add_to_record(target: Path, lines: Sequence[Line]) -> None:
    with open(target / RECORD, "ab", opener=private_opener) as stream:
        if not stream.tell():
            status = target.stat()
            set_owner(target / RECORD, status.st_uid, status.st_gid)
        # The line break comes first, to end any line that was cut short.
        stream.write("".join(f"\n{json.dumps(line._asdict())}" for line in lines).encode())
