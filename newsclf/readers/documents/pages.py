"""Saved web pages: the article, without the site's menus, sidebars and footer."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import pairwise

from newsclf.core.document import WHOLE_PAGE, Documents
from newsclf.readers.decoding import file_text
from newsclf.readers.documents.records import parsed_apart, records
from newsclf.readers.limits import Unreadable
from newsclf.readers.markup import Page, render, tidy_lines
from newsclf.readers.options import ReadOptions

Phrases = set[tuple[str, str]]
"""Each word with the one before it, by which texts can be compared however they are laid out."""

_META_CHARSET = re.compile(rb"<meta[^>]+charset=[\"']?(?!utf-16)([\w-]+)", re.IGNORECASE)
_WORD = re.compile(r"\w+")
_COMMENTS = "[id^=comment i], [class^=comment i]"
# The least of each. Bytes measure all scripts more alike than characters do.
_SENTENCE_BYTES, _BRIEF_BYTES, _ARTICLE_BYTES = 60, 250, 1000


def _parse(data: bytes, path: str, options: ReadOptions) -> Iterator[Documents]:
    declared = _META_CHARSET.search(data[:2048])
    markup, misread = file_text(data, options.encoding, declared[1].decode() if declared else "")
    page = render(markup, runs_scripts=True)
    lines, doubt = _text(markup, page)
    text = "\n".join(lines if _is_headline(lines[0], page.title) else [page.title, *lines]).strip()
    documents = records([text], [path], options.keep, title=[page.title or text.partition("\n")[0][:200]])
    documents.fields[WHOLE_PAGE] = [f"{page.title}\n{page.shown}"]
    yield documents.doubted(misread or doubt)


def _parse_mhtml(data: bytes, path: str, options: ReadOptions) -> Iterator[Documents]:
    """A page saved as a single file is a MIME message whose first HTML part is the page."""
    from email import message_from_bytes

    for part in message_from_bytes(data).walk():
        if part.get_content_type() == "text/html" and isinstance(
            page := part.get_payload(decode=True), bytes
        ):
            return _parse(page, path, options)
    raise Unreadable("holds no web page; save it again as HTML")


def _text(markup: str, page: Page) -> tuple[list[str], str]:
    """The lines to judge, and any reason to doubt them: the article or, if there is none, all that shows."""
    shown = page.shown.split("\n")
    with_teasers = _prose(_without(page, "nav, footer"))
    links = _phrases(shown) - _phrases(_without(page, "[href]"))
    prose = _prose(_without(page, _COMMENTS))
    article = [line for line in _article(markup, _size(prose)) if _phrases([line]) - links]
    found = _phrases(article)
    # A few sentences may be a brief report, or only a notice on a page whose substance is elsewhere.
    least = _BRIEF_BYTES if any(_is_headline(line, page.title) for line in shown) else _ARTICLE_BYTES
    if _size(found) >= least or (prose and _holds_most(found, with_teasers)):
        return article, "" if _holds_most(found, prose) else "most of its prose is outside the article"
    is_mixed = prose and not _holds_most(prose, _phrases(shown))
    return shown, "no article stands out from the rest of the page" if is_mixed else ""


def _is_headline(line: str, title: str) -> bool:
    """A title tends to be the headline and the site's name, which says nothing of the article."""
    return 3 * len(line) > len(title) and line in title


def _article(markup: str, prose_bytes: int) -> list[str]:
    from trafilatura import extract
    from trafilatura.settings import Extractor

    options = Extractor(fast=True, comments=False)
    # Given less than this, it takes the menus too. A whole report in Chinese may be under its own minimum.
    options.min_extracted_size = min(options.min_extracted_size, prose_bytes // 6 + 1)
    return tidy_lines(extract(f"<html>{markup}", options=options) or "")  # It refuses a mere fragment.


def _without(page: Page, selector: str) -> list[str]:
    """Takes these elements out of the page, and gives the lines that are left."""
    for node in reversed(page.tree.css(f":is({selector}):not(html, body)")):
        node.decompose(recursive=False)
    return tidy_lines(page.tree.body.text()) if page.tree.body else []


def _prose(lines: list[str]) -> Phrases:
    return _phrases(line for line in lines if len(line.encode()) >= _SENTENCE_BYTES)


def _phrases(lines: Iterable[str]) -> Phrases:
    return {pair for line in lines for pair in pairwise(["", *_WORD.findall(line)])}


def _size(phrases: Phrases) -> int:
    return sum(len(word.encode()) + 1 for _, word in phrases)


def _holds_most(found: Phrases, wanted: Phrases) -> bool:
    return _size(wanted & found) >= _size(wanted - found)


read = partial(parsed_apart, "a web page", _parse)
read_mhtml = partial(parsed_apart, "a web page", _parse_mhtml)
