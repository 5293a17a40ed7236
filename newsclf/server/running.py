"""Runs the HTTP server, the spamd server or both in one event loop, until a signal stops them."""

import asyncio
import os
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from newsclf.errors import NewsclfError
from newsclf.server.live import LiveModel

if TYPE_CHECKING:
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

    async def serve_spamd(port: int) -> asyncio.Server:
        from newsclf.mail.spamd import start_spamd

        try:
            server = await start_spamd(live, port, allow_learning)
        except OSError as error:
            raise _cannot_listen("127.0.0.1", port, error) from None
        announce(f"Serving spamd on {_address(server.sockets[0].getsockname())}")
        return server

    with asyncio.Runner(loop_factory=_loop_factory()) as runner:
        spamd = None if spamd_port is None else runner.run(serve_spamd(spamd_port))
        try:
            runner.run(_serve_http(*http, announce) if http else _until_terminated())
        finally:
            if spamd:
                spamd.close()


def _loop_factory() -> Callable[[], asyncio.AbstractEventLoop] | None:
    try:
        import uvloop
    except ImportError:  # it comes with the server extra, except on Windows
        return None
    return uvloop.new_event_loop


async def _serve_http(app: "ASGIApp", listener: socket.socket, announce: Callable[[str], None]) -> None:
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
    # Once it has finished its requests, uvicorn raises the signal again. Being told to stop is no failure.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    config.load()
    announce(f"Serving the page and the API on http://{_address(listener.getsockname())}")
    await uvicorn.Server(config).serve([listener])


async def _until_terminated() -> None:
    terminated = asyncio.Event()
    with suppress(NotImplementedError):  # Windows
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, terminated.set)
    await terminated.wait()


def _address(name: tuple[str, int]) -> str:
    host, port = name[:2]
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def _cannot_listen(host: str, port: int, error: OSError) -> NewsclfError:
    cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
    return NewsclfError(f"Can't listen on {_address((host, port))}: {cause}.")
