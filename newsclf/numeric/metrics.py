"""Measures of how good answers and probabilities are."""

import numpy as np

from newsclf.core.arrays import Flags, Floats, Integers

_Z_95 = 1.959964
_BORROWED = 10  # documents


def share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None


def interval(part: float, whole: float) -> tuple[float, float] | None:
    """Wilson's 95% interval for a share, which stays honest near 0 and 1."""
    if not whole:
        return None
    centre = (part + _Z_95**2 / 2) / (whole + _Z_95**2)
    reach = _Z_95 * (part * (whole - part) / whole + _Z_95**2 / 4) ** 0.5 / (whole + _Z_95**2)
    return float(centre - reach) if part else 0.0, float(centre + reach) if part < whole else 1.0


def reliability(confidence: Floats, right: Flags, bins: int = 10) -> tuple[Integers, Floats, Floats]:
    """For each tenth of confidence that holds results: their number, mean confidence and share right."""
    which = np.minimum((confidence * bins).astype(np.intp), bins - 1)
    counts = np.bincount(which)
    filled = counts > 0
    counts = counts[filled]
    return counts, np.bincount(which, confidence)[filled] / counts, np.bincount(which, right)[filled] / counts


def calibration_error(confidence: Floats, right: Flags) -> float | None:
    """The expected calibration error: how far stated confidence is from the share right, on average."""
    counts, stated, actual = reliability(confidence, right)
    return share(float(counts @ np.abs(stated - actual)), len(right))


def area_under_curve(scores: Floats, positive: Flags) -> float | None:
    """The chance that a positive scores above a negative, with ties as half."""
    negatives, positives = np.sort(scores[~positive]), scores[positive]
    below = negatives.searchsorted(positives, "left").sum() + negatives.searchsorted(positives, "right").sum()
    return share(below / 2, len(negatives) * len(positives))


def threshold_for_budget(negative_scores: Floats, budget: float) -> float:
    """Give the lowest score to flag from, so that the false alarms' whole `interval` is within the budget.

    So fewer of these negatives may pass than the budget allows. If they are few, none does.
    """
    expected = budget * len(negative_scores)
    allowed = max(int(expected - _Z_95 * (expected * (1 - budget)) ** 0.5), 0)
    return float(np.sort(negative_scores)[::-1][allowed]) + 1e-6


def thresholds_for_f1(probabilities: Floats, right: Flags) -> Floats:
    """For calibrated probabilities, a tag's best threshold is half the F1 that it gives (Lipton et al. 2014).

    That asks only for each tag's F1, which a rare tag borrows in part from the others.
    A very low F1 more often shows too few examples than a hard tag, so it lowers the threshold no further.
    """
    thresholds = np.full(right.shape[1], 0.35)
    for _ in range(3):
        given = probabilities >= thresholds
        twice_right, both = 2 * (given & right).sum(axis=0), given.sum(axis=0) + right.sum(axis=0)
        usual = np.mean(twice_right / np.maximum(both, 1))
        thresholds = np.clip((twice_right + _BORROWED * usual) / (both + _BORROWED) / 2, 0.2, 0.5)
    return thresholds
