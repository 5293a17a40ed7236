"""Features with few zeros, such as documents' meanings, which BLAS multiplies far faster than `Matrix`."""

import numpy as np
from scipy import sparse

from newsclf.core.arrays import Floats, Sparse


class DenseMatrix:
    def __init__(self, values: Floats, constant: float = 1.0) -> None:
        self._matrix = np.column_stack([values, np.full(len(values), constant, values.dtype)])
        self.width = self._matrix.shape[1]

    def times(self, weights: Floats) -> Floats:
        return self._matrix @ weights

    def transposed_times(self, residuals: Floats) -> Floats:
        return self._matrix.T @ residuals

    def rows(self) -> tuple[Sparse, Floats]:
        return sparse.csr_array(self._matrix), np.ones((self.width, 1))
