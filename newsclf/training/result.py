"""A new model, with the account of its training."""

from dataclasses import dataclass, replace
from typing import Any

from newsclf.assessment.evaluation import BaseEvaluation, BinaryEvaluation
from newsclf.assessment.sentences import warnings_of
from newsclf.assessment.summary import summary_of
from newsclf.assessment.temporal import TemporalHoldOut
from newsclf.core.wording import counted
from newsclf.model.linear import LinearModel
from newsclf.model.thresholds import Thresholds
from newsclf.training.examples import Examples
from newsclf.training.folds import Folds
from newsclf.training.heldout import HeldOut
from newsclf.training.trainer import Giveaway


@dataclass(frozen=True)
class Training:
    model: LinearModel
    examples: Examples
    folds: Folds
    held_out: BaseEvaluation | None
    """How documents fared with a fit that never saw them; None if there are too few."""
    giveaways: list[Giveaway]
    notes: list[str]
    warnings: list[str]
    temporal: TemporalHoldOut | None = None
    """For dated mail: how the newest fared with a fit to the rest."""
    out_of_fold: HeldOut | None = None
    """The scores behind `held_out`."""

    def before(self, corrections: int) -> "Training":
        """Give this as the account of a model that then took corrections, which may break its budget."""
        held_out, temporal = self.held_out, self.temporal
        if isinstance(held_out, BinaryEvaluation):
            held_out = replace(held_out, budget=None)
        if temporal:
            temporal = replace(temporal, newer=replace(temporal.newer, budget=None))
        warning = (
            f"These figures are from before the model's {counted(corrections, 'correction')}, so no accuracy "
            "or budget is promised. To measure it as it is, evaluate it on new examples."
        )
        return replace(self, held_out=held_out, temporal=temporal, warnings=[*self.warnings, warning])

    def summary_under(self, thresholds: Thresholds) -> dict[str, Any]:
        """Give the figures that the model would have had with other thresholds."""
        held_out = self.out_of_fold.under(thresholds) if self.out_of_fold else None
        warnings = warnings_of(held_out) if held_out else []
        return replace(self, held_out=held_out, temporal=None, warnings=warnings).summary()

    def summary(self) -> dict[str, Any]:
        scores: dict[str, Any] = summary_of(self.held_out) if self.held_out else {"accuracy": None}
        if self.temporal:  # newer mail is what a filter will meet
            scores["headline"] = " ".join(self.temporal.headline)
            scores["in_use"] = summary_of(self.temporal.newer)["in_use"]
        return scores | {
            "documents": len(self.examples),
            "labels": self.model.about["labels"],
            "held_out": scores.get("documents", 0),
            **({"rehearsal": self.temporal.summary()} if self.temporal else {}),
            "notes": self.notes,
            "warnings": self.warnings,
        }
