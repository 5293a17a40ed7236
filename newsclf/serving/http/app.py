"""The HTTP interface: `POST /classify`, a health check, and what the page asks for."""

from collections.abc import Awaitable, Callable
from functools import partial
from importlib.resources import files
from pathlib import PurePath

import orjson
from anyio import CapacityLimiter, to_thread
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp

from newsclf.core.document import Documents
from newsclf.core.errors import NewsclfError
from newsclf.model.explanation import explain
from newsclf.reports.html import asset, render
from newsclf.serving.http import bodies
from newsclf.serving.http.guard import Guard, refusal
from newsclf.serving.http.review import Review
from newsclf.serving.live import LiveModel

Endpoint = Callable[[Request], Awaitable[Response]]

_SMALL_BYTES = 8 << 10
_LARGE_BYTES = 1 << 20
_PASTED_BYTES = 2 << 20
_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
_PAGE_HEADERS = _HEADERS | {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
}


def create_app(live: LiveModel, review: Review, allow_learning: bool, token: str | None) -> ASGIApp:
    page = _Page(live, review, allow_learning)
    own = files("newsclf.serving.http") / "assets"
    public = [
        _constant("/health", b'{"status":"ok"}', "application/json"),
        _constant("/", (own / "page.html").read_bytes(), "text/html"),
        _constant("/page.js", (own / "page.js").read_bytes(), "text/javascript"),
        _constant("/page.css", asset("shared.css").encode() + (own / "page.css").read_bytes(), "text/css"),
    ]
    actions = (page.explain, page.review, page.label, page.skip, page.teach, page.undo)
    routes = [
        Route("/classify", _classifier(live), methods=["POST"]),
        *public,
        *(Route(f"/page/{action.__name__}", _fragment(action), methods=["POST"]) for action in actions),
    ]
    app = Starlette(
        routes=routes, exception_handlers=dict.fromkeys((HTTPException, NewsclfError, OSError), _refuse)
    )
    return Guard(app, token, frozenset(route.path for route in public))


def _classifier(live: LiveModel) -> Endpoint:
    one_at_a_time = CapacityLimiter(1)

    def answer(body: bytes) -> bytes:
        model = live.current()
        return orjson.dumps({"results": model.classify_many(bodies.texts_in(body, len(model.labels)))})

    async def classify(request: Request) -> Response:
        # A thread costs more than scoring a small request does. Large ones take turns, to bound the memory.
        body = await bodies.read(request)
        if len(body) <= _SMALL_BYTES:
            results = answer(body)
        else:
            limiter = one_at_a_time if len(body) > _LARGE_BYTES else None
            results = await to_thread.run_sync(answer, body, limiter=limiter)
        return Response(results, headers=_HEADERS, media_type="application/json")

    return classify


class _Page:
    """Answers the page with pieces of HTML, so that it and the report highlight with the same template."""

    def __init__(self, live: LiveModel, review: Review, allow_learning: bool) -> None:
        self._live, self._review, self._allow_learning = live, review, allow_learning
        self._render = partial(render, package="newsclf.serving.http", learning=allow_learning)

    def explain(self, body: bytes) -> bytes:
        [text] = bodies.strings_in(body, "text")
        model = self._live.current()
        return self._render("answer.html", labels=model.labels, explanation=model.explain(text))

    def review(self, body: bytes) -> bytes:
        return self._next("")

    def label(self, body: bytes) -> bytes:
        self._check_learning()
        return self._next(self._review.label(*bodies.strings_in(body, "key", "label")))

    def skip(self, body: bytes) -> bytes:
        return self._next(self._review.skip(*bodies.strings_in(body, "key")))

    def teach(self, body: bytes) -> bytes:
        self._check_learning()
        text, label = bodies.strings_in(body, "text", "label")
        return self._next(self._review.teach(Documents([text], ["pasted text"]), label))

    def undo(self, body: bytes) -> bytes:
        return self._next(self._review.undo())

    def _check_learning(self) -> None:
        if not self._allow_learning:
            raise HTTPException(403, "This server doesn't learn. Start it with --allow-learning.")

    def _next(self, outcome: str) -> bytes:
        model = self._live.current()
        progress = self._review.progress(model)
        return self._render(
            "review.html",
            name=PurePath(self._live.location).name,
            model=model,
            labels=model.labels,
            progress=progress,
            explanation=next(explain(model, progress.question.document)) if progress.question else None,
            outcome=outcome,
        )


def _fragment(action: Callable[[bytes], bytes]) -> Endpoint:
    async def endpoint(request: Request) -> Response:
        html = await to_thread.run_sync(action, await bodies.read(request, _PASTED_BYTES))
        return Response(html, headers=_PAGE_HEADERS, media_type="text/html")

    return endpoint


def _constant(path: str, content: bytes, media_type: str) -> Route:
    async def endpoint(request: Request) -> Response:
        return Response(content, headers=_PAGE_HEADERS, media_type=media_type)

    return Route(path, endpoint)


async def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return refusal(error.status_code, error.detail, dict(error.headers or {}))
    return refusal(409, str(error))
