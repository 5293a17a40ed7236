"""The first lines of a table of text, from which its layout is inferred."""

from collections.abc import Iterator
from itertools import chain

from newsclf.readers.files import OpenFile
from newsclf.readers.partition import PARTITION_BYTES
from newsclf.readers.streams import text_blocks

_SAMPLE_LINES = 20


def sample_lines(opened: OpenFile) -> tuple[bytes, Iterator[bytes], bool]:
    """Enough lines to tell the layout, all the blocks from the first, and whether the lines are all."""
    options = opened.options
    has_columns = options.text_columns or options.numeric_width
    is_live = opened.path == "-" and not opened.file.has_labels and has_columns
    blocks = text_blocks(opened.chunks, options.encoding, opened.recode)
    head = b""
    for block in blocks:
        if len(head) > PARTITION_BYTES // 2 and (
            head.count(b"\n") > _SAMPLE_LINES or len(head) > 8 * PARTITION_BYTES
        ):
            return head, chain([head, block], blocks), False
        head += block
        if is_live and head.strip():  # Its columns are known, so a slow pipe needn't wait.
            return head, chain([head], blocks), False
    return head, iter([head]), True
