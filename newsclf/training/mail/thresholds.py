"""Where flagging starts. A lost letter costs far more than a missed spam, so that is above nearly all ham."""

from dataclasses import dataclass, replace
from math import log
from typing import cast

import numpy as np

from newsclf.assessment.evaluation import BinaryEvaluation
from newsclf.assessment.temporal import TemporalHoldOut
from newsclf.core.arrays import Floats
from newsclf.model.thresholds import SURE, BinaryThresholds
from newsclf.numeric.logistic import probability
from newsclf.numeric.metrics import threshold_for_budget
from newsclf.training.folds import Folds
from newsclf.training.heldout import HeldOut

_ENOUGH_HAM = 1000
_TAIL = 0.75  # how much higher the highest ham scores, in log-odds, among e times as many

# Without a ceiling, one spam left in a small inbox would stop all flagging.
_CEILING = 0.995


@dataclass(frozen=True)
class Caution:
    share: float
    """Of held-out ham, how much may be flagged."""
    margin: float
    """Added to that score, in log-odds. With few messages it grows, as they show less of what ham can do."""

    def raised(self, usual: BinaryThresholds, ham_scores: Floats, budget: float | None) -> BinaryThresholds:
        """Raise the thresholds over these held-out scores of ham. They are never lowered.

        By default the unsure band grows and the label stays the likelier one. A budget moves the label too.
        """
        if not len(ham_scores):
            return usual
        if budget is not None:
            return usual.at(max(usual.threshold, probability(threshold_for_budget(ham_scores, budget))))
        highest_spared = float(np.quantile(ham_scores, 1 - self.share, method="inverted_cdf"))
        margin = max(self.margin, _TAIL * log(_ENOUGH_HAM / len(ham_scores)))
        flag_from = min(probability(highest_spared + margin), _CEILING)
        return replace(usual, unsure_below=max(usual.unsure_below, flag_from))


FOR_ANYONE = Caution(0.001, 2.5)
"""Other people's mail scores higher than any that was held out."""

FOR_ITS_OWNER = Caution(0.002, 0.01)
"""The folds' fits have a quarter less to learn from, so the saved model flags under half as much as they."""


def filter_thresholds(
    held_out: HeldOut, folds: Folds, budget: float | None
) -> tuple[BinaryThresholds, TemporalHoldOut | None]:
    """Give a spam filter's thresholds and, for dated mail, how the newest period fares under them."""
    examples, usual = held_out.examples, cast(BinaryThresholds, held_out.thresholds(budget))
    caution = FOR_ITS_OWNER if examples.is_one_mailbox else FOR_ANYONE
    if examples.is_one_mailbox:  # known headers are evidence enough, or gibberish would get spam through
        usual = replace(usual, plenty_of_phrases=BinaryThresholds().plenty_of_phrases)
    final = caution.raised(usual, held_out.among(examples.is_mail).negative_scores(), budget)
    newest = held_out.among(folds.is_newest)
    if not len(newest.negative_scores()):
        return final, None
    # The newest mail can lower the threshold that it is tried against, but never raise it to spare itself.
    unset = replace(usual, threshold=0.5 if budget is None else 0, unsure_below=SURE)
    older = caution.raised(
        unset, held_out.among(examples.is_mail & ~folds.is_newest).negative_scores(), budget
    )
    tried = cast(BinaryEvaluation, newest.under(min(older, final, key=lambda one: one.unsure_below), budget))
    return final, TemporalHoldOut(tried, len(examples) - len(folds.rows[-1]), final.unsure_below)
