"""What a rule or a risk score would have achieved."""

from collections.abc import Iterator

import numpy as np

from bayesie.designs.observables.by_group import ByGroup
from bayesie.designs.observables.policy import PolicyCurve
from bayesie.effect.likelihood import critical
from bayesie.effect.messages import say, together
from bayesie.effect.summary import Summary
from bayesie.effect.units import Outcome
from bayesie.effect.wording import between, number, percent, with_aside
from bayesie.report.exhibits import Chart, Exhibit, Mark, Section, Table, Text, series
from bayesie.report.labels import level, level_axis
from bayesie.report.views.registry import check_exhibits, view


@view.register
def _(result: PolicyCurve, outcome: Outcome) -> list[Section]:
    scale = outcome.reader_scale
    expected = series(
        [100 * point.share for point in result.curve],
        [scale * point.outcome for point in result.curve],
        say("Highest score first"),
        lower=[scale * point.lower for point in result.curve],
        upper=[scale * point.upper for point in result.curve],
    )
    actual = series([100 * result.actual_share], [scale * result.actual_outcome], say("What was done"), style="points")
    chart = Chart(
        title=say("Expected outcome by share treated"),
        caption=say("The band shows {confounding}. It does not show sampling error.", confounding=result.band),
        x_label=say("Share treated (%)"),
        y_label=level_axis(outcome),
        series=[expected, actual],
        marks=[Mark(at=scale * result.actual_outcome, axis="y")],
    )
    exhibits: list[Exhibit] = [Text(text=together(_sentences(result, outcome))), chart]
    if result.by_group:
        exhibits += _by_group(result.by_group, outcome)
    title = say("Treating by {score}", score=result.score)
    return [Section(title=title, exhibits=exhibits + check_exhibits(result.checks, outcome))]


def _by_group(result: ByGroup, outcome: Outcome) -> list[Exhibit]:
    def mean(summary: Summary) -> str:
        estimate, lower, upper = (
            level(x, summary.sd, outcome) for x in (summary.estimate, summary.lower, summary.upper)
        )
        return with_aside(estimate, between(lower, upper))

    rows = [
        [together([rule.rule, group.group], ". "), percent(group.share), mean(group.outcome)]
        for rule in result.rules
        for group in rule.groups
    ]
    table = Table(
        title=say("Rules by “{column}”", column=result.column),
        columns=["", say("Share treated"), say("Mean outcome")],
        rows=rows,
        caption=say(
            "The three rules treat as many people, highest score first. The 95% intervals show sampling error, and "
            "not confounding."
        ),
    )
    sentences = [
        say(
            "{rule}: against the best cutoff for each group, the mean outcome is worse by {cost}.",
            rule=rule,
            cost=outcome.with_units(cost.in_words(outcome)),
        )
        for rule, cost in result.costs.items()
    ]
    if result.too_small:
        sentences.append(say("Too small for a figure of their own: {groups}.", groups=together(result.too_small, "; ")))
    return [table, Text(text=together(sentences))]


def _sentences(policy: PolicyCurve, outcome: Outcome) -> Iterator[str]:
    def as_mean(value: float) -> str:
        return percent(value, 1) if outcome.share else number(value)

    def sampling_error(se: float) -> str:
        margin = critical(policy.df) * se * outcome.reader_scale
        return say(
            "Sampling error adds ±{margin} (95%) to that outcome's gap from the actual one.",
            margin=outcome.with_units(number(margin, margin)),
        )

    yield say(
        "In fact {share:.0%} were treated, and the mean outcome was {outcome}.",
        share=policy.actual_share,
        outcome=as_mean(policy.actual_outcome),
    )
    if rule := policy.rule:
        yield say(
            "The rule treats {share:.0%}, for an expected {outcome} ({range} under {confounding}).",
            share=rule.share,
            outcome=as_mean(rule.outcome),
            range=between(as_mean(rule.lower), as_mean(rule.upper)),
            confounding=policy.band,
        )
        yield sampling_error(rule.se)
        return
    share = policy.same_outcome_share
    if share is None:
        yield say("Ranking by the score does not reach that outcome at any share.")
        return
    fewer = 1 - share / policy.actual_share
    change = say("{share:.0%} fewer", share=fewer) if fewer > 0 else say("{share:.0%} more", share=-fewer)
    yield say("Ranking by the score reaches it by treating {share:.0%}, which is {change}.", share=share, change=change)
    if policy.cautious_share is None:
        yield say("Under {confounding}, no share might reach it.", confounding=policy.band)
    else:
        yield say(
            "Under {confounding}, it could take {share:.0%}.", confounding=policy.band, share=policy.cautious_share
        )
    shares = [point.share for point in policy.curve]
    yield sampling_error(float(np.interp(share, shares, [point.se for point in policy.curve])))
