"""The records that every reader yields and every model scores."""

from dataclasses import dataclass, field

MAX_CHARACTERS = 10_000_000
"""The longest text that is scored or learnt: about three times War and Peace."""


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

    def __len__(self) -> int:
        return len(self.texts)
