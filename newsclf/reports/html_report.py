"""`--report`: one self-contained page of scores, charts, strongest terms and worst mistakes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from newsclf.assessment.evaluation import Evaluation
from newsclf.assessment.inspection import strongest_terms
from newsclf.core.atomic import replacing
from newsclf.model.explanation import Explanation, explain
from newsclf.model.linear import LinearModel
from newsclf.model.table_weights import TableWeights
from newsclf.model.thresholds import Result
from newsclf.reports import html_charts
from newsclf.reports.html import render

_MISTAKES_SHOWN = 20
_COLUMNS_SHOWN = 60


class Mistake(NamedTuple):
    result: Result
    right_label: str
    explanation: Explanation | None
    cells: list[tuple[str, str]]
    """For a table of numbers: each column's name and value."""


class Confusion(NamedTuple):
    """A cell of the confusion matrix that isn't empty."""

    row: int
    column: int
    documents: int
    share: float
    """Of the documents with that right label."""
    right: bool


@dataclass(frozen=True)
class Report:
    model_name: str
    model: LinearModel
    evaluation: Evaluation | None
    held_out: bool
    """Whether the scores come from fits that left each document out, and not from `model` itself."""
    notes: Sequence[str]

    def write(self, path: str) -> None:
        page = render("report.html", report=self, name=PurePath(self.model_name).name, charts=html_charts)
        with replacing(path, private=self._holds_mail()) as stream:
            stream.write(page)

    @property
    def is_table(self) -> bool:
        return isinstance(self.model.weights, TableWeights)

    def terms(self) -> dict[str, list[tuple[str, float]]]:
        """Each label's strongest terms or, for a table, its weights in the order of the columns."""
        weights, labels = self.model.weights, self.model.labels
        if not isinstance(weights, TableWeights):
            return strongest_terms(self.model, 20 if len(labels) == 2 else 10)
        return {
            label: list(zip(weights.names[:_COLUMNS_SHOWN], column, strict=False))
            for label, column in zip(labels[len(labels) == 2 :], weights.weights.T.tolist(), strict=True)
        }

    def confusions(self, evaluation: Evaluation) -> list[Confusion]:
        matrix = evaluation.confusion
        totals, known = matrix.sum(axis=1), len(self.model.labels)
        return [
            Confusion(row, at, int(matrix[row, at]), float(matrix[row, at] / totals[row]), row == at < known)
            for row, at in np.argwhere(matrix).tolist()
        ]

    def mistakes(self, evaluation: Evaluation) -> list[Mistake]:
        """The least probability for the right label first, and last those that have none."""
        judged = evaluation.judged
        chances = np.full(len(judged), np.inf)
        chances[judged] = evaluation.results.probabilities[judged, evaluation.answers[judged]]
        wrong = np.flatnonzero(evaluation.wrong)
        rows = wrong[np.argsort(chances[wrong], kind="stable")[:_MISTAKES_SHOWN]]
        mistakes = []
        for row, result in zip(rows.tolist(), evaluation.results.take(rows), strict=True):
            document = evaluation.documents.take([row])
            if isinstance(weights := self.model.weights, TableWeights):
                row_cells = document.rows[0] if document.rows else []
                names = document.header or [column.name for column in weights.columns]
                explanation, cells = None, list(zip(names[:_COLUMNS_SHOWN], row_cells, strict=False))
            else:
                explanation, cells = next(explain(self.model, document)), []
            mistakes.append(Mistake(result, evaluation.labels[evaluation.answers[row]], explanation, cells))
        return mistakes

    def _holds_mail(self) -> bool:
        scored = self.evaluation.documents.marks if self.evaluation else []
        return self.model.holds_mail or any(scored)
