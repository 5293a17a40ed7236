"""Features whose columns have a weight for only some of the scores, as befits a rare term and many labels."""

from typing import Any

import numpy as np
from scipy import sparse

from newsclf.core.arrays import Floats, Integers, Sparse


class SparseWeights:
    """Weight i is that of column `columns[i]` for score `scores[i]`. The likelihood's bias goes unused."""

    def __init__(self, values: Sparse, columns: Integers, scores: Integers, score_count: int) -> None:
        held = values.tocsc()[:, columns]
        shape = held.shape[0] * score_count, held.shape[1]
        places: Any = held.indices.astype(np.int32 if shape[0] < 2**31 else np.int64) * score_count
        places += scores.repeat(np.diff(held.indptr))
        self._matrix = sparse.csc_array((held.data, places, held.indptr), shape)  # (rows × scores) × weights
        self._score_count = score_count

    def shape(self, scores: int) -> tuple[int, int]:
        return self._matrix.shape[1] + 1, 1

    def times(self, weights: Floats) -> Floats:
        products = self._matrix @ weights.ravel()[: self._matrix.shape[1]]
        return np.asarray(products).reshape(-1, self._score_count)

    def transposed_times(self, residuals: Floats) -> Floats:
        return np.append(self._matrix.T @ residuals.ravel(), residuals.dtype.type(0))[:, None]
