"""What to check in any trial: balance, attrition, strata and clusters."""

import math

import numpy as np
import pandas as pd
from scipy import special

from bayesie.data import columns
from bayesie.data.arms import CONTROL, TREATED
from bayesie.data.sample import Sample
from bayesie.designs.shared.arms import ArmFit
from bayesie.effect.arrays import Floats, Ints
from bayesie.effect.exhibits import Check, Table
from bayesie.effect.likelihood import two_sided_p
from bayesie.effect.wording import bare_p, count, number, p_value
from bayesie.errors import listed
from bayesie.regression.least_squares import group_sums, least_squares
from bayesie.regression.variance import MIN_CLUSTERS, uncertainty

CR2_ROWS = 5000  # in one cluster, up to which CR2 is always quick


def trial_checks(result: ArmFit, df: float) -> list[Check]:
    sample = result.sample
    checks = [sample.rows.check(), control_mean(sample), attrition(sample)]
    if sample.x.shape[1]:
        checks.append(balance(sample))
    if sample.stratum is not None:
        checks.append(_strata(sample.stratum, sample.arm))
    if sample.clusters is not None:
        message = f"{len(sample.clusters.labels):,} clusters, giving {number(df)} degrees of freedom."
        advice = " With so few, the standard error is itself uncertain." if df < 10 else ""
        values = {"clusters": len(sample.clusters.labels), "df": df}
        checks.append(
            Check(name="clusters", status="warning" if advice else "ok", message=message + advice, values=values)
        )
    if result.collinear:
        message = f"Dropped, as the strata and other covariates already explain them: {listed(result.collinear, 50)}."
        checks.append(Check(name="collinear covariates", status="note", message=message))
    return checks


def control_mean(sample: Sample) -> Check:
    mean, sd = sample.outcome.control_mean or 0.0, sample.outcome.control_sd or 0.0
    shown = f"{mean:.1%}" if sample.outcome.share else f"{number(mean)} (SD {number(sd)})"
    sizes = np.bincount(sample.arm)
    return Check(
        name="control mean",
        status="ok",
        message=f"{shown}, from {sizes[CONTROL]:,} control rows, against {sizes[TREATED]:,} treated.",
        values={"mean": mean, "sd": sd, "n_control": sizes[CONTROL], "n_treated": sizes[TREATED]},
    )


def _attrition_p(sample: Sample) -> float:
    """Within strata, and by cluster, wherever the rows that were lost still have them."""
    data, assigned, lost = sample.rows.data, sample.arms.codes, sample.rows.unobserved
    pair = (assigned >= 0) & (assigned <= TREATED)
    strata = clusters = None
    if sample.strata_names:
        codes = columns.crossed(data, sample.strata_names).codes
        if not (pair & lost & (codes < 0)).any():
            pair &= codes >= 0
            strata = pd.factorize(codes[pair])[0]
    if sample.cluster_name:
        clusters = pd.factorize(columns.categories(data, sample.cluster_name).codes[pair])[0]
    fit = least_squares(lost[pair] * 1.0, assigned[pair, None] * 1.0, strata)
    if not fit.kept or abs(fit.coefficients[0]) < 1e-12:
        return 1.0
    kind = "HC2" if clusters is None else "CR1" if np.bincount(clusters).max() > CR2_ROWS else "CR2"
    se, df, _ = uncertainty(fit, 0, kind, clusters)
    return two_sided_p(fit.coefficients[0] / se, max(df, 1)) if se else 0.0


def attrition(sample: Sample) -> Check:
    """The share of each arm that has no outcome, and a test that treated and controls lost the same share.

    A row that lacks only a baseline covariate was followed up, so it is not attrition.
    """
    assigned, lost = sample.arms.codes, sample.rows.unobserved
    known = assigned >= 0
    sizes = np.bincount(assigned[known], minlength=len(sample.arms.labels))
    shares = np.bincount(assigned[known & lost], minlength=len(sizes)) / np.maximum(sizes, 1)
    values = {"control": shares[CONTROL], "treated": shares[TREATED]}
    if not shares[:2].any():
        message = "Every treated and control row has an outcome."
        return Check(name="attrition", status="ok", message=message, values=values)
    p = _attrition_p(sample)
    by_arm = ", ".join(f"{shares[code]:.1%} of '{sample.arms.labels[code]}'" for code in np.unique(sample.arm))
    verdict = " So much is missing that those left may not stand for the rest." if shares[:2].max() > 0.25 else ""
    verdict = " The arms lost different shares, which can bias the estimate." if p < 0.05 else verdict
    return Check(
        name="attrition",
        status="warning" if verdict else "ok",
        message=f"No outcome for {by_arm} ({p_value(p)}).{verdict}",
        values={**values, "p": p},
    )


def balance(sample: Sample) -> Check:
    """Treated-minus-control differences in each covariate within strata, with a Šidák test of the largest."""
    pair = sample.arm <= TREATED
    x, treated, w = sample.x[pair], sample.treated[pair], sample.w[pair]
    strata = None if sample.strata is None else sample.strata.within(pair).codes
    clusters = None if sample.clusters is None else sample.clusters.within(pair).codes
    assignment = least_squares(treated * 1.0, np.empty((len(x), 0)), strata, w)
    within = assignment.raw_residuals
    if assignment.df < 2 or assignment.rss < 1e-9 or (clusters is not None and clusters.max() < MIN_CLUSTERS - 1):
        return Check(name="balance", status="note", message="Too few comparable rows to test balance.")
    rows, ps, gaps = [], [], []
    for name, values in zip(sample.encoding.labels, x.T, strict=True):
        centred = values - (group_sums(w * values, assignment.strata) / assignment.totals)[assignment.strata]
        difference = float((w * within) @ centred / assignment.rss)
        errors: Floats = w * within * (centred - difference * within) / assignment.rss
        units = len(x) if clusters is None else int(clusters.max()) + 1
        errors = errors if clusters is None else group_sums(errors, clusters)
        df = assignment.df - 1 if clusters is None else units - 1
        se, sd = math.sqrt(errors @ errors * units / df), float(values.std())
        if sd == 0 or se <= 1e-12 * sd:
            continue
        ps.append(two_sided_p(difference / se, df))
        gaps.append(abs(difference) / sd)
        means = [number(float(np.average(values[arm], weights=w[arm])), sd / 5) for arm in (~treated, treated)]
        rows.append([name, *means, number(difference / sd, 0.1), bare_p(ps[-1])])
    if not ps:
        return Check(name="balance", status="ok", message="No covariate varies within strata.")
    p = float(-special.expm1(len(ps) * special.log1p(-min(ps))))
    verdict = "more than chance would usually give" if p < 0.05 else "no more than chance would give"
    return Check(
        name="balance",
        status="warning" if p < 0.05 else "ok",
        message=f"The arms differ by at most {max(gaps):.2f} SD on {count(len(ps), 'covariate')}: {verdict} "
        f"({p_value(p)}).",
        values={"largest_gap": max(gaps), "p": p},
        table=Table(title="Balance", columns=["Covariate", "Control", "Treated", "Gap in SDs", "p"], rows=rows),
    )


def _strata(strata: Ints, arm: Ints) -> Check:
    sizes = np.bincount(strata)
    one_arm = np.max([group_sums((arm == code) * 1.0, strata) for code in range(arm.max() + 1)], axis=0) == sizes
    single = int((sizes == 1).sum())
    message = count(len(sizes), "stratum", "strata") + "."
    if one_arm.any():
        message += (
            f" {one_arm.sum():,} of them ({count(int(sizes[one_arm].sum()), 'row')}; {single:,} with a single row) "
            "hold one arm only, and so compare no arms."
        )
    values = {"strata": len(sizes), "one_arm": one_arm.sum(), "single_row": single}
    return Check(name="strata", status="note" if one_arm.any() else "ok", message=message, values=values)
