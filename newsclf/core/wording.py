"""Numbers and lists as they are written for people."""

from collections.abc import Callable, Iterable, Mapping
from math import log10

_MAX_LISTED = 12


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Iterable[str]) -> str:
    items = list(names)
    if len(items) > _MAX_LISTED:
        items[_MAX_LISTED - 1 :] = [f"{len(items) - _MAX_LISTED + 1:,} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def tallied(counts: Mapping[str, int]) -> str:
    return listed(f"{name} ({count:,})" for name, count in counts.items())


def percent(share: float | None) -> str:
    """Round to a tenth of a percent, but never to none or all of something that is neither."""
    if share is None:
        return "n/a"
    if 0 < share < 0.001 or 0.999 < share < 1:
        return f"{min(max(share, 0.0001), 0.9999):.2%}"
    return f"{share:.1%}"


def per_thousand(share: float | None) -> str:
    """How many in 1,000, to two figures where that is under 10."""
    if share is None:
        return "n/a"
    return f"{share * 1000:.2g}" if share < 0.01 else f"{share * 1000:,.0f}"


def between(interval: tuple[float, float] | None, form: Callable[[float], str] = percent) -> str:
    return " to ".join(map(form, interval or ()))


def chance(probability: float) -> str:
    """Write a probability with the digits that it takes to tell it from 1."""
    nines = int(-log10(1 - probability)) if probability < 1 else 0
    return repr(float(f"{probability:.{nines + 4}g}")).removesuffix(".0")


def excerpt(text: str, most: int = 200) -> str:
    """Give a text's start, on one line."""
    return " ".join(text[: 4 * most].split())[:most].encode(errors="replace").decode()


def visible(text: str) -> str:
    """Spell out the characters that a terminal would obey or that would break a line."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in "\xa0\u3000\u200c\u200d" else ascii(c)[1:-1] for c in text)
