"""RSS, Atom and JSON feeds: a document for each item."""

import io
import json
import re
import time
from contextlib import suppress
from datetime import datetime
from typing import Any

from newsclf.core.document import Documents
from newsclf.readers.decoding import ZEROED, file_text
from newsclf.readers.documents.records import records
from newsclf.readers.markup import render
from newsclf.readers.options import ReadOptions
from newsclf.readers.partition import join, unread

Item = dict[str, Any]
"""As feedparser gives it."""

_CHARSET = re.compile(rb"<\?xml[^>]+encoding=[\"'](?!utf-16)([\w-]+)", re.IGNORECASE)
_END = re.compile(r"</(?:\w+:)?(?:rss|feed|RDF)\s*>", re.IGNORECASE)
_ITEM_END = re.compile(r"</(?:\w+:)?(?:item|entry)\s*>", re.IGNORECASE)


def parse(data: bytes, path: str, options: ReadOptions) -> Documents:
    declared = _CHARSET.search(data[:2048])
    text, doubt = file_text(data, options.encoding, declared[1].decode() if declared else "")
    is_json = text.lstrip().startswith("{")
    items, is_whole = ([*map(_from_json, json.loads(text)["items"])], True) if is_json else _from_xml(text)
    titles = [_shown(item.get("title_detail")) for item in items]
    categories = [", ".join(filter(None, (tag["term"] for tag in item.get("tags", ())))) for item in items]
    texts = ["\n".join(filter(None, [title, _body(item)])) for title, item in zip(titles, items, strict=True)]
    documents = records(
        texts,
        [f"{path}:{number}" for number in range(1, len(items) + 1)],
        options.keep,
        title=titles,
        link=[item.get("link", "") for item in items],
        date=[_date(item) for item in items],
        author=[item.get("author", "") for item in items],
        category=categories,
        categories=categories,
    ).doubted(doubt)
    if is_whole:
        documents.left_out = {} if items else {"empty feed": 1}
        return documents
    if items:
        broken = [row for row, own in enumerate(texts) if ZEROED in own] or [len(items) - 1]
        documents.partly_read |= dict.fromkeys(broken, "it is cut short or damaged")
    return join(
        [documents, unread(path, "a feed that is cut short or damaged; fetch it again", options.keep)]
    )


def _from_xml(text: str) -> tuple[list[Item], bool]:
    """The items, and whether nothing is missing. Many whole feeds are ill-formed, so that isn't enough."""
    import feedparser  # Slow to import, and a JSON Feed does without it.

    # Given anything but a stream, it would try that as a file's name or a URL.
    feed = feedparser.parse(
        io.BytesIO(text.encode()),
        response_headers={"content-type": "application/xml; charset=utf-8"},
        sanitize_html=False,
        resolve_relative_uris=False,
    )
    items = feed.entries
    has_all_ends = _END.search(text) and len(_ITEM_END.findall(text)) == len(items)
    return items, ZEROED not in text and bool(has_all_ends or (items and not feed.bozo))


def _from_json(item: dict[str, Any]) -> Item:
    def part(name: str, kind: str = "text") -> dict[str, str]:
        return {"type": kind, "value": str(item.get(name) or "")}

    authors = item.get("authors") or [item.get("author") or {}]
    converted: Item = {
        "title_detail": part("title"),
        "content": [part("summary"), part("content_text"), part("content_html", "html")],
        "link": item.get("url") or "",
        "author": ", ".join(str(one.get("name") or "" if isinstance(one, dict) else one) for one in authors),
        "tags": [{"term": str(tag)} for tag in item.get("tags") or ()],
    }
    with suppress(TypeError, ValueError):
        moment = datetime.fromisoformat(item.get("date_published") or item.get("date_modified", ""))
        converted["published_parsed"] = moment.utctimetuple()
    return converted


def _body(item: Item) -> str:
    """The fullest of an item's summary and contents."""
    return max(map(_shown, [item.get("summary_detail"), *item.get("content", [])]), key=len)


def _shown(part: dict[str, str] | None) -> str:
    if not part:
        return ""
    text = part["value"]
    is_html = "html" in part["type"] and ("<" in text or "&" in text)
    return render(text, runs_scripts=True).shown if is_html else text.strip()


def _date(item: Item) -> str:
    moment = item.get("published_parsed") or item.get("updated_parsed")
    return time.strftime("%Y-%m-%dT%H:%M:%S+00:00", moment) if moment else ""
