"""Text files and web pages: one document a file, or one a line."""

import re
from collections.abc import Iterator
from functools import partial

from newsclf.core.document import Documents
from newsclf.readers.decoding import decode, known_encoding
from newsclf.readers.limits import Unreadable
from newsclf.readers.markup import read_page
from newsclf.readers.options import ReadOptions
from newsclf.readers.partition import Partition, unread
from newsclf.readers.streams import numbered, text_blocks

PAGES = frozenset({".html", ".htm", ".xhtml"})
_PAGE_START = re.compile(r"\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html)\b", re.IGNORECASE)
_META_CHARSET = re.compile(rb"<meta[^>]+charset=[\"']?(?!utf-16)([\w-]+)", re.IGNORECASE)
_TITLE = re.compile(r"(?:---\n(?:.+\n)*?title: *|[\s#]*)(.{0,200})")


def read_document(data: bytes, source: str, suffix: str, options: ReadOptions) -> Documents:
    """A whole file. Its title is a page's own, a Markdown file's, or else the first line."""
    try:
        text = _visible_text(data, suffix, options.encoding)
    except Unreadable as problem:
        return unread(source, str(problem), options.keep)
    fields = {name: [_title(text) if name.lower() == "title" else ""] for name in options.keep}
    return Documents([text], [source], fields=fields).within_limit()


def line_partitions(chunks: Iterator[bytes], path: str, options: ReadOptions) -> Iterator[Partition]:
    for line, block in numbered(text_blocks(chunks, options.encoding)):
        yield partial(_read_lines, block, line, path, options.keep)


def _read_lines(block: bytes, first_line: int, path: str, keep: tuple[str, ...]) -> Documents:
    texts = block.decode(errors="replace").split("\n")
    texts.pop()
    sources = [f"{path}:{line}" for line in range(first_line, first_line + len(texts))]
    fields = {name: [*map(_title, texts)] if name.lower() == "title" else [""] * len(texts) for name in keep}
    return Documents(texts, sources, fields=fields).within_limit()


def _visible_text(data: bytes, suffix: str, encoding: str | None) -> str:
    declared = _META_CHARSET.search(data[:2048]) if suffix in PAGES else None
    text = decode(data, known_encoding(data, encoding), declared[1].decode() if declared else "")
    text = text.removeprefix("\ufeff")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if suffix in PAGES or _PAGE_START.match(text):
        text = "\n".join(filter(None, read_page(text)))
    return text


def _title(text: str) -> str:
    found = _TITLE.match(text)
    return found[1].strip() if found else ""
