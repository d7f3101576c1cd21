"""Lines, points and bars against two axes. Where colours differ, so do markers or hatching."""

from collections.abc import Sequence

import numpy as np

from bayesie.report.exhibits import Chart, Panels, Series
from bayesie.report.figures.scales import limits_of, ticks, widest
from bayesie.report.figures.shapes import (
    DASHED,
    SOFT_INK,
    Area,
    Dots,
    Limits,
    Line,
    Marker,
    Pen,
    Shape,
    apart,
    band,
    colour_at,
)
from bayesie.report.figures.sheet import Look, Sheet, draw_marks, mark_pen

HEIGHT = 165
CURVES_HEIGHT = 75  # of a panel whose y axis has no scale
LEFT = 12
MARKERS = "osD^vP"
MARKERS_A_LINE = 6
STRIPED = (0.2, 0.2)  # how the legend shows hatching


def paint_chart(sheet: Sheet, chart: Chart) -> None:
    sheet.legend(_legend([chart]))
    _draw(sheet, chart, HEIGHT)


def paint_panels(sheet: Sheet, panels: Panels) -> None:
    sheet.legend(_legend(panels.charts))
    for chart in panels.charts:
        sheet.write(chart.title, bold=True)
        _draw(sheet, chart, 0.7 * HEIGHT if chart.y_ticks else CURVES_HEIGHT)


def _looks(chart: Chart) -> list[Look]:
    places = [place if layer.colour is None else layer.colour for place, layer in enumerate(chart.series)]
    looks = []
    for layer, place in zip(chart.series, places, strict=True):
        alike = [other for other, rival in zip(places, chart.series, strict=True) if rival.style == layer.style]
        colour = colour_at(place)
        shape = MARKERS[place % len(MARKERS)]
        if layer.style == "bars":
            looks.append(Look(Pen(colour, 8, () if place == alike[0] else STRIPED, opacity=0.35)))
        elif layer.style == "points":
            looks.append(Look(None, Marker(shape, 5, colour)))
        else:
            pen = Pen(colour, 1.8, DASHED if layer.style == "dashed" else ())
            has_rivals = len(set(alike)) > 1 and place >= 0
            is_marked = has_rivals or len(layer.x) == 1
            looks.append(Look(pen, Marker(shape, 4, colour, hollow=True) if is_marked else None))
    return looks


def _legend(charts: Sequence[Chart]) -> dict[str, Look]:
    entries: dict[str, Look] = {}
    for chart in charts:
        for layer, look in zip(chart.series, _looks(chart), strict=True):
            entries.setdefault(layer.label, look)
    for mark in (mark for chart in charts for mark in chart.marks):
        entries.setdefault(mark.label, Look(mark_pen(mark)))
    return {label: look for label, look in entries.items() if label}


def _limits(chart: Chart) -> tuple[Limits, Limits]:
    """Bars stand on zero, and so do curves that have no scale."""
    xs = [mark.at for mark in chart.marks if mark.axis == "x"]
    ys = [mark.at for mark in chart.marks if mark.axis == "y"]
    for layer in chart.series:
        xs += layer.x
        ys += [*layer.y, *layer.lower, *layer.upper]
    x_limits = limits_of(xs, chart.log_x)
    if chart.y_ticks and all(layer.style != "bars" for layer in chart.series):
        return x_limits, limits_of(ys)
    bottom, top = limits_of([0, *ys])
    return x_limits, (bottom if chart.y_ticks and min(ys) < 0 else 0, chart.y_max or top)


def _draw(sheet: Sheet, chart: Chart, height: float) -> None:
    x_limits, y_limits = _limits(chart)
    y_ticks = None
    if chart.y_ticks:
        sheet.write(chart.y_label, colour=SOFT_INK)
        sheet.depth += 3
        y_ticks = ticks(y_limits, height, across=False)
    plot = sheet.plot(height, LEFT + widest(y_ticks or []), x_limits, y_limits)
    plot.log_x = chart.log_x
    plot.y_ticks = y_ticks
    for layer, look in zip(chart.series, _looks(chart), strict=True):
        plot.shapes += _shapes(layer, look, y_limits)
    plot.shapes.sort(key=lambda shape: not isinstance(shape, Area))
    draw_marks(plot, chart.marks)
    sheet.x_axis(plot, chart.x_label)


def _shapes(layer: Series, look: Look, y_limits: Limits) -> list[Shape]:
    pen, marker = look
    lower, upper = np.clip([layer.lower, layer.upper], *y_limits)
    shapes: list[Shape] = []
    if pen and layer.style == "bars":
        heights = np.r_[0, np.repeat(layer.y, 2), 0]
        return [Area(np.repeat(layer.x, 2), heights, pen.colour, pen.opacity, hatched=bool(pen.dashes))]
    if pen:
        if layer.lower:
            shapes += band(layer.x, lower, upper, pen.colour, 0.14)
        shapes.append(Line(layer.x, layer.y, pen))
    elif marker and layer.lower:
        shapes.append(Line(apart(layer.x, layer.x), apart(lower, upper), Pen(marker.colour, 1.3)))
    if marker:
        every = max(len(layer.x) // MARKERS_A_LINE, 1) if pen else 1
        shapes.append(Dots(layer.x[::every], layer.y[::every], marker))
    return shapes
