"""What a mail client shows of a message's parts, and what else they hold."""

import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from newsclf.readers.limits import MAX_TAGS, Unreadable
from newsclf.readers.mail.mime import MimePart

if TYPE_CHECKING:
    from newsclf.readers.markup import RenderedPage

MAX_PARTS = 1_000
MAX_PART_DEPTH = 50

_TEXT_TYPES = ("text/plain", "text/html", "text/enriched")
_PAGE_SUFFIXES = (".html", ".htm", ".shtml", ".xhtml")
_LOOKS_LIKE_HTML = re.compile(r"\s*<(?:!doctype|html|body)\b", re.IGNORECASE)
_COVER_NOTE = 200  # characters
_CAPTION = 5  # words


@dataclass(slots=True)
class Body:
    text: str = ""

    parts: list[tuple[str, str]] = field(default_factory=list)
    """Each part's content type and file name."""

    pages: list[tuple[str, "RenderedPage"]] = field(default_factory=list)
    """Each HTML part's source, and what is seen of it."""

    tags: int = 0

    has_decoy: bool = False
    """Whether its plain form and its HTML say different things."""


def read_body(message: MimePart) -> Body:
    """Attached text is read where the message itself is no more than a cover note for it."""
    body = Body()
    attached: list[MimePart] = []
    body.text = _shown_text(message, body, attached, 0)
    if attached and len(body.text) < _COVER_NOTE:
        body.text = "\n".join(filter(None, [body.text, *(_text_of(part, body) for part in attached)]))
    return body


def _shown_text(part: MimePart, body: Body, attached: list[MimePart], depth: int) -> str:
    media_type, filename = part.media_type, part.filename
    body.parts.append((media_type, filename))
    if depth > MAX_PART_DEPTH or len(body.parts) > MAX_PARTS:
        raise Unreadable(f"too large: over {MAX_PARTS:,} parts, or {MAX_PART_DEPTH} inside one another")
    if children := part.children(MAX_PARTS - len(body.parts) + 1):
        shown = [text for child in children if (text := _shown_text(child, body, attached, depth + 1))]
        if media_type.startswith("message/"):
            shown.insert(0, children[0].header("subject"))
        elif media_type == "multipart/alternative":
            shown = _chosen_alternatives(shown, body)
        return "\n".join(shown)
    if _is_page(part):  # One click shows it, so spam is sent that way under any cover.
        return _text_of(part, body)
    if media_type not in _TEXT_TYPES and not media_type.startswith("multipart/"):
        return ""
    if part.is_attachment and len(body.parts) > 2:
        attached.append(part)
        return ""
    return _text_of(part, body)


def _is_page(part: MimePart) -> bool:
    is_untyped = part.media_type == "application/octet-stream"
    return part.media_type == "text/html" or (is_untyped and part.filename.lower().endswith(_PAGE_SUFFIXES))


def _text_of(part: MimePart, body: Body) -> str:
    text = part.text()
    if _is_page(part) or _LOOKS_LIKE_HTML.match(text):
        from newsclf.readers.markup import render

        body.tags += text.count("<")
        if body.tags > MAX_TAGS:
            raise Unreadable(f"too large: over {MAX_TAGS:,} HTML tags")
        body.pages.append((text, page := render(text)))
        return page.text
    return text.strip()


def _chosen_alternatives(alternatives: list[str], body: Body) -> list[str]:
    """The richest form, which nearly everyone sees, after any other that says something else.

    A long one is padding, unless the richest is little but a picture.
    """
    richest = set(alternatives[-1].split()) if alternatives else set()
    others = [
        text for text in alternatives[:-1] if len(words := set(text.split())) > 2 * len(words & richest)
    ]
    body.has_decoy |= bool(others)
    return [text for text in others if len(text) < _COVER_NOTE or len(richest) < _CAPTION] + alternatives[-1:]
