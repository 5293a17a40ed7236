"""The exports of labelling tools, whose records hold more than the labels that were meant."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from newsclf.core.errors import NewsclfError, option
from newsclf.core.wording import listed

Record = dict[str, Any]

Annotated = Callable[[Record], Record | str]
"""Gives a record with what was meant under `label`, or else the kind of record that says nothing."""


def annotation_tool(sample: Sequence[Record], label_column: str | None) -> Annotated | None:
    if not sample:
        return None
    if all(isinstance(record.get("annotations"), list) for record in sample):
        if not all(isinstance(record.get("data"), dict) for record in sample):
            return _doccano if any(map(_dicts_with_labels, sample)) else None
        questions = dict.fromkeys(name for task in sample for own in _answers(task) for name in own)
        if len(questions) > 1 and not label_column:
            raise NewsclfError(
                f"the label could be {listed(questions)}; choose with {option('label_column')}"
            )
        return partial(_label_studio, label_column) if label_column in (None, *questions) else None
    if all(record.get("answer") in ("accept", "reject", "ignore") for record in sample) and any(
        "_task_hash" in record or "label" in record or "accept" in record for record in sample
    ):
        asked = {str(record["label"]) for record in sample if "label" in record}
        is_binary = len(asked) == 1 and any(record["answer"] == "reject" for record in sample)
        return partial(_prodigy, asked.pop() if is_binary else None)
    return None


def _label_studio(question: str | None, task: Record) -> Record | str:
    """What most of a task's annotators chose."""
    answers = _answers(task)
    answers = [own for own in answers if not question or question in own]
    votes = Counter(own[question] if question else next(iter(own.values()), ()) for own in answers)
    if not votes:
        return "unannotated task"
    (choices, most), *others = votes.most_common(2)
    if others and others[0][1] == most:
        return "disputed task"
    return {question or "label": list(choices), "id": task.get("id"), "data": task.get("data")}


def _answers(task: Record) -> list[dict[str, tuple[str, ...]]]:
    """Each annotator's choices, by question; only the ground truth's, if there is one."""
    done = [own for own in _dicts(task.get("annotations")) if not own.get("was_cancelled")]
    return [
        {
            str(result.get("from_name")): tuple(sorted(map(str, choices)))
            for result in _dicts(own.get("result"))
            if (choices := _choices(result.get("value")))
        }
        for own in [own for own in done if own.get("ground_truth")] or done
    ]


def _choices(value: object) -> list[object]:
    """Of a taxonomy, the last step of each path."""
    chosen = value.get("choices") or value.get("taxonomy") if isinstance(value, dict) else None
    return [item[-1] if isinstance(item, list) and item else item for item in _list(chosen)]


def _doccano(record: Record) -> Record:
    return {"label": [own["label"] for own in _dicts_with_labels(record)]} | record


def _prodigy(only_label: str | None, record: Record) -> Record | str:
    """Rejecting the only label that is asked about means `other`. Among several, it says too little."""
    answer = record.get("answer")
    if "accept" in record:  # The annotator chose among options.
        return record | {"label": record["accept"]} if answer == "accept" else "rejected or ignored answer"
    if only_label and str(record.get("label", only_label)) != only_label:
        raise NewsclfError(
            f"Prodigy's answers start with the one label {only_label}, and go on to others. "
            "Export only the accepted answers, or shuffle the file."
        )
    if answer == "reject" and only_label and "label" in record:
        return record | {"label": "not other" if only_label.lower() == "other" else "other"}
    return record if answer == "accept" else "rejected or ignored answer"


def _dicts_with_labels(record: Record) -> list[Record]:
    return [own for own in _dicts(record.get("annotations")) if "label" in own and "start_offset" not in own]


def _dicts(value: object) -> list[Record]:
    return [item for item in _list(value) if isinstance(item, dict)]


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
