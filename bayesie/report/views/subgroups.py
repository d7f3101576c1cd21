"""Subgroups' effects, on their own and partially pooled."""

from bayesie.effect.messages import say, together
from bayesie.effect.units import Outcome
from bayesie.effect.wording import bare_p, chance, percent, whole
from bayesie.inference.subgroup_summary import SubgroupEffects
from bayesie.report.exhibits import Exhibit, Intervals, Section, Table, Text
from bayesie.report.labels import effect_axis
from bayesie.report.views.marks import GREY, interval, zero_and_threshold
from bayesie.report.views.registry import check_exhibits, view

AT_EACH_END = 10  # subgroups that are drawn, if there are many


@view.register
def _(result: SubgroupEffects, outcome: Outcome) -> list[Section]:
    summary = say(
        "The size-weighted effect is {overall}. True effects differ with an SD of {spread}, so in a new site or group "
        "expect {new_site}.",
        overall=result.overall.in_words(outcome),
        spread=result.between_sd.in_words(outcome),
        new_site=result.new_site.in_words(outcome),
    )
    exhibits: list[Exhibit] = [
        Text(text=summary),
        _figure(result, outcome),
        _table(result, outcome),
        _differences(result, outcome),
        *check_exhibits(result.checks, outcome),
    ]
    return [Section(title=say("By {column}, on the data alone", column=result.by), exhibits=exhibits)]


def _figure(effects: SubgroupEffects, outcome: Outcome) -> Intervals:
    scale = outcome.reader_scale
    drawn = sorted(effects.subgroups, key=lambda subgroup: -subgroup.pooled.estimate)
    caption = [say("Solid lines are partially pooled; dashed ones use each subgroup alone.")]
    if len(drawn) > 2 * AT_EACH_END:
        drawn = drawn[:AT_EACH_END] + drawn[-AT_EACH_END:]
        caption.append(say("The {number} highest and {number} lowest are drawn.", number=AT_EACH_END))
    rows = [
        interval(say("Overall"), effects.overall, scale, 1),
        interval(say("A new site or group"), effects.new_site, scale, 1),
    ]
    for subgroup in drawn:
        rows.append(interval(subgroup.name, subgroup.pooled, scale))
        if subgroup.unpooled:
            rows.append(interval("", subgroup.unpooled, scale, GREY, hollow=True))
    return Intervals(
        title=say("Effects by {column}", column=effects.by),
        caption=together(caption),
        x_label=effect_axis(outcome.reader_units),
        rows=rows,
        marks=zero_and_threshold(effects.threshold, scale),
    )


def _table(effects: SubgroupEffects, outcome: Outcome) -> Table:
    rows = [
        [
            subgroup.name,
            whole(subgroup.n),
            subgroup.unpooled.in_words(outcome) if subgroup.unpooled else "–",
            "–" if subgroup.p_holm is None else bare_p(subgroup.p_holm),
            subgroup.pooled.in_words(outcome),
            percent(subgroup.pooling),
            chance(subgroup.pooled.prob_cost_effective or 0),
        ]
        for subgroup in effects.subgroups
    ]
    if effects.threshold is None:
        meaning = say("The chance is that of a benefit.")
    else:
        meaning = say("The chance is that of clearing the threshold.")
    return Table(
        title=together([effect_axis(outcome.reader_units), say("by {column}", column=effects.by)], ", "),
        columns=[
            "",
            say("Rows"),
            say("Unpooled"),
            "p (Holm)",
            say("Partially pooled"),
            say("Pooled by"),
            say("Chance"),
        ],
        rows=rows,
        caption=f"{meaning} {effects.diagnostics}.",
    )


def _differences(effects: SubgroupEffects, outcome: Outcome) -> Table:
    rows = [
        [
            say("{first} less {second}", first=difference.group, second=difference.less),
            difference.gap.in_words(outcome),
            chance(difference.gap.prob_benefit or 0),
        ]
        for difference in effects.differences
    ]
    headings = ["", say("Difference (95% interval)"), say("Chance it is positive")]
    return Table(title=say("Differences"), columns=headings, rows=rows)
