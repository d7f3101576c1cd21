"""Tables and progress, in a terminal."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text as RichText

from bayesie.commands import priors
from bayesie.commands.run import run_inputs
from bayesie.elicitation.priors import Priors
from bayesie.elicitation.small_groups import aliases
from bayesie.elicitation.summary import summarise_beans
from bayesie.evaluation.evaluate import Progress
from bayesie.inference.stan import toolchain
from bayesie.report.console import findings_in_lines
from bayesie.report.exhibits import Exhibit, Table, Text
from bayesie.report.views.beans import fits_table
from bayesie.study.inputs import Inputs


def show(exhibits: Iterable[Exhibit]) -> None:
    for exhibit in exhibits:
        if isinstance(exhibit, Text):
            print(exhibit.text)
        elif isinstance(exhibit, Table):
            table = RichTable(title=RichText(exhibit.title), title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False)
            for column in exhibit.columns:
                table.add_column(RichText(column), overflow="fold")
            for row in exhibit.rows:
                table.add_row(*map(RichText, row))
            Console(width=None if sys.stdout.isatty() else 160).print(table)
            if exhibit.caption:
                print(exhibit.caption)


@contextmanager
def progress_shown() -> Iterator[Progress]:
    console = Console(stderr=True)
    if not console.is_terminal:
        yield toolchain.announce
        return
    with console.status("Starting") as status:
        yield lambda step: status.update(RichText(step))


def show_priors(source: priors.Source, every_family: bool) -> None:
    for outcome in filter(source.priors.elicited, source.priors.outcomes):
        table = fits_table(summarise_beans(source.priors.elicited(outcome), every_family))
        show([table.model_copy(update={"title": outcome})])
    print(Priors(prior for prior in source.priors.everything if not prior.elicited))
    print(source.beans or "")
    for group, alias in aliases(source.priors.everything).items():
        print(
            f"'{group}' has one or two respondents, so reports and locked files call it {alias}, unless "
            "`publish` lists it."
        )


def run_and_tell(
    study: Path, out: Path, engine: str | None, seed: int | None, language: str | None, figures: str
) -> None:
    inputs = Inputs(study)
    with progress_shown() as progress:
        record = run_inputs(inputs, out, engine, seed, language, figures, progress)
    notes = [*inputs.notes, *(inputs.beans.notes if inputs.beans else ())]
    print(*filter(None, [record.title, record.note, *notes]), sep="\n")
    print(*findings_in_lines(record), sep="\n")
    print(f"\nOpen {out / 'report.html'}")
