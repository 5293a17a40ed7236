"""The pieces that terminal summaries are made of. Whatever a user wrote is shown as plain text."""

from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from newsclf.core.wording import visible

_QUOTED = 74  # characters


class Terminal:
    def __init__(self) -> None:
        self.console = Console(highlight=False, markup=False, emoji=False)
        if not self.console.is_terminal:
            self.console.width = 10_000  # a file or a pipe has no edge to wrap at

    def say(self, line: str = "", style: str = "") -> None:
        self.console.print(Text(visible(line), style))

    def say_each(self, lines: Iterable[str]) -> None:
        for line in lines:
            self.say(line)

    def heading(self, line: str) -> None:
        self.say()
        self.say(line, "bold")

    def quote(self, text: str) -> None:
        if text:
            self.say(f"    {text[:_QUOTED]}{'…' * (len(text) > _QUOTED)}", "dim")

    def left_out(self, count: int, what: str = "more", format_: str = "json") -> None:
        if count > 0:
            self.say(f"  and {count:,} {what}, which --format {format_} lists")

    def table(self, header: Sequence[str], rows: Iterable[Sequence[str]], align: str) -> None:
        """`align` has `<` or `>` for each column, and its last sign serves the rest."""
        table = Table(box=None, pad_edge=False, show_header=any(header), header_style="dim")
        for name, sign in zip(header, align.ljust(len(header), align[-1]), strict=False):
            table.add_column(Text(visible(name)), justify="left" if sign == "<" else "right", overflow="fold")
        for row in rows:
            table.add_row(*(Text(visible(cell)) for cell in row))
        for line in self.console.render_lines(Padding.indent(table, 2), pad=False):
            text = Text.assemble(*((segment.text, segment.style or "") for segment in line))
            text.rstrip()
            self.console.print(text)
