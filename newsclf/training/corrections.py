"""Learning from single documents at once, and forgetting them exactly.

The trained weights stay frozen. All the corrections are fitted afresh as a table of changes on top of them,
so a model depends only on the set of its corrections, not on how it came by them.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from newsclf.core.document import TAG_BREAK, Documents
from newsclf.core.errors import NewsclfError
from newsclf.model.correction import Correction, documents_in, keys_of
from newsclf.model.linear import LinearModel

AnyModel = TypeVar("AnyModel", bound=LinearModel)


def learn(model: AnyModel, documents: Documents) -> AnyModel:
    """Give the model with these labelled documents learnt, or the very same model if it holds them all."""
    held = {correction.key: correction for correction in model.of_text().corrections}
    answers = model.labelling.read_exactly(documents.labels)
    unlabelled = set(range(len(documents))).difference(model.labelling.labelled(answers))
    if faults := documents.faults() | dict.fromkeys(unlabelled, "no label"):
        raise NewsclfError(f"There is nothing to learn from a document: {faults[min(faults)]}.")
    given: dict[str, str] = {}
    columns = documents.sources, documents.marks, documents.fields.get("date")
    for row, (key, label) in enumerate(zip(keys_of(documents), model.labelling.write(answers), strict=True)):
        source, marks, date = (column[row] if column else "" for column in columns)
        if given.setdefault(key, label) != label:
            raise NewsclfError(
                f"{source or 'A document'} is given as both {_shown(given[key])} and {_shown(label)}."
            )
        if key not in held or held[key].label != label:
            held[key] = Correction(key, label, source, documents.texts[row], marks, date)
    return _corrected(model, held.values())


def forget(model: AnyModel, keys: Iterable[str]) -> AnyModel:
    """Give the model as if it had never learnt these documents, or the very same model if it never did."""
    unwanted, held = set(keys), model.of_text().corrections
    return _corrected(model, (correction for correction in held if correction.key not in unwanted))


def shortfalls(model: LinearModel, corrections: Sequence[Correction]) -> list[str]:
    """Name those of the corrections that don't get their label."""
    documents = documents_in(corrections)
    results = model.judge(documents)
    wanted = model.output.memberships(model.labelling.read_exactly(documents.labels), len(model.labels))
    misses = (results.given != wanted).any(axis=1)
    return [
        f"{correction.source} is still not {_shown(correction.label)}: "
        + ("a very similar correction says otherwise." if judged else f"it has {note}.")
        for correction, missed, judged, note in zip(
            corrections, misses, results.judged, results.notes, strict=True
        )
        if missed
    ]


def _shown(label: str) -> str:
    return label.replace(TAG_BREAK, "|") or "without tags"


def _corrected(model: AnyModel, held: Iterable[Correction]) -> AnyModel:
    frozen = replace(model, corrections=(), adjustment=None)
    corrections = tuple(sorted(held, key=lambda correction: correction.key))
    if corrections == model.corrections:
        return model
    if not corrections:
        return frozen
    from threadpoolctl import threadpool_limits

    from newsclf.training.adjusting import adjust  # which brings scipy

    documents = documents_in(corrections)
    with threadpool_limits(1):
        adjustment = adjust(frozen, documents, model.labelling.read_exactly(documents.labels))
    return replace(model, corrections=corrections, adjustment=adjustment)
