"""Subgroups, quantiles and the like: a table for each kind, with a row for each part and prior."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from bayesie.effect.messages import say, together
from bayesie.effect.target import Target
from bayesie.effect.wording import p_value
from bayesie.evaluation.record import Record
from bayesie.report.exhibits import Exhibit, Section, Table
from bayesie.report.labels import in_units, part_label, prior_label
from bayesie.report.views.analysis import AnalysisView

COMPARISONS = ("interaction", "contrast")


def part_sections(record: Record) -> list[Section]:
    families: dict[tuple[Target, str, str | None], list[AnalysisView]] = defaultdict(list)
    for analysis in record.analyses:
        if part := analysis.target.part:
            whole = replace(analysis.target, part=None, estimand=None)
            families[whole, part.kind, None if part.kind == "contrast" else part.by].append(AnalysisView(analysis))
    if not families:
        return []
    by_title: dict[str, list[Exhibit]] = defaultdict(list)
    for (_, kind, _), parts in families.items():
        title = say("Interactions and contrasts") if kind in COMPARISONS else say("Effects for parts of the sample")
        by_title[title].append(_table(parts))
    return [Section(title=title, exhibits=tables) for title, tables in by_title.items()]


def _table(parts: Sequence[AnalysisView]) -> Table:
    first = parts[0]
    assert first.analysis.target.part
    meaning = f"{first.analysis.method}." if first.analysis.target.part.kind in COMPARISONS else ""
    losses = [
        together([part.analysis.target.part.level, part.bounds], ": ")
        for part in parts
        if _lost_unevenly(part) and part.analysis.target.part
    ]
    caveat = next((part.analysis.caveat for part in parts if part.analysis.caveat), "")
    return Table(
        title=in_units(f"{first.label}, {part_label(first.analysis.target)}", first.units),
        columns=["", say("Frequentist (95% interval)"), say("Prior"), say("Posterior (95% interval)"), say("Chance")],
        rows=[row for part in parts for row in _rows(part)],
        caption=together([meaning, f"{first.question}.", caveat, *losses]),
    )


def _lost_unevenly(part: AnalysisView) -> bool:
    return bool(part.analysis.bounds and part.analysis.bounds.uneven)


def _rows(part: AnalysisView) -> list[list[str]]:
    analysis = part.analysis
    assert analysis.target.part
    frequentist = part.point_and_interval(analysis.frequentist)
    if analysis.target.part.kind in COMPARISONS and analysis.p_value is not None:
        frequentist += f"; {p_value(analysis.p_value)}"
    level = analysis.target.part.level or say("Each unit")
    if analysis.target.part.kind == "interaction" and level.isdecimal():
        level = f"{analysis.target.part.by} = {level}"
    opening = [level, frequentist]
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
