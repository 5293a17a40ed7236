"""fastText's format: a line of text with `__label__` words."""

import re
from collections.abc import Iterator
from functools import partial

from newsclf.core.document import Documents
from newsclf.readers.partition import Partition
from newsclf.readers.streams import numbered
from newsclf.readers.tables.layout import Layout, Request, settle

_START = re.compile(rb"\s*__label__|[^\n\t,]* __label__\S+ *\n")
_LABEL = re.compile(r"(?<!\S)__label__(\S+)\s*(?:, )?")


def is_fasttext(head: bytes) -> bool:
    return _START.match(head) is not None


def fasttext_partitions(request: Request, blocks: Iterator[bytes]) -> Iterator[Partition]:
    layout = settle(request, ["label", "text"], [], whole=False)
    for line, block in numbered(blocks):
        yield partial(_read_block, block, line, layout)


def _read_block(block: bytes, first_line: int, layout: Layout) -> Documents:
    lines = enumerate(block.decode(errors="replace").split("\n"), first_line)
    pieces = {number: _LABEL.split(line) for number, line in lines if line.strip()}
    labels = ["\n".join(dict.fromkeys(parts[1::2])) for parts in pieces.values()]
    texts = ["".join(parts[::2]).strip() for parts in pieces.values()]
    return layout.documents([labels, texts].__getitem__, list(pieces), {})
