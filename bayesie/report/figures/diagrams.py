"""Boxes and arrows. One that is wider than it is deep is turned on its side. A point is the complex number x + iy."""

from typing import Any, NamedTuple

import numpy as np

from bayesie.report.exhibits import Diagram, Node
from bayesie.report.figures.lettering import lines_of, width_of
from bayesie.report.figures.shapes import DASHED, SIZE, SOFT_INK, WHITE, WIDTH, Area, Line, Pen, Shape, Words, colour_at
from bayesie.report.figures.sheet import EDGE, LINE, Sheet, stacked

SMALL = 9
MOST_ACROSS = 3
PADDING = 4 + 2j
CLEARANCE = 3  # between an arrow and a box
BEND = 0.3  # of an arrow that passes a level, over its length
HEAD = np.array([0, -5 + 2.2j, -5 - 2.2j])  # pointing right
STEPS = np.linspace(0, 1, 200)


class Box(NamedTuple):
    centre: complex
    lines: list[str]

    @property
    def half(self) -> complex:
        """From the centre to a corner."""
        width = max((width_of(line, SMALL) for line in self.lines), default=0)
        return complex(width, len(self.lines) * LINE * SMALL / SIZE) / 2 + PADDING

    def is_clear_of(self, points: Any) -> Any:
        offsets = points - self.centre
        return (abs(offsets.real) > self.half.real + CLEARANCE) | (abs(offsets.imag) > self.half.imag + CLEARANCE)


def paint_diagram(sheet: Sheet, diagram: Diagram) -> None:
    xs, levels = np.array([(node.x, node.y) for node in diagram.nodes]).T
    across = max(np.unique(levels, return_counts=True)[1].max(), np.ptp(xs) + 1)
    on_its_side = across > max(MOST_ACROSS, np.ptp(levels) + 1)
    xs, ys = (levels, xs) if on_its_side else (xs, levels)
    room = WIDTH / (np.ptp(xs) + 1 if on_its_side else across) - 18
    labels = [lines_of(node.label, room, SMALL, 4) for node in diagram.nodes]
    step = LINE * max(map(len, labels)) + (10 if on_its_side else 36)
    board = sheet.board(step * (np.ptp(ys) + 1))
    from_left = EDGE + (WIDTH - 2 * EDGE) * (xs - xs.min() + 0.5) / (np.ptp(xs) + 1)
    from_top = step * (ys - ys.min() + 0.5)
    boxes = list(map(Box, from_left + 1j * from_top, labels))
    for start, end, label in diagram.arrows:
        highest, lowest = sorted(levels[[start, end]])
        if label and on_its_side:
            board.shapes += _elbow(boxes[start], boxes[end], label)
        else:
            passes = any(highest < level < lowest for level in levels) and not label
            board.shapes += _curve(boxes[start], boxes[end], BEND if passes else 0, label)
    for node, box in zip(diagram.nodes, boxes, strict=True):
        board.shapes += _framed(node, box)
    board.shapes.sort(key=lambda shape: isinstance(shape, Words))  # so that no box hides a digit


def _framed(node: Node, box: Box) -> list[Shape]:
    x = box.centre.real + box.half.real * np.array([-1, 1, 1, -1, -1, 0])
    y = box.centre.imag + box.half.imag * np.array([-1, -1, 1, 1, -1, -1])
    if node.dashed:  # going round again would fill the gaps
        x, y = x[:-1], y[:-1]
    pen = Pen(colour_at(node.colour), 1 if node.colour < 0 else 2, DASHED if node.dashed else ())
    words = stacked(box.lines, box.centre.real, box.centre.imag, SMALL, anchor="middle")
    return [Area(x, y, WHITE), Line(x, y, pen), *words]


def _curve(start: Box, end: Box, bend: float, label: str) -> list[Shape]:
    """Along a quadratic Bézier curve between the boxes' centres, where it is clear of both."""
    middle = (start.centre + end.centre) / 2
    control = middle + 1j * bend * (end.centre - start.centre)
    curve = (1 - STEPS) ** 2 * start.centre + 2 * STEPS * (1 - STEPS) * control + STEPS**2 * end.centre
    clear = curve[start.is_clear_of(curve) & end.is_clear_of(curve)]
    path = clear if len(clear) > 1 else curve[[len(curve) // 2 - 1, len(curve) // 2]]
    shapes = _arrow(np.r_[path[:-1:10] if bend else path[:1], path[-1]])
    if label:
        shapes.append(Words(label, middle.real, middle.imag, SMALL, anchor="middle", on_white=True))
    return shapes


def _elbow(start: Box, end: Box, label: str) -> list[Shape]:
    """Up or down, and then across, which leaves room for a label on the far side from the start."""
    tip = end.centre - end.half.real - CLEARANCE
    corner = complex(start.centre.real, tip.imag)
    beside = tip.imag + np.copysign(0.7 * LINE, tip.imag - start.centre.imag)
    return [*_arrow(np.array([start.centre, corner, tip])), Words(label, tip.real - 2, beside, SMALL, anchor="end")]


def _arrow(path: Any) -> list[Shape]:
    head = path[-1] + HEAD * np.exp(1j * np.angle(path[-1] - path[-2]))
    shaft = np.r_[path[:-1], head[1:].mean()]
    return [Line(shaft.real, shaft.imag, Pen(SOFT_INK, 1)), Area(head.real, head.imag, SOFT_INK)]
