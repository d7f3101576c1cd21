"""Everything that is drawn from a record."""

from collections.abc import Mapping

from bayesie.data.output_folder import OutputFolder
from bayesie.effect.exhibits import Section
from bayesie.effect.wording import p_value
from bayesie.report import paper
from bayesie.report.appraisal import appraisals, by_importance
from bayesie.report.brief import Brief
from bayesie.report.pages import FIGURES, Page
from bayesie.report.reading import Reading, parts_table, readings_of
from bayesie.study.record import Record
from bayesie.study.views import shown

FILES = ("report.html", "brief.html", "table.tex", "table.xlsx", "effects.csv")


def write_output(
    record: Record, folder: OutputFolder, files: Mapping[str, str] | None, language: str | None = None
) -> None:
    """Write the report, brief, tables, figures and a run's other `files` together, or leave the folder as it was.

    With no `files` this is a redraw, which leaves the run's other output alone.
    """
    readings = readings_of(record)
    options, plainly = appraisals(record, readings), Brief("en")
    figures = [name for name in folder.ours if name.startswith(f"{FIGURES}/")]
    with folder.writing(keep_earlier=files is None, stale=figures) as scratch:
        page = Page(scratch, record.note, folder)
        values = {
            "title": record.title,
            "record": record,
            "readings": by_importance(readings, options),
            "options": options,
            "choice": plainly.choice(options),
            "variation": plainly.variation(record.variation),
            "sections": [*record.sections, *_parts(record)],
            "shown": shown,
            "p_value": p_value,
        }
        page.write("report.html", values)
        for tongue in {record.language, language or record.language}:
            name = brief_name(record, tongue)
            page.write(
                "brief.html",
                {
                    "title": record.title,
                    **Brief(tongue).values(by_importance(readings, options), options, record.variation),
                },
                name,
            )
        (scratch / "table.xlsx").write_bytes(paper.excel(record.title, record.note, readings))
        texts = {"table.tex": paper.latex(record.title, record.note, readings), "effects.csv": record.effects_csv()}
        for name, text in (texts | dict(files or {})).items():
            (scratch / name).write_text(text, encoding="utf-8", newline="\n")


def brief_name(record: Record, language: str) -> str:
    return "brief.html" if language == record.language else f"brief-{language}.html"


def _parts(record: Record) -> list[Section]:
    groups: dict[str, list[Reading]] = {}
    for one in record.analyses:
        if one.part is not None:
            groups.setdefault(f"{one.label}: {one.analysis}", []).append(Reading(one))
    tables = [parts_table(title, parts) for title, parts in groups.items()]
    return [Section(title="Effects for parts of the sample", exhibits=[*tables])] if tables else []
