"""The HTTP server: its routes, and uvicorn with the limits that it lacks."""

import logging
from asyncio import CancelledError
from importlib.resources import files

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from newsclf.core.errors import NewsclfError
from newsclf.serving.connections import Watched
from newsclf.serving.http.guard import guarded, refusal
from newsclf.serving.http.page import HEADERS, PageActions
from newsclf.serving.http.review import Review
from newsclf.serving.http.scoring_api import classify_route
from newsclf.serving.live import LiveModel

_SCRIPTS = ("page.js", "server.js", "choices.js", "saving.js")
_SECONDS_TO_FINISH = 5
_HEAD_BYTES = 64 << 10


def http_server(
    live: LiveModel, review: Review, token: str | None, link_secret: str | None
) -> uvicorn.Server:
    config = uvicorn.Config(
        _app(live, review, token, link_secret),
        http=_HttpConnection,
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


def _app(live: LiveModel, review: Review, token: str | None, link_secret: str | None) -> ASGIApp:
    """The token guards the API and the page alike. Without one, the link's secret guards the page."""
    own = files("newsclf.serving.http") / "assets"
    shared_style = (files("newsclf.reports") / "assets/shared.css").read_bytes()
    api = classify_route(live)
    actions = PageActions(live, review, private=bool(token or link_secret)).routes()
    public = [
        _constant("/health", b'{"status":"ok"}', "application/json"),
        _constant("/", (own / "page.html").read_bytes(), "text/html"),
        _constant("/page.css", shared_style + (own / "page.css").read_bytes(), "text/css"),
        *(_constant(f"/{name}", (own / name).read_bytes(), "text/javascript") for name in _SCRIPTS),
    ]
    app = Starlette(
        routes=[api, *public, *actions],
        exception_handlers=dict.fromkeys((HTTPException, NewsclfError, OSError), _refuse),
    )
    open_routes = public if token else [api, *public]
    return guarded(app, token, link_secret, frozenset(route.path for route in open_routes))


def _constant(path: str, content: bytes, media_type: str) -> Route:
    async def endpoint(request: Request) -> Response:
        return Response(content, headers=HEADERS, media_type=media_type)

    return Route(path, endpoint)


async def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return refusal(error.status_code, error.detail, dict(error.headers or {}))
    return refusal(503 if isinstance(error, OSError) else 409, str(error))


class _HttpConnection(Watched, HttpToolsProtocol):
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
