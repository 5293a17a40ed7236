"""Tables whose records are objects, as in JSON: each has its own keys, which may be nested."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from copy import copy
from itertools import chain, islice

from newsclf.core.document import Documents
from newsclf.readers.files import OpenFile
from newsclf.readers.limits import MAX_COLUMNS
from newsclf.readers.tables.annotations import Record, export_reader
from newsclf.readers.tables.cells import as_cell
from newsclf.readers.tables.columns import BODIES, LABELS, TAGS, TITLES, ColumnSample, name_key
from newsclf.readers.tables.feature_columns import text_columns
from newsclf.readers.tables.layout import EXPORTED, SAMPLE_CELLS, Layout, is_exported

_SURROGATE = re.compile("[\ud800-\udfff]")
_PATH_DEPTH = 3


class ObjectLayout(Layout):
    def __init__(self, opened: OpenFile, sample: list[Record], whole: bool) -> None:
        options = opened.options
        self.read_export = export_reader(sample, options.label_column) if opened.file.has_labels else None
        if self.read_export:
            usable = [record for record in map(self.read_export, sample) if not isinstance(record, str)]
            sample = usable or [{"label": None} | record for record in sample]
        names = list(islice(dict.fromkeys(chain.from_iterable(map(paths, sample))), MAX_COLUMNS + 1))
        if is_exported(names):  # Exports may be put end to end, with mail only in a later one.
            names = list(dict.fromkeys([*names, *EXPORTED]))
        sample = sample[: SAMPLE_CELLS // max(1, len(names)) + 1]
        super().__init__(opened, names, _rows(sample, names), whole, ".")
        self.label_guess = () if self.read_export else self.label_guess
        self.may_gain_text = bool(self.text) and not (whole or options.text_columns)

    def from_records(self, records: list[Record], lines: list[int], problems: dict[int, str]) -> Documents:
        left_out: dict[int, str] = {}
        if self.read_export:
            read = [record if i in problems else self.read_export(record) for i, record in enumerate(records)]
            left_out = {i: kind for i, kind in enumerate(read) if isinstance(kind, str)}
            records = [{} if isinstance(record, str) else record for record in read]
        layout = self._with_new_keys(records) if self.may_gain_text else self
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

    def _with_new_keys(self, records: list[Record]) -> Layout:
        """The layout with any text under keys that these records have and the sample lacked."""
        known = set(self.names)
        counts = Counter(() if set().union(*records) <= known else chain.from_iterable(map(paths, records)))
        new = [name for name in counts if name not in known]
        new = [name for name in new if name_key(name) in TITLES + BODIES or 5 * counts[name] > len(records)]
        if not new:
            return self
        old = [self.names[i] for i in self.text]
        rows = _rows(records, old + new)
        chosen = text_columns([ColumnSample(rows, i, name) for i, name in enumerate(old + new)], [])
        layout = copy(self)
        layout.names = self.names + new
        layout.text = [layout.names.index(name) for name in dict.fromkeys([c.name for c in chosen] + old)]
        return layout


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
