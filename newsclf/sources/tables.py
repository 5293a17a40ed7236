"""Telling a table's format by its content, since extensions often lie; and fastText's format."""

import codecs
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain

from newsclf.document import Documents
from newsclf.errors import NewsclfError
from newsclf.sources import jsontables
from newsclf.sources.decoding import wide_encoding
from newsclf.sources.delimited import delimited_parcels
from newsclf.sources.layout import Layout, Request, settle
from newsclf.sources.limits import MAX_WORKBOOK_BYTES, Unreadable
from newsclf.sources.mailbox import is_mailbox, is_message
from newsclf.sources.options import ReadOptions
from newsclf.sources.parcel import PARCEL_BYTES, Parcel
from newsclf.sources.streams import numbered, peek, read_chunks, suffix_of, text_blocks, whole

_SAMPLE_LINES = 20
_FASTTEXT_START = re.compile(rb"\s*__label__|[^\n\t,]* __label__\S+ *\n")
_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)\s*(?:, )?")


def table_parcels(path: str, options: ReadOptions, labelled: bool, notes: list[str]) -> Iterator[Parcel]:
    request = Request(path, options, labelled, notes)
    suffix = suffix_of(path)
    start, chunks = peek(read_chunks(path))
    if start.startswith(b"PK\x03\x04"):
        from newsclf.sources.workbooks import workbook_parcels

        return workbook_parcels(request, whole(chunks, MAX_WORKBOOK_BYTES))
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        raise Unreadable("an old or password-protected Office file; save it as .xlsx or CSV")
    if labelled and (is_mailbox(start) or is_message(start)):
        raise NewsclfError(f"this is mail, which has no labels; give it one, as in spam={path}")
    if len(start) >= PARCEL_BYTES and re.match(rb"(?:\xef\xbb\xbf)?\[ ?\{[^\n]*\Z", start):
        # An array on one endless line, which is UTF-8 by JSON's own rule.
        encoding = options.encoding or wide_encoding(start) or "utf-8-sig"
        return jsontables.json_parcels(request, codecs.iterdecode(chunks, encoding, "replace"))

    blocks = text_blocks(chunks, options.encoding)
    head, is_whole = _sample(blocks, path, options)
    if not head.strip():
        return iter(())
    if _FASTTEXT_START.match(head):
        return _fasttext_parcels(request, chain([head], blocks))
    if suffix in (".json", ".jsonl", ".ndjson") or jsontables.is_json(head):
        if jsontables.is_json_lines(head):
            return jsontables.json_lines_parcels(request, head, blocks, is_whole)
        return jsontables.json_parcels(
            request, (block.decode(errors="replace") for block in chain([head], blocks))
        )
    return delimited_parcels(request, head, blocks, is_whole)


def _sample(blocks: Iterator[bytes], path: str, options: ReadOptions) -> tuple[bytes, bool]:
    """Enough lines to tell the layout, and whether they are all. A slow pipe isn't held up needlessly."""
    head = b""
    for block in blocks:
        head += block
        lines = head.count(b"\n")
        if len(head) > PARCEL_BYTES // 2 and (lines > _SAMPLE_LINES or len(head) > 8 * PARCEL_BYTES):
            return head, False
        if path == "-" and not options.label_column and (options.text_columns or options.numeric_width):
            return head, False
    return head, True


def _fasttext_parcels(request: Request, blocks: Iterator[bytes]) -> Iterator[Parcel]:
    layout = settle(request, ["label", "text"], [], whole=False)
    for line, block in numbered(blocks):
        yield partial(_read_fasttext, block, line, layout)


def _read_fasttext(block: bytes, first_line: int, layout: Layout) -> Documents:
    lines = enumerate(block.decode(errors="replace").split("\n"), first_line)
    pieces = {number: _FASTTEXT_LABEL.split(line) for number, line in lines if line.strip()}
    labels = ["\n".join(dict.fromkeys(parts[1::2])) for parts in pieces.values()]
    texts = ["".join(parts[::2]).strip() for parts in pieces.values()]
    return layout.documents([labels, texts].__getitem__, list(pieces), {})
