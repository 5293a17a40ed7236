"""Temperature scaling, with a temperature that rises with the winner's lead.

A softmax alone is too sure of clear cases, and too shy of the rest.
"""

from itertools import product

import numpy as np

from newsclf.core.arrays import Floats, Integers
from newsclf.numeric.logistic import row_sums

_GAINS = (1, 1.1, 1.25, 1.4, 1.6, 1.8, 2.1, 2.4, 2.8, 3.3)
_DAMPINGS = (0, 0.025, 0.05, 0.1, 0.2, 0.3)
_MIN, _ENOUGH = 500, 4000  # documents


def tempered(scores: Floats, gain: float, damping: float) -> Floats:
    """Scale each row, the less the further its winner stands out. The labels keep their order."""
    centred = scores - scores.mean(axis=1, keepdims=True)
    centred *= _factors(centred.max(axis=1, keepdims=True), gain, damping)
    return np.asarray(centred)


def factors_of(scores: Floats, gain: float, damping: float) -> Floats:
    """Say what each row of tempered scores was scaled by."""
    return np.asarray(gain - damping * scores.max(axis=1, keepdims=True))


def fit_tempering(scores: Floats, answers: Integers) -> tuple[float, float]:
    """Give the gain and damping under which these held-out answers are likeliest."""
    if len(answers) < _MIN:
        return 1, 0
    scores, answers = scores[:_ENOUGH].astype(np.float32), answers[:_ENOUGH]
    behind = scores - scores.max(axis=1, keepdims=True)
    leads, own = -behind.mean(axis=1), behind[np.arange(len(answers)), answers]

    def likelihood(choice: tuple[float, float]) -> float:
        factors = _factors(leads, *choice)
        return float(factors @ own - np.log(row_sums(np.exp(factors[:, None] * behind))).sum())

    return max(product(_GAINS, _DAMPINGS), key=likelihood)


def _factors(leads: Floats, gain: float, damping: float) -> Floats:
    return gain / (1 + damping * leads)
