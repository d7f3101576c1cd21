"""A study file in, a report out."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from bayesie.data.output_folder import OutputFolder
from bayesie.effect.limits import require_seed
from bayesie.effect.messages import speaking
from bayesie.elicitation.small_groups import aliases
from bayesie.errors import InputError, one_of
from bayesie.evaluation.evaluate import Progress, quietly
from bayesie.evaluation.prior_matching import named_priors
from bayesie.evaluation.record import Record
from bayesie.evaluation.record_file import FILE, read_record
from bayesie.inference.update import ENGINES
from bayesie.report.exhibits import Section
from bayesie.report.figures.rendering import FORMATS, read_formats
from bayesie.report.languages import language_called, retold
from bayesie.report.output import Edition, report_folder, write_editions
from bayesie.report.pages import FIGURES, Page
from bayesie.report.privacy import under_aliases
from bayesie.report.views.registry import supplement_sections
from bayesie.study.inputs import Inputs
from bayesie.study.planning import before_the_trial
from bayesie.study.runner import run_study

Place = str | PathLike[str]


def run(
    study: Place,
    out: Place,
    *,
    engine: str | None = None,
    seed: int | None = None,
    language: str | None = None,
    figures: str | Sequence[str] = (),
    progress: Progress | None = None,
) -> Record:
    """Run a study file, and write the report, brief, tables, figures and `results.json` into `out`.

    A failed run leaves `out` as it was.

    Parameters:
        study: The study file.
        seed: Overrides the study file's.
    """
    return run_inputs(Inputs(Path(study)), Path(out), engine, seed, language, figures, progress or quietly)


def run_inputs(
    inputs: Inputs,
    out: Path,
    engine: str | None,
    seed: int | None,
    language: str | None,
    figures: str | Sequence[str],
    progress: Progress,
) -> Record:
    if seed is not None:
        require_seed(seed)
    if engine:
        one_of("engine", engine, ENGINES)
    edition = Edition(language_called(language or inputs.study.language), read_formats(figures))
    folder = report_folder(out, [edition], [FILE, *inputs.study.further_files()])
    record, files = run_study(inputs, engine=engine, seed=seed, language=edition.language.code, progress=progress)
    for name in folder.ours:
        if (out / name).resolve() in inputs.opened:
            raise InputError(f"{out / name} is one of the study's inputs, and would be replaced. Copy it elsewhere.")
    progress("Drawing the report")
    write_editions(record, folder, [edition], files | {FILE: record.to_json()})
    return record


def redraw(folder: Place, *, language: str | None = None, figures: str | Sequence[str] = ()) -> Record:
    """Draw the report, brief, tables and figures again from a folder's `results.json`, without refitting.

    Parameters:
        folder: The folder that holds `results.json`, or that file.
        language: If it is not the record's own, its files are added, with names such as `report-es.html`.
    """
    return redraw_editions(Path(folder), language, figures)[0]


def redraw_editions(path: Path, language: str | None, figures: str | Sequence[str]) -> tuple[Record, Path]:
    """The record, and its report in that language."""
    record = read_record(path)
    formats = read_formats(figures)
    editions = [Edition(language_called(record.language), formats)]
    if language and (wanted := language_called(language)) != editions[0].language:
        editions.append(Edition(wanted, formats, f"-{wanted.code}"))
    out = path if path.is_dir() else path.parent
    write_editions(record, report_folder(out, editions), editions, None)
    return record, out / editions[-1].files["report.html"]


def plan_study(study: Path, out: Path) -> Section:
    """Write plan.html from the priors alone."""
    inputs = Inputs(study)
    folder = OutputFolder(out, "plan")
    folder.require_free(["plan.html"], [FIGURES])
    plans = under_aliases(before_the_trial(inputs), aliases(named_priors(inputs.priors)))
    with speaking(language_called(inputs.study.language)), folder.writing() as scratch:
        (section,) = supplement_sections(retold(plans))
        values = {"title": inputs.study.title, "sections": [section], "headed": False}
        page = Page(scratch, inputs.study.note, FORMATS)
        page.write("sections.html", values, "plan.html")
        page.save_figures(folder)
    return section
