"""What a browser shows of HTML."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from newsclf.readers.decoding import tidy_lines
from newsclf.readers.limits import MAX_ATTRIBUTES, MAX_NESTING, MAX_TAGS, Unreadable
from newsclf.readers.styles import BLACK, ROOT, WHITE, Style, blends, fits_screen, read_style, rules_of

_BLOCK_EDGE = re.compile(
    r"<(?=/?+(?:t(?:[dhr]|able)|br|p(?:re)?|d(?:iv|[dtl])|li|[uo]l|h(?:[1-6r]|eader)|center|blockquote"
    r"|section|article|aside|nav|f(?:orm|ooter|igure|igcaption)|main|caption|address|option|button|summary)"
    r"[\s/>])",
    re.IGNORECASE | re.ASCII,
)
# The parser copies each unclosed <b> or <font> into every later paragraph, so a small page could fill memory.
_FORMATTING = re.compile(
    r"</?(?=(?:[abisu]|big|code|em|font|nobr|small|strike|strong|tt)[\s/>])", re.IGNORECASE
)
# At each option of a menu, the parser looks through them all for the chosen one, unless several may be.
_MENU = re.compile(r"<select(?=[\s/>])", re.IGNORECASE | re.ASCII)
_NOT_TEXT = "title, script, style, template, iframe"
_LINKS = ("a", "plain-a")
_STYLED = "[style], [color], [bgcolor], [background], [hidden], body"
_PLAIN_SELECTOR = re.compile(r"""[\w.#*\[\]="'^$>\s-]{1,200}""")
_COMBINATOR = re.compile(r"[\s>]+")
_RULES_TIMES_TAGS = 1_000_000  # Each rule takes a pass over the page.
_RULES_FOR_AN_ELEMENT = 10  # on average
_NEAREST_ANCESTORS = 20
_MAX_COLOURS = 50
_LONGEST_SHEET = 200_000
_LONGEST_STYLE, _LONGEST_COLOUR = 4000, 50
_TAG = re.compile(r"<!--.*?(?:-->|\Z)|<(/?)([a-zA-Z][^\s/<>]*)", re.DOTALL)
_ATTRIBUTE = r"""[\s/]*+[^\s/<>][^\s/<>=]*+(?:\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s<>]*+))?+"""
_CROWDED_TAG = re.compile(rf"<[a-zA-Z][^\s/<>]*+(?:{_ATTRIBUTE}){{{MAX_ATTRIBUTES}}}")
_FEW_TAGS = 1000
_VOID = ("area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "param", "source", "wbr")
_NEVER_NESTED = frozenset((*_VOID, "dd", "dt", "li", "option", "p", "path", "td", "th", "tr", "use"))


class RenderedPage(NamedTuple):
    title: str
    text: str
    """With a line for each block, and no break inside `<b>w</b>ord`."""
    hidden: str
    """What is too small, too faint or out of sight."""
    tree: LexborHTMLParser
    """Without the hidden text."""

    @property
    def shown(self) -> str:
        """A web page that hides everything is waiting for a script to show it."""
        return self.text or " ".join(self.hidden.split())

    @property
    def markup(self) -> str:
        """Of what shows, with the tags that `_within_limits` renamed as they were."""
        return (self.tree.html or "").replace("<plain-", "<").replace("</plain-", "</")


def render(markup: str, runs_scripts: bool = False) -> RenderedPage:
    """A mail program runs no scripts, so it shows what a page has in their place."""
    tree = LexborHTMLParser(_BLOCK_EDGE.sub("\n<", _within_limits(markup)))
    title, sheets = "", []
    unseen = f"{_NOT_TEXT}, noscript" if runs_scripts else _NOT_TEXT
    for node in reversed(tree.css(unseen)):  # Children go before their parents.
        if node.tag == "title":
            title = " ".join(node.text().split())
        elif node.tag == "style" and fits_screen(node.attrs.get("media") or ""):
            sheets.append(node.text())
        node.decompose(recursive=False)
    sheet = "".join(sheets[::-1])[-_LONGEST_SHEET:]
    rules = rules_of(sheet)[-_RULES_TIMES_TAGS // (markup.count("<") + 1) :] if sheet else []
    hidden = []
    for node in list(_hidden_text(tree, rules)):
        hidden.append(node.text_content or "")
        node.decompose()
    text = "\n".join(tidy_lines(tree.body.text())) if tree.body else ""
    return RenderedPage(title, text, " ".join(hidden), tree)


def _hidden_text(tree: LexborHTMLParser, rules: list[tuple[str, str]]) -> Iterator[LexborNode]:
    """Looks only inside the elements that might hide something, as most pages have none."""
    styles = _styles(tree, rules)
    suspect = _may_hide({style for _, style in styles.values()})
    computed: dict[int, Style] = {}

    def computed_style(node: LexborNode | None) -> Style:
        unknown = []
        while node is not None and node.mem_id not in computed:
            unknown.append(node)
            node = node.parent
        style = ROOT if node is None else computed[node.mem_id]
        for element in reversed(unknown):
            if element.tag in _LINKS:
                style = style._replace(colour="a link's")
            key = element.mem_id
            style = computed[key] = styles[key][1].computed(style) if key in styles else style
        return style

    seen = set()
    for key, (element, style) in styles.items():
        if style in suspect and key not in seen:
            for node in element.traverse(include_text=True):
                is_new = node.mem_id not in seen
                seen.add(node.mem_id)
                if is_new and (node.text_content or "").strip() and computed_style(node.parent).hides:
                    yield node


def _may_hide(styles: set[Style]) -> set[Style]:
    """Text that blends in has its colour from an element, or else is black on a dark background."""
    colours = {style.colour for style in styles if style.colour} - {BLACK}
    backgrounds = {WHITE, *(style.background for style in styles if style.background)}
    if len(backgrounds) < _MAX_COLOURS:
        colours = {colour for colour in colours for background in backgrounds if blends(colour, background)}
    dark = {background for background in backgrounds if blends(BLACK, background)}
    return {one for one in styles if one.may_hide or one.colour in colours or one.background in dark}


def _styles(tree: LexborHTMLParser, rules: list[tuple[str, str]]) -> dict[int, tuple[LexborNode, Style]]:
    """Each element that declares anything, by its id, with its style."""
    elements = {node.mem_id: node for node in tree.css(_STYLED)}
    from_sheet: dict[int, str] = defaultdict(str)
    for node, declarations in _matches(tree, rules):
        elements[node.mem_id] = node
        joined = f"{declarations[-_LONGEST_STYLE:]};{from_sheet[node.mem_id]}"
        from_sheet[node.mem_id] = joined[-_LONGEST_STYLE:]
    styles = {}
    for key, node in elements.items():
        attributes = node.attributes
        declared = f"{from_sheet[key]};{attributes.get('style') or ''}"[-_LONGEST_STYLE:]
        colour = attributes.get("color") or attributes.get("text")
        background = "url" if attributes.get("background") else attributes.get("bgcolor")
        colours = (colour or "")[:_LONGEST_COLOUR], (background or "")[:_LONGEST_COLOUR]
        styles[key] = node, _style(declared, *colours, "size" in attributes, "hidden" in attributes)
    return styles


def _matches(tree: LexborHTMLParser, rules: list[tuple[str, str]]) -> Iterator[tuple[LexborNode, str]]:
    """The elements of each rule, the most specific first.

    The parser could match `a b c` itself, but in time that grows with the cube of the page's depth.
    """
    allowance = _RULES_FOR_AN_ELEMENT * len(tree.css("*")) if rules else 0
    for selector, declarations in reversed(rules):
        if allowance > 0 and _PLAIN_SELECTOR.fullmatch(selector):
            with suppress(SelectolaxError):
                *outer, nodes = map(tree.css, _COMBINATOR.split(selector)[-3:])
                allowance -= len(nodes) + sum(map(len, outer))
                wanted = [{node.mem_id for node in found} for found in outer]
                yield from ((node, declarations) for node in nodes if _is_inside(node, wanted))


def _is_inside(node: LexborNode, wanted: list[set[int]]) -> bool:
    left = len(wanted)
    for _ in range(_NEAREST_ANCESTORS):
        if not left or (parent := node.parent) is None:
            break
        node, left = parent, left - (parent.mem_id in wanted[left - 1])
    return not left


@lru_cache(maxsize=4096)
def _style(declared: str, colour: str, background: str, is_sized: bool, is_hidden: bool) -> Style:
    """The attributes of old HTML come first, since CSS overrules them."""
    size, display = "medium" if is_sized else "", "none" if is_hidden else ""
    return read_style(f"color:{colour};background:{background};font-size:{size};display:{display};{declared}")


def _within_limits(markup: str) -> str:
    """The page in a form that a parser reads in bounded time and memory, if it has one."""
    if markup.count("<") <= _FEW_TAGS and len(markup) <= 100 * _FEW_TAGS:
        return markup
    _check_size(markup)
    return _FORMATTING.sub(lambda start: f"{start[0]}plain-", _MENU.sub(r"\g<0> multiple", markup))


def _check_size(markup: str) -> None:
    if markup.count("<") > MAX_TAGS or _CROWDED_TAG.search(markup):
        raise Unreadable(f"too large: over {MAX_TAGS:,} HTML tags, or {MAX_ATTRIBUTES:,} attributes in one")
    unclosed: Counter[str] = Counter()
    depth = 0
    for tag in _TAG.finditer(markup) if markup.count("<") > MAX_NESTING else ():
        if not tag[2]:
            continue
        name = tag[2].lower()
        step = -(unclosed[name] > 0) if tag[1] else name not in _NEVER_NESTED
        unclosed[name] += step
        depth += step
        if depth > MAX_NESTING:
            raise Unreadable(f"HTML nested more than {MAX_NESTING:,} deep")
