"""Forecasts against results, and how far a hopeful prior would have to shrink to change its verdict."""

from collections.abc import Mapping

from bayesie.effect.messages import say, together
from bayesie.effect.summary import Summary
from bayesie.effect.units import Outcome
from bayesie.effect.wording import between, number, percent, quoted, whole, with_aside
from bayesie.evaluation.entries import Cut
from bayesie.evaluation.optimism import ForecastScores
from bayesie.report.exhibits import Section, Table, Text
from bayesie.report.labels import prior_label
from bayesie.report.views.registry import view


@view.register
def _(result: ForecastScores, outcome: Outcome) -> list[Section]:
    rows = [
        [
            prior_label(group.prior),
            whole(group.forecasts),
            whole(group.too_hopeful),
            whole(group.within_90),
            _as_a_share(group.results_over_forecasts),
            number(group.error_against_no_effect, 0.5),
        ]
        for group in result.groups
    ]
    table = Table(
        title=say("Each group's forecasts, over all the outcomes"),
        columns=[
            say("Prior"),
            say("Forecasts"),
            say("Too hopeful"),
            say("Result within its 90% range"),
            say("Results, as a share of forecasts"),
            say("Error, against forecasting no effect"),
        ],
        rows=rows,
        caption=say(
            "A forecast is a prior's mean, and counts by the precision of its result. The range allows for the study's "
            "own noise. An error above 1 is worse than forecasting no effect."
        ),
    )
    alerts = [
        Text(
            text=say("The results fell clearly short of what '{group}' forecast.", group=prior_label(group.prior)),
            alert=True,
        )
        for group in result.groups
        if (share := group.results_over_forecasts) and share.upper < 1 and 2 * group.too_hopeful > group.forecasts
    ]
    return [Section(title=say("Forecasts against results"), exhibits=[table, *alerts])]


def _as_a_share(slope: Summary | None) -> str:
    if slope is None:
        return "–"
    return with_aside(percent(slope.estimate), between(percent(slope.lower), percent(slope.upper)))


def cuts_in_words(by_prior: Mapping[str, Cut | None]) -> str:
    sentences = []
    steady = []
    for prior, cut in by_prior.items():
        if cut and cut.share is None:
            steady.append(prior_label(prior))
        elif cut:
            sentences.append(
                say(
                    "The verdict under '{group}' would change if the effect that it expects were cut by {share:.0%}.",
                    group=prior_label(prior),
                    share=cut.share,
                )
            )
    if steady:
        sentences.append(
            say(
                "The verdict under {groups} would be the same if the effect expected were cut to zero.",
                groups=quoted(steady),
            )
        )
    return together(sentences)
