"""Whether a trial's arms were alike at the start."""

import math

import numpy as np
from scipy import special

from bayesie.data.arms import TREATED
from bayesie.data.covariates import Baseline, Term
from bayesie.data.sample import Sample
from bayesie.effect.arrays import Floats
from bayesie.effect.checks import Check
from bayesie.effect.likelihood import two_sided_p
from bayesie.effect.messages import Words, say, say_counted, term
from bayesie.effect.stored import Result, Stored
from bayesie.effect.wording import p_value
from bayesie.regression.least_squares import group_sums, least_squares
from bayesie.regression.variance import MIN_CLUSTERS


class CovariateGap(Stored):
    """`gap` is treated less control within strata, in SDs."""

    name: Words
    control: float
    treated: float
    sd: float
    gap: float
    p: float


class Balance(Result):
    covariates: list[CovariateGap]


def balance(sample: Sample) -> Check:
    """Treated-minus-control differences in each covariate within strata, with a Šidák test of the largest."""
    name = term("balance")
    gaps = _gaps(sample)
    if gaps is None:
        return Check(name=name, status="note", message=say("Too few comparable rows to test balance."))
    if not gaps:
        return Check(name=name, status="ok", message=say("No covariate varies within strata."))
    largest = max(abs(covariate.gap) for covariate in gaps)
    p = float(-special.expm1(len(gaps) * special.log1p(-min(covariate.p for covariate in gaps))))
    message = say_counted(
        "The arms differ by at most {gap:.2f} SD on {n:,} covariate: {verdict} ({p}).",
        "The arms differ by at most {gap:.2f} SD on {n:,} covariates: {verdict} ({p}).",
        len(gaps),
        gap=largest,
        verdict=say("more than chance would usually give") if p < 0.05 else say("no more than chance would give"),
        p=p_value(p),
    )
    return Check(
        name=name,
        status="warning" if p < 0.05 else "ok",
        message=message,
        values={"largest_gap": largest, "p": p},
        result=Balance(covariates=gaps),
    )


def _gaps(sample: Sample) -> list[CovariateGap] | None:
    """Of each covariate that varies within strata. None if too few rows or clusters can be compared."""
    pair = sample.arm <= TREATED
    measured = sample.encoding.columns_of(Term, Baseline)
    labels = sample.encoding.labels
    x = sample.x[pair][:, measured]
    treated = sample.treated[pair]
    w = sample.w[pair]
    strata = None if sample.strata is None else sample.strata.within(pair).codes
    clusters = None if sample.clusters is None else sample.clusters.within(pair).codes
    assignment = least_squares(treated * 1.0, np.empty((len(x), 0)), strata, w)
    within = assignment.raw_residuals
    if assignment.df < 2 or assignment.rss < 1e-9 or (clusters is not None and clusters.max() < MIN_CLUSTERS - 1):
        return None
    units = len(x) if clusters is None else int(clusters.max()) + 1
    df = assignment.df - 1 if clusters is None else units - 1
    gaps = []
    for name, values in zip([labels[j] for j in measured], x.T, strict=True):
        centred = values - (group_sums(w * values, assignment.strata) / assignment.totals)[assignment.strata]
        difference = float((w * within) @ centred / assignment.rss)
        errors: Floats = w * within * (centred - difference * within) / assignment.rss
        if clusters is not None:
            errors = group_sums(errors, clusters)
        se = math.sqrt(errors @ errors * units / df)
        sd = float(values.std())
        if sd == 0 or se <= 1e-12 * sd:
            continue
        control_mean, treated_mean = (float(np.average(values[arm], weights=w[arm])) for arm in (~treated, treated))
        p = two_sided_p(difference / se, df)
        gaps.append(
            CovariateGap(name=name, control=control_mean, treated=treated_mean, sd=sd, gap=difference / sd, p=p)
        )
    return gaps
