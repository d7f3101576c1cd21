"""Everything that is drawn from a record, written together or not at all."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from bayesie.data.output_folder import OutputFolder
from bayesie.effect.messages import Language, speaking
from bayesie.errors import InputError
from bayesie.evaluation.record import Record
from bayesie.evaluation.record_file import FILE
from bayesie.report.brief import brief_values
from bayesie.report.contents import report_values
from bayesie.report.figures.rendering import read_formats
from bayesie.report.languages import language_called, retold
from bayesie.report.pages import FIGURES, Page, script
from bayesie.report.paper.excel import excel
from bayesie.report.paper.latex import latex
from bayesie.report.paper.methods import methods
from bayesie.report.paper.tables import paper_tables
from bayesie.report.paper.word import word
from bayesie.report.privacy import under_aliases
from bayesie.report.views.analysis import whole_sample_views
from bayesie.report.views.choice import by_promise, choice, comparison_among, who_benefits
from bayesie.report.views.main_figure import main_figure
from bayesie.report.views.money import by_importance, money_views
from bayesie.report.what_if import what_if_data

EFFECTS = "effects.csv"


class Edition(NamedTuple):
    """The report in one language. A second one in the same folder has a `suffix`, such as "-es".

    Every figure is written as SVG, and in any further `formats`.
    """

    language: Language
    formats: Sequence[str] = ()
    suffix: str = ""

    @property
    def figures(self) -> str:
        return FIGURES + self.suffix

    @property
    def files(self) -> dict[str, str]:
        """Each file's name, by its usual one."""
        usual = ("report.html", "brief.html", "table.tex", "table.xlsx", "table.docx")
        return {name: name.replace(".", f"{self.suffix}.") for name in usual}


def report_folder(out: Path, editions: Sequence[Edition], further: Sequence[str] = ()) -> OutputFolder:
    """The folder, once it is clear that writing there would replace nothing of the user's."""
    folder = OutputFolder(out, "run")
    names = [name for edition in editions for name in edition.files.values()]
    folder.require_free([*names, EFFECTS, *further], [edition.figures for edition in editions])
    return folder


def write_report(
    record: Record, out: str | PathLike[str], language: str | None = None, *, figures: str | Sequence[str] = ()
) -> Path:
    """Write the report, brief, tables, figures, `effects.csv` and `results.json`, and return the report's path.

    They replace what bayesie wrote there before. If anything fails, the folder is left as it was.

    Parameters:
        record: What `evaluate` or `read_record` returns.
    """
    if not isinstance(record, Record):
        raise InputError(f"write_report takes a record, and not {type(record).__name__}. Make one with bi.evaluate.")
    if not isinstance(out, str | PathLike):
        raise InputError(f'out must be a folder\'s name, such as "report", but is {out!r}.')
    editions = [Edition(language_called(language or record.language), read_formats(figures))]
    write_editions(record, report_folder(Path(out), editions, [FILE]), editions, {FILE: record.to_json()})
    return Path(out) / "report.html"


def write_editions(
    record: Record, folder: OutputFolder, editions: Sequence[Edition], files: Mapping[str, str] | None
) -> None:
    """With no other `files` this is a redraw, which leaves the run's other output alone."""
    redrawn = tuple(f"{edition.figures}/" for edition in editions)
    stale = [name for name in folder.ours if name.startswith(redrawn)]
    with folder.writing(keep_earlier=files is None, stale=stale) as scratch:
        for edition in editions:
            page = Page(scratch, record.note, edition.formats)
            with speaking(edition.language):
                _write_edition(retold(under_aliases(record, record.aliases)), edition.files, page)
            page.save_figures(folder, edition.figures)
        for name, text in {EFFECTS: record.effects_csv(), **(files or {})}.items():
            (scratch / name).write_text(text, encoding="utf-8", newline="\n")


def _write_edition(record: Record, names: Mapping[str, str], page: Page) -> None:
    analyses = whole_sample_views(record)
    compared = comparison_among(record.supplements)
    options = by_promise(money_views(record, analyses), compared)
    ordered = by_importance(analyses, options)
    looks = who_benefits(record.supplements)
    figure = main_figure(ordered, options)
    drawn = page.draw_main(figure) if figure else None
    both = {"title": record.title, "main_figure": figure, "main_drawn": drawn}
    report = {
        "record": record,
        "options": options,
        "choice": choice(options, compared),
        "variation": looks,
        "what_if": what_if_data(ordered, options),
        "script": script("what_if_sums.js", "what_if_chart.js", "what_if.js", "details.js"),
        **report_values(record, ordered, options),
    }
    page.write("report.html", both | report, names["report.html"])
    brief = brief_values([record.title, record.note], ordered, options, looks, compared)
    page.write("brief.html", both | brief, names["brief.html"])
    tables = paper_tables(record, analyses)
    (page.folder / names["table.xlsx"]).write_bytes(excel(record, tables))
    (page.folder / names["table.tex"]).write_text(latex(record, tables), encoding="utf-8", newline="\n")
    picture = (figure, drawn.file("png")) if figure and drawn else None
    (page.folder / names["table.docx"]).write_bytes(word(record, tables, picture, methods(record, analyses)))
