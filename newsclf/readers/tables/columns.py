"""Which of a table's columns hold the text and the label."""

import re
import unicodedata
from collections.abc import Sequence

from newsclf.core.errors import NewsclfError, option
from newsclf.core.wording import listed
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
TAGS = "tags cats topics genres".split()
_BOOKKEEPING = re.compile(
    r"(?i)(?:^|[\W_])(?:id|index|date|time|url|link|authors?|annotator|split|unnamed)(?:$|[\W_])"
)
_NAMING = re.compile(
    r"(?:(?:full|first|last|sur|user|customer|client|patient|employee|student|passenger|player|company)?names?"
    r"|customer|patient|employee|passenger|player|company|employer|\w*address|street|city|town|country|location"
    r"|nom|nombre|nome|naam|nama|имя|фио|姓名|名字|地址|氏名|名前|住所|이름|성명|주소)"
)
_PROSE_WORDS = 5


def plain_name(name: str) -> str:
    """A column's name without case, spaces or punctuation; of `data.text`, the last part."""
    last = name if " " in name or name.endswith(".") else name.rpartition(".")[2]
    return re.sub(r"[\W_]", "", last.casefold())


def locate(wanted: str, names: Sequence[str], keyword: str) -> int:
    """The column with this number from 1, or with this whole name, in another letter case if need be."""
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return int(wanted) - 1
    for same in (str.strip, folded):
        found = [i for i, name in enumerate(names) if name and same(name) == same(wanted)]
        if found[1:]:
            numbers = listed(str(i + 1) for i in found)
            raise NewsclfError(f"columns {numbers} are all {wanted!r}; give {option(keyword)} a number")
        if found:
            return found[0]
    raise NewsclfError(
        f"no column {wanted!r} for {option(keyword)}; "
        f"the columns are {column_names(range(len(names)), names)}"
    )


def column_names(positions: Sequence[int], names: Sequence[str]) -> str:
    shown = [" ".join(names[i].split())[:40] or f"column {i + 1}" for i in positions[:12]]
    return ", ".join(shown) + (", ..." if len(positions) > 12 else "")


def match_names(needed: Sequence[str], names: Sequence[str]) -> list[int]:
    """Where each of a model's columns stands among a table's. Columns that share a name go in order."""
    places: dict[str, list[int]] = {}
    for place, name in enumerate(names):
        places.setdefault(folded(name), []).append(place)
    found = [own.pop(0) if (own := places.get(folded(name))) else -1 for name in needed]
    if missing := [repr(name) for name, place in zip(needed, found, strict=True) if place < 0]:
        raise NewsclfError(
            f"no column {listed(missing)}, which the model needs; "
            f"the columns are {column_names(range(len(names)), names)}"
        )
    return found


def folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().casefold()


def is_bookkeeping(name: str) -> bool:
    return _BOOKKEEPING.search(name) is not None


def text_columns(names: Sequence[str], columns: Sequence[ColumnSample], labels: Sequence[int]) -> list[int]:
    """By name, titles first; else the columns of free text. A table that has none is one of numbers."""
    plain = [plain_name(name) for name in names]
    usable = [i for i, column in enumerate(columns) if i not in labels and not column.is_numeric]
    titles, bodies = ([i for name in kind for i in usable if plain[i] == name] for kind in (TITLES, BODIES))
    # A "subject" that keeps repeating is a category, and an "email" of one word is an address.
    named = [i for i in titles + bodies if plain[i] == "text" or columns[i].is_free_text]
    candidates = [] if any(plain[i] == "text" for i in named) else usable
    free = [
        i
        for i in candidates
        if columns[i].is_free_text
        and columns[i].filled > (0.2 if names[i] else 0.5)
        and plain[i] not in LABELS + LESSER_LABELS + TAGS
        and not is_bookkeeping(names[i])
    ]
    if not (named or free):
        words = [i for i in usable if plain[i] not in LABELS and _holds_words(columns[i])]
        alone = len(columns) <= 2 and len(words) == 1
        return [i for i in bodies + titles if not columns[i].repeats][:1] or (words if alone else [])
    if any(i in bodies for i in free):
        free = []
    longest = max(free, key=lambda i: columns[i].words, default=None)
    rest = [i for i in free if i == longest or (columns[i].words >= 3 and not columns[i].repeats)]
    # One that is empty in the sample may be filled further down.
    named = [i for i in titles + bodies if i in named or not columns[i].values]
    return named + [i for i in rest if i not in named]


def is_incidental(
    text: Sequence[int], names: Sequence[str], columns: Sequence[ColumnSample], labels: Sequence[int]
) -> bool:
    """Whether the supposed text is only names and the like, among numbers. Stops if that is unclear."""
    text = [i for i in text if columns[i].values]
    naming = [i for i in text if _is_naming(plain_name(names[i]), columns[i])]
    if any(
        i not in naming
        and columns[i].filled > 0.5
        and (columns[i].words >= _PROSE_WORDS or plain_name(names[i]) in BODIES)
        for i in text
    ):
        return False
    features = _features(text, names, columns, labels)
    numbers = [i for i in features if columns[i].is_numeric]
    if not text:
        return bool(numbers)
    proper = [i for i in text if columns[i].is_proper_names and plain_name(names[i]) not in TITLES]
    are_names = bool(features) and set(text) <= {*naming, *proper}
    if are_names and (len(features) > 1 or (numbers and naming)):
        return True
    if are_names or len(numbers) > 1:
        raise NewsclfError(
            f"can't tell whether to learn from the words in {column_names(text, names)} or from "
            f"{column_names(features if are_names else numbers, names)}; "
            f"choose the words with {option('text_column')}, or remove their column"
        )
    return False


def _is_naming(name: str, column: ColumnSample) -> bool:
    if name in ("email", "mail"):
        return not column.is_free_text
    return _NAMING.fullmatch(name) is not None and column.words < 8


def _features(
    text: Sequence[int], names: Sequence[str], columns: Sequence[ColumnSample], labels: Sequence[int]
) -> list[int]:
    """The columns that a table of numbers would be learnt from."""
    others = [
        i
        for i, column in enumerate(columns)
        if i not in text and column.values and (column.is_numeric or column.repeats)
        if not (is_bookkeeping(names[i]) or column.is_dates or (i == 0 and column.counts_rows))
    ]
    if not labels:
        named = [i for i in others if plain_name(names[i]) in LABELS + LESSER_LABELS + TAGS]
        flags = [i for i in others if columns[i].is_flags]
        labels = named or (flags if flags == others else others[-1:])
    return [i for i in others if i not in labels]


def _holds_words(column: ColumnSample) -> bool:
    return column.words > 0.8 and not column.repeats and len(column.counts) > 10
