"""The one way that a model is saved onto a file: what the old model held that matters is not lost."""

import os
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from shlex import quote

from newsclf.api.pending import recover
from newsclf.core.atomic import Location
from newsclf.core.document import Documents
from newsclf.core.errors import NewsclfError, advice, option
from newsclf.core.labels import OTHER, Labels, key
from newsclf.core.notes import deferred, muted, note
from newsclf.core.wording import counted, listed
from newsclf.model.correction import Correction, documents_in
from newsclf.model.linear import LinearModel
from newsclf.storage import store
from newsclf.training import corrections, relabelling

_MIN_GUARDED = 10  # a rarer label comes and goes by chance


@deferred()
def save(
    model: LinearModel,
    path: Location,
    *,
    force: bool = False,
    allow_less_data: bool = False,
    examples: Documents | None = None,
    overruled: Collection[str] = (),
) -> LinearModel:
    """Save the model with the corrections of the one that it replaces, and give it as it was saved.

    `examples` are what it was trained on. `overruled` has the keys of documents that were just learnt or
    forgotten, on which the old file has no say.
    """
    name, kept = os.fspath(path), list[Correction]()
    recover(path)
    with store.locked(path):  # so that what was learnt while this model was trained is kept too
        if old := store.check_replaceable(path, force=force):
            model, old = _with_same_names(model, old, name)
            if not (force or "threshold" in model.about["settings"]):
                check_budget(old, model.budget, name)
            model = replace(model, most_examples={} if allow_less_data else _most_examples(old, model, name))
            model, kept = _with_corrections(model, old, overruled, name)
        store.write(model, path)
    if old and old.budget and not model.budget:
        note(f"{name} no longer has a budget of false positives.")
    for topic, words in old.about.get("topics", {}).items() if old else ():
        if key(topic) not in map(key, model.labels):
            again = advice(command="--add --topic " + quote(f"{topic}={','.join(words)}"), python="model=")
            note(f"{name} no longer has the topic {topic}. To add it again, use start with {again}")
    if old and old.about["labels"].get(OTHER) == 0 and OTHER not in model.labels:
        note(f"{name} no longer has the label {OTHER}. To have it again, add it as a topic with start.")
    if kept:
        note(f"Kept the {counted(len(kept), 'correction')} that {name} held.")
        # This notes any whose label is now one of the rest.
        model.labelling.read([one.label for one in kept if one.label], None)
        if examples:
            _note_disagreements(model, examples)
        note(*corrections.shortfalls(model, kept))
    return model


def check_budget(old: LinearModel | None, budget: float | None, name: str) -> None:
    if old and old.budget and not budget:
        again = advice(
            command=f"--max-false-positives {old.budget * 100:g}%",
            python=f"max_false_positives={old.budget:g}",
        )
        raise NewsclfError(
            f"{name} is kept as it was, as it has a budget of false positives and the new model has none. "
            f"Train with {again} or, to drop the budget, give {option('force', True)}."
        )


def with_merged_labels(documents: Documents, labels: Labels, name: str) -> Documents:
    """It is more accurate to merge labels before training than after, and the report is then of the model."""
    today = {label: labels.updated(label) for label in set(documents.labels)}
    if len(set(map(key, today.values()))) == len(set(map(key, today))):
        return documents
    note(f"Relabelled the data, as {name} has merged labels. To keep them apart, save under another name.")
    return replace(documents, labels=[today[label] for label in documents.labels])


def _with_same_names(new: LinearModel, old: LinearModel, name: str) -> tuple[LinearModel, LinearModel]:
    """Give each model the other's renamings. Where one takes back the other's, the new model's stands."""

    def changes(labels: Labels, today: Callable[[str], str]) -> dict[str, str]:
        return {label: today(label) for label in labels.names + labels.rest_names if today(label) != label}

    if missed := changes(new.labelling, lambda label: new.labelling.current(old.labelling.current(label))):
        done = listed(f"{label} to {today}" for label, today in missed.items())
        try:
            new = relabelling.relabel(new, missed.items())
        except NewsclfError as error:
            raise NewsclfError(f"{name} is kept as it was, as it has relabelled {done}. {error}") from None
        note(f"Relabelled {done}, as {name} had it. To keep the former names, save under another name.")
    old, labels = relabelling.with_names(old, changes(old.labelling, new.labelling.current)), new.labelling
    own = {key(label): label for label in labels.names + labels.rest_names}
    former = {was: own[key(now)] for was, now in old.labelling.renamed.items() if key(now) in own}
    for was, now in old.labelling.renamed.items():
        if key(ours := labels.renamed.get(was, now)) != key(now):
            raise NewsclfError(
                f"{name} is kept as it was, as it has relabelled {was} to {now}, not to {ours}. "
                "Save under another name."
            )
    return replace(new, labelling=replace(labels, renamed={**former, **labels.renamed})), old


def _most_examples(old: LinearModel, new: LinearModel, name: str) -> dict[str, int]:
    """Refuse data that has lost most of a label, even a little each night, as when junk is cleared away."""
    most = {**old.about["labels"], **old.most_examples}
    before, now = ({key(label): count for label, count in own.items()} for own in (most, new.about["labels"]))
    if any(before.values()) and not any(now.values()):
        cause = f"it was trained on {counted(old.about['documents'], 'example')}, and the new model on none"
    elif new.is_shipped and new.about["ascent"] != old.about["ascent"]:
        cause = "the new model is a copy of a shipped one, and has none of its training"
    elif not before.keys() & now.keys() - {OTHER}:
        return {}  # it is for another task
    elif lost := _losses(most, before, now):
        cause = f"the new data has lost most of a label: {listed(lost)}"
    else:
        return {
            label: before[key(label)] for label in new.labels if before.get(key(label), 0) > now[key(label)]
        }
    raise NewsclfError(
        f"{name} is kept as it was, as {cause}. "
        f"To replace it all the same, give {option('allow_less_data', True)}."
    )


def _losses(most: Mapping[str, int], before: Mapping[str, int], now: Mapping[str, int]) -> list[str]:
    # Examples that were renamed, or divided among new labels, are not lost.
    arrived = sum(now[label] for label in now.keys() - before)
    renamed = arrived >= sum(before[label] for label in before.keys() - now) / 2
    return [
        f"{label} fell from {counted(count, 'example')} to {now.get(key(label), 0):,}"
        for label, count in most.items()
        if count >= _MIN_GUARDED and now.get(key(label), count if renamed else 0) < count / 2
    ]


def _with_corrections(
    model: LinearModel, old: LinearModel, overruled: Collection[str], name: str
) -> tuple[LinearModel, list[Correction]]:
    """Give the model with the old one's corrections, and those that it lacked."""
    own = dict(zip(old.identities.keys(documents_in(model.corrections)), model.corrections, strict=True))
    kept = []
    for one in old.corrections:
        same = own.get(one.key, one)
        if same.key not in overruled and (same is one or same.label != one.label):
            kept.append(replace(one, key=same.key))
    if not kept:
        return model, kept
    try:
        corrected = corrections.carry_over(replace(model, privacy=model.privacy | old.privacy), old, kept)
    except NewsclfError as error:
        raise NewsclfError(
            f"{name} is kept as it was, for the sake of its corrections. {error} "
            "Save under another name, or export the corrections and then forget them all."
        ) from None
    return corrected, kept


def _note_disagreements(model: LinearModel, examples: Documents) -> None:
    """Name the examples that a correction labels otherwise."""
    labelling = model.labelling
    labels = labelling.write(labelling.read_exactly([one.label for one in model.corrections]))
    corrected = dict(zip((one.key for one in model.corrections), labels, strict=True))
    with muted():
        answers = labelling.read(examples.labels, model.about["settings"]["blank_label"])[0]
    given = zip(model.identities.keys(examples), labelling.write(answers), examples.sources, strict=True)
    if sources := [source for own, label, source in given if corrected.get(own, label) != label]:
        count = counted(len(sources), "document")
        note(f"The data labels {count} otherwise, and the correction wins: {listed(sources)}.")
