"""A file, a pipe or a compressed file as a stream of blocks, so that memory stays flat."""

import codecs
import io
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from importlib import import_module
from itertools import chain
from typing import TYPE_CHECKING, cast

from newsclf.readers.decoding import as_utf8, known_encoding
from newsclf.readers.limits import MAX_EXPANSION, MAX_RECORD_BYTES, Unreadable, too_large
from newsclf.readers.partition import PARTITION_BYTES

if TYPE_CHECKING:
    from zipfile import ZipExtFile

COMPRESSED = (".gz", ".bz2", ".xz", ".zip")
_DECOMPRESSORS = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\xfd7zXZ": "lzma"}
_BLOCK_LINES = 50_000
_PIPE_PATIENCE = 0.05  # Seconds.


def suffix_of(path: str) -> str:
    """The extension that tells the format: `.csv` for `a.CSV.gz`, or for a zip archive of one CSV file."""
    name = path.rpartition(os.sep)[2].lower()
    if name.endswith(".zip"):
        with ExitStack() as stack:
            name = _zip_member(path, stack).name.lower()
    elif name.endswith(COMPRESSED):
        name = name.rpartition(".")[0]
    return name[name.rfind(".") :] if "." in name else ""


def read_chunks(path: str) -> Iterator[bytes]:
    """The bytes of a file or of `-`, decompressed, about a partition at a time."""
    try:
        if path == "-":
            yield from _decompress(_gather(cast(io.BufferedReader, sys.stdin.buffer)))
        elif path.lower().endswith(".zip"):
            with ExitStack() as stack:
                yield from _expand(_zip_member(path, stack), partial(os.path.getsize, path))
        else:
            with io.FileIO(path) as file:  # A buffer would cost more than reading a small file does.
                chunks = _gather(file)
                yield from _decompress(chunks) if path.lower().endswith(COMPRESSED) else chunks
    except OSError as error:
        raise Unreadable(describe(error)) from error


def describe(error: OSError) -> str:
    return f"unreadable: {(error.strerror or str(error)).lower()}"


def peek(chunks: Iterator[bytes], least: int = 1) -> tuple[bytes, Iterator[bytes]]:
    """The first chunk, of at least this size if there is as much, and the stream with that put back."""
    head = b""
    while len(head) < least and (chunk := next(chunks, None)) is not None:
        head += chunk
    return head, chain([head], chunks)


def read_all(chunks: Iterable[bytes], limit: int = MAX_RECORD_BYTES) -> bytes:
    parts, size = [], 0
    for chunk in chunks:
        parts.append(chunk)
        size += len(chunk)
        if size > limit:
            raise too_large()
    return b"".join(parts)


def text_blocks(chunks: Iterator[bytes], encoding: str | None) -> Iterator[bytes]:
    """Blocks of whole lines, in UTF-8 without a byte-order mark, with every line ending in LF."""
    head, chunks = peek(chunks)
    if encoding := known_encoding(head, encoding):
        chunks = (text.encode(errors="replace") for text in codecs.iterdecode(chunks, encoding, "replace"))
    try:
        head, chunks = peek(chunks)
        head = next(chunks).removeprefix(codecs.BOM_UTF8)
        # A lone CR is part of its line, except in a file from an old Mac.
        if b"\r" in head and head.count(b"\r", 0, -1) > 10 * head.count(b"\n"):
            head, chunks = head.replace(b"\r", b"\n"), (chunk.replace(b"\r", b"\n") for chunk in chunks)
        for block in as_utf8(whole_records(chain([head], chunks), lambda data: data.rfind(b"\n") + 1)):
            lines = block.replace(b"\r\n", b"\n") if b"\r" in block else block
            yield from _halved(lines if lines.endswith(b"\n") else lines + b"\n")
    except UnicodeError as error:
        raise Unreadable(f"not {encoding}: {error}") from error


def whole_records(chunks: Iterable[bytes], boundary: Callable[[bytes], int]) -> Iterator[bytes]:
    """Blocks of whole records. `boundary` says where the last whole record in some data ends."""
    rest = b""
    for chunk in chunks:
        rest += chunk
        if end := boundary(rest):
            yield rest[:end]
            rest = rest[end:]
        if len(rest) > MAX_RECORD_BYTES:
            raise Unreadable(f"{too_large()}; the rest of the file was not read")
    if rest:
        yield rest


def numbered(blocks: Iterable[bytes]) -> Iterator[tuple[int, bytes]]:
    """Each block after the number of its first line."""
    line = 1
    for block in blocks:
        yield line, block
        line += block.count(b"\n")


def _halved(block: bytes) -> Iterator[bytes]:
    """A record costs far more memory than a short line does, so a block of those is cut smaller."""
    if block.count(b"\n") <= _BLOCK_LINES:
        yield block
    else:
        middle = block.rfind(b"\n", 0, len(block) // 2) + 1 or block.find(b"\n") + 1
        yield from _halved(block[:middle])
        yield from _halved(block[middle:])


def _gather(file: io.BufferedReader | io.FileIO) -> Iterator[bytes]:
    """Full chunks, except that a pipe which falls quiet hands over what it has."""
    if file.seekable() or os.name != "posix":
        yield from iter(partial(file.read, PARTITION_BYTES), b"")
        return
    from select import select

    read = file.read if isinstance(file, io.FileIO) else file.read1
    while chunk := read(PARTITION_BYTES):
        # A pipe holds 64 KB. Counting reads also bounds a trickle's wait.
        for _ in range(PARTITION_BYTES >> 16):
            if len(chunk) < PARTITION_BYTES and select([file], [], [], _PIPE_PATIENCE)[0]:
                chunk += read(PARTITION_BYTES)
            else:
                break
        yield chunk


class _Replay(io.RawIOBase):
    """Chunks as a file that counts what is read: a pipe has no size to hold its expansion against."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self.chunks, self.current, self.consumed = chunks, io.BytesIO(), 0

    def read(self, size: int = -1) -> bytes:
        data = self.current.read(size)
        while len(data) < size and (chunk := next(self.chunks, b"")):
            self.current = io.BytesIO(chunk)
            data += self.current.read(size - len(data))
        self.consumed += len(data)
        return data


def _decompress(chunks: Iterator[bytes]) -> Iterator[bytes]:
    head, chunks = peek(chunks)
    for signature, module in _DECOMPRESSORS.items():
        if head.startswith(signature):
            packed = _Replay(chunks)
            return _expand(import_module(module).open(packed), lambda: packed.consumed)  # noqa: B023
    return chunks


def _expand(file: io.BufferedIOBase, packed_size: Callable[[], int]) -> Iterator[bytes]:
    size = 0
    while True:
        try:
            chunk = file.read(PARTITION_BYTES)
        except Exception as error:  # Each decompressor has error classes of its own.
            raise Unreadable(f"damaged compressed file: {error}") from error
        if not chunk:
            return
        size += len(chunk)
        if size > max(8 * PARTITION_BYTES, MAX_EXPANSION * packed_size()):
            raise Unreadable(f"too large: expands over {MAX_EXPANSION} times; decompress it first")
        yield chunk


def _zip_member(path: str, stack: ExitStack) -> "ZipExtFile":
    import zipfile

    try:
        archive = stack.enter_context(zipfile.ZipFile(path))
        names = [name for name in archive.namelist() if not name.endswith("/") and "/." not in f"/{name}"]
        if len(names) != 1:
            raise Unreadable("an archive of several files; unpack it first")
        return cast(zipfile.ZipExtFile, stack.enter_context(archive.open(names[0])))
    except (zipfile.BadZipFile, OSError, RuntimeError) as error:
        raise Unreadable(f"unreadable zip archive: {error}") from error
