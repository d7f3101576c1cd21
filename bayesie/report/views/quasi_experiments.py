"""The figure of each design that compares across time, an instrument or a cutoff."""

import numpy as np

from bayesie.designs.did.estimator import EventStudy
from bayesie.designs.interrupted_series import SeriesPath
from bayesie.designs.iv.estimator import InstrumentTest
from bayesie.designs.rd.bins import CutoffBins
from bayesie.effect.messages import say
from bayesie.effect.units import Outcome
from bayesie.effect.wording import number
from bayesie.report.exhibits import Chart, Mark, Section, series
from bayesie.report.labels import effect_axis, level_axis
from bayesie.report.views.marks import GREY, scaled, whiskers
from bayesie.report.views.registry import untitled, view


@view.register
def _event_study(result: EventStudy, outcome: Outcome) -> list[Section]:
    before = [lag for lag in result.effects if lag < 0]
    after = [lag for lag in result.effects if lag >= 0]
    layers = [series([-1], [0], say("Reference"), style="points", colour=GREY)]
    for colour, (label, lags) in enumerate(((say("Before"), before), (say("After"), after))):
        if lags:
            layers.append(whiskers(lags, [result.effects[lag] for lag in lags], outcome.reader_scale, label, colour))
    chart = Chart(
        title=say("Event study"),
        caption=say("95% intervals. Estimates before adoption should be near zero."),
        x_label=say("Periods since adoption"),
        y_label=effect_axis(outcome.reader_units),
        series=layers,
        marks=[Mark(at=0, axis="y")],
    )
    return untitled(chart)


@view.register
def _series(result: SeriesPath, outcome: Outcome) -> list[Section]:
    scale = outcome.reader_scale
    times = np.array(result.times)
    treated = times >= result.start
    without = scaled(result.without, scale)[treated]
    chart = Chart(
        title=say("The series"),
        caption=say("Each point is the mean of three or more periods in a row.") if result.averaged else "",
        x_label=result.time,
        y_label=level_axis(outcome),
        series=[
            series(times, scaled(result.observed, scale), say("Observed"), style="points", colour=GREY),
            series(times, scaled(result.fitted, scale), say("Fitted"), colour=0),
            series(
                times[treated],
                without,
                say("Without the programme"),
                style="dashed" if len(without) > 1 else "points",
                colour=1,
            ),
        ],
        marks=[Mark(at=result.start, label=say("Start"))],
    )
    return untitled(chart)


@view.register
def _instrument(result: InstrumentTest, outcome: Outcome) -> list[Section]:
    effects = scaled(result.effects, outcome.reader_scale)
    chart = Chart(
        title=say("Which effects the instrument rules out"),
        caption=say(
            "Effects with a p-value above 0.05 form the 95% set. Where the curves part, trust Anderson-Rubin's."
        ),
        x_label=effect_axis(outcome.reader_units),
        y_label=say("p-value"),
        series=[
            series(effects, result.anderson_rubin, "Anderson-Rubin"),
            series(effects, result.normal, say("Normal approximation"), style="dashed", colour=GREY),
        ],
        marks=[Mark(at=0.05, axis="y", label=number(0.05))],
    )
    return untitled(chart)


@view.register
def _cutoff(result: CutoffBins, outcome: Outcome) -> list[Section]:
    scale = outcome.reader_scale
    layers = [series(result.centres, scaled(result.means, scale), say("Bin means"), style="points", colour=GREY)]
    layers += [series(x, scaled(y, scale), say("Local fit"), colour=0) for x, y in result.lines]
    chart = Chart(
        title=say("The outcome around the cutoff"),
        caption=say("The lines are fitted within the bandwidth, before bias correction and without covariates."),
        x_label=result.running,
        y_label=level_axis(outcome),
        series=layers,
        marks=[Mark(at=result.cutoff, label=say("Cutoff"))],
    )
    return untitled(chart)
