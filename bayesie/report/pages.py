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
from bayesie.report.figures.studio import Job, draw_all
from bayesie.report.labels import capitalised, prior_label
from bayesie.report.languages import translator_credits

FIGURES = "figures"
MAIN_FIGURE = "main"
BLANK = Rendered({"svg": b""}, (0, 0))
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
    """Fills templates into `folder`. If it is bound for an `output` folder, their figures are saved too."""

    def __init__(
        self,
        folder: Path,
        note: str,
        output: OutputFolder | None = None,
        figures: str = FIGURES,
        formats: Sequence[str] = (),
    ) -> None:
        self.folder = folder
        self.note = note
        self.output = output
        self.figures = figures
        self.formats = ("svg", *formats)

    def write(
        self, template: str, values: Mapping[str, Any], name: str | None = None, main: Figure | None = None
    ) -> Rendered | None:
        """Returns the `main` figure, which is drawn in every format. A first pass finds the figures to draw."""
        jobs = [Job(main, "", self.note, FORMATS)] if main else []

        def ask_for(exhibit: Figure, heading: str = "") -> Rendered:
            jobs.append(Job(exhibit, heading, self.note, self.formats))
            return BLANK

        self._filled(template, {"main_drawn": BLANK, **values, "draw": ask_for})
        figures = draw_all(jobs)
        for job, figure in zip(jobs, figures, strict=True):
            if self.output:
                stem = "-".join(file_name(text) for text in (job.heading, job.exhibit.title) if text)
                stem = MAIN_FIGURE if job.exhibit is main else stem
                save_figure(figure.files, f"{self.figures}/{stem}", self.folder, self.output)
        in_order = iter(figures)
        main_drawn = next(in_order) if main else None
        html = self._filled(template, {"main_drawn": main_drawn, **values, "draw": lambda *_: next(in_order)})
        (self.folder / (name or template)).write_text(html, encoding="utf-8")
        return main_drawn

    def _filled(self, template: str, values: Mapping[str, Any]) -> str:
        language = spoken().code.replace("_", "-")
        return _TEMPLATES.get_template(template).render(note=self.note, language=language, **values)


def script(*files: str) -> tuple[str, str]:
    """The page's one script, and the hash by which its policy allows that and no other."""
    text = "".join(
        (resources.files("bayesie.report") / "templates" / file).read_text(encoding="utf-8") for file in files
    )
    return text, base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
