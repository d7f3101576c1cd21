"""An exhibit as a Matplotlib figure, as files, and as SVG within a page."""

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from bayesie.errors import one_of
from bayesie.report.exhibits import Figure
from bayesie.report.figures.charts import paint_chart, paint_panels
from bayesie.report.figures.diagrams import paint_diagram
from bayesie.report.figures.lettering import USUAL_FONT, fonts_for
from bayesie.report.figures.rows import paint_beliefs, paint_intervals, paint_stack
from bayesie.report.figures.sheet import INK, SIZE, SOFT_INK, WIDTH, Sheet
from bayesie.report.figures.surfaces import paint_contours, paint_heat_map

_SAVING: dict[str, dict[str, Any]] = {
    "svg": {"metadata": dict.fromkeys(["Creator", "Date", "Format", "Type"])},
    "png": {"dpi": 260, "pil_kwargs": {"compress_level": 3}},
    "pdf": {"metadata": {"CreationDate": None}},
}
FORMATS = tuple(_SAVING)
_STYLE = {
    "text.parse_math": False,  # users' dollar signs stay dollar signs
    "text.usetex": False,
    "text.color": INK,
    "font.size": SIZE,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": SOFT_INK,
    "axes.titley": 1.0,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "savefig.bbox": None,
    "pdf.fonttype": 42,
    "svg.fonttype": "none",  # so that the browser finds a font for any script
    "svg.hashsalt": "bayesie",
}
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
_ASIDE = "aside"  # marks what a page says in its own text


class Rendered(NamedTuple):
    """`body` is how far down the figure's own content starts and ends, between its title and the study's note."""

    files: dict[str, bytes]
    body: tuple[float, float]

    def inline(self) -> tuple[str, str]:
        """For a page: the `viewBox` of the body, and what goes inside the SVG element."""
        inside = self.files["svg"].decode().partition("</defs>")[2].removesuffix("</svg>\n")
        inside = re.sub(rf'<g id="{_ASIDE}">.*?</g>', "", inside, flags=re.DOTALL)
        inside = re.sub(r'<g id="[\w.]+">', "<g>", inside)
        top, bottom = self.body
        return f"0 {top:g} {WIDTH} {bottom - top:g}", re.sub(r"\n *", "", inside)


def read_formats(formats: str | Sequence[str]) -> tuple[str, ...]:
    """From "png,pdf" or a list."""
    names = re.findall(r"\w+", formats) if isinstance(formats, str) else formats
    return tuple(one_of("figures", name, FORMATS) for name in names)


@contextmanager
def _styled(texts: Sequence[str] | None) -> Iterator[None]:
    """Given the texts, it finds fonts for them. SVG needs none."""
    import matplotlib

    fonts = [USUAL_FONT] if texts is None else fonts_for(texts)
    style: Any = _STYLE | {"font.family": [*fonts, "sans-serif"]}
    with matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def _painted(exhibit: Figure, heading: str, note: str) -> tuple[Any, tuple[float, float]]:
    """It carries its heading and the study's note, as it may travel alone."""
    sheet = Sheet()
    title = f"{heading}: {exhibit.title[:1].lower()}{exhibit.title[1:]}" if heading else exhibit.title
    sheet.write(title, weight="bold", gid=_ASIDE)
    top = sheet.depth
    sheet.depth += 2
    _PAINTERS[exhibit.kind](sheet, exhibit)
    bottom = sheet.depth
    sheet.write(note, size=7.5, most=6, color=SOFT_INK, gid=_ASIDE)
    return sheet.finished(), (top, bottom)


def matplotlib_figure(exhibit: Figure, heading: str, note: str) -> Any:
    with _styled([exhibit.model_dump_json(), heading, note]):
        return _painted(exhibit, heading, note)[0]


def render(exhibit: Figure, heading: str, note: str, formats: Sequence[str] = ("svg",)) -> Rendered:
    files = {}
    with _styled(None if set(formats) == {"svg"} else [exhibit.model_dump_json(), heading, note]):
        canvas, body = _painted(exhibit, heading, note)
        for kind in dict.fromkeys(formats):
            buffer = io.BytesIO()
            canvas.savefig(buffer, format=kind, **_SAVING[kind])
            files[kind] = buffer.getvalue()
    return Rendered(files, body)
