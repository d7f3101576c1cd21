"""Propensities: those that a design fixes, overlap between arms, and the scores built on them."""

from typing import Literal

import numpy as np

from bayesie.data.sample import Sample
from bayesie.effect.arrays import Bools, Floats, Ints
from bayesie.effect.checks import Check
from bayesie.effect.messages import say, term, together
from bayesie.effect.stored import Numbers, Result
from bayesie.errors import InputError
from bayesie.regression.least_squares import group_sums

EXTREME = 100  # times the average odds of treatment, or that fraction of them


def stratum_shares(treated: Bools, strata: Ints | None, weights: Floats) -> Floats:
    """The treated share of each row's stratum."""
    strata = np.zeros(len(treated), dtype=int) if strata is None else strata
    return np.asarray((group_sums(weights * treated, strata) / np.maximum(group_sums(weights, strata), 1e-300))[strata])


def design_weights(treated: Bools, strata: Ints | None, weights: Floats) -> Floats:
    """Weights under which every stratum has the overall treated share. A stratum with one arm gets none."""
    share = stratum_shares(treated, strata, weights)
    overall = float(np.average(treated, weights=weights))
    relative_share = np.where(treated, share / overall, (1 - share) / (1 - overall))
    return np.asarray(
        np.where((share > 1e-12) & (share < 1 - 1e-12), weights / np.maximum(relative_share, 1e-300), 0.0)
    )


def _extremes(sample: Sample, treated_only: bool) -> tuple[float, float]:
    share = sample.treated.mean()
    low, high = (odds / (1 + odds) for odds in share / (1 - share) * np.array([1 / EXTREME, EXTREME]))
    if treated_only:  # a treated row needs controls like it, however rare treatment is
        low = 0.0
        high = max(high, 0.99)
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
    seen = say(
        "Propensities run from {lowest:.3f} to {highest:.3f}.", lowest=propensity.min(), highest=propensity.max()
    )
    whose = say("treated rows") if treated_only else say("rows")
    if lacking > 0.1:
        cure = (
            "" if treated_only or (propensity > high).mean() > 0.05 else " Or ask for the effect on the treated (att)."
        )
        raise InputError(
            f"There is no overlap: for {lacking:.0%} of {whose}, the covariates all but decide treatment, with "
            f"propensities at or near 0 or 1. {seen} Keep only the kinds of rows found in both arms, or remove a "
            f"covariate that is a consequence of treatment.{cure}"
        )
    doubt = ""
    if lacking > 0.01:
        doubt = say("{share:.1%} of {rows} have almost no counterpart in the other arm.", share=lacking, rows=whose)
    values = {"lowest": propensity.min(), "highest": propensity.max(), "extreme_share": lacking}
    check = Check(
        name=term("overlap"), status="warning" if doubt else "ok", message=together([seen, doubt]), values=values
    )
    return np.clip(propensity, *propensity_limits(sample, treated_only)), check


class Overlap(Result):
    """Each arm's histogram of propensities, in shares of the arm. For matching, `when` is "before" or "after" it."""

    edges: Numbers
    control: Numbers
    treated: Numbers
    when: Literal["before", "after"] | None = None

    @classmethod
    def of(
        cls, sample: Sample, propensity: Floats, weights: Floats, when: Literal["before", "after"] | None = None
    ) -> "Overlap":
        edges = np.linspace(max(propensity.min() - 0.01, 0), min(propensity.max() + 0.01, 1), 31)
        control, treated = (
            np.histogram(propensity[rows], edges, weights=weights[rows])[0] / weights[rows].sum()
            for rows in (~sample.treated, sample.treated)
        )
        return cls(edges=edges, control=control, treated=treated, when=when)


def aipw_scores(y: Floats, treated: Bools, propensity: Floats, control_fit: Floats, treated_fit: Floats) -> Floats:
    """Doubly robust scores, whose mean over any group is its average effect (Robins, Rotnitzky and Zhao 1994)."""
    correction = np.where(treated, (y - treated_fit) / propensity, (control_fit - y) / (1 - propensity))
    return np.asarray(treated_fit - control_fit + correction)
