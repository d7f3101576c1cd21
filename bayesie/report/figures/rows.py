"""Figures with a labelled row for each thing: intervals, and beliefs before and after the data."""

from collections.abc import Sequence

import numpy as np

from bayesie.report.exhibits import Beliefs, Intervals, Mark, Stack
from bayesie.report.figures.lettering import lines_of, width_of
from bayesie.report.figures.scales import limits_of
from bayesie.report.figures.shapes import (
    DASHED,
    FAINT_INK,
    INK,
    SIZE,
    SOFT_INK,
    WIDTH,
    Dots,
    Limits,
    Line,
    Marker,
    Pen,
    Plot,
    apart,
    band,
    colour_at,
)
from bayesie.report.figures.sheet import EDGE, LINE, RIGHT, Look, Sheet, draw_marks

LABELS = 142  # the most room for rows' labels
RIDGE = 40  # the height of one belief
BELIEF_LABELS = 96
BEFORE = Pen(INK, 1.2, DASHED)


def paint_intervals(sheet: Sheet, intervals: Intervals) -> None:
    rows = intervals.rows
    labels = [lines_of(row.label, LABELS, SIZE) for row in rows]
    left = 10 + max((width_of(line, SIZE) for lines in labels for line in lines), default=0)
    heights = np.array([3.5 + LINE * max(len(lines), 1) for lines in labels])
    middles = np.cumsum(heights) - heights / 2
    ends = [x for row in rows for x in (row.lower, row.estimate, row.upper)]
    limits = limits_of([*ends, *(mark.at for mark in intervals.marks)])
    plot = _marked_plot(sheet, heights.sum() + 2, left, limits, intervals.marks)
    for lines, middle in zip(labels, middles, strict=True):
        sheet.put(lines, EDGE, plot.top + middle)
    for colour, hollow in dict.fromkeys((row.colour, row.hollow) for row in rows):
        alike = [place for place, row in enumerate(rows) if (row.colour, row.hollow) == (colour, hollow)]
        lower, estimates, upper = np.reshape(ends, (-1, 3))[alike].T
        ink = colour_at(colour)
        pen = Pen(ink, 1.4, DASHED) if hollow else Pen(ink, 2.4)
        ys = middles[alike]
        plot.shapes.append(Line(np.clip(apart(lower, upper), *limits), apart(ys, ys), pen))
        plot.shapes.append(Dots(estimates, ys, Marker("o", 6, ink, hollow)))
        for shape, edge, bounds in zip("<>", limits, (lower, upper), strict=True):
            if (endless := ys[np.isinf(bounds)]).size:
                sheet.shapes.append(Dots(plot.across([edge] * len(endless)), plot.down(endless), Marker(shape, 7, ink)))
    sheet.x_axis(plot, intervals.x_label)


def paint_stack(sheet: Sheet, stack: Stack) -> None:
    for intervals in stack.plots:
        sheet.depth += 4
        sheet.write(intervals.title, bold=True)
        paint_intervals(sheet, intervals)


def paint_beliefs(sheet: Sheet, beliefs: Beliefs) -> None:
    legend = {beliefs.before_label: Look(BEFORE)} if any(row.before for row in beliefs.rows) else {}
    sheet.legend(legend | {beliefs.after_label: Look(Pen(SOFT_INK, 8, opacity=0.5))})
    limits = (beliefs.x[0], beliefs.x[-1])
    height = max(RIDGE, 2.5 * RIDGE / len(beliefs.rows))
    plot = _marked_plot(sheet, height * len(beliefs.rows), BELIEF_LABELS + 8, limits, beliefs.marks)
    for place, row in enumerate(beliefs.rows, 1):
        base = place * height
        name = lines_of(row.label, 0.9 * BELIEF_LABELS, SIZE, 2)
        sheet.put(name, EDGE, plot.top + base - LINE * (1.2 + len(name) / 2), bold=True)
        sheet.put([row.chances], EDGE, plot.top + base - 0.7 * LINE)
        plot.shapes += band(beliefs.x, base, base - 0.92 * height * np.array(row.after), colour_at(row.colour), 0.55)
        plot.shapes.append(Line(limits, [base, base], Pen(FAINT_INK, 0.6)))
        if row.before:
            plot.shapes.append(Line(beliefs.x, base - 0.92 * height * np.array(row.before), BEFORE))
    sheet.x_axis(plot, beliefs.x_label)


def _marked_plot(sheet: Sheet, height: float, left: float, limits: Limits, marks: Sequence[Mark]) -> Plot:
    """Its y is in points, from the top. Each mark is named above its line, on a row of its own."""
    for mark in marks:
        if mark.label:
            half = width_of(mark.label, SIZE) / 2
            x = np.interp(mark.at, limits, [left, WIDTH - RIGHT])
            sheet.put([mark.label], min(max(x, half), WIDTH - half), sheet.depth + LINE / 2, anchor="middle")
            sheet.depth += LINE + 1
    plot = sheet.plot(height, left, limits, (height, 0))
    draw_marks(plot, marks)
    return plot
