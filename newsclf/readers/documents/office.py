"""Word and OpenDocument text files, each of which is XML in a zip archive."""

import io
import re
from collections.abc import Iterator
from functools import partial
from xml.etree import ElementTree
from zipfile import ZipFile

from newsclf.core.document import Documents
from newsclf.readers.documents.records import parsed_apart, records
from newsclf.readers.limits import MAX_RECORD_BYTES, Unreadable, too_large
from newsclf.readers.options import ReadOptions

_WORD_PART = re.compile(r"word/(?:document\d*|footnotes|endnotes)\.xml")
# Elements go by their names alone, as Word's Strict files have another namespace.
_SPACING = dict.fromkeys(("p", "h", "br", "cr", "line-break"), "\n") | {"tab": " ", "s": " "}
_WORD_SIGNS = _SPACING | {"noBreakHyphen": "-"}
_WORD_UNSEEN = {"Fallback", "del", "moveFrom", "rt"}  # A fallback repeats a text box.
_ODT_UNSEEN = {"tracked-changes", "annotation", "note-citation", "binary-data", "desc", "ruby-text"}


def _parse_word(data: bytes, path: str, options: ReadOptions) -> Iterator[Documents]:
    with ZipFile(io.BytesIO(data)) as archive:
        names = sorted(filter(_WORD_PART.fullmatch, archive.namelist())) or ["word/document.xml"]
        text = "".join(piece for name in names for piece in _word_text(_part(archive, name)))
    yield records([_tidied(text)], [path], options.keep)


def _parse_odt(data: bytes, path: str, options: ReadOptions) -> Iterator[Documents]:
    with ZipFile(io.BytesIO(data)) as archive:
        try:
            bodies = _part(archive, "content.xml").iterfind("{*}body")
        except (KeyError, ElementTree.ParseError):
            if b"encryption-data" in _read(archive, "META-INF/manifest.xml"):
                raise Unreadable("an encrypted ODT file; save a copy without its password") from None
            raise
    yield records(
        [_tidied("".join(piece for body in bodies for piece in _odt_text(body)))], [path], options.keep
    )


def _read(archive: ZipFile, name: str) -> bytes:
    if (size := archive.getinfo(name).file_size) > MAX_RECORD_BYTES:
        raise too_large()
    return archive.open(name).read(size + 1)  # Fails if that size is understated.


def _part(archive: ZipFile, name: str) -> ElementTree.Element:
    return ElementTree.fromstring(_read(archive, name))


def _word_text(parent: ElementTree.Element) -> Iterator[str]:
    for element in parent:
        name = element.tag.rpartition("}")[2]
        if name == "t":
            yield element.text or ""
        elif not (name.endswith("Pr") or name in _WORD_UNSEEN):  # Properties are most of a file.
            if name in _WORD_SIGNS:
                yield _WORD_SIGNS[name]
            yield from _word_text(element)
            if name == "p":
                yield "\n"


def _odt_text(parent: ElementTree.Element) -> Iterator[str]:
    yield parent.text or ""
    for element in parent:
        name = element.tag.rpartition("}")[2]
        if name not in _ODT_UNSEEN:
            yield _SPACING.get(name, "")
            yield from _odt_text(element)
            yield _SPACING.get(name, "")
        yield element.tail or ""


def _tidied(text: str) -> str:
    return "\n".join(map(" ".join, filter(None, map(str.split, text.split("\n")))))


read_word = partial(parsed_apart, "a Word file", _parse_word)
read_odt = partial(parsed_apart, "an ODT file", _parse_odt)
