"""An exhibit as a picture, and as files."""

import re
from collections.abc import Sequence
from typing import Any

from bayesie.errands import Errand
from bayesie.errors import one_of
from bayesie.report.exhibits import Figure
from bayesie.report.figures.charts import paint_chart, paint_panels
from bayesie.report.figures.diagrams import paint_diagram
from bayesie.report.figures.rows import paint_beliefs, paint_intervals, paint_stack
from bayesie.report.figures.shapes import SOFT_INK, Picture
from bayesie.report.figures.sheet import Sheet
from bayesie.report.figures.studio import file_of
from bayesie.report.figures.surfaces import paint_contours, paint_heat_map
from bayesie.report.figures.svg import as_svg

FORMATS = ("svg", "png", "pdf")
_PAINTERS: dict[str, Any] = {
    "chart": paint_chart,
    "panels": paint_panels,
    "intervals": paint_intervals,
    "stack": paint_stack,
    "beliefs": paint_beliefs,
    "heat_map": paint_heat_map,
    "contours": paint_contours,
    "diagram": paint_diagram,
}


def read_formats(formats: str | Sequence[str]) -> tuple[str, ...]:
    """From "png,pdf" or a list."""
    names = re.findall(r"\w+", formats) if isinstance(formats, str) else formats
    return tuple(one_of("figures", name, FORMATS) for name in names)


def painted(exhibit: Figure, heading: str, note: str) -> Picture:
    """It carries its heading and the study's note, as it may travel alone."""
    sheet = Sheet()
    title = f"{heading}: {exhibit.title[:1].lower()}{exhibit.title[1:]}" if heading else exhibit.title
    sheet.write(title, bold=True, aside=True)
    top = sheet.depth
    sheet.depth += 2
    _PAINTERS[exhibit.kind](sheet, exhibit)
    bottom = sheet.depth
    sheet.write(note, size=7.5, most=6, colour=SOFT_INK, aside=True)
    return Picture(sheet.depth, (top, bottom), sheet.plots, sheet.shapes)


class Rendered:
    """Its SVG is ready at once. The other formats may be drawn elsewhere meanwhile."""

    def __init__(self, exhibit: Figure, heading: str, note: str, formats: Sequence[str]) -> None:
        picture = painted(exhibit, heading, note)
        self._formats = formats
        self._errands = {kind: Errand(file_of, picture, kind) for kind in formats if kind != "svg"}
        for errand in self._errands.values():
            errand.offer()
        self.svg = as_svg(picture)

    def file(self, kind: str) -> bytes:
        return self.svg.file if kind == "svg" else self._errands[kind].result

    def files(self) -> dict[str, bytes]:
        return {kind: self.file(kind) for kind in self._formats}
