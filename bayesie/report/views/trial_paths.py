"""An effect across the outcome's quantiles, or over the years."""

from bayesie.designs.persistence import WavePath
from bayesie.designs.quantiles import QuantileCurve
from bayesie.effect.messages import say
from bayesie.effect.units import Outcome
from bayesie.report.exhibits import Chart, Mark, Section, Text, series
from bayesie.report.labels import effect_axis
from bayesie.report.views.marks import scaled, whiskers
from bayesie.report.views.registry import untitled, view


@view.register
def _quantiles(result: QuantileCurve, outcome: Outcome) -> list[Section]:
    chart = Chart(
        title=say("Effects across the distribution"),
        caption=say("95% intervals. These compare the arms' distributions; they are not effects on particular people."),
        x_label=say("Percentile of the outcome"),
        y_label=effect_axis(outcome.reader_units),
        series=[whiskers(scaled(result.quantiles, 100), result.effects, outcome.reader_scale)],
        marks=[Mark(at=0, axis="y")],
    )
    return [
        Section(title=say("Across the distribution"), exhibits=[chart, *(Text(text=note) for note in result.notes)])
    ]


@view.register
def _waves(result: WavePath, outcome: Outcome) -> list[Section]:
    points = whiskers(result.years, result.effects, result.outcome.reader_scale)
    chart = Chart(
        title=say("The path of the effect"),
        caption=say("95% intervals. Years between waves follow the line."),
        x_label=say("Years since the programme"),
        y_label=effect_axis(result.outcome.reader_units),
        series=[series(points.x, points.y, colour=0), points],
        marks=[Mark(at=0, axis="y")],
    )
    return untitled(chart)
