"""Drawing exhibits with Matplotlib, in colours that colour-blind readers can tell apart (Okabe and Ito)."""

import io
import math
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from bayesie.effect.messages import say, spoken
from bayesie.effect.wording import number
from bayesie.report.exhibits import Chart, Contours, Diagram, Figure, HeatMap, Intervals, Mark, Panels, Series, Stack

PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
SOFT_INK, INK = "#6B6B6B", "#1A1A1A"
WIDTH = 8.4
STYLE: Any = {
    "text.parse_math": False,  # users' dollar signs stay dollar signs
    "font.size": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "axes.edgecolor": SOFT_INK,
    "legend.frameon": False,
    "pdf.fonttype": 42,
    "figure.constrained_layout.use": True,
}


@contextmanager
def _styled() -> Iterator[None]:
    import matplotlib

    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def _painted(exhibit: Figure, heading: str, note: str) -> Any:
    """It carries its heading and the study's note, as it may travel alone."""
    from bayesie.report.canvas import Canvas

    canvas = Canvas(figsize=(WIDTH, 3.8))
    _PAINTERS[exhibit.kind](canvas, exhibit)
    title = f"{heading}: {exhibit.title[:1].lower()}{exhibit.title[1:]}" if heading else exhibit.title
    canvas.suptitle(_wrapped(title, 85), x=0.01, ha="left", fontweight="bold", fontsize=10.5)
    footer = _wrapped(note, 140)
    foot = 0.16 * (footer.count("\n") + 1) / canvas.get_figheight() if note else 0
    canvas.text(0.01, 0.008, footer, color=SOFT_INK, fontsize=7.5, va="bottom")
    canvas.set_layout_engine("constrained", rect=(0, foot, 1, 1 - foot))
    return canvas


def matplotlib_figure(exhibit: Figure, heading: str, note: str) -> Any:
    with _styled():
        canvas = _painted(exhibit, heading, note)
        canvas.draw_without_rendering()  # its ticks are made now, in our style
    return canvas


def render(exhibit: Figure, heading: str, note: str) -> dict[str, bytes]:
    """The figure as PNG and PDF."""
    files = {}
    with _styled():
        canvas = _painted(exhibit, heading, note)
        for kind, options in (("png", {"dpi": 150}), ("pdf", {"metadata": {"CreationDate": None}})):
            buffer = io.BytesIO()
            canvas.savefig(buffer, format=kind, **options)
            canvas.set_layout_engine("none")  # laid out once
            files[kind] = buffer.getvalue()
    return files


def _wrapped(text: str, width: int, lines: int = 3) -> str:
    return "\n".join(textwrap.fill(line, width, max_lines=lines, placeholder="…") for line in text.split("\n"))


def _colour(place: int | None, default: int = 0) -> str:
    place = default if place is None else place
    return SOFT_INK if place < 0 else PALETTE[place % len(PALETTE)]


def _plain_ticks(axis: Any) -> None:
    language = spoken()
    axis.set_major_formatter(lambda value, _: language.digits(f"{round(value, 12):z,.10g}"))


def _draw_marks(axes: Any, marks: Sequence[Mark]) -> list[tuple[str, Any]]:
    handles = []
    for mark in marks:
        draw = axes.axvline if mark.axis == "x" else axes.axhline
        line = draw(mark.at, color=INK if mark.label else "#B0B0B0", lw=1.1, ls=":" if mark.label else "-", zorder=1)
        handles.append((mark.label, line))
    return handles


def _draw_series(axes: Any, layer: Series, colour: str) -> Any:
    x, y = np.array(layer.x), np.array(layer.y)
    if layer.style == "bars":
        return axes.bar(x[:-1], y, np.diff(x), align="edge", color=colour, alpha=0.35, edgecolor="white", lw=0.6)[0]
    if layer.style == "points":
        if layer.lower:
            axes.vlines(x, layer.lower, layer.upper, color=colour, lw=1.3)
        return axes.plot(x, y, "o", color=colour, ms=4.5)[0]
    if layer.lower:
        axes.fill_between(x, layer.lower, layer.upper, color=colour, alpha=0.14, lw=0)
    return axes.plot(x, y, color=colour, lw=1.8, ls="--" if layer.style == "dashed" else "-")[0]


def _draw_chart(axes: Any, chart: Chart, width: int) -> list[tuple[str, Any]]:
    handles = [
        (layer.label, _draw_series(axes, layer, _colour(layer.colour, i))) for i, layer in enumerate(chart.series)
    ]
    handles += _draw_marks(axes, chart.marks)
    axes.set(xlabel=_wrapped(chart.x_label, width), ylabel=_wrapped(chart.y_label, 40))
    if chart.log_x:
        axes.set_xscale("log")
        axes.xaxis.set_minor_formatter("")
    else:
        axes.locator_params(axis="x", nbins=max(4, width // (12 if np.abs(axes.get_xlim()).max() > 1e4 else 8) - 1))
    _plain_ticks(axes.xaxis)
    _plain_ticks(axes.yaxis)
    if not chart.y_ticks:
        axes.set(yticks=[], ylim=(0, chart.y_max))
    return handles


def _legend(canvas: Any, handles: Sequence[tuple[str, Any]]) -> None:
    first = {label: handle for label, handle in reversed(handles) if label}
    labels = list(dict.fromkeys(label for label, _ in handles if label))
    if labels:
        # A leading space stops Matplotlib from hiding a label that starts with an underscore.
        texts = [" " + _wrapped(label, 18) for label in labels]
        canvas.legend([first[label] for label in labels], texts, loc="outside right center", handletextpad=0.2)


def _chart(canvas: Any, chart: Chart) -> None:
    _legend(canvas, _draw_chart(canvas.subplots(), chart, 80))


def _panels(canvas: Any, panels: Panels) -> None:
    across = 2 if len(panels.charts) == 4 else min(len(panels.charts), 3)
    down = math.ceil(len(panels.charts) / across)
    canvas.set_figheight(0.8 + 2.2 * down)
    handles = []
    for i, chart in enumerate(panels.charts, 1):
        axes = canvas.add_subplot(down, across, i)
        handles += _draw_chart(axes, chart, 84 // across)
        axes.set_title(_wrapped(chart.title, 75 // across), loc="left")
    _legend(canvas, handles)


def _row_labels(plot: Intervals) -> list[str]:
    return [_wrapped(row.label, 38, 2) for row in plot.rows]


def _rows_height(plot: Intervals) -> float:
    labels = _row_labels(plot)
    return len(labels) * (0.36 if any("\n" in label for label in labels) else 0.25)


def _intervals(canvas: Any, plot: Intervals) -> None:
    canvas.set_figheight(1.4 + _rows_height(plot))
    _draw_intervals(canvas.subplots(), plot)


def _stack(canvas: Any, stack: Stack) -> None:
    heights = [_rows_height(plot) for plot in stack.plots]
    canvas.set_figheight(0.5 + sum(heights) + 1.1 * len(heights))
    column = canvas.subplots(len(heights), 1, height_ratios=heights, squeeze=False)[:, 0]
    for axes, plot in zip(column, stack.plots, strict=True):
        _draw_intervals(axes, plot)
        axes.set_title(_wrapped(plot.title, 70, 1), loc="left", pad=16)


def _draw_intervals(axes: Any, plot: Intervals) -> None:
    labels = _row_labels(plot)
    ends = [x for row in plot.rows for x in (row.lower, row.estimate, row.upper) if math.isfinite(x)]
    ends += [mark.at for mark in plot.marks]
    pad = 0.05 * (max(ends) - min(ends)) or 1
    low, high = min(ends) - pad, max(ends) + pad
    for y, row in enumerate(plot.rows):
        colour = _colour(row.colour)
        reach = [max(row.lower, low), min(row.upper, high)]
        axes.plot(reach, [y, y], color=colour, lw=1.4 if row.hollow else 2.4, ls="--" if row.hollow else "-")
        axes.plot(row.estimate, y, "o", ms=6.5, color=colour, mfc="white" if row.hollow else colour, zorder=3)
    _draw_marks(axes, plot.marks)
    for mark in plot.marks:
        axes.text(
            mark.at, 1.01, mark.label, transform=axes.get_xaxis_transform(), ha="center", va="bottom", fontsize=8.5
        )
    axes.set(yticks=range(len(labels)), yticklabels=labels, ylim=(len(labels) - 0.4, -0.6), xlim=(low, high))
    axes.set_xlabel(_wrapped(plot.x_label, 70))
    axes.locator_params(axis="x", nbins=6)
    _plain_ticks(axes.xaxis)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)


def _heat_map(canvas: Any, heat: HeatMap) -> None:
    canvas.set_figheight(max(1.6 + 0.27 * len(heat.rows), 2.8))
    axes = canvas.subplots()
    shades = np.nan_to_num(np.array(heat.shades))
    reach = max(np.abs(shades).max(), 0.5)
    image = axes.imshow(shades, cmap="PuOr_r", vmin=-reach, vmax=reach, aspect="auto")
    for (i, j), shade in np.ndenumerate(shades):
        axes.text(
            j, i, heat.cells[i][j], ha="center", va="center", size=8, color="white" if abs(shade) > 0.6 * reach else INK
        )
    axes.set(
        xticks=range(len(heat.columns)), xticklabels=[_wrapped(c, 60 // len(heat.columns) + 2) for c in heat.columns]
    )
    axes.set(yticks=range(len(heat.rows)), yticklabels=[_wrapped(row, 36, 1) for row in heat.rows])
    _plain_ticks(canvas.colorbar(image, label=_wrapped(heat.shade_label, 28)).ax.yaxis)


def _contours(canvas: Any, plot: Contours) -> None:
    canvas.set_figheight(4.8)
    axes = canvas.subplots()
    z = np.array(plot.z)
    lines = axes.contour(plot.x, plot.y, z, colors=PALETTE[0], linewidths=0.9, linestyles="solid")
    axes.clabel(lines, fmt=number, fontsize=8)
    if np.nanmin(z) < plot.bold < np.nanmax(z):
        turn = axes.contour(
            plot.x, plot.y, z, levels=[plot.bold], colors=PALETTE[1], linewidths=2.4, linestyles="dashed"
        )
        _legend(canvas, [(say("The decision turns"), turn.legend_elements()[0][0])])
    axes.set(xlabel=_wrapped(plot.x_label, 80), ylabel=_wrapped(plot.y_label, 50))
    _plain_ticks(axes.xaxis)
    _plain_ticks(axes.yaxis)


def _diagram(canvas: Any, diagram: Diagram) -> None:
    xs, ys = [node.x for node in diagram.nodes], [node.y for node in diagram.nodes]
    across = max(ys.count(y) for y in ys)
    lines = max(node.label.count("\n") for node in diagram.nodes)
    canvas.set_figheight(0.9 + (0.75 + 0.17 * lines) * len(set(ys)))
    axes = canvas.subplots()
    room = max(across, max(xs) - min(xs) + 1)
    boxes = [
        axes.text(
            node.x,
            node.y,
            _wrapped(node.label, max(int(105 / room), 12)),
            ha="center",
            va="center",
            size=8.5 if room < 6 else 7,
            bbox={
                "boxstyle": "round,pad=0.4",
                "fc": "white",
                "ec": _colour(node.colour),
                "lw": 1.4,
                "ls": "--" if node.dashed else "-",
            },
        )
        for node in diagram.nodes
    ]
    for start, end, label in diagram.arrows:
        skips = any(min(ys[start], ys[end]) < y < max(ys[start], ys[end]) for y in ys) and not label
        arrow = {
            "arrowstyle": "-|>",
            "color": SOFT_INK,
            "patchA": boxes[start],
            "patchB": boxes[end],
            "shrinkA": 6,
            "shrinkB": 6,
        }
        arrow["connectionstyle"] = f"arc3,rad={0.3 if skips else 0}"
        axes.annotate("", (xs[end], ys[end]), (xs[start], ys[start]), arrowprops=arrow, zorder=1)
        if label:
            middle = (xs[start] + xs[end]) / 2, (ys[start] + ys[end]) / 2
            axes.text(*middle, label, ha="center", va="center", size=8, bbox={"fc": "white", "ec": "none", "pad": 1})
    axes.set(xlim=(min(xs) - 0.6, max(xs) + 0.6), ylim=(max(ys) + 0.5, min(ys) - 0.5))
    axes.axis("off")


_PAINTERS: dict[str, Any] = {
    "chart": _chart,
    "panels": _panels,
    "intervals": _intervals,
    "stack": _stack,
    "heat_map": _heat_map,
    "contours": _contours,
    "diagram": _diagram,
}
