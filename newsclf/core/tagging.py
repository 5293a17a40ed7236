"""Finds a record's tags, however they are written, and tells them from a label that holds a separator."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace

from newsclf.core.document import TAG_BREAK, Documents
from newsclf.core.notes import note
from newsclf.core.wording import counted

_COMMAS = ",，、"
SEPARATORS = "|;；#" + _COMMAS

_QUOTED = re.compile(r"'([^']*)'|\"([^\"]*)\"")
_HASHTAG = re.compile("#+[^#]+")


def split(label: str, separators: str = "") -> list[str]:
    """Give the tags in a label as it was written: none, if it is blank."""
    if (parts := _items_of_list(label.strip())) is None:
        parts = label.split(TAG_BREAK)
        for separator in separators:
            parts = [piece for part in parts for piece in _divide(part, separator)]
    return [part for part in parts if part.strip()]


def separators_in(labels: Iterable[str]) -> str:
    """Find the signs that stand between tags: those whose parts also turn up in other company.

    Commas are common in names, so there both sides must: "Food" and "Food, Drink" are two labels.
    """
    found, written = "", {label.casefold() for label in labels}
    for separator in SEPARATORS:
        names = {name.strip() for label in written for name in split(label, found)}
        groups = {frozenset(map(str.strip, _divide(name, separator))) for name in names}
        company = Counter(part for group in groups for part in group)
        if any(
            all(company[part] > 1 for part in group)
            or (separator not in _COMMAS and not names.isdisjoint(group))
            for group in groups
            if len(group) > 1
        ):
            found += separator
    return found


def join_copies(documents: Documents, single: set[str]) -> Documents:
    """Make one document of copies that each have one of the `single` tags."""
    copies: dict[str, list[int]] = defaultdict(list)
    for row, (text, label) in enumerate(zip(documents.texts, documents.labels, strict=False)):
        if text and label in single:
            copies[text].append(row)
    labels, merged, gone = documents.labels.copy(), 0, set[int]()
    for first, *others in copies.values():
        if len(tags := dict.fromkeys(labels[row] for row in (first, *others))) > 1:
            labels[first], merged = TAG_BREAK.join(tags), merged + 1
            gone.update(others)
    if not merged:
        return documents
    note(f"Joined the tags of {counted(merged, 'document')} that came once for each tag.")
    return replace(documents, labels=labels).take([row for row in range(len(labels)) if row not in gone])


def _items_of_list(text: str) -> list[str] | None:
    """Read a list as programs print one: `['a', 'b']`, `[a, b]` or `[1 2]`. But `[draft]` is a name."""
    if text[:1] + text[-1:] != "[]":
        return None
    inside = text[1:-1].strip()
    if quoted := _QUOTED.findall(inside):
        return list(map("".join, quoted))
    if re.fullmatch(r"[\d.\s]*", inside):
        return inside.split()
    return [item.strip() for item in inside.split(",")] if "," in inside and "]" not in inside else None


def _divide(name: str, separator: str) -> list[str]:
    """`C#` is left whole, while `a|b|` is two. Hashtags keep their sign, as one that stands alone does."""
    if separator == "#" and (hashtags := _HASHTAG.findall(name)) and name.lstrip().startswith("#"):
        return [hashtag.rstrip(" " + _COMMAS) for hashtag in hashtags]
    parts = [part for part in name.split(separator) if part.strip()]
    return parts if len(parts) > 1 or (separator != "#" and parts) else [name]
