"""The pieces that a notebook shows of our objects. Each escapes the text that it is given.

Notebooks drop style sheets and may be dark, so the styles are inline and the colours translucent.
"""

from collections.abc import Iterable, Sequence
from html import escape

from newsclf.core.wording import visible

_MAX_ROWS = 12

_FOR, _AGAINST = "46,139,237", "240,130,30"


def display(*parts: str) -> str:
    """The classes keep MathJax from taking what stands between two $ signs for a formula."""
    return f'<div class="tex2jax_ignore mathjax_ignore" style="max-width:50em">{"".join(parts)}</div>'


def line(text: str, lead: str = "") -> str:
    return f'<p style="margin:.3em 0">{f"<b>{_plain(lead)}</b> " if lead else ""}{_plain(text)}</p>'


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """The first column names each row, and the others hold figures."""

    def cells(tag: str, row: Sequence[str]) -> str:
        sides = ["left", *["right"] * (len(row) - 1)]
        style = "padding:.15em .8em;overflow-wrap:anywhere;text-align"
        each = (
            f'<{tag} style="{style}:{side}">{_plain(cell)}</{tag}>'
            for side, cell in zip(sides, row, strict=True)
        )
        return f"<tr>{''.join(each)}</tr>"

    body = "".join(cells("td", row) for row in rows[:_MAX_ROWS])
    rest = line(f"… and {len(rows) - _MAX_ROWS:,} more") if len(rows) > _MAX_ROWS else ""
    head = cells("th", header)
    return f'<table style="margin:.4em 0"><thead>{head}</thead><tbody>{body}</tbody></table>{rest}'


def highlighted(passages: Iterable[tuple[str, float]]) -> str:
    """Colour each passage by its strength, from -1 to 1."""
    spans = []
    for text, strength in passages:
        shown = "<br>".join(
            escape(visible(part)) for part in text.replace("\r\n", "\n").expandtabs().split("\n")
        )
        colour = f"rgba({_FOR if strength > 0 else _AGAINST},{0.15 + 0.4 * abs(strength):.2f})"
        spans.append(
            f'<span style="background:{colour};border-radius:3px">{shown}</span>' if strength else shown
        )
    return f'<p dir="auto" style="margin:.5em 0;line-height:1.6;overflow-wrap:anywhere">{"".join(spans)}</p>'


def _plain(text: str) -> str:
    return f"<bdi>{escape(visible(text))}</bdi>"
