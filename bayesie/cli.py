"""The `bayesie` command. Each subcommand imports what it needs, so that help is immediate."""

import gc
import sys
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Annotated

import typer

from bayesie.effect.console import PLAIN_SIGNS
from bayesie.errors import BayesieError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
priors_app = typer.Typer(no_args_is_help=True, help="Fit priors to beans, or lock them before the data are seen.")
app.add_typer(priors_app, name="priors")

StudyFile = Annotated[Path, typer.Argument(help="The study file.")]
Out = Annotated[Path, typer.Option("--out", "-o", help="The folder to write to.")]
Engine = Annotated[str | None, typer.Option(help="exact or stan. By default, exact wherever the model allows.")]
Seed = Annotated[int | None, typer.Option(help="Overrides the study file's seed.")]
Language = Annotated[str | None, typer.Option(help="en or es. Overrides the study file's language.")]
Figures = Annotated[str, typer.Option(help="Formats to write every figure in, beside SVG: png, pdf or png,pdf.")]
Sources = Annotated[list[Path], typer.Argument(help="A study file, or bean files, or a folder of saved answers.")]
PriorsOut = Annotated[Path, typer.Option("--out", "-o", help="The .json file to write, or a folder for it.")]
Family = Annotated[str | None, typer.Option(help="auto, normal, skew_normal or mixture.")]
Grids = Annotated[Path | None, typer.Option("--study", help="A study file whose grids give the bins.")]
Group = Annotated[str | None, typer.Option(help="The column that holds the respondent's group.")]
Units = Annotated[str | None, typer.Option(help="pp, percent or sd, if the file does not say.")]
OutcomeName = Annotated[str | None, typer.Option("--outcome", help="The outcome, if the file does not say.")]
Total = Annotated[float | None, typer.Option(help="The number of beans that each respondent had.")]
Note = Annotated[str | None, typer.Option(help="A line to carry on the figures and in the file.")]


def _print_version(wanted: bool) -> None:
    from importlib.metadata import version

    if wanted:
        print(version("bayesie"))
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """From experts' beans and a trial to the chance that a programme pays."""


@app.command()
def demo(
    out: Out = Path("bayesie-demo"),
    engine: Engine = None,
    seed: Seed = None,
    example: Annotated[
        str, typer.Option(help="exports (simulated), rounds (simulated, and larger) or star (a real trial).")
    ] = "exports",
    language: Language = None,
    figures: Figures = "",
) -> None:
    """Write an example study, with made-up beans, and its report."""
    from bayesie.commands import examples

    run(examples.write_example(example, out / f"{example.lower()}-inputs"), out, engine, seed, language, figures)


@app.command()
def init(
    path: Annotated[
        Path, typer.Argument(help="A data file to draft the study from. Or else the file to write, or a folder for it.")
    ] = Path("study.toml"),
    out: Annotated[Path | None, typer.Option(help="The file to write, or a folder for it.")] = None,
) -> None:
    """Write a commented study file to start from."""
    from bayesie.commands import examples
    from bayesie.commands.draft import DATA_FILES, write_draft

    if path.suffix.lower() in DATA_FILES:
        written = write_draft(path, out or Path("study.toml"))
        print(f"Wrote {written}. Choose among its suggestions, then use `bayesie run`.")
    else:
        print(f"Wrote {examples.write_template(out or path)}. Edit it, then use `bayesie elicit` or `bayesie run`.")


@app.command()
def elicit(study: StudyFile = Path("study.toml"), out: Out = Path("forms"), language: Language = None) -> None:
    """Write the bean board, an XLSForm, a paper card and an entry sheet from the study's grids."""
    from bayesie.commands.elicit import write_forms

    print("\n".join(write_forms(study, out, language)))


@priors_app.command()
def fit(
    sources: Sources,
    out: PriorsOut = Path("priors.json"),
    family: Family = None,
    study: Grids = None,
    group: Group = None,
    units: Units = None,
    outcome: OutcomeName = None,
    total: Total = None,
    note: Note = None,
) -> None:
    """Print the fits, save a prior file, and draw the beans against each curve."""
    from bayesie.commands import priors
    from bayesie.commands.terminal import show_priors

    source = priors.priors_from(
        sources, study, family, note, {"group": group, "units": units, "outcome": outcome, "total": total}
    )
    show_priors(source, every_family=True)
    print("Wrote", ", ".join(map(str, priors.save_fitted(source, priors.prior_path(out, "priors.json")))))


@priors_app.command()
def lock(
    sources: Sources,
    out: PriorsOut = Path("priors.locked.json"),
    family: Family = None,
    study: Grids = None,
    group: Group = None,
    units: Units = None,
    outcome: OutcomeName = None,
    total: Total = None,
    note: Note = None,
) -> None:
    """Save a dated prior file that cannot be edited unnoticed, and an appendix for a pre-analysis plan."""
    from bayesie.commands import priors
    from bayesie.commands.terminal import show_priors

    source = priors.priors_from(
        sources, study, family, note, {"group": group, "units": units, "outcome": outcome, "total": total}
    )
    show_priors(source, every_family=False)
    path = priors.prior_path(out, "priors.locked.json")
    locked, appendix = priors.save_locked(source, path)
    print(f"Wrote {path} and {appendix}.\nLocked on {', with the fingerprint '.join(locked.locked or ())}.")
    print("That proves the date only once you lodge the fingerprint with a registry.")
    print(f'In the study file, in place of any `beans` line, write: priors = "{path.as_posix()}"')


@app.command()
def plan(study: StudyFile = Path("study.toml"), out: Out = Path("plan")) -> None:
    """Power, assurance and the worth of a trial at each size. Needs priors, but no outcome data."""
    from bayesie.commands.run import plan_study
    from bayesie.commands.terminal import show

    show(plan_study(study, out).exhibits)
    print(f"Wrote {out / 'plan.html'}")


@app.command()
def run(
    study: StudyFile = Path("study.toml"),
    out: Out = Path("report"),
    engine: Engine = None,
    seed: Seed = None,
    language: Language = None,
    figures: Figures = "",
) -> None:
    """Run a study file, and write its report, brief, tables, figures and record."""
    with _helper():
        from bayesie.commands.terminal import run_and_tell

        run_and_tell(study, out, engine, seed, language, figures)


@app.command()
def report(
    folder: Annotated[Path, typer.Argument(help="A folder that holds results.json.")],
    language: Language = None,
    figures: Figures = "",
) -> None:
    """Draw the report again from the saved record, without refitting."""
    with _helper():
        from bayesie.commands.run import redraw_editions

        _, page = redraw_editions(folder, language, figures)
    print(f"Open {page}")


@app.command()
def setup() -> None:
    """Install CmdStan and a compiler, if none is found."""
    from bayesie.inference.stan import toolchain

    tools = toolchain.ensure()
    print(f"CmdStan {tools.version} is ready at {tools.cmdstan}.")


@app.command()
def doctor() -> None:
    """Say what is installed, and where."""
    from bayesie.commands.doctor import examine
    from bayesie.commands.terminal import show

    show([examine()])


def _helper() -> AbstractContextManager[None]:
    """To enter before any import, so that it loads its libraries while this process loads its own."""
    from bayesie.errands import helper
    from bayesie.report.figures.studio import get_ready

    return helper(get_ready)


def main() -> None:
    gc.set_threshold(100_000)  # loading libraries makes many objects, and no garbage
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(errors=PLAIN_SIGNS)
    try:
        app()
    except BayesieError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {error.filename or 'a file'}: {error.strerror or error}. Check its path and permissions.")
    finally:
        gc.freeze()  # nor is any worth collecting on the way out
