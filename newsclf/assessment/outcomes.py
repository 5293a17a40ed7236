"""What an evaluation keeps of a model's results. It grows with the documents, and not with the labels."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from newsclf.core.arrays import Answers, Flags, Floats, Integers
from newsclf.model.results import Results
from newsclf.numeric.outputs import Output

NEGLIGIBLE = 0.1
"""Of many labels, nearly all are below this probability for any one document, and rightly."""


class Outcomes(NamedTuple):
    """An entry for each document."""

    choices: Integers
    judged: Flags
    notes: NDArray[np.object_]
    scores: Floats
    """The first, which of two labels is the only one."""
    losses: Floats
    """The log loss, or NaN where there is no probability for the right answer."""

    @property
    def has_loss(self) -> Flags:
        return ~np.isnan(self.losses)


class Candidates(NamedTuple):
    """An entry for each label that a document has, is given, or may well have, in the documents' order."""

    rows: Integers
    places: Integers
    probabilities: Floats
    """NaN where the document was not judged, or the model lacks the label."""
    given: Flags
    right: Flags

    @property
    def errors(self) -> Floats:
        """For each label that is wrongly given or missed, how far off its probability is."""
        return np.where(self.given == self.right, 0, np.nan_to_num(np.abs(self.right - self.probabilities)))

    @property
    def severity(self) -> Floats:
        """A label that is wrongly given ranks above any that is missed."""
        return self.errors + (self.given & ~self.right)

    def of(self, row: int) -> "Candidates":
        start, stop = self.rows.searchsorted([row, row + 1])
        return Candidates._make(column[start:stop] for column in self)


def condense(
    batches: Iterable[Results], answers: Answers, output: Output, labels: int
) -> tuple[Outcomes, Candidates, dict[int, str]]:
    """`labels` counts the model's own and any that only the answers have. Also give what couldn't be read."""
    outcomes, candidates, problems, start = [], [], {}, 0
    for results in batches:
        own = answers[start : start + len(results.notes)]
        right = output.memberships(own, labels)
        outcomes.append(_outcomes(results, right, output, has_one_label=own.ndim == 1))
        candidates.append(_candidates(results, right, start))
        problems.update({start + row: problem for row, problem in results.problems.items()})
        start += len(own)
    return (
        Outcomes._make(map(np.concatenate, zip(*outcomes, strict=True))),
        Candidates._make(map(np.concatenate, zip(*candidates, strict=True))),
        problems,
    )


def _outcomes(results: Results, right: Flags, output: Output, has_one_label: bool) -> Outcomes:
    known, scores = right[:, : len(results.labels)], results.scores
    losses = output.log_partition(scores) - scores.sum(axis=1, where=known[:, output.scored])
    losses[~results.judged | (has_one_label & ~known.any(axis=1))] = np.nan
    notes = np.array(results.notes, object)
    return Outcomes(results.choices, results.judged, notes, scores[:, 0].copy(), losses)


def _candidates(results: Results, right: Flags, first_row: int) -> Candidates:
    lacking = [(0, 0), (0, right.shape[1] - len(results.labels))]
    given, probabilities = np.pad(results.given, lacking), np.pad(results.probabilities, lacking)
    probabilities[~results.judged] = probabilities[:, len(results.labels) :] = np.nan
    cells = rows, places = (given | right | (probabilities >= NEGLIGIBLE)).nonzero()
    return Candidates(rows + first_row, places, probabilities[cells], given[cells], right[cells])
