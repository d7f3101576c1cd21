"""HTML pages, each one self-contained file."""

import base64
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from bayesie.effect.exhibits import Figure
from bayesie.report.figures import render
from bayesie.tables.writing import file_name

FIGURES = "figures"
_TEMPLATES = Environment(
    loader=PackageLoader("bayesie.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


class Page:
    """Fills templates into `folder`. Each figure that they embed is also saved under figures/."""

    def __init__(self, folder: Path, note: str, keep_figures: bool = True) -> None:
        self.folder, self.note, self.keep_figures = folder, note, keep_figures
        self.saved: list[str] = []

    def figure(self, exhibit: Figure, heading: str = "") -> str:
        name = "-".join(file_name(text) for text in (heading, exhibit.title) if text)
        while f"{FIGURES}/{name}.png" in self.saved:
            name += f"-{len(self.saved) // 2 + 1}"
        files = render(exhibit, heading, self.note)
        for kind, content in files.items() if self.keep_figures else ():
            self.saved.append(f"{FIGURES}/{name}.{kind}")
            (self.folder / FIGURES).mkdir(exist_ok=True)
            (self.folder / self.saved[-1]).write_bytes(content)
        return "data:image/png;base64," + base64.b64encode(files["png"]).decode()

    def write(self, template: str, values: Mapping[str, Any], name: str | None = None) -> None:
        html = _TEMPLATES.get_template(template).render(figure=self.figure, note=self.note, **values)
        (self.folder / (name or template)).write_text(html, encoding="utf-8")
