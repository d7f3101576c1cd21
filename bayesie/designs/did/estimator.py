"""Difference in differences, for two periods or staggered adoption (Callaway and Sant'Anna 2021)."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, Unpack

import numpy as np
import pandas as pd
from scipy import special

from bayesie.data.options import Clustered, takes
from bayesie.data.panel import Panel, as_panel
from bayesie.data.sample import select
from bayesie.designs.did.few_treated import Noisier, Paths, among_the_treated, before_adoption
from bayesie.designs.did.growth import without_growth
from bayesie.designs.shared.confounding import assumption
from bayesie.designs.shared.scales import on_every_scale
from bayesie.effect.arrays import Bools, Floats
from bayesie.effect.evidence import Evidence, Influence
from bayesie.effect.exhibits import Chart, Check, Mark, series
from bayesie.effect.likelihood import critical
from bayesie.effect.units import Estimand, Outcome
from bayesie.effect.wording import count, p_value
from bayesie.errors import InputError, one_of
from bayesie.regression.least_squares import group_sums
from bayesie.regression.variance import effective_number, satterthwaite

FEW_EFFECTIVE = 10  # clusters on a side; with fewer, errors are scaled up as in CR2
FEW_TREATED = 6  # clusters; with fewer, placebo inference
MIN_PLACEBOS = 5


class Cell(NamedTuple):
    """One cohort in one period: its change since the period before adoption, less the comparison units'."""

    cohort: int
    period: int
    effect: float
    members: Bools
    compared: Bools


class Estimate(NamedTuple):
    value: float
    errors: Floats  # for each cluster
    df: float
    placebos: Floats | None = None
    noisier: float = 1.0  # the treated's variance over the placebos', as used

    def evidence(self, outcome: Outcome, n: int, method: str) -> Evidence:
        se = math.sqrt(self.errors @ self.errors)
        return Evidence(
            estimate=self.value, se=se, df=self.df, n=n, estimand=Estimand.ATT, outcome=outcome, method=method
        )


@on_every_scale(levels=False)
@takes(Clustered)
def did(
    data: pd.DataFrame,
    outcome: str,
    treatment: str,
    *,
    unit: str,
    time: str,
    comparison: str = "not_yet_treated",
    **options: Unpack[Clustered],
) -> Evidence:
    """The average effect over treated units and periods. `treatment` is 1 from a unit's adoption onwards.

    Each cohort is compared with "not_yet_treated" or "never_treated" units, and never with those already treated.
    Errors are clustered by unit, or by `cluster`. With fewer than six treated clusters they come from placebos
    among the never treated (Conley and Taber 2011), widened if the treated are noisier.
    `details["event_study"]` has the evidence by period since adoption.
    """
    never = one_of("comparison", comparison, ("not_yet_treated", "never_treated")) == "never_treated"
    sample = select(data, outcome=outcome, treatment=treatment, required=[unit, time], two_arms=True, **options)
    panel = as_panel(sample, unit, time)
    periods = panel.y.shape[1]
    few = len(np.unique(panel.cluster[(panel.start > 0) & (panel.start < periods)])) < FEW_TREATED
    cells = _cells(panel, never or few)
    after = [cell for cell in cells if cell.period >= cell.cohort]
    if not after:
        raise InputError(
            f"No unit can be compared before and after adoption with an untreated one. '{treatment}' must be 0 before "
            "each unit's adoption and 1 from then on, and at least two units must stay untreated."
        )
    aggregate = _aggregator(panel, few)
    method = (
        f"Callaway-Sant'Anna difference in differences against {'never' if never or few else 'not-yet'}-treated units, "
    )
    method += "placebo inference" if few else f"clustered by {sample.cluster_name or unit}"
    overall = _overall(panel, cells, never, few)
    if overall.df < 1:
        raise InputError(
            "Only one treated cluster can be compared with others, too few to estimate a variance. Add "
            "never-treated units."
        )
    lags = sorted({cell.period - cell.cohort for cell in cells})
    by_lag = {lag: aggregate(panel, [cell for cell in cells if cell.period - cell.cohort == lag]) for lag in lags}
    events = {
        lag: one.evidence(sample.outcome, sample.n, method)
        for lag, one in by_lag.items()
        if one.errors.any() and one.df >= 1
    }
    before = [cell for cell in cells if cell.period < cell.cohort]
    # The earlier periods cannot both be tested for a trend, and say how noisy the treated are.
    aggregate_earlier = partial(_by_placebo, earlier=Noisier()) if few else aggregate
    trends = _trends(aggregate_earlier(panel, before) if before else None)
    checks = [sample.rows.check(), _panel_check(panel, after), trends]
    if overall.placebos is not None:
        p = (1 + (np.abs(overall.placebos) >= abs(overall.value)).sum()) / (1 + len(overall.placebos))
        message = (
            "With so few treated, clustered errors are too small. The interval comes from "
            f"{len(overall.placebos)} placebos "
            "among the never treated"
        )
        if overall.noisier > 1:
            message += f", widened as the treated are {math.sqrt(overall.noisier):.1f} times as noisy"
        message += f". By rank, {p_value(p)}."
        checks.append(Check(name="placebo inference", status="note", message=message, values={"p": p}))

    def concluded(found: Estimate, about: Outcome) -> Evidence:
        return replace(
            found.evidence(about, sample.n, method),
            influence=() if few else (Influence(panel.names, found.errors, sample.cluster_name or unit),),
            caveat=assumption("that treated and comparison units would have moved in parallel", found.value, about),
        )

    for_money = None
    if sample.outcome.units == "log" and options.get("transform"):
        levels, treated_mean = without_growth(panel)
        in_levels = _overall(levels, _cells(levels, never or few), never, few)
        about = Outcome(
            name=sample.outcome.name, label=sample.outcome.label, control_mean=treated_mean - in_levels.value
        )
        for_money = concluded(in_levels, about)
    return replace(
        concluded(overall, sample.outcome),
        checks=tuple(checks),
        for_money=for_money,
        exhibits=(_event_figure(events, sample.outcome),),
        details={"event_study": events, "cohort_effects": {(c.cohort, c.period): c.effect for c in cells}},
    )


def _aggregator(panel: Panel, few: bool) -> Callable[[Panel, Sequence[Cell]], Estimate]:
    return partial(_by_placebo, earlier=before_adoption(Paths.of(panel))) if few else _by_influence


def _overall(panel: Panel, cells: Sequence[Cell], never: bool, few: bool) -> Estimate:
    """With one adoption date, this is the classic before and after: all earlier periods form the baseline."""
    aggregate = _aggregator(panel, few)
    if len({cell.cohort for cell in cells}) == 1 and not np.isnan(panel.y).any():
        start, averaged = cells[0].cohort, panel.y.copy()
        averaged[:, start - 1] = panel.y[:, :start].mean(axis=1)
        panel = panel._replace(y=averaged)
        cells = _cells(panel, never or few)
    return aggregate(panel, [cell for cell in cells if cell.period >= cell.cohort])


def _change(panel: Panel, cohort: int, period: int) -> Floats:
    return np.asarray(panel.y[:, period] - panel.y[:, cohort - 1])


def _cells(panel: Panel, never: bool) -> list[Cell]:
    periods, cells = panel.y.shape[1], []
    for cohort in map(int, np.unique(panel.start[(panel.start > 0) & (panel.start < periods)])):
        for period in set(range(periods)) - {cohort - 1}:
            change = _change(panel, cohort, period)
            seen, ours = ~np.isnan(change), panel.start == cohort
            untreated = panel.start == periods if never else ~ours & (panel.start > max(period, cohort - 1))
            if (seen & ours).any() and len(np.unique(panel.cluster[seen & untreated])) > 1:
                means = [
                    np.average(change[rows & seen], weights=panel.weight[rows & seen]) for rows in (ours, untreated)
                ]
                cells.append(Cell(cohort, period, float(means[0] - means[1]), seen & ours, seen & untreated))
    return cells


def _shares(panel: Panel, cells: Sequence[Cell]) -> tuple[Floats, float, float]:
    sizes = np.array([panel.weight[cell.members].sum() for cell in cells])
    return (sizes / sizes.sum(), float(sizes.sum()), float(sizes @ [cell.effect for cell in cells] / sizes.sum()))


def _by_influence(panel: Panel, cells: Sequence[Cell]) -> Estimate:
    """The size-weighted mean of the cells. The sizes are estimates too."""
    shares, total, value = _shares(panel, cells)
    errors, w = np.zeros(len(panel.y)), panel.weight
    held = np.zeros((2, len(w)))  # each unit's share of the treated side, and of the comparison
    for share, cell in zip(shares, cells, strict=True):
        change = _change(panel, cell.cohort, cell.period)
        for sign, rows in ((1, cell.members), (-1, cell.compared)):
            errors[rows] += (
                sign * share * w[rows] * (change[rows] - np.average(change[rows], weights=w[rows])) / w[rows].sum()
            )
            held[int(sign < 0), rows] += share * w[rows] / w[rows].sum()
        errors[cell.members] += w[cell.members] * (cell.effect - value) / total
    errors, sides = group_sums(errors, panel.cluster), group_sums(held.T, panel.cluster).T
    fewest = min(map(effective_number, sides))
    if fewest < FEW_EFFECTIVE:
        errors /= np.sqrt(np.maximum(1 - sides.max(axis=0), 0.05))
    return Estimate(value, errors, max(fewest - 1, 1) if fewest > 1 + 1e-9 else 0)


def _by_placebo(panel: Panel, cells: Sequence[Cell], earlier: Noisier) -> Estimate:
    """Give each treated cluster's timing to every never-treated cluster in turn, and see how far estimates stray.

    If the treated are noisier, before adoption or among themselves, the variance is scaled up by that.
    """
    _, total, value = _shares(panel, cells)
    periods = panel.y.shape[1]
    timing = np.zeros((panel.cluster.max() + 1, periods))
    for cell in cells:
        held = group_sums(panel.weight * cell.members, panel.cluster) / total
        timing[:, cell.period] += held
        timing[:, cell.cohort - 1] -= held
    among = among_the_treated(Paths.of(panel), timing)
    timing, needed = timing[timing.any(axis=1)], timing.any(axis=0)
    pool = (panel.start == periods) & ~np.isnan(panel.y[:, needed]).any(axis=1)
    clusters = np.unique(panel.cluster[pool], return_inverse=True)[1]
    if (size := len(np.unique(clusters))) < MIN_PLACEBOS:
        raise InputError(
            f"With so few treated clusters, inference needs at least {MIN_PLACEBOS} never-treated ones observed "
            "throughout, "
            f"and there are {size}. Add comparison units, or use interrupted_series."
        )
    paths = (
        group_sums(panel.y[pool][:, needed] * panel.weight[pool, None], clusters)
        / group_sums(panel.weight[pool], clusters)[:, None]
    )
    strays = (paths - paths.mean(axis=0)) @ timing[:, needed].T
    placebos = strays.sum(axis=1)
    of_treated = strays.var(axis=0, ddof=1).sum()
    variance = of_treated + placebos.var(ddof=1) / size
    together = np.sum([np.roll(column, j) for j, column in enumerate(strays.T)], axis=0) * size / (size - 1)

    def widened(noisier: Noisier) -> Estimate:
        ratio = max(noisier.ratio, 1.0)
        excess = (ratio - 1) * of_treated
        df = min(satterthwaite((variance, size - 1), (excess, noisier.df)), size - 1.0)
        return Estimate(value, np.array([math.sqrt(variance + excess)]), df, together * math.sqrt(ratio), ratio)

    return max(map(widened, (earlier, among)), key=lambda one: critical(one.df) * float(one.errors[0]))


def _panel_check(panel: Panel, after: Sequence[Cell]) -> Check:
    used = np.any([cell.members for cell in after], axis=0)
    unused, gaps = int(((panel.start < panel.y.shape[1]) & ~used).sum()), int(np.isnan(panel.y).sum())
    message = f"{count(len(panel.y), 'unit')} over {panel.y.shape[1]} periods; the effect is on {used.sum():,} of them."
    message += f" {unused:,} more were treated, but lack the period before adoption or any comparison." * bool(unused)
    late = int((used[:, None] & (np.arange(panel.y.shape[1]) >= panel.start[:, None]) & ~np.isnan(panel.y)).sum())
    late -= sum(int(cell.members.sum()) for cell in after)
    message += (
        f" {count(late, 'treated row')} had fewer than two untreated clusters to compare with, and are left out."
        * bool(late)
    )
    message += f" The panel has {count(gaps, 'gap')}: each change uses the units seen in both its periods." * bool(gaps)
    return Check(
        name="panel",
        status="note" if unused or gaps or late else "ok",
        message=message,
        values={"gaps": gaps, "unused": unused},
    )


def _trends(before: Estimate | None) -> Check:
    if before is None or not before.errors.any() or before.df < 1:
        return Check(name="parallel trends", status="note", message="There are too few earlier periods to test them.")
    p = float(2 * special.stdtr(before.df, -abs(before.value) / math.sqrt(before.errors @ before.errors)))
    verdict = "were already diverging" if p < 0.05 else "showed no clear divergence"
    message = f"Averaged over the periods before adoption, treated and comparison units {verdict} ({p_value(p)})."
    return Check(name="parallel trends", status="warning" if p < 0.05 else "ok", message=message, values={"p": p})


def _event_figure(events: dict[int, Evidence], outcome: Outcome) -> Chart:
    layers = [series([-1], [0], "Reference", style="points", colour=-1)]
    for colour, (label, lags) in enumerate(
        (("Before", [k for k in events if k < 0]), ("After", [k for k in events if k >= 0]))
    ):
        rows = [events[lag].row("") for lag in lags]
        ends = {"lower": [row.lower for row in rows], "upper": [row.upper for row in rows]}
        layers += [series(lags, [row.estimate for row in rows], label, style="points", colour=colour, **ends)] * bool(
            rows
        )
    return Chart(
        title="Event study",
        caption="95% intervals. Estimates before adoption should be near zero.",
        x_label="Periods since adoption",
        y_label=outcome.axis_label,
        series=layers,
        marks=[Mark(at=0, axis="y")],
    )
