"""Quantile effects in a randomised trial: how the outcome's distribution shifts, not how any person does."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Unpack

import numpy as np
import pandas as pd

from bayesie.data.options import Randomised, takes
from bayesie.data.sample import Sample, select
from bayesie.designs.shared.independence import independent_units
from bayesie.designs.shared.propensity import design_weights
from bayesie.effect.arrays import Floats
from bayesie.effect.checks import Check
from bayesie.effect.distribution import tails
from bayesie.effect.evidence import Evidence, Supplement
from bayesie.effect.likelihood import Student, critical
from bayesie.effect.messages import Words, laid_out, say, term
from bayesie.effect.stored import Numbers, Result
from bayesie.effect.summary import Summary
from bayesie.effect.target import Part
from bayesie.effect.units import Estimand
from bayesie.errors import InputError
from bayesie.regression.resampling import bootstrap
from bayesie.regression.variance import comparison_uncertainty

DRAWS = 1000
MIN_BEYOND = 4  # rows past a quantile, in each arm


class QuantileCurve(Result):
    quantiles: Numbers
    effects: list[Summary]
    notes: list[Words]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class QuantileEvidence(Evidence):
    control_quantile: float
    treated_quantile: float
    draws: Floats = field(repr=False)
    widening: float = field(repr=False)

    @property
    def has_t_interval(self) -> bool:
        return False

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        return _percentiles(self.draws, self.estimate, self.widening, level)

    def reported(self) -> list[Evidence | Supplement]:
        """The curve is shared by all the quantiles, so it stands apart from each."""
        curves = [Supplement(outcome=self.outcome, arm=self.arm, result=curve) for curve in self.results]
        return [replace(self, results=()), *curves]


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

    Parameters:
        quantiles: Each between 0 and 1.
    """
    if not len(quantiles) or not all(0 < q < 1 for q in quantiles):
        raise InputError(f"quantiles must lie between 0 and 1, such as [0.25, 0.5], but are {list(quantiles)}.")
    sample = select(data, outcome=outcome, treatment=treatment, two_arms=True, **options)
    levels = np.array(quantiles, dtype=float)
    arm = sample.treated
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

    def quantiles_by_arm(times: Floats) -> Floats:
        w = design_weights(arm, sample.stratum, sample.w * times)
        values = np.full((2, len(levels)), np.nan)
        for side, rows in enumerate(sides):
            total = np.cumsum(w[rows])
            if total[-1]:
                values[side] = sample.y[rows[np.searchsorted(total, levels * total[-1] * (1 - 1e-12))]]
        return values

    low, high = quantiles_by_arm(np.ones(sample.n))
    draws = np.diff(bootstrap(quantiles_by_arm, independent_units(sample)[0], DRAWS, seed), axis=1)[:, 0]
    draws = draws[~np.isnan(draws[:, 0])]
    effects = {}
    for j, q in enumerate(quantiles):
        estimate = float(high[j] - low[j])
        se = max(float(draws[:, j].std(ddof=1)), 1e-4 * float(sample.y.std()) / sample.n**0.5)
        width = float(np.ptp(_percentiles(draws[:, j], estimate, widening, 0.95)))
        effects[q] = QuantileEvidence(
            estimate=estimate,
            se=se,
            df=df,
            n=sample.n,
            estimand=Estimand.QTE,
            outcome=sample.outcome,
            arm=sample.arms.treated,
            part=Part("quantile", laid_out("{quantile:g}", quantile=q)),
            design="quantiles",
            in_trial=True,
            method=say(
                "Difference in the {quantile:g} quantile, with {draws:,} bootstrap draws", quantile=q, draws=DRAWS
            ),
            checks=tuple(_checks(sample, int((base == 0).sum()), (low[j], high[j]))),
            given_likelihood=Student(estimate, max(se, width / 2 / critical(np.inf))),
            control_quantile=float(low[j]),
            treated_quantile=float(high[j]),
            draws=draws[:, j],
            widening=widening,
        )
    notes = [check.message for effect in effects.values() for check in effect.checks if check.status != "ok"]
    curve = QuantileCurve(
        quantiles=list(effects),
        effects=[effect.summary() for effect in effects.values()],
        notes=list(dict.fromkeys(notes)),
    )
    return {q: replace(effect, results=(curve,)) for q, effect in effects.items()}


def _checks(sample: Sample, uncompared: int, quantile_values: Sequence[float]) -> Iterator[Check]:
    yield sample.rows.check()
    if uncompared:
        message = say("{rows:,} rows are in strata with one arm, and are not compared.", rows=uncompared)
        yield Check(name=term("strata"), status="note", message=message, values={"rows": uncompared})
    share, value = max((float(np.mean(sample.y == value)), value) for value in quantile_values)
    if share > 0.05:
        message = say(
            "{share:.0%} of outcomes are exactly {value:g}, and this quantile falls on that heap, where it cannot move "
            "smoothly.",
            share=share,
            value=value,
        )
        yield Check(name=term("mass point"), status="note", message=message, values={"share": share})


def _percentiles(draws: Floats, estimate: float, widening: float, level: float) -> tuple[float, float]:
    lower, upper = estimate + widening * (np.quantile(draws, tails(level)) - estimate)
    return float(lower), float(upper)
