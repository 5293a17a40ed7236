"""Fits a table of numbers, with its columns standardised for the fit alone.

With few columns for its rows, the likelihood's own probabilities are already calibrated.
"""

from functools import partial
from hashlib import blake2b

import numpy as np
from scipy import sparse

from newsclf.core.arrays import Floats, Hashes, Integers
from newsclf.core.errors import NewsclfError
from newsclf.core.notes import note
from newsclf.core.settings import Settings
from newsclf.core.wording import listed
from newsclf.model.table_columns import encode, learn_columns
from newsclf.model.table_scorer import TableScorer
from newsclf.numeric.ascent import Solution
from newsclf.numeric.likelihood import Likelihood, Matrix
from newsclf.training.examples import Examples
from newsclf.training.folds import Folds
from newsclf.training.trainer import Fit, Trainer, run_solver


class TableTrainer(Trainer):
    default_penalty = 1.0
    fold_count: int | None = None
    finds_row_numbers = True

    def __init__(self, examples: Examples, settings: Settings) -> None:
        self.examples, self.settings = examples, settings.with_penalty(self.default_penalty)
        documents = examples.documents
        columns = learn_columns(documents, self.finds_row_numbers)
        used = [column for column in columns if column.is_used]
        left_out = listed(column.name for column in columns if not column.is_used)
        if not used:
            raise NewsclfError(f"There is no column to learn from: {left_out} only tells the rows apart.")
        if left_out:
            note(f"Left out {left_out}: such values only tell the rows apart.")
        named = bool(documents.header) and all(column.name in documents.header for column in used)
        self._scorer = partial(TableScorer, columns, named=named, label_column=documents.label_column)
        cells = zip(*documents.rows, strict=True)
        self._encoded = encode(used, [own for own, one in zip(cells, columns, strict=True) if one.is_used])
        self._is_numeric = np.array([column.categories is None for column in used])
        self._sizes = [len(column.weight_names) for column in used]
        copies = self._copies()
        self.folds = Folds.of(examples, copies, copies, self.fold_count)

    def fit(self, without: int | None = None) -> Fit:
        examples, rows = self.examples, self.training_rows(without)
        values, counts = self._encoded.values[rows], examples.weights_of(rows)
        centres, spreads = np.zeros(values.shape[1]), np.ones(values.shape[1])
        for column in np.flatnonzero(self._is_numeric & self.standardises):
            centres[column], spreads[column] = _standardise(values[:, column], counts)
        parts = values.ravel(), self._encoded.places[rows].ravel(), np.arange(len(rows) + 1) * values.shape[1]
        features = Matrix(sparse.csr_array(parts, shape=(len(rows), sum(self._sizes))))
        targets, penalty = examples.targets(rows).astype(float), self.settings.penalty or 0
        solution = self.solve(Likelihood(features, targets, examples.output, penalty, 0.0, counts))
        weights = solution.weights[:-1] / np.repeat(spreads, self._sizes)[:, None]
        bias = solution.weights[-1] - np.repeat(centres, self._sizes) @ weights
        return Fit(solution, lambda blend: self._scorer(bias, weights))

    def training_rows(self, without: int | None) -> Integers:
        return self.folds.without(without)

    @property
    def standardises(self) -> bool:
        return True

    def solve(self, likelihood: Likelihood) -> Solution:
        # The last digits cost Newton a step or two with two labels. Otherwise they are most of the work.
        is_cheap = self.settings.solver == "newton" and likelihood.targets.shape[1] == 1
        return run_solver(likelihood, self.settings, 1e-6 if is_cheap else 1e-4)

    def _copies(self) -> Hashes:
        """Equal rows are copies, unless the columns have so few values that rows are equal by chance."""
        table = self._encoded.values * np.where(self._is_numeric, 1, self._encoded.places + 1)
        digests = np.frombuffer(
            b"".join(blake2b(row.data, digest_size=8).digest() for row in table), np.uint64
        )
        shares = (np.unique(column, return_counts=True)[1] / len(table) for column in table.T)
        if len(table) * np.prod([share @ share for share in shares]) < 0.1:
            return digests
        return np.lexsort((self.examples.strata, digests)).argsort().astype(np.uint64)


def _standardise(values: Floats, sample_weights: Floats | None) -> tuple[float, float]:
    """Centre and scale a column in place, and give its mean and standard deviation."""
    largest = float(np.abs(values).max()) or 1.0
    values /= largest  # or else the squares of huge or tiny units would leave the range of a float
    centre = float(np.average(values, weights=sample_weights))
    values -= centre
    spread = float(np.average(values**2, weights=sample_weights)) ** 0.5 or 1.0
    values /= spread
    return centre * largest, spread * largest
