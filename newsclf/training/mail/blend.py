"""The weights of one mailbox's filter: mostly naive Bayes', and mostly on what a sender finds hard to change.

A logistic fit stops learning once it has told its documents apart, often by a few senders and lists. Bayes
gives every term its due, so it misses half as much when next month's mail comes from elsewhere.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from newsclf.core.arrays import Flags, Floats
from newsclf.numeric.calibration import Calibration
from newsclf.terms.ngrams import is_mark
from newsclf.terms.vocabulary import Vocabulary
from newsclf.training.text.design import Block
from newsclf.training.text.features import TextFeatures, UnitRows
from newsclf.training.text.fitting import Objective, Opinions
from newsclf.training.text.scaling import Statistics

# All were chosen on older mail, fitted to one period and tried on another.
_LOGISTIC_SHARE, _BAYES_SHARE = 0.16, 0.027
_MARK_SCALE = 3.0

# How far Bayes trusts each kind of term. Anyone can append innocent words, so those count least. A route, a
# page or its links give dozens of marks that all say the same.
_SPAM_WORD, _HAM_WORD, _MARK = 0.3, 0.15, 3.0
_TRUST_BY_KIND = {"shape": 5.0} | dict.fromkeys(["relay", "net", "via", "origin", "tag", "link"], 1.0)


@dataclass(frozen=True)
class MailboxObjective(Objective):
    vocabulary: Vocabulary

    usual = Calibration(np.eye(2)[0])
    _roughest = 0.05  # as the logistic fit is the lesser part

    def fit(self, blocks: list[Block]) -> Opinions:
        counted = Statistics.of(self.design, blocks)
        weighed, (is_marked, trust) = counted.weighed, self._kinds
        scale, lengths = counted.scaled(np.where(is_marked, _MARK_SCALE * weighed, weighed), blocks[0])
        features = TextFeatures(UnitRows(blocks, counted.layout, lengths), scale)
        solution = self._ascend(features, counted, counted.prior)

        trust = np.where(is_marked, trust, np.where(counted.common_ratios[:, 0] > 0, _SPAM_WORD, _HAM_WORD))
        bayes = counted.bayes((weighed * trust * counted.idf / counted.idf.max()).astype(np.float32))
        weights = _LOGISTIC_SHARE * solution.weights + _BAYES_SHARE * bayes
        return Opinions(solution, [weights], counted.layout, lengths)

    @cached_property
    def _kinds(self) -> tuple[Flags, Floats]:
        """Which terms hold a mark, and the trust in each if it does."""
        words, pairs = self.vocabulary.words, self.vocabulary.pairs
        marks = np.array(list(map(is_mark, words)))
        trust = np.array([_TRUST_BY_KIND.get(word.partition(":")[0], _MARK) for word in words])
        of_pairs = trust[pairs].min(axis=1, initial=_MARK)
        return np.append(marks, marks[pairs].any(axis=1)), np.append(trust, of_pairs)
