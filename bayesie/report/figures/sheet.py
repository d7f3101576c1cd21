"""A figure that is filled from the top down. Nothing is measured, so it is drawn only once. Lengths are in points."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bayesie.effect.messages import spoken
from bayesie.report.exhibits import Mark
from bayesie.report.figures.lettering import lines_of, width_of

PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")  # Okabe and Ito's
MARKERS = "osD^vP"
SOFT_INK = "#666666"
INK = "#1A1A1A"
WIDTH = 340
EDGE = 3
SIZE = 10
LINE = 12.5
TICKS = 19  # the room for a row of tick labels
POINTS_AN_INCH = 72


def colour_at(place: int) -> str:
    return SOFT_INK if place < 0 else PALETTE[place % len(PALETTE)]


class Sheet:
    """`depth` is how far down it has been filled."""

    def __init__(self) -> None:
        from matplotlib.transforms import Affine2D, ScaledTranslation

        from bayesie.report.figures.canvas import Canvas

        canvas: Any = Canvas()
        self.canvas = canvas
        self.depth = 2.0
        in_inches = Affine2D().scale(1 / POINTS_AN_INCH, -1 / POINTS_AN_INCH)
        self._from_top_left = in_inches + canvas.dpi_scale_trans + ScaledTranslation(0, 1, canvas.transFigure)
        self._boxes: list[tuple[Any, float, float, float, float]] = []

    def put(self, lines: Sequence[str], x: float, middle: float, size: float = SIZE, **style: Any) -> None:
        """Lines of text about that depth, each on its own, so that any font keeps them aligned."""
        step = LINE * size / SIZE
        for place, line in enumerate(lines):
            baseline = middle + step * (place - (len(lines) - 1) / 2) + 0.35 * size
            self.canvas.text(x, baseline, line, size=size, transform=self._from_top_left, **style)

    def write(self, text: str, size: float = SIZE, most: int = 3, **style: Any) -> None:
        """A paragraph across the sheet."""
        lines = lines_of(text, (WIDTH - 2 * EDGE) * (0.9 if "weight" in style else 1), size, most)
        height = len(lines) * LINE * size / SIZE
        self.put(lines, WIDTH / 2 if "ha" in style else EDGE, self.depth + height / 2, size, **style)
        self.depth += height + 2 * bool(lines)

    def legend(self, entries: Sequence[tuple[str, dict[str, Any]]]) -> None:
        """Each label after a sample of its line, in as few rows as they fit."""
        from matplotlib.lines import Line2D

        x = float(EDGE)
        for label, style in entries:
            lines = lines_of(label, WIDTH - 40, SIZE, 1)
            width = 32 + width_of("".join(lines), SIZE)
            if x + width > WIDTH and x > EDGE:
                x = EDGE
                self.depth += LINE + 1
            middle = self.depth + LINE / 2
            sample = Line2D([x, x + 10, x + 20], [middle] * 3, transform=self._from_top_left, markevery=[1], **style)
            self.canvas.add_artist(sample)
            self.put(lines, x + 24, middle)
            x += width
        self.depth += (LINE + 5) * bool(entries)

    def axes(self, height: float, left: float, right: float = 12) -> Any:
        axes = self.canvas.add_axes((0, 0, 1, 1))
        axes.xaxis.set_label_coords(0.5, -0.2)  # or Matplotlib measures every tick label, to place these
        axes.yaxis.set_label_coords(-0.15, 0.5)
        self._boxes.append((axes, left, self.depth, WIDTH - left - right, height))
        self.depth += height
        return axes

    def indent(self, left: float) -> None:
        """Move the left edge of the axes just drawn, once their tick labels are known."""
        axes, was, top, width, height = self._boxes.pop()
        self._boxes.append((axes, left, top, width + was - left, height))

    def x_axis(self, axes: Any, label: str, room: float) -> None:
        """Ticks and a label under the axes just drawn, which are `room` wide."""
        if axes.get_xscale() == "log":
            axes.xaxis.set_minor_formatter("")
            axes.xaxis.set_major_formatter(lambda value, _: tick_label(value))
        else:
            values, labels = ticks(axes.get_xlim(), room)
            axes.set_xticks(values, labels)
            _, left, *_ = self._boxes[-1]
            if (
                values
                and np.interp(values[-1], axes.get_xlim(), [left, left + room]) + width_of(labels[-1], SIZE) / 2 > WIDTH
            ):
                axes.get_xticklabels()[-1].set_horizontalalignment("right")
        self.depth += TICKS
        middle = self._boxes[-1][1] + room / 2
        if middle + width_of(label, SIZE) / 2 < WIDTH:
            self.put(lines_of(label, WIDTH, SIZE, 1), middle, self.depth + LINE / 2, ha="center")
            self.depth += LINE + 2
        else:
            self.write(label, ha="center")
        self.depth += 2

    def finished(self) -> Any:
        self.canvas.set_size_inches(WIDTH / POINTS_AN_INCH, self.depth / POINTS_AN_INCH)
        for axes, left, top, width, height in self._boxes:
            axes.set_position((left / WIDTH, 1 - (top + height) / self.depth, width / WIDTH, height / self.depth))
        return self.canvas


def tick_label(value: float) -> str:
    return spoken().digits(f"{round(value, 12):z,.10g}")


def ticks(limits: Sequence[float], room: float, across: bool = True) -> tuple[list[float], list[str]]:
    """Round values within the limits, as many as have room for their labels."""
    from matplotlib.ticker import MaxNLocator

    low, high = sorted(limits)
    for steps in range(7, 0, -1):
        values = MaxNLocator(steps, steps=[1, 2, 2.5, 5, 10], min_n_ticks=1).tick_values(low, high)
        inside = [float(value) for value in values if low <= value <= high]
        labels = list(map(tick_label, inside))
        needed = max((width_of(label, SIZE) for label in labels), default=0) + 10 if across else 2 * LINE
        if room * np.diff(values).min() / (high - low) >= needed:
            break
    return inside, labels


def mark_style(mark: Mark) -> dict[str, Any]:
    return {"color": INK, "lw": 1.3, "ls": ":"} if mark.label else {"color": "#B0B0B0", "lw": 1}


def draw_marks(axes: Any, marks: Sequence[Mark]) -> None:
    for mark in marks:
        draw = axes.axvline if mark.axis == "x" else axes.axhline
        draw(mark.at, zorder=1, **mark_style(mark))
