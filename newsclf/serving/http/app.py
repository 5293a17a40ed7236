"""The HTTP interface: `POST /classify`, a health check, the page's files and what the page asks for."""

from importlib.resources import files

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp

from newsclf.core.errors import NewsclfError
from newsclf.reports.html import asset
from newsclf.serving.http.guard import Guard, refusal
from newsclf.serving.http.page import HEADERS, Page
from newsclf.serving.http.scoring_api import ScoringApi
from newsclf.serving.live import LiveModel

_SCRIPTS = ("page.js", "server.js", "choices.js", "saving.js")


def create_app(live: LiveModel, page: Page, token: str | None, link_secret: str | None) -> ASGIApp:
    """The token guards the API and the page alike. Without one, the link's secret guards the page."""
    own = files("newsclf.serving.http") / "assets"
    api, actions = Route("/classify", ScoringApi(live).classify, methods=["POST"]), page.routes()
    public = [
        _constant("/health", b'{"status":"ok"}', "application/json"),
        _constant("/", (own / "page.html").read_bytes(), "text/html"),
        _constant("/page.css", asset("shared.css").encode() + (own / "page.css").read_bytes(), "text/css"),
        *(_constant(f"/{name}", (own / name).read_bytes(), "text/javascript") for name in _SCRIPTS),
    ]
    app = Starlette(
        routes=[api, *public, *actions],
        exception_handlers=dict.fromkeys((HTTPException, NewsclfError, OSError), _refuse),
    )
    open_routes = public if token else [api, *public]
    return Guard(app, token, link_secret, frozenset(route.path for route in open_routes))


def _constant(path: str, content: bytes, media_type: str) -> Route:
    async def endpoint(request: Request) -> Response:
        return Response(content, headers=HEADERS, media_type=media_type)

    return Route(path, endpoint)


async def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return refusal(error.status_code, error.detail, dict(error.headers or {}))
    return refusal(503 if isinstance(error, OSError) else 409, str(error))
