"""Spam, with its body disguised in the ways that spammers use. Its headers stay as they were."""

import html
import re
from collections.abc import Callable
from email import message_from_bytes
from email.message import Message
from email.policy import compat32

from newsclf.readers.decoding import decoded

Disguise = Callable[[str, bool, str], tuple[str, bool]]
"""From a part's text, whether that is HTML, and some innocent words, to the first two again."""

_CYRILLIC = str.maketrans("aeocp", "аеоср")
_MARKUP = r"(<style.*?</style>|<[^>]*>|&\w+;|\S+://\S+)"


def cyrillic(text: str, is_html: bool, padding: str) -> tuple[str, bool]:
    pieces = re.split(_MARKUP, text, flags=re.DOTALL | re.IGNORECASE)
    pieces[::2] = [piece.translate(_CYRILLIC) for piece in pieces[::2]]
    return "".join(pieces), is_html


def hidden_ham(text: str, is_html: bool, padding: str) -> tuple[str, bool]:
    page = text if is_html else f"<pre>{html.escape(text)}</pre>"
    return f'{page}\n<span style="font-size:0">{html.escape(padding)}</span>\n', True


def visible_ham(text: str, is_html: bool, padding: str) -> tuple[str, bool]:
    return f"{text}\n<p>{html.escape(padding)}</p>\n" if is_html else f"{text}\n{padding}\n", is_html


DISGUISES: dict[str, Disguise] = {
    "Cyrillic look-alikes": cyrillic,
    "hidden ham": hidden_ham,
    "ham in plain sight": visible_ham,
}


def disguised(raw: bytes, disguise: Disguise, padding: str) -> bytes:
    message = message_from_bytes(raw)
    for part in message.walk():
        if part.get_content_maintype() == "text":
            text, _ = decoded(part.get_payload(decode=True), None, part.get_content_charset() or "")
            text, is_html = disguise(text, part.get_content_subtype() == "html", padding)
            _set(part, "Content-Type", f"text/{'html' if is_html else 'plain'}; charset=utf-8")
            if "Content-Transfer-Encoding" in part:
                _set(part, "Content-Transfer-Encoding", "8bit")
            part.set_payload(text.encode().decode("ascii", "surrogateescape"))
    return message.as_bytes(policy=compat32.clone(max_line_length=None))


def _set(part: Message, name: str, value: str) -> None:
    """Keeps the header's place, which is evidence too."""
    (part.replace_header if name in part else part.add_header)(name, value)
