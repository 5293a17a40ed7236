"""The points of the report's charts. The template draws them as SVG."""

from dataclasses import dataclass
from math import floor
from typing import NamedTuple

import numpy as np

from newsclf.assessment.evaluation import Evaluation
from newsclf.core.wording import counted, percent
from newsclf.model.thresholds import NO_LABEL
from newsclf.numeric.metrics import interval, reliability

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
    least: float = 0

    @property
    def ticks(self) -> list[float]:
        return [self.least + (1 - self.least) * step / 5 for step in range(6)]

    def along(self, share: float, start: float, stop: float) -> float:
        """Place a share on an axis that is drawn from `start` to `stop`."""
        return round(start + (stop - start) * max(share - self.least, 0) / (1 - self.least), 1)


def precision_against_recall(evaluation: Evaluation) -> Chart:
    """Two labels get the curve over all thresholds. More get a dot each."""
    return _curve(evaluation) if len(evaluation.results.labels) == 2 else _label_dots(evaluation)


def calibration(evaluation: Evaluation) -> Chart:
    judged = evaluation.judged
    bins = reliability(evaluation.results.confidence[judged], ~evaluation.wrong[judged])
    dots = [
        Dot(
            stated,
            actual,
            f"{counted(count, 'answer')}, said to be {percent(stated)} sure: {percent(actual)} right",
            whisker=interval(round(actual * count), count),
        )
        for count, stated, actual in zip(*(column.tolist() for column in bins), strict=True)
    ]
    return Chart(dots, [(dot.x, dot.y) for dot in dots])


def _curve(evaluation: Evaluation) -> Chart:
    labelled = evaluation.results.choices != NO_LABEL
    scores, positive = evaluation.results.scores[labelled, 0], evaluation.answers == 1
    if not positive.any() or not len(scores):
        return Chart([], [])
    order = np.argsort(-scores)
    cuts = np.flatnonzero(np.diff(scores[order], append=-np.inf))  # no threshold can part equal scores
    caught = positive[labelled][order].cumsum()[cuts]
    points = np.column_stack([caught / positive.sum(), caught / (cuts + 1)])
    # Thinned by distance along the curve, so that a rare label's bend keeps its detail.
    travelled = np.abs(np.diff(points, axis=0, prepend=points[:1])).sum(axis=1).cumsum()
    kept = np.unique(travelled.searchsorted(np.linspace(0, travelled[-1], _CURVE_POINTS)))
    at, dots = evaluation.at(evaluation.threshold), []
    if at.precision is not None and at.recall is not None:
        tip = f"Precision {percent(at.precision)}, recall {percent(at.recall)}"
        dots = [Dot(at.recall, at.precision, tip, f"threshold {at.threshold:.6g}", leftward=at.recall > 0.35)]
    return Chart(dots, [(recall, precision) for recall, precision in points[kept].tolist()])


def _label_dots(evaluation: Evaluation) -> Chart:
    dots = sorted(
        (
            Dot(
                score.recall,
                score.precision,
                f"{label}: precision {percent(score.precision)}, recall {percent(score.recall)}",
                label if len(label) <= _LONGEST_NAME else f"{label[:_LONGEST_NAME]}…",
            )
            for label, score in evaluation.label_scores.items()
            if score.precision is not None and score.recall is not None
        ),
        key=lambda dot: dot.x + dot.y,
    )
    lowest = min((min(dot.x, dot.y) for dot in dots), default=0)
    least = 0.9 if lowest >= 0.9 else min(floor(lowest * 4) / 4, 0.75)
    return Chart(_named_where_there_is_room(dots, least), [], least)


def _named_where_there_is_room(dots: list[Dot], least: float) -> list[Dot]:
    """Put each name on a side of its dot where it covers nothing, or else leave it to the dot's tip."""
    letter, height = _LETTER_WIDTH * (1 - least), _LINE_HEIGHT * (1 - least)
    taken = [(dot.x, dot.x, dot.y) for dot in dots]
    placed = []
    for dot in dots:
        gap, reach = letter / 2, letter * (len(dot.name) + 2)
        for start, stop in ((dot.x + gap, dot.x + reach), (dot.x - reach, dot.x - gap)):
            covers = (left < stop and right > start and abs(y - dot.y) < height for left, right, y in taken)
            if start >= least and stop <= 1 + 2 * letter and not any(covers):
                taken.append((start, stop, dot.y))
                placed.append(dot._replace(leftward=start < dot.x))
                break
        else:
            placed.append(dot._replace(name=""))
    return placed
