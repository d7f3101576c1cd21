"""Subgroups, quantiles and the like: a table for each kind, with a row for each part and prior."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from bayesie.effect.messages import say, together
from bayesie.effect.target import Target
from bayesie.evaluation.record import Record
from bayesie.report.exhibits import Exhibit, Section, Table
from bayesie.report.labels import in_units, part_label, prior_label
from bayesie.report.views.analysis import AnalysisView


def part_sections(record: Record) -> list[Section]:
    families: dict[tuple[Target, str, str | None], list[AnalysisView]] = defaultdict(list)
    for analysis in record.analyses:
        if part := analysis.target.part:
            whole = replace(analysis.target, part=None, estimand=None)
            families[whole, part.kind, part.by].append(AnalysisView(analysis))
    if not families:
        return []
    tables: list[Exhibit] = [_table(parts) for parts in families.values()]
    return [Section(title=say("Effects for parts of the sample"), exhibits=tables)]


def _table(parts: Sequence[AnalysisView]) -> Table:
    first = parts[0]
    assert first.analysis.target.part
    caveat = next((part.analysis.caveat for part in parts if part.analysis.caveat), "")
    return Table(
        title=in_units(f"{first.label}, {part_label(first.analysis.target.part)}", first.units),
        columns=["", say("Frequentist (95% interval)"), say("Prior"), say("Posterior (95% interval)"), say("Chance")],
        rows=[row for part in parts for row in _rows(part)],
        caption=together([f"{first.question}.", caveat]),
    )


def _rows(part: AnalysisView) -> list[list[str]]:
    analysis = part.analysis
    assert analysis.target.part
    opening = [analysis.target.part.level, part.point_and_interval(analysis.frequentist)]
    if not analysis.updates:
        return [[*opening, "–", "–", "–"]]
    rows = []
    for update in analysis.updates:
        prior = prior_label(update.prior)
        if update.pooled:
            prior = say("{prior}, pooled", prior=prior)
        rows.append([*opening, prior, part.point_and_interval(update.after), part.chance(update.after)])
        opening = ["", ""]
    return rows
