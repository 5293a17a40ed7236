"""fastText's format: a line of text with `__label__` words."""

import re
from collections.abc import Iterator
from functools import partial

from newsclf.core.document import TAG_BREAK, Documents
from newsclf.readers.files import OpenFile
from newsclf.readers.partition import Partition
from newsclf.readers.streams import numbered, text_blocks
from newsclf.readers.tables.layout import Layout

_LABEL = re.compile(r"(?<!\S)__label__(\S+)\s*(?:, )?")


def read(opened: OpenFile) -> Iterator[Partition]:
    layout = Layout(opened, ["label", "text"], [], whole=False)
    for line, block in numbered(text_blocks(opened.chunks, opened.options.encoding, opened.recode)):
        yield partial(_read_block, block, line, layout)


def _read_block(block: bytes, first_line: int, layout: Layout) -> Documents:
    lines = enumerate(block.decode(errors="replace").split("\n"), first_line)
    pieces = {number: _LABEL.split(line) for number, line in lines if line.strip()}
    labels = [TAG_BREAK.join(dict.fromkeys(parts[1::2])) for parts in pieces.values()]
    texts = ["".join(parts[::2]).strip() for parts in pieces.values()]
    return layout.from_columns([labels, texts].__getitem__, list(pieces), {})
