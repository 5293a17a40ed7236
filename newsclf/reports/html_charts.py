"""The points of the report's charts. The template draws them as SVG."""

from dataclasses import dataclass
from functools import singledispatch
from math import floor
from typing import NamedTuple

import numpy as np
from rich.cells import cell_len

from newsclf.assessment.confusion import LabelEvaluation
from newsclf.assessment.detection import BinaryEvaluation
from newsclf.assessment.evaluation import NO_ANSWER, Evaluation
from newsclf.core.wording import chance, counted, percent, visible
from newsclf.numeric.metrics import calibration_error, interval, reliability

_CURVE_POINTS = 600
_LETTER_WIDTH, _LINE_HEIGHT = 0.02, 0.045  # as shares of a chart
_LONGEST_NAME = 24


class Dot(NamedTuple):
    x: float
    y: float
    tip: str
    name: str = ""
    leftward: bool = False
    whisker: tuple[float, float] | None = None


@dataclass(frozen=True)
class Chart:
    """Both axes are shares, from `least` to 1."""

    dots: list[Dot]
    line: list[tuple[float, float]]
    caption: str = ""
    least: float = 0

    @property
    def ticks(self) -> list[float]:
        return [self.least + (1 - self.least) * step / 5 for step in range(6)]

    def along(self, share: float, start: float, stop: float) -> float:
        """Place a share on an axis that is drawn from `start` to `stop`."""
        return round(start + (stop - start) * max(share - self.least, 0) / (1 - self.least), 1)


class Cell(NamedTuple):
    documents: int
    share: float
    """Of the documents with that right label."""
    right: bool


@dataclass(frozen=True)
class Matrix:
    rows: dict[str, list[Cell]]
    """By right label."""
    answers: list[str]

    @property
    def upright(self) -> bool:
        """Whether the columns' names are too long to lie side by side on a phone."""
        return (
            sum(max(cell_len(answer), 4) for answer in self.answers) > 24
            and max(map(cell_len, self.answers)) > 3
        )

    @property
    def heads(self) -> list[str]:
        return [_shortened(answer) for answer in self.answers]

    @property
    def ems(self) -> float:
        """About how wide the counts are, in units of their font's size."""
        columns = zip(*self.rows.values(), strict=True)
        return round(sum(0.65 * max(2, len(str(max(column).documents))) + 0.5 for column in columns), 1)


def matrix(evaluation: LabelEvaluation, labels: list[str]) -> Matrix:
    """The confusion matrix of these labels."""
    known, counts = evaluation.model_labels, evaluation.confusion
    columns = {at: label for at, label in enumerate(known) if label in labels}
    columns |= {-1: NO_ANSWER} if counts[:, -1].any() else {}
    rows = {
        label: [Cell(int(own[at]), own[at] / max(own.sum(), 1), at == row) for at in columns]
        for row, (label, own) in enumerate(zip(evaluation.labels, counts, strict=True))
        if label in labels
    }
    return Matrix(rows, list(columns.values()))


def _shortened(name: str) -> str:
    """Long names often differ only at one end, so the middle goes."""
    name, half = visible(name), _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[:half]}…{name[-half:]}"


def calibration(evaluation: Evaluation) -> Chart:
    bins = reliability(*evaluation.claims)
    dots = [
        Dot(
            stated,
            actual,
            f"{counted(count, 'answer')}, said to be {percent(stated)} sure: {percent(actual)} right",
            whisker=interval(round(actual * count), count),
        )
        for count, stated, actual in zip(*(column.tolist() for column in bins), strict=True)
    ]
    return Chart(
        dots,
        [(dot.x, dot.y) for dot in dots],
        f"The average gap is {percent(calibration_error(*evaluation.claims))}.",
    )


@singledispatch
def precision_against_recall(evaluation: Evaluation) -> Chart:
    """Each label gets a dot."""
    dots = sorted(
        (
            Dot(
                score.recall,
                score.precision,
                f"{visible(label)}: precision {percent(score.precision)}, recall {percent(score.recall)}",
                _shortened(label),
            )
            for label, score in evaluation.label_scores.items()
            if score.precision is not None and score.recall is not None
        ),
        key=lambda dot: dot.x + dot.y,
    )
    lowest = min((min(dot.x, dot.y) for dot in dots), default=0)
    least = 0.9 if lowest >= 0.9 else min(floor(lowest * 4) / 4, 0.75)
    return Chart(
        _named_where_there_is_room(dots, least),
        [],
        "Each dot is a label. Point at one for its name and scores.",
        least,
    )


@precision_against_recall.register
def _curve(evaluation: BinaryEvaluation) -> Chart:
    """The label that is sought gets its curve over all thresholds."""
    labelled = evaluation.outcomes.judged
    scores, positive = evaluation.outcomes.scores[labelled], evaluation.positive
    if not positive.any() or not len(scores):
        return Chart([], [])
    order = np.argsort(-scores)
    cuts = np.flatnonzero(np.diff(scores[order], append=-np.inf))  # no threshold can part equal scores
    caught = positive[labelled][order].cumsum()[cuts]
    points = np.column_stack([caught / positive.sum(), caught / (cuts + 1)])
    # Thinned by distance along the curve, so that a rare label's bend keeps its detail.
    travelled = np.abs(np.diff(points, axis=0, prepend=points[:1])).sum(axis=1).cumsum()
    kept = np.unique(travelled.searchsorted(np.linspace(0, travelled[-1], _CURVE_POINTS)))
    at, dots = evaluation.in_use, []
    if at.precision is not None and at.recall is not None:
        tip = f"Precision {percent(at.precision)}, recall {percent(at.recall)}"
        dots = [
            Dot(at.recall, at.precision, tip, f"threshold {chance(at.threshold)}", leftward=at.recall > 0.35)
        ]
    return Chart(
        dots,
        [(recall, precision) for recall, precision in points[kept].tolist()],
        f"For {evaluation.labels[1]}, as the threshold falls.",
    )


def _named_where_there_is_room(dots: list[Dot], least: float) -> list[Dot]:
    """Put each name on a side of its dot where it covers nothing, or else leave it to the dot's tip."""
    letter, height = _LETTER_WIDTH * (1 - least), _LINE_HEIGHT * (1 - least)
    taken = [(dot.x, dot.x, dot.y) for dot in dots]
    placed = []
    for dot in dots:
        gap, reach = letter / 2, letter * (cell_len(dot.name) + 2)
        for start, stop in ((dot.x + gap, dot.x + reach), (dot.x - reach, dot.x - gap)):
            covers = (left < stop and right > start and abs(y - dot.y) < height for left, right, y in taken)
            if start >= least and stop <= 1 + 2 * letter and not any(covers):
                taken.append((start, stop, dot.y))
                placed.append(dot._replace(leftward=start < dot.x))
                break
        else:
            placed.append(dot._replace(name=""))
    return placed
