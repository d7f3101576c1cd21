"""A study file in, a report out."""

from os import PathLike
from pathlib import Path

from bayesie.effect.exhibits import Section
from bayesie.errors import InputError, one_of
from bayesie.report.output import write_output
from bayesie.report.pages import Page
from bayesie.study.inputs import Inputs
from bayesie.study.planning import before_the_trial
from bayesie.study.record import FILE, Record, read_record
from bayesie.study.runner import Progress, Runner
from bayesie.tables.writing import staged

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
    record, files = Runner(inputs, engine, seed, progress).run()
    files[FILE] = record.to_json()
    for name in (*files, "effects.csv", "table.xlsx"):
        if (out / name).resolve() in inputs.opened:
            raise InputError(f"Writing {out / name} would overwrite one of the study's inputs. Choose another folder.")
    progress("Drawing the report")
    write_output(record, out, files)
    return record


def redraw(folder: Place, *, language: str | None = None) -> Record:
    """Draw the report, brief, tables and figures again from a folder's `results.json`, without refitting."""
    path = Path(folder)
    record = read_record(path)
    write_output(
        record, path if path.is_dir() else path.parent, {}, language and one_of("language", language, ("en", "es"))
    )
    return record


def plan_study(study: Path, out: Path) -> Section:
    """Write plan.html from the priors alone."""
    inputs = Inputs(study)
    section = before_the_trial(inputs)
    with staged(out) as scratch:
        values = {"title": inputs.study.title, "sections": [section], "headed": False}
        Page(scratch, inputs.study.note).write("sections.html", values, "plan.html")
    return section
