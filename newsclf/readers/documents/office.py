"""Word and OpenDocument text files, each of which is XML in a zip archive."""

import io
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element, ParseError, fromstring
from zipfile import ZipFile

from newsclf.core.document import Documents
from newsclf.readers.decoding import tidy_lines
from newsclf.readers.documents.records import records
from newsclf.readers.limits import MAX_RECORD_BYTES, Unreadable, too_large
from newsclf.readers.options import ReadOptions

_WORD_PART = re.compile(r"word/(?:document\d*|footnotes|endnotes)\.xml")
# Elements go by their names alone, as Word's Strict files have another namespace.
_SPACING = dict.fromkeys(("p", "h", "br", "cr", "line-break"), "\n") | {"tab": " ", "s": " "}
_WORD_SIGNS = _SPACING | {"noBreakHyphen": "-"}
_WORD_SKIPPED = {"Fallback", "del", "moveFrom", "rt"}  # A fallback repeats a text box.
_ODT_SKIPPED = {"tracked-changes", "annotation", "note-citation", "binary-data", "desc", "ruby-text"}


def parse_word(data: bytes, path: str, options: ReadOptions) -> Documents:
    with ZipFile(io.BytesIO(data)) as archive:
        names = sorted(filter(_WORD_PART.fullmatch, archive.namelist())) or ["word/document.xml"]
        parts = [fromstring(_read(archive, name)) for name in names]
        hiding = _inherited(
            (_attribute(style, "styleId"), _value(style, "{*}basedOn"), _word_hides(style))
            for style in _styles(archive, "word/styles.xml", b"vanish", "{*}style")
        )
    hidden = {name for name, hides in hiding.items() if hides}
    text = "".join(piece for part in parts for piece in _word_text(part, hidden))
    is_partial = parts[0].find(".//{*}altChunk") is not None
    doubt = "another file is embedded in its text; open it in Word, and save it again" if is_partial else ""
    return records(["\n".join(tidy_lines(text))], [path], options.keep).doubted(doubt)


def parse_odt(data: bytes, path: str, options: ReadOptions) -> Documents:
    with ZipFile(io.BytesIO(data)) as archive:
        try:
            content = fromstring(_read(archive, "content.xml"))
        except (KeyError, ParseError):
            if b"encryption-data" in _read(archive, "META-INF/manifest.xml"):
                raise Unreadable("an encrypted ODT file; save a copy without its password") from None
            raise
        named = _styles(archive, "styles.xml", b':display="', "{*}styles/*")
    hiding = _inherited(
        (_odt_style(style, "name"), _odt_style(style, "parent-style-name"), _odt_hides(style))
        for style in (*named, *content.iterfind("{*}automatic-styles/*"))
    )
    text = "".join(piece for body in content.iterfind("{*}body") for piece in _odt_text(body, hiding))
    return records(["\n".join(tidy_lines(text))], [path], options.keep)


def _read(archive: ZipFile, name: str) -> bytes:
    if (size := archive.getinfo(name).file_size) > MAX_RECORD_BYTES:
        raise too_large()
    return archive.open(name).read(size + 1)  # Fails if that size is understated.


def _attribute(element: Element, name: str) -> str:
    return next((value for key, value in element.items() if key.endswith(f"}}{name}")), "")


def _value(parent: Element, path: str) -> str:
    return "" if (element := parent.find(path)) is None else _attribute(element, "val")


def _styles(archive: ZipFile, name: str, hiding: bytes, path: str) -> list[Element]:
    """A file's styles often outweigh its text, so they are parsed only if one may hide or show something."""
    data = _read(archive, name) if name in archive.namelist() else b""
    return fromstring(data).findall(path) if hiding in data else []


def _inherited(styles: Iterable[tuple[str, str, bool | None]]) -> dict[str, bool]:
    """Each style has a name, a parent, and whether it hides text: None, if that is up to the parent."""
    children, settled = defaultdict[str, list[str]](list), list[tuple[str, bool]]()
    for name, parent, hides in styles:
        if hides is None:
            children[parent].append(name)
        elif name:
            settled.append((name, hides))
    for name, hides in settled:
        settled.extend((child, hides) for child in children.pop(name, ()) if child)
    return dict(settled)


def _odt_style(element: Element, attribute: str, family: str = "") -> str:
    """A style's name is unique only within its family."""
    name = _attribute(element, attribute)
    return name and f"{family or _attribute(element, 'family')} {name}"


def _word_hides(run_or_style: Element) -> bool | None:
    flag = run_or_style.find("{*}rPr/{*}vanish")
    return None if flag is None else _attribute(flag, "val") not in ("0", "false", "off")


def _odt_hides(style: Element) -> bool | None:
    displays = (_attribute(own, "display") for own in style.iterfind("{*}text-properties"))
    return next((display == "none" for display in displays if display), None)


def _is_hidden(run: Element, hidden: set[str], by_paragraph: bool) -> bool:
    """A run's own setting decides. Without one, its style toggles its paragraph's."""
    if (own := _word_hides(run)) is not None:
        return own
    return bool(hidden) and (_value(run, "{*}rPr/{*}rStyle") in hidden) != by_paragraph


def _word_text(parent: Element, hidden: set[str], by_paragraph: bool = False) -> Iterator[str]:
    for element in parent:
        name = element.tag.rpartition("}")[2]
        if name == "t":
            yield element.text or ""
        elif name == "p":
            yield "\n"
            yield from _word_text(element, hidden, _value(element, "{*}pPr/{*}pStyle") in hidden)
            yield "\n"
        elif name.endswith("Pr") or name in _WORD_SKIPPED:  # Properties are most of a file.
            continue
        elif not (name == "r" and _is_hidden(element, hidden, by_paragraph)):
            if name in _WORD_SIGNS:
                yield _WORD_SIGNS[name]
            yield from _word_text(element, hidden, by_paragraph)


def _odt_text(parent: Element, hiding: dict[str, bool], hidden: bool = False) -> Iterator[str]:
    yield "" if hidden else parent.text or ""
    for element in parent:
        name = element.tag.rpartition("}")[2]
        if not (
            name in _ODT_SKIPPED or _attribute(element, "display") == "none" or (hidden and name == "note")
        ):
            style = _odt_style(element, "style-name", "paragraph" if name in ("p", "h") else "text")
            spacing = "" if hidden else _SPACING.get(name, "")
            yield spacing
            yield from _odt_text(element, hiding, hiding.get(style, hidden))
            yield spacing
        yield "" if hidden else element.tail or ""
