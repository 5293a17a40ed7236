"""Results as lines of a table, CSV, TSV or JSON Lines. They are built a column at a time, for speed."""

import re
from dataclasses import dataclass
from pathlib import PurePath

import numpy as np
import orjson

from newsclf.core.arrays import Floats
from newsclf.core.errors import NewsclfError
from newsclf.core.wording import percent, visible
from newsclf.model.thresholds import NO_LABEL, Results

_BY_SUFFIX = {".csv": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl"}
_FORMULA = re.compile(r"\s*(?![-+]?[\d.,]+%?$|-(?::\d+)?$)[-+=@]")
_FORMULA_AMONG = re.compile(r"\0\s*[-+=@]")
_JSON_CONTROLS = re.compile("[\x7f-\x9f\u2028\u2029]")


def format_of(path: str) -> str:
    suffix = PurePath(path).suffix.lower()
    if suffix in (".xlsx", ".xls", ".ods", ".html", ".parquet", ".gz", ".bz2", ".xz", ".zip"):
        raise NewsclfError(
            f"Results can't be written as {suffix}. Use .csv, which Excel opens, .tsv or .jsonl."
        )
    return _BY_SUFFIX.get(suffix, "tsv")


def json_line(value: object, indent: bool = False) -> str:
    """JSON escapes most of what a terminal would obey, and here the rest."""
    options = orjson.OPT_SERIALIZE_NUMPY | (orjson.OPT_INDENT_2 if indent else 0)
    try:
        line = orjson.dumps(value, option=options).decode()
    except orjson.JSONEncodeError:  # a file's name may hold bytes that are no characters
        import json

        return json.dumps(value, default=vars, indent=2 if indent else None)
    return line if line.isascii() else _JSON_CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", line)


@dataclass(frozen=True)
class RowWriter:
    format: str
    labels: tuple[str, ...]
    shown: int | None
    """The label whose probability has a column of its own."""
    kept: tuple[str, ...]

    def header(self) -> list[str]:
        if self.format == "jsonl":
            return []
        if self.format == "table":
            return [self._aligned("label", "probability", "note", ["source", *self.kept])]
        own = [] if self.shown is None else [f"p_{self.labels[self.shown]}"]
        names = ["source", "label", "probability", "unsure", "note", *own, *self._kept_names()]
        return [self._separator.join(self._cells(names))]

    def lines(self, results: Results, fields: dict[str, list[str]]) -> list[str]:
        kept = [fields.get(name) or [""] * len(results.notes) for name in self.kept]
        if self.format == "jsonl":
            return self._json_lines(results, kept)
        if self.format == "table":
            return [
                self._aligned(result.label or "-", percent(result.probability), result.note or "", [*rest])
                for result, *rest in zip(results, results.sources, *kept, strict=True)
            ]
        notes = {note: self._cells([note or ""])[0] for note in set(results.notes)}
        doubts = {
            note: f"{str(note is not None).lower()}{self._separator}{cell}" for note, cell in notes.items()
        }
        columns = [
            self._cells(results.sources),
            np.array([*self._cells(list(self.labels)), ""], object).take(results.choices).tolist(),
            _numbers(results.confidence.round(6).clip(1e-6, 1 - 1e-6), results),
            list(map(doubts.__getitem__, results.notes)),
            *([] if self.shown is None else [_numbers(results.probabilities[:, self.shown], results)]),
            *map(self._cells, kept),
        ]
        return list(map(self._separator.join, zip(*columns, strict=True)))

    @property
    def _separator(self) -> str:
        return "," if self.format == "csv" else "\t"

    def _kept_names(self) -> list[str]:
        """A table's own `label` must not take the place of the result's."""
        ours = ("source", "label", "probability", "probabilities", "unsure", "note")
        return [f"input_{name}" if name.lower() in ours else name for name in self.kept]

    def _json_lines(self, results: Results, kept: list[list[str]]) -> list[str]:
        if not kept:
            return list(map(json_line, results))
        names = self._kept_names()
        rows = zip(results, *kept, strict=True)
        return [json_line(vars(result) | dict(zip(names, cells, strict=True))) for result, *cells in rows]

    def _aligned(self, label: str, probability: str, note: str, rest: list[str]) -> str:
        """Columns of unknown width come last, so that rows can be shown as they come."""
        width = max(_width(visible(name)) for name in ("label", *self.labels))
        label, note = visible(label), visible(note)
        cells = [label + " " * (width - _width(label)), f"{probability:>11}", f"{note:15}"]
        return "  ".join(cells + [visible(" ".join(cell.split())) for cell in rest])

    def _cells(self, texts: list[str]) -> list[str]:
        """Make texts safe for a spreadsheet and a terminal. One look at the whole column clears most."""
        whole = "".join(texts)
        if not whole.isprintable():
            texts = [self._printable(text) for text in texts]
        if any(sign in whole for sign in "-+=@") and _FORMULA_AMONG.search("\0".join(["", *texts])):
            texts = ["'" + text if _FORMULA.match(text) else text for text in texts]
        if self.format == "csv" and any(sign in whole for sign in '",;\n'):
            return [_quoted(text) if any(sign in text for sign in '",;\n') else text for text in texts]
        if '"' in whole:  # in TSV, only a quote that opens a cell means anything
            return [_quoted(text) if text.startswith('"') else text for text in texts]
        return texts

    def _printable(self, text: str) -> str:
        line_break = "\n" if self.format == "csv" else " "
        return line_break.join(map(visible, text.replace("\t", " ").replace("\r\n", "\n").split("\n")))


def _numbers(values: Floats, results: Results) -> list[str]:
    """Write numbers by the shortest digits that give them back; a result with no label has none."""
    numbers = np.where(results.choices == NO_LABEL, np.nan, values)
    listing = orjson.dumps(numbers, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1].replace(b"null", b"")
    return listing.decode().split(",")[: len(numbers)]


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _width(text: str) -> int:
    from unicodedata import east_asian_width

    return sum(2 if east_asian_width(character) in "WF" else 1 for character in text)
