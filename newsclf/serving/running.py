"""Runs the HTTP server, the spamd server or both in one event loop, until a signal stops them."""

import asyncio
import os
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING

from newsclf.core.errors import NewsclfError
from newsclf.serving.live import LiveModel

if TYPE_CHECKING:
    import uvicorn
    from starlette.types import ASGIApp

_SECONDS_TO_FINISH = 5


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise _cannot_listen(host, port, error) from None


def run(
    live: LiveModel,
    http: "tuple[ASGIApp, socket.socket] | None",
    spamd_port: int | None,
    allow_learning: bool,
    announce: Callable[[str], None],
) -> None:
    # A small request takes the interpreter from a big one many times, by default after a 5 ms wait each.
    sys.setswitchinterval(0.0002)

    async def serve() -> None:
        loop, terminated = asyncio.get_running_loop(), asyncio.Event()
        web = _web_server(http[0]) if http else None

        def terminate(*_: object) -> None:
            """Being told to stop is no failure. uvicorn passes the signal on once its requests are done."""
            loop.call_soon_threadsafe(terminated.set)
            if web:
                web.should_exit = True

        signal.signal(signal.SIGTERM, terminate)
        with ExitStack() as servers:
            if spamd_port is not None:
                spamd = servers.enter_context(closing(await _start_spamd(live, spamd_port, allow_learning)))
                announce(f"Serving spamd on {_address(spamd.sockets[0].getsockname())}")
            if http and web:
                announce(f"Serving the page and the API on http://{_address(http[1].getsockname())}")
                await web.serve([http[1]])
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


def _web_server(app: "ASGIApp") -> "uvicorn.Server":
    import uvicorn

    config = uvicorn.Config(
        app,
        lifespan="off",
        ws="none",
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=_SECONDS_TO_FINISH,
    )
    config.load()
    return uvicorn.Server(config)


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
