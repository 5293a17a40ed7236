"""What `train` and `evaluate` tell a person."""

from string import ascii_uppercase
from typing import TYPE_CHECKING

from rich.cells import cell_len

from newsclf.assessment.detection import Detection
from newsclf.assessment.evaluation import NO_ANSWER, Evaluation
from newsclf.core.wording import between, chance, counted, per_thousand, percent, tallied
from newsclf.reports.terminal import Terminal

if TYPE_CHECKING:
    from newsclf.assessment.rehearsal import Rehearsal
    from newsclf.training.recipe import Training

_LABELS_SHOWN = 50
_CONFUSIONS_SHOWN = 10
_FLAGGED_SHOWN = 20
_WIDEST_MATRIX = 160  # characters


def show_training(terminal: Terminal, training: "Training") -> None:
    """A rehearsal comes first, as newer mail is what a filter will meet."""
    counts, held_out = training.model.about["labels"], training.held_out
    terminal.say(f"Learnt from {counted(len(training.documents), 'document')}: {tallied(counts)}.")
    if training.rehearsal:
        _show_rehearsal(terminal, training.rehearsal)
    if held_out:
        terminal.heading(f"Tried on {counted(len(held_out.answers), 'document')}, each held out from the fit")
        if not training.rehearsal:
            _show_headline(terminal, held_out)
            terminal.say()
        _show_scores(terminal, held_out)


def show_evaluation(terminal: Terminal, evaluation: Evaluation) -> None:
    terminal.say(f"Scored {counted(len(evaluation.answers), 'document')}", "bold")
    _show_headline(terminal, evaluation)
    terminal.say()
    _show_scores(terminal, evaluation)
    _show_matrix(terminal, evaluation)
    if evaluation.detection:
        _show_thresholds(terminal, evaluation.detection)
    elif evaluation.confusions:
        _show_confusions(terminal, evaluation)


def _show_headline(terminal: Terminal, evaluation: Evaluation) -> None:
    for sentence in evaluation.headline:
        terminal.say(sentence)


def _show_rehearsal(terminal: Terminal, rehearsal: "Rehearsal") -> None:
    flagged, newer = rehearsal.flagged_ham, len(rehearsal.newer.answers)
    terminal.heading(
        f"Rehearsal: fitted to {counted(rehearsal.older, 'older message')}, tried on {newer:,} newer"
    )
    _show_headline(terminal, rehearsal.newer)
    if rehearsal.flagged_from != rehearsal.newer.flagged_from:
        line = chance(rehearsal.flagged_from)
        terminal.say(f"The saved model has learnt the newer mail too, and flags from {line}.")
    if flagged:
        terminal.heading("The good mail that it flagged")
        rows = ([one["date"][:10], one["from"][:60], one["subject"][:80]] for one in flagged[:_FLAGGED_SHOWN])
        terminal.table(["date", "from", "subject"], rows, "<")
        terminal.left_out(len(flagged) - _FLAGGED_SHOWN)


def _show_scores(terminal: Terminal, evaluation: Evaluation) -> None:
    if evaluation.flagged_from is not None:
        terminal.say("  By the likelier label, as `classify` gives it, and not by what is flagged:", "dim")
    scores = evaluation.label_scores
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
            for label in evaluation.most_mistaken(_LABELS_SHOWN)
            for score in [scores[label]]
        ),
        "<>",
    )
    terminal.left_out(len(scores) - _LABELS_SHOWN, "more with fewer mistakes")
    terminal.say("  Precision: how often the label is right when given. Recall: how many it finds.", "dim")
    commonest, baseline = evaluation.majority
    errors = f"{counted(evaluation.errors, 'error')}; 95% interval {between(evaluation.accuracy_interval)}"
    terminal.say()
    terminal.table(
        ["", "", ""],
        [
            ["Accuracy", percent(evaluation.accuracy), errors],
            ["Majority baseline", percent(baseline), f"always answering {commonest}"],
            ["Unsure", percent(float(evaluation.unsure.mean())), evaluation.about_the_unsure],
        ],
        "<><",
    )


def _show_thresholds(terminal: Terminal, detection: Detection) -> None:
    terminal.heading(f"What other thresholds for {detection.label} would give")
    terminal.table(
        ["threshold", "caught", "missed", "false alarms", "in 1,000", "precision", ""],
        (
            [
                chance(tally.threshold),
                percent(tally.recall),
                f"{tally.missed:,}",
                f"{tally.false_alarms:,}",
                per_thousand(tally.false_alarm_rate),
                percent(tally.precision),
                "in use" if tally == detection.in_use else "",
            ]
            for tally in detection.thresholds
        ),
        ">",
    )


def _show_matrix(terminal: Terminal, evaluation: Evaluation) -> None:
    """Columns are headed by the labels if they fit, or else by letters if those do."""
    known, matrix = evaluation.results.labels, evaluation.confusion
    last = [NO_ANSWER] if matrix[:, -1].any() else []
    layouts = [(list(evaluation.labels), [*known, *last])]
    if len(evaluation.labels) <= len(ascii_uppercase):
        lettered = [
            f"{letter}: {label}" for letter, label in zip(ascii_uppercase, evaluation.labels, strict=False)
        ]
        layouts.append((lettered, [*ascii_uppercase[: len(known)], *last]))
    digits = [len(f"{most:,}") for most in matrix.max(axis=0).tolist()]
    for names, heads in layouts:
        width = sum(2 + max(cell_len(head), most) for head, most in zip(heads, digits, strict=False))
        if 2 + max(map(cell_len, names)) + width <= min(terminal.console.width, _WIDEST_MATRIX):
            terminal.heading("Confusion matrix: the right label down, the answer across")
            counts = ([f"{count:,}" for count in row[: len(heads)]] for row in matrix.tolist())
            terminal.table(
                ["", *heads], ([name, *row] for name, row in zip(names, counts, strict=True)), "<>"
            )
            return


def _show_confusions(terminal: Terminal, evaluation: Evaluation) -> None:
    terminal.heading("The commonest confusions (--format json has the whole confusion matrix)")
    rows = (
        [label, answer, f"{documents:,}", percent(share)]
        for label, answer, documents, share in evaluation.confusions[:_CONFUSIONS_SHOWN]
    )
    terminal.table(["right label", "answer", "documents", "of the label"], rows, "<<>")
