"""Where flagging starts. A lost letter costs far more than a missed spam, so that is above nearly all ham."""

from dataclasses import replace

import numpy as np

from newsclf.core.arrays import Floats
from newsclf.model.thresholds import BinaryThresholds
from newsclf.numeric.logistic import probability
from newsclf.numeric.metrics import cut_for_budget

FLAGGED_HAM = 0.001
"""The share of held-out ham that may score high enough to be flagged."""

# In log-odds. Next month's mail has senders that no held-out message had, and they score higher.
_MARGIN = 2.5

# Without a ceiling, one spam left in a small inbox would stop all flagging.
_CEILING = 0.995


def cautious(verdict: BinaryThresholds, ham_scores: Floats, budget: float | None) -> BinaryThresholds:
    """Raise the lines over these held-out scores of ham. They are never lowered.

    By default the unsure band grows and the label stays the likelier one. A budget moves the threshold.
    """
    if not len(ham_scores):
        return verdict
    if budget is not None:
        return verdict.at(max(verdict.threshold, probability(cut_for_budget(ham_scores, budget))))
    highest_spared = np.quantile(ham_scores, 1 - FLAGGED_HAM, method="inverted_cdf")
    edge = min(probability(float(highest_spared) + _MARGIN), _CEILING)
    return replace(verdict, unsure_below=max(verdict.unsure_below, edge))
