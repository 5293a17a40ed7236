"""The pieces that terminal summaries are made of. Whatever a user wrote is shown as plain text."""

from collections.abc import Iterable, Sequence
from itertools import chain, zip_longest

from rich.cells import cell_len
from rich.console import Console, NewLine
from rich.segment import Segment, Segments
from rich.style import Style
from rich.text import Text

from newsclf.core.wording import visible

_QUOTED = 74  # characters
_GAP = "  "
_DIM = Style(dim=True)


class Terminal:
    def __init__(self) -> None:
        self.console = Console(highlight=False, markup=False, emoji=False)
        if not self.console.is_terminal:
            self.console.width = 10_000  # a file or a pipe has no edge to wrap at

    def say(self, *lines: str, style: str = "") -> None:
        for line in lines or [""]:
            self.console.print(Text(visible(line), style) if line else NewLine())

    def heading(self, line: str) -> None:
        self.say("", line, style="bold")

    def quote(self, text: str) -> None:
        if text:
            self.say(f"    {text[:_QUOTED]}{'…' * (len(text) > _QUOTED)}", style="dim")

    def left_out(self, count: int, what: str = "more", format_: str = "json") -> None:
        if count > 0:
            self.say(f"  and {count:,} {what}, which --format {format_} lists")

    def table(self, header: Sequence[str], rows: Iterable[Sequence[str]], align: str) -> None:
        """`align` has `<` or `>` for each column, and its last sign serves the rest."""
        grid = [list(map(visible, row)) for row in chain([header] * any(header), rows)]
        widths = [max(map(cell_len, column)) for column in zip_longest(*grid, fillvalue="")]
        room = max(self.console.width - len(_GAP) * len(widths), 2 * len(widths))
        widths = [min(width, room) for width in widths]
        while sum(widths) > room:
            widths[widths.index(max(widths))] -= 1
        signs, segments = align.ljust(len(widths), align[-1]), []
        for number, row in enumerate(grid):
            style = _DIM if number == 0 and any(header) else None
            for cells in zip_longest(*map(self._wrapped, row, widths), fillvalue=""):
                line = _GAP.join(["", *map(_padded, cells, widths, signs)])
                segments += [Segment(line.rstrip(), style), Segment.line()]
        self.console.print(Segments(segments))  # Rich's own tables are too slow for a table a document.

    def _wrapped(self, cell: str, width: int) -> list[str]:
        if cell_len(cell) <= width:
            return [cell]
        return [line.plain.rstrip() for line in Text(cell).wrap(self.console, width, overflow="fold")]


def _padded(cell: str, width: int, sign: str) -> str:
    padding = " " * (width - cell_len(cell))
    return cell + padding if sign == "<" else padding + cell
