"""Compressed streams, told by their first bytes and held to a limit as they expand."""

import io
import re
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from typing import IO

from newsclf.readers.limits import Unreadable, check_expansion
from newsclf.readers.partition import PARTITION_BYTES

COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
_COMPRESSION = re.compile(  # Each group is named for its module.
    rb"(?P<gzip>\x1f\x8b)|(?P<bz2>BZh[1-9](?:1AY|\x17rE))|(?P<lzma>\xfd7zXZ)|(?P<zstandard>\x28\xb5\x2f\xfd)"
)


class ChunkFile(io.RawIOBase):
    """Chunks as a file that counts what is read: a pipe has no size to hold its expansion against."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self.chunks, self.current, self.consumed = chunks, io.BytesIO(), 0

    def read(self, size: int = -1) -> bytes:
        data = bytearray(self.current.read(size))
        while len(data) < size and (chunk := next(self.chunks, b"")):
            self.current = io.BytesIO(chunk)
            data += self.current.read(size - len(data))
        self.consumed += len(data)
        return bytes(data)


def decompressed(head: bytes, chunks: Iterator[bytes]) -> Iterator[bytes] | None:
    """What is inside a stream that starts as a compressed one does. Dovecot's have no extension."""
    if not (found := _COMPRESSION.match(head)):
        return None
    packed = ChunkFile(chunks)
    if found.lastgroup == "zstandard":
        return _expand(ChunkFile(_zstandard_pieces(packed)), packed)
    return _expand(import_module(str(found.lastgroup)).open(packed), packed)


def unpacked(file: IO[bytes] | io.RawIOBase) -> Iterator[bytes]:
    """The chunks that a decompressor gives."""
    try:
        yield from iter(partial(file.read, PARTITION_BYTES), b"")
    except Unreadable:
        raise
    except Exception as error:  # Each decompressor has error classes of its own.
        raise Unreadable(f"damaged compressed file: {error}; get a new copy") from error


def _expand(file: IO[bytes] | io.RawIOBase, packed: ChunkFile) -> Iterator[bytes]:
    size = 0
    for chunk in unpacked(file):
        size += len(chunk)
        check_expansion(size, packed.consumed)
        yield chunk


def _zstandard_pieces(packed: ChunkFile) -> Iterator[bytes]:
    """The library's own reader takes a file that is cut short for a whole one."""
    from zstandard import ZstdDecompressor

    frame = ZstdDecompressor().decompressobj()
    while data := packed.read(1024):  # No more, as it may expand 30,000 times.
        while data:
            frame = ZstdDecompressor().decompressobj() if frame.eof else frame
            yield from filter(None, [frame.decompress(data)])
            data = frame.unused_data
    if not frame.eof:
        raise EOFError("it is cut short")
