"""From scores to answers: which label, how probable, and whether to be unsure."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from newsclf.core.arrays import Floats, Integers
from newsclf.model.evidence import Evidence
from newsclf.numeric.logistic import expected, logit, sigmoid
from newsclf.numeric.tempering import tempered

SURE = 0.9
"""A call is close unless the label has this much of the probability that it shares with the runner-up."""

NO_LABEL = -1

_NOTES = np.array([None, "close call", "few known words", "no known words"], object)
_CLOSE_CALL, _FEW_KNOWN, _NONE_KNOWN = 1, 2, 3
_SURE_LEAD = logit(SURE)
_WIDEST_LEAD = 36.0  # past this, a probability would round to exactly 1
_RARELY = 0.005
_ENOUGH_WORDS = 4


@dataclass
class Result:
    """The answer for one document. It has no label only where there was nothing to judge."""

    source: str | None
    label: str | None
    probability: float | None
    probabilities: dict[str, float] | None
    unsure: bool
    note: str | None


@dataclass(slots=True)
class Results:
    """The answers for a run of documents, as columns."""

    labels: tuple[str, ...]
    scores: Floats
    """Two labels have one column, the log-odds of the second. More have a logit each."""
    probabilities: Floats
    choices: Integers
    """Each document's label, by its place in `labels`, or `NO_LABEL`."""
    notes: list[str | None]
    """Why a result is unsure, or None where it is sure."""
    sources: list[str] = field(default_factory=list)

    @property
    def confidence(self) -> Floats:
        return self.probabilities[np.arange(len(self.choices)), self.choices]

    def __iter__(self) -> Iterator[Result]:
        labels = self.labels
        sources: Sequence[str | None] = self.sources or [None] * len(self.notes)
        for source, choice, row, note in zip(
            sources, self.choices.tolist(), self.probabilities.tolist(), self.notes, strict=True
        ):
            if choice == NO_LABEL:
                yield Result(source, None, None, None, True, note)
            else:
                probabilities = dict(zip(labels, row, strict=False))
                yield Result(source, labels[choice], row[choice], probabilities, note is not None, note)

    def take(self, rows: Integers) -> "Results":
        notes, sources = [self.notes[row] for row in rows], [self.sources[row] for row in rows]
        return Results(
            self.labels, self.scores[rows], self.probabilities[rows], self.choices[rows], notes, sources
        )

    def withhold(self, reasons: Mapping[int, str]) -> None:
        for position, reason in reasons.items():
            self.choices[position], self.notes[position] = NO_LABEL, reason


@dataclass(frozen=True)
class Thresholds:
    """Where a model draws its lines. The first three are probabilities of the second of two labels."""

    threshold: float = 0.5
    unsure_from: float = round(1 - SURE, 6)
    unsure_below: float = SURE

    gain: float = 1
    damping: float = 0
    """How the scores of more than two labels are tempered."""

    least_words: float = 1
    least_known_share: float = 0.25
    plenty_of_phrases: float = 3
    """With this many known pairs of words, unknown words around them are padding, not another language."""

    def at(self, threshold: float) -> "Thresholds":
        """Move the threshold. The unsure band stretches to reach it."""
        low, high = min(threshold, self.unsure_from), max(threshold, self.unsure_below)
        return replace(self, threshold=threshold, unsure_from=low, unsure_below=high)

    def expecting(self, held_out: Evidence) -> "Thresholds":
        """Be unsure of what has less known evidence than nearly all of these documents."""
        shares = held_out.known_share
        return replace(
            self,
            least_words=float(np.clip(np.quantile(held_out.words, _RARELY), 1, _ENOUGH_WORDS)),
            least_known_share=max(float(np.quantile(shares, _RARELY)), float(np.median(shares)) * 0.6),
            plenty_of_phrases=max(float(np.median(held_out.phrases)), self.plenty_of_phrases),
        )

    def judge(self, labels: tuple[str, ...], scores: Floats, evidence: Evidence | None) -> Results:
        if len(labels) == 2:
            probabilities = sigmoid(np.minimum(np.concatenate([-scores, scores], axis=1), _WIDEST_LEAD))
            positive = probabilities[:, 1]
            choices = (positive >= self.threshold).astype(np.intp)
            is_close = (positive >= self.unsure_from) & (positive < self.unsure_below)
        else:
            scores = tempered(scores, self.gain, self.damping)
            best_two = np.partition(scores, -2, axis=1)[:, -2:]
            probabilities = expected(np.maximum(scores, best_two[:, 1:] - _WIDEST_LEAD))
            choices = scores.argmax(axis=1)
            is_close = best_two[:, 1] - best_two[:, 0] < _SURE_LEAD
        reasons = is_close * _CLOSE_CALL
        if evidence is not None:
            foreign = (evidence.known_share < self.least_known_share) & (
                evidence.phrases < self.plenty_of_phrases
            )
            reasons[foreign | (evidence.words < self.least_words)] = _FEW_KNOWN
            nothing = evidence.words + evidence.partly_known_words == 0
            reasons[nothing], choices[nothing] = _NONE_KNOWN, NO_LABEL
        return Results(labels, scores, probabilities, choices, _NOTES.take(reasons).tolist())
