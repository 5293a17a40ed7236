"""As much of CSS as tells whether text can be seen: its size, colour, opacity and place."""

import re
from colorsys import hls_to_rgb
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

Colour = tuple[float, float, float]
BLACK, WHITE = (0, 0, 0), (255, 255, 255)

_USUAL_PIXELS = 16.0
_UNREADABLE_PIXELS = 3
_FAINT = 0.1  # opacity
_FAR_PIXELS = 500
_SCREEN_PIXELS = 1250
_MIN_CONTRAST = 24  # of 255, in any one channel

_PIXELS_IN = {"px": 1, "": 1, "pt": 1.33, "pc": 16, "in": 96, "cm": 37.8, "mm": 3.78}
_SHARE_OF_FONT = {"em": 1, "%": 0.01, "ex": 0.5, "ch": 0.5}
_NUMBER = r"[-+]?(?:\d{1,9}(?:\.\d{0,9})?|\.\d{1,9})"
_LENGTH = re.compile(rf"({_NUMBER})([a-z%]*)")
_SIZE_IN_FONT = re.compile(rf"(?<!\S)(?:0(?![\d.])|{_NUMBER}[a-z%]+)")
_COLOUR_WORD = re.compile(r"\w+\([^()]*\)|[#\w]+")
_SHRUNK = re.compile(
    r"scale[xy]?\(\s*(?:0+\s*[,)]|0*\.0)|rect\((?:\s*[01](?:px)?[\s,]*){4}\)|inset\((?:50|100)%\)"
)
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|<!--|-->", re.DOTALL)
_BRACE = re.compile(r"([{}])")
_OTHER_MEDIUM = re.compile(r"print|speech|aural|handheld|dark|reduce|portrait|max-(?:device-)?height")
_WIDTH = re.compile(r"(min|max)-(?:device-)?width\s*:\s*([\w.]+)")
_MATTERS = re.compile(r"color|background|font|display|visibility|opacity|overflow|clip|transform|:\s*-")


class Style(NamedTuple):
    """An element's declared style, in which None means "inherit", or its computed style."""

    gone: bool = False
    """Nothing inside can be seen, whatever it declares."""
    invisible: bool | None = None
    opacity: float = 1
    pixels: float | None = None
    scale: float = 1
    """The font's size, or else its share of the parent's."""
    colour: Colour | str | None = None
    background: Colour | str | None = None
    """A colour, or the word for one that isn't plain, such as a picture."""

    def computed(self, parent: "Style") -> "Style":
        """This, over the computed style of its parent."""
        inherited_pixels = parent.pixels and parent.pixels * self.scale
        return Style(
            gone=self.gone or parent.gone,
            invisible=parent.invisible if self.invisible is None else self.invisible,
            opacity=self.opacity * parent.opacity,
            pixels=inherited_pixels if self.pixels is None else self.pixels,
            colour=self.colour or parent.colour,
            background=self.background or parent.background,
        )

    @property
    def hides(self) -> bool:
        is_tiny = self.pixels is not None and self.pixels <= _UNREADABLE_PIXELS
        is_faint = self.opacity < _FAINT or self.colour == "transparent"
        return self.gone or self.invisible or is_tiny or is_faint or blends(self.colour, self.background)

    @property
    def may_hide(self) -> bool:
        """Whether it hides, or may do so with what it inherits. A colour with no background doesn't count."""
        return self.hides or self.scale < 0.5 or self.opacity < 0.5


ROOT = Style(pixels=_USUAL_PIXELS, colour=BLACK, background=WHITE)


@lru_cache(maxsize=4096)
def blends(colour: Colour | str | None, background: Colour | str | None) -> bool:
    if not (isinstance(colour, tuple) and isinstance(background, tuple)):
        return False
    return all(abs(one - other) < _MIN_CONTRAST for one, other in zip(colour, background, strict=True))


def read_style(declarations: str) -> Style:
    """Read `name: value; ...`, in which an `!important` declaration wins, or else the later one."""
    pairs = [one.partition(":") for one in _COMMENT.sub("", declarations.lower()).split(";")]
    values = {}
    for name, _, value in sorted(pairs, key=lambda pair: "!" in pair[2]):
        name, value = name.strip(), value.partition("!")[0].strip()
        if name == "font" and (size := _SIZE_IN_FONT.search(value)):
            name, value = "font-size", size[0]
        elif name == "background-image" and value != "none":
            value = "url"
        if value:
            values["background" if name == "background-color" else name] = value
    return Style(
        _is_gone(values),
        {"hidden": True, "collapse": True, "visible": False}.get(values.get("visibility", "")),
        _opacity(values.get("opacity", "1")),
        *_font_size(values.get("font-size", "inherit")),
        _colour(values.get("color", "inherit")),
        "picture" if values.get("background-image") == "url" else _background(values.get("background", "")),
    )


def rules_of(sheet: str) -> list[tuple[str, str]]:
    """The selectors and declarations that bear on what a wide screen shows, the most specific last."""
    rules = []
    opened: list[str | None] = []
    pieces = _BRACE.split(_COMMENT.sub("", sheet))
    for text, brace in zip(pieces[::2], pieces[1::2], strict=False):
        if brace == "{":
            heading = text.rpartition(";")[2].strip()
            is_ours = (not opened or opened[-1] is not None) and _applies(heading.lower())
            opened.append(heading if is_ours else None)
        elif opened and (selectors := opened.pop()) and _MATTERS.search(text.lower()):
            rules += [(selector.strip(), text) for selector in selectors.split(",")]
    return sorted(rules, key=lambda rule: (rule[0].count("#"), rule[0].count(".") + rule[0].count("[")))


def fits_screen(media: str) -> bool:
    """Whether any of a list of media queries, such as `print, (min-width: 600px)`, holds on a wide screen."""
    return any(_is_elsewhere(query) == query.lstrip().startswith("not") for query in media.lower().split(","))


def _is_elsewhere(query: str) -> bool:
    return bool(_OTHER_MEDIUM.search(query)) or any(
        (_pixels(width) < _SCREEN_PIXELS) == (bound == "max") for bound, width in _WIDTH.findall(query)
    )


def _applies(heading: str) -> bool:
    if heading.startswith("@media"):
        return fits_screen(heading.removeprefix("@media"))
    return not heading.startswith("@") or heading.startswith(("@supports", "@layer"))


def _is_gone(values: dict[str, str]) -> bool:
    def is_under(pixels: float, *names: str) -> bool:
        return any(_pixels(values[name]) < pixels for name in names if name in values)

    is_clipped = values.get("overflow") in ("hidden", "clip")
    is_placed = values.get("position") in ("absolute", "fixed", "relative")
    return (
        values.get("display") == "none"
        or (is_clipped and is_under(_UNREADABLE_PIXELS, "height", "max-height", "width", "max-width"))
        or (is_placed and is_under(-_FAR_PIXELS, "left", "top"))
        or is_under(-_FAR_PIXELS, "text-indent", "margin-left", "margin-top")
        or any(_SHRUNK.match(values[name]) for name in ("transform", "clip", "clip-path") if name in values)
    )


def _pixels(length: str) -> float:
    """A length in a unit that depends on other things is taken to be large, unless it is zero."""
    found = _LENGTH.fullmatch(length)
    return float(found[1]) * _PIXELS_IN.get(found[2], _USUAL_PIXELS) if found else _USUAL_PIXELS


def _font_size(size: str) -> tuple[float | None, float]:
    found = _LENGTH.fullmatch(size)
    if found and found[2] in _SHARE_OF_FONT:
        return None, abs(float(found[1])) * _SHARE_OF_FONT[found[2]]
    if size in ("inherit", "unset", "smaller", "larger"):
        return None, 1
    # Browsers ignore a negative size, and old mail has many of "-1".
    return (_USUAL_PIXELS if size.startswith("-") else _pixels(size)), 1


def _opacity(value: str) -> float:
    found = _LENGTH.fullmatch(value)
    return min(float(found[1]) / (100 if found[2] == "%" else 1), 1) if found else 1


def _background(background: str) -> Colour | str | None:
    if "url" in background or "gradient" in background:
        return "picture"
    colours = filter(None, map(_colour, _COLOUR_WORD.findall(background)[:10]))
    return next((colour for colour in colours if colour != "transparent"), None)


def _colour(word: str) -> Colour | str | None:
    if word == "transparent":
        return word
    if word.startswith(("rgb", "hsl")) and len(found := _LENGTH.findall(word)) >= 3:
        numbers = [float(number) for number, _ in found]
        if (opacity := _opacity("".join(found[3])) if found[3:] else 1) < 1:
            return "transparent" if opacity < _FAINT else "tint"
        if word.startswith("hsl"):
            scale, numbers = 255.0, [*hls_to_rgb(numbers[0] / 360, numbers[2] / 100, numbers[1] / 100)]
        else:
            scale = 2.55 if found[0][1] == "%" else 1
        return numbers[0] * scale, numbers[1] * scale, numbers[2] * scale
    digits = word.removeprefix("#")
    with suppress(ValueError):
        red, green, blue, *alpha = bytes.fromhex(digits if digits[4:] else "".join(2 * one for one in digits))
        return "transparent" if alpha and alpha[0] < 255 * _FAINT else (red, green, blue)
    if not word.isalpha():
        return "unknown" if word.startswith(("#", "var(")) else None
    import webcolors

    with suppress(ValueError):
        return webcolors.name_to_rgb(word)
    return None
