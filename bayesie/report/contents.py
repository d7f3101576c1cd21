"""The report's parts in order: one overview, and details that open on demand."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from bayesie.effect.checks import Check
from bayesie.effect.messages import laid_out, say, together, translated
from bayesie.effect.wording import bare_p, number, with_aside
from bayesie.evaluation.record import Record
from bayesie.report.exhibits import Exhibit, Section, Table, Text
from bayesie.report.labels import capitalised, prior_label
from bayesie.report.views.analysis import AnalysisView
from bayesie.report.views.money import MoneyView
from bayesie.report.views.money_table import money_table
from bayesie.report.views.parts import part_sections
from bayesie.report.views.registry import check_in_words, exhibits_of, supplement_sections

EXPLANATION = 60  # the letters in a caption, from which it is worth saying only once


class Doubt(NamedTuple):
    """A warning beside a finding. If an earlier finding has it too, this is only its name, and `first` that finding."""

    text: str
    first: int | None = None


class Finding(NamedTuple):
    view: AnalysisView
    doubts: list[Doubt]
    sections: list[Section]
    passed: list[Check]
    of_passed: list[Exhibit]


def report_values(record: Record, analyses: Sequence[AnalysisView], options: Sequence[MoneyView]) -> dict[str, Any]:
    first_said: dict[str, int] = {}
    findings = [_finding(view, place, first_said) for place, view in enumerate(analyses, 1)]
    sections = [section for supplement in record.supplements for section in supplement_sections(supplement)]
    sections += part_sections(record)
    money = [_of_money(option) for option in options]
    shown = [*sections, *money, *(section for finding in findings for section in finding.sections)]
    exhibits = [exhibit for section in shown for exhibit in section.exhibits]
    exhibits += [exhibit for finding in findings for exhibit in finding.of_passed]
    return {
        "findings": findings,
        "all_results": _all_results(analyses) if analyses else None,
        "money": money,
        "sections": sections,
        "explained": _said_more_than_once(exhibits),
    }


def _finding(view: AnalysisView, place: int, first_said: dict[str, int]) -> Finding:
    analysis = view.analysis
    warnings = [(capitalised(translated(check.name)), check_in_words(check)) for check in view.alerts]
    if analysis.caveat and not analysis.withheld:
        warnings.insert(0, (say("Assumptions"), analysis.caveat))
    doubts = []
    for name, text in warnings:
        first = first_said.setdefault(text, place)
        doubts.append(Doubt(text) if first == place else Doubt(name, first))
    results: list[Exhibit] = [] if analysis.withheld else [view.table()]
    results += [
        Text(text=text) for text in (view.benchmark, view.cuts, view.bounds) if text and text not in view.disclosures
    ]
    noted = [check for check in analysis.checks if check.status != "ok"]
    checks: list[Exhibit] = []
    for check in noted:
        checks += [Text(text=check_in_words(check))] if check.passed else []
        checks += exhibits_of(check.result, view.outcome)
    sections = [Section(exhibits=results), *view.sections()]
    if checks:
        sections.append(Section(title=say("Checks"), exhibits=checks))
    passed = [check for check in analysis.checks if check.status == "ok"]
    of_passed = [exhibit for check in passed for exhibit in exhibits_of(check.result, view.outcome)]
    return Finding(view, doubts, sections, passed, of_passed)


def _of_money(option: MoneyView) -> Section:
    cuts = [Text(text=option.cuts)] if option.cuts else []
    return Section(title=option.arm or "", exhibits=[*map(money_table, option.bases), *cuts, *option.doubts])


def _all_results(analyses: Sequence[AnalysisView]) -> Table:
    priors = list(dict.fromkeys(update.prior for view in analyses for update in view.analysis.updates))
    has_q = any(view.analysis.q_value is not None for view in analyses)
    rows = []
    for view in analyses:
        analysis = view.analysis
        tests = [analysis.p_value, analysis.q_value] if has_q else [analysis.p_value]
        cells = [view.point_and_interval(analysis.frequentist), *("–" if p is None else bare_p(p) for p in tests)]
        cells.append("–" if analysis.threshold is None else number(view.scale * analysis.threshold))
        cells += [_chances(view, prior) for prior in priors]
        rows.append([with_aside(view.label, view.units), *(["–"] * len(cells) if analysis.withheld else cells)])
    columns = ["", say("Effect (95% interval)"), *(["p", "q"] if has_q else ["p"]), say("Threshold")]
    caption = [say("Under each prior is the chance of clearing the threshold or, with none, of any benefit.")]
    if any(view.informed for view in analyses):
        caption.append(say("An arrow goes from before the data to after."))
    return Table(
        title=say("All results"), columns=[*columns, *map(prior_label, priors)], rows=rows, caption=together(caption)
    )


def _chances(view: AnalysisView, prior: str) -> str:
    update = next((update for update in view.analysis.updates if update.prior == prior), None)
    if update is None:
        return "–"
    after = view.chance(update.after)
    if update.robust:
        after = together([after, say("(robust: {chance})", chance=view.chance(update.robust))])
    return laid_out("{before} → {after}", before=view.chance(update.before), after=after) if update.before else after


def _said_more_than_once(exhibits: Iterable[Exhibit]) -> dict[str, str]:
    """Long captions that recur, each with the title of an exhibit that has it."""
    captioned = [
        exhibit for exhibit in exhibits if not isinstance(exhibit, Text) and len(exhibit.caption) > EXPLANATION
    ]
    uses = Counter(exhibit.caption for exhibit in captioned)
    return {exhibit.caption: exhibit.title for exhibit in captioned if uses[exhibit.caption] > 1}
