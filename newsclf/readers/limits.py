"""The limits on input, and the error for what is past them or can't be read. docs/inputs.md lists them."""

from newsclf.core.errors import NewsclfError

MAX_RECORD_BYTES = 64_000_000
"""One file read whole, line, row or message. Mail servers stop at 25 to 50 MB."""

MAX_NESTING = 5_000
"""Open HTML elements: the parser's time grows with the square of this. Browsers stop at 512."""

MAX_TAGS = 500_000
MAX_ATTRIBUTES = 2_000
"""In a page, and in one tag."""

MAX_CELL_LINES = 200_000
"""A quote in a CSV file that stays open for longer is taken as a stray one."""

MAX_COLUMNS = 20_000
"""A little more than a spreadsheet holds."""

MAX_EXPANSION = 500
"""How many times its size a compressed file may yield, past its first 8 MB. Text gives 3 to 10."""

MAX_WORKBOOK_BYTES = 500_000_000
MAX_WORKBOOK_CELLS = 10_000_000
"""A workbook can't be streamed, so these bound its unpacked size and the area of its sheets."""


class Unreadable(NewsclfError):
    """Why a file or a record has nothing to judge. Like a result's note, it leaves out the path."""


def too_large() -> Unreadable:
    return Unreadable(f"too large: over {MAX_RECORD_BYTES // 10**6} MB in one document")
