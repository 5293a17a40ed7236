"""Turns a model's parts into JSON and arrays, and back, guided by their own annotations.

A part is a dataclass, and what is stored of it is its fields, unless their metadata says otherwise.
A field that a file lacks takes its default. A part whose fields must agree with each other has a method
`check`, which raises `ValueError` if they don't.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass
from functools import cache
from math import isfinite
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin

import numpy as np
from numpy.typing import NDArray

from newsclf.core.arrays import Fingerprints, Flags, Floats, Integers
from newsclf.core.checks import require

Arrays = list[NDArray[Any]]

_NUMBER_KINDS: dict[object, str] = {Floats: "f", Integers: "iu", Flags: "b", Fingerprints: "u"}


def take_apart(value: object, arrays: Arrays) -> Any:
    """Give the value as JSON. Each array is added to `arrays`, and its number stands in its place."""
    if is_dataclass(value):
        kind: Any = type(value)
        stored = {name: take_apart(getattr(value, name), arrays) for name in _annotations(kind)}
        return {"part": type(value).__name__, **stored}
    if isinstance(value, np.ndarray):
        arrays.append(value)
        return {"array": len(arrays) - 1}
    if isinstance(value, Mapping):
        return {key: take_apart(item, arrays) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [take_apart(item, arrays) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def put_together(stored: Any, annotation: Any, arrays: Arrays) -> Any:
    """Make a value of the annotated type, or raise `ValueError`, `TypeError` or `LookupError`."""
    if annotation is Any or _is_simply(annotation, stored):
        return stored
    for option in get_args(annotation) if get_origin(annotation) in (Union, UnionType) else [annotation]:
        if option in _NUMBER_KINDS and isinstance(stored, dict):
            return _array(arrays[stored["array"]], _NUMBER_KINDS[option])
        if is_dataclass(option) and isinstance(stored, dict):
            for kind in _family(option):
                if kind.__name__ == stored["part"]:
                    return _part(stored, kind, arrays)
        elif _is_simply(option, stored):
            return stored
        elif get_origin(option) in (dict, Mapping) and isinstance(stored, dict):
            return {key: put_together(item, get_args(option)[1], arrays) for key, item in stored.items()}
        elif get_origin(option) in (tuple, list, Sequence) and isinstance(stored, list):
            return _sequence(stored, option, arrays)
    raise TypeError(f"not a {annotation}")


def _is_simply(kind: Any, stored: Any) -> bool:
    if kind is float:
        return type(stored) in (int, float) and isfinite(stored)
    return kind in (str, int, bool, NoneType) and type(stored) is kind


def _array(array: NDArray[Any], kinds: str) -> NDArray[Any]:
    require(array.dtype.kind in kinds and (kinds != "f" or np.isfinite(array).all()))
    return array


def _family(kind: Any) -> Iterator[Any]:
    yield kind
    for heir in kind.__subclasses__():
        yield from _family(heir)


def _part(stored: dict[str, Any], kind: Any, arrays: Arrays) -> Any:
    annotations = _annotations(kind)
    given = {name: item for name, item in stored.items() if name != "part"}
    part = kind(**{name: put_together(item, annotations[name], arrays) for name, item in given.items()})
    if hasattr(part, "check"):
        part.check()
    return part


@cache
def _annotations(kind: Any) -> dict[str, Any]:
    return {field.name: field.type for field in fields(kind) if field.metadata.get("stored", True)}


def _sequence(stored: list[Any], annotation: Any, arrays: Arrays) -> Any:
    is_tuple, kinds = get_origin(annotation) is tuple, get_args(annotation)
    if not is_tuple or kinds[-1] is Ellipsis:
        kinds = kinds[:1] * len(stored)
    items = [put_together(item, kind, arrays) for item, kind in zip(stored, kinds, strict=True)]
    return tuple(items) if is_tuple else items
