"""Difference in differences, for two periods or staggered adoption (Callaway and Sant'Anna 2021)."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Unpack

import numpy as np
import pandas as pd

from bayesie.data.baselines import with_baselines
from bayesie.data.columns import Names, names
from bayesie.data.options import Clustered, takes
from bayesie.data.panel import Panel, as_panel
from bayesie.data.sample import select
from bayesie.designs.did.cells import Aggregate, Cell, by_influence, by_placebo, cells_of
from bayesie.designs.did.checks import overlap_check, panel_check, placebo_check, trends_check
from bayesie.designs.did.few_treated import Noisier, Paths, before_adoption
from bayesie.designs.did.growth import without_growth
from bayesie.designs.shared.assumptions import Untestable
from bayesie.designs.shared.scales import on_every_scale
from bayesie.effect.evidence import Evidence, Influence
from bayesie.effect.messages import say, together
from bayesie.effect.stored import Result
from bayesie.effect.summary import Summary
from bayesie.effect.units import Outcome
from bayesie.effect.wording import quoted
from bayesie.errors import InputError, one_of

FEW_TREATED = 6  # clusters; with fewer, placebo inference


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class DifferencesEvidence(Evidence):
    event_study: Mapping[int, Evidence]  # by period since adoption
    cohort_effects: Mapping[tuple[int, int], float]  # by cohort and period


class EventStudy(Result):
    effects: dict[int, Summary]


@on_every_scale(levels=False)
@takes(Clustered)
def did(
    data: pd.DataFrame,
    outcome: str,
    treatment: str,
    *,
    unit: str,
    time: str,
    covariates: Names = None,
    comparison: str = "not_yet_treated",
    **options: Unpack[Clustered],
) -> Evidence:
    """The average effect over treated units and periods. `treatment` is 1 from a unit's adoption onwards.

    Each cohort is compared with "not_yet_treated" or "never_treated" units, and never with those already treated.
    Errors are clustered by unit, or by `cluster`. With fewer than six treated clusters they come from placebos
    among the never treated (Conley and Taber 2011), widened if the treated are noisier.
    `details["event_study"]` has the evidence by period since adoption.

    With baseline `covariates`, trends need be parallel only among units that share them, and each comparison is
    doubly robust (Sant'Anna and Zhao 2020).

    Parameters:
        unit: The column of units.
        comparison: "not_yet_treated" or "never_treated".
    """
    never = one_of("comparison", comparison, ("not_yet_treated", "never_treated")) == "never_treated"
    roles: dict[str, Any] = {"outcome": outcome, "treatment": treatment, "required": [unit, time], **options}
    sample = select(data, two_arms=True, **roles)
    if traits := names(covariates):
        at_baseline = with_baselines(sample, traits, unit, time)
        sample = select(at_baseline, two_arms=True, covariates=traits, confounders=True, **roles)
    panel = as_panel(sample, unit, time)
    periods = panel.y.shape[1]
    few = len(np.unique(panel.cluster[(panel.start > 0) & (panel.start < periods)])) < FEW_TREATED
    if few and traits:
        raise InputError(
            f"Covariates need at least {FEW_TREATED} treated clusters. With fewer, remove them, and keep only "
            "comparison units that are like the treated."
        )
    cells = cells_of(panel, never or few)
    after = [cell for cell in cells if cell.period >= cell.cohort]
    if not after:
        raise InputError(
            f"No unit can be compared before and after adoption with an untreated one. '{treatment}' must be 0 before "
            "each unit's adoption and 1 from then on, and at least two units must stay untreated."
        )
    aggregate = _aggregator(panel, few)
    method = _method(never or few, None if few else sample.cluster_name or unit)
    if traits:
        method = together([method, say("doubly robust, given {covariates}", covariates=quoted(traits))], ", ")
    overall = _overall(panel, cells, never, few)
    if overall.df < 1:
        raise InputError(
            "Only one treated cluster can be compared with others, too few to estimate a variance. Add "
            "never-treated units."
        )
    lags = sorted({cell.period - cell.cohort for cell in cells})
    by_lag = {lag: aggregate(panel, [cell for cell in cells if cell.period - cell.cohort == lag]) for lag in lags}
    events = {
        lag: estimate_at_lag.evidence(sample.outcome, sample.n, method)
        for lag, estimate_at_lag in by_lag.items()
        if estimate_at_lag.errors.any() and estimate_at_lag.df >= 1
    }
    before = [cell for cell in cells if cell.period < cell.cohort]
    # The earlier periods cannot both be tested for a trend, and say how noisy the treated are.
    aggregate_earlier = partial(by_placebo, earlier=Noisier()) if few else aggregate
    trends = trends_check(aggregate_earlier(panel, before) if before else None)
    checks = [sample.rows.check(), panel_check(panel, after), trends]
    if traits:
        checks.append(overlap_check(after))
    if overall.placebos is not None:
        checks.append(placebo_check(overall.value, overall.placebos, overall.noisier))

    def concluded(estimate: Aggregate, about: Outcome) -> Evidence:
        claim = say("that treated and comparison units would have moved in parallel")
        if traits:
            claim = say("that treated and comparison units that were alike at the start would have moved in parallel")
        return replace(
            estimate.evidence(about, sample.n, method),
            influence=() if few else (Influence(panel.names, estimate.errors, sample.cluster_name or unit),),
            assumption=Untestable(claim, estimate.value, about),
        )

    for_money = None
    if sample.outcome.units == "log" and options.get("transform") and not traits:
        levels, treated_mean = without_growth(panel)
        in_levels = _overall(levels, cells_of(levels, never or few), never, few)
        about = Outcome(
            name=sample.outcome.name,
            label=sample.outcome.label,
            good_side=sample.outcome.good_side,
            control_mean=treated_mean - in_levels.value,
        )
        for_money = concluded(in_levels, about)
    return DifferencesEvidence.of(
        concluded(overall, sample.outcome),
        checks=tuple(checks),
        for_money=for_money,
        results=(EventStudy(effects={lag: event.summary() for lag, event in events.items()}),),
        event_study=events,
        cohort_effects={(cell.cohort, cell.period): cell.effect for cell in cells},
    )


def _method(never_treated: bool, clustered_by: str | None) -> str:
    if never_treated:
        name = say("Callaway-Sant'Anna difference in differences against never-treated units")
    else:
        name = say("Callaway-Sant'Anna difference in differences against not-yet-treated units")
    errors = say("clustered by {column}", column=clustered_by) if clustered_by else say("placebo inference")
    return together([name, errors], ", ")


def _aggregator(panel: Panel, few: bool) -> Callable[[Panel, Sequence[Cell]], Aggregate]:
    return partial(by_placebo, earlier=before_adoption(Paths.of(panel))) if few else by_influence


def _overall(panel: Panel, cells: Sequence[Cell], never: bool, few: bool) -> Aggregate:
    """With one adoption date, this is the classic before and after: all earlier periods form the baseline."""
    aggregate = _aggregator(panel, few)
    if len({cell.cohort for cell in cells}) == 1 and not np.isnan(panel.y).any():
        start = cells[0].cohort
        averaged = panel.y.copy()
        averaged[:, start - 1] = panel.y[:, :start].mean(axis=1)
        panel = panel._replace(y=averaged)
        cells = cells_of(panel, never or few)
    return aggregate(panel, [cell for cell in cells if cell.period >= cell.cohort])
