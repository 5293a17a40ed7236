"""Tables whose records are objects, as in JSON: each has its own keys, which may be nested."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

from newsclf.core.document import Documents
from newsclf.readers.files import OpenFile
from newsclf.readers.limits import MAX_COLUMNS
from newsclf.readers.tables.annotations import Annotated, Record, annotation_tool
from newsclf.readers.tables.cells import as_cell
from newsclf.readers.tables.columns import BODIES, LABELS, TAGS, TITLES, ColumnSample, name_key
from newsclf.readers.tables.feature_columns import text_columns
from newsclf.readers.tables.layout import EXPORTED, SAMPLE_CELLS, Layout, infer_layout, is_exported

_SURROGATE = re.compile("[\ud800-\udfff]")
_PATH_DEPTH = 3


@dataclass(frozen=True, slots=True)
class ObjectLayout:
    layout: Layout
    annotated: Annotated | None
    finds_text: bool
    """Whether a key that the sample lacked may be text, as the user named none."""

    @classmethod
    def infer(cls, opened: OpenFile, sample: list[Record], whole: bool) -> "ObjectLayout":
        options = opened.options
        annotated = annotation_tool(sample, options.label_column) if opened.file.has_labels else None
        if annotated:
            meant = [own for own in map(annotated, sample) if not isinstance(own, str)]
            sample = meant or [{"label": None} | record for record in sample]
        names = list(islice(dict.fromkeys(chain.from_iterable(map(paths, sample))), MAX_COLUMNS + 1))
        if is_exported(names):  # Exports may be put end to end, with mail only in a later one.
            names = list(dict.fromkeys([*names, *EXPORTED]))
        sample = sample[: SAMPLE_CELLS // max(1, len(names)) + 1]
        layout = infer_layout(opened, names, _rows(sample, names), whole, ".")
        layout = replace(layout, label_guess=()) if annotated else layout
        return cls(layout, annotated, bool(layout.text) and not (whole or options.text_columns))

    def documents(self, records: list[Record], lines: list[int], problems: dict[int, str]) -> Documents:
        left_out: dict[int, str] = {}
        if self.annotated:
            meant = [record if i in problems else self.annotated(record) for i, record in enumerate(records)]
            left_out = {i: kind for i, kind in enumerate(meant) if isinstance(kind, str)}
            records = [{} if isinstance(record, str) else record for record in meant]
        layout = self._with_later_text(records) if self.finds_text else self.layout
        documents = layout.from_columns(lambda i: column(records, layout.names[i]), lines, dict(problems))
        if layout.text and not all(documents.texts):
            names = [layout.names[i] for i in layout.text]
            for position, record in enumerate(records):
                if not (documents.texts[position] or any(name.partition(".")[0] in record for name in names)):
                    documents.problems.setdefault(position, f"has no {' or '.join(names)} field")
        if left_out:
            documents = documents.take([i for i in range(len(records)) if i not in left_out])
            documents.left_out = dict(Counter(left_out.values()))
        return documents

    def _with_later_text(self, records: list[Record]) -> Layout:
        """The layout with any text under keys that first appear in these records."""
        layout, known = self.layout, set(self.layout.names)
        if set().union(*records) <= known:
            return layout
        counts = Counter(chain.from_iterable(map(paths, records)))
        later = [
            name
            for name, count in counts.items()
            if name not in known and (name_key(name) in TITLES + BODIES or 5 * count > len(records))
        ]
        if not later:
            return layout
        names, earlier = layout.names + later, [layout.names[i] for i in layout.text]
        rows = _rows(records, earlier + later)
        chosen = text_columns([ColumnSample(rows, i, name) for i, name in enumerate(earlier + later)], [])
        text = dict.fromkeys([c.name for c in chosen] + earlier)
        return replace(layout, names=names, text=list(map(names.index, text)))


def paths(record: Record, depth: int = _PATH_DEPTH) -> Iterator[str]:
    """The names of a record's values, such as `text` or `data.body`."""
    for name, value in record.items():
        if isinstance(value, dict) and depth > 1 and not _holds_labels(name, value):
            yield from (f"{name}.{inner}" for inner in paths(value, depth - 1))
        else:
            yield name


def column(records: Sequence[Record], name: str) -> list[str]:
    cells = [
        value if type(value := record.get(name)) is str else as_cell(_dig(record, name)) for record in records
    ]
    try:
        "".join(cells).encode()
    except UnicodeEncodeError:  # Half an emoji, left where a text was cut short.
        return [_SURROGATE.sub("\ufffd", cell) for cell in cells]
    return cells


def _rows(records: Sequence[Record], names: list[str]) -> list[list[str]]:
    return [list(row) for row in zip(*(column(records, name) for name in names), strict=True)]


def _holds_labels(name: str, value: Record) -> bool:
    """As `{"choices": ["a", "b"]}` does, or `"cats": {"a": 1.0, "b": 0.0}`."""
    shares = (
        share is None or (isinstance(share, int | float) and 0 <= share <= 1) for share in value.values()
    )
    return value.keys() == {"choices"} or (name.lower() in (*LABELS, *TAGS, "categories") and all(shares))


def _dig(record: Record, path: str) -> object:
    if path in record:
        return record[path]
    outer, _, inner = path.partition(".")
    return _dig(record[outer], inner) if isinstance(record.get(outer), dict) else None
