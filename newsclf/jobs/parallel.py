"""Runs one job on many partitions, on local cores or on a Dask cluster, with the results in order."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextvars import copy_context
from itertools import chain, islice
from operator import call
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from newsclf.core.cores import available_cores
from newsclf.core.document import Documents
from newsclf.core.errors import NewsclfError
from newsclf.readers import Partition

if TYPE_CHECKING:
    from concurrent.futures import Future

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_START_METHOD = "fork" if sys.platform == "linux" else "spawn"
_QUEUED_PER_WORKER = 3
_job: Callable[[Any], Any]


class Workers(NamedTuple):
    jobs: int | None = None
    cluster: str | None = None
    """The address of a Dask scheduler, to use in place of local cores."""

    def map(self, job: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
        return on_cluster(job, items, self.cluster) if self.cluster else on_cores(job, items, self.jobs)

    @property
    def path_prefix(self) -> str:
        """What is put before relative paths, so that other machines find them."""
        return f"{Path.cwd()}/./" if self.cluster else ""


def on_cores(job: Callable[[Item], Outcome], items: Iterable[Item], jobs: int | None) -> Iterator[Outcome]:
    """The first item is done here: a small input starts no process, and the workers inherit warm tables.

    A pool that forks starts all its workers at once, and a pipe doesn't say how long it is. So each pool
    does one round and gives way to one twice its size, and there are never more workers than items.
    """
    remaining = iter(items)
    yield from map(job, islice(remaining, 1))
    workers = 1
    while following := list(islice(remaining, 1)):
        most = available_cores(jobs)
        workers = min(2 * workers, most) if _START_METHOD == "fork" else most
        share = chain(following, islice(remaining, workers - 1 if workers < most else None))
        yield from _on_pool(job, share, workers) if workers > 1 else map(job, share)


def read_on_cores(partitions: Iterator[Partition], jobs: int | None) -> Iterator[Documents]:
    """Only mail takes longer to read than to send between processes."""
    for partition in partitions:
        yield (documents := partition())
        if documents.marks:
            yield from on_cores(call, partitions, jobs)


def _on_pool(job: Callable[[Item], Outcome], items: Iterator[Item], workers: int) -> Iterator[Outcome]:
    import multiprocessing
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

    context = multiprocessing.get_context(_START_METHOD)
    pool, wait = ProcessPoolExecutor(workers, context, _start_worker, (job,)), True
    try:
        yield from _in_order(lambda item: pool.submit(_run, item), items, workers)
    except (KeyboardInterrupt, GeneratorExit):
        wait = False
        raise
    except BrokenExecutor:
        raise NewsclfError(
            "A worker process was killed, perhaps for lack of memory. Try fewer jobs."
        ) from None
    finally:
        pool.shutdown(wait=wait, cancel_futures=True)


def on_cluster(job: Callable[[Item], Outcome], items: Iterable[Item], address: str) -> Iterator[Outcome]:
    """Dask does again whatever a lost worker held, the job itself included, as it too is a task's result."""
    try:
        import distributed
    except ImportError:
        raise NewsclfError(
            'A cluster needs Dask: in the newsclf folder, run pip install ".[cluster]"'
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
                lambda item: client.submit(call, shared, item, pure=False), iter(items), threads
            )
        except (distributed.KilledWorker, distributed.client.FutureCancelledError) as error:
            raise NewsclfError(f"The Dask cluster at {address} failed: {error}") from None


def _in_order(
    submit: "Callable[[Item], Future[Outcome]]", items: Iterator[Item], workers: int
) -> Iterator[Outcome]:
    """Keep only a few items under way. A thread hands them out, so a slow input holds no result back."""
    import queue
    import threading

    waiting: queue.Queue[Future[Outcome] | Exception | None] = queue.Queue(workers * _QUEUED_PER_WORKER)

    def hand_out() -> None:
        try:
            for item in items:
                waiting.put(submit(item))
            waiting.put(None)
        except Exception as error:
            waiting.put(error)

    for item in islice(items, 1):  # a pool forks at its first item, which must come before any thread
        waiting.put(submit(item))
    thread = threading.Thread(target=copy_context().run, args=[hand_out], daemon=True)  # readers make notes
    thread.start()
    while (entry := waiting.get()) is not None:
        if isinstance(entry, Exception):
            raise entry
        yield entry.result()
    thread.join()


def _start_worker(job: Callable[[Any], Any]) -> None:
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
