"""What commands do alike: gather their inputs, show progress, and set the exit status."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain
from typing import Any

import click

from newsclf.core.document import Documents
from newsclf.core.errors import NewsclfError
from newsclf.jobs.parallel import read_on_cores
from newsclf.model.linear import LinearModel
from newsclf.readers import Partition, ReadOptions
from newsclf.readers.documents.records import records

SOME_UNREAD = 3
"""The exit status of a command that is done, but couldn't read some of its inputs."""


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """Give a function that shows the current stage, on a terminal alone."""
    if not sys.stderr.isatty():
        yield lambda stage: None
        return
    from rich.console import Console

    with Console(stderr=True, markup=False).status("Reading") as status:
        yield status.update


def read_options(
    model: LinearModel | None, reading: dict[str, Any], outputs: Iterable[str | None] = ()
) -> ReadOptions:
    options = ReadOptions(**reading, skip=tuple(filter(None, outputs)))
    return model.suited(options) if model else options


def unlabelled(inputs: Sequence[str], texts: Sequence[str], options: ReadOptions) -> Iterator[Partition]:
    """Give the texts, then the inputs or, with neither, standard input."""
    if not inputs and not texts:
        if sys.stdin.isatty():
            raise click.UsageError("Give a file, a folder or --text, or pipe text in.")
        inputs = ["-"]
    if sentences := [path for path in inputs if " " in path and not os.path.lexists(path)]:
        raise NewsclfError(
            f"{sentences[0]}: no such file or folder. If it is the text itself, put --text before it."
        )
    sources = ["text"] if len(texts) == 1 else [f"text:{number + 1}" for number in range(len(texts))]
    given = [partial(records, list(texts), sources, options.keep)] if texts else []
    if not inputs and options == ReadOptions(skip=options.skip):
        return iter(given)  # The readers of files would add a tenth to the time for one text.
    from newsclf.readers.inputs import partitions
    from newsclf.readers.unheeded import check_heeded_by_texts

    if not inputs:
        check_heeded_by_texts(options)
    return chain(given, partitions(inputs, options))


def labelled(inputs: Sequence[str], options: ReadOptions, jobs: int | None = 1) -> Documents:
    from newsclf.readers.labelled import read_labelled

    return read_labelled(inputs, options, partial(read_on_cores, jobs=jobs))


def finish(*runs: Documents) -> None:
    if any(documents.problems for documents in runs):
        sys.exit(SOME_UNREAD)
