"""RSS and Atom feeds: a document for each item."""

import io
import re
import time
from collections.abc import Iterator
from functools import partial
from typing import Any

from newsclf.core.document import Documents
from newsclf.readers.documents.records import parsed_apart, records
from newsclf.readers.limits import Unreadable
from newsclf.readers.markup import render
from newsclf.readers.options import ReadOptions

_END = re.compile(rb"</(?:\w+:)?(?:rss|feed|RDF)\s*>", re.IGNORECASE)


def _parse(data: bytes, path: str, options: ReadOptions) -> Iterator[Documents]:
    import feedparser

    headers = {"content-type": f"application/xml; charset={options.encoding}"} if options.encoding else {}
    # Given anything but a stream, it would try that as a file's name or a URL.
    feed = feedparser.parse(
        io.BytesIO(data), response_headers=headers, sanitize_html=False, resolve_relative_uris=False
    )
    items = feed.entries
    titles = [_shown(item.get("title_detail")) for item in items]
    yield records(
        ["\n".join(filter(None, [title, _body(item)])) for title, item in zip(titles, items, strict=True)],
        [f"{path}:{number}" for number in range(1, len(items) + 1)],
        options.keep,
        title=titles,
        link=[item.get("link", "") for item in items],
        date=[_date(item) for item in items],
    )
    if (feed.bozo or not items) and not _END.search(data.replace(b"\0", b"")):
        raise Unreadable("a feed that is cut short or damaged; fetch it again")
    if not items:
        yield Documents([], left_out={"empty feed": 1})


def _body(item: dict[str, Any]) -> str:
    """The fullest of an item's summary and contents."""
    return max(map(_shown, [item.get("summary_detail"), *item.get("content", [])]), key=len)


def _shown(part: dict[str, str] | None) -> str:
    if not part:
        return ""
    text = part["value"]
    is_html = "html" in part["type"] and ("<" in text or "&" in text)
    return render(text, runs_scripts=True).shown if is_html else text.strip()


def _date(item: dict[str, Any]) -> str:
    moment = item.get("published_parsed") or item.get("updated_parsed")
    return time.strftime("%Y-%m-%dT%H:%M:%S+00:00", moment) if moment else ""


read = partial(parsed_apart, "a feed", _parse)
