"""The records that every reader yields and every model scores."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from newsclf.core.privacy import PUBLIC, Privacy
from newsclf.core.wording import counted

MAX_CHARACTERS = 10_000_000
"""The longest text that is scored or learnt: about three times War and Peace."""

TAG_BREAK = "\n"
"""What stands between the labels of a record that has several."""

WHOLE_PAGE, EXCLUDES, ASKED = "whole_page", "excludes", "asked"
"""Fields for corrections: all that a page shows, what `other` meant, and whether the model chose it."""

GUESSED = "guessed"
"""A field that is filled where a record's label is only a model's guess, which nobody has changed."""

_BLANK = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\0\u200b\ufeff"
_MAX_CAUSES = 10
_DOCUMENTS_AT_ONCE, _SCORES_AT_ONCE = 10_000, 100_000
_Cell = TypeVar("_Cell")


def batch_size(labels: int) -> int:
    """How many documents to score at once, so that memory does not grow with documents × labels."""
    return min(_DOCUMENTS_AT_ONCE, _SCORES_AT_ONCE // labels)


@dataclass(slots=True)
class Documents:
    """A run of records, held as columns: an object for each would cost more than scoring a headline.

    Each list has one entry a record. The optional ones are empty where no record has a value.
    """

    texts: list[str]
    """What a reader sees; empty for a record with a problem, or for a row of a table of numbers."""

    sources: list[str] = field(default_factory=list)
    """The path as given, plus `:N` for the line where a record starts."""

    labels: list[str] = field(default_factory=list)
    """As written; blank where the record has none."""

    marks: list[str] = field(default_factory=list)
    """Evidence from outside the text, such as a mail's headers: `name:value` words, between spaces."""

    fields: dict[str, list[str]] = field(default_factory=dict)
    """The columns asked for by name, such as a mail's `subject`."""

    problems: dict[int, str] = field(default_factory=dict)
    """Why a record could not be read, by its position."""

    rows: list[list[str]] = field(default_factory=list)
    """For a table of numbers: each record's cells, without the label."""

    header: list[str] = field(default_factory=list)
    """The names of those cells, if the table gives them."""

    label_column: tuple[int, str] = (-1, "")
    """Where the label stood among those cells, and its name."""

    label_guess: tuple[str, ...] = field(default=(), kw_only=True)
    """If nobody named the column of labels: the one that was taken, then the others that it could be."""

    left_out: dict[str, int] = field(default_factory=dict)
    """How many of each kind of thing were no records, such as `{"deleted message": 2}`."""

    partly_read: dict[int, str] = field(default_factory=dict)
    """Why part of a record's text is missing or may be wrong, by its position. Its result is never sure."""

    digests: list[str] = field(default_factory=list, compare=False)
    """Of a message or a parsed file as it came: the same, whatever a later release reads in it."""

    privacy: Privacy = PUBLIC
    """What keeps other accounts from these records, and so must keep them from any output."""

    def __len__(self) -> int:
        return len(self.texts)

    def faults(self) -> dict[int, str]:
        """Say why each record that has nothing to judge has nothing."""
        blank = enumerate(self.texts) if not self.rows else ()
        faults = {
            row: "empty" for row, text in blank if not text or (text[0] in _BLANK and not text.strip(_BLANK))
        }
        if self.marks:
            faults = {row: reason for row, reason in faults.items() if not self.marks[row]}
        return faults | self.problems

    def guessed(self) -> list[int]:
        return [row for row, flag in enumerate(self.fields.get(GUESSED, ())) if flag]

    def told(self, lead: str, faults: Mapping[int, str]) -> list[str]:
        """Give a sentence for each cause, such as "Left out 2 records: empty, first at a.csv:7."."""
        rows: dict[str, list[int]] = {}
        for row in sorted(faults):
            rows.setdefault(faults[row], []).append(row)
        if others := [row for cause in list(rows)[_MAX_CAUSES:] for row in rows.pop(cause)]:
            rows["other causes"] = others
        return [
            f"{lead} {counted(len(own), 'record')}: {cause}"
            + (f", {'first ' * (len(own) > 1)}at {self.sources[own[0]]}." if self.sources else ".")
            for cause, own in rows.items()
        ]

    def within_limit(self) -> "Documents":
        """Turn any text that is too long into a problem."""
        if max(map(len, self.texts), default=0) > MAX_CHARACTERS:
            for row, text in enumerate(self.texts):
                if len(text) > MAX_CHARACTERS:
                    self.texts[row], self.problems[row] = "", f"too large: over {MAX_CHARACTERS:,} characters"
        return self

    def doubted(self, cause: str) -> "Documents":
        """Say of every record that it was only partly read, if there is a cause."""
        if cause:
            self.partly_read = dict.fromkeys(range(len(self)), cause) | self.partly_read
        return self

    def batches(self, labels: int) -> Iterator["Documents"]:
        """Give at least one, for a model of so many labels. The first has the counts of what was left out."""
        size, rows = batch_size(labels), range(len(self))
        yield self if len(self) <= size else replace(self.take(rows[:size]), left_out=self.left_out)
        for start in rows[size::size]:
            yield self.take(rows[start : start + size])

    def take(self, positions: Sequence[int]) -> "Documents":
        def pick(column: list[_Cell]) -> list[_Cell]:
            return [column[position] for position in positions] if column else []

        def among(causes: dict[int, str]) -> dict[int, str]:
            return {new: causes[old] for new, old in enumerate(positions) if old in causes} if causes else {}

        return Documents(
            pick(self.texts),
            pick(self.sources),
            pick(self.labels),
            pick(self.marks),
            {name: pick(column) for name, column in self.fields.items()},
            among(self.problems),
            pick(self.rows),
            self.header,
            self.label_column,
            label_guess=self.label_guess,
            partly_read=among(self.partly_read),
            digests=pick(self.digests),
            privacy=self.privacy,
        )
