"""Keeps clients from using up a server's files or its memory, whichever protocol they speak."""

import asyncio
import os
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import Executor
from contextvars import ContextVar
from tempfile import SpooledTemporaryFile
from time import monotonic
from typing import IO, Any, TypeVar, cast

IDLE_SECONDS = 30.0
"""How long a client may neither send nor take anything, unless it is the one that is kept waiting."""

_SPOOLED_BYTES = 64 << 10
_OWN_FILES = 64

_Answer = TypeVar("_Answer")
_current: ContextVar["_Watched"] = ContextVar("connection")
_connections: OrderedDict["_Watched", None] = OrderedDict()
"""Longest silent first. There is one list, as the limit on open files is the whole process's."""


def spool() -> IO[bytes]:
    """Room for a request or its answer: in memory while it is small, and then in a private, nameless file."""
    return SpooledTemporaryFile(_SPOOLED_BYTES)


def watched(make_protocol: Callable[..., asyncio.Protocol]) -> Callable[..., asyncio.Protocol]:
    """Drop these connections when they fall silent, and the longest silent when a newcomer needs room."""
    files = os.sysconf("SC_OPEN_MAX") if hasattr(os, "sysconf") else 1024
    most = max((files - _OWN_FILES) // 3, 1)  # a socket and two spools each
    return lambda **details: _Watched(make_protocol(**details), most)


async def in_turn(queue: Executor, work: Callable[..., _Answer], *arguments: Any) -> _Answer:
    """Do a client's work in a thread. Its connection doesn't count as idle meanwhile."""
    connection = _current.get()
    connection.kept_waiting = True
    try:
        return await asyncio.get_running_loop().run_in_executor(queue, work, *arguments)
    finally:
        connection.kept_waiting = False
        connection.note_activity()


class _Watched(asyncio.Protocol):
    def __init__(self, protocol: asyncio.Protocol, most_connections: int) -> None:
        self.kept_waiting = False
        self._protocol, self._most_connections = protocol, most_connections
        self._last_active = monotonic()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._timer = asyncio.get_running_loop().call_later(IDLE_SECONDS, self._drop_if_idle)
        _connections[self] = None
        _current.set(self)  # the tasks that the protocol starts inherit it
        self._protocol.connection_made(transport)
        if len(_connections) > self._most_connections:
            next(other for other in _connections if not other.kept_waiting)._drop()

    def data_received(self, data: bytes) -> None:
        self.note_activity()
        _current.set(self)
        self._protocol.data_received(data)

    def eof_received(self) -> bool | None:
        return self._protocol.eof_received()

    def pause_writing(self) -> None:
        self._protocol.pause_writing()

    def resume_writing(self) -> None:
        self.note_activity()
        self._protocol.resume_writing()

    def connection_lost(self, error: Exception | None) -> None:
        self._timer.cancel()
        _connections.pop(self, None)
        self._protocol.connection_lost(error)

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
        self._transport.abort()
