"""Fits a table of numbers, with its columns scaled for the fit alone."""

from dataclasses import dataclass
from functools import partial
from hashlib import blake2b

import numpy as np
from scipy import sparse

from newsclf.core.arrays import Fingerprints, Floats, Integers, Sparse
from newsclf.core.errors import NewsclfError
from newsclf.core.notes import note
from newsclf.core.settings import Settings
from newsclf.core.wording import listed
from newsclf.model.table_columns import encode, learn_columns
from newsclf.model.table_weights import TableWeights
from newsclf.numeric.ascent import Solution
from newsclf.numeric.calibration import Calibration
from newsclf.numeric.folds import split
from newsclf.numeric.likelihood import Likelihood, Matrix
from newsclf.training.examples import Examples
from newsclf.training.heldout import Trial
from newsclf.training.trainer import Trainer, fold_count, run_solver

_PLAIN_FOLDS = 3  # a textbook rule makes all its passes again for each fold


@dataclass(frozen=True)
class _TableFit:
    solution: Solution
    fitted: TableWeights

    def weights(self, calibration: Calibration) -> TableWeights:
        """With few columns for its rows, the likelihood's own probabilities already come true."""
        return self.fitted


class TableTrainer(Trainer):
    def __init__(self, examples: Examples, settings: Settings) -> None:
        self.examples, self.settings, documents = examples, settings, examples.documents
        self.penalty = (0.0 if settings.plain else 1.0) if settings.penalty is None else settings.penalty

        cells = list(zip(*documents.rows, strict=True))
        self._columns = learn_columns(documents, settings.plain)
        used = [column for column in self._columns if column.is_used]
        left_out = listed(column.name for column in self._columns if not column.is_used)
        if not used:
            raise NewsclfError(f"There is no column to learn from: {left_out} only tells the rows apart.")
        if left_out:
            note(f"Left out {left_out}: such values only tell the rows apart.")
        named = bool(documents.header) and all(column.name in documents.header for column in used)
        self._weights = partial(TableWeights, self._columns, named=named, label_column=documents.label_column)
        used_cells = [own for own, column in zip(cells, self._columns, strict=True) if column.is_used]
        self._encoded = encode(used, used_cells)
        self._is_numeric = np.array([column.categories is None for column in used])
        self._sizes = [len(column.weight_names) for column in used]

        self.copies = self._copies(examples.strata)
        folds = _PLAIN_FOLDS if settings.plain else fold_count(len(documents))
        self.folds = split(examples.strata, self.copies, self.copies, folds)

    def hold_out(self, fold: int) -> Trial:
        fitted, rows = self.fit(fold).fitted, self.folds[fold]
        scores = self._matrix(rows, self._encoded.values[rows]) @ fitted.weights + fitted.bias
        return Trial(rows, scores[None], None)

    def _copies(self, answers: Integers) -> Fingerprints:
        """Equal rows are copies, unless the columns have so few values that rows are equal by chance."""
        table = self._encoded.values * np.where(self._is_numeric, 1, self._encoded.places + 1)
        digests = np.frombuffer(
            b"".join(blake2b(row.data, digest_size=8).digest() for row in table), np.uint64
        )
        shares = (np.unique(column, return_counts=True)[1] / len(table) for column in table.T)
        if len(table) * np.prod([share @ share for share in shares]) < 0.1:
            return digests
        return np.lexsort((answers, digests)).argsort().astype(np.uint64)

    def _matrix(self, rows: Integers, values: Floats) -> Sparse:
        starts = np.arange(len(rows) + 1) * values.shape[1]
        parts = values.ravel(), self._encoded.places[rows].ravel(), starts
        return sparse.csr_array(parts, shape=(len(rows), sum(self._sizes)))

    def fit(self, without: int | None = None) -> _TableFit:
        examples, settings, rows = self.examples, self.settings, self.rows_without(without)
        rows = np.sort(rows) if settings.plain else rows
        values = self._encoded.values[rows]
        # The bare likelihood has the same top in any units, and Newton finds it more surely in these.
        scaled = not settings.plain or (settings.solver == "newton" and not self.penalty)
        centres, spreads = np.zeros(values.shape[1]), np.ones(values.shape[1])
        for column in np.flatnonzero(self._is_numeric & scaled):
            centres[column], spreads[column] = _standardise(values[:, column], examples.weights_of(rows))
        features, targets = Matrix(self._matrix(rows, values)), examples.targets(rows).astype(float)
        # The last digits cost Newton a step or two with two labels. Otherwise they are most of the work.
        cheap = settings.solver == "newton" and targets.shape[1] == 1
        tolerance = 1e-12 if settings.plain else 1e-6 if cheap else 1e-4
        likelihood = Likelihood(
            features, targets, examples.output, self.penalty, 0.0, examples.weights_of(rows)
        )
        solution = run_solver(likelihood, settings, tolerance)
        weights = solution.weights[:-1] / np.repeat(spreads, self._sizes)[:, None]
        bias = solution.weights[-1] - np.repeat(centres, self._sizes) @ weights
        return _TableFit(solution, self._weights(bias, weights))


def _standardise(values: Floats, sample_weights: Floats | None) -> tuple[float, float]:
    """Centre and scale a column in place, and give its mean and standard deviation."""
    largest = float(np.abs(values).max()) or 1.0
    values /= largest  # or else the squares of huge or tiny units would leave the range of a float
    centre = float(np.average(values, weights=sample_weights))
    values -= centre
    spread = float(np.average(values**2, weights=sample_weights)) ** 0.5 or 1.0
    values /= spread
    return centre * largest, spread * largest
