"""A new model's labels: one for its several spellings, which is positive, and whether they are tags."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from newsclf.core import tagging
from newsclf.core.document import TAG_BREAK
from newsclf.core.errors import NewsclfError, option
from newsclf.core.labels import NAMES_FOR_REST, NAMES_FOR_SPAM, Labels, Tags, check_number, key, spelling
from newsclf.core.notes import note
from newsclf.core.wording import counted, listed

_USUALLY_POSITIVE = (*NAMES_FOR_SPAM, "sports", "true", "yes")


def choose(written: Iterable[str], positive: str | None, blank: str | None) -> Labels:
    """Settle a new model's labels from those of all its training data."""
    records = Counter(label if label.strip() else blank or "" for label in written)
    separators = tagging.separators_in(records)
    split = {label: tagging.split(label, separators) for label in records}
    counts = _merge_spellings((name, records[label]) for label in records for name in split[label])
    if several := sorted(label for label in records if len(set(map(key, split[label]))) > 1):
        example = listed(map(spelling, split[several[0]]))
        how_many = counted(sum(map(records.__getitem__, several)), "record")
        between = f", separated by {listed(separators)}" if separators else ""
        note(f"Took the labels as tags{between}: there are several in {how_many}, such as {example}.")
        separators += TAG_BREAK
    if len(counts) < 2:
        found = (
            f"Every document has the label {next(iter(counts))!r}" if counts else "No document has a label"
        )
        raise NewsclfError(
            f"{found}, and training needs two labels. Add examples of another or, "
            f"if only one kind is marked, name the rest with {option('blank_label')}."
        )
    names = {key(name): name for name in sorted(counts)}
    if positive is not None:
        return _against_rest(names, positive, separators)
    check_number(len(names))
    if several:
        return Tags(tuple(names.values()), separators=separators)
    if len(names) > 2:
        return Labels(tuple(names.values()))
    first, second = sorted(names.values(), key=lambda name: (key(name) in _USUALLY_POSITIVE, -counts[name]))
    return Labels((first, second))


def _against_rest(names: dict[str, str], positive: str, separators: str) -> Labels:
    if key(positive) not in names:
        raise NewsclfError(
            f"No document has the label {positive!r}. The labels are {listed(names.values())}."
        )
    chosen = names.pop(key(positive))
    if len(names) == 1 and not separators:
        return Labels((*names.values(), chosen), one_against_rest=True)
    rest = NAMES_FOR_REST[key(chosen) == NAMES_FOR_REST[0]]
    rest_names = tuple(name for own, name in names.items() if own != rest)
    return Labels((rest, chosen), one_against_rest=True, rest_names=rest_names, separators=separators)


def _merge_spellings(written: Iterable[tuple[str, int]]) -> dict[str, int]:
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for label, count in written:
        spellings[key(label)][label.strip()] += count
    counts = {}
    for _, forms in sorted(spellings.items()):
        name = spelling(min(forms, key=lambda form: (-forms[form], form)))
        counts[name] = forms.total()
        if len(forms) > 1:
            note(f"Took {listed(map(repr, sorted(forms)))} as one label, {name}.")
    return counts
