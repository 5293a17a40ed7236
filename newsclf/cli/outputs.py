"""Refuses, before any work is done, an output that can't be written or that would cost the user a file."""

import os
from collections.abc import Iterable
from pathlib import Path

from newsclf.core.errors import NewsclfError
from newsclf.core.outputs import REPORT, Kind
from newsclf.storage.modelfile import MAGIC


def check_outputs(
    inputs: Iterable[str | Path], other: str | None = None, kind: Kind = REPORT, model: str | None = None
) -> None:
    """`model` is where a model is to be saved, and `other` where an output of this kind is."""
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
        if any(_is_same(output, path) for path in taken):
            raise NewsclfError(f"{output} is also an input or another output. Choose another name.")
        taken.append(output)
    if other:
        kind.check(other)
    if model and any(Path(model).resolve().is_relative_to(path.resolve()) for path in taken if path.is_dir()):
        _check_is_no_document(Path(model))


def _is_same(output: Path, path: Path) -> bool:
    return output.resolve() == path.resolve() or (
        output.is_file() and path.exists() and output.samefile(path)
    )


def _check_is_no_document(file: Path) -> None:
    """Not even --force lets a model replace one of its own examples."""
    if file.is_file():
        with file.open("rb") as stream:
            if stream.read(len(MAGIC)) not in (b"", MAGIC):
                raise NewsclfError(f"{file} is also an input. Choose another name.")
