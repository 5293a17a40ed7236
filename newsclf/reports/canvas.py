"""What every picture shares: its style, its fonts, and how it is saved. No screen is needed."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import matplotlib.style
from matplotlib import colormaps, font_manager
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.text import Text

from newsclf.core.notes import note
from newsclf.core.outputs import PICTURE
from newsclf.core.privacy import Privacy

INK = "#22272e"
FAINT = "#6b7280"

# After Okabe and Ito's colours, which people with colour blindness can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7b52ab", "#8c6d31")
_MARKERS = "os^Dv<>"
_STYLE = {
    "figure.figsize": (8, 5),
    "figure.constrained_layout.use": True,
    "figure.constrained_layout.h_pad": 0.12,
    "figure.constrained_layout.w_pad": 0.12,
    "savefig.dpi": 150,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#b8bec7",
    "axes.labelcolor": INK,
    "axes.titlelocation": "left",
    "axes.titlepad": 12,
    "grid.color": "#e8eaee",
    "axes.axisbelow": True,
    "legend.frameon": False,
    "text.color": INK,
    "xtick.color": FAINT,
    "ytick.color": FAINT,
    "text.parse_math": False,  # a label such as $5-$10 is no formula
    "svg.hashsalt": "newsclf",  # the same picture is the same file
}


@contextmanager
def picture(path: str, privacy: Privacy) -> Iterator[Axes]:
    """Give axes to draw on, then save them in the format that the path's ending names."""
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    format_ = Path(path).suffix[1:].lower()
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure()
        yield figure.add_subplot()
        texts = figure.findobj(Text)
        families, lacking = _fonts_for("".join(text.get_text() for text in texts))
        for text in texts:
            text.set_fontfamily(families)
        if lacking:
            note(f"No installed font has {''.join(sorted(lacking)[:10])}, so boxes stand in.")
        metadata = {"Date": None, "Creator": "newsclf"} if format_ == "svg" else {"Software": "newsclf"}
        with PICTURE.writing(path, privacy) as stream:
            figure.savefig(stream, format=format_, metadata=metadata)


def colour(place: int) -> str:
    more = place - len(_COLOURS)
    return _COLOURS[place] if more < 0 else to_hex(colormaps["tab20b"](more * 7 % 20))


def marker(place: int) -> str:
    return _MARKERS[place % len(_MARKERS)]


def _fonts_for(text: str) -> tuple[list[str], set[str]]:
    """Give installed fonts that between them have the text's characters, and the characters none has."""
    families, lacking = [], set(text) - {"\n"}
    usual = font_manager.findfont("DejaVu Sans")
    others = sorted(
        (font for font in font_manager.fontManager.ttflist if "Last Resort" not in font.name),
        key=lambda font: (font.weight != 400, "Sans" not in font.name, " SC" not in font.name, font.name),
    )
    for name, file in [("DejaVu Sans", usual), *((font.name, font.fname) for font in others)]:
        if not lacking:
            break
        try:
            known = font_manager.get_font(file).get_charmap()
        except (OSError, RuntimeError):  # removed since matplotlib listed it, or only bitmaps
            continue
        if found := {character for character in lacking if ord(character) in known}:
            families.append(name)
            lacking -= found
    return families, lacking
