"""What a rule or a risk score would have achieved."""

from collections.abc import Iterator

import numpy as np

from bayesie.designs.observables.policy import PolicyCurve
from bayesie.effect.likelihood import critical
from bayesie.effect.messages import say, together
from bayesie.effect.units import Outcome
from bayesie.effect.wording import between, number, percent
from bayesie.report.exhibits import Chart, Exhibit, Mark, Section, Text, series
from bayesie.report.labels import level_axis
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
    title = say("Treating by {score}", score=result.score)
    return [Section(title=title, exhibits=exhibits + check_exhibits(result.checks, outcome))]


def _sentences(policy: PolicyCurve, outcome: Outcome) -> Iterator[str]:
    def level(value: float) -> str:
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
        outcome=level(policy.actual_outcome),
    )
    if rule := policy.rule:
        yield say(
            "The rule treats {share:.0%}, for an expected {outcome} ({range} under {confounding}).",
            share=rule.share,
            outcome=level(rule.outcome),
            range=between(level(rule.lower), level(rule.upper)),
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
