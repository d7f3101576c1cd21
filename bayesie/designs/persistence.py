"""The path of an effect over several waves, and its discounted sum."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from bayesie.designs.shared.combination import weighted_sum
from bayesie.designs.shared.confounding import assumption
from bayesie.effect.evidence import Evidence
from bayesie.effect.exhibits import Chart, Mark, series
from bayesie.effect.limits import MAX_YEARS, share
from bayesie.effect.units import Outcome
from bayesie.errors import InputError


def persistence(waves: Mapping[float, Evidence], *, discount: float = 0.0) -> Evidence:
    """The discounted sum of an effect measured at several times, given as {year: evidence}.

    It sums every year from the first wave to the last, on straight lines between waves, and discounts to year 0.
    Nothing is assumed beyond the last wave. The waves' errors keep their correlation. Give the result to `decide`
    with `years` left at 1.
    """
    years = sorted(waves)
    if len(years) < 2 or not all(0 <= year <= MAX_YEARS and year == int(year) for year in years):
        raise InputError(f"Give two or more waves, keyed by whole years since the programme, from 0 to {MAX_YEARS}.")
    evidences = [waves[year] for year in years]
    first = evidences[0].outcome
    if len({e.units for e in evidences}) > 1 or first.units in ("log", "asinh"):
        raise InputError(
            "The waves must be in the same units, and in levels: effects in logs cannot be summed over time."
        )
    if not all(evidence.likelihood.regular for evidence in evidences):
        raise InputError(
            "A sum over waves uses each one's estimate and standard error. Remove any direct_effect or model."
        )
    rate = share("discount", discount, 0.5)
    every = np.arange(years[0], years[-1] + 1)
    weights = [float(np.interp(every, years, one) @ (1 + rate) ** -every) for one in np.eye(len(years))]
    total = weighted_sum(evidences, weights)
    rows = [evidence.row("") for evidence in evidences]
    heights, lower, upper = ([getattr(row, end) for row in rows] for end in ("estimate", "lower", "upper"))
    figure = Chart(
        title="The path of the effect",
        caption="95% intervals. Years between waves follow the line.",
        x_label="Years since the programme",
        y_label=first.axis_label,
        series=[
            series(years, heights, colour=0),
            series(years, heights, style="points", lower=lower, upper=upper, colour=0),
        ],
        marks=[Mark(at=0, axis="y")],
    )
    outcome = Outcome(
        name=f"discounted sum of {first}",
        units="years a person" if first.share else first.units,
        zero_or_hundred=first.zero_or_hundred,
        capped=next((evidence.outcome.capped for evidence in evidences if evidence.outcome.capped), None),
    )
    predicted = any(evidence.caveat for evidence in evidences)
    return replace(
        total,
        outcome=outcome,
        method=f"Sum over years {years[0]:g} to {years[-1]:g}, discounted at {100 * rate:g}%, from {len(years)} "
        "correlated waves",
        exhibits=(figure,),
        checks=tuple(check for evidence in evidences for check in evidence.checks if not check.passed),
        details={"weights": dict(zip(years, weights, strict=True))},
        caveat=assumption("all that each wave's estimate assumes, such as no direct effect", total.estimate, outcome)
        if predicted
        else None,
        uncapped=_uncapped(waves, discount),
        withheld=next((evidence.withheld for evidence in evidences if evidence.withheld), None),
    )


def _uncapped(waves: Mapping[float, Evidence], discount: float) -> Evidence | None:
    if not any(evidence.uncapped for evidence in waves.values()):
        return None
    return persistence({year: evidence.uncapped or evidence for year, evidence in waves.items()}, discount=discount)
