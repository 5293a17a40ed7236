"""Self-training: gives unlabelled documents pseudo-labels from their embeddings, and fits those.

The documents nearest to a topic's words are taken to be of it. A fit to the surer of them then guesses
better, as it learns how these documents speak of the topic.
"""

from abc import ABC, abstractmethod

import numpy as np

from newsclf.core.arrays import Flags, Floats, Integers
from newsclf.numeric.ascent import Ascent, Solution
from newsclf.numeric.likelihood import Likelihood, Matrix
from newsclf.numeric.logistic import sigmoid
from newsclf.numeric.newton import newton
from newsclf.numeric.outputs import BINARY, SOFTMAX

_ANCHOR = 0.3
_ROUND_PENALTY, _LAST_PENALTY = 0.003, 0.002
_SMOOTHING = 0.1
_WEIGHT_OF_WORDS = 3  # in documents
_MIXTURE_STEPS = 60
_BIAS_COLUMN = 0.2  # near the other columns in size, which keeps the ascent well conditioned
_DRIFTED = 0.5  # the cosine between a topic's words and the centroid of its documents
_WEIGHT_OF_RIVAL, _MARGIN, _COSINE_OF_OTHER = 0.8, 0.03, 0.1
_MOST_DOUBT, _DOUBTFUL_COSINES = 0.7, 0.05


class SelfTraining(ABC):
    """Scores are documents × topics. With one topic, answer 0 is "other" and 1 is the topic."""

    rounds = 8

    def __init__(self, topics: int) -> None:
        self.labels = max(topics, 2)
        self.output = BINARY if self.labels == 2 else SOFTMAX
        self._own_answers = np.arange(self.labels)[-topics:]

    @abstractmethod
    def answers(self, scores: Floats) -> Integers: ...

    @abstractmethod
    def surer(self, scores: Floats) -> tuple[Integers, Integers]:
        """Give the rows that are safest to learn from, and their answers."""

    def pseudo_labels(self, directions: Floats, topics: Floats) -> Integers:
        scores = first = _standardised(directions @ topics.T, axis=0)
        for _ in range(self.rounds):
            rows, answers = self.surer(scores)
            shares = 1 / np.bincount(answers).take(answers) / self.labels
            targets = self.output.targets(answers, self.labels)
            weights = self._fit(directions[rows], targets, shares, _ROUND_PENALTY).weights[:-1]
            scores = _standardised(self._by_topic(directions @ weights), axis=None) + _ANCHOR * first
        return self.answers(scores)

    def fit(self, embeddings: Floats, topics: Floats, near: float, rivals: Floats | None) -> Solution:
        """Give weights for the embeddings of documents, from those of each topic's words.

        `near` is the cosine from which documents are trusted to be of a topic. If one topic is added to a
        model, `rivals` has a vector for each document's present label, or zeros for `other`.
        """
        directions = unit(unit(embeddings) - unit(embeddings).mean(axis=0))
        pseudo_labels = self.pseudo_labels(directions, topics)
        if rivals is not None:
            pseudo_labels *= _beats(rivals, directions, topics[0], pseudo_labels)
        targets = self.output.targets(np.append(pseudo_labels, self._own_answers), self.labels)
        targets = self.output.smoothed(targets, _SMOOTHING)
        rows = np.flatnonzero(np.isin(pseudo_labels, self._own_answers))
        targets[rows] += _doubts(embeddings[rows], topics, near) * (1 / self.labels - targets[rows])

        # What all the documents share grows with their length, so it must count for nothing.
        shared = unit(embeddings.mean(axis=0))
        spread = float(np.median(np.linalg.norm(embeddings - embeddings.mean(axis=0), axis=1))) or 1.0
        # The words themselves are examples too, which matters where documents are few.
        examples = np.concatenate([embeddings / spread, topics])
        examples -= np.outer(examples @ shared, shared)
        counts = np.append(np.ones(len(embeddings)), np.full(len(topics), _WEIGHT_OF_WORDS))
        solution = self._fit(examples, targets, counts / counts.sum(), _LAST_PENALTY / self.labels)
        solution.weights[:-1] /= spread
        if self.output is BINARY:  # or the penalty would starve the rarer label
            solution.weights[-1] = -np.quantile(embeddings @ solution.weights[:-1], 1 - pseudo_labels.mean())
        return solution

    def _by_topic(self, scores: Floats) -> Floats:
        return (np.hstack([-scores, scores]) if self.output is BINARY else scores)[:, self._own_answers]

    def _fit(self, examples: Floats, targets: Floats, shares: Floats, penalty: float) -> Solution:
        features = Matrix(examples.astype(np.float32), _BIAS_COLUMN)
        likelihood = Likelihood(features, targets, self.output, penalty, 0, shares.astype(np.float32))
        solution = newton(likelihood, Ascent(tolerance=0.01))
        solution.weights[-1] *= _BIAS_COLUMN
        return solution


class OneTopic(SelfTraining):
    rounds = 4  # With no rival, more may drift to another topic.

    def answers(self, scores: Floats) -> Integers:
        """Nobody says how common the topic is. So fit a mixture of two Gaussians to the scores, by EM."""
        own = scores[:, 0].astype(float)
        inside = (own >= np.quantile(own, 0.6)) * 0.998 + 0.001
        for _ in range(_MIXTURE_STEPS):
            high, low = np.average(own, weights=inside), np.average(own, weights=1 - inside)
            variance = np.mean(inside * (own - high) ** 2 + (1 - inside) * (own - low) ** 2) + 1e-6
            odds = (high - low) * (own - (high + low) / 2) / variance + np.log(
                inside.sum() / (1 - inside).sum()
            )
            inside = sigmoid(odds).clip(1e-9, 1 - 1e-9)
        return np.asarray(inside > 0.5, np.intp)

    def surer(self, scores: Floats) -> tuple[Integers, Integers]:
        """The clearest third of the topic's documents, and the others but for those near the boundary."""
        order, found = np.argsort(-scores[:, 0], kind="stable"), self.answers(scores).mean()
        shares = max(0.3 * found, 0.01), np.clip(1 - 2 * found, min(0.5, 0.8 * (1 - found)), 0.8)
        inside, outside = (max(int(share * len(order)), 1) for share in shares)
        return np.append(order[:inside], order[-outside:]), np.repeat([1, 0], [inside, outside])


class SeveralTopics(SelfTraining):
    def answers(self, scores: Floats) -> Integers:
        return np.asarray(scores.argmax(axis=1))

    def surer(self, scores: Floats) -> tuple[Integers, Integers]:
        """The surer half of each topic's documents and, so that none dies out, at least its nearest."""
        answers, leads = self.answers(scores), np.diff(np.sort(scores)[:, -2:])[:, 0]
        order = np.argsort(-leads, kind="stable")
        halves = [
            own[: len(own) // 2 + 1] if len(own := order[answers[order] == topic]) else [column.argmax()]
            for topic, column in enumerate(scores.T)
        ]
        return np.concatenate(halves), np.arange(self.labels).repeat(list(map(len, halves)))


class TopicsAndOther(SeveralTopics):
    """Answer 0 is "other"."""

    def __init__(self, topics: int) -> None:
        super().__init__(topics + 1)
        self._own_answers = self._own_answers[1:]

    def pseudo_labels(self, directions: Floats, topics: Floats) -> Integers:
        """A document keeps its nearest topic only if that, sought alone, would find it."""
        nearest = SeveralTopics(len(topics)).pseudo_labels(directions, topics)
        answers = np.zeros_like(nearest)
        for place, topic in enumerate(topics):
            found = OneTopic(1).pseudo_labels(directions, topic[None]) * (nearest == place)
            if (centroid := unit(found @ directions)) @ topic < _DRIFTED:  # so seek it again, from there
                found = OneTopic(1).pseudo_labels(directions, unit(topic + centroid)[None])
            answers += (place + 1) * found * (nearest == place)
        return answers


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9))


def _beats(rivals: Floats, directions: Floats, topic: Floats, found: Integers) -> Flags:
    """A rare topic drifts to documents that are nearer their own labels. The more so, the higher the bar."""
    cosines = _WEIGHT_OF_RIVAL * (directions * rivals).sum(axis=1) + _MARGIN
    leads = directions @ topic - np.where(rivals.any(axis=1), cosines, _COSINE_OF_OTHER)
    return np.asarray(leads > -(leads @ found) / max(found.sum(), 1))


def _doubts(embeddings: Floats, topics: Floats, near: float) -> Floats:
    """Some topic is always the nearest. Where most documents are far from all, trust only the near ones."""
    cosines = (unit(embeddings) @ topics.T).max(axis=1, keepdims=True)
    nearness = np.maximum(cosines / 2, np.median(cosines) if len(cosines) else 0)
    return np.asarray(np.interp(nearness, (near - _DOUBTFUL_COSINES, near), (_MOST_DOUBT, 0)))


def _standardised(scores: Floats, axis: int | None) -> Floats:
    centred = scores - scores.mean(axis=0)
    return np.asarray(centred / (centred.std(axis=axis) + 1e-9))
