"""Saved web pages: the article, without the site's menus, sidebars and footer."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from newsclf.core.document import Documents
from newsclf.readers.decoding import file_text
from newsclf.readers.documents.records import parsed_apart, records
from newsclf.readers.limits import MAX_NESTING, Unreadable
from newsclf.readers.markup import read_page, within_limits
from newsclf.readers.options import ReadOptions

_META_CHARSET = re.compile(rb"<meta[^>]+charset=[\"']?(?!utf-16)([\w-]+)", re.IGNORECASE)
_WORD = re.compile(r"\w+")
_MOST_LINES = 1000  # That are looked for in the article, each at the cost of a search.
_LEAST_ARTICLE_BYTES = 50  # A short sentence in any script.


def _parse(data: bytes, path: str, options: ReadOptions) -> Iterator[Documents]:
    declared = _META_CHARSET.search(data[:2048])
    title, text = _article(file_text(data, options.encoding, declared[1].decode() if declared else ""))
    yield records([text], [path], options.keep, title=[title or text.partition("\n")[0][:200]])


def _parse_mhtml(data: bytes, path: str, options: ReadOptions) -> Iterator[Documents]:
    """A page saved as a single file is a MIME message whose first HTML part is the page."""
    from email import message_from_bytes

    for part in message_from_bytes(data).walk():
        if part.get_content_type() == "text/html" and isinstance(
            page := part.get_payload(decode=True), bytes
        ):
            return _parse(page, path, options)
    raise Unreadable("holds no web page; save it again as HTML")


def _article(markup: str) -> tuple[str, str]:
    """A page's title, and the text to judge: its headline and main text or, if it has none, all it shows."""
    from resiliparse.extract.html2text import extract_plain_text
    from resiliparse.parse.html import HTMLTree

    page = HTMLTree.parse(within_limits(markup) if markup.count("<") > MAX_NESTING else markup)
    title = " ".join((page.title or "").split())
    main = extract_plain_text(page, main_content=True, alt_texts=False, list_bullets=False, comments=False)
    lines = _without_leftovers([*map(" ".join, filter(None, map(str.split, main.split("\n"))))], page)
    # A title tends to be the headline and the site's name, which says nothing of the article.
    has_headline = bool(lines) and lines[0] in title and 3 * len(lines[0]) > len(title)
    if len("".join(lines[has_headline:]).encode()) < _LEAST_ARTICLE_BYTES:
        return title, "\n".join(filter(None, read_page(markup)))
    return title, "\n".join(lines if has_headline or not title else [title, *lines])


def _without_leftovers(lines: list[str], page: Any) -> list[str]:
    """Resiliparse keeps a site's banner, teasers and rows of links, unless their classes give them away."""
    size = sum(map(len, lines))
    for selector in ("article", "main, [role=main]") if page.body else ():
        marked = max((node.text for node in page.body.query_selector_all(selector)[:20]), key=len, default="")
        marked = "".join(marked.split())
        inside = [line for line in lines[:_MOST_LINES] if line.replace(" ", "") in marked]
        if 2 * sum(map(len, inside)) > size:
            return inside + lines[_MOST_LINES:]
    # A slice is made in one pass, whereas a loop over the list itself makes all of it again for each link.
    links = page.body.query_selector_all("a[href]")[:] if page.body else ()
    linked = set(_WORD.findall(" ".join(link.text for link in links)))
    return [line for line in lines if not linked.issuperset(_WORD.findall(line))]


read = partial(parsed_apart, "a web page", _parse)
read_mhtml = partial(parsed_apart, "a web page", _parse_mhtml)
