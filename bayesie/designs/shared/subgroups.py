"""Each subgroup's own least-squares effect, and what a model needs to know about its noise."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from bayesie.data import columns
from bayesie.data.arms import TREATED
from bayesie.data.sample import Sample
from bayesie.designs.shared.trial import TrialEvidence
from bayesie.effect.arrays import Bools, Floats, Ints
from bayesie.effect.evidence import Evidence
from bayesie.effect.likelihood import critical
from bayesie.effect.messages import say
from bayesie.effect.target import Part
from bayesie.effect.units import Estimand
from bayesie.errors import InputError
from bayesie.regression.least_squares import Fit, group_sums, least_squares
from bayesie.regression.variance import Uncertainty, satterthwaite, uncertainty, variance_kind

MAX_SUBGROUPS = 200


@dataclass(frozen=True, kw_only=True)
class SubgroupEstimates:
    """`loading`, `df` and `squares` have a row for controls and one for the treated; a column for each subgroup.

    An estimate's variance is its two loadings times its two residual variances. `covariance` replaces that
    where the estimates are correlated.
    """

    by_label: str | None
    names: list[str]
    group: Ints  # of each row
    fit: Fit
    sizes: Ints
    shares: Floats
    estimable: Bools
    estimates: Floats
    unpooled: dict[str, Evidence]
    loading: Floats
    df: Floats
    squares: Floats
    covariance: Floats | None
    overall: float  # the size-weighted estimate
    overall_se: float  # widened, so that a normal interval matches the t interval


def subgroup_estimates(evidence: TrialEvidence, by: str) -> SubgroupEstimates:
    sample = evidence.trial.sample
    names, group = _groups(sample, by)
    by_label = columns.variable_label(sample.rows.data, by)
    size = len(names)
    compared = sample.arm <= TREATED
    member = group[:, None] == np.arange(size)
    arms = [member & (sample.arm == arm)[:, None] for arm in np.unique(sample.arm)[::-1] if arm]
    x = np.column_stack([sample.x, member, *arms]).astype(float)
    fit = least_squares(sample.y, x, sample.stratum, sample.weights)
    effect_columns = np.arange(x.shape[1] - size, x.shape[1])
    both = (np.bincount(group[sample.arm == 0], minlength=size) > 0) & np.isin(effect_columns, fit.kept)
    if both.sum() < 2 or fit.df < 2:
        raise InputError(
            f"Fewer than two subgroups of '{by}' have both treated and control rows to spare. Use broader subgroups."
        )
    weights = np.column_stack([fit.row_weights(int(j)) for j in effect_columns]) * both
    cell = (sample.treated * size + group)[compared]
    free = np.maximum(1 - fit.leverage, 0)
    df, squares = (
        group_sums(values[compared], cell, 2 * size).reshape(2, size) for values in (free, fit.raw_residuals**2)
    )
    loading = np.array([(weights[rows] ** 2).sum(axis=0) for rows in (~sample.treated, sample.treated)])
    kind = variance_kind(None, sample.cluster is not None)
    unpooled = {}
    noises = {}
    for g in map(int, np.flatnonzero(both)):
        noises[g] = noise = uncertainty(fit, int(effect_columns[g]), kind, sample.cluster)
        units = [
            np.unique(
                (np.arange(sample.n) if sample.cluster is None else sample.cluster)[(group == g) & (sample.arm == a)]
            )
            for a in (0, 1)
        ]
        if min(map(len, units)) > 1 and noise.se > 1e-9 * evidence.se and df[:, g].min() > 0:
            welch = satterthwaite(*zip(loading[:, g] * squares[:, g] / df[:, g], df[:, g], strict=True))
            unpooled[names[g]] = Evidence(
                estimate=float(fit.coefficients[effect_columns[g]]),
                se=noise.se,
                df=max(min(noise.df, welch), 1),
                n=int((group == g).sum()),
                estimand=Estimand.CATE,
                outcome=evidence.outcome,
                arm=evidence.arm,
                part=Part("subgroup", names[g], by, by_label),
                design=evidence.design,
                repeat=evidence.repeat,
                in_trial=True,
                method=say("OLS with an effect for each subgroup, {kind} standard errors", kind=kind),
                influence=(sample.influence(noise.errors),),
            )
    worth = _worth(fit.raw_residuals[compared], cell, 2 * size).reshape(2, size)
    df = df * worth
    squares = squares * worth
    for arm in (0, 1):
        prior_df, typical = _shared_variance(df[arm], squares[arm], fit.rss / fit.df)
        df[arm] += prior_df
        squares[arm] += prior_df * typical
    shares = group_sums(sample.w, group) / sample.n
    covariance = None
    overlap = _correlation(weights.T @ weights)
    variances = (loading * squares / df).sum(axis=0)
    seen = shares * both / (shares @ both)
    overall = uncertainty(fit, np.append(np.zeros(effect_columns[0]), seen), kind, sample.cluster)
    if sample.cluster is not None:
        covariance = _clustered(variances, noises, overall, seen)
    elif np.abs(overlap - np.eye(size)).max() > 0.1:
        covariance = overlap * np.sqrt(np.outer(variances, variances))
    return SubgroupEstimates(
        by_label=by_label,
        names=names,
        group=group,
        fit=fit,
        sizes=np.bincount(group),
        shares=shares,
        estimable=both,
        estimates=fit.coefficients[effect_columns] * both,
        unpooled=unpooled,
        loading=loading,
        df=df,
        squares=squares,
        covariance=covariance,
        overall=float(seen @ fit.coefficients[effect_columns]),
        overall_se=_widened(overall),
    )


def _groups(sample: Sample, by: str) -> tuple[list[str], Ints]:
    data = sample.rows.data
    categories = columns.categories(data, by)
    labels = [*columns.named_values(data, by, categories), say("(blank)")]
    labels = labels if len(set(labels)) == len(labels) else [*categories.all_labels(), say("(blank)")]
    present, group = np.unique(categories.codes[sample.rows.kept] % len(labels), return_inverse=True)
    if not 2 <= len(present) <= MAX_SUBGROUPS:
        raise InputError(
            f"'{by}' has {len(present):,} different values, and subgroups need from 2 to {MAX_SUBGROUPS}. Group "
            "them first."
        )
    return [labels[code] for code in present], group


def _correlation(covariance: Floats) -> Floats:
    sds = np.sqrt(np.diag(covariance)) + 1e-150
    correlation = covariance / sds / sds[:, None]
    np.fill_diagonal(correlation, 1)
    return np.asarray(correlation)


def _widened(noise: Uncertainty) -> float:
    return noise.se * critical(max(noise.df, 1)) / critical(math.inf)


def _worth(residuals: Floats, cell: Ints, cells: int) -> Floats:
    """What one row says about its cell's variance, against a normal row: 2 / (kurtosis - 1).

    So a small cell with no events, or no large amounts, is not mistaken for a precise one. A small cell cannot show
    its own kurtosis, and borrows that of the rest.
    """
    sizes = np.maximum(np.bincount(cell, minlength=cells), 1)
    trust = sizes / (sizes + 100)
    variances = group_sums(residuals**2, cell, cells) / sizes
    scaled = residuals**2 / (trust * variances + (1 - trust) * np.mean(residuals**2))[cell]
    shared = np.mean(scaled**2) / np.mean(scaled) ** 2
    cell_kurtosis = np.where(
        variances > 1e-12 * variances.max(),
        group_sums(residuals**4, cell, cells) / sizes / (variances**2 + 1e-300),
        shared,
    )
    return np.asarray(2 / np.maximum(trust * cell_kurtosis + (1 - trust) * shared - 1, 2))


def _shared_variance(df: Floats, squares: Floats, overall: float) -> tuple[float, float]:
    """The scaled inverse chi-squared prior that the subgroups' variances suggest (Smyth 2004), by maximum likelihood.

    It is never worth less than two observations, so that a subgroup with no spread does not look certain.
    """
    seen = df > 1e-6

    def surprise(logs: Floats) -> float:
        half = np.exp(logs[0]) / 2
        rate = np.exp(logs.sum()) * overall / 2
        after = half + df[seen] / 2
        return -float(
            (
                half * np.log(rate)
                - special.gammaln(half)
                + special.gammaln(after)
                - after * np.log(rate + squares[seen] / 2)
            ).sum()
        )

    floor = -15 if (squares[seen] > 1e-12 * overall).all() else math.log(0.3)
    best = optimize.minimize(surprise, [2.0, 0.0], bounds=[(math.log(2), math.log(30)), (floor, 5)]).x
    return math.exp(best[0]), math.exp(best[1]) * overall


def _clustered(variances: Floats, noises: dict[int, Uncertainty], overall: Uncertainty, shares: Floats) -> Floats:
    """Cluster-robust variances and correlations, steadied where clusters are few, and matched to the overall
    interval.
    """
    errors = np.zeros((len(variances), len(overall.errors)))
    own_df = np.zeros(len(variances))
    for g, noise in noises.items():
        errors[g], own_df[g] = noise.errors, max(noise.df - 1, 0)
    robust = (errors**2).sum(axis=1)
    typical = variances * max((own_df @ (robust / np.maximum(variances, 1e-300))) / max(own_df.sum(), 1e-9), 1)
    sds = np.sqrt((own_df * robust + 4 * typical) / (own_df + 4))
    trust = errors.shape[1] / (errors.shape[1] + len(variances))
    covariance = (trust * _correlation(errors @ errors.T) + (1 - trust) * np.eye(len(sds))) * np.outer(sds, sds)
    wanted = _widened(overall) ** 2
    return np.asarray(covariance * max(wanted / (shares @ covariance @ shares), 1))


def holm(p_values: Floats) -> Floats:
    """P-values corrected for testing them all (Holm 1979)."""
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.minimum(np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)), 1)
    return corrected
