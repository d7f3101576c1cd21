"""Quantile effects in a randomised trial: how the outcome's distribution shifts, not how any person does."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Unpack

import numpy as np
import pandas as pd

from bayesie.data.options import Randomised, takes
from bayesie.data.sample import select
from bayesie.designs.shared.independence import independent_units
from bayesie.designs.shared.propensity import design_weights
from bayesie.effect.arrays import Floats
from bayesie.effect.distribution import tails
from bayesie.effect.evidence import Evidence
from bayesie.effect.exhibits import Chart, Check, Mark, series
from bayesie.effect.likelihood import Student, critical
from bayesie.effect.units import Estimand
from bayesie.errors import InputError
from bayesie.regression.resampling import bootstrap
from bayesie.regression.variance import comparison_uncertainty

DRAWS = 1000
MIN_BEYOND = 4  # rows past a quantile, in each arm


@takes(Randomised)
def quantile_effects(
    data: pd.DataFrame,
    outcome: str,
    treatment: str,
    *,
    quantiles: Sequence[float] = (0.1, 0.25, 0.5, 0.75, 0.9),
    seed: int = 1,
    **options: Unpack[Randomised],
) -> dict[float, Evidence]:
    """Treated less control at each quantile, keyed by it. Strata with unequal treated shares are reweighted.

    Quantiles invert the empirical CDF, and intervals are bootstrap percentiles. Neither needs a density, so
    both stay sound where many values are zero.
    """
    if not len(quantiles) or not all(0 < q < 1 for q in quantiles):
        raise InputError(f"quantiles must lie between 0 and 1, such as [0.25, 0.5], but are {list(quantiles)}.")
    sample = select(data, outcome=outcome, treatment=treatment, two_arms=True, **options)
    levels, arm = np.array(quantiles, dtype=float), sample.treated
    base = design_weights(arm, sample.stratum, sample.w)
    smaller = min(int((base[rows] > 0).sum()) for rows in (arm, ~arm))
    if sample.outcome.binary or smaller * np.minimum(levels, 1 - levels).min() < MIN_BEYOND:
        raise InputError(
            f"Quantile effects need an outcome with many values, and {MIN_BEYOND} rows beyond each quantile in "
            "each arm; the "
            f"smaller arm has {smaller} comparable rows. Use less extreme quantiles, or itt."
        )
    # With few clusters in an arm the bootstrap is too narrow, by about what a t interval would add.
    df = comparison_uncertainty(sample.y, sample.cluster, arm, sample.w).df
    widening = critical(df) / critical(np.inf) * (1 + 1 / df) ** 0.5
    sides = [np.flatnonzero(rows)[np.argsort(sample.y[rows])] for rows in (~arm, arm)]

    def both(times: Floats) -> Floats:
        w, found = design_weights(arm, sample.stratum, sample.w * times), []
        for rows in sides:
            total = np.cumsum(w[rows])
            found.append(
                sample.y[rows[np.searchsorted(total, levels * total[-1] * (1 - 1e-12))]]
                if total[-1]
                else levels * np.nan
            )
        return np.array(found)

    low, high = both(np.ones(sample.n))
    draws = np.diff(bootstrap(both, independent_units(sample)[0], DRAWS, seed), axis=1)[:, 0]
    draws, results = draws[~np.isnan(draws[:, 0])], {}
    for j, q in enumerate(quantiles):
        estimate, confidence = (
            float(high[j] - low[j]),
            partial(_percentiles, draws[:, j], float(high[j] - low[j]), widening),
        )
        se = max(float(draws[:, j].std(ddof=1)), 1e-4 * float(sample.y.std()) / sample.n**0.5)
        checks = [sample.rows.check()]
        if lone := int((base == 0).sum()):
            checks.append(
                Check(
                    name="strata",
                    status="note",
                    message=f"{lone:,} rows are in strata with one arm, and are not compared.",
                )
            )
        if (heap := max((float(np.mean(sample.y == value)), value) for value in (low[j], high[j])))[0] > 0.05:
            message = (
                f"{heap[0]:.0%} of outcomes are exactly {heap[1]:g}, and this quantile falls on that heap, "
                "where it cannot move smoothly."
            )
            checks.append(Check(name="mass point", status="note", message=message))
        results[q] = Evidence(
            estimate=estimate,
            se=se,
            df=df,
            n=sample.n,
            estimand=Estimand.QTE,
            outcome=sample.outcome,
            method=f"Difference in the {q:g} quantile, with {DRAWS:,} bootstrap draws",
            checks=tuple(checks),
            confidence=confidence,
            model=Student(estimate, max(se, float(np.ptp(confidence(0.95))) / 2 / critical(np.inf))),
            details={"control_quantile": float(low[j]), "treated_quantile": float(high[j])},
        )
    rows = [evidence.row("") for evidence in results.values()]
    ends = {"lower": [row.lower for row in rows], "upper": [row.upper for row in rows]}
    figure = Chart(
        title="Effects across the distribution",
        caption="95% intervals. These compare the arms' distributions; they are not effects on particular people.",
        x_label="Percentile of the outcome",
        y_label=sample.outcome.axis_label,
        series=[series(100 * levels, [row.estimate for row in rows], style="points", **ends)],
        marks=[Mark(at=0, axis="y")],
    )
    return {q: replace(evidence, exhibits=(figure,)) for q, evidence in results.items()}


def _percentiles(draws: Floats, estimate: float, widening: float, level: float) -> tuple[float, float]:
    lower, upper = estimate + widening * (np.quantile(draws, tails(level)) - estimate)
    return float(lower), float(upper)
