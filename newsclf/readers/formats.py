"""Every format, and how a file's is told. To add one, write its module and list it here."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from pkgutil import resolve_name
from typing import Any

from newsclf.readers.compression import decompressed
from newsclf.readers.decoding import is_utf8
from newsclf.readers.documents.records import parse_isolated
from newsclf.readers.files import File, OpenFile
from newsclf.readers.limits import Unreadable
from newsclf.readers.mail.mailbox import is_mailbox, is_message
from newsclf.readers.options import ReadOptions
from newsclf.readers.partition import Partition
from newsclf.readers.streams import peek, read_all

_HEAD_BYTES = 4096
_resolve = cache(resolve_name)


@dataclass(frozen=True, eq=False)
class Format:
    name: str

    reader: str = ""
    """As `module:function` below this package, imported when a file needs it."""

    suffixes: tuple[str, ...] = ()

    signature: bytes = b""
    """A pattern for a file's first bytes, which overrules its name."""

    sniff: Callable[[bytes], object] | None = None
    """Whether some text is in this format, for a file whose name doesn't say."""

    options: tuple[str, ...] = ()
    """Those of `ReadOptions` that it uses."""

    fields: tuple[str, ...] | None = ()
    """What can be kept besides `text` and `title`. None if each file has names of its own."""

    is_isolated: bool = False
    """Whether its parser runs in a helper process."""

    refusal: str = ""
    """For a format that isn't read: the next step."""

    @property
    def is_table(self) -> bool:
        return "text_columns" in self.options

    def read(self, opened: OpenFile) -> Iterator[Partition]:
        """A reader takes the open file and yields partitions. A document's parser takes all its bytes."""
        if self.refusal:
            raise Unreadable(f"not text ({self.name}); {self.refusal}")
        reader = f"{__package__}.{self.reader}"
        if self.is_isolated and not self.is_table:
            data = read_all(opened.chunks)
            yield partial(parse_isolated, self.name, reader, data, opened.path, opened.options)
        else:
            yield from _resolve(reader)(opened)


def _starts(pattern: bytes) -> Callable[[bytes], object]:
    return re.compile(pattern, re.IGNORECASE).match


def _document(name: str, reader: str, *suffixes: str, **details: Any) -> Format:
    return Format(name, f"documents.{reader}", suffixes, is_isolated=True, **details)


def _table(name: str, reader: str, *, is_text: bool = True, **details: Any) -> Format:
    options = ("text_columns", "label_column", *["encoding"] * is_text)
    options += ("separator",) * (reader == "delimited")
    return Format(
        name, f"tables.{reader}:read", options=options, fields=None, is_isolated=not is_text, **details
    )


_PROLOG = rb"(?:\s++|<\?[^>]*+>|<!--(?s:.*?)-->)*+"
_ZIP = rb"PK\x03\x04.{26}"  # A member's name comes next.
_OFFICE_PART = rb"(?:\[Content_Types\]|_rels/|docProps/|customXml/|word/|xl/|ppt/)"
_OFFICE = rb"(?=%b%b)(?:P[^P]*+)*?%b" % (_ZIP, _OFFICE_PART, _ZIP)  # Up to the name of any member.
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_OPEN_DOCUMENT = _ZIP + rb"mimetype.{0,40}application/(?:vnd\.oasis\.opendocument\.)?"
JSON_FEED = re.compile(rb'(?:\xef\xbb\xbf)?\s*+\{(?s:.*)"version"\s*:\s*"https?:[\\/]+jsonfeed\.org')

TEXT = Format("text", "documents.texts:read", options=("lines", "encoding"))
DELIMITED = _table("a table", "delimited", suffixes=(".csv", ".tsv", ".tab"))
JSON = _table(
    "JSON",
    "jsontables",
    suffixes=(".json", ".jsonl", ".ndjson"),
    sniff=_starts(rb'(?:\s++|(?://|```).*+)*+(?:\{\s*"|\[\s*[\[{"])'),
)
FASTTEXT = _table(  # The first lines may have no tag.
    "fastText",
    "fasttext",
    sniff=_starts(
        rb"\s*__label__|[^\n\t,]* __label__\S+ *[\r\n]"
        rb'|(?:.*+\n){1,100}?(?:__label__[^\s,;|"]++ ++)++(?![,;|\t"]|__label__)'
    ),
)
ARFF = _table("ARFF", "arff", suffixes=(".arff",), sniff=_starts(rb"(?:\s++|%[^\r\n]*+)*+@relation\s"))
WORKBOOK = _table(
    "a workbook",
    "workbooks",
    is_text=False,
    suffixes=(".xlsx", ".xlsm", ".ods"),
    signature=_OFFICE + b"xl/|" + _OPEN_DOCUMENT + b"spreadsheet",
)
MAILBOX = Format("mail", "mail.mailbox:read_mbox", (".mbox", ".mbx"), sniff=is_mailbox, fields=None)
MESSAGE = Format("mail", "mail.mailbox:read_eml", (".eml", ".emlx"), sniff=is_message, fields=None)
PAGE = _document(
    "a web page",
    "pages:parse",
    *(".html", ".htm", ".xhtml"),
    sniff=_starts(_PROLOG + rb"<(?:!doctype html|html)\b"),
    options=("encoding",),
)
FEED = _document(
    "a feed",
    "feeds:parse",
    *(".rss", ".atom"),
    sniff=_starts(_PROLOG + rb"(?:<!doctype rss[^>]*+>\s*+)?<(?:rss|(?:atom:)?feed|rdf:RDF)[\s>]"),
    options=("encoding",),
    fields=("link", "date", "author", "category", "categories"),
)
ZIP = Format("an archive", suffixes=(".zip",), signature=rb"PK\x03\x04|PK\x05\x06")
TAR = Format("an archive", suffixes=(".tar", ".tgz", ".tbz2", ".txz"), signature=rb".{257}ustar(?:\0|  \0)")
"""An archive has no reader: its members are files."""

FORMATS = (  # Of two signatures that match, the earlier wins.
    _document("a PDF", "pdf:parse", ".pdf", signature=rb"%PDF-"),
    _document("a Word file", "office:parse_word", ".docx", ".docm", ".dotx", signature=_OFFICE + b"word/"),
    _document("an ODT file", "office:parse_odt", ".odt", ".ott", signature=_OPEN_DOCUMENT + rb"text"),
    _document("an RTF file", "rtf:parse", ".rtf", options=("encoding",), signature=rb"\{\\rtf"),
    _document("a web page", "pages:parse_mhtml", ".mhtml", ".mht"),
    _table("Parquet", "parquet", is_text=False, suffixes=(".parquet",), signature=rb"PAR1\x15"),
    *(DELIMITED, JSON, FASTTEXT, ARFF, WORKBOOK, MAILBOX, MESSAGE, PAGE, FEED),
    Format(
        "slides, a drawing or an e-book",
        signature=_OFFICE + b"ppt/|" + _OPEN_DOCUMENT,
        refusal="save it as PDF",
    ),
    Format(
        "an old or password-protected Office file",
        signature=_OLD_OFFICE,
        refusal="save it as .docx, .xlsx or .eml, without a password",
    ),
    Format(
        "a picture",
        signature=rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP",
        refusal="if it shows text, run OCR on it first",
    ),
    Format(
        "a 7z, RAR or LZ4 file",
        signature=rb"7z\xbc\xaf|Rar!\x1a|\x04\x22\x4d\x18",
        refusal="unpack it first",
    ),
    *(ZIP, TAR),
)

BY_SUFFIX = {suffix: format_ for format_ in FORMATS for suffix in format_.suffixes}
_SIGNED = [format_ for format_ in FORMATS if format_.signature]
_SIGNATURES = re.compile(b"|".join(b"(%b)" % format_.signature for format_ in _SIGNED), re.DOTALL)


def open_file(file: File, options: ReadOptions) -> tuple[Format, OpenFile]:
    as_table = wants_table(file, options)
    # A slow pipe of lines or rows mustn't be waited for.
    least = 1 if (options.lines or as_table) and not file.has_labels else _HEAD_BYTES
    head, chunks = peek(file.chunks(), least)
    if as_table and not head.strip(b" \t\r\n[{"):
        head, chunks = peek(chunks, _HEAD_BYTES)
    if inside := decompressed(head, chunks):
        head, chunks = peek(inside, _HEAD_BYTES)
    if options.encoding and file.archive and is_utf8(head):  # The option may be there for the names alone.
        options = replace(options, encoding=None)
    opened = OpenFile(file, options, head, chunks, file.content is None and inside is None)
    if JSON_FEED.match(head) and not options.text_columns:
        return FEED, opened
    if file.suffix == ".xls" and head.startswith(_OLD_OFFICE):
        return WORKBOOK, opened
    return _detect(head, BY_SUFFIX.get(file.suffix), as_table, options.lines), opened


def format_of(file: File, options: ReadOptions) -> Format | None:
    try:
        return open_file(file, options)[0]
    except Unreadable:
        return None


def wants_table(file: File, options: ReadOptions) -> bool:
    """Whether text is read as a table, whatever the file's name."""
    is_said = bool(options.text_columns) or options.separator is not None
    return file.has_labels or options.numeric_width is not None or (file.named and is_said)


def _detect(head: bytes, by_name: Format | None, as_table: bool, as_lines: bool) -> Format:
    """By its signature, its name, or else its content. The names of tables often lie."""
    if signed := _SIGNATURES.match(head):
        found = _SIGNED[(signed.lastindex or 0) - 1]
        # Office files are zip archives, and some programs write their members in an unusual order.
        return by_name if found is ZIP and by_name and by_name.signature and by_name is not TAR else found
    if head.startswith((b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff")) or b"\0" in head[:2]:
        head = head.lstrip(b"\xef\xbb\xbf\xff\xfe\0").replace(b"\0", b"")  # UTF-16 and UTF-32 hold ASCII so.
    if by_name is PAGE:
        return _sniffed(head, FEED) or PAGE
    if by_name and by_name not in (DELIMITED, JSON, WORKBOOK):
        return by_name
    if not (by_name or as_lines) and (found_in_text := _sniffed(head, MAILBOX, MESSAGE, PAGE, FEED)):
        return found_in_text
    if by_name or as_table:
        return _sniffed(head, FASTTEXT, JSON, ARFF) or (JSON if by_name is JSON else DELIMITED)
    return TEXT


def _sniffed(head: bytes, *formats: Format) -> Format | None:
    for format_ in formats:
        if format_.sniff and format_.sniff(head):
            return format_
    return None
