"""Telling mail by its content, and cutting an mbox file into messages."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from newsclf.core.document import Documents
from newsclf.readers.limits import MAX_RECORD_BYTES
from newsclf.readers.mail.message import read_message
from newsclf.readers.partition import Partition, join
from newsclf.readers.streams import numbered, whole_records

# The time and the header after it tell a separator from a sentence that its writer failed to escape.
_SEPARATOR = rb"From (?:[^\n]{0,300}\d:\d\d[^\n]{0,100}|\S*[ \r]*)\n(?=>From |[!-9;-~]+:)"
_MAILBOX = re.compile(rb"\s*" + _SEPARATOR)
_NEXT_MESSAGE = re.compile(rb"\n(?=From )(?=%b)" % _SEPARATOR)
_HEADERS = re.compile(rb"(?:\xef\xbb\xbf)?(?:[!-9;-~]++:.*+\n(?:[ \t].*+\n)*+)++")
_MAIL_HEADER = re.compile(
    rb"^(?:(received|return-path|delivered-to|message-id|mime-version|from(?=:.*@))|from|to|subject|date):",
    re.IGNORECASE | re.MULTILINE,
)


def is_mailbox(head: bytes) -> bool:
    return _MAILBOX.match(head) is not None


def is_message(head: bytes) -> bool:
    """Whether this starts with two of mail's headers, one of which a memo or an article wouldn't have."""
    headers = _HEADERS.match(head)
    found = _MAIL_HEADER.findall(headers[0]) if headers else []
    return len(found) >= 2 and any(found)


def mailbox_partitions(chunks: Iterator[bytes], path: str, keep: Sequence[str]) -> Iterator[Partition]:
    for line, block in numbered(whole_records(chunks, _last_start)):
        yield partial(_read_messages, block, line, path, keep)


def _last_start(data: bytes) -> int:
    end = len(data)
    while (end := data.rfind(b"\nFrom ", 0, end)) >= 0:
        if _NEXT_MESSAGE.match(data, end):
            break
    if len(data) - end - 1 > MAX_RECORD_BYTES:
        return len(data)  # Hand over enough of a message to have it refused, and go on to the next.
    return end + 1


def _read_messages(block: bytes, line: int, path: str, keep: Sequence[str]) -> Documents:
    messages = []
    for position, raw in enumerate(_NEXT_MESSAGE.split(block)):
        is_remainder = position == 0 and line > 1 and not raw.startswith(b"From ")
        if raw.strip() and not is_remainder:
            messages.append(read_message(raw, f"{path}:{line}", keep))
        line += raw.count(b"\n") + 1
    return join(messages)
