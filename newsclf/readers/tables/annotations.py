"""The exports of labelling tools, whose records hold more than the labels that were meant."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from newsclf.core.document import TAG_BREAK
from newsclf.core.errors import NewsclfError, option
from newsclf.core.wording import listed
from newsclf.readers.tables.cells import as_cell, label_studio_answer

Record = dict[str, Any]

ExportReader = Callable[[Record], Record | str]
"""Gives a record with its final labels under `label`, or else the kind of record that has none."""

Answers = Callable[[Record], Iterator[dict[str, str]]]
"""Gives each person's answers to a task, by question, as cells would hold them."""


def export_reader(sample: Sequence[Record], label_column: str | None) -> ExportReader | None:
    """The reader for the tool that wrote these records, if one did."""
    if not sample:
        return None
    if all(isinstance(record.get("annotations"), list) for record in sample):
        if not all(isinstance(record.get("data"), dict) for record in sample):
            return _doccano if any(map(_doccano_labels, sample)) else None
        return _by_vote(sample, label_column, _label_studio, "data")
    if all(isinstance(record.get(key), dict) for record in sample for key in ("fields", "responses")):
        return _by_vote(sample, label_column, _argilla, "fields")
    if all(record.get("answer") in ("accept", "reject", "ignore") for record in sample) and any(
        "_task_hash" in record or "label" in record or "accept" in record for record in sample
    ):
        asked = {str(record["label"]) for record in sample if "label" in record}
        is_binary = len(asked) == 1 and any(record["answer"] == "reject" for record in sample)
        return partial(_prodigy, asked.pop() if is_binary else None)
    return None


def _by_vote(
    sample: Sequence[Record], wanted: str | None, answers: Answers, data: str
) -> ExportReader | None:
    """For tools in which several people answer several questions. `data` is the key of what they read."""
    given = [pair for task in sample for person in answers(task) for pair in person.items()]
    questions = dict.fromkeys(question for question, labels in given if labels)
    others = dict.fromkeys(question for question, _ in given if question not in questions)
    if others and (wanted in others or not questions):
        raise NewsclfError(f"the answers to {listed(others)} are not choices, a taxonomy or a rating")
    if len(questions) > 1 and not wanted:
        raise NewsclfError(f"the label could be {listed(questions)}; choose with {option('label_column')}")
    return partial(_majority, wanted, answers, data) if wanted in (None, *questions) else None


def _majority(wanted: str | None, answers: Answers, data: str, task: Record) -> Record | str:
    people = [person for person in answers(task) if not wanted or wanted in person]
    # A blank answer to another question is no tag.
    chosen = (one[wanted] if wanted else max(one.values(), default="") for one in people)
    votes = Counter(tuple(sorted(labels.split(TAG_BREAK))) for labels in chosen)
    if not votes:
        return "unannotated task"
    (choices, most), *others = votes.most_common(2)
    if others and others[0][1] == most:
        return "disputed task"
    return {"id": task.get("id"), data: task.get(data), wanted or "label": list(choices)}


def _label_studio(task: Record) -> Iterator[dict[str, str]]:
    """Only the ground truth's answers, if there is one."""
    done = [one for one in _dicts(task.get("annotations")) if not one.get("was_cancelled")]
    for annotation in [one for one in done if one.get("ground_truth")] or done:
        results = _dicts(annotation.get("result"))
        yield {str(result.get("from_name")): label_studio_answer(result.get("value")) for result in results}


def _argilla(task: Record) -> Iterator[dict[str, str]]:
    for question, responses in task["responses"].items() if isinstance(task.get("responses"), dict) else ():
        done = [one for one in _dicts(responses) if one.get("status") not in ("draft", "discarded")]
        yield from ({f"responses.{question}": as_cell(one.get("value"))} for one in done)


def _doccano(record: Record) -> Record:
    return {"label": _doccano_labels(record)} | record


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


def _doccano_labels(record: Record) -> list[object]:
    """Those of the whole text, and not of spans."""
    annotations = _dicts(record.get("annotations"))
    return [one["label"] for one in annotations if "label" in one and "start_offset" not in one]


def _dicts(value: object) -> list[Record]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
