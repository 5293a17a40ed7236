"""The points of the report's charts. The template draws them as SVG."""

from itertools import product
from math import floor
from typing import NamedTuple

import numpy as np
from rich.cells import cell_len

from newsclf.assessment.evaluation import NO_ANSWER, BaseEvaluation, BinaryEvaluation, LabelEvaluation
from newsclf.core.wording import chance, counted, percent, visible
from newsclf.numeric.metrics import calibration_error, interval, reliability
from newsclf.reports.names import shortened

_CURVE_POINTS = 600
_LETTER_WIDTH, _LINE_HEIGHT = 0.02, 0.045  # as shares of a chart
_LONGEST_NAME = 24
_ALWAYS_NAMED = 10


class Dot(NamedTuple):
    x: float
    y: float
    tip: str
    name: str = ""
    name_at: tuple[float, float] | None = None
    leftward: bool = False
    """Whether the name ends at that point, or starts there."""
    never_given: bool = False
    whisker: tuple[float, float] | None = None


class Chart(NamedTuple):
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


class ConfusionTable(NamedTuple):
    rows: dict[str, list[Cell]]
    """By right label."""
    heads: dict[str, str]
    """Each answer, and its short form."""
    upright: bool
    """Whether the heads are too long to lie side by side on a phone."""
    ems: float
    """About how wide the counts are, in units of their font's size."""


def confusion_table(evaluation: LabelEvaluation, labels: list[str]) -> ConfusionTable:
    known, counts = evaluation.model_labels, evaluation.confusion
    columns = {at: label for at, label in enumerate(known) if label in labels}
    columns |= {-1: NO_ANSWER} if counts[:, -1].any() else {}
    rows = {
        label: [Cell(int(own[at]), own[at] / max(own.sum(), 1), at == row) for at in columns]
        for row, (label, own) in enumerate(zip(evaluation.labels, counts, strict=True))
        if label in labels
    }
    widths = list(map(cell_len, columns.values()))
    upright = sum(max(width, 4) for width in widths) > 24 and max(widths) > 3
    digits = [len(str(max(column).documents)) for column in zip(*rows.values(), strict=True)]
    ems = round(sum(0.65 * max(2, count) + 0.5 for count in digits), 1)
    return ConfusionTable(rows, shortened(columns.values(), _LONGEST_NAME), upright, ems)


def calibration(evaluation: BaseEvaluation) -> Chart:
    counts, stated, actual = (column.tolist() for column in reliability(*evaluation.forecasts))
    dots = []
    for count, x, y in zip(counts, stated, actual, strict=True):
        tip = f"{counted(count, 'answer')}, said to be {percent(x)} sure: {percent(y)} right"
        dots.append(Dot(x, y, tip, whisker=interval(round(y * count), count)))
    caption = f"The average gap is {percent(calibration_error(*evaluation.forecasts))}."
    return Chart(dots, list(zip(stated, actual, strict=True)), caption)


def precision_against_recall(evaluation: BaseEvaluation) -> Chart:
    """Each label that some document has or is given gets a dot, the weakest first."""
    if isinstance(evaluation, BinaryEvaluation):
        return _curve(evaluation)
    names = shortened(evaluation.labels, _LONGEST_NAME)
    dots = [
        Dot(
            score.recall or 0,
            score.precision or 0,
            f"{visible(label)}: precision {percent(score.precision)}, recall {percent(score.recall)}",
            names[label],
            never_given=score.precision is None,
        )
        for label in evaluation.weakest
        if (score := evaluation.label_scores[label]).f1 is not None
    ]
    lowest = min((min(dot.x, dot.y) for dot in dots), default=0)
    least = 0.9 if lowest >= 0.9 else min(floor(lowest * 4) / 4, 0.75)
    return Chart(_with_names_placed(dots, least), [], "Each dot is a label.", least)


def _curve(evaluation: BinaryEvaluation) -> Chart:
    """The label that is sought gets its curve over all thresholds."""
    judged = evaluation.outcomes.judged
    scores, positive = evaluation.outcomes.scores[judged], evaluation.positive
    if not positive.any() or not len(scores):
        return Chart([], [])
    order = np.argsort(-scores)
    steps = np.flatnonzero(np.diff(scores[order], append=-np.inf))  # no threshold can part equal scores
    caught = positive[judged][order].cumsum()[steps]
    points = np.column_stack([caught / positive.sum(), caught / (steps + 1)])
    # Thinned by distance along the curve, so that a rare label's bend keeps its detail.
    travelled = np.abs(np.diff(points, axis=0, prepend=points[:1])).sum(axis=1).cumsum()
    kept = np.unique(travelled.searchsorted(np.linspace(0, travelled[-1], _CURVE_POINTS)))
    at, dots = evaluation.in_use, []
    if at.precision is not None and at.recall is not None:
        tip = f"Precision {percent(at.precision)}, recall {percent(at.recall)}"
        name, leftward = f"threshold {chance(at.threshold)}", at.recall > 0.35
        beside = at.recall + (-0.03 if leftward else 0.03), at.precision - _LINE_HEIGHT
        dots = [Dot(at.recall, at.precision, tip, name, beside, leftward)]
    line = [(recall, precision) for recall, precision in points[kept].tolist()]
    return Chart(dots, line, f"For {evaluation.labels[1]}, as the threshold falls.")


def _with_names_placed(dots: list[Dot], least: float) -> list[Dot]:
    """Put each name where it covers nothing: beside its dot, or for the weakest as far off as it takes."""
    letter, height = _LETTER_WIDTH * (1 - least), _LINE_HEIGHT * (1 - least)
    taken = [(dot.x - letter / 2, dot.x + letter / 2, dot.y) for dot in dots]
    placed = []
    for rank, dot in enumerate(dots):
        width, name_at = letter * (max(cell_len(dot.name), len(dot.name)) + 1), None
        shifts = range(-40, 41) if rank < _ALWAYS_NAMED else range(-2, 3)
        for shift, side in product(sorted(shifts, key=abs), (1, -1)):
            x, y = dot.x + side * 1.5 * letter, dot.y + shift * height * 0.51  # just over half a line
            x = min(x, 1 + 2 * letter - width) if side > 0 else max(x, least + width)  # within the chart
            start, stop = sorted([x, x + side * width])
            covers = (left < stop and right > start and abs(at - y) < height for left, right, at in taken)
            if least <= y <= 1 and not any(covers):
                taken.append((start, stop, y))
                name_at = x, y
                break
        placed.append(dot._replace(name_at=name_at, leftward=side < 0))
    return placed
