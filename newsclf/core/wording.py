"""Numbers and lists as they are written for people."""

from collections.abc import Iterable, Mapping

_MOST_LISTED = 12


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Iterable[str]) -> str:
    items = list(names)
    if len(items) > _MOST_LISTED:
        items[_MOST_LISTED - 1 :] = [f"{len(items) - _MOST_LISTED + 1:,} more"]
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


def visible(text: str) -> str:
    """Spell out the characters that a terminal would obey or that would break a line."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in "\xa0\u3000\u200c\u200d" else ascii(c)[1:-1] for c in text)
