"""The recipe: settle the labels, fit the folds and the whole, calibrate, and draw the lines."""

from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from newsclf.assessment.evaluation import Evaluation
from newsclf.core.arrays import Fingerprints, Integers
from newsclf.core.cores import available_cores
from newsclf.core.document import Documents
from newsclf.core.errors import NewsclfError
from newsclf.core.labels import LEFT_OUT, Labels, choose, finds_spam
from newsclf.core.settings import Settings
from newsclf.core.wording import counted, listed, percent, tallied
from newsclf.model.linear import LinearModel
from newsclf.model.thresholds import Thresholds
from newsclf.numeric.solvers import check_settled
from newsclf.training.heldout import HeldOut
from newsclf.training.mail.mail_trainer import MailTrainer
from newsclf.training.mail.rehearsal import Rehearsal
from newsclf.training.table_trainer import TableTrainer
from newsclf.training.text.text_trainer import TextTrainer
from newsclf.training.trainer import Fitted, Giveaway, Trainer, Trial

_FEW_EXAMPLES = 10
_FEWEST_TO_HOLD_OUT = 20

Progress = Callable[[str], None]


@dataclass(frozen=True)
class Training:
    model: LinearModel
    documents: Documents
    """Those that were learnt from."""
    answers: Integers
    copies: Fingerprints
    held_out: Evaluation | None
    """How documents fared with a fit that never saw them; None if there are too few."""
    giveaways: list[Giveaway]
    notes: list[str]
    warnings: list[str]
    rehearsal: Rehearsal | None = None
    """For dated mail: how the newest fared with a fit to the rest."""

    def summary(self) -> dict[str, Any]:
        scores = self.held_out.summary() if self.held_out else {"accuracy": None}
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
) -> Training:
    """Train on labelled documents. Large data holds out only as many folds as the estimates need."""
    notes: list[str] = []
    documents, answers, labels = _examples(documents, settings, notes)
    counts = dict(zip(labels.names, np.bincount(answers, minlength=len(labels.names)).tolist(), strict=True))
    warnings = _check_counts(counts, settings)

    # BLAS's own threads would compete with ours, and make sums depend on their number.
    with threadpool_limits(1), _threads(jobs) as threads:
        progress(f"Counting the terms of {counted(len(documents), 'document')}")
        trainer = _trainer(documents, answers, labels, settings, threads, notes)
        fitted, trials = _fit(trainer, _folds_to_hold_out(trainer, counts, every_fold), threads, progress)

        progress("Calibrating")
        calibration, verdict, held_out, rehearsal = None, Thresholds(), None, None
        if trials:
            unseen = HeldOut.of(
                documents, answers, labels.names, trainer.folds, trials, trainer.needs_calibration
            )
            verdict, rehearsal = (
                trainer.settle(unseen, settings.max_false_positives)
                if isinstance(trainer, MailTrainer)
                else (unseen.verdict(settings.max_false_positives), None)
            )
            calibration, held_out = unseen.calibration, unseen.under(verdict)
        else:
            notes.append(
                "There are too few different examples to estimate a score. "
                "Give 10 or more of each label, not counting copies."
            )
        weights, giveaways = fitted.weights(calibration), trainer.giveaways()

    warnings += check_settled(fitted.fit, settings.solver, settings.step_size, settings.plain)
    warnings += rehearsal.warnings() if rehearsal else _check_budget(held_out, settings)
    if held_out and held_out.accuracy <= held_out.majority[1]:
        warnings.append(
            f"The model is no more accurate than always answering {held_out.majority[0]}. Add examples."
        )
    warnings += [_warning_of(giveaway, labels) for giveaway in giveaways]
    about = {
        "documents": len(documents),
        "labels": counts,
        "mail": any(documents.marks),
        "settings": asdict(replace(settings, penalty=trainer.penalty)),
        "ascent": {"log_likelihood": fitted.fit.history, "converged": fitted.fit.converged},
        "held_out_accuracy": held_out.accuracy if held_out else None,
    }
    model = LinearModel(labels, weights, verdict, about)
    return Training(
        model, documents, answers, trainer.copies, held_out, giveaways, notes, warnings, rehearsal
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


def _examples(
    documents: Documents, settings: Settings, notes: list[str]
) -> tuple[Documents, Integers, Labels]:
    """Keep the records that have both a label and something to learn from."""
    faults = documents.faults()
    for reason, count in Counter(faults.values()).items():
        first = next(row for row, fault in faults.items() if fault == reason)
        where = f", first at {documents.sources[first]}" if documents.sources else ""
        notes.append(f"Left out {counted(count, 'record')}: {reason}{where}.")
    documents = documents.take([row for row in range(len(documents)) if row not in faults])
    if not len(documents):
        raise NewsclfError(" ".join(["There is no document to learn from.", *notes[:1]]))
    labels = choose(documents.labels, settings.positive, settings.blank_label, notes)
    answers = np.array(labels.read(documents.labels, settings.blank_label, notes)[0])
    rows = np.flatnonzero(answers != LEFT_OUT)
    return documents.take(rows.tolist()), answers[rows], labels


def _trainer(
    documents: Documents,
    answers: Integers,
    labels: Labels,
    settings: Settings,
    threads: Executor,
    notes: list[str],
) -> Trainer:
    if documents.rows:
        return TableTrainer(documents, answers, len(labels.names), settings, notes)
    if any(documents.marks) and finds_spam(labels):
        return MailTrainer(documents, answers, settings, threads)
    return TextTrainer(documents, answers, len(labels.names), settings, threads)


def _check_counts(counts: dict[str, int], settings: Settings) -> list[str]:
    if settings.max_false_positives and len(counts) > 2:
        raise NewsclfError("--max-false-positives needs two labels. Name the one to find with --positive.")
    lonely = [repr(label) for label, count in counts.items() if count == 1]
    if len(counts) - len(lonely) < 2:
        raise NewsclfError(
            f"There is only one example of {listed(lonely)}. Add more: at least two of each label. "
            "If a file has one on each line, give --lines."
        )
    few = {label: count for label, count in counts.items() if count < _FEW_EXAMPLES}
    advice = "Add more, or merge or remove the label: it will often be missed."
    return [f"There are too few examples of {tallied(few)}. {advice}"] if few else []


def _folds_to_hold_out(trainer: Trainer, counts: dict[str, int], every_fold: bool) -> int:
    sizes = np.cumsum([len(rows) for rows in trainer.folds])
    if sizes[-1] < _FEWEST_TO_HOLD_OUT or sorted(counts.values())[-2] < 5 or len(sizes) < 3:
        return 0
    # Two labels need many held-out scores to place a threshold in the far tail.
    enough = sizes[-1] if every_fold else 100_000 if len(counts) == 2 else max(3000, 50 * len(counts))
    return min(int(sizes.searchsorted(enough)) + 1, len(sizes))


def _fit(trainer: Trainer, folds: int, threads: Executor, progress: Progress) -> tuple[Fitted, list[Trial]]:
    whole = threads.submit(trainer.fit)
    trials = [threads.submit(trainer.hold_out, fold) for fold in range(folds)]
    fits: list[Future[Any]] = [whole, *trials]
    for done, fit in enumerate(fits):
        progress(f"Fitting ({done} of {folds + 1} done)")
        fit.result()
    return whole.result(), [trial.result() for trial in trials]


def _warning_of(giveaway: Giveaway, labels: Labels) -> str:
    return (
        f"{giveaway.term!r} gives the label {labels.names[giveaway.label]} away: it is in "
        f"{percent(giveaway.share)} of those documents, and in hardly any other. "
        "If that comes from how they were collected, remove it."
    )


def _check_budget(held_out: Evaluation | None, settings: Settings) -> list[str]:
    """Seeing no false positive in n shows, with 95% confidence, only that their share is under 3/n."""
    budget = settings.max_false_positives
    negatives = int((held_out.answers == 0).sum()) if held_out else 0
    if budget is None or negatives >= 3 / budget:
        return []
    return [
        f"There is too little data to promise at most {budget * 100:g}% false positives: that takes about "
        f"{3 / budget:,.0f} negative examples, and {negatives:,} were held out."
    ]
