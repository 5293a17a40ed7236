"""Telling a table's format by its content, since extensions often lie."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain

from newsclf.errors import NewsclfError
from newsclf.sources import jsontables
from newsclf.sources.decoding import known_encoding
from newsclf.sources.delimited import delimited_parcels
from newsclf.sources.fasttext import fasttext_parcels, is_fasttext
from newsclf.sources.layout import Request
from newsclf.sources.limits import MAX_WORKBOOK_BYTES, Unreadable
from newsclf.sources.mailbox import is_mailbox, is_message
from newsclf.sources.parcel import PARCEL_BYTES, Parcel
from newsclf.sources.streams import peek, read_all, suffix_of, text_blocks

_SAMPLE_LINES = 20


def table_parcels(request: Request, chunks: Iterator[bytes]) -> Iterator[Parcel]:
    path, options = request.path, request.options
    start, chunks = peek(chunks)
    if start.startswith(b"PK\x03\x04"):
        from newsclf.sources.workbooks import workbook_parcels

        return workbook_parcels(request, read_all(chunks, MAX_WORKBOOK_BYTES))
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        raise Unreadable("an old or password-protected Office file; save it as .xlsx or CSV")
    if request.labelled and (is_mailbox(start) or is_message(start)):
        raise NewsclfError(f"this is mail, which has no labels; give it one, as in spam={path}")
    if len(start) >= PARCEL_BYTES and re.match(rb"(?:\xef\xbb\xbf)?\[ ?\{[^\n]*\Z", start):
        # An array on one endless line, which is UTF-8 by JSON's own rule.
        encoding = known_encoding(start, options.encoding) or "utf-8-sig"
        return jsontables.json_parcels(request, codecs.iterdecode(chunks, encoding, "replace"), whole=False)

    head, blocks, is_whole = _sample(text_blocks(chunks, options.encoding), request)
    if not head.strip():
        return iter(())
    if is_fasttext(head):
        return fasttext_parcels(request, chain([head], blocks))
    if suffix_of(path) in (".json", ".jsonl", ".ndjson") or jsontables.is_json(head):
        if jsontables.is_json_lines(head):
            return jsontables.json_lines_parcels(request, head, blocks, is_whole)
        texts = (block.decode(errors="replace") for block in chain([head], blocks))
        return jsontables.json_parcels(request, texts, is_whole)
    return delimited_parcels(request, head, blocks, is_whole)


def _sample(blocks: Iterator[bytes], request: Request) -> tuple[bytes, Iterator[bytes], bool]:
    """Enough lines to tell the layout, the blocks after them, and whether they are the whole table."""
    options = request.options
    is_live = request.path == "-" and not request.labelled and (options.text_columns or options.numeric_width)
    head = b""
    for block in blocks:
        if len(head) > PARCEL_BYTES // 2 and (
            head.count(b"\n") > _SAMPLE_LINES or len(head) > 8 * PARCEL_BYTES
        ):
            return head, chain([block], blocks), False
        head += block
        if is_live and head.strip():  # Its columns are known, so a slow pipe needn't wait.
            return head, blocks, False
    return head, blocks, True
