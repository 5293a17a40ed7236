"""One self-contained page of scores, charts, strongest terms and worst mistakes."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import PurePath
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from newsclf.assessment.evaluation import Evaluation
from newsclf.assessment.inspection import strongest_terms, strongest_weights
from newsclf.core.atomic import replacing
from newsclf.core.document import Documents
from newsclf.model.explanation import Explanation
from newsclf.model.linear import LinearModel
from newsclf.model.results import Result
from newsclf.model.table_weights import TableWeights
from newsclf.reports import html_charts
from newsclf.reports.html import render

if TYPE_CHECKING:
    from newsclf.training.recipe import Training

_LABELS_SHOWN = 50
_WEIGHTS_SHOWN = 30


def write_training(path: str, training: "Training", model_name: str, inputs: Sequence[str]) -> None:
    remarks = training.warnings, training.notes
    Report(
        model_name, training.model, inputs, training.documents, training.held_out, *remarks, training
    ).write(path)


def write_evaluation(
    path: str,
    evaluation: Evaluation,
    model: LinearModel,
    model_name: str,
    inputs: Sequence[str],
    notes: list[str],
) -> None:
    Report(model_name, model, inputs, evaluation.documents, evaluation, evaluation.cautions, notes).write(
        path
    )


class Card(NamedTuple):
    """One document that a model got wrong."""

    result: Result
    right_labels: list[str]
    given: dict[str, float]
    """Each label that it got, with its probability."""
    text: str
    explanation: Explanation | None
    cells: list[tuple[str, str]]
    """For a table of numbers: each column's name and value."""


@dataclass(frozen=True)
class Report:
    model_name: str
    model: LinearModel
    inputs: Sequence[str]
    documents: Documents
    evaluation: Evaluation | None
    warnings: Sequence[str]
    notes: Sequence[str]
    training: "Training | None" = None
    """With it, the scores come from fits that left each document out, and not from `model` itself."""

    def write(self, path: str) -> None:
        name = PurePath(self.model_name).name
        page = render("report.html", report=self, name=name, today=date.today(), charts=html_charts)
        with replacing(path, private=self.model.holds_mail or any(self.documents.marks)) as stream:
            stream.write(page)

    @property
    def is_table(self) -> bool:
        return isinstance(self.model.weights, TableWeights)

    @cached_property
    def labels_shown(self) -> list[str]:
        if self.evaluation:
            return self.evaluation.most_mistaken(_LABELS_SHOWN)
        return list(self.model.labels[:_LABELS_SHOWN])

    @cached_property
    def terms(self) -> dict[str, list[tuple[str, float]]]:
        """Each label's strongest terms or, for a table, weights."""
        if self.is_table:
            strongest = strongest_weights(self.model, self.documents, _WEIGHTS_SHOWN)
        else:
            strongest = strongest_terms(self.model, 20 if len(self.labels_shown) < 4 else 10)
        return {label: strongest[label] for label in self.labels_shown if label in strongest}

    def card(self, evaluation: Evaluation, row: int) -> Card:
        documents = evaluation.documents
        results = evaluation.results.take(np.array([row]))
        [result], [places] = results, results.given[0].nonzero()
        given = {results.labels[place]: float(results.probabilities[0, place]) for place in places}
        explanation = None
        if evaluation.explain and evaluation.results.judged[row]:
            explanation = evaluation.explain(row, evaluation.column_at_fault(row))
        cells = []
        if isinstance(weights := self.model.weights, TableWeights) and documents.rows:
            names = documents.header or [column.name for column in weights.columns]
            shown = [name for terms in self.terms.values() for name, _ in terms]
            rank = {name.partition("=")[0]: place for place, name in reversed(list(enumerate(shown)))}
            cells = sorted(
                zip(names, documents.rows[row], strict=False), key=lambda cell: rank.get(cell[0], len(shown))
            )
        return Card(result, evaluation.right_labels(row), given, documents.texts[row], explanation, cells)
