"""A file or a pipe as a stream of blocks, so that memory stays flat."""

import codecs
import io
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import cast

from newsclf.readers.decoding import Recoder, known_encoding
from newsclf.readers.limits import MAX_RECORD_BYTES, Unreadable, too_large
from newsclf.readers.partition import PARTITION_BYTES

_BLOCK_LINES = 50_000
_PIPE_WAIT_SECONDS = 0.05


def read_chunks(path: str, size: int = 0) -> Iterator[bytes]:
    """The bytes of a file or of `-`, about a partition at a time. A small file of known size is one read."""
    try:
        if path == "-":
            yield from _chunks_of(cast(io.BufferedReader, sys.stdin.buffer))
        else:
            with io.FileIO(path) as file:  # A buffer would cost more than reading a small file does.
                if 0 < size < PARTITION_BYTES:
                    yield (start := file.read(size + 1))
                    if len(start) == size:
                        return
                yield from _chunks_of(file)
    except OSError as error:
        raise Unreadable(describe(error)) from error


class Rewindable:
    """Chunks that come only once, as a pipe's do. The start is kept, to be looked at before they are read."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._rest, self._start = chunks, list[bytes]()
        self._failure: Unreadable | None = None

    def __iter__(self) -> Iterator[bytes]:
        yield from self._start.copy()
        kept = sum(map(len, self._start))
        try:
            for chunk in self._rest:
                if kept <= 4 * PARTITION_BYTES:
                    self._start.append(chunk)
                    kept += len(chunk)
                yield chunk
        except Unreadable as failure:
            self._failure = failure
        if self._failure:
            raise self._failure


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
            raise too_large(limit)
    return b"".join(parts)


def text_blocks(chunks: Iterator[bytes], encoding: str | None, recode: Recoder) -> Iterator[bytes]:
    """Blocks of whole lines, in UTF-8 without a byte-order mark, with every line ending in LF."""
    head, chunks = peek(chunks)
    if encoding := known_encoding(head, encoding):
        chunks = (text.encode(errors="replace") for text in codecs.iterdecode(chunks, encoding, "replace"))
    try:
        head, chunks = peek(chunks)
        chunks = chain([next(chunks).removeprefix(codecs.BOM_UTF8)], chunks)
        if ends_lines_with_cr(head):
            chunks = (chunk.replace(b"\r", b"\n") for chunk in chunks)
        for block in map(recode, whole_lines(chunks)):
            yield from (part for part, _ in split_block(with_lf(block)))
    except UnicodeError as error:
        raise Unreadable(f"not {encoding}: {error}") from error


def ends_lines_with_cr(head: bytes) -> bool:
    """A lone CR is part of its line, except in a file from an old Mac, where quoted cells still hold LF."""
    if b"\r" not in head or head.count(b"\r", 0, -1) == head.count(b"\r\n"):
        return False
    unquoted = b"".join(head.split(b'"')[::2])
    margin = 1 if re.match(rb"[^\r\n]*\r(?!\n)", head) else 10
    return any(
        text.count(b"\r") - text.count(b"\r\n") > margin * text.count(b"\n") for text in (head, unquoted)
    )


def with_lf(block: bytes) -> bytes:
    lines = block.replace(b"\r\n", b"\n") if b"\r" in block else block
    return lines if lines.endswith(b"\n") else lines + b"\n"


def whole_lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    return whole_records(chunks, lambda data: data.rfind(b"\n") + 1)


def whole_records(
    chunks: Iterable[bytes], boundary: Callable[[bytes], int], marker: bytes = b"\n"
) -> Iterator[bytes]:
    """Blocks of whole records. `boundary` finds the end of the last in some data, which is at a `marker`."""
    parts, size = [], 0
    for chunk in chunks:
        parts.append(chunk)
        size += len(chunk)
        if PARTITION_BYTES < size <= MAX_RECORD_BYTES and marker not in chunk:
            continue  # Or a long record would be copied and searched again for each of its chunks.
        rest, parts = b"".join(parts), []
        if end := boundary(rest):
            yield rest[:end]
            rest = rest[end:]
        if len(rest) > MAX_RECORD_BYTES:
            raise Unreadable(f"{too_large()}; the rest of the file was not read")
        parts, size = [rest], len(rest)
    rest, parts = b"".join(parts), []
    if rest:
        yield rest


def numbered(blocks: Iterable[bytes]) -> Iterator[tuple[int, bytes]]:
    """Each block after the number of its first line."""
    line = 1
    for block in blocks:
        yield line, block
        line += _line_count(block)


def split_block(block: bytes) -> Iterator[tuple[bytes, int]]:
    """Parts, and how many lines each has: not too many, as a record costs more than a short line."""
    if (lines := _line_count(block)) <= _BLOCK_LINES:
        yield block, lines
    else:
        middle = block.rfind(b"\n", 0, len(block) // 2) + 1 or block.find(b"\n") + 1
        yield from split_block(block[:middle])
        yield from split_block(block[middle:])


def _line_count(block: bytes) -> int:
    import numpy as np  # It counts four times as fast as bytes do. A parser's helper process never needs it.

    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))


def _chunks_of(file: io.BufferedReader | io.FileIO) -> Iterator[bytes]:
    """Full chunks, except that a pipe which falls quiet hands over what it has."""
    if file.seekable() or os.name != "posix":
        yield from iter(partial(file.read, PARTITION_BYTES), b"")
        return
    from select import select

    read = file.read if isinstance(file, io.FileIO) else file.read1
    while chunk := read(PARTITION_BYTES):
        # A pipe holds 64 KB. Counting reads also bounds a trickle's wait.
        for _ in range(PARTITION_BYTES >> 16):
            if len(chunk) < PARTITION_BYTES and select([file], [], [], _PIPE_WAIT_SECONDS)[0]:
                chunk += read(PARTITION_BYTES)
            else:
                break
        yield chunk
