"""Lines, points and bars against two axes. Where colours differ, so do markers or hatching."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bayesie.report.exhibits import Chart, Panels, Series
from bayesie.report.figures.lettering import width_of
from bayesie.report.figures.sheet import MARKERS, SIZE, SOFT_INK, WIDTH, Sheet, colour_at, draw_marks, mark_style, ticks

HEIGHT = 165
CURVES_HEIGHT = 75  # of a panel whose y axis has no scale
MARKERS_A_LINE = 6


def paint_chart(sheet: Sheet, chart: Chart) -> None:
    sheet.legend(_legend([chart]))
    _draw(sheet, chart, HEIGHT)


def paint_panels(sheet: Sheet, panels: Panels) -> None:
    sheet.legend(_legend(panels.charts))
    for chart in panels.charts:
        sheet.write(chart.title, weight="bold")
        _draw(sheet, chart, 0.7 * HEIGHT if chart.y_ticks else CURVES_HEIGHT)


def _places(chart: Chart) -> list[int]:
    return [place if layer.colour is None else layer.colour for place, layer in enumerate(chart.series)]


def _styles(chart: Chart) -> list[dict[str, Any]]:
    """How each layer looks in the legend, and for lines and points in the chart too."""
    places = _places(chart)
    styles = []
    for layer, place in zip(chart.series, places, strict=True):
        alike = [other for other, rival in zip(places, chart.series, strict=True) if rival.style == layer.style]
        style: dict[str, Any] = {"color": colour_at(place), "lw": 1.8}
        if layer.style == "bars":
            style |= {
                "lw": 8,
                "alpha": 0.35,
                "solid_capstyle": "butt",
                "ls": "-" if place == alike[0] else (0, (0.2, 0.2)),
            }
        elif layer.style == "points":
            style |= {"ls": "", "marker": MARKERS[place % len(MARKERS)], "ms": 5}
        else:
            style["ls"] = "--" if layer.style == "dashed" else "-"
            if len(set(alike)) > 1 and place >= 0:
                style |= {"marker": MARKERS[place % len(MARKERS)], "ms": 4, "mfc": "white"}
        styles.append(style)
    return styles


def _legend(charts: Sequence[Chart]) -> list[tuple[str, dict[str, Any]]]:
    entries: dict[str, dict[str, Any]] = {}
    for chart in charts:
        for layer, style in zip(chart.series, _styles(chart), strict=True):
            entries.setdefault(layer.label, style)
    for mark in (mark for chart in charts for mark in chart.marks):
        entries.setdefault(mark.label, mark_style(mark))
    return [(label, style) for label, style in entries.items() if label]


def _draw(sheet: Sheet, chart: Chart, height: float) -> None:
    if chart.y_ticks:
        sheet.write(chart.y_label, color=SOFT_INK)
        sheet.depth += 3
    axes = sheet.axes(height, 12)
    for layer, style in zip(chart.series, _styles(chart), strict=True):
        _draw_layer(axes, layer, style)
    draw_marks(axes, chart.marks)
    if chart.log_x:
        axes.set_xscale("log")
    left = 12.0
    if chart.y_ticks:
        values, labels = ticks(axes.get_ylim(), height, across=False)
        axes.set_yticks(values, labels)
        left += max((width_of(label, SIZE) for label in labels), default=0)
        sheet.indent(left)
    else:
        axes.set_ylim(0, chart.y_max)
        axes.yaxis.set_visible(False)
        axes.spines["left"].set_visible(False)
    sheet.x_axis(axes, chart.x_label, WIDTH - left - 12)


def _draw_layer(axes: Any, layer: Series, style: dict[str, Any]) -> None:
    x = np.array(layer.x)
    colour = style["color"]
    if layer.style == "bars":
        hatch = None if style["ls"] == "-" else "////"
        axes.stairs(layer.y, x, fill=True, facecolor=(colour, 0.35), edgecolor="white", hatch=hatch, lw=0)
    elif layer.style == "points":
        if layer.lower:
            axes.vlines(x, layer.lower, layer.upper, color=colour, lw=1.3)
        axes.plot(x, layer.y, **style)
    else:
        if layer.lower:
            axes.fill_between(x, layer.lower, layer.upper, color=colour, alpha=0.14, lw=0)
        axes.plot(x, layer.y, markevery=max(len(x) // MARKERS_A_LINE, 1), **style)
