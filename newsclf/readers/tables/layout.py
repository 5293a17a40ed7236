"""A table's layout: settled once from a sample, then applied to every block of rows, whatever the format."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain

from newsclf.core.document import Documents
from newsclf.core.errors import NewsclfError
from newsclf.readers.limits import MAX_COLUMNS, Unreadable
from newsclf.readers.options import Notes, ReadOptions
from newsclf.readers.tables.cells import ColumnSample, decimal_marks, plain_number
from newsclf.readers.tables.columns import (
    LABELS,
    TITLES,
    column_names,
    label_column,
    locate,
    plain_name,
    text_columns,
)

SAMPLE_CELLS = 400_000


@dataclass(frozen=True, slots=True)
class Request:
    """One table to read."""

    path: str
    options: ReadOptions
    labelled: bool
    notes: Notes

    def pass_over(self, what: str) -> None:
        self.notes.passed_over(f"{self.path}: passed over {what}")


@dataclass(frozen=True, slots=True)
class Layout:
    path: str
    names: list[str]
    """One for each column; blank where the table gives none."""

    text: list[int]
    features: list[int]
    """For a table of numbers, which has no text."""

    label: int | None
    keep: dict[str, int | None]
    decimal_marks: str

    def documents(
        self, column: Callable[[int], list[str]], lines: Sequence[int], problems: dict[int, str]
    ) -> Documents:
        """The records that start on `lines`, given a way to get the cells of each column."""
        path = self.path
        documents = Documents([""] * len(lines), [f"{path}:{line}" for line in lines], problems=problems)
        if len(self.text) == 1:
            documents.texts = column(self.text[0])
        elif self.text:
            documents.texts = [
                "\n".join(filter(None, cells)) for cells in zip(*map(column, self.text), strict=True)
            ]
        else:
            numbers = [[plain_number(cell, self.decimal_marks) for cell in column(i)] for i in self.features]
            documents.rows = [list(row) for row in zip(*numbers, strict=True)]
            documents.header = [self.names[i] for i in self.features] if any(self.names) else []
        if self.label is not None:
            documents.labels = column(self.label)
            if not self.text:
                documents.labels = [plain_number(cell, self.decimal_marks) for cell in documents.labels]
                documents.label_column = sum(i < self.label for i in self.features), self.names[self.label]
        documents.fields = {
            name: [""] * len(lines) if i is None else column(i) for name, i in self.keep.items()
        }
        return documents.within_limit()


def settle(
    request: Request, names: list[str], sample: list[list[str]], whole: bool, usual_mark: str = ""
) -> Layout:
    """Choose the columns from a sample of rows as wide as `names`. `whole` says that there are no more."""
    options = request.options
    if len(names) > MAX_COLUMNS:
        raise Unreadable(f"too large: over {MAX_COLUMNS:,} columns")
    most = SAMPLE_CELLS // max(1, len(names))
    sample, whole = sample[:most], whole and len(sample) <= most
    columns = [ColumnSample(row[i] for row in sample) for i in range(len(names))]
    label = locate(options.label_column, names, "--label-column") if options.label_column else None
    text: list[int] = []
    features: list[int] = []
    marks = "."
    if options.numeric_width is None:
        text = [locate(name, names, "--text-column") for name in options.text_columns]
        text = text or text_columns(names, columns, label) or ([0] if len(names) == 1 else [])
    if not text:
        features, label = _number_columns(request, names, columns, label)
        marks = decimal_marks([row[i] for row in sample for i in features], usual_mark)
    elif request.labelled and label is None:
        label = label_column(names, columns, text, whole)
    label = label if request.labelled else None

    taken = (
        f"text from {column_names(text, names)}" if text else f"a table of numbers in {len(features)} columns"
    )
    labels = "" if label is None else f"; labels from {column_names([label], names)}"
    request.notes.taken(f"{request.path}: {taken}{labels}")
    keep = {name: _kept_column(name, names, text) for name in options.keep}
    return Layout(request.path, names, text, features, label, keep, marks)


def _number_columns(
    request: Request, names: list[str], columns: list[ColumnSample], label: int | None
) -> tuple[list[int], int | None]:
    width = request.options.numeric_width
    if width is None and not request.labelled:
        raise NewsclfError(
            f"found no column of text among {column_names(range(len(names)), names)}; "
            "name one with --text-column"
        )
    if request.options.numeric_names and any(names):
        return _by_name(request, names, label)
    # An empty column without a name is a trailing separator, unless the model needs it.
    used = [i for i, column in enumerate(columns) if names[i] or column.values]
    if width is not None and len(used) < width + request.labelled:
        used = list(range(len(names)))
    if (
        any(names)
        and not names[0]
        and len(used) != width
        and len(columns[0].counts) == len(columns[0].values)
    ):
        used = [i for i in used if i]  # The row numbers that R and pandas write.
    if used and label is None and (request.labelled or len(used) - 1 == width):
        usual = used[min(request.options.numeric_label[0], len(used) - 1)]
        label = next((i for i in used if plain_name(names[i]) in LABELS), usual)
    features = [i for i in used if i != label]
    if width is not None and len(features) != width:
        need = "and a label" if request.labelled else "with or without a label"
        raise NewsclfError(f"has {len(used)} columns, but the model takes {width}, {need}")
    if not features:
        raise NewsclfError("found no column to learn from beside the label; name the text with --text-column")
    return features, label


def _by_name(request: Request, names: list[str], label: int | None) -> tuple[list[int], int | None]:
    """A model's own columns in the model's order, wherever they stand among the table's."""
    options = request.options
    spelt = [name.casefold() for name in names]
    unclaimed: dict[str, list[int]] = {}
    for i, name in enumerate(spelt):
        if name and i != label:
            unclaimed.setdefault(name, []).append(i)
    features = []
    for name in options.numeric_names:
        if not unclaimed.get(name.casefold()):
            raise NewsclfError(
                f"has no column {name!r}, which the model needs; "
                f"the columns are {column_names(range(len(names)), names)}"
            )
        features.append(unclaimed[name.casefold()].pop(0))  # Columns that share a name go in order.
    others = sorted(chain(*unclaimed.values()))
    if request.labelled and label is None:
        usual = options.numeric_label[1].casefold(), *LABELS
        known = [i for name in usual for i in others if spelt[i] == name]
        if not known and len(others) != 1:
            raise NewsclfError(
                f"has no column {options.numeric_label[1]!r}; name the label with --label-column"
            )
        label = (known or others)[0]
    return features, label


def _kept_column(name: str, names: list[str], text: list[int]) -> int | None:
    if name.lower() == "title" and "title" not in map(plain_name, names):
        titles = [i for i, other in enumerate(names) if plain_name(other) in TITLES]
        return next(iter(titles + text[:-1]), None)
    return locate(name, names, "--keep")
