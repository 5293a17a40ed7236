"""What `train` and `evaluate` tell a person."""

from typing import TYPE_CHECKING

import numpy as np

from newsclf.assessment.evaluation import Evaluation
from newsclf.core.wording import counted, percent, tallied
from newsclf.reports.terminal import Terminal

if TYPE_CHECKING:
    from newsclf.assessment.rehearsal import Rehearsal

_ALWAYS_A_MATRIX = 12  # labels
_WIDEST_MATRIX = 250  # characters
_FLAGGED_SHOWN = 20


def show_scores(terminal: Terminal, evaluation: Evaluation) -> None:
    """Precision and recall come first: with a rare label, accuracy says almost nothing."""
    terminal.table(
        ["label", "precision", "recall", "F1", "documents"],
        (
            [
                label,
                percent(score.precision),
                percent(score.recall),
                percent(score.f1),
                f"{score.documents:,}",
            ]
            for label, score in evaluation.label_scores.items()
        ),
        "<>",
    )
    terminal.say("  Precision: how often the label is right when given. Recall: how many it finds.", "dim")
    low, high = evaluation.accuracy_interval or (None, None)
    commonest, baseline = evaluation.majority
    terminal.say()
    terminal.table(
        ["", "", ""],
        [
            [
                "Accuracy",
                percent(evaluation.accuracy),
                f"{counted(evaluation.errors, 'error')}; 95% interval {percent(low)} to {percent(high)}",
            ],
            ["Majority baseline", percent(baseline), f"always answering {commonest}"],
            [
                "Unsure",
                percent(float(evaluation.unsure.mean())),
                f"these hold {(evaluation.unsure & evaluation.wrong).sum():,} of the errors",
            ],
        ],
        "<><",
    )


def show_training(
    terminal: Terminal, counts: dict[str, int], held_out: Evaluation | None, budget: float | None
) -> None:
    terminal.say(f"Learnt from {counted(sum(counts.values()), 'document')}: {tallied(counts)}.")
    if held_out is None:
        return
    terminal.heading(f"Tried on {counted(len(held_out.answers), 'document')}, each held out from the fit")
    show_scores(terminal, held_out)
    if budget is not None:
        at = held_out.at(held_out.threshold)
        terminal.say()
        terminal.say(
            f"For at most {budget * 100:g}% false positives, the threshold is {at.threshold:.6g}. "
            f"That leaves a recall of {percent(at.recall)} for {held_out.labels[1]}."
        )


def show_rehearsal(terminal: Terminal, rehearsal: "Rehearsal") -> None:
    flagged, newer = rehearsal.flagged_ham, len(rehearsal.newer.answers)
    terminal.heading(
        f"Rehearsal: fitted to {counted(rehearsal.older, 'older message')}, tried on {newer:,} newer"
    )
    if rehearsal.spam:
        caught, spam = rehearsal.spam_flagged, rehearsal.spam
        terminal.say(f"It would have caught {caught:,} of {spam:,} spam ({percent(caught / spam)}).")
    ending = ":" if flagged else "."
    terminal.say(
        f"It would have flagged {len(flagged):,} of {counted(rehearsal.ham, 'good message')}{ending}"
    )
    if flagged:
        rows = ([one["date"][:10], one["from"][:60], one["subject"][:80]] for one in flagged[:_FLAGGED_SHOWN])
        terminal.table(["date", "from", "subject"], rows, "<")
    if len(flagged) > _FLAGGED_SHOWN:
        terminal.say(f"  and {len(flagged) - _FLAGGED_SHOWN:,} more, which --format json lists")
    terminal.say(f"The model flags mail from a probability of {rehearsal.flagged_from:.4g}.")
    terminal.say(rehearsal.promise)


def show_evaluation(terminal: Terminal, evaluation: Evaluation) -> None:
    terminal.say(f"Scored {counted(len(evaluation.answers), 'document')}", "bold")
    show_scores(terminal, evaluation)
    _show_confusion(terminal, evaluation)
    if evaluation.thresholds:
        terminal.heading(f"What other thresholds for {evaluation.labels[1]} would give")
        terminal.table(
            ["threshold", "precision", "recall", "false positives", "missed", ""],
            (
                [
                    f"{at.threshold:.6g}",
                    percent(at.precision),
                    percent(at.recall),
                    f"{at.false_positives:,}",
                    f"{at.false_negatives:,}",
                    "in use" if at.threshold == evaluation.threshold else "",
                ]
                for at in evaluation.thresholds
            ),
            ">",
        )


def _show_confusion(terminal: Terminal, evaluation: Evaluation) -> None:
    confusion, given = evaluation.confusion, [*evaluation.results.labels, "(none)"]
    if not confusion[:, -1].any():
        confusion, given = confusion[:, :-1], given[:-1]
    names = list(evaluation.labels)
    if sum(len(name) + 2 for name in given) > 70:  # too wide to head columns, so the labels go by number
        names = [f"{number} {name}" for number, name in enumerate(names, 1)]
        given[: len(evaluation.results.labels)] = map(str, range(1, len(evaluation.results.labels) + 1))
    width = max(map(len, names)) + 6 * len(given)
    if len(given) <= _ALWAYS_A_MATRIX or width <= min(terminal.console.width, _WIDEST_MATRIX):
        terminal.heading("Confusion matrix: the right label down, the answer across")
        rows = (
            [name, *(f"{count:,}" for count in row)]
            for name, row in zip(names, confusion.tolist(), strict=True)
        )
        terminal.table(["", *given], rows, "<>")
        return
    terminal.heading("The commonest confusions (--format json has the whole confusion matrix)")
    mistakes = evaluation.confusion * ~np.eye(*evaluation.confusion.shape, dtype=np.bool_)
    worst = zip(
        *np.unravel_index(np.argsort(-mistakes, axis=None, kind="stable")[:15], mistakes.shape), strict=True
    )
    answers = [*evaluation.results.labels, "(none)"]
    rows = (
        [evaluation.labels[row], answers[at], f"{mistakes[row, at]:,}"]
        for row, at in worst
        if mistakes[row, at]
    )
    terminal.table(["right label", "answer", "documents"], rows, "<<>")
