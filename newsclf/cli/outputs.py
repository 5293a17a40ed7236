"""Refuses, before any work is done, an output that can't be written or that would cost the user a file."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from newsclf.core.errors import NewsclfError
from newsclf.storage.modelfile import MAGIC

_EARLIER_OUTPUT = re.compile(
    rb"""(\xef\xbb\xbf)? source[,\t]label[,\t]probability | \{"source":.*"probabilities":
    | label\ +probability | .*"generator"\ content="newsclf | (\x89PNG|<\?xml).*Matplotlib | \Z""",
    re.VERBOSE | re.DOTALL,
)


def check_outputs(inputs: Iterable[str | Path], other: str | None = None, model: str | None = None) -> None:
    """`model` is where a model is to be saved, and `other` where results, a report or a picture are."""
    if model == "-":
        raise NewsclfError("A model is saved in a file. Give -o a name, such as my.model.")
    taken = [
        Path("/dev/stdin" if form == "-" else os.path.expanduser(form))  # noqa: PTH111 (it fails on ~notes)
        for given in map(str, inputs)
        for form in (given, given.partition("=")[2])
        if form
    ]
    for output in map(Path, filter(None, (model, other))):
        if output.is_dir() or not output.parent.is_dir():
            cause = "it is a folder" if output.is_dir() else f"there is no folder {output.parent}"
            raise NewsclfError(f"Can't write {output}: {cause}.")
        if any(_is_same(output, path) or _is_document_in(output, path) for path in taken):
            raise NewsclfError(f"{output} is also an input or another output. Choose another name.")
        taken.append(output)
    if other:
        from newsclf.api.saving import check_spares_models

        check_spares_models(other)


def _is_same(output: Path, path: Path) -> bool:
    return output.resolve() == path.resolve() or (
        output.is_file() and path.exists() and output.samefile(path)
    )


def _is_document_in(output: Path, folder: Path) -> bool:
    """A file in an input folder is one of the user's documents, unless an earlier run wrote it."""
    if not output.resolve().is_relative_to(folder.resolve()):
        return False
    head = _head(output)
    if head and output.suffix.lower() == ".xlsx":
        from newsclf.reports.spreadsheet import is_as_written

        return not is_as_written(output)
    return not (head.startswith(MAGIC) or _EARLIER_OUTPUT.match(head))


def _head(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(4096)
