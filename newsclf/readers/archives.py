"""Zip and tar archives, as folders. Nothing is unpacked to disk."""

import io
import re
import stat
import tarfile
import zipfile
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from operator import attrgetter
from typing import IO, cast

from newsclf.readers.compression import ChunkFile, unpacked
from newsclf.readers.decoding import names_encoding
from newsclf.readers.files import File, OpenFile
from newsclf.readers.folders import is_visible
from newsclf.readers.formats import TAR, ZIP, Format, open_file
from newsclf.readers.limits import MAX_ARCHIVE_DEPTH, MAX_MEMBERS, Unreadable, check_expansion
from newsclf.readers.options import ReadOptions
from newsclf.readers.partition import PARTITION_BYTES
from newsclf.readers.streams import Rewindable

_IN_MAILDIR = re.compile(r"(?:^|/)(?:cur|new)/\d{9,}[._][^/]*$")
_UTF8_NAMES, _ENCRYPTED = 1 << 11, 1  # Flags of a zip archive's member.
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, OSError, EOFError, ValueError, RuntimeError, RecursionError)


@dataclass
class _Totals:
    """What an archive has yielded, with the archives inside it."""

    packed: int
    members: int = 0
    unpacked: int = 0

    def add(self, members: int, size: int) -> None:
        self.members += members
        self.unpacked += size
        if self.members > MAX_MEMBERS:
            raise Unreadable(f"too large: over {MAX_MEMBERS:,} files in an archive; unpack it first")
        check_expansion(self.unpacked, self.packed)


def members(
    format_: Format, opened: OpenFile, totals: _Totals | None = None, depth: int = 1
) -> Iterator[File]:
    """The files in an archive. Each must be read before the next is asked for."""
    archive = opened.file
    try:
        if depth > MAX_ARCHIVE_DEPTH:
            raise Unreadable(f"archives nested more than {MAX_ARCHIVE_DEPTH} deep; unpack them first")
        totals = totals or _Totals(archive.size)
        for file in _zipped(opened, totals) if format_ is ZIP else _tarred(opened, totals):
            yield from _opened(file, opened.options, totals, depth)
    except Unreadable as problem:
        yield archive._replace(problem=str(problem), content=())
    except _DAMAGE as error:
        yield archive._replace(problem=f"damaged archive: {error}; get a new copy", content=())


def _opened(file: File, options: ReadOptions, totals: _Totals, depth: int) -> Iterator[File]:
    """A member, read at once if it is small; or its own members."""
    file = file._replace(content=Rewindable(file.chunks())) if file.size > PARTITION_BYTES else file.loaded()
    try:
        format_, opened = open_file(file, options)
    except Unreadable as problem:
        yield file._replace(problem=str(problem), content=())
    else:
        yield from members(format_, opened, totals, depth + 1) if format_ in (ZIP, TAR) else [file]


def _zipped(opened: OpenFile, totals: _Totals) -> Iterator[File]:
    whole = opened.seekable()
    totals.packed = max(totals.packed, 0 if isinstance(whole, str) or opened.file.archive else len(whole))
    with zipfile.ZipFile(whole if isinstance(whole, str) else io.BytesIO(whole)) as archive:
        entries = archive.infolist()
        totals.add(len(entries), sum(map(attrgetter("file_size"), entries)))
        named = zip(_zip_names(entries, opened.options.encoding), entries, strict=True)
        listed = [(name, entry) for name, entry in named if _is_file(entry) and _is_document(name)]
        for name, entry in sorted(listed, key=lambda pair: pair[0].split("/")):
            file = _member(opened.file, name, entry.file_size, _zip_chunks(archive, entry))
            if len(listed) == 1:  # The archive is just that file, compressed.
                file = opened.file._replace(name=name, size=file.size, content=file.content)
            yield file


def _is_file(entry: zipfile.ZipInfo) -> bool:
    return not (entry.filename.endswith(("/", "\\")) or stat.S_ISLNK(entry.external_attr >> 16))


def _zip_names(entries: list[zipfile.ZipInfo], given: str | None) -> list[str]:
    """Windows writes names in its own code page, and macOS in UTF-8, without saying so."""
    names = [entry.filename for entry in entries]
    with suppress(UnicodeEncodeError):  # zipfile has found the true names in an extra field.
        unflagged = {
            i: name.encode("cp437") for i, name in enumerate(names) if not entries[i].flag_bits & _UTF8_NAMES
        }
        encoding = names_encoding([*unflagged.values()], given)
        names = [_name(unflagged[i], encoding) if i in unflagged else name for i, name in enumerate(names)]
    return [_relative(name.replace("\\", "/")) for name in names]


def _name(raw: bytes, encoding: str) -> str:
    """Bytes that can't be decoded are kept, as in the name of a file on disk, and can't become a label."""
    with suppress(UnicodeError):
        return raw.decode("ascii" if raw.isascii() else encoding)
    return raw.decode(errors="surrogateescape")


def _zip_chunks(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Iterator[bytes]:
    if entry.flag_bits & _ENCRYPTED:
        raise Unreadable("encrypted; unpack it with its password first")
    try:
        file = archive.open(entry)
    except _DAMAGE as error:
        raise Unreadable(f"not readable in its archive ({error}); unpack it first") from error
    with file:
        yield from unpacked(file)


def _tarred(opened: OpenFile, totals: _Totals) -> Iterator[File]:
    stream = ChunkFile(opened.chunks)
    with tarfile.open(fileobj=cast(IO[bytes], stream), mode="r|", encoding="utf-8") as archive:
        while entry := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]  # Or it would keep them all.
            # A pipe has no size, but its decompressor counts for itself.
            totals.packed = max(totals.packed, 0 if opened.file.archive else stream.consumed)
            totals.add(1, entry.size if opened.file.archive or entry.issparse() else 0)
            raw = entry.name.encode(errors="surrogateescape")
            name = _relative(_name(raw, names_encoding([raw], opened.options.encoding or "utf-8")))
            if not _is_document(name):
                continue
            if entry.isfile() and (file := archive.extractfile(entry)):
                yield _member(opened.file, name, entry.size, unpacked(file))
            elif entry.islnk():
                link = _member(opened.file, name, 0, iter(()))
                yield link._replace(problem=f"a hard link to {entry.linkname}; unpack the archive first")
        # tarfile stops without a word at a damaged header, and before a compressed file's checksum.
        if archive.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise EOFError("it breaks off")
    deque(opened.chunks, maxlen=0)


def _member(archive: File, name: str, size: int, chunks: Iterator[bytes]) -> File:
    return File(
        f"{archive.path}/{name}",
        size,
        in_maildir=_IN_MAILDIR.search(name) is not None,
        label=archive.label,
        archive=archive.archive or archive.path,
        content=chunks,
    )


def _relative(name: str) -> str:
    """Without the `/`, `.` and `..` that would lead elsewhere."""
    return "/".join(part for part in name.split("/") if part not in ("", ".", ".."))


def _is_document(name: str) -> bool:
    return bool(_IN_MAILDIR.search(name)) or all(map(is_visible, name.split("/")))
