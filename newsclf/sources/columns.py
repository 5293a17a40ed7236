"""Finding a table's header, and which of its columns hold the text and the label."""

import re
from collections.abc import Sequence

from newsclf.errors import NewsclfError
from newsclf.sources.cells import MISSING, Column, count_words, is_number
from newsclf.sources.options import ReadOptions

# ruff: noqa: SIM905 (lists of words read best as words)
TITLES = "title headline heading subject titel titre título titulo judul 标题 標題 タイトル 제목".split()
BODIES = """summary abstract lead description shortdescription desc text texts body content contents article story
    message messages msg sms email mail emailtext review reviewtext comment commenttext tweet post sentence document
    question teks texte texto testo tekst inhalt nachricht текст 摘要 内容 內容 正文 文本 评论 評論 短信 本文 テキスト
    내용 본문""".split()
LABELS = "label labels 标签 標籤 ラベル".split()
LESSER_LABELS = """class target category categories topic sentiment polarity intent spam isspam classification y
    kategorie klasse catégorie classe categoría categoria clase etiqueta kategori 类别 類別 分类 分類 カテゴリ""".split()
_KNOWN = frozenset(TITLES + BODIES + LABELS + LESSER_LABELS)
_BOOKKEEPING = re.compile(
    r"(?:^|[\W_])(?:id|index|date|time|url|link|authors?|split|unnamed)(?:$|[\W_])", re.IGNORECASE
)
PREAMBLE_ROWS = 20


def key(name: str) -> str:
    """A column's name without case, spaces or punctuation; of `data.text`, the last part."""
    return re.sub(r"[\W_]", "", name.rpartition(".")[2].casefold())


def find_header(rows: Sequence[list[str]], options: ReadOptions) -> int | None:
    """The position of the row that names the columns, which a title or notes may precede."""
    asked = (*options.text_columns, options.label_column or "", *options.keep)
    known = _KNOWN | {key(name) for name in asked if key(name) and not name.isdecimal()}
    filled = [sum(map(bool, map(str.strip, row))) for row in rows]
    usual = sorted(filled)[len(filled) // 2]
    best, best_score = None, 0
    for position, row in enumerate(rows[:PREAMBLE_ROWS]):
        named = any(key(cell) in known for cell in row if len(cell) < 100)
        # Rows that are as full as the table's own can only be dropped as notes on the word of a known name.
        if position and not (
            filled[position] > 1 and (named or max(filled[:position]) < min(usual, filled[position]))
        ):
            continue
        below = rows[position + 1 :]
        below = below[:: len(below) // 300 + 1]
        columns = [Column(other[i] for other in below if i < len(other)) for i in range(min(len(row), 50))]
        score = sum(_vote(cell.strip(), column, known) for cell, column in zip(row, columns, strict=False))
        if [cell.strip() for cell in row if cell] == [*map(str, range(max(2, filled[position])))] and any(
            column.is_free_text for column in columns
        ):
            score = 1  # How pandas saves columns that have no names.
        if score > best_score and 2 * filled[position] >= usual:
            best, best_score = position, score
    return best


def _vote(cell: str, below: Column, known: frozenset[str]) -> int:
    """How much more a cell looks like the name of its column than like one of its values."""
    recurs = below.counts[cell.casefold()]
    if cell.lower() in MISSING:
        return 0
    if is_number(cell) or (recurs > 1 and below.counts.total() < 50 * recurs):
        return -3
    if key(cell) in known:
        return 3 if not recurs or key(cell) in TITLES + BODIES + LABELS else -3
    if below.is_numeric:
        return 2
    if count_words(cell) > 2 or recurs:
        return -1 if below.repeats else -2 if count_words(cell) > 4 else -1
    return int(
        below.repeats and sum(count == 1 for count in below.counts.values()) <= len(below.values) // 50
    )


def locate(wanted: str, names: Sequence[str], option: str) -> int:
    """The column with this name or, failing that, this number from 1."""
    for same in (str.strip, str.casefold, key):
        spelt = [same(name) for name in names]
        if same(wanted) and same(wanted) in spelt and not wanted.isdecimal():
            return spelt.index(same(wanted))
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return int(wanted) - 1
    if wanted in names:
        return names.index(wanted)
    raise NewsclfError(
        f"no column {wanted!r} for {option}; the columns are {listed(range(len(names)), names)}"
    )


def listed(positions: Sequence[int], names: Sequence[str]) -> str:
    shown = [" ".join(names[i].split())[:40] or f"column {i + 1}" for i in positions[:12]]
    return ", ".join(shown) + (", ..." if len(positions) > 12 else "")


def text_columns(names: Sequence[str], columns: Sequence[Column], label: int | None) -> list[int]:
    """By name, titles first; else the columns of free text. None means a table of numbers."""
    usable = [i for i, column in enumerate(columns) if i != label and not column.is_numeric]
    titles, bodies = (
        [i for name in kind for i in usable if key(names[i]) == name] for kind in (TITLES, BODIES)
    )
    free = [
        i
        for i in usable
        if columns[i].is_free_text
        and columns[i].filled > (0.2 if names[i] else 0.5)
        and key(names[i]) not in LABELS + LESSER_LABELS
        and not _BOOKKEEPING.search(names[i])
    ]
    # A "subject" that keeps repeating is a category, and an "email" of one word is an address.
    named = [i for i in titles + bodies if columns[i].is_free_text or key(names[i]) == "text"]
    if set(named) & set(bodies):
        return named
    if not free:
        words = [i for i in usable if key(names[i]) not in LABELS and _holds_words(columns[i])]
        alone = len(columns) <= 2 and len(words) == 1
        return named or [i for i in bodies + titles if not columns[i].repeats][:1] or (words if alone else [])
    longest = max(free, key=lambda i: columns[i].words)
    rest = [i for i in free if i == longest or (columns[i].words >= 3 and not columns[i].repeats)]
    return named + [i for i in rest if i not in named]


def _holds_words(column: Column) -> bool:
    return column.words > 0.8 and not column.repeats and len(column.counts) > 10


def label_column(names: Sequence[str], columns: Sequence[Column], text: Sequence[int], whole: bool) -> int:
    """By name, or else the one column whose values repeat. `whole` says that the sample is the whole table."""
    others = [i for i, column in enumerate(columns) if i not in text]
    filled = [i for i in others if columns[i].values]
    plausible = [i for i in filled if not _BOOKKEEPING.search(names[i]) or "class" in key(names[i])]
    # A table may be sorted by label, so a column that is constant in its first part can't be ruled out.
    repeating = [
        i
        for i in plausible
        if columns[i].repeats and columns[i].filled > 0.5 and (len(columns[i].counts) > 1 or not whole)
    ]
    for found in (
        [i for i in others if key(names[i]) in LABELS][:1],
        [i for i in filled if key(names[i]) in LESSER_LABELS],
        repeating,
        [i for i in plausible if columns[i].repeats or (len(plausible) == 1 and len(columns[i].counts) < 10)],
    ):
        if len(found) == 1:
            return found[0]
        if found:
            raise NewsclfError(f"the label could be {listed(found, names)}; choose with --label-column")
    raise NewsclfError(
        f"found no column of labels among {listed(range(len(names)), names)}; "
        "name it with --label-column, or give the whole file one label with LABEL=FILE"
    )
