"""What a figure is made of, as plain data. Widths and sizes are in points."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from bayesie.effect.arrays import Floats

PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")  # Okabe and Ito's
INK = "#1A1A1A"
SOFT_INK = "#666666"
FAINT_INK = "#B0B0B0"
WHITE = "#FFFFFF"
WIDTH = 340
SIZE = 10
BASELINE = 0.35  # below the middle of a line of text, in ems
TICK_LENGTH = 3.5
AXIS_WIDTH = 0.8
DASHED = (3.7, 1.6)
DOTTED = (1.0, 1.65)

Anchor = Literal["start", "middle", "end"]
Limits = tuple[float, float]


def colour_at(place: int) -> str:
    return SOFT_INK if place < 0 else PALETTE[place % len(PALETTE)]


class Pen(NamedTuple):
    """`dashes` are the lengths of a dash and a gap, in widths."""

    colour: str
    width: float
    dashes: tuple[float, ...] = ()
    opacity: float = 1


class Marker(NamedTuple):
    """`shape` is Matplotlib's letter for it."""

    shape: str
    size: float
    colour: str
    hollow: bool = False


class Line(NamedTuple):
    """It breaks where a point is not finite."""

    x: ArrayLike
    y: ArrayLike
    pen: Pen


class Dots(NamedTuple):
    x: ArrayLike
    y: ArrayLike
    marker: Marker


class Area(NamedTuple):
    """The inside of a polygon."""

    x: ArrayLike
    y: ArrayLike
    colour: str
    opacity: float = 1
    hatched: bool = False


class Words(NamedTuple):
    """One line of text, with its middle at `y`. A page leaves out an `aside`, which it says in its own text."""

    text: str
    x: float
    y: float
    size: float = SIZE
    colour: str = INK
    anchor: Anchor = "start"
    bold: bool = False
    on_white: bool = False
    aside: bool = False


Shape = Line | Dots | Area | Words


class Tick(NamedTuple):
    at: float
    label: str
    anchor: Anchor = "middle"


@dataclass(kw_only=True)
class Plot:
    """A box on the sheet, whose shapes are in the data's units. The `guides` lie under them.

    `y_limits` are the values at its bottom and top. An axis whose ticks are None is not drawn.
    """

    left: float
    top: float
    width: float
    height: float
    x_limits: Limits
    y_limits: Limits
    log_x: bool = False
    x_ticks: list[Tick] | None = None
    y_ticks: list[Tick] | None = None
    guides: list[Line] = field(default_factory=list)
    shapes: list[Shape] = field(default_factory=list)

    def across(self, x: ArrayLike) -> Floats:
        """How far from the sheet's left edge these values are."""
        scaled = np.log if self.log_x else np.asarray
        low, high = scaled(self.x_limits)
        return np.asarray(self.left + self.width * (scaled(x) - low) / (high - low))

    def down(self, y: ArrayLike) -> Floats:
        """How far from the sheet's top these values are."""
        bottom, top = self.y_limits
        return np.asarray(self.top + self.height * (np.asarray(y) - top) / (bottom - top))


class Picture(NamedTuple):
    """A finished figure. Its own `shapes` are in points from the top left.

    `body` is how far down its content starts and ends, between its title and the study's note.
    """

    height: float
    body: Limits
    plots: list[Plot]
    shapes: list[Shape]


def band(x: ArrayLike, lower: ArrayLike, upper: ArrayLike, colour: str, opacity: float) -> list[Area]:
    """The area between two curves, wherever both are known."""
    x, lower, upper = np.broadcast_arrays(x, lower, upper)
    return [
        Area(np.r_[x[run], x[run][::-1]], np.r_[lower[run], upper[run][::-1]], colour, opacity)
        for run in np.ma.clump_unmasked(np.ma.masked_invalid(lower + upper))
    ]


def apart(starts: ArrayLike, ends: ArrayLike) -> Floats:
    """One coordinate of a line that is really many strokes, each from its start to its end."""
    return np.column_stack(np.broadcast_arrays(starts, ends, np.nan)).ravel()
