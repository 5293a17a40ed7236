"""Answers SpamAssassin's clients. The protocol has no authentication, so it is served on loopback only."""

import asyncio
import logging
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import suppress
from typing import IO

from newsclf.core.document import Documents
from newsclf.core.errors import NewsclfError
from newsclf.core.wording import visible
from newsclf.model.explanation import explain
from newsclf.model.linear import LinearModel
from newsclf.readers.mail.message import read_message
from newsclf.serving.connections import in_turn, spool, watched
from newsclf.serving.live import LiveModel
from newsclf.serving.mail import judging
from newsclf.serving.mail.headers import REQUIRED, Ruling, head_of, marked
from newsclf.serving.mail.protocol import CHUNK_BYTES, Refusal, Request, Status, read_request, reply
from newsclf.training import corrections

_SMALL_BYTES = 50_000
_LARGE_BYTES = 1_000_000
_REPORTED_TERMS = 10

_log = logging.getLogger(__name__)


async def start_spamd(live: LiveModel, port: int, allow_learning: bool) -> asyncio.Server:
    # This refuses a model that is no spam filter, and spares the first client the mail parser's import.
    judging.rule_on(live.current(), judging.read(b"From: a@b.example\nContent-Type: text/html\n\n<p>Ready"))
    serve = _Spamd(live, allow_learning).serve
    protocol = watched(lambda: asyncio.StreamReaderProtocol(asyncio.StreamReader(), serve))
    return await asyncio.get_running_loop().create_server(protocol, "127.0.0.1", port, backlog=1024)


class _Spamd:
    def __init__(self, live: LiveModel, allow_learning: bool) -> None:
        self._live, self._allow_learning = live, allow_learning
        # Slow work waits in queues of its own, so that everyday mail never waits behind it.
        self._everyday = ThreadPoolExecutor(4)
        self._large = ThreadPoolExecutor(1)
        self._learning = ThreadPoolExecutor(1)

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            # The client may be gone, or the server stopping.
            with suppress(OSError, asyncio.CancelledError), spool() as body, spool() as answer:
                await self._respond(reader, body, answer)
                await _send(answer, reader, writer)
        finally:
            writer.transport.abort()

    async def _respond(self, reader: asyncio.StreamReader, body: IO[bytes], answer: IO[bytes]) -> None:
        try:
            request = await read_request(reader, body)
        except Refusal as refusal:
            answer.write(refusal.reply())
            return
        if request.verb in ("PING", "SKIP"):
            answer.write(b"SPAMD/1.5 0 PONG\r\n" if request.verb == "PING" else b"")
        elif _is_quick(request):
            answer.write(self._answer(request))
        else:
            await in_turn(self._queue(request), lambda: answer.write(self._answer(request)))

    def _queue(self, request: Request) -> Executor:
        if request.verb == "TELL":
            return self._learning
        return self._large if request.size > _LARGE_BYTES or "compress" in request.headers else self._everyday

    def _answer(self, request: Request) -> bytes:
        """After any refusal, spamc passes the message on as it was."""
        try:
            return self._tell(request) if request.verb == "TELL" else _judge(self._live.current(), request)
        except Refusal as refusal:
            return refusal.reply()
        except NewsclfError as error:
            _log.warning("%s", cause := visible(str(error)))
            return Refusal(cause, Status.EX_DATAERR).reply()
        except Exception:
            _log.exception("Failed to answer %s", request.verb)
            return Refusal("internal error", Status.EX_SOFTWARE).reply()

    def _tell(self, request: Request) -> bytes:
        if not self._allow_learning:
            raise Refusal("learning needs --allow-learning", Status.EX_UNAVAILABLE)
        learn, forget = ("local" in request.headers.get(name, "") for name in ("set", "remove"))
        kind = request.headers.get("message-class")
        if learn == forget or (learn and kind not in ("ham", "spam")):
            raise Refusal("TELL needs Set: local with a Message-class, or else Remove: local")
        judging.check_filters_spam(model := self._live.current())
        message = judging.read(request.message(), keep=["date"])
        message.sources, message.labels = [f"spamd:{message.digests[0][:12]}"], [model.labels[kind == "spam"]]
        before, after = self._live.change(
            lambda held: (
                corrections.learn(held, message)
                if learn
                else corrections.forget(held, held.identities.keys(message))
            )
        )
        return reply([] if after is before else ["DidSet: local" if learn else "DidRemove: local"])


def _is_quick(request: Request) -> bool:
    """Most mail is scored in about a millisecond, which is not worth a trip to a thread."""
    return request.size < _SMALL_BYTES and request.verb != "TELL" and "compress" not in request.headers


async def _send(answer: IO[bytes], reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    answer.seek(0)
    while not writer.is_closing() and (chunk := answer.read(CHUNK_BYTES)):
        writer.write(chunk)
        await writer.drain()
    if writer.is_closing():
        return
    writer.write_eof()
    # Closing on unread bytes would reset the connection, and the client might never see the reply.
    while await reader.read(CHUNK_BYTES):
        pass
    writer.close()
    await writer.wait_closed()


def _judge(model: LinearModel, request: Request) -> bytes:
    """What can't be read is unsure. Refused, it would keep a forged verdict, or be deferred for ever."""
    raw = request.message()
    if not raw:
        raise Refusal("the message is empty", Status.EX_DATAERR)
    message = read_message(raw)
    for problem in message.problems.values():
        _log.warning("Can't judge a message: %s.", visible(problem))
    ruling = judging.rule_on(model, message)
    verdict = [f"Spam: {ruling.flagged} ; {ruling.score:.1f} / {REQUIRED}"]
    match request.verb:
        case "CHECK":
            return reply(verdict)
        case "SYMBOLS":
            return reply(verdict, f"NEWSCLF_{ruling.kind.upper()}".encode())
        case "PROCESS":
            return reply(verdict, marked(raw, ruling))
        case "HEADERS":
            return reply(verdict, marked(head_of(raw), ruling))
        case "REPORT_IFSPAM" if not ruling.flagged:
            return reply(verdict, b"")
        case _ if request.minor_version < 3:  # Exim would take a Content-length line as part of the report
            return reply(verdict) + _report(model, message, ruling)
        case _:
            return reply(verdict, _report(model, message, ruling))


def _report(model: LinearModel, message: Documents, ruling: Ruling) -> bytes:
    terms = next(explain(model, message)).terms[:_REPORTED_TERMS]
    lines = [
        f"newsclf: {ruling.kind}, with {ruling.score:.1f} points and {REQUIRED} required.",
        "The strongest evidence:",
        *(f"{contribution:+6.2f} {visible(term[:60])}" for term, contribution in terms),
    ]
    return "".join(f"{line}\n" for line in lines).encode("ascii", "backslashreplace")
