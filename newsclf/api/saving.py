"""The one way that a model is saved onto a file: what the old model held that matters is not lost."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path

from newsclf.core.atomic import Location
from newsclf.core.document import TAG_BREAK, Documents
from newsclf.core.errors import NewsclfError, advice, option
from newsclf.core.labels import Tags, key
from newsclf.core.wording import counted, listed
from newsclf.model.correction import Correction, documents_in, keys_of
from newsclf.model.linear import LinearModel
from newsclf.storage import store
from newsclf.storage.modelfile import MAGIC
from newsclf.training import corrections

_FEWEST_GUARDED = 10  # a rarer label comes and goes by chance


def save(
    model: LinearModel,
    path: Location,
    notes: list[str],
    *,
    force: bool = False,
    allow_less_data: bool = False,
    examples: Documents | None = None,
    overruled: Collection[str] = (),
    private: bool = False,
) -> LinearModel:
    """Save the model with the corrections of the one that it replaces, and give it as it was saved.

    `examples` are what it was trained on. `overruled` has the keys of documents that were just learnt or
    forgotten, on which the old file has no say. A `private` model, like one of mail, is kept from others.
    """
    name, kept = os.fspath(path), list[Correction]()
    with store.locked(path):  # so that what was learnt while this model was trained is kept too
        if old := store.check_replaceable(path, force=force):
            own = {(one.key, one.label) for one in model.corrections}
            kept = [
                one for one in old.corrections if one.key not in overruled and (one.key, one.label) not in own
            ]
            if not allow_less_data:
                _check_data(old.about["labels"], model.about["labels"], name)
            model = _with_corrections(model, kept, name, isinstance(old.labelling, Tags))
        store.write(model, path, private=private or model.holds_mail, notes=notes)
    if kept:
        notes.append(f"Kept the {counted(len(kept), 'correction')} that {name} held.")
        # This tells of any whose label is now one of the rest.
        model.labelling.read([one.label for one in kept if one.label], None, notes)
        notes += _disagreements(model, examples) if examples else []
        notes += corrections.shortfalls(model, kept)
    return model


def check_spares_models(path: Location | None) -> None:
    """Results, a report or a table must not take the place of a model, and of the corrections in it."""
    if path and Path(path).is_file():
        with Path(path).open("rb") as file:
            if file.read(len(MAGIC)) == MAGIC:
                name = os.fspath(path)
                raise NewsclfError(f"{name} is a model, which only a model may replace. Choose another name.")


def _check_data(old: Mapping[str, int], new: Mapping[str, int], name: str) -> None:
    """Refuse data that has lost most of a label, as when a folder of junk was just emptied."""
    before, now = ({key(label): count for label, count in counts.items()} for counts in (old, new))
    if not any(now.values()) or not before.keys() & now.keys() - {"other"}:
        return  # it was made from no examples, or for another task
    # Examples that were renamed, or divided among new labels, are not lost.
    arrived = sum(now[label] for label in now.keys() - before)
    renamed = arrived >= sum(before[label] for label in before.keys() - now) / 2
    lost = [
        f"{label} fell from {counted(count, 'example')} to {now.get(key(label), 0):,}"
        for label, count in old.items()
        if count >= _FEWEST_GUARDED and now.get(key(label), count if renamed else 0) < count / 2
    ]
    if lost:
        raise NewsclfError(
            f"{name} is kept as it was, as the new data has lost most of a label: {listed(lost)}. "
            f"To replace it all the same, give {option('allow_less_data', True)}."
        )


def _with_corrections(model: LinearModel, kept: list[Correction], name: str, are_tags: bool) -> LinearModel:
    if not kept:
        return model
    labels = sorted({one.label for one in kept})
    if refused := [label for label in labels if not _takes(model, label, are_tags)]:
        count = counted(sum(one.label in refused for one in kept), "correction")
        shown = listed(label.replace(TAG_BREAK, "|") or "no tag" for label in refused)
        drop = advice(
            command=f"newsclf forget -m {store.as_argument(name)} --all",
            python=f"newsclf.load({name!r}).forget(all=True).save({name!r})",
        )
        raise NewsclfError(
            f"{name} holds {count} labelled {shown}, which the new model can't take. "
            f"Save under another name, or export the corrections and then drop them: {drop}"
        )
    return corrections.learn(model, documents_in(kept))


def _takes(model: LinearModel, label: str, are_tags: bool) -> bool:
    if are_tags and model.labelling.folded:  # one tag against the rest would drop all the others for good
        return key(label) == key(model.labels[1])
    try:
        labelling = model.of_text().labelling
        return bool(labelling.labelled(labelling.read_exactly([label])))
    except NewsclfError:
        return False


def _disagreements(model: LinearModel, examples: Documents) -> list[str]:
    """Name the examples that a correction labels otherwise."""
    corrected = {one.key: one.label for one in model.corrections}
    keys = keys_of(examples)
    answers = model.labelling.read(examples.labels, model.about["settings"]["blank_label"], [])[0]
    given = zip(keys, model.labelling.write(answers), examples.sources, strict=True)
    if sources := [source for own, label, source in given if corrected.get(own, label) != label]:
        count = counted(len(sources), "document")
        return [f"The data labels {count} otherwise, and the correction wins: {listed(sources)}."]
    return []
