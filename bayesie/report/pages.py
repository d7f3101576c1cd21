"""HTML pages, each one self-contained file."""

import base64
from collections.abc import Mapping
from itertools import chain, count
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from bayesie.data.output_folder import OutputFolder
from bayesie.data.writing import file_name
from bayesie.effect.messages import say, spoken, translated
from bayesie.report.exhibits import Figure
from bayesie.report.figures import render
from bayesie.report.labels import capitalised, prior_label
from bayesie.report.languages import translator_credits

FIGURES = "figures"
_TEMPLATES = Environment(
    loader=PackageLoader("bayesie.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["prior_label"] = prior_label
_TEMPLATES.globals.update(
    say=say, translated=translated, capitalised=capitalised, translator_credits=translator_credits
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
    """Fills templates into `folder`. If it is bound for an `output` folder, their figures are saved too."""

    def __init__(self, folder: Path, note: str, output: OutputFolder | None = None, figures: str = FIGURES) -> None:
        self.folder = folder
        self.note = note
        self.output = output
        self.figures = figures

    def figure(self, exhibit: Figure, heading: str = "") -> str:
        files = render(exhibit, heading, self.note)
        if self.output:
            name = "-".join(file_name(text) for text in (heading, exhibit.title) if text)
            save_figure(files, f"{self.figures}/{name}", self.folder, self.output)
        return "data:image/png;base64," + base64.b64encode(files["png"]).decode()

    def write(self, template: str, values: Mapping[str, Any], name: str | None = None) -> None:
        language = spoken().code.replace("_", "-")
        html = _TEMPLATES.get_template(template).render(figure=self.figure, note=self.note, language=language, **values)
        (self.folder / (name or template)).write_text(html, encoding="utf-8")
