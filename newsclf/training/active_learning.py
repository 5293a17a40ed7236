"""Uncertainty sampling: which unlabelled documents a model would learn the most from."""

import numpy as np

from newsclf.core.arrays import Floats
from newsclf.model.linear import LinearModel
from newsclf.model.results import Results

_LEAN = 0.3


def priorities(model: LinearModel, results: Results) -> Floats:
    """Give each document a number: the lowest is the best to ask about. It depends on no other document.

    The closest calls teach the most. But a model that finds one label may set its boundary far out among the
    others, and then hears only "no". So the boundary moves toward whichever answer has been the rarer.
    """
    scores, positive = results.scores, model.thresholds.positive
    if positive is not None:
        found = sum(model.labels[positive] in one.label.splitlines() for one in model.corrections)
        scores = scores - _LEAN * np.log((len(model.corrections) - found + 1) / (found + 1))
    return model.thresholds.margins(scores)
