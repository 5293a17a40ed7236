"""The evaluation of a model of tags. A document is right if it gets all of its tags and no other."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from statistics import fmean
from typing import Any

import numpy as np

from newsclf.assessment.evaluation import Evaluation, Figure, LabelScore, Suspect
from newsclf.assessment.outcomes import FAINT, Candidates
from newsclf.core.arrays import Flags, Floats
from newsclf.core.wording import listed, percent
from newsclf.numeric.metrics import share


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
        gives = errs if given else "It gives no tag to any document."
        return [*([finds] if actual else []), gives, *self._name_weakest("tag")]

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
        stated = self.candidates.chances >= FAINT
        return self.candidates.chances[stated], self.candidates.right[stated]

    @property
    def figures(self) -> list[Figure]:
        exact, _, unsure = self.overall_figures
        return [
            Figure("Micro-F1", percent(self.micro.f1), "all tags counted together"),
            Figure("Macro-F1", percent(self.macro_f1), "the mean over tags, rare or common"),
            exact._replace(name="Every tag right"),
            unsure,
        ]

    def suspects(self) -> Iterator[Suspect]:
        """Those with a tag that is more likely wrong than right, or missing."""
        surest = self._most_of_each_document(_doubts(self.candidates))
        for row in np.argsort(-surest, kind="stable")[: (surest > 0.5).sum()].tolist():
            own = self.candidates.of(row)
            suggested = [self.labels[place] for place in own.places[own.right ^ (_doubts(own) > 0.5)]]
            yield Suspect(row, self.right_labels(row), suggested, float(surest[row]))

    def column_at_fault(self, row: int) -> int:
        own = self.candidates.of(row)
        faults = _faults(own)
        return int(own.places[faults.argmax()]) if faults.any() else 0

    def summary(self) -> dict[str, Any]:
        micro = self.micro
        return super().summary() | {
            "micro_f1": micro.f1,
            "macro_f1": self.macro_f1,
            "precision": micro.precision,
            "recall": micro.recall,
        }

    def _mistakes_by_kind(self) -> tuple[dict[str, Flags], Floats]:
        spurious = self._has_any(self.candidates.given & ~self.candidates.right)
        kinds = {"Given a wrong tag": spurious, "Missing a tag": self.wrong & ~spurious}
        return kinds, self._most_of_each_document(_faults(self.candidates))

    def _most_of_each_document(self, values: Floats) -> Floats:
        most = np.zeros(len(self.answers))
        np.maximum.at(most, self.candidates.rows, values)
        return most


def _doubts(tags: Candidates) -> Floats:
    """For each tag that the model errs on, how sure it is of that."""
    return np.where(tags.given == tags.right, 0, np.nan_to_num(np.abs(tags.right - tags.chances)))


def _faults(tags: Candidates) -> Floats:
    """A wrong tag comes before any that is missed."""
    return _doubts(tags) + (tags.given & ~tags.right)
