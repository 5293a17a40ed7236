"""Self-training: gives unlabelled documents pseudo-labels from their embeddings, and fits those.

The documents nearest to a topic's words are taken to be of it. A fit to the surer of them then guesses
better, as it learns how these documents speak of the topic.
"""

from collections.abc import Callable

import numpy as np

from newsclf.core.arrays import Flags, Floats, Integers
from newsclf.numeric.ascent import Ascent, Solution
from newsclf.numeric.likelihood import Likelihood, Matrix
from newsclf.numeric.logistic import sigmoid
from newsclf.numeric.newton import newton
from newsclf.numeric.outputs import BINARY, SOFTMAX

_ROUNDS, _ROUNDS_OF_ONE = 8, 4
_ANCHOR = 0.3
_ROUND_PENALTY, _LAST_PENALTY = 0.003, 0.002
_SMOOTHING = 0.1
_WEIGHT_OF_WORDS = 3  # in documents
_MIXTURE_STEPS = 60
_BIAS_COLUMN = 0.2  # near the other columns in size, which keeps the ascent well conditioned
_LEAST_AGREEMENT, _ALIKE = 0.3, 0.4
_WEIGHT_OF_RIVAL, _MARGIN, _COSINE_OF_OTHER = 0.8, 0.03, 0.1
_MOST_DOUBT, _DOUBTFUL_COSINES = 0.7, 0.05


def fit(embeddings: Floats, topics: Floats, has_rest: bool, near: float, rivals: Floats | None) -> Solution:
    """Give weights for the embeddings of documents, from those of each topic's words.

    With `has_rest`, answer 0 is `other`. `near` is the cosine from which documents are trusted to be of a
    topic. If one topic is added to a model, `rivals` has a vector for each document's present label.
    """
    directions, labels = unit(unit(embeddings) - unit(embeddings).mean(axis=0)), len(topics) + has_rest
    method = _one_topic if len(topics) == 1 else _topics_and_other if has_rest else _several_topics
    answers, output = method(directions, topics), BINARY if labels == 2 else SOFTMAX
    if rivals is not None:
        answers *= _beats(rivals, directions, topics[0], answers)
    targets = output.smoothed(output.targets(np.append(answers, range(has_rest, labels)), labels), _SMOOTHING)
    rows = np.flatnonzero(answers >= has_rest)
    targets[rows] += _doubts(embeddings[rows], topics, near) * (1 / labels - targets[rows])

    # What all the documents share grows with their length, so it must count for nothing.
    shared = unit(embeddings.mean(axis=0))
    spread = float(np.median(np.linalg.norm(embeddings - embeddings.mean(axis=0), axis=1))) or 1.0
    # The words themselves are examples too, which matters where documents are few.
    examples = np.concatenate([embeddings / spread, topics])
    examples -= np.outer(examples @ shared, shared)
    counts = np.append(np.ones(len(embeddings)), np.full(len(topics), _WEIGHT_OF_WORDS))
    solution = _regression(examples, targets, counts / counts.sum(), _LAST_PENALTY / labels)
    solution.weights[:-1] /= spread
    if output is BINARY:  # or the penalty would starve the rarer label
        solution.weights[-1] = -np.quantile(embeddings @ solution.weights[:-1], 1 - answers.mean())
    return solution


def _one_topic(directions: Floats, topics: Floats) -> Integers:
    def surer(scores: Floats) -> list[Integers]:
        """The others but for those near the boundary, and the clearest third of the topic's documents."""
        order, found = np.argsort(-scores[:, 0], kind="stable"), _upper_cluster(scores).mean()
        shares = max(0.3 * found, 0.01), np.clip(1 - 2 * found, min(0.5, 0.8 * (1 - found)), 0.8)
        inside, outside = (max(int(share * len(order)), 1) for share in shares)
        return [order[-outside:], order[:inside]]

    return _upper_cluster(_self_trained(directions, topics, surer, _ROUNDS_OF_ONE))


def _several_topics(directions: Floats, topics: Floats) -> Integers:
    def surer(scores: Floats) -> list[Integers]:
        """The surer half of each topic's documents and, so that none dies out, at least its nearest."""
        order = np.argsort(-np.diff(np.sort(scores)[:, -2:])[:, 0], kind="stable")
        answers, nearest = scores.argmax(axis=1)[order], scores.argmax(axis=0)
        rows = (order[answers == topic] for topic in range(len(topics)))
        return [own[: len(own) // 2 + 1] if len(own) else nearest[[topic]] for topic, own in enumerate(rows)]

    return np.asarray(_self_trained(directions, topics, surer, _ROUNDS).argmax(axis=1))


def _topics_and_other(directions: Floats, topics: Floats) -> Integers:
    """A document keeps its nearest topic if the search for that topic alone finds it or goes wrong."""
    answers = _several_topics(directions, topics) + 1
    for place, topic in enumerate(topics, 1):
        nearest, found = answers == place, _one_topic(directions, topic[None]) > 0
        kept, left = (own @ directions / max(own.sum(), 1) for own in (nearest & found, nearest & ~found))
        # It may have drifted to other topics' documents, or have stopped short of many like those it found.
        if nearest[found].sum() >= _LEAST_AGREEMENT * found.sum() and left @ kept <= _ALIKE * kept @ kept:
            answers[nearest & ~found] = 0
    return answers


def _self_trained(
    directions: Floats, topics: Floats, surer: Callable[[Floats], list[Integers]], rounds: int
) -> Floats:
    """Give scores, documents × topics. `surer` gives each label's rows that are safest to learn from."""
    scores = first = _standardised(directions @ topics.T, axis=0)
    for _ in range(rounds):
        sizes = np.array(list(map(len, rows := surer(scores))))
        answers, output = np.arange(len(rows)).repeat(sizes), BINARY if len(rows) == 2 else SOFTMAX
        targets, shares = output.targets(answers, len(rows)), 1 / sizes[answers] / len(rows)
        weights = _regression(directions[np.concatenate(rows)], targets, shares, _ROUND_PENALTY).weights[:-1]
        weights = np.hstack([-weights, weights]) if len(topics) == 2 else weights
        scores = _standardised(directions @ weights, axis=None) + _ANCHOR * first
    return scores


def _regression(examples: Floats, targets: Floats, shares: Floats, penalty: float) -> Solution:
    output = BINARY if targets.shape[1] == 1 else SOFTMAX
    features = Matrix(examples.astype(np.float32), _BIAS_COLUMN)
    likelihood = Likelihood(features, targets, output, penalty, 0, shares.astype(np.float32))
    solution = newton(likelihood, Ascent(tolerance=0.01))
    solution.weights[-1] *= _BIAS_COLUMN
    return solution


def _upper_cluster(scores: Floats) -> Integers:
    """Nobody says how common a topic is. So fit a mixture of two Gaussians to its scores, by EM."""
    own = scores[:, 0].astype(float)
    inside = (own >= np.quantile(own, 0.6)) * 0.998 + 0.001
    for _ in range(_MIXTURE_STEPS):
        high, low = np.average(own, weights=inside), np.average(own, weights=1 - inside)
        variance = np.mean(inside * (own - high) ** 2 + (1 - inside) * (own - low) ** 2) + 1e-6
        prior = np.log(inside.sum() / (1 - inside).sum())
        inside = sigmoid((high - low) * (own - (high + low) / 2) / variance + prior).clip(1e-9, 1 - 1e-9)
    return np.asarray(inside > 0.5, np.intp)


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9))


def _beats(rivals: Floats, directions: Floats, topic: Floats, found: Integers) -> Flags:
    """A rare topic drifts to documents that are nearer their own labels. The more so, the higher the bar."""
    cosines = _WEIGHT_OF_RIVAL * (directions * rivals).sum(axis=1) + _MARGIN
    leads = directions @ topic - np.where(rivals.any(axis=1), cosines, _COSINE_OF_OTHER)  # `other` has zeros
    return np.asarray(leads > -(leads @ found) / max(found.sum(), 1))


def _doubts(embeddings: Floats, topics: Floats, near: float) -> Floats:
    """Some topic is always the nearest. Where most documents are far from all, trust only the near ones."""
    cosines = (unit(embeddings) @ topics.T).max(axis=1, keepdims=True)
    nearness = np.maximum(cosines / 2, np.median(cosines) if len(cosines) else 0)
    return np.asarray(np.interp(nearness, (near - _DOUBTFUL_COSINES, near), (_MOST_DOUBT, 0)))


def _standardised(scores: Floats, axis: int | None) -> Floats:
    centred = scores - scores.mean(axis=0)
    return np.asarray(centred / (centred.std(axis=axis) + 1e-9))
