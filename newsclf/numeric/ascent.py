"""What every solver takes and gives."""

from dataclasses import dataclass

from newsclf.core.arrays import Floats


@dataclass(frozen=True)
class Ascent:
    """How to ascend. Whatever is None, the solver chooses."""

    steps: int | None = None
    step_size: float | None = None
    shrinking: bool = False
    plain: bool = False
    """Follow the textbook rule: start at 1, and make every pass."""
    tolerance: float = 1e-8
    """Newton and batch ascent stop when the gradient has shrunk to this share of its first length.
    Newton's last gain must also be under half this share of the likelihood."""
    inner_steps: int = 100
    """The most rounds of conjugate gradients that go into one Newton step."""


@dataclass(frozen=True)
class Solution:
    weights: Floats
    history: list[float]
    """The penalised log-likelihood at the start and after each pass."""
    converged: bool
