"""Makes one label of its several spellings, and settles which of two is the positive one."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence, Sized
from dataclasses import dataclass

from newsclf.core.errors import NewsclfError
from newsclf.core.wording import counted, listed

MAX_LABELS = 1000
LEFT_OUT = -1

NAMES_FOR_SPAM = ("spam", "junk", "1")

_USUALLY_POSITIVE = (*NAMES_FOR_SPAM, "sports", "true", "yes")
_REST = ("other", "not other")
_WHOLE_NUMBER = re.compile(r"(-?\d+)\.0*")


def as_written(label: object) -> str:
    """Take a program's label as a file would hold it. None and NaN are blank."""
    if isinstance(label, Sized) and not isinstance(label, str):
        raise NewsclfError(
            f"A label must be one string or number, not {label!r}: a text can't have several labels."
        )
    return "" if label is None or label != label else str(label)


def spelling(label: str) -> str:
    label = unicodedata.normalize("NFC", label).strip()
    return whole[1] if (whole := _WHOLE_NUMBER.fullmatch(label)) else label


def key(label: str) -> str:
    return spelling(unicodedata.normalize("NFKC", label)).casefold()


@dataclass(frozen=True)
class Labels:
    names: tuple[str, ...]
    """Of two, the positive one is second."""

    one_against_rest: bool = False
    """Whether the user named the positive label. If the first is then `other`, any new label means that."""

    def find(self, label: str) -> int:
        """Give the place of a label that a user names."""
        keys = [key(name) for name in self.names]
        if key(label) not in keys:
            raise NewsclfError(f"The model has no label {label!r}. Its labels are {listed(self.names)}.")
        return keys.index(key(label))

    def read(
        self, written: Sequence[str], blank: str | None, notes: list[str]
    ) -> tuple[list[int], list[str]]:
        """Number records' labels, and list those that the model lacks, which are numbered after its own."""
        places = {key(name): place for place, name in enumerate(self.names)}
        strangers: list[str] = []
        folds = self.one_against_rest and key(self.names[0]) in _REST
        numbers = {}
        counts = Counter(written)
        for label in sorted(counts):
            name = spelling(label) or spelling(blank or "")
            if name and key(name) not in places:
                places[key(name)] = 0 if folds else len(self.names) + len(strangers)
                strangers.append(name)
            numbers[label] = places[key(name)] if name else LEFT_OUT
        if blanks := sum(count for label, count in counts.items() if numbers[label] == LEFT_OUT):
            notes.append(
                f"Left out {counted(blanks, 'record')} with no label. To use them, give --blank-label."
            )
        if strangers and folds:
            notes.append(f"Counted {listed(strangers)} as {self.names[0]}.")
        return [numbers[label] for label in written], [] if folds else strangers

    def check_spelling(self, written: Iterable[str]) -> None:
        """`sport` for `sports` must not be taken as one of the rest, which is its opposite."""
        from difflib import get_close_matches

        positive = key(self.names[-1])
        for label in sorted(set(map(key, written)) - set(map(key, self.names))):
            if get_close_matches(label, [positive], cutoff=0.8) or {label, positive} <= {"spam", "junk"}:
                raise NewsclfError(f"The model has no label {label}. Did you mean {self.names[-1]}?")


def finds_spam(labels: Labels) -> bool:
    """A label that is positive merely for being the rarer may well be the good mail."""
    *others, positive = map(key, labels.names)
    chosen = positive in NAMES_FOR_SPAM or labels.one_against_rest
    return chosen and len(others) == 1 and others[0] not in NAMES_FOR_SPAM


def choose(written: Iterable[str], positive: str | None, blank: str | None, notes: list[str]) -> Labels:
    """Settle a new model's labels from those of its training data."""
    counts = _merge_spellings(written, blank, notes)
    if len(counts) < 2:
        found = (
            f"Every document has the label {next(iter(counts))!r}" if counts else "No document has a label"
        )
        raise NewsclfError(
            f"{found}, and training needs two labels. Add examples of another or, "
            "if only one kind is marked, name the rest with --blank-label."
        )
    names = {key(name): name for name in sorted(counts)}
    if positive is not None:
        if key(positive) not in names:
            raise NewsclfError(
                f"No document has the label {positive!r}. The labels are {listed(names.values())}."
            )
        chosen = names.pop(key(positive))
        rest = _REST[key(chosen) == _REST[0]]
        return Labels((names.popitem()[1] if len(names) == 1 else rest, chosen), one_against_rest=True)
    if len(names) > MAX_LABELS:
        raise NewsclfError(
            f"There are {len(names):,} labels, and the limit is {MAX_LABELS:,}. "
            "If the wrong column was taken, name the right one with --label-column."
        )
    if len(names) > 2:
        return Labels(tuple(names.values()))
    first, second = sorted(names.values(), key=lambda name: (key(name) in _USUALLY_POSITIVE, -counts[name]))
    return Labels((first, second))


def _merge_spellings(written: Iterable[str], blank: str | None, notes: list[str]) -> dict[str, int]:
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for label, count in Counter(written).items():
        if label := label if label.strip() else blank or "":
            spellings[key(label)][label] += count
    counts = {}
    for _, forms in sorted(spellings.items()):
        name = spelling(min(forms, key=lambda form: (-forms[form], form)))
        counts[name] = forms.total()
        if len(forms) > 1:
            notes.append(f"Took {listed(map(repr, sorted(forms)))} as one label, {name}.")
    return counts
