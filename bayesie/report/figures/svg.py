"""A picture as SVG. Text stays text, so the reader's browser finds a font for any script."""

import zlib
from collections.abc import Callable, Iterable
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np
from numpy.typing import ArrayLike

from bayesie.data.writing import without_controls
from bayesie.effect.arrays import Floats
from bayesie.report.figures.lettering import USUAL_FONT
from bayesie.report.figures.shapes import (
    AXIS_WIDTH,
    BASELINE,
    SIZE,
    SOFT_INK,
    TICK_LENGTH,
    WHITE,
    WIDTH,
    Area,
    Dots,
    Line,
    Marker,
    Pen,
    Picture,
    Plot,
    Shape,
    Words,
    apart,
)

Placing = Callable[[ArrayLike], Floats]
AXIS = Pen(SOFT_INK, AXIS_WIDTH)
FURTHEST = 1e5  # points, past which some viewers drop a whole path
CORNERS = {  # of each marker but the circle, in sixths of its size
    "s": [(-3, -3), (3, -3), (3, 3), (-3, 3)],
    "D": [(0, -4), (4, 0), (0, 4), (-4, 0)],
    "^": [(0, -3), (3, 3), (-3, 3)],
    "v": [(0, 3), (3, -3), (-3, -3)],
    "<": [(-3, 0), (3, -3), (3, 3)],
    ">": [(3, 0), (-3, -3), (-3, 3)],
    "P": [(-1, -3), (1, -3), (1, -1), (3, -1), (3, 1), (1, 1), (1, 3), (-1, 3), (-1, 1), (-3, 1), (-3, -1), (-1, -1)],
}


class Svg(NamedTuple):
    """The whole `file`, and for a page the `view_box` of the body and what goes `inside` its element."""

    file: bytes
    view_box: str
    inside: str


def as_svg(picture: Picture) -> Svg:
    asides = [shape for shape in picture.shapes if isinstance(shape, Words) and shape.aside]
    body = _group(shape for shape in picture.shapes if not (isinstance(shape, Words) and shape.aside))
    for plot in picture.plots:
        _add_plot(body, plot)
    inside = tostring(body, encoding="unicode")
    size = {"width": f"{WIDTH}pt", "height": f"{picture.height:g}pt", "viewBox": f"0 0 {WIDTH} {picture.height:g}"}
    whole = Element("svg", size, xmlns="http://www.w3.org/2000/svg")
    SubElement(whole, "rect", width="100%", height="100%", fill=WHITE)
    whole.extend([_group(asides), body])
    top, bottom = picture.body
    return Svg(tostring(whole, encoding="utf-8", xml_declaration=True), f"0 {top:g} {WIDTH} {bottom - top:g}", inside)


def _group(shapes: Iterable[Shape]) -> Element:
    group = Element("g", {"font-family": f"{USUAL_FONT}, sans-serif", "stroke-linejoin": "round"})
    for shape in shapes:
        _add(group, shape)
    return group


def _add_plot(parent: Element, plot: Plot) -> None:
    inside = Element("g")
    for shape in [*plot.guides, *plot.shapes]:
        _add(inside, shape, plot.across, plot.down)
    name = f"plot-{zlib.crc32(tostring(inside)):x}"  # a page holds many plots
    box = {"x": plot.left, "y": plot.top, "width": plot.width, "height": plot.height}
    SubElement(SubElement(parent, "clipPath", id=name), "rect", {key: f"{value:.2f}" for key, value in box.items()})
    inside.set("clip-path", f"url(#{name})")
    if hatched := inside.findall("*[@class='hatching']"):
        tile = {"width": "3", "height": "3", "patternUnits": "userSpaceOnUse", "patternTransform": "rotate(45)"}
        SubElement(SubElement(parent, "pattern", tile, id=f"{name}-hatching"), "path", d="M0 0h1v3H0z", fill=WHITE)
        for path in hatched:
            path.set("fill", f"url(#{name}-hatching)")
    parent.append(inside)
    for shape in _axes(plot):
        _add(parent, shape)


def _axes(plot: Plot) -> list[Shape]:
    bottom = plot.top + plot.height
    shapes: list[Shape] = []
    if plot.x_ticks is not None:
        xs = plot.across([tick.at for tick in plot.x_ticks])
        shapes.append(Line([plot.left, plot.left + plot.width], [bottom, bottom], AXIS))
        shapes.append(Line(apart(xs, xs), apart(bottom, np.full(len(xs), bottom + TICK_LENGTH)), AXIS))
        y = bottom + 2 * TICK_LENGTH + 0.4 * SIZE
        shapes += [Words(tick.label, x, y, anchor=tick.anchor) for tick, x in zip(plot.x_ticks, xs, strict=True)]
    if plot.y_ticks is not None:
        ys = plot.down([tick.at for tick in plot.y_ticks])
        shapes.append(Line([plot.left, plot.left], [plot.top, bottom], AXIS))
        shapes.append(Line(apart(plot.left, np.full(len(ys), plot.left - TICK_LENGTH)), apart(ys, ys), AXIS))
        x = plot.left - 2 * TICK_LENGTH
        shapes += [Words(tick.label, x, y, anchor="end") for tick, y in zip(plot.y_ticks, ys, strict=True)]
    return shapes


def _add(parent: Element, shape: Shape, across: Placing = np.asarray, down: Placing = np.asarray) -> None:
    x = across(shape.x)
    y = down(shape.y)
    match shape:
        case Words():
            _add_words(parent, shape._replace(x=float(x), y=float(y)))
        case Line(pen=pen):
            SubElement(parent, "path", _stroke(pen), d=_path(x, y), fill="none")
        case Area():
            path = SubElement(parent, "path", d=_path(x, y), fill=shape.colour, opacity=f"{shape.opacity:g}")
            if shape.hatched:
                SubElement(parent, "path", {"class": "hatching", "d": path.attrib["d"]})
        case Dots(marker=marker):
            outline = _outline(marker)
            steps = "".join(f"M{x:.2f} {y:.2f}{outline}" for x, y in zip(x, y, strict=True) if np.isfinite(x + y))
            SubElement(parent, "path", d=steps, stroke=marker.colour, fill=WHITE if marker.hollow else marker.colour)


def _outline(marker: Marker) -> str:
    """A path from the marker's centre."""
    if marker.shape == "o":
        radius = marker.size / 2
        half_turn = f"a{radius:g} {radius:g} 0 1 0"
        return f"m{-radius:g} 0{half_turn} {marker.size:g} 0{half_turn} {-marker.size:g} 0z"
    moves = np.diff([(0, 0), *CORNERS[marker.shape]], axis=0) * marker.size / 6
    return "m" + " ".join(f"{move:.3g}" for move in moves.flat) + "z"


def _add_words(parent: Element, words: Words) -> None:
    style = {"font-size": f"{words.size:g}", "fill": words.colour}
    if words.anchor != "start":
        style["text-anchor"] = words.anchor
    if words.bold:
        style["font-weight"] = "bold"
    if words.on_white:
        style |= _stroke(Pen(WHITE, 5)) | {"paint-order": "stroke"}
    text = SubElement(parent, "text", style, x=f"{words.x:.2f}", y=f"{words.y + BASELINE * words.size:.2f}")
    text.text = without_controls(words.text)


def _stroke(pen: Pen) -> dict[str, str]:
    style = {"stroke": pen.colour, "stroke-width": f"{pen.width:g}"}
    if pen.dashes:
        style["stroke-dasharray"] = " ".join(f"{length * pen.width:.3g}" for length in pen.dashes)
    if pen.opacity < 1:
        style["opacity"] = f"{pen.opacity:g}"
    return style


def _path(x: Floats, y: Floats) -> str:
    """A point is left out if it is not finite, or only lies along a level stretch."""
    known = np.isfinite(x + y)
    x, y = np.clip([x, y], -FURTHEST, FURTHEST).round(2)
    starts = known & ~np.r_[False, known[:-1]]
    onward = np.diff(x)[1:] * np.diff(x)[:-1] > 0
    needless = np.zeros(len(x), dtype=bool)
    needless[1:-1] = onward & (y[:-2] == y[1:-1]) & (y[2:] == y[1:-1])
    kept = known & ~needless
    points = zip(np.where(starts, "M", " ")[kept].tolist(), x[kept].tolist(), y[kept].tolist(), strict=True)
    return "".join(f"{move}{across:g} {down:g}" for move, across, down in points)
