"""Figures put numbers where their axes say, as SVG and in Matplotlib alike."""

import math
import re
from xml.etree import ElementTree

import numpy as np
import pytest

import bayesie as bi
from bayesie.report.exhibits import Chart, Contours, Interval, Intervals, Mark, series
from bayesie.report.figures.canvas import as_figure
from bayesie.report.figures.rendering import painted
from bayesie.report.figures.scales import limits_of, log_ticks, ticks, widest
from bayesie.report.figures.shapes import BASELINE, PALETTE, SIZE, WIDTH, Dots
from bayesie.report.figures.svg import as_svg


def drawn(exhibit):
    return ElementTree.fromstring(as_svg(painted(exhibit, "", "")).file)


def strokes(svg, colour):
    """The points of each unbroken stroke in the first line of that colour."""
    path = svg.find(f".//{{*}}path[@stroke='{colour}'][@fill='none']").get("d")
    return [np.array(stroke.split(), dtype=float).reshape(-1, 2) for stroke in path.split("M")[1:]]


def labels(svg, anchor):
    """Each number that is written, with where its middle is."""
    found = [text for text in svg.findall(".//{*}text") if text.get("text-anchor") == anchor]
    return {
        float(text.text.replace("−", "-").replace(",", "")): (
            float(text.get("x")),
            float(text.get("y")) - BASELINE * SIZE,
        )
        for text in found
        if re.fullmatch(r"[-−]?[\d.,]+", text.text)
    }


def read_off(svg, points, log_x=False):
    """The values that a reader would take these points for, by the ticks' labels alone."""
    across = labels(svg, "middle")
    down = labels(svg, "end")
    scaled = np.log(list(across)) if log_x else list(across)
    x = np.polyval(np.polyfit([place[0] for place in across.values()], scaled, 1), points[:, 0])
    y = np.polyval(np.polyfit([place[1] for place in down.values()], list(down), 1), points[:, 1]) if down else None
    return np.exp(x) if log_x else x, y


@pytest.mark.parametrize("log_x", [False, True])
@pytest.mark.parametrize("scale", [0.001, 1, 40_000])
def test_a_line_reads_back_from_the_ticks(log_x, scale):
    x = np.array([50, 130, 400, 1400])
    y = scale * np.array([-1.2, 0.4, 3.1, 2.2])
    chart = Chart(title="t", x_label="x", y_label="y", series=[series(x, y)], log_x=log_x)
    svg = drawn(chart)
    (points,) = strokes(svg, PALETTE[0])
    read_x, read_y = read_off(svg, points, log_x)
    assert read_x == pytest.approx(x, rel=0.01)
    assert read_y == pytest.approx(y, abs=0.002 * scale)
    figure = as_figure(painted(chart, "", ""))
    pixels = figure.axes[0].transData.transform(np.column_stack([x, y]))
    from_top_left = (pixels - [0, figure.bbox.height]) * [1, -1] * 72 / figure.dpi
    assert from_top_left == pytest.approx(points, abs=0.01)


def test_an_interval_with_no_end_runs_to_the_edge_and_the_others_keep_their_place():
    rows = [
        Interval(label="a", estimate=1, lower=-2, upper=4),
        Interval(label="b", estimate=0, lower=-1, upper=math.inf),
    ]
    svg = drawn(Intervals(title="t", x_label="x", rows=rows, marks=[Mark(at=0)]))
    closed, endless = (read_off(svg, stroke)[0] for stroke in strokes(svg, PALETTE[0]))
    assert closed == pytest.approx([-2, 4], abs=0.01)
    assert endless == pytest.approx([-1, 4.3], abs=0.01)


def test_a_line_breaks_at_a_gap_and_keeps_the_ends_of_a_level_stretch():
    y = [1, 1, 1, 1, 2, math.nan, 3, 0]
    svg = drawn(Chart(title="t", x_label="x", y_label="y", series=[series(range(8), y)]))
    before, after = (read_off(svg, stroke)[0] for stroke in strokes(svg, PALETTE[0]))
    assert before == pytest.approx([0, 3, 4], abs=0.01)
    assert after == pytest.approx([6, 7], abs=0.01)


def test_the_contour_at_which_the_decision_turns_is_at_that_level():
    x = np.linspace(0, 80, 41)
    y = np.linspace(0, 30, 31)
    z = 100 - x - 3 * y[:, None]
    svg = drawn(Contours(title="t", x_label="x", y_label="y", x=x, y=y, z=list(z), bold=37))
    *_, turn = svg.iterfind(f".//{{*}}path[@stroke='{PALETTE[1]}']/..")  # the plot, after the legend
    for label in svg.iterfind(".//{*}text[@paint-order]"):
        label.text = "a level"
    read_x, read_y = read_off(svg, strokes(turn, PALETTE[1])[0])
    assert 100 - read_x - 3 * read_y == pytest.approx(37, abs=0.1)


def test_ticks_lie_within_any_limits_and_say_their_values():
    rng = np.random.default_rng(0)
    for _ in range(500):
        width = 10 ** rng.uniform(-6, 9)
        low, high = limits_of(width * (rng.normal(0, 30) + np.array([0, rng.integers(2)])))
        found = ticks((low, high), 300)
        said = [float(tick.label.replace("−", "-").replace(",", "")) for tick in found]
        assert said == pytest.approx([tick.at for tick in found], rel=1e-9)
        assert low - 1e-6 * width <= min(said) <= max(said) <= high + 1e-6 * width
        assert len(found) > 1
        assert 300 * (said[1] - said[0]) / (high - low) > widest(found)


@pytest.mark.parametrize("sizes", [[400], [400, 450], [50, 1600], [10, 10**7]])
def test_any_range_of_sizes_has_ticks(sizes):
    low, high = limits_of(sizes, log=True)
    found = log_ticks((low, high), 290)
    assert len(found) > 1
    assert all(low <= tick.at <= high for tick in found)


def test_only_an_endless_interval_has_arrowheads():
    def arrowheads(lower, upper):
        plot = Intervals(title="t", x_label="x", rows=[Interval(label="a", estimate=1, lower=lower, upper=upper)])
        return [shape.marker.shape for shape in painted(plot, "", "").shapes if isinstance(shape, Dots)]

    assert [arrowheads(0, 2), arrowheads(0, math.inf), arrowheads(-math.inf, math.inf)] == [[], [">"], ["<", ">"]]


def test_a_plan_of_one_size_shows_its_points():
    figure = bi.draw(bi.plan(bi.Normal(0.2, 0.2), control_sd=1, sizes=[500]))
    assert all(any(line.get_marker() != "None" for line in axes.lines) for axes in figure.axes)


def test_long_tick_labels_neither_touch_nor_leave_the_figure():
    for estimate in 10 ** np.random.default_rng(1).uniform(3, 9, 200).round(1):
        rows = [Interval(label="An outcome", estimate=estimate, lower=estimate, upper=estimate)]
        (plot,) = painted(Intervals(title="t", x_label="x", rows=rows, marks=[Mark(at=0)]), "", "").plots
        edges = [0]
        for tick in plot.x_ticks:
            width = widest([tick])
            left = plot.across(tick.at) - width * {"start": 0, "middle": 0.5, "end": 1}[tick.anchor]
            edges += [left, left + width]
        assert len(plot.x_ticks) > 1
        assert np.diff([*edges, WIDTH]).min() > 0
