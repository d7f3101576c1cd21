"""The earlier studies that a prior was made from."""

import math

from bayesie.effect.likelihood import critical
from bayesie.effect.messages import say
from bayesie.effect.units import Outcome, units_in_words
from bayesie.inference.literature import EarlierStudies
from bayesie.report.exhibits import Interval, Intervals, Mark, Section
from bayesie.report.labels import effect_axis
from bayesie.report.views.curves import BELIEFS
from bayesie.report.views.marks import GREY, interval
from bayesie.report.views.registry import view

MOST_DRAWN = 60


@view.register
def _(result: EarlierStudies, outcome: Outcome) -> list[Section]:
    half = critical(math.inf)
    rows = [
        Interval(label=name, estimate=estimate, lower=estimate - half * se, upper=estimate + half * se, colour=GREY)
        for name, estimate, se in result.studies[-MOST_DRAWN:]
    ]
    rows.append(interval(say("Average of the studies"), result.pooled, 1))
    rows.append(interval(say("A new study (the prior)"), result.prior, 1, hollow=True))
    if result.without_trend:
        rows.append(interval(say("The same, without the trend in precision"), result.without_trend, 1, hollow=True))
    figure = Intervals(
        title=say("Earlier studies"),
        caption=say("95% intervals. The prior is for a new study, so it counts how much true effects differ."),
        x_label=effect_axis(units_in_words(result.units)),
        rows=rows,
        marks=[Mark(at=0)],
    )
    return [Section(title=say(BELIEFS), exhibits=[figure])]
