"""The rows of a returned table of results that a model takes as a person's answers."""

from newsclf.core import tagging
from newsclf.core.document import Documents
from newsclf.core.errors import NewsclfError
from newsclf.core.labels import Labels, Tags, key
from newsclf.core.notes import note
from newsclf.core.sheets import ANSWER, CHANGED_FROM, ROW
from newsclf.core.wording import counted, listed


def answers_in(labelling: Labels, found: Documents) -> Documents:
    """Give the documents without the rows of results that nobody answered."""
    if ROW not in found.fields:
        return found
    places, unanswered, emptied = found.fields[ROW], set(found.guessed()), {}
    for row, (label, guess) in enumerate(zip(found.labels, found.fields[CHANGED_FROM], strict=True)):
        if guess and _names(labelling, guess) == _names(labelling, label):  # It only follows a renaming.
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
    return answers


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
