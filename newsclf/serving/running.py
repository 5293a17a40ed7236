"""Runs the HTTP server, the spamd server or both in one event loop, until a signal stops them."""

import asyncio
import os
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING, NamedTuple

from newsclf.core.errors import NewsclfError
from newsclf.core.notes import note
from newsclf.serving.live import LiveModel

if TYPE_CHECKING:
    import uvicorn


class Http(NamedTuple):
    server: "uvicorn.Server"
    listener: socket.socket
    link_secret: str | None

    def announcement(self) -> list[str]:
        address = f"http://{_address(self.listener.getsockname())}"
        if not self.link_secret:
            return [f"Serving the page and the API on {address}"]
        return [
            f"Serving the API on {address}",
            f"Open your private link to the page: {address}/#{self.link_secret}",
        ]


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise _cannot_listen(host, port, error) from None


def run(live: LiveModel, http: Http | None, spamd_port: int | None, allow_learning: bool) -> None:
    # A small request takes the interpreter from a big one many times, by default after a 5 ms wait each.
    sys.setswitchinterval(0.0002)

    async def serve() -> None:
        loop, terminated = asyncio.get_running_loop(), asyncio.Event()
        web = http.server if http else None

        def terminate(*_: object) -> None:
            """Being told to stop is no failure. uvicorn passes the signal on once its requests are done."""
            loop.call_soon_threadsafe(terminated.set)
            if web:
                web.should_exit = True

        signal.signal(signal.SIGTERM, terminate)
        if os.name == "posix" and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:  # nohup ignores it
            signal.signal(signal.SIGHUP, terminate)
        with ExitStack() as servers:
            if spamd_port is not None:
                spamd = servers.enter_context(closing(await _start_spamd(live, spamd_port, allow_learning)))
                note(f"Serving spamd on {_address(spamd.sockets[0].getsockname())}")
            if http and web:
                note(*http.announcement())
                await web.serve([http.listener])
            else:
                await terminated.wait()

    with asyncio.Runner(loop_factory=_loop_factory()) as runner:
        runner.run(serve())


def _loop_factory() -> Callable[[], asyncio.AbstractEventLoop] | None:
    try:
        import uvloop
    except ImportError:  # it comes with the server extra, except on Windows
        return None
    return uvloop.new_event_loop


async def _start_spamd(live: LiveModel, port: int, allow_learning: bool) -> asyncio.Server:
    from newsclf.serving.mail.spamd import start_spamd

    try:
        return await start_spamd(live, port, allow_learning)
    except OSError as error:
        raise _cannot_listen("127.0.0.1", port, error) from None


def _address(name: tuple[str, int]) -> str:
    host, port = name[:2]
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def _cannot_listen(host: str, port: int, error: OSError) -> NewsclfError:
    cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
    return NewsclfError(f"Can't listen on {_address((host, port))}: {cause}.")
