"""Fits a table of numbers, with its columns scaled for the fit alone."""

from hashlib import blake2b

import numpy as np

from newsclf.arrays import Floats, Integers
from newsclf.document import Documents
from newsclf.learner import Fitted, Giveaway, Trial, climb, fold_count
from newsclf.numeric.ascent import Fit
from newsclf.numeric.folds import deal
from newsclf.numeric.likelihood import Matrix
from newsclf.numeric.logistic import indicators
from newsclf.settings import Settings
from newsclf.table.columns import Column, cells_by_column
from newsclf.table.weights import TableWeights


class TableLearner:
    # With few columns for its rows, the fitted likelihood's own probabilities already come true.
    needs_calibration = False

    def __init__(self, documents: Documents, answers: Integers, labels: int, settings: Settings) -> None:
        width = len(documents.rows[0])
        names = documents.header or [f"x{number + 1}" for number in range(width)]
        cells = cells_by_column(documents.rows, width)
        self._columns = tuple(
            Column.learn(*column, documents.sources) for column in zip(names, cells, strict=True)
        )
        self._values = np.hstack(
            [column.encode(cells[place], {}) for place, column in enumerate(self._columns)]
        )
        self._is_numeric = np.array(
            [c.categories is None for c in self._columns for _ in c.weight_names], np.bool_
        )
        self._targets = indicators(answers, labels).astype(float)
        self._named, self._settings = bool(documents.header), settings
        self.penalty = (0.0 if settings.plain else 1.0) if settings.penalty is None else settings.penalty
        digests = b"".join(blake2b(row.tobytes(), digest_size=8).digest() for row in self._values)
        self.copies = np.frombuffer(digests, np.uint64)
        self.folds = deal(answers, self.copies, self.copies, fold_count(len(documents)))

    def hold_out(self, fold: int) -> Trial:
        weights, bias, _ = self._fit(np.concatenate(self.folds[:fold] + self.folds[fold + 1 :]))
        return Trial((self._values[self.folds[fold]] @ weights + bias)[None], None)

    def fit(self) -> Fitted:
        weights, bias, fit = self._fit(np.concatenate(self.folds))
        return Fitted(fit, lambda _: TableWeights(self._columns, bias, weights, self._named))

    def giveaways(self) -> list[Giveaway]:
        return []

    def _fit(self, rows: Integers) -> tuple[Floats, Floats, Fit]:
        plain = self._settings.plain
        rows = np.sort(rows) if plain else rows
        values = self._values[rows]
        scaled = self._is_numeric & (not plain)
        centres = np.where(scaled, values.mean(axis=0), 0)
        spreads = np.where(scaled & (np.ptp(values, axis=0) > 0), values.std(axis=0), 1)
        features = Matrix((values - centres) / spreads)
        tolerance = 1e-12 if plain else 1e-6
        fit = climb(features, self._targets[rows], self.penalty, np.zeros(1), tolerance, self._settings)
        weights = fit.weights[:-1] / spreads[:, None]
        return weights, fit.weights[-1] - centres @ weights, fit
