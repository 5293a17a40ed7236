"""Names for the kinds of array that the package passes around, and checks of those read from a file."""

from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
Answers = NDArray[Any]
"""Each document's label, by its place among the labels; or, for tags, flags of documents × tags."""
Hashes = NDArray[np.uint64]
Sparse: TypeAlias = "csr_array[Any, tuple[int, int]]"


def require(*conditions: object) -> None:
    if not all(conditions):
        raise ValueError("The fields of a part don't agree.")


def all_below(numbers: Integers, limit: int) -> bool:
    """Whether the numbers are all positions in a sequence of this length."""
    return numbers.size == 0 or bool(numbers.min() >= 0 and numbers.max() < limit)
