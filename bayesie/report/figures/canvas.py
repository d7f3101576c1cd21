"""A picture as a Matplotlib figure, and as PNG and PDF. Importing this loads Matplotlib."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, ScaledTranslation

from bayesie.report.figures.lettering import fonts_for
from bayesie.report.figures.shapes import (
    AXIS_WIDTH,
    BASELINE,
    INK,
    SIZE,
    SOFT_INK,
    TICK_LENGTH,
    WHITE,
    WIDTH,
    Area,
    Dots,
    Line,
    Picture,
    Plot,
    Shape,
    Words,
)

POINTS_AN_INCH = 72
ALIGNMENT = {"start": "left", "middle": "center", "end": "right"}
_SAVING: dict[str, dict[str, Any]] = {
    "png": {"dpi": 260, "pil_kwargs": {"compress_level": 3}},
    "pdf": {"metadata": {"CreationDate": None}},
}
_STYLE = {
    "text.parse_math": False,  # users' dollar signs stay dollar signs
    "text.usetex": False,
    "font.size": SIZE,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": SOFT_INK,
    "axes.linewidth": AXIS_WIDTH,
    "axes.titley": 1.0,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "savefig.bbox": None,
    "pdf.fonttype": 42,
}


class Canvas(Figure):
    """A notebook shows it, though pyplot does not know of it."""

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png", dpi=110)
        return buffer.getvalue()


def as_figure(picture: Picture) -> Canvas:
    with _styled(picture):
        return _canvas(picture)


def as_file(picture: Picture, kind: str) -> bytes:
    buffer = io.BytesIO()
    with _styled(picture):
        _canvas(picture).savefig(buffer, format=kind, **_SAVING[kind])
    return buffer.getvalue()


@contextmanager
def _styled(picture: Picture) -> Iterator[None]:
    shapes = [*picture.shapes, *(shape for plot in picture.plots for shape in plot.shapes)]
    fonts = fonts_for(shape.text for shape in shapes if isinstance(shape, Words))
    style: Any = _STYLE | {"font.family": [*fonts, "sans-serif"]}
    with matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def _canvas(picture: Picture) -> Canvas:
    canvas = Canvas(figsize=(WIDTH / POINTS_AN_INCH, picture.height / POINTS_AN_INCH))
    for plot in picture.plots:
        _add_plot(canvas, plot, picture.height)
    in_inches = Affine2D().scale(1 / POINTS_AN_INCH, -1 / POINTS_AN_INCH)
    from_top_left = in_inches.translate(0, picture.height / POINTS_AN_INCH) + canvas.dpi_scale_trans
    for shape in picture.shapes:
        canvas.add_artist(_artist(shape, from_top_left, canvas))
    return canvas


def _add_plot(canvas: Canvas, plot: Plot, whole_height: float) -> None:
    bottom = 1 - (plot.top + plot.height) / whole_height
    axes: Any = canvas.add_axes((plot.left / WIDTH, bottom, plot.width / WIDTH, plot.height / whole_height))
    if plot.log_x:
        axes.set_xscale("log")
        axes.minorticks_off()
    axes.tick_params(color=SOFT_INK, labelcolor=INK, length=TICK_LENGTH, width=AXIS_WIDTH)
    for axis, spine, ticks in ((axes.xaxis, "bottom", plot.x_ticks), (axes.yaxis, "left", plot.y_ticks)):
        axis.set_visible(ticks is not None)
        axes.spines[spine].set_visible(ticks is not None)
        axis.set_ticks([tick.at for tick in ticks or []], [tick.label for tick in ticks or []])
    for tick, label in zip(plot.x_ticks or [], axes.get_xticklabels(), strict=True):
        label.set_horizontalalignment(ALIGNMENT[tick.anchor])
    axes.set(xlim=plot.x_limits, ylim=plot.y_limits)
    for shapes, layer in ((plot.shapes, 1), (plot.guides, 0)):
        for shape in shapes:
            axes.add_artist(_artist(shape, axes.transData, canvas)).set_zorder(layer)


def _artist(shape: Shape, transform: Any, canvas: Canvas) -> Any:
    style: dict[str, Any]
    match shape:
        case Line(x, y, pen):
            style = {"lw": pen.width, "ls": (0, pen.dashes), "alpha": pen.opacity, "solid_capstyle": "butt"}
            return Line2D(np.asarray(x), np.asarray(y), color=pen.colour, transform=transform, **style)
        case Dots(x, y, marker):
            style = {"marker": marker.shape, "ms": marker.size, "mfc": WHITE if marker.hollow else marker.colour}
            return Line2D(np.asarray(x), np.asarray(y), ls="", color=marker.colour, transform=transform, **style)
        case Area(x, y, colour, opacity, hatched):
            style = {"facecolor": (colour, opacity), "edgecolor": WHITE, "hatch": "////" if hatched else None}
            return Polygon(np.column_stack([x, y]), lw=0, transform=transform, **style)
        case Words():
            to_baseline = ScaledTranslation(0, -BASELINE * shape.size / POINTS_AN_INCH, canvas.dpi_scale_trans)
            style = {"size": shape.size, "weight": "bold" if shape.bold else "normal", "ha": ALIGNMENT[shape.anchor]}
            if shape.on_white:
                style["bbox"] = {"fc": WHITE, "ec": "none", "pad": 0.5}
            return Text(shape.x, shape.y, shape.text, color=shape.colour, transform=transform + to_baseline, **style)
