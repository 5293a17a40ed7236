"""Where flagging starts. A lost letter costs far more than a missed spam, so that is above nearly all ham."""

from dataclasses import dataclass, replace
from math import log

import numpy as np

from newsclf.core.arrays import Floats
from newsclf.model.thresholds import BinaryThresholds
from newsclf.numeric.logistic import probability
from newsclf.numeric.metrics import cut_for_budget

_ENOUGH_HAM = 1000
_TAIL = 0.75  # how much higher the highest ham scores, in log-odds, among e times as many

# Without a ceiling, one spam left in a small inbox would stop all flagging.
_CEILING = 0.995


@dataclass(frozen=True)
class Caution:
    share: float
    """Of held-out ham, how much may score above the line."""
    margin: float
    """Added to that, in log-odds. With few messages it grows, as they show less of what ham can score."""

    def raised(self, lines: BinaryThresholds, ham_scores: Floats, budget: float | None) -> BinaryThresholds:
        """Raise the lines over these held-out scores of ham. They are never lowered.

        By default the unsure band grows and the label stays the likelier one. A budget moves the threshold.
        """
        if not len(ham_scores):
            return lines
        if budget is not None:
            return lines.at(max(lines.threshold, probability(cut_for_budget(ham_scores, budget))))
        highest_spared = float(np.quantile(ham_scores, 1 - self.share, method="inverted_cdf"))
        margin = max(self.margin, _TAIL * log(_ENOUGH_HAM / len(ham_scores)))
        edge = min(probability(highest_spared + margin), _CEILING)
        return replace(lines, unsure_below=max(lines.unsure_below, edge))


FOR_ANYONE = Caution(0.001, 2.5)
"""Other people's mail scores higher than any that was held out."""

FOR_ITS_OWNER = Caution(0.002, 0.01)
"""The folds' fits have a quarter less to learn from, so the saved model flags under half as much as they."""
