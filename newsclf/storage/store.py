"""Where models live: finding the shipped ones, and changing a file without losing a correction."""

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from newsclf.core.atomic import replacing
from newsclf.core.errors import NewsclfError
from newsclf.core.wording import counted, listed
from newsclf.model.linear import LinearModel
from newsclf.storage.modelfile import MAGIC, decode, encode

SHIPPED = ("sports", "spam")

Location = str | os.PathLike[str]


def locate(model: Location) -> Path:
    """A bare `sports` or `spam` is a shipped model. Anything else, `./spam` too, is a file."""
    return _shipped_folder() / f"{model}.model" if model in SHIPPED else Path(model)


def as_argument(path: str) -> str:
    """Write a model's file as a shell must be given it."""
    from shlex import quote

    return quote(f"./{path}" if path in SHIPPED else path)


def is_shipped(model: Location) -> bool:
    return locate(model).resolve() in [locate(name).resolve() for name in SHIPPED]


def _shipped_folder() -> Path:
    package = Path(__file__).parent.parent
    return package / "models" if (package / "models").is_dir() else package.parent / "models"


def load(model: Location) -> LinearModel:
    try:
        with locate(model).open("rb") as stream:
            data = stream.read(len(MAGIC))
            if data == MAGIC:  # so that a huge file of another kind is refused at once
                data += stream.read()
    except FileNotFoundError:
        raise NewsclfError(
            f"There is no model {os.fspath(model)}. The shipped ones are {listed(SHIPPED)}."
        ) from None
    except OSError as error:
        raise NewsclfError(f"Can't read the model {os.fspath(model)}: {error.strerror}.") from None
    return decode(data, os.fspath(model))


def save(model: LinearModel, path: Location, *, force: bool = False) -> None:
    _refuse_shipped(Path(path))
    with _locked(Path(path), bool(model.corrections)):
        if not force:
            check_replaceable(path, model)
        _write(model, Path(path), private=model.holds_mail)


def check_replaceable(path: Location, successor: LinearModel | None = None) -> None:
    """Refuse to replace a model whose corrections would be lost, or a file of another kind."""
    if not Path(path).is_file():
        return
    with Path(path).open("rb") as stream:
        start = stream.read(len(MAGIC))
    if start != MAGIC:
        if start and Path(path).suffix != ".model":
            raise NewsclfError(
                f"{os.fspath(path)} exists and is not a model. Choose another name, or give --force."
            )
        return
    try:
        held = load(Path(path)).corrections
    except NewsclfError as error:
        raise NewsclfError(f"{error} It may hold corrections, so replacing it takes --force.") from None
    kept = {(one.key, one.label) for one in successor.corrections} if successor else set()
    if lost := sum((one.key, one.label) not in kept for one in held):
        raise NewsclfError(
            f"{os.fspath(path)} holds {counted(lost, 'correction')}, which would be lost. "
            "Save under another name, or replace it with --force."
        )


def update(
    model: Location,
    change: Callable[[LinearModel], LinearModel],
    output: Location | None = None,
    *,
    force: bool = False,
) -> tuple[LinearModel, LinearModel]:
    """Change a model, in place or into another file, and give it as it was and as it is.

    Changes from several processes at once take turns, so that none is lost.
    """
    if output is not None and Path(output).resolve() != locate(model).resolve():
        before = load(model)
        save(after := change(before), output, force=force)
        return before, after
    _refuse_shipped(model)
    with _locked(Path(model)):
        before = load(model)
        after = change(before)
        if after is not before:
            # Others may have been let in on purpose, but not the whole machine to mail that wasn't there.
            gains_mail = any(one.marks for one in after.corrections) and not any(
                one.marks for one in before.corrections
            )
            _write(after, Path(model), private=gains_mail and bool(Path(model).stat().st_mode & stat.S_IROTH))
    return before, after


def _refuse_shipped(model: Location) -> None:
    if is_shipped(model):
        raise NewsclfError(
            f"The shipped model {os.fspath(model)} is never changed. Start your own from it with -o."
        )


def _write(model: LinearModel, path: Path, *, private: bool) -> None:
    with replacing(path, private=private) as stream:
        stream.write(encode(model))


@contextmanager
def _locked(path: Path, even_if_new: bool = False) -> Iterator[None]:
    if not (path.is_file() or even_if_new):
        yield
        return
    from filelock import FileLock

    target = path.resolve()
    with FileLock(target.with_name(f".{target.name}.lock"), mode=0o666):  # root's must not shut the owner out
        yield
