"""Figures in which a number varies over two things: heat maps and contours."""

import numpy as np

from bayesie.effect.messages import say
from bayesie.effect.wording import number
from bayesie.report.exhibits import Contours, HeatMap
from bayesie.report.figures.lettering import lines_of, width_of
from bayesie.report.figures.sheet import EDGE, INK, LINE, PALETTE, SIZE, SOFT_INK, WIDTH, Sheet, ticks

SMALL = 9
LABELS = 110
CONTOURS_HEIGHT = 220


def paint_heat_map(sheet: Sheet, heat: HeatMap) -> None:
    sheet.write(say("{shading}: orange is above, and purple below.", shading=heat.shade_label), color=SOFT_INK)
    labels = [lines_of(row, LABELS, SMALL, 2) for row in heat.rows]
    left = 8 + max(width_of(line, SMALL) for lines in labels for line in [*lines, ""])
    width = (WIDTH - left - EDGE) / len(heat.columns)
    headings = [lines_of(column, width, SMALL) for column in heat.columns]
    height = LINE * max(map(len, headings))
    for place, lines in enumerate(headings):
        sheet.put(lines, left + width * (place + 0.5), sheet.depth + height / 2, SMALL, ha="center")
    sheet.depth += height + 2
    height = 5 + LINE * max(map(len, labels))
    for place, lines in enumerate(labels):
        sheet.put(lines, EDGE, sheet.depth + height * (place + 0.5), SMALL)
    axes = sheet.axes(height * len(labels), left, EDGE)
    shades = np.nan_to_num(np.array(heat.shades))
    reach = max(np.abs(shades).max(), 0.5)
    axes.pcolormesh(shades, cmap="PuOr_r", vmin=-reach, vmax=reach)
    for (i, j), shade in np.ndenumerate(shades):
        ink = "white" if abs(shade) > 0.6 * reach else INK
        axes.text(j + 0.5, i + 0.5, heat.cells[i][j], ha="center", va="center", size=SMALL, color=ink)
    axes.invert_yaxis()
    axes.axis("off")
    sheet.depth += 4


def paint_contours(sheet: Sheet, plot: Contours) -> None:
    z = np.array(plot.z)
    turns = np.nanmin(z) < plot.bold < np.nanmax(z)
    if turns:
        sheet.legend([(say("The decision turns"), {"color": PALETTE[1], "lw": 2.4, "ls": "--"})])
    sheet.write(plot.y_label, color=SOFT_INK)
    sheet.depth += 3
    values, labels = ticks((min(plot.y), max(plot.y)), CONTOURS_HEIGHT, across=False)
    left = 12 + max(width_of(label, SIZE) for label in labels)
    axes = sheet.axes(CONTOURS_HEIGHT, left)
    lines = axes.contour(plot.x, plot.y, z, colors=PALETTE[0], linewidths=0.9, linestyles="solid")
    axes.clabel(lines, fmt=number, fontsize=SMALL)
    if turns:
        axes.contour(plot.x, plot.y, z, levels=[plot.bold], colors=PALETTE[1], linewidths=2.4, linestyles="dashed")
    axes.set_yticks(values, labels)
    sheet.x_axis(axes, plot.x_label, WIDTH - left - 12)
