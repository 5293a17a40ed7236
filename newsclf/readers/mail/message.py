"""One message, as a mail client shows it."""

import binascii
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from newsclf.core.document import Documents
from newsclf.readers.decoding import decode
from newsclf.readers.limits import MAX_RECORD_BYTES, Unreadable, too_large
from newsclf.readers.mail.marks import Message, marks_of, without_tags
from newsclf.readers.markup import read_page
from newsclf.readers.partition import unread

if TYPE_CHECKING:
    from fast_mail_parser import PyLazyMimePart as Part

# The parser refuses damaged base64 and drops 8-bit bytes from quoted-printable, where clients show what they
# can. With this header renamed, it hands each part over as it was sent.
_TRANSFER_HEADER = re.compile(rb"\n(?=[Cc](?i:ontent-transfer-encoding):)")
_RENAMED = b"\nX-Undecoded-"

_ENVELOPE = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:>?From (?! *:).*\n)*")
_ESCAPED_FROM = re.compile(rb"\n>+From ")
_CHARSET = re.compile(r"charset\s*=\s*[\"']?([\w.:-]+)", re.IGNORECASE)
_BASE64_LINES = re.compile(rb"(?:\s*+[A-Za-z0-9+/]++=*+[ \t]*+(?:\n|\Z))*+")
_LOOKS_LIKE_HTML = re.compile(r"\s*<(?:!doctype|html|body)\b", re.IGNORECASE)


def read_message(raw: bytes, source: str = "-", keep: Sequence[str] = ()) -> Documents:
    """One record: the subject and the visible body, with marks. A message that can't be read is a problem."""
    try:
        message = _parse(raw)
    except Unreadable as problem:
        return unread(source, str(problem), keep)
    text = f"{without_tags(message.header('subject'))}\n{message.body}".strip()
    fields = {name: [_field(message, name.lower())] for name in keep}
    return Documents([text], [source], marks=[marks_of(message)], fields=fields).within_limit()


def _parse(raw: bytes) -> Message:
    from fast_mail_parser import ParseError, parse_email_tree

    if len(raw) > MAX_RECORD_BYTES:
        raise too_large()
    raw = _normalise(raw)
    try:
        root = parse_email_tree(raw, mode="lazy")
        message = Message(_headers(root))
        message.body = _show(root, message.headers, message)
    except ParseError as error:
        raise Unreadable(f"damaged mail: {error}") from error
    if root.content is None and not root.children:  # Its boundary is false, so clients show the body as text.
        message.body = decode(raw.partition(b"\n\n")[2].replace(_RENAMED, b"\n")).strip()
    return message


def _normalise(raw: bytes) -> bytes:
    """The same bytes however the message was stored, with its headers in UTF-8."""
    if b"\r" in raw:
        raw = raw.replace(b"\r\n" if b"\n" in raw else b"\r", b"\n")
    envelope = _ENVELOPE.match(raw)
    raw = b"\n" + raw[envelope.end() if envelope else 0 :]
    raw = _TRANSFER_HEADER.sub(_RENAMED, _ESCAPED_FROM.sub(b"\nFrom ", raw))[1:]
    headers, gap, body = raw.partition(b"\n\n")
    if headers.isascii():
        return raw
    declared = _CHARSET.search(raw.decode("latin-1"))
    return decode(headers, declared=declared[1] if declared else "").encode() + gap + body


def _headers(part: "Part") -> dict[str, list[str]]:
    return {name.lower().removeprefix("x-undecoded-"): values for name, values in part.headers.items()}


def _show(part: "Part", headers: dict[str, list[str]], message: Message) -> str:
    """The visible text of a part. What it is made of is noted in `message`."""
    kind = part.content_type
    message.parts.append((kind, part.filename))
    if children := part.children:
        shown = [text for child in children if (text := _show(child, _headers(child), message))]
        if part.is_message:
            shown.insert(0, Message(_headers(children[0])).header("subject"))
        return "\n".join(_distinct(shown) if kind == "multipart/alternative" else shown)
    is_text = kind in ("text/plain", "text/html", "text/enriched") or "/" not in kind
    is_first = len(message.parts) <= 2
    if not is_text or (part.disposition == "attachment" and not is_first):
        return ""
    data = (part.content or b"").replace(_RENAMED, b"\n")
    data = _undo_transfer(data, headers.get("content-transfer-encoding", [""])[0])
    declared = _CHARSET.search(headers.get("content-type", [""])[0])
    text = decode(data, declared=declared[1] if declared else "").replace("\r\n", "\n")
    if kind == "text/html" or _LOOKS_LIKE_HTML.match(text):
        message.markup.append(text)
        text = read_page(text)[1]
    return text.strip()


def _distinct(alternatives: list[str]) -> list[str]:
    """The richest form, after any other that says something else: which one is seen depends on the client."""
    richest = set(alternatives[-1].split()) if alternatives else set()
    others = [
        text for text in alternatives[:-1] if len(words := set(text.split())) > 2 * len(words & richest)
    ]
    return others + alternatives[-1:]


def _undo_transfer(data: bytes, transfer: str) -> bytes:
    transfer = transfer.strip().lower()
    if transfer.startswith("quoted-printable"):
        return binascii.a2b_qp(data.rstrip())
    if transfer.startswith("base64") and (lines := _BASE64_LINES.match(data)):
        # Mailing lists append plain footers, and some senders pad each line or none.
        runs = [b"".join(run.split()) for run in lines[0].split(b"=")]
        decoded = (binascii.a2b_base64(run[: len(run) - (len(run) % 4 == 1)] + b"==") for run in runs if run)
        return b"".join(decoded) + b"\n" + data[lines.end() :]
    return data


def _field(message: Message, name: str) -> str:
    if name == "date":
        return _arrival(message)
    return message.header("subject" if name == "title" else name)


def _arrival(message: Message) -> str:
    """The last server's stamp, which comes first and which no sender can forge, or else the Date header."""
    from datetime import UTC
    from email.utils import parsedate_to_datetime

    stamps = [hop.rpartition(";")[2] for hop in message.headers.get("received", [])]
    for stamp in (*stamps, message.header("date")):
        try:
            moment = parsedate_to_datetime(stamp)
            return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC).isoformat()
        except (ValueError, OverflowError):
            continue
    return ""
