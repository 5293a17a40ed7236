"""Where models live: finding the shipped ones, and changing a file without losing a correction."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from newsclf.core.atomic import Location, is_stream, remove_leftovers, replacing, unwinding_on_stop
from newsclf.core.errors import NewerFormatError, NewsclfError, advice, option
from newsclf.core.privacy import PRIVATE, PUBLIC, privacy_of
from newsclf.core.shipped import SHIPPED_FOLDER
from newsclf.core.wording import listed
from newsclf.model.linear import LinearModel
from newsclf.storage.modelfile import MAGIC, decode, encode

SHIPPED = ("sports", "spam")


def locate(model: Location) -> Path:
    """A bare `sports` or `spam` is a shipped model. Anything else, `./spam` too, is a file."""
    return SHIPPED_FOLDER / f"{model}.model" if model in SHIPPED else Path(model)


def as_argument(path: str) -> str:
    """Write a model's file as a shell must be given it."""
    from shlex import quote

    return quote(f"./{path}" if path in SHIPPED else path)


def is_shipped(model: Location) -> bool:
    return locate(model).resolve() in [locate(name).resolve() for name in SHIPPED]


def load(model: Location) -> LinearModel:
    try:
        with locate(model).open("rb", buffering=0) as stream:  # a buffer would copy it all once more
            data = stream.read(len(MAGIC))
            if data == MAGIC:  # so that a huge file of another kind is refused at once
                data += stream.read()
    except FileNotFoundError:
        raise NewsclfError(
            f"There is no model {os.fspath(model)}. The shipped ones are {listed(SHIPPED)}."
        ) from None
    except OSError as error:
        raise NewsclfError(f"Can't read the model {os.fspath(model)}: {error.strerror}.") from None
    found = decode(data, os.fspath(model))
    if is_shipped(model):
        return replace(found, is_shipped=True)
    holds_mail = found.about["mail"] or any(correction.marks for correction in found.corrections)
    return replace(found, privacy=PRIVATE if holds_mail else privacy_of([str(locate(model))]))


def check_replaceable(path: Location, *, force: bool = False) -> LinearModel | None:
    """Give the model that saving here would replace, if any. A file that is no model takes `force`."""
    file = Path(path)
    _refuse_shipped(file)
    if is_stream(path) or not file.exists() or not file.stat().st_size:
        return None
    try:
        return load(file)
    except NewsclfError as error:
        if isinstance(error, NewerFormatError) or not os.access(file, os.R_OK):
            raise NewsclfError(f"{error} It may hold corrections, so it is not replaced.") from None
        if not force:
            raise NewsclfError(f"{error} To replace it, give {option('force', True)}.") from None
    return None


def update(
    location: Location, change: Callable[[LinearModel], LinearModel]
) -> tuple[LinearModel, LinearModel]:
    """Change a model in place, and give it as it was and as it is."""
    _refuse_shipped(location)
    with locked(location):
        before = replace(load(location), privacy=PUBLIC)  # its readers may see what it holds already
        after = change(before)
        if after is not before:
            write(after, location)
    return before, after


def write(model: LinearModel, path: Location) -> None:
    data = encode(model)
    with replacing(path, model.privacy) as stream:
        stream.write(data)


@contextmanager
def locked(path: Location) -> Iterator[None]:
    """Make those who read a model and write it back take turns, so that no correction is lost."""
    if is_stream(path):
        yield
        return
    from filelock import FileLock

    target = Path(path).resolve()
    if not os.access(target.parent, os.W_OK):
        cause = "its folder is read-only" if target.parent.is_dir() else "there is no such folder"
        raise NewsclfError(f"Can't write {os.fspath(path)}: {cause}.")
    lock = target.with_name(f".{target.name[:50]}.lock")
    with unwinding_on_stop(), FileLock(lock, mode=0o666):  # root's must not shut the owner out
        try:
            yield
        finally:
            remove_leftovers(target)  # a killed writer's has a whole model, whose text would outlast `forget`
            with suppress(OSError):
                lock.unlink()  # from filelock 4, whoever waits for it sees that, and makes another


def _refuse_shipped(location: Location) -> None:
    if is_shipped(location):
        way = advice(command="Start your own from it with -o.", python="Save under another name.")
        raise NewsclfError(f"The shipped model {os.fspath(location)} is never changed. {way}")
