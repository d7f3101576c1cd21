"""Recognising output that has no list of its files, as that of versions 0.1.0 and 0.2.0 has not."""

import json
import re
import zipfile
from pathlib import Path

from bayesie.data.writing import file_name

PAGE = "content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\""
FIGURE_LIST = "figures/.drawn"
OPENINGS = {
    "report.html": PAGE,
    "brief.html": PAGE,
    "brief-en.html": PAGE,
    "brief-es.html": PAGE,
    "table.tex": r"% Needs \usepackage{booktabs,longtable}",
    "effects.csv": "analysis,outcome,kind,prior,estimate",
}


def written_without_a_list(folder: Path, command: str) -> set[str]:
    """The files that this command wrote there, told by how they begin or by the file that they came with."""
    if command == "run":
        names = _of_a_run(folder)
    elif command == "plan" and _opens_with(folder / "plan.html", PAGE):
        names = {"plan.html", "figures/what-each-size-would-give.png", "figures/what-each-size-would-give.pdf"}
    elif command == "elicit" and _opens_with(folder / "board.html", "img-src data:; form-action 'none'"):
        names = {"board.html", "card.html", "xlsform.xlsx"}
    elif command.startswith("priors "):
        names = _of_priors(folder, command.removeprefix("priors "))
    else:
        names = set()
    return {name for name in names if (folder / name).is_file()}


def _opens_with(path: Path, mark: str) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return mark.encode() in file.read(1000)


def _outcomes_in(path: Path, part: str) -> list[str] | None:
    """The outcomes of a record's analyses, or of a prior file's priors. None if it is no such file."""
    try:
        content = json.loads(path.read_bytes())
        return [file_name(entry["outcome"]) for entry in content[part]] if content["format"] else None
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        return None


def _of_a_run(folder: Path) -> set[str]:
    outcomes = _outcomes_in(folder / "results.json", "analyses")
    if outcomes is None:
        return set()
    names = {"results.json", *(name for name, mark in OPENINGS.items() if _opens_with(folder / name, mark))}
    rankings = [f"ranking-{outcome}.csv" for outcome in outcomes]
    names |= {name for name in rankings if _opens_with(folder / name, ",priority,rank,treat")}
    if _has_results_sheet(folder / "table.xlsx"):
        names.add("table.xlsx")
    if (folder / FIGURE_LIST).is_file():
        drawn = (folder / FIGURE_LIST).read_text(encoding="utf-8", errors="replace").split()
        names |= {FIGURE_LIST, *(name for name in drawn if re.fullmatch(r"figures/[\w-]+\.(png|pdf)", name))}
    return names


def _has_results_sheet(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as workbook:
            return b">SD or SE<" in workbook.read("xl/sharedStrings.xml")
    except (OSError, KeyError, zipfile.BadZipFile):
        return False


def _of_priors(folder: Path, name: str) -> set[str]:
    outcomes = _outcomes_in(folder / name, "priors")
    if outcomes is None:
        return set()
    stem = Path(name).stem
    names = {name, *(f"{stem}-{outcome}.{kind}" for outcome in outcomes for kind in ("png", "pdf"))}
    if _opens_with(folder / f"{stem}-appendix.html", PAGE):
        names.add(f"{stem}-appendix.html")
    return names
