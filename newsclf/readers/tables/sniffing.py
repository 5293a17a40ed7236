"""Telling a table's format by its content, since extensions often lie."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain

from newsclf.core.errors import NewsclfError
from newsclf.readers.decoding import known_encoding
from newsclf.readers.limits import MAX_WORKBOOK_BYTES, Unreadable
from newsclf.readers.mail.mailbox import is_mailbox, is_message
from newsclf.readers.partition import PARTITION_BYTES, Partition
from newsclf.readers.streams import peek, read_all, suffix_of, text_blocks
from newsclf.readers.tables import jsontables
from newsclf.readers.tables.delimited import delimited_partitions
from newsclf.readers.tables.fasttext import fasttext_partitions, is_fasttext
from newsclf.readers.tables.layout import Request

_SAMPLE_LINES = 20


def table_partitions(request: Request, chunks: Iterator[bytes]) -> Iterator[Partition]:
    path, options = request.path, request.options
    start, chunks = peek(chunks)
    if start.startswith(b"PK\x03\x04"):
        from newsclf.readers.tables.workbooks import workbook_partitions

        return workbook_partitions(request, read_all(chunks, MAX_WORKBOOK_BYTES))
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        raise Unreadable("an old or password-protected Office file; save it as .xlsx or CSV")
    if request.labelled and (is_mailbox(start) or is_message(start)):
        raise NewsclfError(f"this is mail, which has no labels; give it one, as in spam={path}")
    if len(start) >= PARTITION_BYTES and re.match(rb"(?:\xef\xbb\xbf)?\[ ?\{[^\n]*\Z", start):
        # An array on one endless line, which is UTF-8 by JSON's own rule.
        encoding = known_encoding(start, options.encoding) or "utf-8-sig"
        return jsontables.json_partitions(
            request, codecs.iterdecode(chunks, encoding, "replace"), whole=False
        )

    head, blocks, is_whole = _sample(text_blocks(chunks, options.encoding), request)
    if not head.strip():
        return iter(())
    if is_fasttext(head):
        return fasttext_partitions(request, chain([head], blocks))
    if suffix_of(path) in (".json", ".jsonl", ".ndjson") or jsontables.is_json(head):
        if jsontables.is_json_lines(head):
            return jsontables.json_lines_partitions(request, head, blocks, is_whole)
        texts = (block.decode(errors="replace") for block in chain([head], blocks))
        return jsontables.json_partitions(request, texts, is_whole)
    return delimited_partitions(request, head, blocks, is_whole)


def _sample(blocks: Iterator[bytes], request: Request) -> tuple[bytes, Iterator[bytes], bool]:
    """Enough lines to tell the layout, the blocks after them, and whether they are the whole table."""
    options = request.options
    is_live = request.path == "-" and not request.labelled and (options.text_columns or options.numeric_width)
    head = b""
    for block in blocks:
        if len(head) > PARTITION_BYTES // 2 and (
            head.count(b"\n") > _SAMPLE_LINES or len(head) > 8 * PARTITION_BYTES
        ):
            return head, chain([block], blocks), False
        head += block
        if is_live and head.strip():  # Its columns are known, so a slow pipe needn't wait.
            return head, blocks, False
    return head, blocks, True
