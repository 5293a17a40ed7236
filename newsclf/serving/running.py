"""Runs the HTTP server, the spamd server or both in one event loop, until a signal stops them."""

import asyncio
import os
import signal
import socket
import sys
from contextlib import ExitStack
from importlib import import_module
from importlib.util import find_spec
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


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise NewsclfError(f"Can't listen on {_address((host, port))}: {cause}.") from None


def run(live: LiveModel, http: Http | None, spamd_port: int | None, allow_learning: bool) -> None:
    # A small request takes the interpreter from a big one many times, by default after a 5 ms wait each.
    sys.setswitchinterval(0.0002)
    # uvloop comes with the server extra, except on Windows.
    new_loop = import_module("uvloop").new_event_loop if find_spec("uvloop") else None
    with asyncio.Runner(loop_factory=new_loop) as runner:
        runner.run(_serve(live, http, spamd_port, allow_learning))


async def _serve(live: LiveModel, http: Http | None, spamd_port: int | None, allow_learning: bool) -> None:
    loop, terminated = asyncio.get_running_loop(), asyncio.Event()

    def terminate(*_: object) -> None:
        """Being told to stop is no failure. uvicorn passes the signal on once its requests are done."""
        loop.call_soon_threadsafe(terminated.set)
        if http:
            http.server.should_exit = True

    signal.signal(signal.SIGTERM, terminate)
    if os.name == "posix" and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:  # nohup ignores it
        signal.signal(signal.SIGHUP, terminate)
    with ExitStack() as servers:
        if spamd_port is not None:
            from newsclf.serving.mail.spamd import start_spamd

            listener = servers.enter_context(listen("127.0.0.1", spamd_port))  # spamd has no authentication
            servers.callback((await start_spamd(live, listener, allow_learning)).close)
            note(f"Serving spamd on {_address(listener.getsockname())}")
        if http:
            address = f"http://{_address(http.listener.getsockname())}"
            note(f"Serving {'the API' if http.link_secret else 'the page and the API'} on {address}")
            if http.link_secret:
                note(f"Open your private link to the page: {address}/#{http.link_secret}")
        await (http.server.serve([http.listener]) if http else terminated.wait())


def _address(name: tuple[str, int]) -> str:
    host, port = name[:2]
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
