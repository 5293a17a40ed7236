"""A model's corrections as a labelled table, which training reads back unchanged."""

import csv
import io
import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from newsclf.core.atomic import Location, is_stream, replacing
from newsclf.core.errors import NewsclfError
from newsclf.core.labels import Labels
from newsclf.core.wording import listed
from newsclf.model.linear import LinearModel
from newsclf.reports.rows import encoded, json_line

# Escaping a cell's own apostrophes too lets the reader take exactly one off.
_FORMULA = re.compile(r"'*[-+=@\t\r]")
_WORKBOOK_CELL = 32_767


def exported(model: LinearModel, format_: str = "jsonl") -> bytes:
    """Give the table in one of `FORMATS`."""
    names = ["text", "label", "source", "id"]
    names += ["marks", "date"] if any(one.marks for one in model.corrections) else []
    # A file's name, or a program's string, may hold code points that are no characters.
    rows = [
        [getattr(one, name).encode(errors="replace").decode() for name in names] for one in model.corrections
    ]
    return FORMATS[format_](names, rows, model.labelling)


def export(model: LinearModel, path: Location, notes: list[str], *, private: bool) -> None:
    """Write the table in the format of the file's extension."""
    format_ = Path(path).suffix.lower().removeprefix(".") or "jsonl"
    if format_ not in FORMATS:
        raise NewsclfError(f"Corrections can't be written as .{format_}. Use one of .{', .'.join(FORMATS)}.")
    if not model.corrections and not is_stream(path) and Path(path).exists():
        raise NewsclfError(f"The model holds no corrections, so {os.fspath(path)} is left as it was.")
    table = exported(model, format_)
    with replacing(path, private=private, notes=notes) as stream:
        stream.write(table)


def _records(names: list[str], rows: list[list[str]], labelling: Labels) -> list[dict[str, object]]:
    records = (dict(zip(names, row, strict=True)) for row in rows)
    return [{**record, "label": labelling.for_programs(record["label"])} for record in records]


def _json_lines(names: list[str], rows: list[list[str]], labelling: Labels) -> bytes:
    return encoded(list(map(json_line, _records(names, rows, labelling))))


def _json(names: list[str], rows: list[list[str]], labelling: Labels) -> bytes:
    return encoded([json_line(_records(names, rows, labelling), indent=True)])


def _delimited(dialect: str, names: list[str], rows: list[list[str]], labelling: Labels) -> bytes:
    table = io.StringIO(newline="")
    # With every cell quoted, no spreadsheet finds a formula after a semicolon. A NUL marks a file as binary.
    csv.writer(table, dialect, quoting=csv.QUOTE_ALL).writerows(
        [("'" + cell if _FORMULA.match(cell) else cell).replace("\0", " ") for cell in row]
        for row in [names, *rows]
    )
    return table.getvalue().encode("utf-8-sig")  # or Excel would read it in the system's code page


def _workbook(names: list[str], rows: list[list[str]], labelling: Labels) -> bytes:
    from newsclf.reports.spreadsheet import write_workbook

    if long := [
        row[2] for row in rows if any(len(cell.encode("utf-16-le")) > 2 * _WORKBOOK_CELL for cell in row)
    ]:
        raise NewsclfError(f"{listed(long)}: too long for a workbook's cell. Use .csv or .jsonl.")
    write_workbook(table := io.BytesIO(), names, iter(rows))
    return table.getvalue()


FORMATS: dict[str, Callable[[list[str], list[list[str]], Labels], bytes]] = {
    "jsonl": _json_lines,
    "ndjson": _json_lines,
    "json": _json,
    "csv": partial(_delimited, "excel"),
    "tsv": partial(_delimited, "excel-tab"),
    "xlsx": _workbook,
}
