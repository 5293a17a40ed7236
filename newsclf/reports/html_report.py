"""One self-contained page of scores, charts, strongest terms and worst mistakes."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import PurePath
from typing import TYPE_CHECKING, NamedTuple

from newsclf.assessment import sentences
from newsclf.assessment.comparison import Comparison
from newsclf.assessment.evaluation import BaseEvaluation
from newsclf.assessment.inspection import Strongest, strongest
from newsclf.core.document import Documents
from newsclf.core.outputs import REPORT
from newsclf.model.explanation import Explanation
from newsclf.model.linear import LinearModel
from newsclf.reports import html_charts
from newsclf.reports.html import render

if TYPE_CHECKING:
    from newsclf.training.recipe import Training

_LABELS_SHOWN = 50


def write_training(path: str, training: "Training", model_name: str, inputs: Sequence[str]) -> None:
    remarks = training.warnings, training.notes
    Report(
        model_name, training.model, inputs, training.documents, training.held_out, *remarks, training
    ).write(path)


def write_evaluation(
    path: str,
    found: BaseEvaluation | Comparison,
    model: LinearModel,
    model_name: str,
    inputs: Sequence[str],
    notes: list[str],
) -> None:
    """A comparison is shown before the new model's own report."""
    comparison, evaluation = (found, found.new) if isinstance(found, Comparison) else (None, found)
    parts = evaluation.documents, evaluation, sentences.warnings_of(found), notes
    Report(model_name, model, inputs, *parts, comparison=comparison).write(path)


class Card(NamedTuple):
    """One document that a model got wrong."""

    source: str
    note: str | None
    is_judged: bool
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
    evaluation: BaseEvaluation | None
    warnings: Sequence[str]
    notes: Sequence[str]
    training: "Training | None" = None
    """With it, the scores come from fits that left each document out, and not from `model` itself."""
    comparison: Comparison | None = None

    def write(self, path: str) -> None:
        name = PurePath(self.model_name).name
        page = render(
            "report.html", report=self, name=name, today=date.today(), charts=html_charts, sentences=sentences
        )
        with REPORT.writing(path, self.model.privacy | self.documents.privacy) as stream:
            stream.write(page)

    @cached_property
    def labels_shown(self) -> list[str]:
        if self.evaluation:
            return self.evaluation.most_mistaken(_LABELS_SHOWN)
        return list(self.model.labels[:_LABELS_SHOWN])

    @cached_property
    def terms(self) -> Strongest:
        labels = [label for label in self.labels_shown if label in self.model.labels]
        return strongest(self.model, labels, 20 if len(labels) < 4 else 10, self.documents)

    def card(self, evaluation: BaseEvaluation, row: int) -> Card:
        documents, outcomes, explanation = evaluation.documents, evaluation.outcomes, None
        if evaluation.explain and outcomes.judged[row]:
            explanation = evaluation.explain(row, evaluation.column_at_fault(row))
        return Card(
            documents.sources[row] if documents.sources else "",
            outcomes.notes[row],
            outcomes.judged[row],
            evaluation.right_labels(row),
            evaluation.given_labels(row),
            documents.texts[row],
            explanation,
            self._cells(documents, row) if documents.rows else [],
        )

    def _cells(self, table: Documents, row: int) -> list[tuple[str, str]]:
        """Those of the strongest columns come first."""
        cells = table.rows[row]
        names = table.header or [f"x{place + 1}" for place in range(len(cells))]
        strong = [name.partition("=")[0] for terms in self.terms.values() for name, _ in terms]
        return sorted(zip(names, cells, strict=False), key=lambda cell: [*strong, cell[0]].index(cell[0]))
