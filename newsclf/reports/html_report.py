"""One self-contained page of scores, charts, strongest terms and worst mistakes."""

from collections.abc import Sequence
from datetime import date
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from newsclf.assessment import sentences
from newsclf.assessment.comparison import Comparison
from newsclf.assessment.evaluation import BaseEvaluation
from newsclf.core.document import Documents
from newsclf.core.outputs import REPORT
from newsclf.model.linear import LinearModel
from newsclf.reports import html_charts
from newsclf.reports.html import render

if TYPE_CHECKING:
    from newsclf.training.result import Training

_LABELS_SHOWN = 50


def write_training(path: str, training: "Training", model_name: str, inputs: Sequence[str]) -> None:
    """The scores come from fits that left each document out, and not from the model itself."""
    values = {"training": training, "inputs": inputs, "notes": training.notes, "warnings": training.warnings}
    _write(
        path,
        training.model,
        model_name,
        training.examples.documents,
        training.held_out,
        comparison=None,
        **values,
    )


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
    values = {"training": None, "inputs": inputs, "notes": notes, "warnings": sentences.warnings_of(found)}
    _write(path, model, model_name, evaluation.documents, evaluation, comparison=comparison, **values)


def _write(
    path: str, model: LinearModel, name: str, documents: Documents, scored: BaseEvaluation | None, **rest: Any
) -> None:
    shown = scored.most_mistaken(_LABELS_SHOWN) if scored else model.labels[:_LABELS_SHOWN]
    known = [label for label in shown if label in model.labels]
    most = 20 if len(known) < 4 else 10
    terms = model.scorer.strongest(model.labels[model.output.scored], known, most, documents)
    page = render(
        "report.html",
        model=model,
        name=PurePath(name).name,
        today=date.today(),
        documents=documents,
        evaluation=scored,
        labels_shown=shown,
        strongest=terms,
        cells_of=_cells,
        charts=html_charts,
        sentences=sentences,
        **rest,
    )
    with REPORT.writing(path, model.privacy | documents.privacy) as stream:
        stream.write(page)


def _cells(table: Documents, row: int) -> list[tuple[str, str]]:
    """Give a row's column names and values."""
    cells = table.rows[row]
    return list(zip(table.header or [f"x{place + 1}" for place in range(len(cells))], cells, strict=False))
