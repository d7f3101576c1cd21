"""Tables, charts and paragraphs as plain data: what a view returns, and a page or a figure shows."""

from typing import Annotated, Any, Literal

from pydantic import Field

from bayesie.effect.stored import Numbers, Stored


class Table(Stored):
    kind: Literal["table"] = "table"
    title: str
    columns: list[str]
    rows: list[list[str]]
    caption: str = ""


class Series(Stored):
    """One layer of a chart.

    `line`, `dashed` and `points` draw y against x, with `lower` and `upper` as a band or as whiskers.
    `bars` has one more x than y: x holds the edges.
    """

    style: Literal["line", "dashed", "points", "bars"] = "line"
    label: str = ""
    x: Numbers
    y: Numbers
    lower: Numbers = []
    upper: Numbers = []
    colour: int | None = None  # a place in the palette; grey if negative


class Mark(Stored):
    """A reference line, such as zero or a threshold."""

    at: float
    axis: Literal["x", "y"] = "x"
    label: str = ""


class Drawing(Stored):
    title: str
    caption: str = ""


class Chart(Drawing):
    kind: Literal["chart"] = "chart"
    x_label: str
    y_label: str
    series: list[Series]
    marks: list[Mark] = []
    log_x: bool = False
    y_max: float | None = None
    y_ticks: bool = True


class Panels(Drawing):
    """Small charts, one below another, with one legend."""

    kind: Literal["panels"] = "panels"
    charts: list[Chart]


class Interval(Stored):
    label: str
    estimate: float
    lower: float
    upper: float
    colour: int = 0
    hollow: bool = False


class Intervals(Drawing):
    """A forest plot: one labelled interval a row."""

    kind: Literal["intervals"] = "intervals"
    x_label: str
    rows: list[Interval]
    marks: list[Mark] = []


class Stack(Drawing):
    """Forest plots, one below another, each on its own scale."""

    kind: Literal["stack"] = "stack"
    plots: list[Intervals]


class Belief(Stored):
    """Heights from 0 to 1, at each of its figure's `x`. The data alone have no `before`."""

    label: str
    chances: str
    before: Numbers = []
    after: Numbers
    colour: int


class Beliefs(Drawing):
    """Curves of belief before and after the data, a row for each prior."""

    kind: Literal["beliefs"] = "beliefs"
    x_label: str
    before_label: str
    after_label: str
    x: Numbers
    rows: list[Belief]
    marks: list[Mark]


class HeatMap(Drawing):
    kind: Literal["heat_map"] = "heat_map"
    rows: list[str]
    columns: list[str]
    shades: list[Numbers]  # centred on zero
    cells: list[list[str]]
    shade_label: str


class Contours(Drawing):
    kind: Literal["contours"] = "contours"
    x_label: str
    y_label: str
    x: Numbers
    y: Numbers
    z: list[Numbers]  # one list for each y
    bold: float  # the level at which the decision turns


class Node(Stored):
    label: str
    x: float
    y: float
    colour: int = -1
    dashed: bool = False


class Diagram(Drawing):
    """Boxes and arrows: a tree or a causal graph."""

    kind: Literal["diagram"] = "diagram"
    nodes: list[Node]
    arrows: list[tuple[int, int, str]]


class Text(Stored):
    kind: Literal["text"] = "text"
    text: str
    alert: bool = False


Figure = Chart | Panels | Intervals | Stack | Beliefs | HeatMap | Contours | Diagram
Exhibit = Annotated[Figure | Table | Text, Field(discriminator="kind")]


class Section(Stored):
    title: str = ""
    exhibits: list[Exhibit]


def series(x: Any, y: Any, label: Any = "", **options: Any) -> Series:
    """A `Series` from arrays."""
    return Series(x=x, y=y, label=label, **options)
