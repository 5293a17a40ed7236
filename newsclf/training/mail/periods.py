"""Folds that are periods of time. Random ones share senders and threads, so they flatter a filter."""

import numpy as np
from numpy.typing import NDArray

from newsclf.core.arrays import Fingerprints, Flags, Integers
from newsclf.numeric.folds import split

PERIODS = 4
_FEWEST_DATES = 15


def periods(
    stamps: NDArray[np.str_], answers: Integers, contents: Fingerprints, copies: Fingerprints
) -> tuple[list[Integers], Flags]:
    """Give each fold's rows, the oldest first, and which rows were placed by their dates.

    Each label is cut by itself, as Junk is often emptied and the inbox not. Copies go with the oldest.
    """
    folds = split(answers, contents, copies, PERIODS)
    period = np.empty(len(answers), np.intp)
    for number, rows in enumerate(folds):
        period[rows] = number
    by_date = np.lexsort((answers, copies, stamps))
    _, firsts, groups = np.unique(copies[by_date], return_index=True, return_inverse=True)
    oldest_copy = np.empty_like(period)
    oldest_copy[by_date] = by_date[firsts[groups]]
    is_dated = np.zeros(len(answers), np.bool_)
    for label in (0, 1):
        own = by_date[np.sort(firsts)]
        own = own[(answers[own] == label) & (stamps[own] != "")]
        if len(np.unique(stamps[own])) >= _FEWEST_DATES:
            period[own], is_dated[own] = np.arange(len(own)) * PERIODS // len(own), True
    order = np.lexsort((contents, answers, copies))
    period = period[oldest_copy][order]
    return [order[period == number] for number in np.unique(period)], is_dated[oldest_copy]
