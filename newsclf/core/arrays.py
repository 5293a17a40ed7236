"""Names for the kinds of array that the package passes around."""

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
