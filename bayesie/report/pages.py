"""HTML pages, each one self-contained file."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from importlib import resources
from itertools import chain, count
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from bayesie.data.output_folder import OutputFolder
from bayesie.data.writing import file_name
from bayesie.effect.messages import say, say_counted, spoken, translated
from bayesie.report.alt_text import described
from bayesie.report.exhibits import Figure
from bayesie.report.figures.rendering import FORMATS, Rendered
from bayesie.report.labels import capitalised, prior_label
from bayesie.report.languages import translator_credits

FIGURES = "figures"
MAIN_FIGURE = "main"
_TEMPLATES = Environment(
    loader=PackageLoader("bayesie.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["prior_label"] = prior_label
_TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
_TEMPLATES.globals.update(
    say_counted=say_counted,
    described=described,
    say=say,
    translated=translated,
    capitalised=capitalised,
    translator_credits=translator_credits,
)


def save_figure(files: Mapping[str, bytes], stem: str, scratch: Path, output: OutputFolder) -> list[str]:
    """Save each format of a figure. If another figure, or a file of the user's, has its name, it gets a number."""

    def is_free(name: str) -> bool:
        return output.is_free(name) and not (scratch / name).exists()

    stems = chain([stem], (f"{stem}-{number}" for number in count(2)))
    free = next(name for name in stems if all(is_free(f"{name}.{kind}") for kind in files))
    (scratch / free).parent.mkdir(exist_ok=True)
    for kind, content in files.items():
        (scratch / f"{free}.{kind}").write_bytes(content)
    return [f"{free}.{kind}" for kind in files]


class Page:
    """Fills templates into `folder`, and draws their figures as SVG and in any further `formats`."""

    def __init__(self, folder: Path, note: str, formats: Sequence[str] = ()) -> None:
        self.folder = folder
        self.note = note
        self.formats = ("svg", *formats)
        self._drawn: list[tuple[str, Rendered]] = []

    def draw(self, exhibit: Figure, heading: str = "") -> Rendered:
        stem = "-".join(file_name(text) for text in (heading, exhibit.title) if text)
        return self._kept(stem, Rendered(exhibit, heading, self.note, self.formats))

    def draw_main(self, exhibit: Figure) -> Rendered:
        """In every format."""
        return self._kept(MAIN_FIGURE, Rendered(exhibit, "", self.note, FORMATS))

    def _kept(self, stem: str, figure: Rendered) -> Rendered:
        self._drawn.append((stem, figure))
        return figure

    def write(self, template: str, values: Mapping[str, Any], name: str | None = None) -> None:
        language = spoken().code.replace("_", "-")
        html = _TEMPLATES.get_template(template).render(note=self.note, language=language, draw=self.draw, **values)
        (self.folder / (name or template)).write_text(html, encoding="utf-8")

    def save_figures(self, output: OutputFolder, subfolder: str = FIGURES) -> None:
        """All that were drawn, under names that are free in the `output` folder which this one is bound for."""
        files = [figure.files() for _, figure in reversed(self._drawn)]  # a helper works from the other end
        for stem, _ in self._drawn:
            save_figure(files.pop(), f"{subfolder}/{stem}", self.folder, output)


def script(*files: str) -> tuple[str, str]:
    """The page's one script, and the hash by which its policy allows that and no other."""
    text = "".join(
        (resources.files("bayesie.report") / "templates" / file).read_text(encoding="utf-8") for file in files
    )
    return text, base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
