"""A model file that was altered and given a valid checksum is refused in one line, or else it works."""

import copy
import hashlib
import json
import struct
from pathlib import Path

import numpy as np
import pytest
import zstandard
from conftest import run

import newsclf
from newsclf.assessment.inspection import describe
from newsclf.core.document import Documents
from newsclf.storage.modelfile import decode, encode

OLD = Path(__file__).parents[1] / "formats/1"
TEXTS = ["a late goal", "bank rates 银行", "unheardof w0rds"]
NONSENSE = [None, "x", -1, 10**30, [], {}]


def opened(data):
    """Give a file's header, and its arrays' compressed bytes."""
    size = struct.unpack_from("<I", data, 44)[0]
    header, at, blobs = json.loads(zstandard.decompress(data[48 : 48 + size])), 48 + size, []
    for *_, length in header["arrays"]:
        blobs.append(data[at : (at := at + length)])
    return header, blobs


def signed(data, header, blobs):
    packed = zstandard.compress(json.dumps(header).encode())
    body = struct.pack("<I", len(packed)) + packed + b"".join(blobs)
    return data[:12] + hashlib.sha256(body).digest() + body


def places_in(value, path=()):
    children = (
        value.items() if isinstance(value, dict) else enumerate(value[:2]) if isinstance(value, list) else ()
    )
    for key, child in children:
        yield *path, key
        yield from places_in(child, (*path, key))


def with_altered_headers(data):
    header, blobs = opened(data)
    for *parents, key in places_in(header):
        for nonsense in [*NONSENSE, ...]:
            holder = altered = copy.deepcopy(header)
            for parent in parents:
                holder = holder[parent]
            holder[key] = nonsense
            if nonsense is ...:
                del holder[key]
            yield signed(data, altered, blobs)


def with_altered_arrays(data):
    header, blobs = opened(data)
    for place, (name, kind, shape, _) in enumerate(header["arrays"]):
        count, width = int(np.prod(shape)), np.dtype(kind).itemsize
        planes = np.frombuffer(zstandard.decompress(blobs[place]).ljust(count * width, b"\0"), np.uint8)
        array = planes.reshape(width, count).T.copy().view(kind).reshape(shape)
        extremes = [np.nan, np.inf] if array.dtype.kind == "f" else [np.iinfo(kind).max, np.iinfo(kind).min]
        shapes = [array[:-1], array[..., :-1], array[None], array.ravel(), array.astype(np.float32)]
        for other in [*shapes, *(np.full_like(array, extreme) for extreme in extremes)]:
            blob = zstandard.compress(np.ascontiguousarray(other).reshape(-1, 1).view(np.uint8).T.tobytes())
            altered = copy.deepcopy(header)
            altered["arrays"][place] = [name, other.dtype.str, other.shape, len(blob)]
            yield signed(data, altered, [*blobs[:place], blob, *blobs[place + 1 :]])


def use(model):
    description = describe(model)
    if description["kind"] == "table":
        model.judge(Documents([""], rows=[["1"] * len(model.trained.columns)]))
    else:
        assert len(model.classify_many(TEXTS)) == len(TEXTS)


@pytest.mark.parametrize(
    ("name", "version"), [("corrected", 1), ("corrected", 2), ("table", 2), ("three-labels", 2)]
)
def test_whatever_is_altered_the_model_is_refused_or_works(name, version):
    data = (OLD / f"{name}.model").read_bytes()
    data = data if version == 1 else encode(decode(data, name))
    refused = 0
    for altered in [*with_altered_headers(data), *with_altered_arrays(data)]:
        try:
            model = decode(altered, name)
        except newsclf.NewsclfError:
            refused += 1
        else:
            use(model)
    assert refused > 100


@pytest.mark.parametrize("version", [1, 2])
def test_a_threshold_of_null_is_refused_in_one_line(version, tmp_path):
    data = (OLD / "text.model").read_bytes()
    data = data if version == 1 else encode(decode(data, "text"))
    header, blobs = opened(data)
    (header["verdict"] if version == 1 else header["model"]["thresholds"])["threshold"] = None
    (tmp_path / "bad.model").write_bytes(signed(data, header, blobs))
    (line,) = run("classify", "-m", tmp_path / "bad.model", "--text", "goal", status=1).stderr.splitlines()
    assert "bad.model is damaged" in line
