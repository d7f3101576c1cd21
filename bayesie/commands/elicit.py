"""Writing the forms that collect beans."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from bayesie.data.output_folder import OutputFolder
from bayesie.data.sample import select
from bayesie.effect.units import read_units
from bayesie.elicitation.forms import pages, workbooks
from bayesie.elicitation.forms.questionnaire import Questionnaire, packaged_wording, read_wording
from bayesie.elicitation.grids import suggest_edges
from bayesie.errors import InputError, listed, one_of
from bayesie.study.inputs import Inputs
from bayesie.study.outcome import GridSettings, OutcomeSettings


def write_forms(study_file: Path, out: Path, language: str | None = None) -> list[str]:
    """Write every form, and return what to tell the user. Files that people type into are never overwritten."""
    inputs = Inputs(study_file)
    study = inputs.study
    without_edges = [o for o in study.outcome if o.grid and o.grid.edges is None and not o.grid.edge_columns]
    if unsettled := [_suggestion(inputs, outcome, outcome.grid) for outcome in without_edges if outcome.grid]:
        raise InputError("\n".join(unsettled))
    asked = [grid for grid in inputs.grids() if grid.edges]
    if not asked:
        raise InputError(
            f"{study_file.name} has no [outcome.grid]. Add one below an [[outcome]]; `bayesie init` shows how."
        )
    language = one_of("language", language or study.language, ("en", "es"))
    translation = inputs.path(study.elicitation.wording) if study.elicitation.wording else None
    labels = {outcome.name: inputs.label(outcome) for outcome in study.outcome if outcome.grid}
    grids = [replace(grid, label=labels[grid.outcome]) for grid in asked]
    title = study.title if "title" in study.model_fields_set else None
    form = Questionnaire(title, study.note, study.elicitation.groups, grids, read_wording(language, translation))
    files = {
        "board.html": (pages.board(form).encode(), "the bean board, to email or to open on a tablet"),
        "xlsform.xlsx": (workbooks.xlsform(form), "the form for SurveyCTO, ODK or Kobo"),
        "card.html": (pages.card(form).encode(), "the paper card, to print"),
        "entry.xlsx": (workbooks.entry_sheet(form), "the sheet to type the cards into"),
        "wording.toml": (packaged_wording(language).encode(), "the wording, to translate"),
    }
    kept = [name for name in ("entry.xlsx", "wording.toml") if (out / name).exists()]
    with OutputFolder(out, "elicit").writing(keep_earlier=True) as scratch:
        for name in files.keys() - kept:
            (scratch / name).write_bytes(files[name][0])
    lines = []
    for name, (_, purpose) in files.items():
        lines.append(f"{out / name}: {purpose}")
        if name in kept:
            lines[-1] += " (already there, so left alone: delete it to get a new one)"
    if bare := [grid.outcome for grid in grids if not grid.label]:
        lines.append(f"Respondents will see {listed(bare)} as written. To show plain words, give each a `label`.")
    return lines


def _suggestion(inputs: Inputs, outcome: OutcomeSettings, grid: GridSettings) -> str:
    """Suggested edges go into the study file by hand, so that the grid cannot shift when the data do."""
    start = f"The grid for '{outcome.name}' has no `edges`."
    if not grid.baseline_column:
        return f"{start} Add them, or name a `baseline_column` of the data to have some suggested."
    sample = select(
        inputs.load(),
        outcome=grid.baseline_column,
        treatment=None,
        **outcome.model_dump(include={"units", "event"}),
        transform=None if outcome.transform == "ratio" else outcome.transform,
    )
    baseline = replace(sample.outcome, **outcome.references)
    edges = ", ".join(f"{edge:g}" for edge in suggest_edges(baseline, read_units(grid.units), outcome.better))
    mean = float(np.mean(sample.y))
    shown = f"{mean:.0%}" if sample.outcome.share else f"{mean:.3g}"
    return (
        f"{start} From the baseline data, add these lines under its [outcome.grid]:\n  edges = [{edges}]\n  "
        f'baseline = "{shown}."'
    )
