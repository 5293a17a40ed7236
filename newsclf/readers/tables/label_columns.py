"""Which of a table's columns hold the labels, and how a record's labels are read from them."""

import json
import re
from ast import literal_eval
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import compress

from newsclf.core import tagging
from newsclf.core.document import TAG_BREAK
from newsclf.core.errors import NewsclfError, option
from newsclf.readers.tables.cells import as_cell, as_flag
from newsclf.readers.tables.columns import (
    LABELS,
    LESSER_LABELS,
    TAGS,
    ColumnSample,
    column_names,
    find_column,
)

LabelReader = Callable[[list[list[str]], dict[int, str]], list[str]]
"""From the cells of each column of labels to each record's labels. It may add to the records' problems."""

_UNQUOTED_LIST = re.compile(r"""\[[^]'",]+,[^]'"]+]""")
_NUMBERED = re.compile(r"(?:label|tag|topic|category)\d*")
_PREDICTED = re.compile(  # What tools call a machine's guesses, as Argilla does with `topic.suggestion`.
    r"(?i)predict(ed|ions?)([_ ](labels?|class))?|.+\.suggestion|.*(predict(ed|ions?)|suggestions?)\.\S+"
)
_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)")
_NAME_PREFIX = re.compile(r"(?i)^(?:labels?|tags?|cats|category|topic|class)[._]")  # As in `label_sport`.


def named_labels(wanted: str, columns: list[ColumnSample]) -> list[ColumnSample]:
    """The column that the user names or, for `a,b,c`, one for each label."""
    parts = [wanted] if any(c.name.casefold() == wanted.casefold() for c in columns) else wanted.split(",")
    return [find_column(part.strip(), columns, "label_column") for part in parts]


def guess_labels(columns: list[ColumnSample], text: list[ColumnSample], whole: bool) -> list[ColumnSample]:
    """By name; else the columns of 0 and 1, or the one whose values repeat. `whole`: the sample is all."""
    others = [c for c in columns if c not in text and not _PREDICTED.fullmatch(c.name)]
    if numbered := _numbered_tags(others):
        return numbered
    named = [c for c in others if c.key in LABELS]
    named = [c for c in named if "." not in c.name] or named  # `label` comes before `data.label`.
    lesser = [c for c in others if c.key in LESSER_LABELS and c.values and not c.is_dates]
    tags = [c for c in others if c.key in TAGS]
    plausible = [c for c in columns if c not in text and _may_be_labels(c)]
    flags = [c for c in plausible if c.is_flags]
    flags = flags if len({tuple(c.cells) for c in flags}) > 1 else []
    plausible = [c for c in plausible if c in flags or not _PREDICTED.fullmatch(c.name)] or plausible
    # A table may be sorted by label, so a column that is constant in its first part can't be ruled out.
    repeating = [c for c in plausible if c.repeats and c.filled > 0.5 and (len(c.counts) > 1 or not whole)]
    if flags and (len(flags) > 2 or _are_equivalent(*flags)):  # "spam" is then just one label.
        lesser = [c for c in lesser if c.key != "spam" or not c.is_numeric]
    is_group = len(flags) > 2 or set(flags) <= set(others)  # Two may be the truth and a guess at it.
    if flags and is_group and not (named or lesser or tags) and set(repeating) <= set(flags):
        return flags
    last_resort = [c for c in plausible if c.repeats or len(plausible) == 1]
    if not (found := named or lesser or tags[:1] or repeating or last_resort):
        raise NewsclfError(
            f"found no column of labels among {column_names(columns)}; "
            f"name it with {option('label_column')}, say what divides the cells with {option('separator')}, "
            "or give the whole file one label with LABEL=FILE"
        )
    # Of two that say the same, words make better labels than their codes.
    best = min(found, key=lambda c: (not c.values, c.is_numeric))
    if all(c is best or not c.values or _are_equivalent(best, c) for c in found):
        return [best]
    several = ", joining columns of 0 and 1 with commas" if flags else ""
    raise NewsclfError(
        f"the label could be {column_names(found)}; choose with {option('label_column')}{several}"
    )


def with_alternatives(
    labels: list[ColumnSample], columns: list[ColumnSample], text: list[ColumnSample]
) -> tuple[str, ...]:
    """The guessed columns as a user would name them, and then each other that could hold labels."""
    typed = {c: c.name if c.name and not c.name.isdecimal() else str(c.index + 1) for c in columns}
    others = [c for c in columns if c not in text and c not in labels and _may_be_labels(c) and c.repeats]
    others = [c for c in others if len(set(c.cells)) > 1 and not _are_equivalent(labels[0], c)]
    return ",".join(typed[c] for c in labels), *(typed[c] for c in others)


def _may_be_labels(column: ColumnSample) -> bool:
    is_other = column.is_dates or (column.is_metadata and "class" not in column.key)
    return bool(column.values) and not is_other


def _numbered_tags(columns: list[ColumnSample]) -> list[ColumnSample]:
    """Such as `tag1` and `tag2`. Two people's labels often agree, and two tasks' have none in common."""
    numbered = [c for c in columns if _NUMBERED.fullmatch(c.key)]
    if len(numbered) < 2:
        return []
    first, second = numbered[:2]
    are_of_a_kind = first.key.startswith("tag") or first.counts.keys() & second.counts
    agree = any(one == other != "" for one, other in zip(first.cells, second.cells, strict=True))
    return numbered if are_of_a_kind and not (agree or first.is_flags) else []


def _are_equivalent(one: ColumnSample, other: ColumnSample) -> bool:
    """Whether their values match one to one, as labels and their codes do."""
    pairs = set(zip(one.cells, other.cells, strict=True))
    return 1 < len(pairs) == len(set(one.cells)) == len(set(other.cells))


def label_reader(labels: list[ColumnSample]) -> tuple[LabelReader, str]:
    """How to read these columns, and that in words."""
    described = column_names(labels)
    if len(labels) > 1:
        if not any(c.is_flags for c in labels):
            return partial(_read_cells, _parse), described
        names = [_NAME_PREFIX.sub("", c.name.strip()) or f"column {c.index + 1}" for c in labels]
        return partial(_read_flags, names), f"the columns of 0 and 1: {described}"
    cells = set(labels[0].values)
    lists = [_parse(cell).split(TAG_BREAK) for cell in cells]
    is_even = len({*map(len, lists)}) == 1 and len(lists[0]) > 1
    if is_even and all(as_flag(item) is not None for items in lists for item in items):
        return partial(_read_cells, _parse_flags), f"{described}, as the places of its 1s, counted from 0"
    parse = _parse_unquoted if any(map(_UNQUOTED_LIST.fullmatch, cells)) else _parse
    return partial(_read_cells, parse), described


def _read_cells(parse: Callable[[str], str], columns: list[list[str]], problems: dict[int, str]) -> list[str]:
    """Each cell holds a label or a list of them. There may be several columns, such as `tag1` and `tag2`."""
    parsed = {cell: parse(cell) for cell in set().union(*columns)}
    each = [[parsed[cell] for cell in cells] for cells in columns]
    return [TAG_BREAK.join(filter(None, row)) for row in zip(*each, strict=True)] if each[1:] else each[0]


def _read_flags(names: list[str], columns: list[list[str]], problems: dict[int, str]) -> list[str]:
    """A column of 0 and 1 for each label."""
    labels = []
    for row, cells in enumerate(zip(*columns, strict=True)):
        flags = list(map(as_flag, cells))
        if None in flags:
            odd = flags.index(None)
            problems.setdefault(row, f"{cells[odd][:40]!r} in column {names[odd]} is not 0 or 1")
        labels.append(TAG_BREAK.join(compress(names, flags)))
    return labels


def _parse(cell: str) -> str:
    """The labels of a list that a program wrote into one cell; any other cell as it stands."""
    text = cell.strip()
    if text.startswith("__label__"):
        return TAG_BREAK.join(dict.fromkeys(_FASTTEXT_LABEL.findall(text)))
    if text[:1] + text[-1:] in ("[]", "{}"):
        with suppress(ValueError, RecursionError):
            return as_cell(json.loads(text))
    if text[:1] + text[-1:] == "{}":
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return as_cell(choices) if isinstance(choices := literal_eval(text), dict) else cell
    return TAG_BREAK.join(tagging.split(cell))


def _parse_unquoted(cell: str) -> str:
    """Among lists such as `[grain, ship]`, `[grain]` is a list too."""
    return _parse(cell).strip().removeprefix("[").removesuffix("]")


def _parse_flags(cell: str) -> str:
    """The labels of `[0, 1, 0]` are the places of its 1s."""
    flags = _parse(cell).split(TAG_BREAK)
    return TAG_BREAK.join(str(place) for place, flag in enumerate(flags) if as_flag(flag))
