"""Figures with a labelled row for each thing: intervals, and beliefs before and after the data."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from bayesie.report.exhibits import Beliefs, Intervals, Mark, Stack
from bayesie.report.figures.lettering import lines_of, width_of
from bayesie.report.figures.sheet import EDGE, INK, LINE, SIZE, SOFT_INK, WIDTH, Sheet, colour_at, draw_marks

LABELS = 142  # the most room for rows' labels
RIGHT = 12
RIDGE = 40  # the height of one belief
BELIEF_LABELS = 96


def paint_intervals(sheet: Sheet, plot: Intervals) -> None:
    labels = [lines_of(row.label, LABELS, SIZE) for row in plot.rows]
    left = 10 + max((width_of(line, SIZE) for lines in labels for line in lines), default=0)
    heights = np.array([3.5 + LINE * max(len(lines), 1) for lines in labels])
    middles = np.cumsum(heights) - heights / 2
    ends = [x for row in plot.rows for x in (row.lower, row.estimate, row.upper) if math.isfinite(x)]
    low, high = _limits([*ends, *(mark.at for mark in plot.marks)])
    _name_marks(sheet, plot.marks, (low, high), left)
    for lines, middle in zip(labels, middles, strict=True):
        sheet.put(lines, EDGE, sheet.depth + middle)
    axes = _bare_axes(sheet, heights.sum() + 2, left, (low, high), plot.marks)
    for colour, hollow in dict.fromkeys((row.colour, row.hollow) for row in plot.rows):
        alike = [
            (row, y) for row, y in zip(plot.rows, middles, strict=True) if (row.colour, row.hollow) == (colour, hollow)
        ]
        ink = colour_at(colour)
        xs = [x for row, _ in alike for x in (max(row.lower, low), min(row.upper, high), math.nan)]
        ys = [y for _, y in alike]
        axes.plot(xs, np.repeat(ys, 3), color=ink, lw=1.4 if hollow else 2.4, ls="--" if hollow else "-")
        axes.plot([row.estimate for row, _ in alike], ys, "o", ms=6, color=ink, mfc="white" if hollow else ink)
    sheet.x_axis(axes, plot.x_label, WIDTH - left - RIGHT)


def paint_stack(sheet: Sheet, stack: Stack) -> None:
    for plot in stack.plots:
        sheet.depth += 4
        sheet.write(plot.title, weight="bold")
        paint_intervals(sheet, plot)


def paint_beliefs(sheet: Sheet, plot: Beliefs) -> None:
    legend = [(plot.after_label, {"color": SOFT_INK, "lw": 8, "alpha": 0.5, "solid_capstyle": "butt"})]
    if any(row.before for row in plot.rows):
        legend.insert(0, (plot.before_label, {"color": INK, "lw": 1.2, "ls": "--"}))
    sheet.legend(legend)
    left = BELIEF_LABELS + 8
    limits = (plot.x[0], plot.x[-1])
    _name_marks(sheet, plot.marks, limits, left)
    height = max(RIDGE, 2.5 * RIDGE / len(plot.rows))
    top = sheet.depth
    axes = _bare_axes(sheet, height * len(plot.rows), left, limits, plot.marks)
    for place, row in enumerate(plot.rows, 1):
        base = place * height
        name = lines_of(row.label, 0.9 * BELIEF_LABELS, SIZE, 2)
        sheet.put(name, EDGE, top + base - LINE * (1.2 + len(name) / 2), weight="bold")
        sheet.put([row.chances], EDGE, top + base - 0.7 * LINE)
        axes.fill_between(
            plot.x, base, base - 0.92 * height * np.array(row.after), color=colour_at(row.colour), alpha=0.55, lw=0
        )
        axes.plot(limits, [base, base], color="#B0B0B0", lw=0.6)
        if row.before:
            axes.plot(plot.x, base - 0.92 * height * np.array(row.before), color=INK, lw=1.2, ls="--")
    sheet.x_axis(axes, plot.x_label, WIDTH - left - RIGHT)


def _limits(ends: Sequence[float]) -> tuple[float, float]:
    pad = 0.05 * (max(ends) - min(ends)) or 1
    return min(ends) - pad, max(ends) + pad


def _name_marks(sheet: Sheet, marks: Sequence[Mark], limits: tuple[float, float], left: float) -> None:
    """Each above its line, on a row of its own."""
    for mark in marks:
        if mark.label:
            half = width_of(mark.label, SIZE) / 2
            x = np.interp(mark.at, limits, [left, WIDTH - RIGHT])
            sheet.put([mark.label], min(max(x, half), WIDTH - half), sheet.depth + LINE / 2, ha="center")
            sheet.depth += LINE + 1


def _bare_axes(sheet: Sheet, height: float, left: float, limits: tuple[float, float], marks: Sequence[Mark]) -> Any:
    """Its y is in points, from the top."""
    axes = sheet.axes(height, left, RIGHT)
    axes.set(xlim=limits, ylim=(height, 0))
    axes.yaxis.set_visible(False)
    axes.spines["left"].set_visible(False)
    draw_marks(axes, marks)
    return axes
