"""What a browser shows of HTML."""

import re
from collections import Counter

from newsclf.readers.limits import MAX_ATTRIBUTES, MAX_NESTING, MAX_TAGS, Unreadable

_BLOCK_EDGE = re.compile(
    r"<(?=/?(?:p|br|div|t[dhr]|table|li|[uod]l|d[dt]|h[1-6r]|pre|center|blockquote|section|article|aside|nav"
    r"|header|footer|main|figure|figcaption|caption|address|form|option|button|summary)[\s/>])",
    re.IGNORECASE,
)
# The parser copies each unclosed <b> or <font> into every later paragraph, so a small page could fill memory.
_FORMATTING = re.compile(
    r"<(/?)(?=(?:[abisu]|big|code|em|font|nobr|small|strike|strong|tt)[\s/>])", re.IGNORECASE
)
_UNSEEN_TAGS = ("title", "script", "style", "template", "noscript", "iframe")
_MAYBE_UNSEEN = ", ".join((*_UNSEEN_TAGS, "[hidden]", "[style*=none i]", "[style*=hidden i]"))
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_TAG = re.compile(r"<!--.*?(?:-->|\Z)|<(/?)([a-zA-Z][^\s/<>]*)", re.DOTALL)
_CROWDED_TAG = re.compile(rf'<[a-zA-Z](?:(?:[^\s<>"]++|"[^"<]*+")*+\s++){{{MAX_ATTRIBUTES}}}')
_FEW_TAGS = 1000
_VOID = ("area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "param", "source", "wbr")
_NEVER_NESTED = frozenset((*_VOID, "dd", "dt", "li", "option", "p", "path", "td", "th", "tr", "use"))


def read_page(markup: str) -> tuple[str, str]:
    """A page's title and its visible text, with a line for each block and no break inside `<b>w</b>ord`."""
    from selectolax.lexbor import LexborHTMLParser

    if markup.count("<") > _FEW_TAGS or len(markup) > 100 * _FEW_TAGS:
        _check_size(markup)
        markup = _FORMATTING.sub(r"<\1plain-", markup)
    page = LexborHTMLParser(_BLOCK_EDGE.sub("\n<", markup))
    heading = page.css_first("title")
    title = " ".join(heading.text().split()) if heading else ""
    for node in reversed(page.css(_MAYBE_UNSEEN)):  # Children go before their parents.
        style = node.attrs.get("style") or ""
        if node.tag in _UNSEEN_TAGS or "hidden" in node.attrs or _HIDING_STYLE.search(style):
            node.decompose(recursive=False)
    lines = page.body.text().split("\n") if page.body else []
    return title, "\n".join(map(" ".join, filter(None, map(str.split, lines))))


def _check_size(markup: str) -> None:
    if markup.count("<") > MAX_TAGS or _CROWDED_TAG.search(markup):
        raise Unreadable(f"too large: over {MAX_TAGS:,} HTML tags, or {MAX_ATTRIBUTES:,} attributes in one")
    unclosed: Counter[str] = Counter()
    depth = 0
    for tag in _TAG.finditer(markup):
        if not tag[2]:
            continue
        name = tag[2].lower()
        step = -(unclosed[name] > 0) if tag[1] else name not in _NEVER_NESTED
        unclosed[name] += step
        depth += step
        if depth > MAX_NESTING:
            raise Unreadable(f"HTML nested more than {MAX_NESTING:,} deep")
