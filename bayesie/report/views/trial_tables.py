"""Table 1, the flow of rows, and families of outcomes."""

from bayesie.designs.trials.family import FamilyTests
from bayesie.designs.trials.flow import RowFlow
from bayesie.designs.trials.table_one import BaselineTable, BaselineVariable
from bayesie.effect.messages import say, together
from bayesie.effect.units import Outcome
from bayesie.effect.wording import bare_p, number, percent, quoted, whole, with_aside
from bayesie.report.exhibits import Exhibit, Section, Table, Text
from bayesie.report.labels import arm_label, capitalised, outcome_label
from bayesie.report.views.registry import view

FINE = 0.1  # the spread to which differences in SDs are rounded


@view.register
def _table_one(result: BaselineTable, outcome: Outcome) -> list[Section]:
    control, *treated = map(capitalised, map(arm_label, result.arms))
    headings = ["", control]
    for arm in treated:
        headings += [arm, say("Normalised difference"), "p"]
    rows = [[variable.label, *_cells(variable, result.rows)] for variable in result.variables]
    rows.append([say("Rows"), *_counts(result.rows)])
    if result.clusters:
        rows.append([say("Clusters"), *_counts(result.clusters)])
    joint = [cell for p in result.joint_p for cell in ("", "", "–" if p is None else bare_p(p))]
    rows.append([say("Joint test"), "", *joint])
    table = Table(
        title=say("Table 1. Balance at baseline"), columns=headings, rows=rows, caption=balance_caption(result)
    )
    exhibits: list[Exhibit] = [table]
    if any(p is not None and p < 0.05 / len(treated) for p in result.joint_p):
        text = say("The arms differ by more than chance would usually give. Check how they were assigned and recorded.")
        exhibits.append(Text(text=text, alert=True))
    return [Section(title=say("The arms at baseline"), exhibits=exhibits)]


def balance_caption(result: BaselineTable) -> str:
    caption = [
        say(
            "Unweighted means, with SDs in brackets, over all who were randomised, and their number where some are "
            "blank. A normalised difference is the gap from the control, in SDs. Each p is within strata and by "
            "cluster, and the joint test draws the assignment again as it was made."
        )
    ]
    if result.left_out:
        caption.append(say("Left out, as they have too many categories: {columns}.", columns=quoted(result.left_out)))
    return together(caption)


def _counts(by_arm: list[int]) -> list[str]:
    return [whole(by_arm[0]), *(cell for count in by_arm[1:] for cell in (whole(count), "", ""))]


def _cells(variable: BaselineVariable, rows: list[int]) -> list[str]:
    spread = max(arm.sd or 0 for arm in variable.arms) / 2 or 1.0
    cells = []
    for place, arm in enumerate(variable.arms):
        mean = "–" if arm.mean is None else with_aside(number(arm.mean, spread), number(arm.sd or 0, spread))
        cells.append(mean if arm.n == rows[place] else f"{mean}, n = {whole(arm.n)}")
        if place:
            cells += ["–" if arm.gap is None else number(arm.gap, FINE), "–" if arm.p is None else bare_p(arm.p)]
    return cells


@view.register
def _flow(result: RowFlow, outcome: Outcome) -> list[Section]:
    rows = [
        [
            outcome_label(line.outcome),
            whole(line.rows),
            "; ".join(say("{rows:,} with {reason}", rows=lost, reason=reason) for reason, lost in line.dropped) or "–",
            whole(sum(count for _, count in line.by_arm)),
            "; ".join(f"{arm_label(arm)}: {whole(count)}" for arm, count in line.by_arm),
        ]
        for line in result.analyses
    ]
    table = Table(
        title=say("Rows in each analysis"),
        columns=["", say("Rows"), say("Left out"), say("Analysed"), say("By arm")],
        rows=rows,
        caption=say("A row is counted under the first reason that applies."),
    )
    history = [Text(text=together(result.history))] if result.history else []
    return [Section(title=say("From the data to each analysis"), exhibits=[*history, table])]


@view.register
def _family(result: FamilyTests, outcome: Outcome) -> list[Section]:
    headings = ["", say("Effect (95% interval)"), "p", say("Sharpened q")]
    rows = [
        [
            outcome_label(test.outcome, test.arm),
            test.outcome.with_units(test.effect.in_words(test.outcome)),
            bare_p(test.p_value),
            bare_p(test.q_value),
        ]
        for test in result.tests
    ]
    caption = [
        say(
            "A q-value is the share of false discoveries to expect if that result, and all stronger in its "
            "round, count."
        )
    ]
    if result.index == "mean":
        caption.append(say("The index is the mean of the z-scores that each row has."))
    if result.index == "inverse_covariance":
        caption.append(say("The index weights the z-scores by the inverse of their covariance, but never below zero."))
        headings.append(say("Weight"))
        for row, test in zip(rows, result.tests, strict=True):
            row.append("–" if test.weight is None else percent(test.weight))
    turned = dict.fromkeys(test.outcome.title for test in result.tests if test.outcome.better == "lower")
    if turned and result.index != "none":
        caption.append(say("In it, a fall counts as a gain for: {outcomes}.", outcomes=together(turned, "; ")))
    table = Table(
        title=say("Tests that allow for their number"), columns=headings, rows=rows, caption=together(caption)
    )
    return [Section(title=say("The family “{name}”", name=result.name), exhibits=[table])]
