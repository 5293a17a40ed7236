"""A model as bytes. Reading one parses numbers and JSON, and never runs anything.

    "newsclf\\0" | format (4 bytes) | SHA-256 of the rest | header's size (4 bytes) | header | arrays

The header is compressed JSON, and lists each array's name, type, shape and compressed size. All is Zstandard.
"""

import hashlib
import struct
from dataclasses import asdict
from typing import Any

import numpy as np
import orjson
import zstandard
from numpy.typing import NDArray

from newsclf.core.errors import NewsclfError
from newsclf.core.labels import Labels
from newsclf.model.adjustment import Adjustment
from newsclf.model.correction import Correction
from newsclf.model.linear import LinearModel, Weights
from newsclf.model.table_columns import Column
from newsclf.model.table_weights import TableWeights
from newsclf.model.text_weights import TextWeights
from newsclf.model.thresholds import Thresholds
from newsclf.terms.vocabulary import Vocabulary

MAGIC = b"newsclf\0"
FORMAT = 1
MAX_BYTES = 2**31
"""What a model may unpack to. Training never makes one a tenth as large."""

_FRONT = struct.Struct("<8sI32s")
_SIZE = struct.Struct("<I")
_TYPES = ("|u1", "<i4", "<f2", "<f4", "<f8")
_TEXT_ARRAYS = ("bias", "weights", "lengths", "piece_weights", "piece_lengths", "frequencies")

Arrays = dict[str, NDArray[Any]]


def encode(model: LinearModel) -> bytes:
    weights, arrays = _take_apart(model.trained)
    if (adjustment := model.adjustment) is not None:
        arrays |= {
            "new_words": _from_strings(adjustment.words),
            "new_pairs": adjustment.pairs.astype(np.int32),
            "changed_terms": adjustment.terms.astype(np.int32),
            "changes": adjustment.changes,
        }
    arrays["corrections"] = _from_strings(
        [text for one in model.corrections for text in asdict(one).values()]
    )
    blobs = {name: _pack(array) for name, array in arrays.items()}
    listing = [(name, array.dtype.str, array.shape, len(blobs[name])) for name, array in arrays.items()]
    header = {
        "labels": asdict(model.labelling),
        "verdict": asdict(model.thresholds),
        "about": model.about,
        "weights": weights,
        "arrays": listing,
    }
    packed = zstandard.compress(orjson.dumps(header))
    body = b"".join([_SIZE.pack(len(packed)), packed, *blobs.values()])
    return _FRONT.pack(MAGIC, FORMAT, hashlib.sha256(body).digest()) + body


def decode(data: bytes, name: str) -> LinearModel:
    if not data.startswith(MAGIC):
        raise NewsclfError(f"{name} is not a newsclf model.")
    damaged = NewsclfError(
        f"{name} is damaged: it is cut short or altered. Restore a copy, or train it again."
    )
    try:
        _, version, checksum = _FRONT.unpack_from(data)
        if version > FORMAT:
            raise NewsclfError(f"{name} has model format {version}, which needs a newer newsclf.")
        body = memoryview(data)[_FRONT.size :]
        if version != FORMAT or hashlib.sha256(body).digest() != checksum:
            raise damaged
        return _put_together(*_read_body(body))
    except (struct.error, zstandard.ZstdError, ValueError, LookupError, TypeError):
        raise damaged from None


def _read_body(body: memoryview) -> tuple[dict[str, Any], Arrays]:
    at = _SIZE.size + _SIZE.unpack_from(body)[0]
    header = orjson.loads(_unpack(body[_SIZE.size : at], MAX_BYTES // 32))
    arrays, room = {}, MAX_BYTES
    for name, kind, shape, size in header["arrays"]:
        item = np.dtype(_TYPES[_TYPES.index(kind)])
        planes = np.frombuffer(_unpack(body[at : at + size], room), np.uint8)
        arrays[name] = np.stack(list(planes.reshape(item.itemsize, -1)), axis=1).view(item).reshape(shape)
        at, room = at + size, room - len(planes)
    return header, arrays


def _pack(array: NDArray[Any]) -> bytes:
    """Numbers' high bytes are alike, so they compress well when they are stored together."""
    return zstandard.compress(np.ascontiguousarray(array).reshape(-1, 1).view(np.uint8).T.tobytes())


def _unpack(packed: memoryview, most_bytes: int) -> bytes:
    if not 0 <= zstandard.frame_content_size(packed) <= most_bytes:
        raise ValueError("too large")
    return zstandard.decompress(packed)


def _from_strings(strings: list[str]) -> NDArray[np.uint8]:
    """End each string with a NUL. One within a text is a space to the word cutter."""
    joined = "".join([string.replace("\0", " ") + "\0" for string in strings])
    return np.frombuffer(joined.encode("utf-8", "surrogatepass"), np.uint8)


def _to_strings(array: NDArray[np.uint8]) -> list[str]:
    return str(array.data, "utf-8", "surrogatepass").split("\0")[:-1]


def _take_apart(weights: Weights) -> tuple[dict[str, Any], Arrays]:
    if isinstance(weights, TableWeights):
        details = {
            "kind": "table",
            "columns": [asdict(column) for column in weights.columns],
            "named": weights.named,
            "label_column": weights.label_column,
        }
        return details, {"bias": weights.bias, "weights": weights.weights}
    vocabulary = weights.vocabulary
    return {"kind": "text", "base": weights.base, "plain": weights.plain}, {
        "words": _from_strings(vocabulary.words),
        "pairs": vocabulary.pairs.T,
        "pieces": _from_strings(vocabulary.pieces),
        **{name: getattr(weights, name) for name in _TEXT_ARRAYS},
    }


def _put_together(header: dict[str, Any], arrays: Arrays) -> LinearModel:
    details = header["weights"]
    weights: Weights
    if details["kind"] == "table":
        columns = tuple(Column(**column) for column in details["columns"])
        label_column = tuple(details["label_column"])
        weights = TableWeights(columns, arrays["bias"], arrays["weights"], details["named"], label_column)
    else:
        vocabulary = Vocabulary(
            _to_strings(arrays["words"]), arrays["pairs"].T, _to_strings(arrays["pieces"])
        )
        tables = {name: arrays[name] for name in _TEXT_ARRAYS}
        weights = TextWeights(vocabulary, base=details["base"], plain=details["plain"], **tables)
    adjustment = None
    if "changes" in arrays:
        words = _to_strings(arrays["new_words"])
        adjustment = Adjustment(words, arrays["new_pairs"], arrays["changed_terms"], arrays["changes"])
    strings = _to_strings(arrays["corrections"])
    corrections = tuple(Correction(*strings[start : start + 5]) for start in range(0, len(strings), 5))
    labels = Labels(tuple(header["labels"]["names"]), header["labels"]["one_against_rest"])
    return LinearModel(
        labels, weights, Thresholds(**header["verdict"]), header["about"], corrections, adjustment
    )
