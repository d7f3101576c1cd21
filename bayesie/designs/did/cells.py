"""Each cohort's change in each period, and the mean of those with its uncertainty."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bayesie.data.panel import Panel
from bayesie.designs.did.doubly_robust import Adjusted, doubly_robust
from bayesie.designs.did.few_treated import Noisier, Paths, among_the_treated
from bayesie.effect.arrays import Bools, Floats
from bayesie.effect.evidence import Evidence
from bayesie.effect.likelihood import critical
from bayesie.effect.units import Estimand, Outcome
from bayesie.errors import InputError
from bayesie.regression.least_squares import group_sums
from bayesie.regression.variance import effective_number, satterthwaite

FEW_EFFECTIVE = 10  # clusters on a side; with fewer, errors are scaled up as in CR2


MIN_PLACEBOS = 5


class Cell(NamedTuple):
    """One cohort in one period: its change since the period before adoption, less the comparison units'."""

    cohort: int
    period: int
    effect: float
    members: Bools
    compared: Bools
    adjusted: Adjusted | None = None


class Aggregate(NamedTuple):
    value: float
    errors: Floats  # for each cluster
    df: float
    placebos: Floats | None = None
    noisier: float = 1.0  # the treated's variance over the placebos', as used

    def evidence(self, outcome: Outcome, n: int, method: str) -> Evidence:
        return Evidence(
            estimate=self.value,
            se=math.sqrt(self.errors @ self.errors),
            df=self.df,
            n=n,
            estimand=Estimand.ATT,
            outcome=outcome,
            design="did",
            method=method,
        )


def _change(panel: Panel, cohort: int, period: int) -> Floats:
    return np.asarray(panel.y[:, period] - panel.y[:, cohort - 1])


def cells_of(panel: Panel, never: bool) -> list[Cell]:
    periods = panel.y.shape[1]
    cells = []
    for cohort in map(int, np.unique(panel.start[(panel.start > 0) & (panel.start < periods)])):
        for period in set(range(periods)) - {cohort - 1}:
            change = _change(panel, cohort, period)
            seen = ~np.isnan(change)
            ours = panel.start == cohort
            untreated = panel.start == periods if never else ~ours & (panel.start > max(period, cohort - 1))
            if (seen & ours).any() and len(np.unique(panel.cluster[seen & untreated])) > 1:
                cells.append(_cell(panel, cohort, period, seen & ours, seen & untreated))
    return cells


def _cell(panel: Panel, cohort: int, period: int, members: Bools, compared: Bools) -> Cell:
    change = _change(panel, cohort, period)
    if panel.x.size:
        adjusted = doubly_robust(panel, change, members, compared)
        return Cell(cohort, period, adjusted.effect, members, compared, adjusted)
    ours, theirs = (np.average(change[rows], weights=panel.weight[rows]) for rows in (members, compared))
    return Cell(cohort, period, float(ours - theirs), members, compared)


def _parts(panel: Panel, cell: Cell) -> tuple[Floats, Floats]:
    """For the cell's units: their errors, and their shares of their own side."""
    if cell.adjusted:
        return cell.adjusted.errors, cell.adjusted.shares
    units = cell.members | cell.compared
    ours = cell.members[units]
    change = _change(panel, cell.cohort, cell.period)[units]
    w = panel.weight[units]
    shares = w / np.where(ours, w[ours].sum(), w[~ours].sum())
    treated_mean, compared_mean = (shares[side] @ change[side] for side in (ours, ~ours))
    return shares * np.where(ours, change - treated_mean, compared_mean - change), shares


def _shares(panel: Panel, cells: Sequence[Cell]) -> tuple[Floats, float, float]:
    sizes = np.array([panel.weight[cell.members].sum() for cell in cells])
    return (sizes / sizes.sum(), float(sizes.sum()), float(sizes @ [cell.effect for cell in cells] / sizes.sum()))


def by_influence(panel: Panel, cells: Sequence[Cell]) -> Aggregate:
    """The size-weighted mean of the cells. The sizes are estimates too."""
    shares, total, value = _shares(panel, cells)
    errors = np.zeros(len(panel.y))
    w = panel.weight
    held = np.zeros((2, len(w)))  # each unit's share of the treated side, and of the comparison
    for share, cell in zip(shares, cells, strict=True):
        units = np.flatnonzero(cell.members | cell.compared)
        of_cell, of_side = _parts(panel, cell)
        errors[units] += share * of_cell
        held[cell.compared[units].astype(int), units] += share * of_side
        errors[cell.members] += w[cell.members] * (cell.effect - value) / total
    errors = group_sums(errors, panel.cluster)
    sides = group_sums(held.T, panel.cluster).T
    fewest = min(map(effective_number, sides))
    if fewest < FEW_EFFECTIVE:
        errors /= np.sqrt(np.maximum(1 - sides.max(axis=0), 0.05))
    return Aggregate(value, errors, max(fewest - 1, 1) if fewest > 1 + 1e-9 else 0)


def by_placebo(panel: Panel, cells: Sequence[Cell], earlier: Noisier) -> Aggregate:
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

    def widened(noisier: Noisier) -> Aggregate:
        ratio = max(noisier.ratio, 1.0)
        excess = (ratio - 1) * of_treated
        df = min(satterthwaite((variance, size - 1), (excess, noisier.df)), size - 1.0)
        return Aggregate(value, np.array([math.sqrt(variance + excess)]), df, together * math.sqrt(ratio), ratio)

    return max(
        map(widened, (earlier, among)), key=lambda candidate: critical(candidate.df) * float(candidate.errors[0])
    )
