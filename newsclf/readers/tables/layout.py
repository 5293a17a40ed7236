"""A table's layout: settled once from a sample, then applied to every block of rows, whatever the format."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from zlib import crc32

from newsclf.core.document import EXCLUDES, Documents
from newsclf.core.errors import NewsclfError
from newsclf.core.notes import note
from newsclf.readers.limits import MAX_COLUMNS, Unreadable
from newsclf.readers.options import USUAL_FIELDS
from newsclf.readers.request import Request
from newsclf.readers.tables.cells import ColumnSample, decimal_marks, plain_number
from newsclf.readers.tables.columns import (
    TITLES,
    column_names,
    folded,
    is_incidental,
    locate,
    plain_name,
    text_columns,
)
from newsclf.readers.tables.label_columns import LabelColumn, asked_for, label_columns, reading, with_rivals
from newsclf.readers.tables.number_columns import number_columns

SAMPLE_CELLS = 400_000

EXPORTED = ("text", "label", "source", "id", "marks", "date", "digest", EXCLUDES)
"""The columns of a model's exported corrections. Those after `id` are there if any correction has one."""


@dataclass(frozen=True, slots=True)
class Layout:
    path: str
    names: list[str]
    """One for each column; blank where the table gives none."""

    text: list[int]
    features: list[int]
    """For a table of numbers, which has no text."""

    label: LabelColumn | None
    keep: dict[str, int | None]
    decimal_marks: str
    label_guess: tuple[str, ...]

    @property
    def used(self) -> set[int]:
        others = (*self.keep.values(), *(self.label.positions if self.label else ()))
        return {*self.text, *self.features, *(i for i in others if i is not None)}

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
        if self.label:
            documents.labels, documents.label_guess = self.label.read(column, problems), self.label_guess
        if self.label and not self.text:
            place = self.label.positions[0]
            documents.labels = [plain_number(cell, self.decimal_marks) for cell in documents.labels]
            documents.label_column = sum(i < place for i in self.features), self.names[place]
        documents.fields = {
            name: [""] * len(lines) if i is None else column(i) for name, i in self.keep.items()
        }
        if is_exported(self.names):
            documents.marks = marks if any(marks := documents.fields.get("marks", [])) else []
            documents.digests = [
                digest if digest_cell(digest := cell.partition("-")[0], text) == cell else ""
                for cell, text in zip(documents.fields.get("digest", ()), documents.texts, strict=False)
            ]
        return documents.within_limit()


def digest_cell(digest: str, text: str) -> str:
    """A digest with a checksum of its text, as someone may copy a row and type another text in it."""
    return digest and f"{digest}-{crc32(''.join(text.split()).encode(errors='replace')):08x}"


def is_exported(names: Sequence[str]) -> bool:
    return set(EXPORTED[:4]) <= set(names) <= set(EXPORTED)


def settle(
    request: Request, names: list[str], sample: list[list[str]], whole: bool, usual_mark: str = ""
) -> Layout:
    """Choose the columns from a sample of rows as wide as `names`. `whole` says that there are no more."""
    options, labelled = request.options, request.file.has_labels
    if len(names) > MAX_COLUMNS:
        raise Unreadable(f"too large: over {MAX_COLUMNS:,} columns")
    most = SAMPLE_CELLS // max(1, len(names))
    sample, whole = sample[:most], whole and len(sample) <= most
    columns = [ColumnSample(row[i] for row in sample) for i in range(len(names))]
    labels = asked_for(options.label_column, names) if options.label_column else []
    features: list[int] = []
    decimals = "."
    if text := _text(request, names, columns, labels):
        labels = labels or (label_columns(names, columns, text, whole) if labelled else [])
        taken = f"text from {column_names(text, names)}"
    elif len(labels) > 1:
        raise NewsclfError("a table of numbers takes one column of labels")
    else:
        features, place = number_columns(request, names, columns, labels[0] if labels else None)
        labels = [] if place is None else [place]
        decimals = decimal_marks([row[i] for row in sample for i in features], usual_mark)
        taken = f"a table of numbers in {len(features)} columns"
    label = reading(labels, names, columns) if labelled else None
    if options.note_columns and request.file.named:
        note(f"{request.path}: {taken}" + (f"; labels from {label.describe(names)}" if label else ""))

    keep = {name: _kept_column(request, name, names, text) for name in options.keep}
    if is_exported(names):
        keep = {name: names.index(name) for name in EXPORTED[4:] if name in names} | keep
    is_guess = labelled and not (options.label_column or is_exported(names))
    guess = with_rivals(labels, names, columns, text) if is_guess else ()
    return Layout(request.path, names, text, features, label, keep, decimals, guess)


def _text(request: Request, names: list[str], columns: list[ColumnSample], labels: list[int]) -> list[int]:
    """The columns of text; none for a table of numbers."""
    options = request.options
    if options.numeric_width is not None:
        return []
    if options.text_columns:
        return [locate(name, names, "text_column") for name in options.text_columns]
    if is_exported(names):
        return [names.index("text")]
    text = text_columns(names, columns, labels) or ([0] if len(names) == 1 else [])
    return [] if request.file.has_labels and text and is_incidental(text, names, columns, labels) else text


def _kept_column(request: Request, name: str, names: list[str], text: list[int]) -> int | None:
    field = name.lower()
    if field in USUAL_FIELDS and field not in map(folded, names):
        alike = [field, *TITLES] if field == "title" else [field]  # Such as `data.date` or `Headline`.
        found = [i for own in alike for i, other in enumerate(names) if plain_name(other) == own]
        if found or field == "title":
            return next(iter(found + text[:-1]), None)
        if (field == "text" and text) or not request.file.named:
            return None
    return locate(name, names, "keep")
