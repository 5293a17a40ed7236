"""A table's columns: their usual names, what a sample of one shows, and finding one by its name."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

from newsclf.core.errors import NewsclfError, option
from newsclf.core.wording import listed
from newsclf.readers.tables.cells import DATE, MISSING, NO_CATEGORY, as_flag, count_words, is_number

# ruff: noqa: SIM905
TITLES = "title headline heading subject titel titre título titulo judul 标题 標題 タイトル 제목".split()
BODIES = """
    summary abstract lead description shortdescription desc text texts body content contents article story
    message messages msg sms email mail emailtext review reviewtext comment commenttext tweet post sentence
    document question teks texte texto testo tekst inhalt nachricht текст
    摘要 内容 內容 正文 文本 评论 評論 短信 本文 テキスト 내용 본문
""".split()
LABELS = "label labels 标签 標籤 ラベル".split()
LESSER_LABELS = """
    class target category categories topic sentiment polarity intent spam isspam spamham classification y
    kategorie klasse catégorie classe categoría categoria clase etiqueta kategori
    类别 類別 分类 分類 カテゴリ
""".split()
TAGS = "tags cats topics genres".split()
_METADATA = re.compile(
    r"(?i)(?:^|[\W_])(?:id|index|date|time|url|link|authors?|annotator|split|unnamed)(?:$|[\W_])"
)


class ColumnSample:
    """One column of a sample of rows. Its `values` are the `cells` that aren't missing."""

    def __init__(self, rows: Iterable[Sequence[str]], index: int, name: str = "") -> None:
        self.index, self.name, self.key = index, name, name_key(name)
        self.cells = [row[index].strip() for row in rows if index < len(row)]
        self.values = [cell for cell in self.cells if cell.lower() not in NO_CATEGORY]
        self.filled = len(self.values) / max(1, len(self.cells))
        self._subsample = self.values[:: len(self.values) // 100 + 1]

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(map(str.casefold, self.values))

    @cached_property
    def words(self) -> float:
        """The mean number in a cell that isn't empty."""
        return sum(map(count_words, self._subsample)) / max(1, len(self._subsample))

    @cached_property
    def is_numeric(self) -> bool:
        filled = [cell for cell in self._subsample if cell.lower() not in MISSING]
        return sum(map(is_number, filled)) > 0.7 * len(filled)

    @property
    def is_flags(self) -> bool:
        """Whether cells are 0 and 1, but for a few slips that aren't numbers."""
        if len(self.counts) > 10 or any(as_flag(cell) is None and is_number(cell) for cell in self.counts):
            return False
        flags = sum(count for cell, count in self.counts.items() if as_flag(cell) is not None)
        return flags > 0.9 * len(self.values)

    @property
    def is_dates(self) -> bool:
        return bool(self.values) and all(map(DATE.fullmatch, self._subsample))

    @property
    def is_metadata(self) -> bool:
        """Whether its name is that of an id, a date, a link or the like."""
        return _METADATA.search(self.name) is not None

    @property
    def is_proper_names(self) -> bool:
        """Whether cells are a few words, the first and last with a capital: Ludwig van Beethoven."""
        ends = [(words[0], words[-1]) for words in map(str.split, self._subsample)]
        return self.words < 4 and sum(a[0].isupper() and z[0].isupper() for a, z in ends) > 0.9 * len(ends)

    @property
    def is_row_numbers(self) -> bool:
        return len(self.counts) == len(self.cells) and all(map(str.isdecimal, self._subsample))

    @property
    def repeats(self) -> bool:
        """Whether values come again and again, as labels do."""
        return 0 < len(self.counts) <= len(self.values) / 2

    @property
    def is_free_text(self) -> bool:
        return self.words >= 4 or (self.words >= 1.5 and not self.repeats)


def name_key(name: str) -> str:
    """A name as the lists above have it: no case, spaces or punctuation, and of `data.text` the last part."""
    last = name if " " in name or name.endswith(".") else name.rpartition(".")[2]
    return re.sub(r"[\W_]", "", last.casefold())


def caseless(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().casefold()


def column_names(columns: Sequence[ColumnSample]) -> str:
    shown = [" ".join(column.name.split())[:40] or f"column {column.index + 1}" for column in columns[:12]]
    return ", ".join(shown) + (", ..." if len(columns) > 12 else "")


def find_column(wanted: str, columns: Sequence[ColumnSample], keyword: str) -> ColumnSample:
    """The column with this number from 1, or with this whole name, in another letter case if need be."""
    if wanted.isdecimal() and 1 <= int(wanted) <= len(columns):
        return columns[int(wanted) - 1]
    for same in (str.strip, caseless):
        found = [column for column in columns if column.name and same(column.name) == same(wanted)]
        if len(found) > 1:
            numbers = listed(str(column.index + 1) for column in found)
            raise NewsclfError(f"columns {numbers} are all {wanted!r}; give {option(keyword)} a number")
        if found:
            return found[0]
    raise NewsclfError(f"no column {wanted!r} for {option(keyword)}; the columns are {column_names(columns)}")


def match_names(needed: Sequence[str], names: Sequence[str]) -> list[int]:
    """Where each of a model's columns stands among a table's. Columns that share a name go in order."""
    places: dict[str, list[int]] = {}
    for place, name in enumerate(names):
        places.setdefault(caseless(name), []).append(place)
    found = [own.pop(0) if (own := places.get(caseless(name))) else -1 for name in needed]
    if missing := [repr(name) for name, place in zip(needed, found, strict=True) if place < 0]:
        shown = column_names([ColumnSample([], i, name) for i, name in enumerate(names)])
        raise NewsclfError(f"no column {listed(missing)}, which the model needs; the columns are {shown}")
    return found
