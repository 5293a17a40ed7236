"""Which columns a model reads: those of text or, in a table of numbers, all but the label's."""

import re

from newsclf.core.errors import NewsclfError, option
from newsclf.readers.options import ReadOptions
from newsclf.readers.tables.columns import (
    BODIES,
    LABELS,
    LESSER_LABELS,
    TAGS,
    TITLES,
    ColumnSample,
    column_names,
    match_names,
)

_ANY_LABELS = LABELS + LESSER_LABELS + TAGS
_NAME_OR_ADDRESS = re.compile(
    r"(?:(?:full|first|last|sur|user|customer|client|patient|employee|student|passenger|player|company)?names?"
    r"|customer|patient|employee|passenger|player|company|employer|\w*address|street|city|town|country|location"
    r"|nom|nombre|nome|naam|nama|имя|фио|姓名|名字|地址|氏名|名前|住所|이름|성명|주소)"
)


def text_columns(columns: list[ColumnSample], labels: list[ColumnSample]) -> list[ColumnSample]:
    """By name, titles first; else the columns of free text. A table that has none is one of numbers."""
    usable = [c for c in columns if c not in labels and not c.is_numeric]
    titles, bodies = ([c for key in keys for c in usable if c.key == key] for keys in (TITLES, BODIES))
    # A "subject" that keeps repeating is a category, and an "email" of one word is an address.
    named = [c for c in titles + bodies if c.key == "text" or c.is_free_text]
    free = [] if any(c.key == "text" for c in named) else list(filter(_may_be_text, usable))
    if not (named or free):
        words = [c for c in usable if c.key not in LABELS and _holds_single_words(c)]
        alone = len(columns) <= 2 and len(words) == 1
        return [c for c in bodies + titles if not c.repeats][:1] or (words if alone else [])
    if any(c in bodies for c in free):
        free = []
    longest = max(free, key=lambda c: c.words, default=None)
    rest = [c for c in free if c is longest or (c.words >= 3 and not c.repeats)]
    # One that is empty in the sample may be filled further down.
    named = [c for c in titles + bodies if c in named or not c.values]
    return named + [c for c in rest if c not in named]


def _may_be_text(column: ColumnSample) -> bool:
    is_other = column.key in _ANY_LABELS or column.is_metadata
    return column.is_free_text and column.filled > (0.2 if column.name else 0.5) and not is_other


def _holds_single_words(column: ColumnSample) -> bool:
    return column.words > 0.8 and not column.repeats and len(column.counts) > 10


def is_table_of_numbers(
    columns: list[ColumnSample], text: list[ColumnSample], labels: list[ColumnSample]
) -> bool:
    """Whether the supposed text is only names and the like, among numbers. Stops if that is unclear."""
    text = [c for c in text if c.values]
    names = list(filter(_is_name_or_address, text))
    others = [c for c in text if c not in names]
    if any(c.filled > 0.5 and (c.words >= 5 or c.key in BODIES) for c in others):
        return False
    features = _likely_features([c for c in columns if c not in text], labels)
    numbers = [c for c in features if c.is_numeric]
    if not text:
        return bool(numbers)
    are_names = bool(features) and all(c.is_proper_names and c.key not in TITLES for c in others)
    if are_names and (len(features) > 1 or (numbers and names)):
        return True
    if are_names or len(numbers) > 1:
        raise NewsclfError(
            f"can't tell whether to learn from the words in {column_names(text)} or from "
            f"{column_names(features if are_names else numbers)}; "
            f"choose the words with {option('text_column')}, or remove their column"
        )
    return False


def _is_name_or_address(column: ColumnSample) -> bool:
    if column.key in ("email", "mail"):
        return not column.is_free_text
    return _NAME_OR_ADDRESS.fullmatch(column.key) is not None and column.words < 8


def _likely_features(columns: list[ColumnSample], labels: list[ColumnSample]) -> list[ColumnSample]:
    """The numbers and categories, but for ids, dates and the likeliest labels."""
    data = [c for c in columns if (c.is_numeric or c.repeats) and not (c.is_metadata or c.is_dates)]
    data = [c for c in data if not (c.index == 0 and c.is_row_numbers)]
    labels = labels or [c for c in data if c.key in _ANY_LABELS]
    labels = labels or (data if all(c.is_flags for c in data) else data[-1:])
    return [c for c in data if c not in labels]


def number_columns(
    columns: list[ColumnSample], labels: list[ColumnSample], options: ReadOptions, labelled: bool
) -> tuple[list[ColumnSample], list[ColumnSample]]:
    """The features of a table of numbers, and the column of labels, if it has one."""
    width, has_header = options.numeric_width, any(c.name for c in columns)
    if len(labels) > 1:
        raise NewsclfError("a table of numbers takes one column of labels")
    if width is None and not labelled:
        raise NewsclfError(
            f"found no column of text among {column_names(columns)}; name one with {option('text_column')}"
        )
    if options.numeric_names and has_header:
        features = [columns[i] for i in match_names(options.numeric_names, [c.name for c in columns])]
        if labelled and not labels:
            labels = [_label_named(options.numeric_label[1], [c for c in columns if c not in features])]
        return features, labels
    # An empty column without a name is a trailing separator, unless the model needs it.
    used = [c for c in columns if c.name or c.values]
    if width is not None and len(used) < width + labelled:
        used = columns
    has_row_names = has_header and not columns[0].name and len(columns[0].counts) == len(columns[0].values)
    if has_row_names and len(used) != width:
        used = [c for c in used if c.index]  # As R and pandas write them.
    if used and not labels and (labelled or len(used) - 1 == width):
        usual = used[min(options.numeric_label[0], len(used) - 1)]
        labels = [next((c for c in used if c.key in LABELS), usual)]
    features = [c for c in used if c not in labels]
    if width is not None and len(features) != width:
        need = "and a label" if labelled else "with or without a label"
        raise NewsclfError(f"has {len(used)} columns, but the model takes {width}, {need}")
    if not features:
        raise NewsclfError(
            f"found no column to learn from beside the label; name the text with {option('text_column')}"
        )
    return features, labels


def _label_named(name: str, others: list[ColumnSample]) -> ColumnSample:
    """The column that is named as the model's labels were, or as labels usually are, or else the only one."""
    others = [c for c in others if c.name]
    known = [c for usual in (name.casefold(), *LABELS) for c in others if c.name.casefold() == usual]
    if not known and len(others) != 1:
        raise NewsclfError(f"has no column {name!r}; name the label with {option('label_column')}")
    return (known or others)[0]
