"""Which rows of a returned table of results are a person's answers, where it takes the model to tell."""

from dataclasses import replace
from itertools import chain
from math import nan

from newsclf.core import tagging
from newsclf.core.document import GUESSED, TAG_BREAK, Documents
from newsclf.core.errors import NewsclfError
from newsclf.core.labels import Labels, Tags, key
from newsclf.core.notes import note
from newsclf.core.sheets import ANSWER, GUESS, ROW, UNCHECKED, UNKNOWN
from newsclf.core.wording import counted, listed
from newsclf.model.linear import LinearModel
from newsclf.model.results import Result, TagResult
from newsclf.readers.sources import LINE

_SIX_DECIMALS, _WHOLE_PERCENT = 2e-6, 0.011
_SATURATED, _LEAST_AGREEMENT = 0.999, 0.8
_SHIFTED = "its source seems to have changed since, and the table has neither its checksum nor its text"
_ADVICE = f"Write each right label in a column named {ANSWER!r}."


def answers_in(model: LinearModel, found: Documents) -> Documents:
    """Give the documents without the rows of results that nobody answered."""
    places, flags, labelling = found.fields[ROW], found.fields[GUESSED].copy(), model.labelling
    guesses = {row: guess for row, guess in enumerate(found.fields[GUESS]) if guess and not flags[row]}
    problems = found.problems
    if UNKNOWN in flags or any(found.fields[UNCHECKED]):
        results = list(chain.from_iterable(map(model.judge, found.batches(len(model.labels)))))
        repeated = _repeated(found, results)
        guesses |= _from_results(labelling, found, repeated) | _from_probabilities(labelling, found)
        problems = dict.fromkeys(_shifted(labelling, found, results, repeated, guesses), _SHIFTED) | problems
        learnt = {one.text: one.label for one in model.corrections}  # so that a second time is no error
        for row, (text, label) in enumerate(zip(found.texts, found.labels, strict=True)):
            if flags[row] == UNKNOWN and learnt.get(text) == labelling.respelt(label):
                flags[row] = ""
    for row, guess in guesses.items():
        flags[row] = "yes" if _names(labelling, guess) == _names(labelling, found.labels[row]) else ""

    rows = [row for row, place in enumerate(places) if not (place and flags[row])]
    answers = replace(found, problems=problems, fields=found.fields | {GUESSED: flags}).take(rows)
    count, total = (sum(map(bool, own)) for own in (answers.fields[ROW], places))
    said = [f"Found {counted(count, 'answer')} in {counted(total, 'row')} of results."]
    if UNKNOWN in flags:
        said.append(
            f"In {counted(flags.count(UNKNOWN), 'row')}, a changed label can't be told from a guess: "
            f"there is no {GUESS!r}, and this model doesn't repeat the result. {_ADVICE}"
        )
    if not rows:
        raise NewsclfError(" ".join(said if said[1:] else [*said, _ADVICE]))
    _check_spelling(labelling, answers)
    note(*said)
    return answers


def _from_probabilities(labelling: Labels, found: Documents) -> dict[int, str]:
    """Of two labels, the `p_` column's was guessed if `probability` is on the same side of a half."""
    guesses = {}
    two = labelling.names if len(labelling.names) == 2 and not isinstance(labelling, Tags) else ()
    shown = {key(labelling.current(name[2:])): own for name, own in found.fields.items() if name[:2] == "p_"}
    for label, other in zip(two, reversed(two), strict=True):
        for row, cell in enumerate(shown.get(key(label), ())):
            lead, own = _number(cell) - 0.5, _stated(found, row) - 0.5
            if (
                found.fields[GUESSED][row] == UNKNOWN
                and lead * own
                and abs(abs(lead) - abs(own)) < _WHOLE_PERCENT
            ):
                guesses[row] = label if lead * own > 0 else other
    return guesses


def _repeated(found: Documents, results: list[Result]) -> dict[int, Result]:
    """The results that have the table's probability, if most do. Any model may give 0.999999."""
    gaps = {
        row: abs(one.probability - _stated(found, row)) for row, one in enumerate(results) if one.probability
    }
    same = {row: results[row] for row, gap in gaps.items() if gap < _SIX_DECIMALS}
    telling = [row in same for row in gaps if _stated(found, row) < _SATURATED]
    return same if 2 * sum(telling) > len(telling) or len(same) == len(gaps) else {}


def _from_results(labelling: Labels, found: Documents, repeated: dict[int, Result]) -> dict[int, str]:
    guesses = {}
    for row, result in repeated.items():
        guess, written = result.label or "", _names(labelling, found.labels[row])
        if isinstance(result, TagResult) and (chances := result.probabilities):
            guess, likeliest = TAG_BREAK.join(result.labels), sorted(chances, key=lambda tag: -chances[tag])
            if _names(labelling, guess) != written == set(map(key, likeliest[: len(written)])):
                continue  # Another threshold may have given more of the tags, or fewer.
        if found.fields[GUESSED][row] == UNKNOWN:
            guesses[row] = guess
    return guesses


def _shifted(
    labelling: Labels,
    found: Documents,
    results: list[Result],
    repeated: dict[int, Result],
    guesses: dict[int, str],
) -> list[int]:
    """The unchecked rows whose source may now be another document."""
    unchecked = [row for row, flag in enumerate(found.fields[UNCHECKED]) if flag]
    if repeated:
        return [row for row in unchecked if row not in repeated and _stated(found, row) > 0]
    # A changed model keeps most of its surer guesses, unless the lines have shifted.
    lines = [row for row in unchecked if LINE.search(found.sources[row])]
    guessed = [row for row in lines if found.fields[GUESSED][row] and _stated(found, row) > 0]
    surer = sorted(guessed, key=lambda row: _stated(found, row))[len(guessed) // 2 :]
    kept = [
        key(results[row].label or "") in _names(labelling, guesses.get(row, found.labels[row]))
        for row in surer
    ]
    return lines if sum(kept) < _LEAST_AGREEMENT * len(kept) else []


def _check_spelling(labelling: Labels, answers: Documents) -> None:
    for label in dict.fromkeys(answers.labels):
        try:
            labelling.read_exactly([label])
        except NewsclfError as error:
            rows = zip(answers.fields[ROW], answers.sources, answers.labels, strict=True)
            places = listed(place or source for place, source, own in rows if own == label)
            raise NewsclfError(f"{places}: {error} Nothing was learnt.") from None


def _names(labelling: Labels, label: str) -> set[str]:
    return {key(labelling.current(name)) for name in tagging.split(label)}


def _stated(found: Documents, row: int) -> float:
    return _number(found.fields["probability"][row])


def _number(cell: str) -> float:
    """As a spreadsheet may show a probability: 0,984 or 98.4%."""
    try:
        return float(cell.replace(",", ".").replace("%", "")) / (100 if "%" in cell else 1)
    except ValueError:
        return nan
