"""Keeps clients from using up a server's files or its memory, whichever protocol they speak."""

import asyncio
import os
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import Executor
from contextvars import ContextVar
from tempfile import SpooledTemporaryFile
from time import monotonic
from typing import IO, Any, TypeVar

IDLE_SECONDS = 30.0
"""How long a client may neither send nor take anything, unless it is the one that is kept waiting."""

_SPOOLED_BYTES = 64 << 10
_FILE_LIMIT = os.sysconf("SC_OPEN_MAX") if hasattr(os, "sysconf") else 1024
_MAX_CONNECTIONS = max((_FILE_LIMIT - 64) // 3, 1)  # a socket and two spools each, and 64 files to spare

_Answer = TypeVar("_Answer")
_current: ContextVar["Watched"] = ContextVar("connection")
_connections: OrderedDict["Watched", None] = OrderedDict()
"""Longest silent first. There is one list, as the limit on open files is the whole process's."""


def spool() -> IO[bytes]:
    """Room for a request or its answer: in memory while it is small, and then in a private, nameless file."""
    return SpooledTemporaryFile(_SPOOLED_BYTES)


async def in_thread(queue: Executor, work: Callable[..., _Answer], *arguments: Any) -> _Answer:
    """Do a client's work in a thread. Its connection doesn't count as idle meanwhile."""
    connection = _current.get()
    connection.kept_waiting = True
    try:
        return await asyncio.get_running_loop().run_in_executor(queue, work, *arguments)
    finally:
        connection.kept_waiting = False
        connection.note_activity()


class Watched(asyncio.Protocol):
    """A mixin that drops a silent connection in time, or at once when a newcomer needs room."""

    kept_waiting = False

    def connection_made(self, transport: Any) -> None:
        self._abort = transport.abort
        self._timer = asyncio.get_running_loop().call_later(IDLE_SECONDS, self._drop_if_idle)
        _connections[self], self._last_active = None, monotonic()
        _current.set(self)  # the tasks that the protocol starts inherit it
        super().connection_made(transport)
        if len(_connections) > _MAX_CONNECTIONS:
            next(other for other in _connections if not other.kept_waiting)._drop()

    def data_received(self, data: Any) -> None:
        self.note_activity()
        _current.set(self)
        super().data_received(data)

    def resume_writing(self) -> None:
        self.note_activity()
        super().resume_writing()

    def connection_lost(self, error: Exception | None) -> None:
        self._timer.cancel()
        _connections.pop(self, None)
        super().connection_lost(error)

    def note_activity(self) -> None:
        self._last_active = monotonic()
        if self in _connections:
            _connections.move_to_end(self)

    def _drop_if_idle(self) -> None:
        left = IDLE_SECONDS - (0 if self.kept_waiting else monotonic() - self._last_active)
        if left > 0:
            self._timer = asyncio.get_running_loop().call_later(left, self._drop_if_idle)
        else:
            self._drop()

    def _drop(self) -> None:
        _connections.pop(self, None)
        self._abort()
