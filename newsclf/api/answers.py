"""The rows of a returned table of results that a model takes as a person's answers."""

from itertools import chain

from newsclf.core import tagging
from newsclf.core.document import GUESSED, Documents
from newsclf.core.errors import NewsclfError
from newsclf.core.labels import Labels, Tags, key
from newsclf.core.notes import note
from newsclf.core.sheets import ANSWER, CHANGED_FROM, PROBABILITY, ROW, number
from newsclf.core.wording import counted, listed
from newsclf.model.linear import LinearModel
from newsclf.training.corrections import forget

_SIX_DECIMALS = 1e-6


def answered(model: LinearModel, found: Documents) -> Documents:
    """Give the documents without the rows of results that nobody answered."""
    if ROW not in found.fields:
        return found
    labelling = model.labelling
    guesses = dict(enumerate(found.fields[CHANGED_FROM])) | _repeated(model, found)
    places, emptied = found.fields[ROW], {}
    unanswered = {row for row in found.guessed() if not guesses[row]}
    for row, (label, guess) in enumerate(zip(found.labels, guesses.values(), strict=True)):
        if guess and _names(labelling, guess) == _names(labelling, label):  # It may follow a renaming.
            unanswered.add(row)
        elif guess and not (label.strip() or isinstance(labelling, Tags)):
            emptied[row] = "no label"
    note(*found.told("Left out", emptied))
    unanswered.update(emptied)
    answers = found.take([row for row, place in enumerate(places) if not (place and row in unanswered)])
    count, total = (sum(map(bool, own)) for own in (answers.fields[ROW], places))
    said = f"Found {counted(count, 'answer')} in {counted(total, 'row')} of results."
    if not answers:
        raise NewsclfError(f"{said} Write each right label in a column named {ANSWER!r}.")
    _check_spelling(labelling, answers)
    note(said)
    answers.fields[GUESSED] = [
        "" if place else flag
        for place, flag in zip(answers.fields[ROW], answers.fields[GUESSED], strict=True)
    ]
    return answers


def _repeated(model: LinearModel, found: Documents) -> dict[int, str]:
    """Give the guesses of rows with no checksum, if this is the model that made them."""
    stated = {
        row: number(cell) for row, cell in enumerate(found.fields[PROBABILITY]) if cell and found.texts[row]
    }
    if not stated:
        return {}
    rows = found.take(list(stated))
    answers = set(zip(found.texts, map(model.labelling.respelt, found.labels), strict=True))
    learnt = [one.key for one in model.corrections if (one.text, one.label) in answers]

    def repeated_by(own: LinearModel) -> dict[int, str]:
        results = chain.from_iterable(map(own.judge, rows.batches(len(model.labels))))
        return {
            row: one.label or ""
            for (row, probability), one in zip(stated.items(), results, strict=True)
            if abs((one.probability or 0) - probability) < _SIX_DECIMALS
        }

    # It may have learnt this very table since.
    models = [model, forget(model, learnt)] if learnt else [model]
    same = max(map(repeated_by, models), key=len)
    return same if 2 * len(same) > len(stated) else {}


def _check_spelling(labelling: Labels, answers: Documents) -> None:
    for label in dict.fromkeys(answers.labels):
        try:
            labelling.read_exactly([label])
        except NewsclfError as error:
            rows = zip(answers.fields[ROW], answers.sources, answers.labels, strict=True)
            places = listed(place or source for place, source, own in rows if own == label)
            raise NewsclfError(f"{places}: {error} The model is unchanged.") from None


def _names(labelling: Labels, label: str) -> set[str]:
    return {key(labelling.current(name)) for name in tagging.split(label)}
