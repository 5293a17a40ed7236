"""Spares a process most of its page faults, which would take a tenth of a start and a third of a long run.

The process then keeps the memory that it frees, so only the commands do this, and never the library.
"""

from functools import cache

import numpy as np

_LARGEST_BLOCK = 31 << 20


@cache
def prepare_heap() -> None:
    """Set aside two large arrays in turn, and free them untouched, which takes no memory.

    Once glibc has freed so large a block, it keeps smaller ones on its heap and reuses them. So the second
    lies on the heap, and as numpy asks for huge pages under a large array, all that follow it there get them.
    """
    for _ in range(2):
        np.empty(_LARGEST_BLOCK, np.uint8)
