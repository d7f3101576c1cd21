"""Beans against their fitted curves, and what the respondents said. Nobody is named."""

import numpy as np

from bayesie.effect.messages import say, together
from bayesie.effect.units import Outcome, units_in_words
from bayesie.effect.wording import number, percent, span, whole, with_aside, with_interval
from bayesie.elicitation.summary import ElicitedBeliefs, FittedCurve, GroupBeans
from bayesie.report.exhibits import Chart, Exhibit, Interval, Intervals, Mark, Panels, Section, Table, series
from bayesie.report.labels import effect_axis, prior_label
from bayesie.report.views.curves import BELIEFS
from bayesie.report.views.marks import GREY
from bayesie.report.views.registry import view

MOST_DRAWN = 60  # respondents


@view.register
def _(result: ElicitedBeliefs, outcome: Outcome) -> list[Section]:
    elicitation: list[Exhibit] = [_respondents_table(result), *_respondents_figure(result), fits_table(result)]
    return [
        Section(title=say(BELIEFS), exhibits=[beans_figure(result)]),
        Section(title=say("Elicitation"), exhibits=elicitation),
    ]


def beans_figure(beliefs: ElicitedBeliefs) -> Panels:
    caption = [say("Each respondent counts equally. An open-ended bin is drawn as wide as its neighbour.")]
    caption += [
        say("{group}: {share:.0%} is on exactly {value:g}.", group=prior_label(beans.group), share=share, value=value)
        for beans in beliefs.groups
        for value, share in beans.points
    ]
    charts = [_chart(beans, colour) for colour, beans in enumerate(beliefs.groups)]
    return Panels(title=say("Beans against the fitted prior"), caption=together(caption), charts=charts)


def _chart(beans: GroupBeans, colour: int) -> Chart:
    bars = [series(beans.edges, beans.densities, say("Pooled beans"), style="bars", colour=colour)]
    for lower, upper, density in beans.open_bins:
        bars.append(series([lower, upper], [density], say("Open-ended bin"), style="bars", colour=GREY))
    prior = beans.curve.prior()
    ends = [*prior.interval(0.995), *(edge for layer in bars for edge in layer.x)]
    x = np.linspace(min(ends), max(ends), 240)
    tallest = max(height for layer in bars for height in layer.y)
    return Chart(
        title=with_aside(prior_label(beans.group), whole(len(beans.percentiles))),
        x_label=effect_axis(units_in_words(beans.units)),
        y_label=say("Density"),
        series=[*bars, series(x, prior.pdf(x), say("Fitted prior"), colour=colour)],
        marks=[Mark(at=0)],
        y_max=1.5 * tallest if beans.points and tallest else None,
        y_ticks=False,
    )


def fits_table(beliefs: ElicitedBeliefs) -> Table:
    rows = []
    for beans in beliefs.groups:
        chosen = with_aside(beans.fit.description, say("chosen") if beans.other_fits else None)
        rows.append([prior_label(beans.group), chosen, *_numbers(beans.fit, beans.units)])
        rows += [["", other.description, *_numbers(other, beans.units)] for other in beans.other_fits]
    return Table(
        title=say("Fitted priors"),
        columns=[say("Group"), say("Curve"), say("Mean"), say("SD"), say("95% interval"), say("Units"), say("CDF gap")],
        rows=rows,
        caption=say("The CDF gap is the largest difference between the curve's and the beans' cumulative shares."),
    )


def _numbers(fit: FittedCurve, units: str) -> list[str]:
    curve = fit.summary
    ends = span((curve.lower, curve.upper), curve.sd)
    return [
        number(curve.estimate, curve.sd),
        number(curve.sd, curve.sd),
        ends,
        units_in_words(units),
        number(fit.gap, 0.01),
    ]


def _respondents_table(beliefs: ElicitedBeliefs) -> Table:
    rows = []
    for beans in beliefs.groups:
        sd = beans.fit.summary.sd
        medians = np.array(beans.percentiles)[:, 1]
        thresholds = say("not given")
        if beans.thresholds:
            thresholds = with_interval(np.median(beans.thresholds), (min(beans.thresholds), max(beans.thresholds)), sd)
        rows.append(
            [
                prior_label(beans.group),
                whole(len(medians)),
                span((medians.min(), medians.max()), sd),
                percent(min(medians.var() / sd**2, 1)) if len(medians) > 1 else "–",
                percent(beans.open_mass),
                thresholds,
                units_in_words(beans.units),
            ]
        )
    return Table(
        title=say("Respondents"),
        columns=[
            say("Group"),
            say("Respondents"),
            say("Their medians"),
            say("Disagreement"),
            say("In open bins"),
            say("Scale-up threshold"),
            say("Units"),
        ],
        rows=rows,
        caption=say(
            "Disagreement is the variance of respondents' medians as a share of the pooled prior's. Thresholds are the "
            "median and range, as typed."
        ),
    )


def _respondents_figure(beliefs: ElicitedBeliefs) -> list[Intervals]:
    """Drawn only if they are few, and share their units."""
    units = {beans.units for beans in beliefs.groups}
    if len(units) > 1 or sum(len(beans.percentiles) for beans in beliefs.groups) > MOST_DRAWN:
        return []
    rows = [
        Interval(label=f"{prior_label(beans.group)}: {place}", estimate=median, lower=low, upper=high, colour=colour)
        for colour, beans in enumerate(beliefs.groups)
        for place, (low, median, high) in enumerate(beans.percentiles, 1)
    ]
    figure = Intervals(
        title=say("Each respondent"),
        caption=say("Each respondent's median and central 80%, by number."),
        x_label=effect_axis(units_in_words(units.pop())),
        rows=rows,
        marks=[Mark(at=0)],
    )
    return [figure]
