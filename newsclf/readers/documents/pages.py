"""Saved web pages: the article, without the site's menus, sidebars and footer."""

import re
from collections.abc import Iterable
from email import message_from_bytes
from itertools import pairwise

from trafilatura import extract
from trafilatura.settings import Extractor

from newsclf.core.document import WHOLE_PAGE, Documents
from newsclf.readers.decoding import file_text, tidy_lines
from newsclf.readers.documents.records import records
from newsclf.readers.limits import Unreadable
from newsclf.readers.markup import RenderedPage, render
from newsclf.readers.options import ReadOptions

Bigrams = set[tuple[str, str]]
"""Each word with the one before it, by which texts can be compared however they are laid out."""

_META_CHARSET = re.compile(rb"<meta[^>]+charset=[\"']?(?!utf-16)([\w-]+)", re.IGNORECASE)
_WORD = re.compile(r"\w+")
_COMMENTS = "#comments, .comments, .comment, .commentlist, .comment-list"
# The least of each. Bytes measure all scripts more alike than characters do.
_SENTENCE_BYTES, _BRIEF_BYTES, _ARTICLE_BYTES = 60, 250, 1000
_MIN_OF_ALL_TEXT = 0.25  # Short lines may be a page's substance too, as in a table of results.


def parse(data: bytes, path: str, options: ReadOptions) -> Documents:
    declared = _META_CHARSET.search(data[:2048])
    markup, misread = file_text(data, options.encoding, declared[1].decode() if declared else "")
    page = render(markup, runs_scripts=True)
    lines, doubt = _text(page)
    text = "\n".join(lines if _is_headline(lines[0], page.title) else [page.title, *lines]).strip()
    documents = records([text], [path], options.keep, title=[page.title or text.partition("\n")[0][:200]])
    documents.fields[WHOLE_PAGE] = [f"{page.title}\n{page.shown}"]
    return documents.doubted(misread or doubt)


def parse_mhtml(data: bytes, path: str, options: ReadOptions) -> Documents:
    """A page saved as a single file is a MIME message whose first HTML part is the page."""
    for part in message_from_bytes(data).walk():
        page = part.get_payload(decode=True) if part.get_content_type() == "text/html" else None
        if isinstance(page, bytes):
            return parse(page, path, options)
    raise Unreadable("holds no web page; save it again as HTML")


def _text(page: RenderedPage) -> tuple[list[str], str]:
    """The lines to judge, and any reason to doubt them: the article or, if there is none, all that shows."""
    shown, markup = page.shown.split("\n"), page.markup
    with_teasers = _prose(_without(page, "nav, footer"))
    links = _bigrams(shown) - _bigrams(_without(page, "[href]"))
    content = _without(page, _COMMENTS)
    prose = _prose(content)
    article = [line for line in _article(markup, _size(prose)) if _bigrams([line]) - links]
    found = _bigrams(article)
    # A few sentences may be a brief report, or only a notice on a page whose substance is elsewhere.
    least = _BRIEF_BYTES if any(_is_headline(line, page.title) for line in shown) else _ARTICLE_BYTES
    if _size(found) >= least or (prose and _holds(found, with_teasers)):
        is_whole = _holds(found, prose) and _holds(found, _bigrams(content), _MIN_OF_ALL_TEXT)
        return article, "" if is_whole else "most of its text is outside the article"
    if not _prose(shown) and not (content and _holds(_bigrams(content), _bigrams(shown))):
        return shown, "it shows only menus; if a script fills it in, save it from a browser"
    is_mixed = prose and not _holds(prose, _bigrams(shown))
    return shown, "no article stands out from the rest of the page" if is_mixed else ""


def _is_headline(line: str, title: str) -> bool:
    """A title tends to be the headline and the site's name, which says nothing of the article."""
    return 3 * len(line) > len(title) and line in title


def _article(markup: str, prose_bytes: int) -> list[str]:
    options = Extractor(fast=True, comments=False)
    # Given less than this, it takes the menus too. A whole report in Chinese may be under its own minimum.
    options.min_extracted_size = min(options.min_extracted_size, prose_bytes // 6 + 1)
    return tidy_lines(extract(markup, options=options) or "")


def _without(page: RenderedPage, selector: str) -> list[str]:
    """Takes these elements out of the page, and gives the lines that are left."""
    for node in reversed(page.tree.css(f":is({selector}):not(html, body)")):
        node.decompose(recursive=False)
    return tidy_lines(page.tree.body.text()) if page.tree.body else []


def _prose(lines: list[str]) -> Bigrams:
    return _bigrams(line for line in lines if len(line.encode()) >= _SENTENCE_BYTES)


def _bigrams(lines: Iterable[str]) -> Bigrams:
    return {pair for line in lines for pair in pairwise(["", *_WORD.findall(line)])}


def _size(bigrams: Bigrams) -> int:
    return len("".join([word for _, word in bigrams]).encode()) + len(bigrams)


def _holds(found: Bigrams, wanted: Bigrams, share: float = 0.5) -> bool:
    return _size(wanted & found) >= share * _size(wanted)
