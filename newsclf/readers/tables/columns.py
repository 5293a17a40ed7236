"""Which of a table's columns hold the text and the label."""

import re
from collections.abc import Sequence

from newsclf.core.errors import NewsclfError
from newsclf.readers.tables.cells import ColumnSample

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
_BOOKKEEPING = re.compile(r"(?i)(?:^|[\W_])(?:id|index|date|time|url|link|authors?|split|unnamed)(?:$|[\W_])")


def plain_name(name: str) -> str:
    """A column's name without case, spaces or punctuation; of `data.text`, the last part."""
    last = name if " " in name or name.endswith(".") else name.rpartition(".")[2]
    return re.sub(r"[\W_]", "", last.casefold())


def locate(wanted: str, names: Sequence[str], option: str) -> int:
    """The column with this name or, failing that, this number from 1."""
    for same in (str.strip, str.casefold, plain_name):
        spelt = [same(name) for name in names]
        if same(wanted) and same(wanted) in spelt and not wanted.isdecimal():
            return spelt.index(same(wanted))
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return int(wanted) - 1
    if wanted in names:
        return names.index(wanted)
    raise NewsclfError(
        f"no column {wanted!r} for {option}; the columns are {column_names(range(len(names)), names)}"
    )


def column_names(positions: Sequence[int], names: Sequence[str]) -> str:
    shown = [" ".join(names[i].split())[:40] or f"column {i + 1}" for i in positions[:12]]
    return ", ".join(shown) + (", ..." if len(positions) > 12 else "")


def text_columns(names: Sequence[str], columns: Sequence[ColumnSample], label: int | None) -> list[int]:
    """By name, titles first; else the columns of free text. A table that has none is one of numbers."""
    usable = [i for i, column in enumerate(columns) if i != label and not column.is_numeric]
    titles, bodies = (
        [i for name in kind for i in usable if plain_name(names[i]) == name] for kind in (TITLES, BODIES)
    )
    free = [
        i
        for i in usable
        if columns[i].is_free_text
        and columns[i].filled > (0.2 if names[i] else 0.5)
        and plain_name(names[i]) not in LABELS + LESSER_LABELS
        and not _BOOKKEEPING.search(names[i])
    ]
    # A "subject" that keeps repeating is a category, and an "email" of one word is an address.
    named = [i for i in titles + bodies if columns[i].is_free_text or plain_name(names[i]) == "text"]
    if set(named) & set(bodies):
        return named
    if not free:
        words = [i for i in usable if plain_name(names[i]) not in LABELS and _holds_words(columns[i])]
        alone = len(columns) <= 2 and len(words) == 1
        return named or [i for i in bodies + titles if not columns[i].repeats][:1] or (words if alone else [])
    longest = max(free, key=lambda i: columns[i].words)
    rest = [i for i in free if i == longest or (columns[i].words >= 3 and not columns[i].repeats)]
    return named + [i for i in rest if i not in named]


def _holds_words(column: ColumnSample) -> bool:
    return column.words > 0.8 and not column.repeats and len(column.counts) > 10


def _is_unique(column: ColumnSample) -> bool:
    return len(column.counts) == len(column.values) >= 10


def label_column(
    names: Sequence[str], columns: Sequence[ColumnSample], text: Sequence[int], whole: bool
) -> int:
    """By name, or else the one column whose values repeat. `whole` says that the sample is all there is."""
    others = [i for i, column in enumerate(columns) if i not in text]
    filled = [i for i in others if columns[i].values]
    plausible = [i for i in filled if not _BOOKKEEPING.search(names[i]) or "class" in plain_name(names[i])]
    # A table may be sorted by label, so a column that is constant in its first part can't be ruled out.
    repeating = [
        i
        for i in plausible
        if columns[i].repeats and columns[i].filled > 0.5 and (len(columns[i].counts) > 1 or not whole)
    ]
    for found in (
        [i for i in others if plain_name(names[i]) in LABELS][:1],
        [i for i in filled if plain_name(names[i]) in LESSER_LABELS],
        repeating,
        [i for i in plausible if columns[i].repeats or (len(plausible) == 1 and not _is_unique(columns[i]))],
    ):
        if len(found) == 1:
            return found[0]
        if found:
            raise NewsclfError(f"the label could be {column_names(found, names)}; choose with --label-column")
    raise NewsclfError(
        f"found no column of labels among {column_names(range(len(names)), names)}; "
        "name it with --label-column, or give the whole file one label with LABEL=FILE"
    )
