"""What a figure shows, for a reader who cannot see it."""

from bayesie.effect.messages import say, together
from bayesie.effect.wording import span, with_interval
from bayesie.report.exhibits import Beliefs, Chart, Contours, Diagram, Figure, HeatMap, Intervals, Panels, Stack


def described(figure: Figure) -> str:
    return together([figure.title, *_contents(figure)], ". ")


def _contents(figure: Figure) -> list[str]:
    match figure:
        case Intervals():
            rows = [
                (row.label, with_interval(row.estimate, (row.lower, row.upper), (row.upper - row.lower) / 4))
                for row in figure.rows
            ]
            return [figure.x_label, *(together(row, ": ") for row in rows)]
        case Beliefs():
            return [figure.x_label, *(together([row.label, row.chances], ": ") for row in figure.rows)]
        case Chart():
            named = [layer for layer in figure.series if layer.label and layer.x]
            layers = [
                together([layer.label, span((layer.y[0], layer.y[-1])) if figure.y_ticks else ""], ": ")
                for layer in named
            ]
            return [say("{y}, against {x}", y=figure.y_label, x=figure.x_label), *dict.fromkeys(layers)]
        case Panels():
            return list(map(described, figure.charts))
        case Stack():
            return list(map(described, figure.plots))
        case Contours():
            return [say("{y}, against {x}", y=figure.y_label, x=figure.x_label)]
        case HeatMap():
            rows = [(row, together(cells, ", ")) for row, cells in zip(figure.rows, figure.cells, strict=True)]
            return [together(figure.columns, ", "), *(together(row, ": ") for row in rows)]
        case Diagram():
            names = [node.label for node in figure.nodes]
            return [together([names[start], label, names[end]], " → ") for start, end, label in figure.arrows] or names
