"""A study file in, a report out."""

from os import PathLike
from pathlib import Path

from bayesie.data.output_folder import OutputFolder
from bayesie.effect.exhibits import Section
from bayesie.errors import InputError, one_of
from bayesie.report.output import FILES, brief_name, write_output
from bayesie.report.pages import FIGURES, Page
from bayesie.study.inputs import Inputs
from bayesie.study.planning import before_the_trial
from bayesie.study.record import FILE, Record, read_record
from bayesie.study.runner import Progress, Runner

Place = str | PathLike[str]


def run(
    study: Place, out: Place, *, engine: str | None = None, seed: int | None = None, progress: Progress | None = None
) -> Record:
    """Run a study file, and write the report, brief, tables, figures and `results.json` into `out`.

    `engine` is "exact" or "stan"; by default, exact wherever the model allows. A failed run leaves `out` as it was.
    """
    return run_inputs(Inputs(Path(study)), Path(out), engine, seed, progress or (lambda _: None))


def run_inputs(inputs: Inputs, out: Path, engine: str | None, seed: int | None, progress: Progress) -> Record:
    if seed is not None and not 0 <= seed < 2**31:
        raise InputError(f"seed must be a whole number from 0 to {2**31 - 1}, but is {seed}.")
    folder = OutputFolder(out, "run")
    folder.require_free([*FILES, FILE, *inputs.study.further_files()], [FIGURES])
    record, files = Runner(inputs, engine, seed, progress).run()
    files[FILE] = record.to_json()
    for name in folder.ours:
        if (out / name).resolve() in inputs.opened:
            raise InputError(f"{out / name} is one of the study's inputs, and would be replaced. Copy it elsewhere.")
    progress("Drawing the report")
    write_output(record, folder, files)
    return record


def redraw(folder: Place, *, language: str | None = None) -> Record:
    """Draw the report, brief, tables and figures again from a folder's `results.json`, without refitting."""
    path = Path(folder)
    record = read_record(path)
    tongue = one_of("language", language or record.language, ("en", "es"))
    output = OutputFolder(path if path.is_dir() else path.parent, "run")
    output.require_free([*FILES, brief_name(record, tongue)], [FIGURES])
    write_output(record, output, None, tongue)
    return record


def plan_study(study: Path, out: Path) -> Section:
    """Write plan.html from the priors alone."""
    inputs = Inputs(study)
    folder = OutputFolder(out, "plan")
    folder.require_free(["plan.html"], [FIGURES])
    section = before_the_trial(inputs)
    with folder.writing() as scratch:
        values = {"title": inputs.study.title, "sections": [section], "headed": False}
        Page(scratch, inputs.study.note, folder).write("sections.html", values, "plan.html")
    return section
