"""Turns a model's parts into JSON and arrays, and back, guided by their own annotations.

A part is a dataclass that `schema` lists. A field that a file lacks takes its default. A part whose fields
must agree with each other has a method `check`, which raises `ValueError` if they don't.
"""

from collections.abc import Mapping, Sequence
from dataclasses import is_dataclass
from math import isfinite
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, is_typeddict

import numpy as np
from numpy.typing import NDArray

from newsclf.core.arrays import Flags, Floats, Hashes, Integers, require
from newsclf.storage.schema import PARTS, stored_fields

Arrays = list[NDArray[Any]]

_NAMES = {kind: name for name, kind in PARTS.items()}
_NUMBER_KINDS: dict[object, str] = {Floats: "f", Integers: "iu", Flags: "b", Hashes: "u"}


def take_apart(value: object, arrays: Arrays) -> Any:
    """Give the value as JSON. Each array is added to `arrays`, and its number stands in its place."""
    if is_dataclass(value):
        kind = next(kind for kind in type(value).__mro__ if kind in _NAMES)
        own = {stored: getattr(value, name) for stored, (name, _) in stored_fields(kind).items()}
        return {"part": _NAMES[kind], **take_apart(own, arrays)}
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
    if annotation is Any or is_typeddict(annotation) or _is_simply(annotation, stored):
        return stored
    for option in get_args(annotation) if get_origin(annotation) in (Union, UnionType) else [annotation]:
        if option in _NUMBER_KINDS and isinstance(stored, dict):
            return _array(arrays[stored["array"]], _NUMBER_KINDS[option])
        if isinstance(option, type) and isinstance(stored, dict):
            if issubclass(PARTS[stored["part"]], option):
                return _part(stored, arrays)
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


def _part(stored: dict[str, Any], arrays: Arrays) -> Any:
    kind, values = PARTS[stored["part"]], {}
    for key in stored.keys() - {"part"}:
        name, annotation = stored_fields(kind)[key]
        values[name] = put_together(stored[key], annotation, arrays)
    part = kind(**values)
    if hasattr(part, "check"):
        part.check()
    return part


def _sequence(stored: list[Any], annotation: Any, arrays: Arrays) -> Any:
    is_tuple, kinds = get_origin(annotation) is tuple, get_args(annotation)
    if not is_tuple or kinds[-1] is Ellipsis:
        kinds = kinds[:1] * len(stored)
    items = [put_together(item, kind, arrays) for item, kind in zip(stored, kinds, strict=True)]
    return tuple(items) if is_tuple else items
