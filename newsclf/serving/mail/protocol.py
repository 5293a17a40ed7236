"""The wire format of SpamAssassin's spamd: reading a request, and writing a reply."""

import asyncio
import re
import zlib
from enum import IntEnum
from typing import IO, NamedTuple

from newsclf.core.errors import NewsclfError
from newsclf.readers.limits import MAX_RECORD_BYTES, too_large

_REQUEST_LINE = re.compile(
    r"(CHECK|SYMBOLS|REPORT|REPORT_IFSPAM|PROCESS|HEADERS|PING|SKIP|TELL) SPAMC/1\.(\d{1,3})"
)
_LENGTH = re.compile(r"\d{1,18}")
_MAX_HEADERS = 50
CHUNK_BYTES = 64 << 10


class Status(IntEnum):
    """From sysexits.h."""

    EX_DATAERR = 65
    EX_UNAVAILABLE = 69
    EX_SOFTWARE = 70
    EX_PROTOCOL = 76


class Refusal(NewsclfError):
    def __init__(self, cause: str, status: Status = Status.EX_PROTOCOL) -> None:
        super().__init__(cause)
        self.status = status

    def reply(self) -> bytes:
        """One line. After a blank one, spamc would take a refusal to learn for "already learned"."""
        return f"SPAMD/1.1 {self.status.value} {self.status.name} {self}\r\n".encode()


class SpamdRequest(NamedTuple):
    verb: str
    minor_version: int
    headers: dict[str, str]
    """Names and values in lower case."""
    body: IO[bytes]
    size: int

    def message(self) -> bytes:
        self.body.seek(0)
        if "compress" not in self.headers:
            return self.body.read()
        inflater = zlib.decompressobj()
        try:
            message = inflater.decompress(self.body.read(), MAX_RECORD_BYTES + 1)
        except zlib.error:
            raise Refusal("the body is not zlib data") from None
        _check_size(len(message))
        if not inflater.eof:
            raise Refusal("the zlib data is cut short")
        return message


async def read_request(reader: asyncio.StreamReader, body: IO[bytes]) -> SpamdRequest:
    """The message goes into `body`, so that no client holds memory while it sends or waits."""
    first = _REQUEST_LINE.fullmatch(await _line(reader))
    if not first:
        raise Refusal("not a spamc request")
    verb, headers, size = first[1], {}, 0
    if verb not in ("PING", "SKIP"):
        headers = await _headers(reader)
        size = await _copy(reader, headers.get("content-length"), body)
    return SpamdRequest(verb, int(first[2]), headers, body, size)


def reply(headers: list[str], body: bytes | None = None) -> bytes:
    length = [] if body is None else [f"Content-length: {len(body)}"]
    return "\r\n".join(["SPAMD/1.1 0 EX_OK", *headers, *length, "", ""]).encode() + (body or b"")


async def _line(reader: asyncio.StreamReader) -> str:
    try:
        return (await reader.readuntil()).decode("latin-1").strip()
    except asyncio.LimitOverrunError:
        raise Refusal("a line is too long") from None
    except asyncio.IncompleteReadError:
        raise Refusal("the request is cut short") from None


async def _headers(reader: asyncio.StreamReader) -> dict[str, str]:
    headers: dict[str, str] = {}
    for _ in range(_MAX_HEADERS):
        if not (line := await _line(reader)):
            return headers
        name, colon, value = line.lower().partition(":")
        if not colon:
            raise Refusal("a header has no colon")
        headers[name.strip()] = value.strip()
    raise Refusal("too many headers")


async def _copy(reader: asyncio.StreamReader, length: str | None, body: IO[bytes]) -> int:
    """The oldest clients give no length, and just close their side."""
    if length is not None and not _LENGTH.fullmatch(length):
        raise Refusal("Content-length is not a number")
    _check_size(int(length or 0))
    size, wanted = 0, int(length or MAX_RECORD_BYTES + 1)
    while size < wanted and (chunk := await reader.read(min(wanted - size, CHUNK_BYTES))):
        size += body.write(chunk)
    _check_size(size)
    if length and size < wanted:
        raise Refusal("the body is shorter than its Content-length")
    return size


def _check_size(size: int) -> None:
    if size > MAX_RECORD_BYTES:
        raise Refusal(str(too_large()), Status.EX_DATAERR)
