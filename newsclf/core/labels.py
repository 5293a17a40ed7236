"""A model's labels, and how a label or tags that someone wrote are read as its own."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

import numpy as np

from newsclf.core import tagging
from newsclf.core.arrays import Answers
from newsclf.core.document import TAG_BREAK, Documents
from newsclf.core.errors import NewsclfError, advice, option
from newsclf.core.notes import muted, note
from newsclf.core.wording import counted, listed

MAX_LABELS = 1000
LEFT_OUT = -1

NAMES_FOR_SPAM = ("spam", "junk", "1")
OTHER = "other"
NAMES_FOR_REST = (OTHER, "not other")

_DIGITS = re.compile(r"\d+")
_WHOLE_NUMBER = re.compile(r"(-?\d+)\.0*")


def spelling(label: str) -> str:
    label = unicodedata.normalize("NFC", label).strip()
    return whole[1] if (whole := _WHOLE_NUMBER.fullmatch(label)) else label


def key(label: str) -> str:
    return spelling(unicodedata.normalize("NFKC", label)).casefold()


@dataclass(frozen=True)
class Labels:
    """Those of a model that gives each document one."""

    names: tuple[str, ...]
    """Of two, the positive one is second."""

    one_against_rest: bool = False
    """Whether the user named the positive label."""

    rest_names: tuple[str, ...] = ()
    """The labels that training saw, and made `other`."""

    separators: str = ""
    """The signs that stood between tags in the training data."""

    renamed: Mapping[str, str] = field(default_factory=dict, hash=False)
    """Today's name for each former one. No former name is that of another label today."""

    _CHOICE: ClassVar[str] = "one of those"

    def current(self, label: str) -> str:
        """Give the name that a label has now, as a folder or a sheet may be older than a renaming."""
        return self._by_former_key.get(key(label), label)

    def was_called(self, label: str, names: Collection[str]) -> bool:
        """Whether a label has one of these names, or once had: `spam` and `other` keep their meaning."""
        return key(label) in (key(self.current(name)) for name in names)

    def find(self, label: str) -> int:
        """Give the place of a label that a user names."""
        keys = [key(name) for name in self.names]
        if key(self.current(label)) not in keys:
            raise NewsclfError(f"The model has no label {label!r}. Its labels are {listed(self.names)}.")
        self._note_former([label])
        return keys.index(key(self.current(label)))

    def read(self, written: Sequence[str], blank: str | None) -> tuple[Answers, list[str]]:
        """Give records' answers, and the labels that the model lacks, which are numbered after its own.

        To measure "sports or not", any other label counts as `other`, unless it may be meant for sports.
        """
        counts = Counter(written)
        found = {label: self._names_in(label if label.strip() else blank or "") for label in counts}
        self._note_former(name for label in counts for name in self._as_written(label))
        present = {key(name): spelling(name) for label in sorted(found) for name in found[label]}
        places = {key(name): 0 for name in self.rest_names} | {
            key(name): place for place, name in enumerate(self.names)
        }
        unknown = [name for own, name in present.items() if own not in places]
        if not self.has_rest:
            check_number(len(unknown))
        self._check_spelling(unknown, present)
        if self.has_rest:
            own = set(map(key, self.names))
            if rest := [name for other, name in present.items() if other not in own]:
                note(f"Counted {listed(rest)} as {self.names[0]}.")
            places, unknown = places | dict.fromkeys(map(key, unknown), 0), []
        places |= {key(name): place for place, name in enumerate(unknown, len(self.names))}

        numbers = {label: {places[key(name)] for name in names} for label, names in found.items()}
        answers = self._answers(numbers, len(self.names) + len(unknown))
        if blanks := sum(count for label, count in counts.items() if not numbers[label]):
            note(self._of_blanks(counted(blanks, "record")))
        rows = {label: row for row, label in enumerate(numbers)}
        return answers[[rows[label] for label in written]], unknown

    def read_exactly(self, written: Sequence[str]) -> Answers:
        """Give the answers of corrections, where a label that training never saw is a mistake."""
        seen = set(map(key, self.names + self.rest_names))
        names = {spelling(name) for label in set(written) for name in self._names_in(label)}
        if unknown := sorted(name for name in names if key(name) not in seen):
            check_number(len(unknown))
            adding = advice(command="start --add", python="start(..., model=)")
            raise NewsclfError(
                f"The model has no label {listed(unknown)}: its labels are {listed(self.names)}. "
                f"Use {self._CHOICE}, add a label with {adding}, or rename one with relabel."
            )
        with muted():
            return self.read(written, None)[0]

    def respelt(self, label: str) -> str:
        """Spell a label or tags as training did, without making any of them `other`."""
        given = set(map(key, self._names_in(label)))
        return TAG_BREAK.join(name for name in self.names + self.rest_names if key(name) in given)

    def updated(self, written: str) -> str:
        """Give a label or tags under today's names."""
        names, separator = self._names_in(written), (self.separators or TAG_BREAK)[0]
        return written if names == self._as_written(written) else separator.join(names)

    def excluded_by(self, label: str) -> tuple[str, ...]:
        """`other` has no meaning of its own: it stands for none of these."""
        label = self.current(label)
        is_other = key(label) == OTHER or (self.has_rest and self.was_called(label, [OTHER]))
        rest = (key(label), *NAMES_FOR_REST)
        return tuple(name for name in self.names if key(name) not in rest) if is_other else ()

    def pooled(self, documents: Documents) -> Documents:
        """A document may be given once for each of its tags, as in the folders that sorting makes."""
        single = set(filter(self._is_one_tag, set(documents.labels)))
        return tagging.join_copies(documents, single) if single else documents

    def labelled(self, answers: Answers) -> list[int]:
        """Give the rows that have an answer."""
        return list(np.flatnonzero(answers != LEFT_OUT).tolist())

    def write(self, answers: Answers) -> list[str]:
        """Give answers in the model's own spelling, as `read` takes them."""
        return [self.names[place] if place != LEFT_OUT else "" for place in answers.tolist()]

    def for_programs(self, written: str) -> str | list[str]:
        """Give what `write` gave as JSON would hold it."""
        return written

    @property
    def has_rest(self) -> bool:
        return self.one_against_rest and self.was_called(self.names[0], NAMES_FOR_REST)

    @cached_property
    def _by_former_key(self) -> dict[str, str]:
        return {key(old): new for old, new in self.renamed.items()}

    def _note_former(self, names: Iterable[str]) -> None:
        if former := sorted({spelling(name) for name in names if key(self.current(name)) != key(name)}):
            note(f"Took {listed(f'{name} as {self.current(name)}' for name in former)}, as it is now called.")

    def _is_one_tag(self, label: str) -> bool:
        """Only a model that was trained on tags knows any, and `other` is not among them."""
        is_rest = key(self.current(label)) == key(self.names[0])
        return bool(self.separators) and self.has_rest and not is_rest and len(self._names_in(label)) == 1

    def _names_in(self, label: str) -> list[str]:
        return list(map(self.current, self._as_written(label)))

    def _as_written(self, label: str) -> list[str]:
        """Tags may be separated otherwise than in training: any sign serves that yields known names."""
        names = tagging.split(label, self.separators)
        if signs := [sign for sign in tagging.SEPARATORS if any(sign in name for name in names)]:
            known = set(map(key, (*self.names, *self.rest_names, *self.renamed)))
            if not known.issuperset(map(key, names)):
                ways = (tagging.split(label, sign) for sign in signs)
                finer = (parts for parts in ways if len(parts) > len(names))
                return next((parts for parts in finer if not known.isdisjoint(map(key, parts))), names)
        return names

    def _answers(self, numbers: dict[str, set[int]], labels: int) -> Answers:
        for label, places in numbers.items():
            if len(places) > 1 and not self.has_rest:
                several = listed(map(spelling, self._names_in(label)))
                raise NewsclfError(f"A record has several labels ({several}), but this model gives only one.")
        no_label = 0 if self.separators and self.has_rest else LEFT_OUT  # among tags, a blank is "no tag"
        return np.array([max(places, default=no_label) for places in numbers.values()], np.intp)

    def _of_blanks(self, records: str) -> str:
        if self.separators and self.has_rest:
            return f"Counted {records} with no tag as {self.names[0]}."
        return f"Left out {records} with no label. To use them, give {option('blank_label')}."

    def _check_spelling(self, unknown: Sequence[str], present: Collection[str]) -> None:
        """`sport` for `sports` would count as an error or, worse, as `other`, which is its opposite."""
        from difflib import get_close_matches

        wanted = (
            self.names[1:] if self.has_rest else [name for name in self.names if key(name) not in present]
        )
        names = {key(name): name for name in wanted} if unknown else {}
        for label in unknown:
            own = key(label)
            alike = get_close_matches(own, names, cutoff=0.8) + [
                name for name in names if {own, name} == {"spam", "junk"}
            ]
            for name in alike:
                if _DIGITS.findall(name) == _DIGITS.findall(own):  # class1 and class2 are meant to differ
                    raise NewsclfError(f"The model has no label {label}. Did you mean {names[name]}?")
        if unknown and self.has_rest and key(self.names[1]) not in present:
            raise NewsclfError(
                f"No record is labelled {self.names[1]}, and the model has no label {listed(unknown)}. "
                f"Call them {self.names[1]} or {self.names[0]}."
            )


@dataclass(frozen=True)
class Tags(Labels):
    """Those of a model that gives each document any number. A blank is a document with no tag."""

    _CHOICE: ClassVar[str] = "any of those with | between them, a blank for no tag"

    def labelled(self, answers: Answers) -> list[int]:
        return list(range(len(answers)))

    def write(self, answers: Answers) -> list[str]:
        return [TAG_BREAK.join(self.names[place] for place in np.flatnonzero(row)) for row in answers]

    def for_programs(self, written: str) -> str | list[str]:
        return tagging.split(written)

    def _is_one_tag(self, label: str) -> bool:
        return len(self._names_in(label)) == 1

    def _answers(self, numbers: dict[str, set[int]], labels: int) -> Answers:
        answers = np.zeros((len(numbers), labels), np.bool_)
        for row, places in enumerate(numbers.values()):
            answers[row, list(places)] = True
        return answers

    def _of_blanks(self, records: str) -> str:
        return f"Took {records} with no label as having no tag."


def finds_spam(labels: Labels) -> bool:
    """A label that is positive merely for being the rarer may well be the good mail."""
    *others, positive = map(key, labels.names)
    chosen = labels.was_called(positive, NAMES_FOR_SPAM) or labels.one_against_rest
    return chosen and len(others) == 1 and others[0] not in NAMES_FOR_SPAM and not isinstance(labels, Tags)


def check_number(labels: int) -> None:
    if labels > MAX_LABELS:
        raise NewsclfError(
            f"There are {labels:,} labels, and the limit is {MAX_LABELS:,}. "
            f"If the wrong column was taken, name the right one with {option('label_column')}."
        )
