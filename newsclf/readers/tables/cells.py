"""What one cell holds: a number as people write it, a flag, a date, words, or a value from JSON."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import islice

from newsclf.core.document import TAG_BREAK
from newsclf.core.errors import NewsclfError

NO_CATEGORY = frozenset(
    {"", "?", "-", ".", "--", "–", "—", "na", "n/a", "#n/a", "<na>", "nan", "null", "\\n"}
)
"""How people and programs write a gap, in lower case."""

MISSING = NO_CATEGORY | {"none", "missing", "unknown"}
"""Among numbers these words are gaps too, though each can be a category."""

_FLAGS = dict.fromkeys(("1", "true", "yes", "x", "✓"), True) | dict.fromkeys(("0", "false", "no", ""), False)
_NUMBER = re.compile(r"[-+]?(?:\d+(?:[.,'\s]\d+)*\.?|[.,]\d+)(?:[eE][-+]?\d+)?")
_WITH_POINT = re.compile(r"[-+]?[1-9]\d{0,2}(?:[,'\s]\d{3})+(?:\.\d*)?|[-+]?\d*\.\d+(?:[eE][-+]?\d+)?")
_WITH_COMMA = re.compile(r"[-+]?[1-9]\d{0,2}(?:[.'\s]\d{3})+(?:,\d*)?|[-+]?\d*,\d+(?:[eE][-+]?\d+)?")
_NEGATIVE = re.compile(r"\((\d[\d.,' ]*)\)|(\d[\d.,' ]*)-")
_AMOUNT = re.compile(r"([-(]?)[$€£¥₹] ?(-?\d[\d.,' ]*\)?)|(-?\d(?:[\d.,' ]*\d)?) ?[$€£¥₹%]")
_GROUPING = {".": re.compile(r"[,'\s]"), ",": re.compile(r"[.'\s]")}
# Scripts without spaces count a word for every two characters. Ids, links and dates count little or nothing.
_WORD = re.compile(
    r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff]{1,2}|(?<!\S)[^\w\s]{0,3}[^\W\d]\S*"
)
_TIMESTAMP = re.compile(r"(?=.*\d{4})(?:\d+|[^\W\d]{1,9}\b|[\W_TZ])++")
_CLOCK_OR_DAY = re.compile(r"\d:\d\d|\b\d{1,2}(?:st|nd|rd|th)?,? (?:\w+,? )?\d{4}$")
DATE = re.compile(
    r"(?i)(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2,4}"
    r"|(?:\d{2,4}[年년] ?)?\d\d?[月월] ?\d\d?[日号號일]"
    r"|(?:\d\d?[- ])?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*(?:[-., ]+\d{1,4}){1,2}"
    r"|\d\d?[- ](?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*)(?:[ T]?\d\d?:\d\d.{0,20})?"
)


def is_number(cell: str) -> bool:
    return len(cell) < 100 and _NUMBER.fullmatch(_bare_number(cell)) is not None


def as_flag(cell: str) -> bool | None:
    """True for 1 and False for 0 or nothing, however they are written; None for anything else."""
    if cell in _FLAGS:
        return _FLAGS[cell]
    try:
        return _FLAGS.get(f"{float(cell):g}")
    except ValueError:
        return _FLAGS.get(cell.strip().lower())


def count_words(cell: str) -> int:
    words = len(_WORD.findall(cell, 0, 300))
    is_date = words <= 4 and len(cell) < 45 and _CLOCK_OR_DAY.search(cell) and _TIMESTAMP.fullmatch(cell)
    return 0 if is_date else words


def decimal_marks(cells: Sequence[str], usual: str) -> str:
    """The marks that stand for decimals in a table: one, both, or none if there is no telling.

    `usual` is what a comma means in this kind of file, where only numbers such as 1,234 have one.
    """
    with_comma = [cell for cell in cells if "," in cell]
    points = _votes(cells, _WITH_POINT, _WITH_COMMA)
    if commas := _votes(with_comma if points else cells, _WITH_COMMA, _WITH_POINT):
        return "," if commas >= points else ",."
    if points or usual == ".":
        return "."
    either = next((cell for cell in with_comma if _WITH_COMMA.fullmatch(_bare_number(cell))), None)
    if either and not usual:
        raise NewsclfError(
            f"the comma in {either} may mark decimals or thousands; save the numbers without it"
        )
    return "," if either else ",." if usual else ""


def _votes(cells: Iterable[str], form: re.Pattern[str], other: re.Pattern[str]) -> int:
    """How many numbers can be read in one form only, counting no further than is needed."""
    marked = (_bare_number(cell) for cell in cells if "," in cell or "." in cell)
    decisive = (cell for cell in marked if form.fullmatch(cell) and not other.fullmatch(cell))
    return len(list(islice(decisive, 1000)))


def plain_number(cell: str, marks: str) -> str:
    """`1.234,5` or `1,234.5` as `1234.5`, and an accountant's `(2)` as `-2`; any other cell as it reads."""
    cell = _bare_number(cell)
    mark = marks if len(marks) == 1 else "," if cell.rfind(",") > cell.rfind(".") else "."
    if not marks and mark == "," and _WITH_POINT.fullmatch(cell):
        return cell  # A late 1,234 could be either, so it is reported as no number.
    if (_WITH_COMMA if mark == "," else _WITH_POINT).fullmatch(cell):
        return _GROUPING[mark].sub("", cell).replace(",", ".")
    return cell


def _bare_number(cell: str) -> str:
    """Without a currency or percent sign, in ASCII digits, and with any minus in front."""
    cell = cell.strip() if cell.isascii() else unicodedata.normalize("NFKC", cell).replace("−", "-").strip()
    if amount := _AMOUNT.fullmatch(cell):
        cell = "".join(filter(None, amount.groups()))
    negative = _NEGATIVE.fullmatch(cell)
    return f"-{negative[1] or negative[2]}" if negative else cell


def as_cell(value: object) -> str:
    """A value from JSON, Parquet or a workbook as a CSV file would hold it. A list has a line for each."""
    if isinstance(value, bytes):  # Some writers store text so. A picture is no cell.
        return "" if b"\0" in value else value.decode(errors="replace")
    if isinstance(value, dict):
        shares = [name for name, share in value.items() if isinstance(share, int | float) and share >= 0.5]
        return label_studio_answer(value) or as_cell(shares)  # spaCy writes {"a": 1.0, "b": 0.0}.
    if isinstance(value, list):
        return _joined(map(_item_name, value), TAG_BREAK)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    return "" if value is None or value != value else str(value)


def _item_name(item: object) -> object:
    return item.get("label", item.get("name", label_studio_answer(item))) if type(item) is dict else item


def label_studio_answer(answer: object) -> str:
    """The labels in an answer. Branches of a taxonomy may end alike, so each is named in full."""
    match answer:
        case {"choices": list(choices)}:
            return _joined(choices, TAG_BREAK)
        case {"taxonomy": list(paths)}:
            return TAG_BREAK.join(_joined(path, "/") for path in paths if isinstance(path, list))
        case {"rating": int(stars) | float(stars)}:
            return as_cell(stars)
    return ""


def _joined(items: Iterable[object], between: str) -> str:
    return between.join(filter(None, (as_cell(item) for item in items if not isinstance(item, list | dict))))
