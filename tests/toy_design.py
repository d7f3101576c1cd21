"""A design that bayesie does not have, in one module: each person's change from before to after."""

import math

import numpy as np

from bayesie.data.sample import select
from bayesie.designs.shared.assumptions import Untestable
from bayesie.effect.evidence import Evidence
from bayesie.effect.messages import say
from bayesie.effect.stored import Numbers, Result
from bayesie.effect.units import Estimand, Outcome
from bayesie.report.exhibits import Chart, Section, series
from bayesie.report.labels import effect_axis
from bayesie.report.views.registry import untitled, view


class Changes(Result):
    deciles: Numbers


@view.register
def _(result: Changes, outcome: Outcome) -> list[Section]:
    chart = Chart(
        title=say("Effects across the distribution"),
        x_label=say("Percentile of the outcome"),
        y_label=effect_axis(outcome.reader_units),
        series=[series(range(10, 100, 10), result.deciles)],
    )
    return untitled(chart)


def before_and_after(data, outcome, before):
    sample = select(data, outcome=outcome, treatment=None, extra=[before])
    changes = sample.y - sample.extra[before]
    estimate = changes.mean()
    return Evidence(
        estimate=estimate,
        se=changes.std(ddof=1) / math.sqrt(sample.n),
        df=sample.n - 1,
        n=sample.n,
        outcome=sample.outcome,
        estimand=Estimand.ATT,
        design="before_and_after",
        method=say("OLS"),
        checks=(sample.rows.check(),),
        results=(Changes(deciles=np.quantile(changes, np.arange(1, 10) / 10)),),
        assumption=Untestable(
            say("that the earlier trend would have continued, and nothing else changed then"), estimate, sample.outcome
        ),
    )
