"""Priors, likelihoods and posteriors as curves."""

from collections.abc import Sequence

import numpy as np

from bayesie.effect.messages import say, term
from bayesie.effect.priors import FLAT, Prior
from bayesie.effect.units import Outcome, units_in_words
from bayesie.evaluation.entries import Analysis, Update
from bayesie.evaluation.grids import LikelihoodGrid
from bayesie.report.exhibits import Chart, Mark, Panels, Section, series
from bayesie.report.labels import effect_axis, in_units, prior_label
from bayesie.report.views.marks import GREY, zero_and_threshold

BELIEFS = term("Beliefs and data")
OTHERS = term("Would others agree?")


def curve_sections(analysis: Analysis) -> list[Section]:
    updates = [update for update in analysis.updates if update.posterior_curve]
    if analysis.likelihood is None or not updates:
        return []
    return [
        Section(
            title=say(BELIEFS), exhibits=[densities(analysis.outcome, analysis.likelihood, updates, analysis.threshold)]
        ),
        Section(title=say(OTHERS), exhibits=[_acceptability(analysis.outcome, updates, analysis.threshold)]),
    ]


def densities(
    outcome: Outcome, likelihood: LikelihoodGrid, updates: Sequence[Update], threshold: float | None
) -> Panels:
    """A panel for each proper prior or, with none, for the data alone."""
    scale = outcome.reader_scale
    informed = [update for update in updates if update.prior_curve]
    flat = next((update.posterior_curve for update in updates if not update.prior_curve), None)
    ends = [*likelihood.bulk, threshold or 0.0]
    for update in informed:
        assert update.prior_curve and update.posterior_curve
        ends += [*update.prior_curve.prior().interval(0.98), *update.posterior_curve.interval(0.99)]
    charts = []
    for colour, update in enumerate(informed or updates):
        assert update.posterior_curve
        near = [x for x in update.posterior_curve.effects if min(ends) < x < max(ends)]
        x = np.union1d(np.linspace(min(ends), max(ends), 160), near)
        data = likelihood.at(x) / (likelihood.area if flat else np.trapezoid(likelihood.at(x), x))
        layers = [series(x * scale, data / scale, say("Likelihood (data alone)"), colour=GREY)]
        top = None
        if update.prior_curve:
            prior = update.prior_curve.prior()
            posterior = np.interp(x, update.posterior_curve.effects, update.posterior_curve.density, left=0, right=0)
            layers.append(series(x * scale, prior.pdf(x) / scale, say("Prior"), style="dashed", colour=colour))
            layers.append(series(x * scale, posterior / scale, say("Posterior"), colour=colour))
            if _has_a_spike(prior):  # which would flatten the rest
                top = 1.5 * max(data.max(), 0.4 / update.after.sd) / scale
        charts.append(
            Chart(
                title=prior_label(update.prior),
                x_label=effect_axis(outcome.reader_units),
                y_label=say("Density"),
                series=layers,
                marks=zero_and_threshold(threshold, scale),
                y_max=top,
                y_ticks=False,
            )
        )
    return Panels(title=say("Prior, likelihood and posterior"), charts=charts)


def _has_a_spike(prior: Prior) -> bool:
    return bool(prior.parts.scale.min() < prior.sd() / 100)


def prior_chart(prior: Prior) -> Chart:
    x = np.union1d(np.linspace(*prior.interval(0.995), 240), prior.quantile(np.linspace(0.02, 0.98, 49)))
    return Chart(
        title=say("The prior"),
        x_label=effect_axis(units_in_words(prior.units)),
        y_label=say("Density"),
        series=[series(x, prior.pdf(x), prior_label(prior.group) if prior.group else "")],
        marks=[Mark(at=0)],
        y_max=1.2 / prior.sd() if _has_a_spike(prior) else None,
        y_ticks=False,
    )


def _acceptability(outcome: Outcome, updates: Sequence[Update], threshold: float | None) -> Chart:
    scale = outcome.reader_scale
    curves = {update.prior: update.posterior_curve for update in updates if update.posterior_curve}
    ends = [end for curve in curves.values() for end in curve.interval(0.99)] + [0.0, threshold or 0.0]
    x = np.linspace(min(ends), max(ends), 120)
    colours = {name: colour for colour, name in enumerate(name for name in curves if name != FLAT)}
    layers = []
    for name, curve in curves.items():
        below = np.interp(x, curve.effects, curve.cdf, left=0, right=1)
        clears = 1 - below if outcome.better == "higher" else below
        layers.append(series(x * scale, 100 * clears, prior_label(name), colour=colours.get(name, GREY)))
    return Chart(
        title=say("Chance of clearing other thresholds"),
        caption=say(
            "The acceptability curve: choose your own threshold, and read off the chance that the effect clears it."
        ),
        x_label=in_units(say("Threshold"), outcome.reader_units),
        y_label=say("Chance (%)"),
        series=layers,
        marks=zero_and_threshold(threshold, scale),
    )
