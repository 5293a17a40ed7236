"""uvicorn, with the limits that it lacks."""

import logging
from asyncio import CancelledError

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from newsclf.serving.connections import watched

_SECONDS_TO_FINISH = 5
_HEAD_BYTES = 64 << 10


def web_server(app: ASGIApp) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        http=watched(_BoundedHead),  # type: ignore[arg-type]  # it only calls the class
        lifespan="off",
        ws="none",
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=_SECONDS_TO_FINISH,
    )
    config.load()
    # A second Ctrl-C cancels the requests in progress, which is no failure.
    logging.getLogger("uvicorn.error").addFilter(lambda record: CancelledError not in (record.exc_info or ()))
    return uvicorn.Server(config)


class _BoundedHead(HttpToolsProtocol):
    """The parser would keep a header of any size."""

    _bytes_since_progress = 0

    def data_received(self, data: bytes | memoryview) -> None:
        self._bytes_since_progress += len(data)
        super().data_received(data)
        if self._bytes_since_progress > _HEAD_BYTES and not self.transport.is_closing():
            self.send_400_response("The headers are too long.")

    def on_headers_complete(self) -> None:
        self._bytes_since_progress = 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._bytes_since_progress = 0
        super().on_body(body)
