"""Reading beans from files and folders."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import pandas as pd

from bayesie.data.cells import key
from bayesie.data.files import LABELLED
from bayesie.data.text import SPREADSHEETS, require_file
from bayesie.effect.distribution import Printed
from bayesie.effect.messages import say
from bayesie.effect.wording import quoted
from bayesie.elicitation.entries import Entry
from bayesie.elicitation.grids import Grid
from bayesie.elicitation.layouts import Hints, Sheet, headings
from bayesie.elicitation.responses import Note, Reader, Response
from bayesie.elicitation.sources import cells_of_file, cells_of_frame
from bayesie.errors import InputError, listed, one_of

MAX_MEGABYTES = 50
MAX_FILES = 20_000
MAX_ANSWERS = 100_000
_SUFFIXES = (".csv", ".tsv", ".txt", *SPREADSHEETS, *LABELLED)
Paths = str | PathLike[str] | Iterable[str | PathLike[str]]


@dataclass(frozen=True, repr=False)
class Beans(Printed):
    """The answers that count, and notes on all that was inferred or left out."""

    responses: tuple[Response, ...]
    notes: tuple[Note, ...]
    sources: tuple[str, ...]

    def to_frame(self) -> pd.DataFrame:
        """The plain form, with each bin's edges."""
        rows = [
            (response.respondent, response.group, response.outcome, response.units, str(interval), beans, *interval)
            for response in self.responses
            for interval, beans in zip(response.answer.bins, response.answer.beans, strict=True)
        ]
        return pd.DataFrame(rows, columns=["respondent", "group", "outcome", "units", "bin", "beans", "lower", "upper"])

    def __repr__(self) -> str:
        sizes = Counter((r.outcome, r.group) for r in self.responses)
        lines = [
            f"{outcome}, {group}: {n:,} {'respondent' if n == 1 else 'respondents'}"
            for (outcome, group), n in sizes.items()
        ]
        return "\n".join([*lines, *map(str, self.notes)])


def bean_files(source: Paths) -> list[Path]:
    """The files that a path, several paths or a folder stand for."""
    files = []
    paths = list(source) if isinstance(source, Iterable) and not isinstance(source, str) else [source]
    if not all(isinstance(path, str | PathLike) for path in paths):
        raise InputError("Give beans as files, a folder or one data frame. Join several frames with pandas.concat.")
    for path in map(Path, paths):
        if not path.is_dir():
            files.append(path)
            continue
        inside = [f for f in sorted(path.rglob("*")) if f.suffix.lower() in _SUFFIXES and f.is_file()]
        inside = [f for f in inside if not any(part.startswith((".", "~$")) for part in f.relative_to(path).parts)]
        if not inside:
            raise InputError(f"The folder {path} holds no CSV, Excel or Stata files. Put the saved answers in it.")
        files += inside
    if not 0 < len(files) <= MAX_FILES:
        raise InputError(f"There are {len(files):,} bean files. Give from 1 to {MAX_FILES:,}.")
    for file in files:
        require_file(file, MAX_MEGABYTES)
    return files


def read_beans(
    source: Paths | pd.DataFrame,
    *,
    group: str | None = None,
    respondent: str | None = None,
    outcome: str | None = None,
    units: str | None = None,
    estimand: str | None = None,
    grids: Grid | Iterable[Grid] = (),
    total: float | None = None,
    missing: Sequence[float | str] = (),
    decimal: str | None = None,
    sheet: str | None = None,
) -> Beans:
    """Read beans from a file, several files, a folder or a data frame: long or wide, or a survey platform's export.

    `group` and `respondent` name those columns if their headings are unusual. `outcome`, `units` and
    `estimand` fill in what a file does not say. `grids` give the bins of exports that have no labels.
    `total` is the number of beans that each respondent had. Print the result to see what was inferred.

    Parameters:
        source: A file, several files, a folder or a data frame.
        group: The column that holds the respondent's group.
        respondent: The column that holds the respondent.
        outcome: The outcome, if the beans do not name it.
        units: Their units, if they do not give them.
        estimand: Whose effect was asked about, such as "LATE".
        grids: A `Grid` or a list of them.
        total: Beans for each respondent.
        missing: Codes that stand for an empty bin.
    """
    declared = {key(grid.outcome): grid for grid in ([grids] if isinstance(grids, Grid) else grids)}
    named = {role: name for role, name in (("group", group), ("respondent", respondent)) if name}
    hints = Hints(named, outcome, declared, decimal and one_of("decimal", decimal, ".,"), sheet, missing)
    reader = Reader(hints, units, estimand, total)
    entries: list[Entry] = []
    sheets = []
    for opened in _sheets(source, hints):
        sheets.append((opened.name, opened.digest))
        entries += opened.entries()
        if opened.ignored:
            reader.note(say("Columns not read as bins: {columns}.", columns=quoted(opened.ignored)))
        if len(entries) > MAX_ANSWERS:
            raise InputError(f"{opened.name} takes the answers past the limit of {MAX_ANSWERS:,}. Check it.")
    responses = reader.responses(entries)
    if not responses:
        why = " ".join(str(note) for note in reader.notes())
        raise InputError(f"There are no beans in {listed(name for name, _ in sheets)}. Check what it holds. {why}")
    return Beans(tuple(responses), reader.notes(), tuple(sorted({digest for _, digest in sheets})))


def _sheets(source: Paths | pd.DataFrame, hints: Hints) -> Iterator[Sheet]:
    if isinstance(source, pd.DataFrame):
        yield Sheet(cells_of_frame(source), hints)
        return
    for file in bean_files(source):
        yield Sheet(cells_of_file(file, headings(hints), hints.sheet), hints)
