"""Plain text: one document a file, or one a line."""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from functools import partial
from itertools import takewhile

from newsclf.core.document import Documents
from newsclf.readers.decoding import file_text, known_encoding, utf8_lines
from newsclf.readers.documents.records import records
from newsclf.readers.files import OpenFile
from newsclf.readers.partition import PARTITION_BYTES, Partition, unread
from newsclf.readers.streams import (
    describe,
    ends_lines_with_cr,
    numbered,
    read_all,
    split_block,
    text_blocks,
    whole_lines,
    with_lf,
)

# RIS, MEDLINE, EndNote, Web of Science, BibTeX, iCalendar, vCard, WARC, fastText and JSON Lines.
_RECORD_START = re.compile(
    r"\n(?:TY  - |PMID- |%0 [A-Z]|PT [JBC]\n|@\w+\{[^\s,]+,"
    r'|BEGIN:V(?:EVENT|CARD)|WARC/1|__label__|(?<=\}\n)\{")'
)
_XML_RECORD_END = re.compile(r"</(?:record|row|doc|DOC|PubmedArticle)>")
_CODE = re.compile(r"[A-Za-z0-9_./:-]{0,19}[A-Za-z0-9]|\w{1,4}")  # such as a label, an id or a date
_START_CHARACTERS, _MIN_ROWS = 50_000, 10


def read(opened: OpenFile) -> Iterator[Partition]:
    path, options, head = opened.path, opened.options, opened.head
    is_large = opened.file.size > PARTITION_BYTES
    # This refuses a film without reading it.
    encoding = known_encoding(head, options.encoding) if is_large else options.encoding
    if not options.lines:
        yield partial(whole_text, *file_text(read_all(opened.chunks), encoding), path, options.keep)
    elif is_large and opened.on_disk and not encoding and not ends_lines_with_cr(head):
        yield from _ranges(opened)
    else:
        for line, block in numbered(text_blocks(opened.chunks, encoding, opened.recode)):
            yield partial(_read_lines, block, line, path, options.keep)


def whole_text(text: str, doubt: str, path: str, keep: tuple[str, ...]) -> Documents:
    start = text[:_START_CHARACTERS].lstrip()
    boundaries = (_XML_RECORD_END if start.startswith("<") else _RECORD_START).findall(f"\n{start}")
    lines = start.split("\n", _MIN_ROWS)[:_MIN_ROWS]
    if len(boundaries) > 1 or any(_are_rows(lines, sign) for sign in "\t,;" if sign in lines[0]):
        doubt = doubt or "it holds many records; save it as .csv or .jsonl, to have each one judged"
    return records([text], [path], keep).doubted(doubt)


def _are_rows(lines: list[str], separator: str) -> bool:
    """Whether the lines all have the same number of cells, and a code in the same one."""
    first = next(reader := csv.reader(lines, delimiter=separator))
    rows = list(takewhile(lambda row: len(row) == len(first) > 1, reader))
    columns = zip(*rows, strict=True) if len(rows) == _MIN_ROWS - 1 else ()
    return any(all(map(_CODE.fullmatch, column)) for column in columns)


def _ranges(opened: OpenFile) -> Iterator[Partition]:
    """Workers read UTF-8 from the file themselves, so that no text is passed to them."""
    path, keep = opened.path, opened.options.keep
    line, offset = 1, 0
    for raw in whole_lines(opened.chunks):
        block, start = opened.recode(raw), offset
        for part, lines in split_block(block):
            if block is raw:
                yield partial(_read_range, path, start, len(part), line, keep)
            else:
                yield partial(_read_lines, with_lf(part), line, path, keep)
            start, line = start + len(part), line + lines
        offset += len(raw)


def _read_range(path: str, start: int, size: int, first_line: int, keep: tuple[str, ...]) -> Documents:
    try:
        with io.FileIO(path) as file:
            file.seek(start)
            block = file.read(size)
    except OSError as error:
        return unread(f"{path}:{first_line}", describe(error), keep)
    if len(block) < size:
        return unread(f"{path}:{first_line}", "unreadable: the file shrank while it was read", keep)
    block = block if start else block.removeprefix(codecs.BOM_UTF8)
    return _read_lines(with_lf(block), first_line, path, keep)


def _read_lines(block: bytes, first_line: int, path: str, keep: tuple[str, ...]) -> Documents:
    texts = utf8_lines(block)
    return records(texts, _sources(path, first_line, len(texts)), keep)


def _sources(path: str, first_line: int, count: int) -> list[str]:
    """Give `path:line` for so many lines. Formatting each in turn would take nearly twice as long."""
    import numpy as np
    import orjson

    numbers = orjson.dumps(np.arange(first_line, first_line + count), option=orjson.OPT_SERIALIZE_NUMPY)
    return f",{numbers[1:-1].decode()}".replace(",", f"\0{path}:").split("\0")[1 : count + 1]
