"""The recipe: settle the labels, fit the folds and the whole, calibrate, and draw the lines."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from newsclf.assessment.evaluation import BaseEvaluation, BinaryEvaluation, Explainer
from newsclf.assessment.sentences import warnings_of
from newsclf.assessment.summary import summary_of
from newsclf.assessment.temporal import TemporalHoldOut
from newsclf.core.arrays import Answers, Fingerprints, Floats
from newsclf.core.blas import one_blas_thread
from newsclf.core.cores import available_cores
from newsclf.core.document import Documents
from newsclf.core.errors import NewsclfError, advice, option
from newsclf.core.labels import finds_spam
from newsclf.core.notes import collected, redirected
from newsclf.core.settings import Settings
from newsclf.core.wording import counted, listed, percent, tallied
from newsclf.model.explanation import Explanation, explain
from newsclf.model.linear import LinearModel
from newsclf.model.thresholds import Thresholds, thresholds_for
from newsclf.numeric.outputs import BINARY
from newsclf.numeric.solvers import check_settled
from newsclf.training.examples import Examples
from newsclf.training.heldout import HeldOut
from newsclf.training.label_check import check_labels_learnt, check_labels_recur
from newsclf.training.mail.mail_trainer import mail_trainer
from newsclf.training.table_trainer import TableTrainer
from newsclf.training.text.text_trainer import TextTrainer
from newsclf.training.trainer import Giveaway, Trainer

_FEW_EXAMPLES = 10
_FEWEST_TO_HOLD_OUT = 20
_MOST_GIVEN_AWAY = 3  # labels that get warnings of their own
_MOST_LABELS_SIDE_BY_SIDE = 500  # with more, each fit holds hundreds of megabytes, so they take turns

Progress = Callable[[str], None]


@dataclass(frozen=True)
class Training:
    model: LinearModel
    documents: Documents
    """Those that were learnt from."""
    answers: Answers
    copies: Fingerprints
    held_out: BaseEvaluation | None
    """How documents fared with a fit that never saw them; None if there are too few."""
    giveaways: list[Giveaway]
    notes: list[str]
    warnings: list[str]
    rehearsal: TemporalHoldOut | None = None
    """For dated mail: how the newest fared with a fit to the rest."""
    unseen: HeldOut | None = None
    """The scores behind `held_out`."""

    def before(self, corrections: int) -> "Training":
        """Give this as the account of a model that then took corrections, which may break its budget."""
        held_out, rehearsal = self.held_out, self.rehearsal
        if isinstance(held_out, BinaryEvaluation):
            held_out = replace(held_out, budget=None)
        if rehearsal:
            rehearsal = replace(rehearsal, newer=replace(rehearsal.newer, budget=None))
        warning = (
            f"These figures are from before the model's {counted(corrections, 'correction')}, so no accuracy "
            "or budget is promised. To measure it as it is, evaluate it on new examples."
        )
        return replace(self, held_out=held_out, rehearsal=rehearsal, warnings=[*self.warnings, warning])

    def summary_under(self, thresholds: Thresholds) -> dict[str, Any]:
        """Give the figures that the model would have had with other thresholds."""
        held_out = self.unseen.under(thresholds) if self.unseen else None
        warnings = warnings_of(held_out) if held_out else []
        return replace(self, held_out=held_out, rehearsal=None, warnings=warnings).summary()

    def summary(self) -> dict[str, Any]:
        scores: dict[str, Any] = summary_of(self.held_out) if self.held_out else {"accuracy": None}
        if self.rehearsal:  # newer mail is what a filter will meet
            scores["headline"] = " ".join(self.rehearsal.headline)
            scores["in_use"] = summary_of(self.rehearsal.newer)["in_use"]
        return scores | {
            "documents": len(self.documents),
            "labels": self.model.about["labels"],
            "held_out": scores.get("documents", 0),
            **({"rehearsal": self.rehearsal.summary()} if self.rehearsal else {}),
            "notes": self.notes,
            "warnings": self.warnings,
        }


def train(
    documents: Documents,
    settings: Settings,
    jobs: int | None = None,
    progress: Progress = lambda stage: None,
    every_fold: bool = False,
    weights: Sequence[float] | Floats | None = None,
) -> Training:
    """Train on labelled documents. Large data holds out only as many folds as the estimates need."""
    check_labels_recur(documents)
    with collected() as notes:
        examples = Examples.of(documents, settings, weights)
    warnings = _check_counts(examples, settings)
    if jobs is None and len(examples.counts) > _MOST_LABELS_SIDE_BY_SIDE:
        jobs = 1

    with redirected(notes.append), one_blas_thread(), _threads(jobs) as threads:
        progress(f"Counting the terms of {counted(len(examples), 'document')}")
        trainer = _trainer(examples, settings, threads)
        fitting = threads.submit(trainer.fit)  # the longest fit, so the folds' are weighed up beside it
        unseen = _hold_out(trainer, _folds_to_hold_out(trainer, every_fold), threads, progress)
        whole = fitting.result()
        if whole.solution.converged:  # or the fault may be the solver's
            check_labels_learnt(unseen)
        # On one of the same threads, this reuses the memory that the fits have freed.
        folding = threads.submit(whole.weights, unseen.calibration if unseen else trainer.usual)
        thresholds, rehearsal = (
            trainer.draw_lines(unseen) if unseen else (thresholds_for(examples.output), None)
        )
        held_out = unseen.under(thresholds, settings.max_false_positives) if unseen else None
        giveaways, trained = trainer.giveaways(), folding.result()

    about = {
        "documents": len(examples),
        "labels": examples.counts,
        "mail": any(examples.documents.marks),
        "settings": asdict(replace(settings, penalty=trainer.penalty)),
        "ascent": {"log_likelihood": whole.solution.history, "converged": whole.solution.converged},
        "held_out_accuracy": held_out.accuracy if held_out else None,
    }
    model = LinearModel(examples.labelling, trained, thresholds, about, privacy=documents.privacy)
    if unseen and held_out and not examples.documents.rows:
        held_out = replace(held_out, explain=_explainer(trainer, unseen, model))

    if not unseen:
        notes.append(
            "There are too few different examples to estimate a score. "
            "Give 10 or more of each label, not counting copies."
        )
    warnings += check_settled(whole.solution, settings.solver, settings.step_size, settings.plain)
    if tried := rehearsal.newer if rehearsal else held_out:
        warnings += warnings_of(tried)
    elif budget := settings.max_false_positives:
        warnings.append(f"There is too little data to promise at most {budget * 100:g}% false positives.")
    warnings += _giveaway_warnings(giveaways, model.labels)
    return Training(
        model,
        examples.documents,
        examples.answers,
        trainer.copies,
        held_out,
        giveaways,
        notes,
        warnings,
        rehearsal,
        unseen,
    )


@contextmanager
def _threads(jobs: int | None) -> Iterator[Executor]:
    """Unlike the pool's own exit, this doesn't make Ctrl-C wait for every fold."""
    if jobs is not None and jobs < 1:
        raise NewsclfError("jobs must be 1 or more. Leave it out to use all the cores.")
    threads = ThreadPoolExecutor(jobs or available_cores())
    try:
        yield threads
    finally:
        threads.shutdown(wait=False, cancel_futures=True)


def _trainer(examples: Examples, settings: Settings, threads: Executor) -> Trainer:
    if examples.documents.rows:
        return TableTrainer(examples, settings)
    if any(examples.documents.marks) and finds_spam(examples.labelling):
        return mail_trainer(examples, settings, threads)
    return TextTrainer(examples, settings, threads)


def _check_counts(examples: Examples, settings: Settings) -> list[str]:
    if settings.max_false_positives and examples.output is not BINARY:
        raise NewsclfError(
            f"{option('max_false_positives')} needs two labels. Name the one to find: {option('positive')}."
        )
    counts = examples.counts
    lonely = [repr(label) for label, count in counts.items() if count < 2]
    if len(counts) - len(lonely) < 2:
        lines = advice(command=" If a file has one on each line, give --lines.", python="")
        raise NewsclfError(
            f"There is only one example of {listed(lonely)}. Add more: at least two of each label.{lines}"
        )
    few = {label: count for label, count in counts.items() if count < _FEW_EXAMPLES}
    remedy = "Add more, or merge or remove the label: it will often be missed."
    return [f"There are too few examples of {tallied(few)}. {remedy}"] if few else []


def _folds_to_hold_out(trainer: Trainer, every_fold: bool) -> int:
    sizes, counts = np.cumsum([len(rows) for rows in trainer.folds]), sorted(trainer.examples.counts.values())
    if sizes[-1] < _FEWEST_TO_HOLD_OUT or counts[-2] < 5 or len(sizes) < 3:
        return 0
    # A threshold in the far tail needs many held-out scores.
    enough = 100_000 if trainer.examples.output is BINARY else 3000
    return len(sizes) if every_fold else min(int(sizes.searchsorted(enough)) + 1, len(sizes))


def _hold_out(trainer: Trainer, folds: int, threads: Executor, progress: Progress) -> HeldOut | None:
    trials = []
    progress("Fitting")
    for trial in threads.map(trainer.hold_out, range(folds)):
        trials.append(trial)
        progress(f"Fitting ({len(trials)} of {folds + 1} done)")
    return HeldOut.of(trainer.examples, trials, trainer.usual, trainer.needs_calibration) if trials else None


def _explainer(trainer: Trainer, unseen: HeldOut, model: LinearModel) -> Explainer:
    """Explain a held-out document by the fit that scored it. That is redone, to spare the memory."""
    ends = np.cumsum([len(rows) for rows in trainer.folds])

    @cache
    def model_without(fold: int) -> LinearModel:
        return replace(model, trained=trainer.fit(fold).weights(unseen.calibration))

    def explained(row: int, column: int) -> Explanation:
        document = unseen.examples.documents.take([int(unseen.rows[row])])
        return next(explain(model_without(int(ends.searchsorted(row, "right"))), document, column))

    return explained


def _giveaway_warnings(giveaways: list[Giveaway], labels: tuple[str, ...]) -> list[str]:
    """Narrow labels often have a word of their own, and a warning for each would bury the summary."""
    if len({one.label for one in giveaways}) > _MOST_GIVEN_AWAY:
        terms = listed(f"{one.term!r} for {labels[one.label]}" for one in giveaways)
        return [
            f"Some terms are in most of one label's documents, and in hardly any other: {terms}. "
            "If any comes from how they were collected, remove it."
        ]
    return [
        f"{one.term!r} gives the label {labels[one.label]} away: it is in "
        f"{percent(one.share)} of those documents, and in hardly any other. "
        "If that comes from how they were collected, remove it."
        for one in giveaways
    ]
