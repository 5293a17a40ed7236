"""Fits a table of numbers, with its columns scaled for the fit alone."""

from functools import partial
from hashlib import blake2b

import numpy as np
from scipy import sparse

from newsclf.core.arrays import Fingerprints, Floats, Integers, Sparse
from newsclf.core.document import Documents
from newsclf.core.errors import NewsclfError
from newsclf.core.settings import Settings
from newsclf.core.wording import listed
from newsclf.model.table_columns import Column, counts_the_rows, encode
from newsclf.model.table_weights import TableWeights
from newsclf.numeric.ascent import Fit
from newsclf.numeric.folds import split
from newsclf.numeric.likelihood import Likelihood, Matrix
from newsclf.numeric.logistic import indicators
from newsclf.training.trainer import Fitted, Giveaway, Trial, fold_count, run_solver

_PLAIN_FOLDS = 3  # a textbook rule makes all its passes again for each fold


class TableTrainer:
    # With few columns for its rows, the fitted likelihood's own probabilities already come true.
    needs_calibration = False

    def __init__(
        self, documents: Documents, answers: Integers, labels: int, settings: Settings, notes: list[str]
    ) -> None:
        self._settings = settings
        self.penalty = (0.0 if settings.plain else 1.0) if settings.penalty is None else settings.penalty
        self._targets = indicators(answers, labels).astype(float)

        cells = list(zip(*documents.rows, strict=True))
        self._columns = _learn_columns(documents, cells, settings.plain)
        used = [column for column in self._columns if column.is_used]
        left_out = listed(column.name for column in self._columns if not column.is_used)
        if not used:
            raise NewsclfError(f"There is no column to learn from: {left_out} only tells the rows apart.")
        if left_out:
            notes.append(f"Left out {left_out}: such values only tell the rows apart.")
        named = bool(documents.header) and all(column.name in documents.header for column in used)
        self._weights = partial(TableWeights, self._columns, named=named, label_column=documents.label_column)
        used_cells = [own for own, column in zip(cells, self._columns, strict=True) if column.is_used]
        self._encoded = encode(used, used_cells, {})
        self._is_numeric = np.array([column.categories is None for column in used])
        self._sizes = [len(column.weight_names) for column in used]

        self.copies = self._copies(answers)
        folds = _PLAIN_FOLDS if settings.plain else fold_count(len(documents))
        self.folds = split(answers, self.copies, self.copies, folds)

    def hold_out(self, fold: int) -> Trial:
        weights, bias, _ = self._fit(np.concatenate(self.folds[:fold] + self.folds[fold + 1 :]))
        rows = self.folds[fold]
        return Trial((self._matrix(rows, self._encoded.values[rows]) @ weights + bias)[None], None)

    def fit(self) -> Fitted:
        weights, bias, fit = self._fit(np.concatenate(self.folds))
        return Fitted(fit, lambda _: self._weights(bias, weights))

    def giveaways(self) -> list[Giveaway]:
        return []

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

    def _fit(self, rows: Integers) -> tuple[Floats, Floats, Fit]:
        settings = self._settings
        rows = np.sort(rows) if settings.plain else rows
        values = self._encoded.values[rows]
        # The bare likelihood has the same top in any units, and Newton finds it more surely in these.
        scaled = not settings.plain or (settings.solver == "newton" and not self.penalty)
        centres, spreads = np.zeros(values.shape[1]), np.ones(values.shape[1])
        for column in np.flatnonzero(self._is_numeric & scaled):
            centres[column], spreads[column] = _standardise(values[:, column])
        features = Matrix(self._matrix(rows, values))
        # The last digits cost Newton a step or two with two labels. Otherwise they are most of the work.
        cheap = settings.solver == "newton" and self._targets.shape[1] == 1
        tolerance = 1e-12 if settings.plain else 1e-6 if cheap else 1e-4
        fit = run_solver(Likelihood(features, self._targets[rows], self.penalty), settings, tolerance)
        weights = fit.weights[:-1] / np.repeat(spreads, self._sizes)[:, None]
        return weights, fit.weights[-1] - np.repeat(centres, self._sizes) @ weights, fit


def _learn_columns(documents: Documents, cells: list[tuple[str, ...]], plain: bool) -> tuple[Column, ...]:
    given = documents.header or [""] * len(cells)
    names = [name or f"x{number + 1}" for number, name in enumerate(given)]
    columns = [Column.learn(name, own, documents.sources) for name, own in zip(names, cells, strict=True)]
    if not (plain or given[0]) and len(columns) > 1 and counts_the_rows(cells[0]):
        columns[0] = Column(names[0], [])
    return tuple(columns)


def _standardise(values: Floats) -> tuple[float, float]:
    """Centre and scale a column in place, and give its mean and standard deviation."""
    largest = float(np.abs(values).max()) or 1.0
    values /= largest  # or else the squares of huge or tiny units would leave the range of a float
    centre = float(values.mean())
    values -= centre
    spread = float(values.std()) or 1.0
    values /= spread
    return centre * largest, spread * largest
