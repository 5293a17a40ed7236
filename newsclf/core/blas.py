"""Keeps BLAS to one thread during a fit, as more would compete with ours and change the sums."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Lock

from threadpoolctl import threadpool_limits

_lock, _limit, _fits = Lock(), ExitStack(), 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is the whole process's, so of fits that overlap, the first sets it and the last lifts it."""
    global _fits
    with _lock:
        if not _fits:
            _limit.enter_context(threadpool_limits(1, "blas"))
        _fits += 1
    try:
        yield
    finally:
        with _lock:
            _fits -= 1
            if not _fits:
                _limit.close()
