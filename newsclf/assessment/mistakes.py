"""Picks the mistakes that are most worth a look."""

from typing import NamedTuple

import numpy as np

from newsclf.assessment.evaluation import Evaluation
from newsclf.core.arrays import Flags
from newsclf.model.thresholds import NO_LABEL


class Mistakes(NamedTuple):
    """Those of one kind."""

    title: str
    rows: list[int]
    """The worst of them, the most confident first."""
    total: int


def worst_mistakes(evaluation: Evaluation, most: int) -> list[Mistakes]:
    """Each kind gets an equal share of the room, and what one leaves goes to the others."""
    results = evaluation.results
    kinds = {"Wrong answers": evaluation.wrong}
    confidence = results.confidence
    if detection := evaluation.detection:
        false_alarms, missed = (
            detection.flagged & ~detection.positive,
            detection.positive & ~detection.flagged,
        )
        unanswered_or_strange = evaluation.wrong & ~evaluation.judged & ~false_alarms & ~missed
        kinds = {"False alarms": false_alarms, "Missed": missed, "Other mistakes": unanswered_or_strange}
        confidence = np.where(detection.flagged, 1, -1) * results.scores[:, 0]
    order = np.argsort(np.where(results.choices == NO_LABEL, np.inf, -confidence), kind="stable")

    def ranked(chosen: Flags) -> list[int]:
        return list(order[chosen[order]].tolist())

    rows = {title: ranked(chosen) for title, chosen in kinds.items() if chosen.any()}
    each = max(n for n in range(most + 1) if sum(min(n, len(own)) for own in rows.values()) <= most)
    return [Mistakes(title, own[:each], len(own)) for title, own in rows.items()]
