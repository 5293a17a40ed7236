"""The folds of cross-validation: by a hash of the content or, for a spam filter, by periods of time."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from newsclf.core.arrays import Flags, Hashes, Integers
from newsclf.training.examples import Examples

PERIODS = 4
_MIN_DATES = 15


class Folds(NamedTuple):
    rows: list[Integers]
    copies: Hashes
    """Equal for documents that are copies of one another, and so share a fold."""
    is_newest: Flags
    """Which examples are dated mail of the last period."""

    @classmethod
    def of(cls, examples: Examples, contents: Hashes, copies: Hashes, count: int | None = None) -> "Folds":
        is_newest = np.zeros(len(examples), np.bool_)
        if not examples.is_for_spam_filter:
            # Small data can afford more folds, and needs them: each fit is then more like the final one.
            count = count or (3 if len(examples) > 5000 else 5 if len(examples) > 500 else 10)
            return cls(split(examples.strata, contents, copies, count), copies, is_newest)
        dates = np.where(examples.is_mail, examples.documents.fields.get("date", ""), "")
        rows, is_dated = periods(dates, examples.answers, contents, copies)
        is_newest[rows[-1]] = is_dated[rows[-1]]
        return cls(rows, copies, is_newest)

    def without(self, fold: int | None) -> Integers:
        return np.concatenate([rows for number, rows in enumerate(self.rows) if number != fold])


def periods(
    stamps: NDArray[np.str_], answers: Integers, contents: Hashes, copies: Hashes
) -> tuple[list[Integers], Flags]:
    """Give each fold's rows, the oldest first, and which rows were placed by their dates.

    Random folds share senders and threads, so they flatter a filter. Each label is split by itself, as Junk
    is often emptied and the inbox not. Copies go with the oldest.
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
        if len(np.unique(stamps[own])) >= _MIN_DATES:
            period[own], is_dated[own] = np.arange(len(own)) * PERIODS // len(own), True
    order = np.lexsort((contents, answers, copies))
    period = period[oldest_copy][order]
    return [order[period == number] for number in np.unique(period)], is_dated[oldest_copy]


def split(answers: Integers, contents: Hashes, copies: Hashes, folds: int) -> list[Integers]:
    """Give each fold's rows. Every label is spread evenly, and copies stay together."""
    order = np.lexsort((contents, answers, copies))
    _, firsts, groups = np.unique(copies[order], return_index=True, return_inverse=True)
    turns = np.empty(len(firsts), np.intp)
    turns[np.argsort(answers[order][firsts], kind="stable")] = np.arange(len(firsts))
    return [order[turns[groups] % folds == fold] for fold in range(min(folds, len(firsts)))]
