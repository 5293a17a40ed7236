"""`POST /classify`. Large bodies and answers wait on disk, so memory doesn't grow with the clients."""

from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from typing import IO

import orjson
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from newsclf.model.linear import LinearModel
from newsclf.serving.connections import in_thread, spool
from newsclf.serving.http import bodies
from newsclf.serving.live import LiveModel

_SMALL_BYTES = 8 << 10
_LARGE_BYTES = 1 << 20
_PROBABILITIES_AT_ONCE = 20_000
_CHUNK_BYTES = 256 << 10


def classify_route(live: LiveModel) -> Route:
    # Large requests have a queue of their own, so that everyday ones never wait behind them.
    everyday, large = ThreadPoolExecutor(2), ThreadPoolExecutor(1)

    async def classify(request: Request) -> Response:
        with spool() as body:
            size = await bodies.read(request, body)
            model = live.current()
            most_probabilities = size // len('"",') * len(model.labels)
            if size <= _SMALL_BYTES and most_probabilities <= _PROBABILITIES_AT_ONCE:
                # A thread would cost more than the scoring does.
                results = model.classify_many(bodies.texts_in(body.read(), len(model.labels)))
                return Response(orjson.dumps({"results": results}), media_type="application/json")
            answer = await in_thread(large if size > _LARGE_BYTES else everyday, _score, model, body)
        length = {"Content-Length": str(answer.tell())}
        return StreamingResponse(_chunks(answer), headers=length, media_type="application/json")

    return Route("/classify", classify, methods=["POST"])


def _score(model: LinearModel, body: IO[bytes]) -> IO[bytes]:
    texts = bodies.texts_in(body.read(), len(model.labels))
    step = _PROBABILITIES_AT_ONCE // len(model.labels)
    answer = spool()
    answer.write(b'{"results":[')
    for start in range(0, len(texts), step):
        results = orjson.dumps(model.classify_many(texts[start : start + step]))[1:-1]
        answer.write(b"," + results if start else results)
    answer.write(b"]}")
    return answer


async def _chunks(answer: IO[bytes]) -> AsyncIterator[bytes]:
    with answer:
        answer.seek(0)
        while chunk := answer.read(_CHUNK_BYTES):
            yield chunk
