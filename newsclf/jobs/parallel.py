"""Runs one job on many partitions, on local cores or on a Dask cluster, with the results in order."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, TypeVar

from newsclf.core.cores import available_cores
from newsclf.core.errors import NewsclfError

if TYPE_CHECKING:
    from concurrent.futures import Future

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_WAITING_A_WORKER = 3
_job: Callable[[Any], Any]


def on_cores(job: Callable[[Item], Outcome], items: Iterable[Item], jobs: int | None) -> Iterator[Outcome]:
    """The first item is done here: a small input starts no process, and the workers inherit warm tables."""
    jobs = jobs or available_cores()
    remaining = iter(items)
    yield from map(job, remaining if jobs == 1 else islice(remaining, 1))
    if not (second := list(islice(remaining, 1))):
        return

    import multiprocessing
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    pool, patient = ProcessPoolExecutor(jobs, context, _adopt, (job,)), True
    try:
        yield from _in_order(lambda item: pool.submit(_run, item), chain(second, remaining), jobs)
    except (KeyboardInterrupt, GeneratorExit):
        patient = False
        raise
    except BrokenExecutor:
        raise NewsclfError(
            "A worker process was killed, perhaps for lack of memory. Try fewer --jobs."
        ) from None
    finally:
        pool.shutdown(wait=patient, cancel_futures=True)


def on_cluster(job: Callable[[Item], Outcome], items: Iterable[Item], address: str) -> Iterator[Outcome]:
    """Dask does again whatever a lost worker held, the job itself included, as it too is a task's result."""
    try:
        import distributed
    except ImportError:
        raise NewsclfError(
            '--cluster needs Dask: in the newsclf folder, run pip install ".[cluster]"'
        ) from None
    import pickle
    import warnings

    warnings.filterwarnings("ignore", "Sending large graph")
    try:
        client: Any = distributed.Client(address, timeout=10)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise NewsclfError(f"Can't reach a Dask scheduler at {address}: {error}") from None
    with client:
        shared = client.submit(pickle.loads, pickle.dumps(job))
        threads = max(sum(client.nthreads().values()), 1)
        try:
            yield from _in_order(
                lambda item: client.submit(_call, shared, item, pure=False), iter(items), threads
            )
        except (distributed.KilledWorker, distributed.client.FutureCancelledError) as error:
            raise NewsclfError(f"The Dask cluster at {address} failed: {error}") from None


def _in_order(
    submit: "Callable[[Item], Future[Outcome]]", items: Iterator[Item], workers: int
) -> Iterator[Outcome]:
    """Keep only a few items under way. A thread hands them out, so a slow input holds no result back."""
    import queue
    import threading

    waiting: queue.Queue[Future[Outcome] | Exception | None] = queue.Queue(workers * _WAITING_A_WORKER)

    def hand_out() -> None:
        try:
            for item in items:
                waiting.put(submit(item))
            waiting.put(None)
        except Exception as error:
            waiting.put(error)

    for item in islice(items, 1):  # a pool forks at its first item, which must come before any thread
        waiting.put(submit(item))
    threading.Thread(target=hand_out, daemon=True).start()
    while (entry := waiting.get()) is not None:
        if isinstance(entry, Exception):
            raise entry
        yield entry.result()


def _adopt(job: Callable[[Any], Any]) -> None:
    import multiprocessing
    import signal
    import threading

    global _job
    _job = job
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()


def _run(item: object) -> Any:
    return _job(item)


def _call(job: Callable[[Item], Outcome], item: Item) -> Outcome:
    return job(item)
