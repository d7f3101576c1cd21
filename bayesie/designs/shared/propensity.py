"""Propensities: those that a design fixes, overlap between arms, and the scores built on them."""

import numpy as np

from bayesie.data.sample import Sample
from bayesie.effect.arrays import Bools, Floats, Ints
from bayesie.effect.exhibits import Chart, Check, series
from bayesie.errors import InputError
from bayesie.regression.least_squares import group_sums

EXTREME = 100  # times the average odds of treatment, or that fraction of them


def stratum_shares(treated: Bools, strata: Ints | None, weights: Floats) -> Floats:
    """The treated share of each row's stratum."""
    strata = np.zeros(len(treated), dtype=int) if strata is None else strata
    return np.asarray((group_sums(weights * treated, strata) / np.maximum(group_sums(weights, strata), 1e-300))[strata])


def design_weights(treated: Bools, strata: Ints | None, weights: Floats) -> Floats:
    """Weights under which every stratum has the overall treated share. A stratum with one arm gets none."""
    share, overall = stratum_shares(treated, strata, weights), float(np.average(treated, weights=weights))
    own = np.where(treated, share / overall, (1 - share) / (1 - overall))
    return np.asarray(np.where((share > 1e-12) & (share < 1 - 1e-12), weights / np.maximum(own, 1e-300), 0.0))


def _extremes(sample: Sample, treated_only: bool) -> tuple[float, float]:
    share = sample.treated.mean()
    low, high = (odds / (1 + odds) for odds in share / (1 - share) * np.array([1 / EXTREME, EXTREME]))
    if treated_only:  # a treated row needs controls like it, however rare treatment is
        low, high = 0.0, max(high, 0.99)
    return low, high


def propensity_limits(sample: Sample, treated_only: bool = False) -> tuple[float, float]:
    """Where propensities are capped."""
    low, high = _extremes(sample, treated_only)
    return low / 2, (1 + high) / 2


def overlap(sample: Sample, propensity: Floats, treated_only: bool = False) -> tuple[Floats, Check]:
    """Refuse where many rows have no counterpart in the other arm. Returns propensities with the extremes capped."""
    low, high = _extremes(sample, treated_only)
    extreme = (propensity < low) | (propensity > high)
    lacking = float(extreme[sample.treated].mean() if treated_only else extreme.mean())
    seen = f"Propensities run from {propensity.min():.3f} to {propensity.max():.3f}"
    whose = "treated rows" if treated_only else "rows"
    if lacking > 0.1:
        cure = (
            "" if treated_only or (propensity > high).mean() > 0.05 else " Or ask for the effect on the treated (att)."
        )
        raise InputError(
            f"There is no overlap: for {lacking:.0%} of {whose}, the covariates all but decide treatment, with "
            f"propensities at or near 0 or 1. {seen}. Keep only the kinds of rows found in both arms, or remove a "
            f"covariate that is a consequence of treatment.{cure}"
        )
    doubt = f" {lacking:.1%} of {whose} have almost no counterpart in the other arm." if lacking > 0.01 else ""
    values = {"lowest": propensity.min(), "highest": propensity.max(), "extreme_share": lacking}
    check = Check(name="overlap", status="warning" if doubt else "ok", message=f"{seen}.{doubt}", values=values)
    return np.clip(propensity, *propensity_limits(sample, treated_only)), check


def overlap_figure(sample: Sample, propensity: Floats) -> Chart:
    edges = np.linspace(max(propensity.min() - 0.01, 0), min(propensity.max() + 0.01, 1), 31)
    layers = [
        series(edges, 100 * np.histogram(propensity[rows], edges)[0] / rows.sum(), label, style="bars")
        for label, rows in (("Control", ~sample.treated), ("Treated", sample.treated))
    ]
    return Chart(
        title="Overlap", x_label="Estimated chance of treatment", y_label="Share of the arm (%)", series=layers
    )


def aipw_scores(y: Floats, treated: Bools, propensity: Floats, control_fit: Floats, treated_fit: Floats) -> Floats:
    """Doubly robust scores, whose mean over any group is its average effect (Robins, Rotnitzky and Zhao 1994)."""
    correction = np.where(treated, (y - treated_fit) / propensity, (control_fit - y) / (1 - propensity))
    return np.asarray(treated_fit - control_fit + correction)
