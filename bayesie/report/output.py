"""Everything that is drawn from a record."""

from collections.abc import Mapping
from pathlib import Path

from bayesie.effect.exhibits import Section
from bayesie.effect.wording import p_value
from bayesie.report import paper
from bayesie.report.appraisal import appraisals, by_importance
from bayesie.report.brief import Brief
from bayesie.report.pages import FIGURES, Page
from bayesie.report.reading import Reading, parts_table
from bayesie.study.record import Record
from bayesie.study.views import shown
from bayesie.tables.writing import staged

MANIFEST = f"{FIGURES}/.drawn"  # lists our figures, so that old ones go and the user's own files stay


def write_output(record: Record, folder: Path, files: Mapping[str, str], language: str | None = None) -> None:
    """Write the report, brief, tables, figures and `files` together, or leave the folder as it was."""
    manifest = folder / MANIFEST
    earlier = manifest.read_text(encoding="utf-8").split() if manifest.is_file() else []
    readings = [Reading(one) for one in record.analyses if one.part is None]
    options, plainly = appraisals(record, readings), Brief("en")
    with staged(
        folder, stale=[*(f"{FIGURES}/{Path(name).name}" for name in earlier), "brief-en.html", "brief-es.html"]
    ) as scratch:
        page = Page(scratch, record.note)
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
            name = "brief.html" if tongue == record.language else f"brief-{tongue}.html"
            page.write(
                "brief.html",
                {
                    "title": record.title,
                    **Brief(tongue).values(by_importance(readings, options), options, record.variation),
                },
                name,
            )
        (scratch / "table.xlsx").write_bytes(paper.excel(record.title, record.note, readings))
        (scratch / FIGURES).mkdir(exist_ok=True)
        texts = {
            "table.tex": paper.latex(record.title, record.note, readings),
            "effects.csv": record.effects_csv(),
            MANIFEST: "\n".join(page.saved) + "\n",
        }
        for name, text in (texts | dict(files)).items():
            (scratch / name).write_text(text, encoding="utf-8", newline="\n")


def _parts(record: Record) -> list[Section]:
    groups: dict[str, list[Reading]] = {}
    for one in record.analyses:
        if one.part is not None:
            groups.setdefault(f"{one.label}: {one.analysis}", []).append(Reading(one))
    tables = [parts_table(title, parts) for title, parts in groups.items()]
    return [Section(title="Effects for parts of the sample", exhibits=[*tables])] if tables else []
