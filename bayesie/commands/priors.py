"""Fitting and locking priors."""

from pathlib import Path
from typing import Any, NamedTuple

from bayesie.data.output_folder import OutputFolder
from bayesie.data.writing import file_name
from bayesie.elicitation.beans import Beans, read_beans
from bayesie.elicitation.prior_file import require_replaceable
from bayesie.elicitation.priors import Priors, fit_priors, read_priors
from bayesie.elicitation.small_groups import without_private_names
from bayesie.elicitation.summary import summarise_beans
from bayesie.errors import InputError
from bayesie.report.appendix import appendix_sections
from bayesie.report.figures.rendering import Rendered
from bayesie.report.pages import Page, save_figure
from bayesie.report.views.beans import beans_figure
from bayesie.study.inputs import Inputs


class Source(NamedTuple):
    priors: Priors
    beans: Beans | None
    note: str


def priors_from(
    sources: list[Path], study: Path | None, family: str | None, note: str | None, options: dict[str, Any]
) -> Source:
    """Priors from bean files, from the beans of a study file, or from a prior file."""
    if [path.suffix.lower() for path in sources] == [".json"]:
        return Source(read_priors(sources[0]), None, note or "")
    if [path.suffix.lower() for path in sources] == [".toml"]:
        study = sources[0]
        sources = []
    settings: dict[str, Any] = {}
    references: dict[str, Any] = {}
    inputs = Inputs(study) if study else None
    if inputs:
        sources = sources or [inputs.path(name) for name in inputs.study.beans]
        if not (sources or inputs.study.prior):
            raise InputError(
                f'{study} names no beans. Add a line such as beans = "answers" at the top, or a [[prior]].'
            )
        settings = inputs.bean_options()
        references = inputs.references()
        family = family or inputs.study.elicitation.family
        note = note or inputs.study.note
    settings |= {name: value for name, value in options.items() if value is not None}
    beans = read_beans(sources, **settings) if sources else None
    priors = fit_priors(beans, family or "auto", **references) if beans else Priors([])
    if inputs:
        priors = inputs.with_stated(priors)
    return Source(
        Priors(priors.everything, [*([note] if note else []), *priors.notes], priors.sources), beans, note or ""
    )


def prior_path(out: Path, name: str) -> Path:
    return out if out.suffix.lower() == ".json" else out / name


def save_fitted(source: Source, path: Path) -> list[Path]:
    """Save the prior file, and beside it each outcome's beans against their curves."""
    require_replaceable(path)
    folder = _folder_of(path)
    names = []
    with folder.writing() as scratch:
        source.priors.save(scratch / path.name)
        public = Priors(without_private_names(source.priors.everything))
        for outcome in filter(public.elicited, public.outcomes):
            figure = beans_figure(summarise_beans(public.elicited(outcome)))
            files = Rendered(figure, outcome, source.note, ("png", "pdf")).files()
            names += save_figure(files, f"{path.stem}-{file_name(outcome)}", scratch, folder)
    return [path, *(path.parent / name for name in names)]


def _folder_of(path: Path) -> OutputFolder:
    """A prior file that may be replaced is bayesie's own, whichever command or script saved it."""
    folder = OutputFolder(path.parent, f"priors {path.name}")
    folder.ours |= {path.name} if path.exists() else set()
    return folder


def save_locked(source: Source, path: Path) -> tuple[Priors, Path]:
    """Save a locked prior file, and beside it an appendix for a pre-analysis plan."""
    require_replaceable(path)
    appendix = path.with_name(f"{path.stem}-appendix.html")
    folder = _folder_of(path)
    folder.require_free([appendix.name])
    with folder.writing() as scratch:
        source.priors.save(scratch / path.name, lock=True)
        priors = read_priors(scratch / path.name)
        values = {
            "title": "Appendix: priors",
            "sections": appendix_sections(priors, path.name, source.note),
            "headed": True,
        }
        Page(scratch, source.note).write("sections.html", values, appendix.name)
    return priors, appendix
