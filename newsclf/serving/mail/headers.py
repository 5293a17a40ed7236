"""The verdict as SpamAssassin words it, spliced into a message's own bytes."""

import re
from typing import Literal, NamedTuple

from newsclf.core.errors import NewsclfError

REQUIRED = 5.0
"""The score from which mail is flagged."""

_MAX_STARS = 50

# Headers must follow an mbox envelope, and must not adopt a stray indented line as their continuation.
_PREAMBLE = re.compile(rb"(?:\xef\xbb\xbf)?(?:>?From (?![ \t]*:).*\n|[ \t].*\n)*+")
_BLANK_LINE = re.compile(rb"^\r?\n", re.MULTILINE)
_OLD_VERDICT = re.compile(
    rb"^X-Spam-(?:Flag|Status|Level)[ \t]*:.*+(?:\n[ \t].*+)*+\n?", re.IGNORECASE | re.MULTILINE
)


class Verdict(NamedTuple):
    kind: Literal["spam", "ham", "unsure"]
    score: float
    """Log-odds, shifted to reach `REQUIRED` for spam and for nothing else."""

    @property
    def flagged(self) -> bool:
        return self.kind == "spam"

    def headers(self) -> list[str]:
        answer = "Yes" if self.flagged else "No"
        return [
            *(["X-Spam-Flag: YES"] if self.flagged else []),
            f"X-Spam-Level: {'*' * min(int(self.score), _MAX_STARS)}",
            f"X-Spam-Status: {answer}, score={self.score:.1f} required={REQUIRED} verdict={self.kind}",
        ]


def marked(message: bytes, verdict: Verdict | None) -> bytes:
    """The message with this verdict, or none, in place of its own, and no other byte changed."""
    preamble = _PREAMBLE.match(message)
    start = preamble.end() if preamble else 0
    if verdict and message.startswith((b" ", b"\t"), start):
        raise NewsclfError("Can't judge the message: it has neither headers nor a body.")
    blank = _BLANK_LINE.search(message, start)
    end = blank.start() if blank else len(message)
    line_end = "\r\n" if message.endswith(b"\r\n", start, message.find(b"\n", start) + 1) else "\n"
    added = "".join(header + line_end for header in (verdict.headers() if verdict else ())).encode()
    headers = _OLD_VERDICT.sub(b"", message[start:end])
    return b"".join([message[:start], added, headers, memoryview(message)[end:]])


def head_of(message: bytes) -> bytes:
    """The headers, with the blank line that ends them."""
    blank = _BLANK_LINE.search(message)
    return message[: blank.end()] if blank else message
