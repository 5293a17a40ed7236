"""Files of mail: telling them by their content, and cutting an mbox file into messages."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from newsclf.core.document import Documents
from newsclf.readers.files import OpenFile
from newsclf.readers.limits import MAX_RECORD_BYTES
from newsclf.readers.partition import Partition, join
from newsclf.readers.streams import numbered, read_all, whole_records

# The time and the header after it tell a separator from a sentence that its writer failed to escape.
_SEPARATOR = rb"From (?:[^\n]{0,300}\d:\d\d[^\n]{0,100}|\S*[ \r]*)\n(?=>From |[!-9;-~]+:)"
_SEPARATOR_BYTES = 500
_MAILBOX = re.compile(rb"\s*" + _SEPARATOR)
_NEXT_MESSAGE = re.compile(rb"\n(?=From )(?=%b)" % _SEPARATOR)
_BLANK_LINE = re.compile(rb"\n\r?\n")
_CONTENT_LENGTH = re.compile(rb"\nContent-Length: *(\d{1,9})\s", re.IGNORECASE)
_LINE_ENDS = re.compile(rb"[\r\n]{0,4}")
# Thunderbird's flags come before any header that a sender wrote. Other clients put theirs last.
_THUNDERBIRD_DELETED = re.compile(
    rb"(?:(?!Received:).+\n){1,6}X-Mozilla-Status(?:: \w{3}[89a-f]|2: \w\w[2367abef])", re.IGNORECASE
)
_DELETED = re.compile(rb"\nX-Status: [AFT]*D")
_HEADERS = re.compile(rb"(?:\xef\xbb\xbf|\d+ *\r?\n)?(?:[!-9;-~]++:.*+\n(?:[ \t].*+\n)*+)++")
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


def read_eml(opened: OpenFile) -> Iterator[Partition]:
    from newsclf.readers.mail.message import read_message  # Here, as every file is tested for mail.

    keep = opened.options.keep + opened.options.keep_of_mail
    yield partial(read_message, read_all(opened.chunks), opened.path, keep)


def read_mbox(opened: OpenFile) -> Iterator[Partition]:
    keep = opened.options.keep + opened.options.keep_of_mail
    return mailbox_partitions(opened.chunks, opened.path, keep)


def mailbox_partitions(chunks: Iterator[bytes], path: str, keep: Sequence[str]) -> Iterator[Partition]:
    for line, block in numbered(whole_records(chunks, _last_start, b"From ")):
        yield partial(_read_messages, block, line, path, keep)


def _last_start(data: bytes) -> int:
    *_, (start, _, _) = _messages(data, is_whole=False)
    # Hand over enough of a message to have it refused, and go on to the next.
    return len(data) if len(data) - start > MAX_RECORD_BYTES else start


def _messages(data: bytes, is_whole: bool = True) -> Iterator[tuple[int, int, int]]:
    """Where each message starts, where its headers end, and where it stops.

    Some programs don't escape a message quoted in a body, and give the body's length instead. That is
    believed if the next message starts there.
    """
    start = 0
    while True:
        following = _NEXT_MESSAGE.search(data, start)
        blank = _BLANK_LINE.search(data, start, following.end() if following else len(data))
        body = blank.end() if blank else following.end() if following else len(data)
        if following and (length := _CONTENT_LENGTH.search(data, start, body)):
            stop = body + int(length[1])
            if not is_whole and len(data) < stop + _SEPARATOR_BYTES < start + MAX_RECORD_BYTES:
                following = None
            elif following.start() < stop <= len(data) and (gap := _LINE_ENDS.match(data, stop)):
                promised = _NEXT_MESSAGE.match(data, gap.end() - 1)
                following = promised if promised or gap.end() == len(data) else following
        yield start, body, following.end() if following else len(data)
        if not following:
            return
        start = following.end()


def _read_messages(block: bytes, line: int, path: str, keep: Sequence[str]) -> Documents:
    from newsclf.readers.mail.message import read_message

    messages = []
    for start, body, stop in _messages(block):
        raw = block[start:stop]
        is_remainder = start == 0 and line > 1 and not raw.startswith(b"From ")
        if _THUNDERBIRD_DELETED.match(block, start, body) or _DELETED.search(block, start, body):
            messages.append(Documents([], left_out={"deleted message": 1}))
        elif raw.strip() and not is_remainder:
            messages.append(read_message(raw, f"{path}:{line}", keep))
        line += raw.count(b"\n")
    return join(messages)
