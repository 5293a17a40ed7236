"""CSV, TSV and their kin, including the ones that no CSV writer would have made."""

import importlib.util
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

from newsclf.core.document import Documents
from newsclf.core.errors import NewsclfError, option
from newsclf.readers.files import OpenFile
from newsclf.readers.limits import MAX_CELL_LINES, MAX_RECORD_BYTES
from newsclf.readers.partition import PARTITION_BYTES, Partition
from newsclf.readers.streams import numbered, whole_records
from newsclf.readers.tables.cells import is_number
from newsclf.readers.tables.grid import Grid, find_grid, may_end_in_totals
from newsclf.readers.tables.layout import sample_lines

_SEPARATORS = "\t;,|"  # On a tie the earlier wins: commas in a file with semicolons are decimal commas.
_SPACES = " "
_STAND_IN = "\x1f"  # For a separator that the csv module can't take. It is ASCII's own "unit separator".
_NOT_IN_TEXT = "\t" + _STAND_IN
_DIVIDING = re.compile(r"\t|[,;|](?!\W? |\d{3}\b)")
_EXPORTED = re.compile(rb'"text"([,\t])"label"\1"source"\1"id"')
_SAMPLE_BYTES = 100_000


@cache
def _csv() -> Any:
    """A copy of the csv module's core that is ours alone, as its limit on a cell's size is the module's."""
    spec: Any = importlib.util.find_spec("_csv")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(2 * MAX_RECORD_BYTES)
    return module


@dataclass(frozen=True, slots=True)
class Dialect:
    separator: str
    quoted: bool = True
    padded: bool = False
    """A space follows each separator."""

    written: str = ""
    """The separator that the file has, where `separator` stands in for it."""

    def split(self, block: bytes, first_line: int = 1) -> tuple[list[list[str]], list[int], int]:
        """The rows, the line where each starts, and how many of them had a quote that quotes nothing."""
        lines = block.decode(errors="replace").replace("\r", " ").split("\n")[:-1]
        if not self.quoted:
            separator = None if self.separator == _SPACES else self.separator
            return [line.split(separator) for line in lines], [*range(first_line, first_line + len(lines))], 0
        lines = [line + "\n" for line in lines]
        rows: list[list[str]] = []
        starts: list[int] = []
        strays = done = 0
        while done < len(lines):
            reader = self._reader(map(lines.__getitem__, range(done, len(lines))), strict=True)
            first = done
            with suppress(_csv().Error):
                for row in reader:
                    end = first + reader.line_num
                    if end - done > 1 and self._are_rows(lines[done:end], len(row)):
                        break
                    rows.append(row)
                    starts.append(first_line + done)
                    done = end
            # A stray quote must not swallow rows, so those in its reach are read alone.
            if done < len(lines):
                end = max(done + 1, first + reader.line_num - 1)  # Its last line may start a sound row.
                rows += [self._split_line(line[:-1]) for line in lines[done:end]]
                starts += range(first_line + done, first_line + end)
                strays, done = strays + 1, end
        if self.written:
            rows = [[cell.replace(_STAND_IN, self.written) for cell in row] for row in rows]
        return rows, starts, strays

    def last_row_end(self, data: bytes) -> int:
        """Where the last whole row ends, which is short of the last line if a quoted cell is still open."""
        if not self.quoted or b'"' not in data:
            return len(data)
        if len(data) > MAX_RECORD_BYTES or (
            len(data) > 2 * PARTITION_BYTES and data.count(b"\n") > MAX_CELL_LINES
        ):
            return len(data)  # This quote will never close.
        separator = re.escape(self.separator)
        opened = rf'{" *+" if self.padded else ""}"[^"]*+(?:""[^"]*+)*+'
        cell = rf'(?>{opened}"(?=[{separator}\n])|(?!{opened}\Z)[^{separator}\n]*+)'
        rows = re.match(rf'(?:[^"]*\n|{cell}(?:{separator}{cell})*+\n)*+'.encode(), data)
        return rows.end() if rows else 0

    def _reader(self, lines: Iterator[str], strict: bool) -> Any:
        return _csv().reader(lines, delimiter=self.separator, skipinitialspace=self.padded, strict=strict)

    def _are_rows(self, lines: list[str], width: int) -> bool:
        """Whether two lone quotes in a TSV only happen to pair up: each line between has all its tabs."""
        tabs = {line.count(self.separator) for line in lines}
        return self.separator in _NOT_IN_TEXT and len(tabs) == 1 and min(tabs) >= max(width - 1, 1)

    def _split_line(self, line: str) -> list[str]:
        if self.separator in _NOT_IN_TEXT or line.count('"') % 2:
            return line.split(self.separator)
        return list(next(self._reader(iter([line]), strict=False)))


def read(opened: OpenFile) -> Iterator[Partition]:
    head, blocks, whole = sample_lines(opened)
    if not head.strip():
        return
    sample = head[: head.find(b"\n", _SAMPLE_BYTES) + 1 or None]
    typed = opened.options.separator
    top = [line for line in sample.decode(errors="replace").split("\n", 200)[:200] if line.strip()]
    dialect = _sniff(sample, top) if typed is None else _given_dialect(typed, top)
    if written := dialect.written.encode():
        sample = sample.replace(written, _STAND_IN.encode())
        blocks = (block.replace(written, _STAND_IN.encode()) for block in blocks)
    if dialect.separator in _NOT_IN_TEXT and dialect.split(sample[: dialect.last_row_end(sample)])[2]:
        dialect = replace(dialect, quoted=False)  # Whatever wrote this file doesn't quote.
    rest = numbered(whole_records(blocks, dialect.last_row_end))
    ahead = next(rest, None)
    rows, lines, _ = dialect.split(ahead[1] if ahead else b"")
    grid = find_grid(opened, rows, lines, whole, dialect.written or dialect.separator)
    while grid and ahead:
        (line, block), ahead = ahead, None
        # Only a block that may end in totals waits for the next, so that a slow pipe isn't held up.
        if may_end_in_totals(block) and not (ahead := next(rest, None)):
            last_rows, last_lines, _ = dialect.split(block, line)
            if line > 1:  # The last block may be too short to judge by.
                last_rows, last_lines = rows + last_rows, lines + last_lines
            grid = grid.above_totals(opened, last_rows, last_lines)
        yield partial(_read_block, block, line, dialect, grid)
        ahead = ahead or next(rest, None)


def _read_block(block: bytes, first_line: int, dialect: Dialect, grid: Grid) -> Documents:
    rows, lines, _ = dialect.split(block, first_line)
    return grid.documents(rows, lines)


def _given_dialect(typed: str, lines: list[str]) -> Dialect:
    """The user's separator, with escapes such as `\\t`. Of that, a shell leaves `t` unless it is quoted."""
    separator = re.sub(r"^t$|\\t|\\x([0-7][\da-fA-F])", lambda code: chr(int(code[1] or "9", 16)), typed)
    if not re.fullmatch(r'[^"\r\n]+', separator):
        raise NewsclfError(f"{option('separator')} can't be empty, or hold a quote or a line break")
    if not any(separator in line for line in lines):
        raise NewsclfError(f"its first rows have no {separator!r}, which {option('separator')} names")
    if separator in (*_SEPARATORS, _SPACES):
        return Dialect(separator, padded=separator == _SPACES or _is_padded(lines, separator))
    return Dialect(_STAND_IN, written=separator)


def _sniff(sample: bytes, lines: list[str]) -> Dialect:
    """The dialect that gives most rows one width. (Apostrophes and titles throw csv.Sniffer.)"""
    if exported := _EXPORTED.match(sample):
        return Dialect(exported[1].decode())
    if lines and re.fullmatch(r"sep=[^\"\s]", lines[0]):
        return Dialect(lines[0][-1])
    shares = {mark: _regularity(sample, mark) for mark in _SEPARATORS if mark.encode() in sample}
    separator = max(shares, key=lambda mark: round(shares[mark], 1), default=",")
    # Commas can be regular and still be decimal commas.
    if (shares.get(separator, 0) < 0.9 or separator == ",") and _is_spaced(lines):
        return Dialect(_SPACES, quoted=False)
    if shares.get(separator, 0) < 0.5:
        separator = "\t" if sum("\t" in line for line in lines) > len(lines) / 2 else ","
    if shares.get(separator, 0) < 0.9 and 5 * sum(map(bool, map(_DIVIDING.search, lines))) < len(lines):
        separator = "\t"  # One column of sentences, whose commas are punctuation.
    return Dialect(separator, padded=_is_padded(lines, separator))


def _is_padded(lines: list[str], separator: str) -> bool:
    return sum(line.count(separator) == line.count(separator + " ") > 0 for line in lines) > 0.8 * len(lines)


def _is_spaced(lines: list[str]) -> bool:
    """Whether these are numbers, and perhaps a few words, in columns between runs of spaces."""
    rows = [line.split() for line in lines]
    width, count = Counter(map(len, rows)).most_common(1)[0] if rows else (0, 0)
    cells = [cell for row in rows for cell in row[:50]]
    if (
        width < 2
        or count < 0.8 * len(rows)
        or any("," in cell and not is_number(cell) for cell in cells[width:])
    ):
        return False
    return sum(map(is_number, cells)) > 0.3 * len(cells)


def _regularity(sample: bytes, separator: str) -> float:
    """The share of rows that have the commonest width above one."""
    dialect = Dialect(separator, padded=True)
    rows = dialect.split(sample[: dialect.last_row_end(sample) or None])[0]
    widths = Counter(len(row) for row in rows if "".join(row).strip())
    return max((count for width, count in widths.items() if width > 1), default=0) / max(1, widths.total())
