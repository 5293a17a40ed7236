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
from newsclf.readers.markup import tidy_lines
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
        parts = [_part(archive, name) for name in names]
    text = "".join(piece for part in parts for piece in _word_text(part))
    is_partial = parts[0].find(".//{*}altChunk") is not None
    doubt = "another file is embedded in its text; open it in Word, and save it again" if is_partial else ""
    yield records(["\n".join(tidy_lines(text))], [path], options.keep).doubted(doubt)


def _parse_odt(data: bytes, path: str, options: ReadOptions) -> Iterator[Documents]:
    with ZipFile(io.BytesIO(data)) as archive:
        try:
            content = _part(archive, "content.xml")
        except (KeyError, ElementTree.ParseError):
            if b"encryption-data" in _read(archive, "META-INF/manifest.xml"):
                raise Unreadable("an encrypted ODT file; save a copy without its password") from None
            raise
    styles = content.iterfind("{*}automatic-styles/*")
    hidden = {_attribute(style, "name") for style in styles if any(map(_is_undisplayed, style))}
    text = "".join(piece for body in content.iterfind("{*}body") for piece in _odt_text(body, hidden))
    yield records(["\n".join(tidy_lines(text))], [path], options.keep)


def _read(archive: ZipFile, name: str) -> bytes:
    if (size := archive.getinfo(name).file_size) > MAX_RECORD_BYTES:
        raise too_large()
    return archive.open(name).read(size + 1)  # Fails if that size is understated.


def _part(archive: ZipFile, name: str) -> ElementTree.Element:
    return ElementTree.fromstring(_read(archive, name))


def _attribute(element: ElementTree.Element, name: str) -> str:
    return next((value for key, value in element.items() if key.endswith(f"}}{name}")), "")


def _vanishes(run: ElementTree.Element) -> bool:
    flag = run.find("{*}rPr/{*}vanish")
    return flag is not None and _attribute(flag, "val") not in ("0", "false", "off")


def _is_undisplayed(element: ElementTree.Element) -> bool:
    return _attribute(element, "display") == "none"


def _word_text(parent: ElementTree.Element) -> Iterator[str]:
    for element in parent:
        name = element.tag.rpartition("}")[2]
        if name == "t":
            yield element.text or ""
        # Properties are most of a file.
        elif not (name.endswith("Pr") or name in _WORD_UNSEEN or (name == "r" and _vanishes(element))):
            if name in _WORD_SIGNS:
                yield _WORD_SIGNS[name]
            yield from _word_text(element)
            if name == "p":
                yield "\n"


def _odt_text(parent: ElementTree.Element, hidden: set[str]) -> Iterator[str]:
    yield parent.text or ""
    for element in parent:
        name = element.tag.rpartition("}")[2]
        if not (
            name in _ODT_UNSEEN or _is_undisplayed(element) or _attribute(element, "style-name") in hidden
        ):
            yield _SPACING.get(name, "")
            yield from _odt_text(element, hidden)
            yield _SPACING.get(name, "")
        yield element.tail or ""


read_word = partial(parsed_apart, "a Word file", _parse_word)
read_odt = partial(parsed_apart, "an ODT file", _parse_odt)
