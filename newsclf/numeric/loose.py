"""Features whose columns have a weight for only some of the scores, as befits a rare term and many labels."""

from typing import Any

import numpy as np
from scipy import sparse

from newsclf.core.arrays import Floats, Integers, Sparse


class LooseWeights:
    """Weight i is that of column `columns[i]` for score `scores[i]`. They are packed into full rows."""

    def __init__(self, values: Sparse, columns: Integers, scores: Integers, score_count: int) -> None:
        held = values.tocsc()[:, columns]
        shape = held.shape[0] * score_count, held.shape[1]
        places: Any = held.indices.astype(np.int32 if shape[0] < 2**31 else np.int64) * score_count
        places += scores.repeat(np.diff(held.indptr))
        self.matrix = sparse.csc_array((held.data, places, held.indptr), shape)
        """(Rows × scores) × weights."""
        self._score_count = score_count
        self.width = -(-len(columns) // score_count) + 1  # the last row, which would be the bias, is unused

    def unpacked(self, weights: Floats) -> Floats:
        return weights.ravel()[: self.matrix.shape[1]]

    def times(self, weights: Floats) -> Floats:
        return np.asarray(self.matrix @ self.unpacked(weights)).reshape(-1, self._score_count)

    def transposed_times(self, residuals: Floats) -> Floats:
        product = np.zeros((self.width, self._score_count), residuals.dtype)
        self.unpacked(product)[:] = self.matrix.T @ residuals.ravel()
        return product
