"""A figure that is filled from the top down. Nothing is measured, so it is drawn only once. Lengths are in points."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from bayesie.report.exhibits import Mark
from bayesie.report.figures.lettering import lines_of, width_of
from bayesie.report.figures.scales import log_ticks, ticks
from bayesie.report.figures.shapes import (
    DOTTED,
    FAINT_INK,
    INK,
    SIZE,
    WIDTH,
    Dots,
    Limits,
    Line,
    Marker,
    Pen,
    Plot,
    Shape,
    Tick,
    Words,
)

EDGE = 3
RIGHT = 12  # of a plot with an axis
LINE = 12.5
TICKS = 19  # the room for a row of tick labels


class Look(NamedTuple):
    """How something is drawn, in a plot and in its legend."""

    pen: Pen | None
    marker: Marker | None = None


class Sheet:
    """`depth` is how far down it has been filled."""

    def __init__(self) -> None:
        self.depth = 2.0
        self.plots: list[Plot] = []
        self.shapes: list[Shape] = []

    def put(self, lines: Sequence[str], x: float, middle: float, size: float = SIZE, **style: Any) -> None:
        self.shapes += stacked(lines, x, middle, size, **style)

    def write(self, text: str, size: float = SIZE, most: int = 3, **style: Any) -> None:
        """A paragraph across the sheet."""
        lines = lines_of(text, (WIDTH - 2 * EDGE) * (0.9 if "bold" in style else 1), size, most)
        height = len(lines) * LINE * size / SIZE
        self.put(lines, WIDTH / 2 if "anchor" in style else EDGE, self.depth + height / 2, size, **style)
        self.depth += height + 2 * bool(lines)

    def legend(self, entries: Mapping[str, Look]) -> None:
        """Each label after a sample of its line, in as few rows as they fit."""
        x = float(EDGE)
        for label, look in entries.items():
            lines = lines_of(label, WIDTH - 40, SIZE, 1)
            width = 32 + width_of("".join(lines), SIZE)
            if x + width > WIDTH and x > EDGE:
                x = EDGE
                self.depth += LINE + 1
            middle = self.depth + LINE / 2
            if look.pen:
                self.shapes.append(Line([x, x + 20], [middle, middle], look.pen))
            if look.marker:
                self.shapes.append(Dots([x + 10], [middle], look.marker))
            self.put(lines, x + 24, middle)
            x += width
        self.depth += (LINE + 5) * bool(entries)

    def plot(self, height: float, left: float, x_limits: Limits, y_limits: Limits, right: float = RIGHT) -> Plot:
        width = WIDTH - left - right
        plot = Plot(left=left, top=self.depth, width=width, height=height, x_limits=x_limits, y_limits=y_limits)
        self.plots.append(plot)
        self.depth += height
        return plot

    def board(self, height: float) -> Plot:
        """A plot as wide as the sheet, whose units are points from its own top left."""
        return self.plot(height, 0, (0, WIDTH), (height, 0), right=0)

    def x_axis(self, plot: Plot, label: str) -> None:
        """Ticks and a label under the plot just drawn."""
        plot.x_ticks = _within_the_sheet((log_ticks if plot.log_x else ticks)(plot.x_limits, plot.width), plot)
        self.depth += TICKS
        middle = plot.left + plot.width / 2
        if middle + width_of(label, SIZE) / 2 < WIDTH:
            self.put(lines_of(label, WIDTH, SIZE, 1), middle, self.depth + LINE / 2, anchor="middle")
            self.depth += LINE + 2
        else:
            self.write(label, anchor="middle")
        self.depth += 2


def _within_the_sheet(found: list[Tick], plot: Plot) -> list[Tick]:
    """A label that would cross an edge is left out or, if the scale cannot be read without it, moved inwards."""
    placed = []
    for tick in found:
        half = width_of(tick.label, SIZE) / 2
        x = plot.across(tick.at)
        placed.append(tick._replace(anchor="start" if x < half else "end" if x > WIDTH - half else "middle"))
    whole = [tick for tick in placed if tick.anchor == "middle"]
    return whole if len(whole) > 1 else placed


def stacked(lines: Sequence[str], x: float, middle: float, size: float = SIZE, **style: Any) -> list[Words]:
    """Lines of text about that depth, each on its own, so that any font keeps them aligned."""
    step = LINE * size / SIZE
    first = middle - step * (len(lines) - 1) / 2
    return [Words(line, x, first + step * place, size, **style) for place, line in enumerate(lines)]


def mark_pen(mark: Mark) -> Pen:
    return Pen(INK, 1.3, DOTTED) if mark.label else Pen(FAINT_INK, 1)


def draw_marks(plot: Plot, marks: Sequence[Mark]) -> None:
    for mark in marks:
        at = (mark.at, mark.at)
        x, y = (at, plot.y_limits) if mark.axis == "x" else (plot.x_limits, at)
        plot.guides.append(Line(x, y, mark_pen(mark)))
