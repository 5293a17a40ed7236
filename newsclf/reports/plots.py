"""The three pictures: points with the decision line, scores along the sigmoid, and the ascent."""

import logging
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.ticker import PercentFormatter, StrMethodFormatter, SymmetricalLogLocator

from newsclf.assessment.evaluation import BaseEvaluation, BinaryEvaluation, LabelEvaluation
from newsclf.core.arrays import Flags, Floats
from newsclf.core.errors import NewsclfError, option
from newsclf.core.notes import note
from newsclf.core.outputs import PICTURE
from newsclf.core.privacy import Privacy
from newsclf.core.wording import chance, counted
from newsclf.model.linear import LinearModel
from newsclf.model.table_scorer import TableScorer
from newsclf.numeric.logistic import logit, sigmoid
from newsclf.reports.names import shortened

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


_GRID = 300
_MAX_POINTS = 5_000
_MAX_IN_LEGEND = 18
_LONGEST_NAME = 32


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


def _colour(place: int) -> str:
    return _COLOURS[place % len(_COLOURS)]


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


def draw_decision(axes: Axes, model: LinearModel, evaluation: BaseEvaluation) -> None:
    if not isinstance(evaluation, LabelEvaluation):
        raise NewsclfError(
            f"A model of tags has no one decision to draw. Use evaluate with {option('report')}."
        )
    scorer, drawn = model.scorer, evaluation.outcomes.judged.copy()
    if not drawn.any():
        raise NewsclfError("The model gives none of these documents a score, so there is nothing to draw.")
    total, unscored = len(drawn), int((~drawn).sum())
    remarks = [f"{unscored:,} with no score, not drawn"] if unscored else []
    if drawn.sum() > _MAX_POINTS:
        rows = np.random.default_rng(0).permutation(np.flatnonzero(drawn))
        drawn[rows[_MAX_POINTS:]] = False
        remarks.append(f"a random {_MAX_POINTS:,} drawn")

    if isinstance(scorer, TableScorer) and [c.categories for c in scorer.used] == [None, None]:
        keys = _plane(axes, model, scorer, evaluation, drawn)
    else:
        keys = _sigmoid(axes, evaluation, drawn)
    noun = scorer.noun
    summary = f"{counted(int(evaluation.mistaken.sum()), 'mistake')} in {counted(total, noun)}"
    axes.set_title(f"{summary} ({'; '.join(remarks)})" if remarks else summary)
    _legend(axes, keys, _short(evaluation.documents.label_column[1])[0])


def _plane(
    axes: Axes, model: LinearModel, scorer: TableScorer, evaluation: BaseEvaluation, drawn: Flags
) -> list[Line2D]:
    """Each label's colour is as deep as its probability's lead over the runner-up's."""
    points = scorer.encode(evaluation.documents).values[drawn]
    xs, ys = (np.linspace(*_span(column), _GRID) for column in points.T)
    scores = np.column_stack([side.ravel() for side in np.meshgrid(xs, ys)]) @ scorer.weights + scorer.bias
    probabilities = model.thresholds.judge(model.labels, scores, None).probabilities
    runner_up, best = np.partition(probabilities, -2, axis=1)[:, -2:].T
    winners = probabilities.argmax(axis=1)
    colours = np.array([to_rgb(_colour(place)) for place in range(len(model.labels))])
    shading = 1 - 0.24 * (best - runner_up)[:, None] * (1 - colours[winners])
    extent = (xs[0], xs[-1], ys[0], ys[-1])
    axes.imshow(
        shading.reshape(_GRID, _GRID, 3),
        extent=extent,
        origin="lower",
        aspect="auto",
        interpolation="bilinear",
    )

    def line(heights: Floats, level: float, **style: Any) -> None:
        if heights.min() < level < heights.max():
            axes.contour(xs, ys, heights.reshape(_GRID, _GRID), [level], **style)

    keys = _points(axes, points[:, 0], points[:, 1], evaluation, drawn)
    if isinstance(evaluation, BinaryEvaluation):
        threshold = evaluation.threshold
        line(scores, logit(threshold), colors=INK, linewidths=1.6, linestyles="solid")
        for level in (0.1, 0.9):
            line(scores, logit(level), colors=FAINT, linewidths=0.8, linestyles="dashed")
        keys.append(Line2D([], [], color=INK, label=_decision_at(threshold)))
        keys.append(Line2D([], [], color=FAINT, linewidth=0.8, linestyle="dashed", label="10% and 90%"))
    across, up = _short(*(column.name for column in scorer.used))
    axes.set(xlim=extent[:2], ylim=extent[2:], xlabel=across, ylabel=up)
    return keys


def _sigmoid(axes: Axes, evaluation: BaseEvaluation, drawn: Flags) -> list[Line2D]:
    """Two labels lie on either side of the curve. Of more, a document is drawn at its own label's score."""
    if isinstance(evaluation, BinaryEvaluation):
        scores, boundary = evaluation.outcomes.scores[drawn], logit(evaluation.threshold)
        [subject], side = _short(evaluation.labels[1]), np.where(evaluation.positive[drawn], 0.045, -0.045)
    else:
        losses = evaluation.outcomes.losses[drawn].clip(1e-15)  # NaN for a label that the model lacks
        scores, boundary = -losses - np.log(-np.expm1(-losses)), np.nan
        subject, side = "the right label", np.zeros(len(scores))
    covered = np.append(scores, [boundary, -6, 6])
    curve = np.linspace(*_span(covered[np.isfinite(covered)]), 2000)
    axes.plot(curve, sigmoid(curve), color=INK, linewidth=1.2, zorder=4)
    axes.set(
        xlim=(curve[0], curve[-1]),
        ylim=(-0.11, 1.11),
        yticks=np.linspace(0, 1, 5),
        xlabel=f"score: the log-odds of {subject}",
        ylabel=f"probability of {subject}\n(points are spread off the curve)",
    )
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y")
    jitter = np.random.default_rng(0).uniform(-0.03, 0.03, len(scores))
    keys = _points(axes, scores, sigmoid(scores) + jitter + side, evaluation, drawn)
    if isinstance(evaluation, BinaryEvaluation) and np.isfinite(boundary):
        name = _decision_at(evaluation.threshold)
        keys.append(axes.axvline(boundary, color=FAINT, linewidth=1, linestyle="dashed", label=name))
    return keys


def _decision_at(threshold: float) -> str:
    return f"decision, at {float(chance(threshold)) * 100:.12g}%"


def _points(axes: Axes, xs: Floats, ys: Floats, evaluation: BaseEvaluation, drawn: Flags) -> list[Line2D]:
    """Draw each point as its right label, ring the mistakes, and give the legend's keys."""
    answers, wrong = evaluation.answers[drawn], evaluation.mistaken[drawn]
    size = float(np.clip(450 / len(xs) ** 0.5, 4, 34))
    keys, names = [], _short(*evaluation.labels)
    for place in np.unique(answers).tolist():
        own = answers == place
        style: dict[str, Any] = {"color": _colour(place), "marker": _MARKERS[place % len(_MARKERS)]}
        axes.scatter(xs[own], ys[own], s=size, alpha=0.9, edgecolors="white", lw=0.4, zorder=3, **style)
        keys.append(Line2D([], [], linestyle="", label=names[place], **style))
    if len(keys) > _MAX_IN_LEGEND:
        more = f"and {len(keys) - _MAX_IN_LEGEND + 1:,} more"
        keys[_MAX_IN_LEGEND - 1 :] = [Line2D([], [], linestyle="", label=more)]
    if wrong.any():
        axes.scatter(
            xs[wrong],
            ys[wrong],
            s=size * 4.5,
            facecolors="none",
            edgecolors=INK,
            linewidths=0.9 if wrong.sum() < 100 else 0.5 if wrong.sum() < 500 else 0.15,
            zorder=3,
            gid="mistakes",
        )
        keys.append(Line2D([], [], color=INK, marker="o", ms=11, fillstyle="none", ls="", label="mistake"))
    return keys


def draw_ascents(axes: Axes, models: Mapping[str, LinearModel]) -> None:
    """Both axes are logarithmic: the first pass can gain more than all the others together."""
    keys, names = [], _short(*models)
    for place, (name, model) in enumerate(zip(names, models.values(), strict=True)):
        history = model.about["ascent"]["log_likelihood"]
        reached = f"{history[-1]:,.2f}".replace("-", "−")
        label = f"{name}\n{reached} at pass {len(history) - 1:,}"
        keys += axes.plot(
            history, color=_colour(place), linewidth=1.6, marker="o", markevery=[-1], label=label
        )
    axes.set_xscale("symlog", linthresh=1, linscale=0.3)
    axes.set_yscale("symlog", linthresh=1, linscale=0.3)
    axes.margins(0.04)
    axes.set_xlim(left=0)
    low, high = axes.get_ylim()
    if low > 5 * min(high, -1):  # too narrow a range for logarithmic ticks
        axes.set_yscale("linear")
    else:
        axes.yaxis.set_major_locator(SymmetricalLogLocator(base=10, linthresh=1, subs=(1, 2, 5)))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
    penalised = any(model.about["settings"]["penalty"] for model in models.values())
    axes.set(
        title="The ascent: higher is better",
        xlabel="passes over the data",
        ylabel="log-likelihood, less the penalty" if penalised else "log-likelihood",
    )
    axes.grid()
    _legend(axes, keys)


def _legend(axes: Axes, keys: list[Line2D], title: str = "") -> None:
    axes.legend(handles=keys, title=title, alignment="left", loc="upper left", bbox_to_anchor=(1.01, 1))


def _short(*names: str) -> list[str]:
    return list(map(shortened(names, _LONGEST_NAME).__getitem__, names))


def _span(values: Floats) -> tuple[float, float]:
    low, high = float(values.min()), float(values.max())
    margin = (high - low) * 0.06 or abs(high) * 0.1 or 1.0
    return low - margin, high + margin
