"""The evaluation of a model of tags. A document is right if it gets all of its tags and no other."""

from collections import Counter
from functools import cached_property
from statistics import fmean
from typing import Any

import numpy as np

from newsclf.assessment.evaluation import Evaluation, Figure, LabelScore
from newsclf.core.arrays import Flags, Floats, Integers
from newsclf.core.wording import listed, percent
from newsclf.numeric.metrics import share

_FAINT = 0.1  # nearly every tag is below this for any one document, and rightly
_BATCH = 1000  # documents, so that no sum needs another copy of documents × tags


class TagEvaluation(Evaluation):
    kind = "tags"

    @property
    def headline(self) -> list[str]:
        right, given, actual = self.tallies.sum(axis=0).tolist()
        finds = f"It finds {percent(self.micro.recall)} of the documents' tags {self._stated(right, actual)}."
        errs = (
            f"Of the tags that it gives, {percent(share(given - right, given))} are wrong "
            f"{self._stated(given - right, given)}."
        )
        return [*([finds] if actual else []), errs if given else "It gives no tag to any document."]

    @cached_property
    def given(self) -> Flags:
        """Documents × tags, with those that only the data has."""
        return np.pad(self.results.given, [(0, 0), (0, len(self.labels) - len(self.results.labels))])

    @cached_property
    def wrong(self) -> Flags:
        return np.asarray((self.given != self.answers).any(axis=1))

    @cached_property
    def tallies(self) -> Integers:
        return np.column_stack(
            [own.sum(axis=0) for own in (self.given & self.answers, self.given, self.answers)]
        )

    @property
    def micro(self) -> LabelScore:
        """All tags counted together, so that the common ones weigh most."""
        return LabelScore.of(*self.tallies.sum(axis=0).tolist())

    @property
    def macro_f1(self) -> float | None:
        """The mean over the tags that some document has or is given."""
        scores = [score.f1 for score in self.label_scores.values() if score.f1 is not None]
        return fmean(scores) if scores else None

    @cached_property
    def majority(self) -> tuple[str, float]:
        sets = Counter(listed(self.right_labels(row)) for row in range(len(self.answers)))
        [(commonest, count)] = sets.most_common(1)
        return commonest or "no tag", count / len(self.answers)

    @property
    def claims(self) -> tuple[Floats, Flags]:
        stated = (self.results.probabilities >= _FAINT) & self.results.judged[:, None]
        return self.results.probabilities[stated], self._known_answers[stated]

    @cached_property
    def log_loss(self) -> float | None:
        """For each document, the sum over its tags."""
        scores, judged, total = self.results.scores, self.results.judged, 0.0
        for rows in self._batches:
            against = np.where(self._known_answers[rows], -scores[rows], scores[rows])
            total += float(np.logaddexp(0, against[judged[rows]]).sum())
        return share(total, judged.sum())

    @property
    def figures(self) -> list[Figure]:
        exact, _, unsure = self.overall_figures
        return [
            Figure("Micro-F1", percent(self.micro.f1), "all tags counted together"),
            Figure("Macro-F1", percent(self.macro_f1), "the mean over tags, rare or common"),
            exact._replace(name="Every tag right"),
            unsure,
        ]

    def right_labels(self, row: int) -> list[str]:
        return [self.labels[place] for place in np.flatnonzero(self.answers[row])]

    def column_at_fault(self, row: int) -> int:
        return int(self._confidence_in_mistakes(slice(row, row + 1)).argmax())

    def summary(self) -> dict[str, Any]:
        micro = self.micro
        return super().summary() | {
            "micro_f1": micro.f1,
            "macro_f1": self.macro_f1,
            "precision": micro.precision,
            "recall": micro.recall,
        }

    @property
    def _known_answers(self) -> Flags:
        return self.answers[:, : len(self.results.labels)].astype(np.bool_, copy=False)

    @property
    def _batches(self) -> list[slice]:
        return [slice(start, start + _BATCH) for start in range(0, len(self.answers), _BATCH)]

    def _confidence_in_mistakes(self, rows: slice) -> Floats:
        """For each document and tag. A wrong tag comes before any that is missed."""
        given, chances = self.results.given[rows], self.results.probabilities[rows]
        return np.where(given == self._known_answers[rows], 0, np.where(given, 1 + chances, 1 - chances))

    def _mistakes_by_kind(self) -> tuple[dict[str, Flags], Floats]:
        spurious = np.asarray((self.given & ~self.answers).any(axis=1))
        kinds = {"Given a wrong tag": spurious, "Missing a tag": self.wrong & ~spurious}
        return kinds, np.concatenate(
            [self._confidence_in_mistakes(rows).max(axis=1) for rows in self._batches]
        )
