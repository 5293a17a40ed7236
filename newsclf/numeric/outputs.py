"""What a row of scores means: one of two labels, one of many, or any number of tags.

Scores are documents × columns. Answers are each document's label by its place or, for tags, documents × tags.
"""

from abc import ABC, abstractmethod

import numpy as np

from newsclf.core.arrays import Answers, Flags, Floats
from newsclf.core.labels import Labels, Tags
from newsclf.numeric.logistic import row_sums, sigmoid, softmax


class Output(ABC):
    scored = slice(None)
    """The labels that have a column of scores."""

    @abstractmethod
    def probabilities(self, scores: Floats) -> Floats:
        """Give the probability that goes with each score."""

    @abstractmethod
    def log_partition(self, scores: Floats) -> Floats:
        """Give what makes each row's probabilities add up to 1, as a logarithm and without overflow."""

    @abstractmethod
    def jacobian_times(self, probabilities: Floats, moves: Floats) -> Floats:
        """Say how the probabilities change with small moves of the scores."""

    @abstractmethod
    def log_odds(self, scores: Floats, label: int) -> Floats:
        """One label against the rest. It orders documents even where their probabilities round to 0 or 1."""

    @abstractmethod
    def prior(self, shares: Floats) -> Floats:
        """Give the scores that go with each label's share of the documents."""

    def memberships(self, answers: Answers, labels: int) -> Flags:
        """Give documents × labels: whether the document has the label."""
        members: Flags = answers[:, None] == np.arange(labels)
        return members

    def targets(self, answers: Answers, labels: int) -> Floats:
        """Give the probabilities that a perfect model would."""
        return self.memberships(answers, labels)[:, self.scored].astype(np.float32)

    def smoothed(self, targets: Floats, doubt: float) -> Floats:
        """Label smoothing: move so much probability from the right label to the wrong ones."""
        return targets + doubt * (1 - 2 * targets)


class _Sigmoids(Output):
    """Each column is the log-odds of its own label."""

    def probabilities(self, scores: Floats) -> Floats:
        return sigmoid(scores)

    def log_partition(self, scores: Floats) -> Floats:
        each = np.log(np.exp(-np.abs(scores)) + 1)  # log1p takes six times as long
        each += np.maximum(scores, 0)
        return row_sums(each)

    def jacobian_times(self, probabilities: Floats, moves: Floats) -> Floats:
        return probabilities * (1 - probabilities) * moves

    def prior(self, shares: Floats) -> Floats:
        return np.log(shares / (1 - shares))[self.scored]


class Binary(_Sigmoids):
    """Two labels share one column: the log-odds of the second."""

    scored = slice(1, None)

    def log_odds(self, scores: Floats, label: int) -> Floats:
        return scores[:, 0] if label else -scores[:, 0]


class Multilabel(_Sigmoids):
    """A sigmoid for each tag."""

    def log_odds(self, scores: Floats, label: int) -> Floats:
        return scores[:, label]

    def memberships(self, answers: Answers, labels: int) -> Flags:
        return answers.astype(np.bool_, copy=False)


class Softmax(Output):
    """Three labels or more, with a logit each."""

    def probabilities(self, scores: Floats) -> Floats:
        return softmax(scores)

    def log_partition(self, scores: Floats) -> Floats:
        top = scores.max(axis=1, keepdims=True)
        behind = scores - top
        return np.asarray(top[:, 0] + np.log(row_sums(np.exp(behind, out=behind))))

    def jacobian_times(self, probabilities: Floats, moves: Floats) -> Floats:
        mean: Floats = np.einsum("ik,ik->i", probabilities, moves)
        return (moves - mean[:, None]) * probabilities

    def log_odds(self, scores: Floats, label: int) -> Floats:
        return scores[:, label] - self.log_partition(np.delete(scores, label, axis=1))

    def prior(self, shares: Floats) -> Floats:
        return np.asarray(np.log(shares / shares.max()))

    def smoothed(self, targets: Floats, doubt: float) -> Floats:
        to_each: float = doubt / (targets.shape[1] - 1)
        return targets * (1 - doubt) + (1 - targets) * to_each


BINARY, SOFTMAX, MULTILABEL = Binary(), Softmax(), Multilabel()


def output_for(labels: Labels) -> Output:
    return MULTILABEL if isinstance(labels, Tags) else BINARY if len(labels.names) == 2 else SOFTMAX
