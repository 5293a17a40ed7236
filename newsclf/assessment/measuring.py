"""Scores labelled documents, and chooses the kind of evaluation that suits the model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from newsclf.assessment.confusion import LabelEvaluation
from newsclf.assessment.detection import BinaryEvaluation, FilterEvaluation
from newsclf.assessment.evaluation import Evaluation
from newsclf.assessment.tag_evaluation import TagEvaluation
from newsclf.core.arrays import Answers
from newsclf.core.document import Documents
from newsclf.core.errors import NewsclfError, option
from newsclf.core.labels import Labels, finds_spam
from newsclf.core.wording import counted, listed
from newsclf.model.correction import keys_of
from newsclf.model.explanation import Explanation, explain
from newsclf.model.linear import LinearModel
from newsclf.model.results import Results
from newsclf.model.table_weights import TableWeights
from newsclf.model.thresholds import BinaryThresholds, TagThresholds, Thresholds

_MANY_LABELS, _BATCH_SCORES = 25, 500_000


def evaluate(
    model: LinearModel,
    documents: Documents,
    blank_label: str | None,
    notes: list[str],
    threshold: float | None = None,
) -> Evaluation:
    """A `threshold` stands in for the model's own line, and so for its budget and a mail filter's caution."""
    if documents.rows and not isinstance(model.trained, TableWeights):
        raise NewsclfError(
            "This is a table of numbers, but the model is of text. "
            f"If it has text, give {option('text_column')}."
        )
    answers, strangers = model.labelling.read(documents.labels, blank_label, notes)
    rows = model.labelling.labelled(answers)
    if not rows:
        raise NewsclfError("No document has a label, so there is nothing to evaluate.")
    answers, documents = answers[rows], documents.take(rows)
    model = model if threshold is None else model.at_threshold(threshold)
    evaluation = evaluation_of(
        documents,
        answers,
        _judged(model, documents),
        model.labelling,
        model.thresholds,
        model.about["settings"]["max_false_positives"],
        strangers,
        filters=threshold is None,
    )
    if strangers:
        errors = counted(sum(evaluation.label_scores[label].documents for label in strangers), "error")
        notes.append(f"The model has no label {listed(strangers)}. That counts as {errors}.")
    if taught := _taught(model, documents):
        notes.append(f"The model was corrected on {taught:,} of these documents, which flatters its score.")

    def explained(row: int, column: int) -> Explanation:
        return next(explain(model, documents.take([row]), column))

    return evaluation if documents.rows else replace(evaluation, explain=explained)


def evaluation_of(
    documents: Documents,
    answers: Answers,
    results: Results,
    labelling: Labels,
    thresholds: Thresholds,
    budget: float | None,
    strangers: Sequence[str] = (),
    filters: bool = True,
) -> Evaluation:
    """With `filters`, a model of spam is judged as a mail filter if most of the documents are mail."""
    parts = documents, answers, results, (*labelling.names, *strangers)
    match thresholds:
        case BinaryThresholds():
            is_mail = 2 * sum(map(bool, documents.marks)) > len(documents)
            kind = FilterEvaluation if filters and is_mail and finds_spam(labelling) else BinaryEvaluation
            return kind(*parts, thresholds, budget)
        case TagThresholds():
            return TagEvaluation(*parts)
    return LabelEvaluation(*parts)


def _judged(model: LinearModel, documents: Documents) -> Results:
    """Judging needs several copies of documents × labels, so of many labels just one small copy is kept."""
    if len(model.labels) < _MANY_LABELS:
        return model.judge(documents)
    size, notes, arrays = _BATCH_SCORES // len(model.labels), [], dict[str, Any]()
    for start in range(0, len(documents), size):
        batch = documents.take(range(start, min(start + size, len(documents))))
        results = model.judge(batch)
        documents.problems |= {start + row: problem for row, problem in batch.problems.items()}
        notes += results.notes
        for name, part in vars(results).items():
            if isinstance(part, np.ndarray):
                if name not in arrays:
                    kind = np.float32 if part.dtype.kind == "f" else part.dtype
                    arrays[name] = np.empty((len(documents), *part.shape[1:]), kind)
                arrays[name][start : start + size] = part
    return replace(results, **arrays, notes=notes, sources=documents.sources)


def _taught(model: LinearModel, documents: Documents) -> int:
    corrected = {correction.key for correction in model.corrections}
    return sum(key in corrected for key in keys_of(documents)) if corrected else 0
