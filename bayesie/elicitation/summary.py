"""Beans, their fitted curves and what the respondents said, as the numbers that a record keeps. Nobody is named."""

from collections.abc import Mapping

import numpy as np

from bayesie.effect.messages import Words
from bayesie.effect.priors import Components
from bayesie.effect.stored import Numbers, Result, Stored
from bayesie.effect.summary import Summary
from bayesie.elicitation.elicited import ElicitedPrior
from bayesie.elicitation.fitting import FAMILIES
from bayesie.elicitation.histogram import Answer


class FittedCurve(Stored):
    description: Words
    summary: Summary
    gap: float

    @classmethod
    def of(cls, prior: ElicitedPrior) -> "FittedCurve":
        return cls(description=prior.description, summary=Summary.of(prior), gap=prior.gap)


class GroupBeans(Stored):
    """All is in the grid's `units`. An open bin is given by edges as far apart as its neighbour's, and a density."""

    group: str
    units: str
    edges: Numbers
    densities: Numbers
    open_bins: list[tuple[float, float, float]]
    points: list[tuple[float, float]]  # such as exactly zero, and the share on it
    open_mass: float
    curve: Components
    fit: FittedCurve
    other_fits: list[FittedCurve] = []
    percentiles: list[Numbers]  # each respondent's 10th, 50th and 90th
    thresholds: Numbers


class ElicitedBeliefs(Result):
    groups: list[GroupBeans]


def summarise_beans(groups: Mapping[str, ElicitedPrior], every_family: bool = False) -> ElicitedBeliefs:
    return ElicitedBeliefs(groups=[_group(name, prior, every_family) for name, prior in groups.items()])


def _group(name: str, prior: ElicitedPrior, every_family: bool) -> GroupBeans:
    histogram = prior.histogram
    open_bins = [
        (centre - width / 2, centre + width / 2, mass / width)
        for centre, width, mass in zip(*histogram.cells, strict=True)
        if width > 0 and not histogram.edges[0] <= centre <= histogram.edges[-1]
    ]
    other_families = [family for family in FAMILIES if every_family and family != prior.family]
    return GroupBeans(
        group=name,
        units=prior.units,
        edges=histogram.edges,
        densities=histogram.mass / np.diff(histogram.edges),
        open_bins=open_bins,
        points=list(histogram.points.items()),
        open_mass=histogram.open_mass,
        curve=Components.of(prior),
        fit=FittedCurve.of(prior),
        other_fits=[FittedCurve.of(prior.refit(family)) for family in other_families],
        percentiles=[_quantiles(answer) for answer in prior.answers],
        thresholds=prior.thresholds,
    )


def _quantiles(answer: Answer) -> list[float]:
    """The 10th, 50th and 90th percentiles of one answer, with open bins as wide as their neighbours."""
    lower, upper = np.array(answer.lower), np.array(answer.upper)
    widths = (upper - lower)[np.isfinite(upper - lower)]
    lower[np.isinf(lower)] = upper[0] - (widths[0] if len(widths) else 0)
    upper[np.isinf(upper)] = lower[-1] + (widths[-1] if len(widths) else 0)
    shares = np.array(answer.beans) / sum(answer.beans)
    after = np.cumsum(shares)
    full = shares > 0
    knots = np.column_stack([after - shares, after])[full].ravel()
    return [float(x) for x in np.interp([0.1, 0.5, 0.9], knots, np.column_stack([lower, upper])[full].ravel())]
