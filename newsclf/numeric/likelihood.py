"""The one objective that every solver maximises."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import sparse

from newsclf.core.arrays import Floats, Sparse
from newsclf.numeric.outputs import Output


class Features(Protocol):
    """A matrix X, known by its products. Its last column is constant, so the last weight is the bias."""

    def shape(self, scores: int) -> tuple[int, int]:
        """Of the weights."""

    def times(self, weights: Floats) -> Floats: ...

    def transposed_times(self, residuals: Floats) -> Floats: ...


class FeaturesWithRows(Features, Protocol):
    """What a solver needs that visits one row at a time."""

    def rows(self) -> tuple[Sparse, Floats]:
        """Spell X out, as a matrix and a scale for each of its columns and each score."""


class Matrix:
    """Features that are a dense or sparse matrix, with a constant column added."""

    def __init__(self, values: "Floats | Sparse", constant: float = 1.0) -> None:
        self._values, self._transposed, self._constant = values, values.T, constant

    def shape(self, scores: int) -> tuple[int, int]:
        return self._values.shape[1] + 1, scores

    def times(self, weights: Floats) -> Floats:
        return np.asarray(self._values @ weights[:-1] + self._constant * weights[-1])

    def transposed_times(self, residuals: Floats) -> Floats:
        return np.vstack([self._transposed @ residuals, self._constant * np.einsum("ik->k", residuals)])

    def rows(self) -> tuple[Sparse, Floats]:
        column = sparse.csr_array(np.full((self._values.shape[0], 1), self._constant))
        matrix = sparse.hstack([sparse.csr_array(self._values), column], format="csr", dtype=np.float64)
        return matrix, np.ones(self.shape(1))


@dataclass(frozen=True)
class Likelihood:
    """The penalised log-likelihood of weights W, with scores Z = XW + offset and their probabilities P:

        L(W)   = Σᵢ sᵢ · (yᵢ·zᵢ − log partition(zᵢ)) − penalty/2 · ‖W‖²
        ∇L     = Xᵀ(s ⊙ (Y − P)) − penalty · W
        −∇²L·V = Xᵀ(s ⊙ ∂P/∂Z · XV) + penalty · V

    X is rows × columns, W is columns × scores, and Y, Z and P are rows × scores. The bias isn't penalised.
    The arithmetic is as wide as the targets' type.
    """

    features: Features
    targets: Floats
    output: Output
    penalty: float = 0.0
    offset: Floats | float = 0.0
    sample_weights: Floats | None = None
    """s: how many times each row counts."""
    preconditioner: Floats | float = 1.0
    """Diagonal: an estimate of one over each weight's curvature, to any scale."""

    def zeros(self) -> Floats:
        return np.zeros(self.features.shape(self.targets.shape[1]), self.targets.dtype)

    def scores(self, weights: Floats) -> Floats:
        return self.features.times(weights) + self.offset

    def value(self, weights: Floats, scores: Floats) -> float:
        return self.log_likelihood(scores) - self.penalty / 2 * penalised_dot(weights, weights)

    def log_likelihood(self, scores: Floats) -> float:
        rows = np.einsum("ik,ik->i", self.targets, scores) - self.output.log_partition(scores)
        return float(self.weighted(rows[:, None]).sum(dtype=np.float64))

    def gradient(self, weights: Floats, probabilities: Floats) -> Floats:
        gradient = self.features.transposed_times(self.weighted(self.targets - probabilities))
        gradient[:-1] -= self.penalty * weights[:-1]
        return gradient

    def hessian_times(self, direction: Floats, moves: Floats, probabilities: Floats) -> Floats:
        """The negated Hessian times a direction, given the `moves` that it makes in the scores."""
        changes = self.output.jacobian_times(probabilities, moves)
        product = self.features.transposed_times(self.weighted(changes))
        product[:-1] += self.penalty * direction[:-1]
        return product

    def weighted(self, rows: Floats) -> Floats:
        """Multiply rows × anything by the sample weights, in place."""
        if self.sample_weights is not None:
            rows *= self.sample_weights[:, None]
        return rows


def penalised_dot(first: Floats, second: Floats) -> float:
    return float(np.vdot(first[:-1], second[:-1]))
