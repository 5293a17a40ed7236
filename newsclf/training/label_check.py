"""Stops training on too few labels, or on a guessed column of labels that holds something else."""

import re
from collections import Counter
from typing import NoReturn

import numpy as np

from newsclf.core import tagging
from newsclf.core.document import Documents
from newsclf.core.errors import NewsclfError, advice, option
from newsclf.core.settings import Settings
from newsclf.core.wording import listed, tallied
from newsclf.numeric.metrics import area_under_curve
from newsclf.numeric.outputs import BINARY
from newsclf.training.examples import Examples
from newsclf.training.heldout import HeldOut

_FEW_EXAMPLES = 10
_FRACTION = re.compile(r"-?\d*\.\d*[1-9]\d*")
_MIN_ROWS, _MAX_UNIQUE, _MAX_FRACTIONS = 20, 0.75, 10
_MIN_HELD_OUT, _MIN_OF_A_LABEL = 150, 5
_LARGEST_ERROR, _USEFUL_AUC = 0.05, 0.65  # Hard tasks, such as tone, reach about 0.7 from 100 examples.


def check_counts(examples: Examples, settings: Settings) -> list[str]:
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


def check_labels_recur(documents: Documents) -> None:
    counts = Counter(filter(None, documents.labels) if documents.label_guess else ())
    tags = {label: tagging.split(label, tagging.SEPARATORS) for label in counts}
    uses = Counter(tag for own in tags.values() for tag in own)
    unique = sum(counts[label] == 1 and all(uses[tag] == 1 for tag in own) for label, own in tags.items())
    if counts.total() >= _MIN_ROWS and unique > _MAX_UNIQUE * counts.total():
        hint = f" If the cells were split wrongly, give {option('separator')}."
        _stop(documents, f"nearly every row has a label of its own ({unique:,} of {counts.total():,})", hint)
    if documents.rows and sum(map(bool, map(_FRACTION.fullmatch, counts))) > _MAX_FRACTIONS:
        _stop(documents, "it holds measurements")


def check_labels_learnt(held_out: HeldOut | None) -> None:
    """Accuracy says little of a rare label, so this asks whether the scores rank each label's rows first."""
    if not (held_out and held_out.examples.documents.label_guess):
        return
    examples, rows = held_out.examples, held_out.rows
    members = examples.members[rows, examples.output.scored].T
    sizes = members.sum(axis=1)
    pairs = (sizes >= _MIN_OF_A_LABEL) * sizes * (len(rows) - sizes)
    error = np.sqrt(len(rows) / 12 / max(pairs.sum(), 1))  # of the AUC, as Mann and Whitney give it
    if len(rows) < _MIN_HELD_OUT or error > _LARGEST_ERROR:
        return  # So few can't tell a hard task from a hopeless one.
    probabilities = examples.output.probabilities(held_out.scores).T
    areas = [area_under_curve(*label) or 0 for label in zip(probabilities, members, strict=True)]
    if np.average(areas, weights=pairs) < min(0.5 + 3 * error, _USEFUL_AUC - 2 * error):
        _stop(examples.documents, "the model does no better than always giving the commonest")


def _stop(documents: Documents, cause: str, hint: str = "") -> NoReturn:
    guess, *others = documents.label_guess
    remedy = (
        f"Other columns that could hold them: {listed(others)}. Name the right column, or confirm this one,"
        if others
        else "No other column looks like labels. If this one is right, confirm it"
    )
    raise NewsclfError(
        f"Took column {guess} for the labels, but {cause}. {remedy} with {option('label_column')}.{hint}"
    )
