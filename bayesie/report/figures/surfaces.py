"""Figures in which a number varies over two things: heat maps and contours."""

from typing import Any

import numpy as np

from bayesie.effect.arrays import Floats
from bayesie.effect.messages import say
from bayesie.effect.wording import number
from bayesie.report.exhibits import Contours, HeatMap
from bayesie.report.figures.lettering import lines_of, width_of
from bayesie.report.figures.scales import round_values, ticks, widest
from bayesie.report.figures.shapes import DASHED, INK, PALETTE, SOFT_INK, WHITE, WIDTH, Area, Line, Pen, Plot, Words
from bayesie.report.figures.sheet import EDGE, LINE, Look, Sheet

SMALL = 9
LABELS = 110
CONTOURS_HEIGHT = 220
CONTOUR = Pen(PALETTE[0], 0.9)
TURN = Pen(PALETTE[1], 2.4, DASHED)
# From ColorBrewer's PuOr (Harrower and Brewer 2003), as red, green and blue.
PURPLE_TO_ORANGE = np.array([(84, 39, 136), (153, 142, 195), (247, 247, 247), (241, 163, 64), (179, 88, 6)])


def paint_heat_map(sheet: Sheet, heat: HeatMap) -> None:
    sheet.write(say("{shading}: orange is above, and purple below.", shading=heat.shade_label), colour=SOFT_INK)
    labels = [lines_of(row, LABELS, SMALL, 2) for row in heat.rows]
    left = 8 + max(width_of(line, SMALL) for lines in labels for line in [*lines, ""])
    width = (WIDTH - left - EDGE) / len(heat.columns)
    headings = [lines_of(column, width, SMALL) for column in heat.columns]
    height = LINE * max(map(len, headings))
    for place, lines in enumerate(headings):
        sheet.put(lines, left + width * (place + 0.5), sheet.depth + height / 2, SMALL, anchor="middle")
    sheet.depth += height + 2
    height = 5 + LINE * max(map(len, labels))
    for place, lines in enumerate(labels):
        sheet.put(lines, EDGE, sheet.depth + height * (place + 0.5), SMALL)
    plot = sheet.plot(height * len(labels), left, (0, len(heat.columns)), (len(labels), 0), right=EDGE)
    shades = np.nan_to_num(np.array(heat.shades))
    shades /= max(np.abs(shades).max(), 0.5)
    for (i, j), shade in np.ndenumerate(shades):
        plot.shapes.append(Area([j, j + 1, j + 1, j], [i, i, i + 1, i + 1], _colour_of(shade)))
    for (i, j), shade in np.ndenumerate(shades):
        ink = WHITE if shade < -0.65 or shade > 0.8 else INK
        plot.shapes.append(Words(heat.cells[i][j], j + 0.5, i + 0.5, SMALL, ink, anchor="middle"))
    sheet.depth += 4


def _colour_of(shade: float) -> str:
    """For a shade from -1 to 1."""
    stops = np.linspace(-1, 1, len(PURPLE_TO_ORANGE))
    return "#" + bytes(round(np.interp(shade, stops, channel)) for channel in PURPLE_TO_ORANGE.T).hex()


def paint_contours(sheet: Sheet, contours: Contours) -> None:
    from contourpy import contour_generator

    z = np.ma.masked_invalid(contours.z)
    turns = z.min() < contours.bold < z.max()
    if turns:
        sheet.legend({say("The decision turns"): Look(TURN)})
    sheet.write(contours.y_label, colour=SOFT_INK)
    sheet.depth += 3
    y_limits = (min(contours.y), max(contours.y))
    y_ticks = ticks(y_limits, CONTOURS_HEIGHT, across=False)
    plot = sheet.plot(CONTOURS_HEIGHT, 12 + widest(y_ticks), (min(contours.x), max(contours.x)), y_limits)
    plot.y_ticks = y_ticks
    tracer = contour_generator(contours.x, contours.y, z, line_type="ChunkCombinedNan")
    levels = next(round_values((z.min(), z.max())))[0] if z.min() < z.max() else []
    labels: list[Words] = []
    lines = [(level, CONTOUR) for level in levels]
    if turns:
        lines.append((contours.bold, TURN))
    for level, pen in lines:
        points: Any = tracer.lines(level)[0][0]
        if points is None:
            continue
        plot.shapes.append(Line(points[:, 0], points[:, 1], pen))
        if pen is CONTOUR:
            x, y = _clearest(points, plot, labels)
            labels.append(Words(number(level), x, y, SMALL, pen.colour, anchor="middle", on_white=True))
    plot.shapes += labels
    sheet.x_axis(plot, contours.x_label)


def _clearest(points: Floats, plot: Plot, labels: list[Words]) -> Floats:
    """The point that is furthest from the plot's edges and from the labels so far."""
    x = plot.across(points[:, 0])
    y = plot.down(points[:, 1])
    to_edges = [x - plot.left, plot.left + plot.width - x, y - plot.top, plot.top + plot.height - y]
    to_labels = [np.hypot(x - plot.across(label.x), y - plot.down(label.y)) / 2 for label in labels]
    return np.asarray(points[np.nanargmax(np.min([*to_edges, *to_labels], axis=0))])
