"""Boxes and arrows. One that is wider than it is deep is turned on its side."""

import numpy as np

from bayesie.report.exhibits import Diagram
from bayesie.report.figures.lettering import lines_of
from bayesie.report.figures.sheet import EDGE, LINE, SOFT_INK, WIDTH, Sheet, colour_at

SMALL = 9
MOST_ACROSS = 3


def paint_diagram(sheet: Sheet, diagram: Diagram) -> None:
    xs, levels = np.array([(node.x, node.y) for node in diagram.nodes]).T
    across = max(np.unique(levels, return_counts=True)[1].max(), np.ptp(xs) + 1)
    on_its_side = across > max(MOST_ACROSS, np.ptp(levels) + 1)
    xs, ys = (levels, xs) if on_its_side else (xs, levels)
    room = WIDTH / (np.ptp(xs) + 1 if on_its_side else across) - 18
    labels = [lines_of(node.label, room, SMALL, 4) for node in diagram.nodes]
    step = LINE * max(map(len, labels)) + (10 if on_its_side else 36)
    axes = sheet.axes(step * (np.ptp(ys) + 1), EDGE, EDGE)
    boxes = []
    for node, lines, x, y in zip(diagram.nodes, labels, xs, ys, strict=True):
        frame = {
            "boxstyle": "round,pad=0.3",
            "fc": "white",
            "ec": colour_at(node.colour),
            "lw": 1 if node.colour < 0 else 2,
            "ls": "--" if node.dashed else "-",
        }
        boxes.append(axes.text(x, y, "\n".join(lines), ha="center", va="center", size=SMALL, bbox=frame))
    for start, end, label in diagram.arrows:
        skips = any(min(levels[[start, end]]) < level < max(levels[[start, end]]) for level in levels) and not label
        arrow = {
            "arrowstyle": "-|>",
            "color": SOFT_INK,
            "patchA": boxes[start],
            "patchB": boxes[end],
            "shrinkA": 4,
            "shrinkB": 4,
            "connectionstyle": f"arc3,rad={0.3 if skips else 0}",
        }
        axes.annotate("", (xs[end], ys[end]), (xs[start], ys[start]), arrowprops=arrow, zorder=1)
        if label:
            middle = xs[[start, end]].mean(), ys[[start, end]].mean()
            axes.text(
                *middle, label, ha="center", va="center", size=SMALL, bbox={"fc": "white", "ec": "none", "pad": 0.5}
            )
    axes.set(xlim=(xs.min() - 0.5, xs.max() + 0.5), ylim=(ys.max() + 0.5, ys.min() - 0.5))
    axes.axis("off")
