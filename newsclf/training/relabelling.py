"""Renaming a model's labels, and merging those that come to share a name."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from newsclf.core import tagging
from newsclf.core.errors import NewsclfError
from newsclf.core.labels import NAMES_FOR_SPAM, OTHER, Labels, Tags, finds_spam, key, spelling
from newsclf.core.wording import listed
from newsclf.model.correction import Correction
from newsclf.model.text_scorer import TextScorer
from newsclf.training.corrections import AnyModel, rebased, with_label


def relabel(model: AnyModel, pairs: Iterable[tuple[str, str]]) -> AnyModel:
    """Give the model with each old label under its new name, or the very same model if that is so already."""
    if not (changes := _changes(model.labelling, list(pairs))):
        return model
    renamed = with_names(model, changes)
    if model.about["mail"] and finds_spam(model.labelling) and not finds_spam(renamed.labelling):
        raise NewsclfError(
            f"A mail filter flags {model.labels[1]}, so {model.labels[0]} can't be called that."
        )
    if len(renamed.labels) == len(model.labels):
        return renamed
    if len(renamed.labels) == 1:
        raise NewsclfError(f"That would leave only the label {renamed.labels[0]}, and a model needs two.")
    if not isinstance(scorer := model.trained, TextScorer):
        raise NewsclfError(
            "A model of a table of numbers can't merge labels. Merge them there and train again."
        )
    from newsclf.core.blas import one_blas_thread
    from newsclf.training.merging import merged  # which brings scipy

    names = [changes.get(name, name) for name in model.labels]
    groups = [[place for place, own in enumerate(names) if own == name] for name in renamed.labels]
    with one_blas_thread():
        scorer, thresholds = merged(scorer, model.thresholds, groups)
    about = renamed.about | {"held_out_accuracy": None}
    if thresholds.output is not model.output:
        about["settings"].pop("threshold", None)
    own = {"labelling": renamed.labelling, "most_examples": renamed.most_examples}
    return rebased(model, scorer, renamed.corrections, thresholds=thresholds, about=about, **own)


def with_names(model: AnyModel, changes: Mapping[str, str]) -> AnyModel:
    """Change all but the weights, so that after a merge the model can't score."""
    old, most = model.labelling, {**model.about["labels"], **model.most_examples}
    total = max if isinstance(old, Tags) else sum  # a document may have had both tags
    groups: dict[str, list[str]] = {}
    for name in old.names:
        groups.setdefault(changes.get(name, name), []).append(name)
    counts = {name: total(model.about["labels"][one] for one in own) for name, own in groups.items()}
    most = {name: total(most[one] for one in own) for name, own in groups.items()}
    former = {name: changes.get(today, today) for name, today in old.renamed.items()} | dict(changes)
    rest = dict.fromkeys(changes.get(name, name) for name in old.rest_names)
    new = replace(
        old,
        names=tuple(groups),
        rest_names=tuple(name for name in rest if name not in groups),
        renamed={name: today for name, today in sorted(former.items()) if name != today},
    )
    if len(new.names) == 2 < len(old.names) and not (old.has_rest or isinstance(old, Tags)):
        new = _positive_second(new, counts)
    settings = {
        name: new.current(value) if value and name in ("positive", "blank_label") else value
        for name, value in model.about["settings"].items()
    }
    about = model.about | {"labels": {name: counts[name] for name in new.names}, "settings": settings}
    if topics := about.get("topics"):
        words = {name: [word for one in own for word in topics.get(one, ())] for name, own in groups.items()}
        about["topics"] = {name: list(dict.fromkeys(own)) for name, own in words.items() if own}
    return replace(
        model,
        labelling=new,
        about=about,
        most_examples={name: count for name, count in most.items() if count > counts[name]},
        corrections=tuple(_renamed(new, one) for one in model.corrections),
    )


def _renamed(labels: Labels, correction: Correction) -> Correction:
    label = labels.respelt(correction.label)
    meant = dict.fromkeys(map(labels.current, correction.excludes))
    return with_label(
        labels, correction, label, tuple(name for name in meant if name not in label.splitlines())
    )


def _positive_second(labels: Labels, counts: Mapping[str, int]) -> Labels:
    def rank(name: str) -> tuple[bool, bool, int]:
        return key(name) != OTHER, labels.was_called(name, NAMES_FOR_SPAM), -counts[name]

    first, second = sorted(labels.names, key=rank)
    return replace(labels, names=(first, second), one_against_rest=key(first) == OTHER)


def _changes(labels: Labels, pairs: list[tuple[str, str]]) -> dict[str, str]:
    """Give the new name of each label whose name changes, in the model's own spelling."""
    own = {key(name): name for name in labels.names + labels.rest_names}
    olds, changes = {key(old) for old, _ in pairs}, dict[str, str]()
    spelt = {own_key: name for own_key, name in own.items() if own_key not in olds}
    for old, new in pairs:
        new, today = spelling(new), labels.current(old)
        if not new:
            raise NewsclfError(f"{old} needs a new name. A label can't be removed, only merged into another.")
        if key(new) == "unsure":
            raise NewsclfError(f"{new} is where sort puts doubtful documents. Give {old} another name.")
        if "|" in new or len(new.splitlines()) != 1 or tagging.split(new, labels.separators) != [new]:
            raise NewsclfError(f"{old} needs a new name on one line, with no sign that separates tags.")
        if key(old) not in own and key(today) == key(new) and key(new) in own:
            continue  # it is done
        if key(old) not in own:
            since = f", as it is now called {today}" if today != old else ""
            raise NewsclfError(
                f"The model has no label {old!r}{since}. Its labels are {listed(labels.names)}."
            )
        if changes.setdefault(own[key(old)], new := spelt.setdefault(key(new), new)) != new:
            raise NewsclfError(f"{old} is given two new names, and a label can't be split.")
    for new in changes.values():
        holder = own.get(key(labels.current(new)))
        if holder and changes.get(holder, holder) != new:
            raise NewsclfError(
                f"A name can't pass to another label: in folders and sheets from before, {new} would still "
                f"mean {changes.get(holder, holder)}. Choose another name."
            )
    rest, *others = (changes.get(name, name) for name in labels.names)
    if pooled := [name for name in labels.rest_names if changes.get(name, name) in set(others) - {rest}]:
        raise NewsclfError(f"{pooled[0]} was learnt as part of {rest}, so it can't join another label.")
    return {old: new for old, new in changes.items() if old != new}
