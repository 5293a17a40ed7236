"""Which of a table's columns hold the labels, and how a record's labels are read from them."""

import json
import re
from ast import literal_eval
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from newsclf.core import tagging
from newsclf.core.document import TAG_BREAK
from newsclf.core.errors import NewsclfError, option
from newsclf.readers.tables.cells import ColumnSample, as_cell, as_flag
from newsclf.readers.tables.columns import (
    LABELS,
    LESSER_LABELS,
    TAGS,
    column_names,
    is_bookkeeping,
    locate,
    plain_name,
)

_BARE_LIST = re.compile(r"""\[[^]'",]+,[^]'"]+]""")
_NUMBERED = re.compile(r"(?:label|tag|topic|category)\d*")
_PREDICTED = re.compile(  # What tools call a machine's guesses, as Argilla does with `topic.suggestion`.
    r"(?i)predict(ed|ions?)([_ ](labels?|class))?|.+\.suggestion|.*(predict(ed|ions?)|suggestions?)\.\S+"
)
_PREFIXED = re.compile(r"(?<!\S)__label__(\S+)")


@dataclass(frozen=True, slots=True)
class LabelColumn:
    """A column whose cell holds a label or a list of them, or several such, as `tag1` and `tag2` are."""

    positions: list[int]

    def read(self, column: Callable[[int], list[str]], problems: dict[int, str]) -> list[str]:
        each = []
        for cells in map(column, self.positions):
            labels = {cell: self._labels(cell) for cell in set(cells)}
            each.append([labels[cell] for cell in cells])
        return [TAG_BREAK.join(filter(None, own)) for own in zip(*each, strict=True)] if each[1:] else each[0]

    def describe(self, names: Sequence[str]) -> str:
        return column_names(self.positions, names)

    def _labels(self, cell: str) -> str:
        return _listed_in(cell)


class BareLists(LabelColumn):
    """One column of lists such as `[grain, ship]`, among which `[grain]` is a list too."""

    def _labels(self, cell: str) -> str:
        return _listed_in(cell).strip().removeprefix("[").removesuffix("]")


class FlagList(LabelColumn):
    """One column of lists such as `[0, 1, 0]`. The labels are the places of the 1s."""

    def describe(self, names: Sequence[str]) -> str:
        return f"{column_names(self.positions, names)}, as the places of its 1s, counted from 0"

    def _labels(self, cell: str) -> str:
        flags = _listed_in(cell).split(TAG_BREAK)
        return TAG_BREAK.join(str(place) for place, flag in enumerate(flags) if as_flag(flag))


@dataclass(frozen=True, slots=True)
class FlagColumns(LabelColumn):
    """A column of 0 and 1 for each label."""

    labels: list[str]

    def read(self, column: Callable[[int], list[str]], problems: dict[int, str]) -> list[str]:
        found = []
        for row, cells in enumerate(zip(*map(column, self.positions), strict=True)):
            flags = [*map(as_flag, cells)]
            if None in flags:
                odd = flags.index(None)
                problems.setdefault(row, f"{cells[odd][:40]!r} in column {self.labels[odd]} is not 0 or 1")
            found.append(
                TAG_BREAK.join(label for label, flag in zip(self.labels, flags, strict=True) if flag)
            )
        return found

    def describe(self, names: Sequence[str]) -> str:
        return f"the columns of 0 and 1: {column_names(self.positions, names)}"


def asked_for(wanted: str, names: Sequence[str]) -> list[int]:
    """The column that the user names or, for `a,b,c`, one for each label."""
    parts = [wanted] if wanted.casefold() in map(str.casefold, names) else wanted.split(",")
    return [locate(part.strip(), names, "label_column") for part in parts]


def reading(positions: list[int], names: Sequence[str], columns: Sequence[ColumnSample]) -> LabelColumn:
    if len(positions) > 1:
        if not any(columns[i].is_flags for i in positions):
            return LabelColumn(positions)
        return FlagColumns(positions, [_own_name(names[i]) or f"column {i + 1}" for i in positions])
    cells = set(columns[positions[0]].values)
    lists = [_listed_in(cell).split(TAG_BREAK) for cell in cells]
    is_even = len({*map(len, lists)}) == 1 and len(lists[0]) > 1
    if is_even and all(as_flag(item) is not None for items in lists for item in items):
        return FlagList(positions)
    return BareLists(positions) if any(map(_BARE_LIST.fullmatch, cells)) else LabelColumn(positions)


def label_columns(
    names: Sequence[str], columns: Sequence[ColumnSample], text: Sequence[int], whole: bool
) -> list[int]:
    """By name; else the columns of 0 and 1, or the one whose values repeat. `whole`: the sample is all."""
    others = [i for i in range(len(columns)) if i not in text and not _PREDICTED.fullmatch(names[i])]
    if numbered := _numbered_tags(others, names, columns):
        return numbered
    named = [i for i in others if plain_name(names[i]) in LABELS]
    named = [i for i in named if "." not in names[i]] or named  # `label` comes before `data.label`.
    lesser = [i for i in others if plain_name(names[i]) in LESSER_LABELS and _may_be_labels("", columns[i])]
    tags = [i for i in others if plain_name(names[i]) in TAGS]
    plausible = [i for i in range(len(columns)) if i not in text and _may_be_labels(names[i], columns[i])]
    flags = [i for i in plausible if columns[i].is_flags]
    flags = flags if len({tuple(columns[i].cells) for i in flags}) > 1 else []
    plausible = [i for i in plausible if i in others or i in flags] or plausible
    # A table may be sorted by label, so a column that is constant in its first part can't be ruled out.
    repeating = [
        i
        for i in plausible
        if columns[i].repeats and columns[i].filled > 0.5 and (len(columns[i].counts) > 1 or not whole)
    ]
    if flags and (flags[2:] or _say_the_same(*(columns[i] for i in flags))):  # "spam" is then just one label.
        lesser = [i for i in lesser if plain_name(names[i]) != "spam" or not columns[i].is_numeric]
    is_group = flags[2:] or set(flags) <= set(others)  # Two may be the truth and a guess at it.
    if flags and is_group and not (named or lesser or tags) and set(repeating) <= set(flags):
        return flags
    seldom = [i for i in plausible if columns[i].repeats or len(plausible) == 1]
    if not (found := named or lesser or tags[:1] or repeating or seldom):
        raise NewsclfError(
            f"found no column of labels among {column_names(range(len(names)), names)}; "
            f"name it with {option('label_column')}, say what divides the cells with {option('separator')}, "
            "or give the whole file one label with LABEL=FILE"
        )
    # Of two that say the same, words make better labels than their codes.
    best = min(found, key=lambda i: (not columns[i].values, columns[i].is_numeric))
    if all(i == best or not columns[i].values or _say_the_same(columns[best], columns[i]) for i in found):
        return [best]
    several = ", joining columns of 0 and 1 with commas" if flags else ""
    raise NewsclfError(
        f"the label could be {column_names(found, names)}; choose with {option('label_column')}{several}"
    )


def with_rivals(
    labels: list[int], names: Sequence[str], columns: Sequence[ColumnSample], text: Sequence[int]
) -> tuple[str, ...]:
    """The guessed columns as a user would name them, and then each other that could hold labels."""
    typed = [name if name and not name.isdecimal() else str(i + 1) for i, name in enumerate(names)]
    rivals = (
        typed[i]
        for i, column in enumerate(columns)
        if i not in text and i not in labels and _may_be_labels(names[i], column) and column.repeats
        if len(set(column.cells)) > 1 and not _say_the_same(columns[labels[0]], column)
    )
    return ",".join(typed[i] for i in labels), *rivals


def _may_be_labels(name: str, column: ColumnSample) -> bool:
    is_other = column.is_dates or (is_bookkeeping(name) and "class" not in plain_name(name))
    return bool(column.values) and not is_other


def _numbered_tags(among: list[int], names: Sequence[str], columns: Sequence[ColumnSample]) -> list[int]:
    """Such as `tag1` and `tag2`. Two people's labels often agree, and two tasks' have none in common."""
    numbered = [i for i in among if _NUMBERED.fullmatch(plain_name(names[i]))]
    if len(numbered) < 2:
        return []
    first, second = (columns[i] for i in numbered[:2])
    are_of_a_kind = plain_name(names[numbered[0]]).startswith("tag") or first.counts.keys() & second.counts
    agree = any(one == other != "" for one, other in zip(first.cells, second.cells, strict=True))
    return numbered if are_of_a_kind and not (agree or first.is_flags) else []


def _say_the_same(one: ColumnSample, other: ColumnSample) -> bool:
    pairs = set(zip(one.cells, other.cells, strict=True))
    return 1 < len(pairs) == len(set(one.cells)) == len(set(other.cells))


def _own_name(name: str) -> str:
    """`sport` for `labels.sport` or `label_sport`."""
    return re.sub(r"(?i)^(?:labels?|tags?|cats|category|topic|class)[._]", "", name.strip())


def _listed_in(cell: str) -> str:
    """The labels of a list that a program wrote into one cell; any other cell as it stands."""
    text = cell.strip()
    if text.startswith("__label__"):
        return TAG_BREAK.join(dict.fromkeys(_PREFIXED.findall(text)))
    if text[:1] + text[-1:] in ("[]", "{}"):
        with suppress(ValueError, RecursionError):
            return as_cell(json.loads(text))
    if text[:1] + text[-1:] == "{}":
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return as_cell(choices) if isinstance(choices := literal_eval(text), dict) else cell
    return TAG_BREAK.join(tagging.split(cell))
