"""Instrumental variables, with inference that survives a weak instrument."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Unpack

import numpy as np
import pandas as pd
from scipy import optimize, special

from bayesie.data import columns
from bayesie.data.arms import read_arms
from bayesie.data.columns import Names
from bayesie.data.covariates import Encoding
from bayesie.data.options import Stratified, takes
from bayesie.data.sample import refuse_double_roles, select
from bayesie.designs.shared.confounding import assumption
from bayesie.designs.shared.repetition import clustered_errors, repetition_checks
from bayesie.designs.shared.scales import on_every_scale
from bayesie.designs.shared.weighting import weighted_for_strata
from bayesie.effect.arrays import Floats
from bayesie.effect.evidence import Evidence
from bayesie.effect.exhibits import Chart, Check, Mark, series
from bayesie.effect.likelihood import Likelihood
from bayesie.effect.units import Estimand
from bayesie.effect.wording import number, p_value, span
from bayesie.errors import InputError, listed
from bayesie.regression.guard import guarded
from bayesie.regression.least_squares import Fit, least_squares
from bayesie.regression.variance import comparison_uncertainty, uncertainty, variance_kind

FEW_CLUSTERS = 30  # degrees of freedom, below which CR1 is too small
WEAK = 10
STRONG = 104.7  # the first-stage F above which the t interval is valid (Lee, McCrary, Moreira and Porter 2022)


@dataclass(frozen=True, eq=False)
class AndersonRubin(Likelihood):
    """The profile likelihood: how well outcome − effect × treatment is unrelated to the instruments.

    It levels off instead of vanishing, by as much as the first stage could be zero.
    """

    centre: float
    scale: float
    reduced: Floats  # the instruments' coefficients for the outcome, and for the treatment
    first: Floats
    covariance: Floats  # of those two, stacked
    df: float

    def statistic(self, effect: Floats) -> Floats:
        k, b = len(self.first), np.asarray(effect)[..., None, None]
        v = self.covariance
        variance = v[:k, :k] - b * (v[:k, k:] + v[k:, :k]) + b**2 * v[k:, k:]
        gap = self.reduced[:, None] - b * self.first[:, None]
        return np.asarray((gap * (np.linalg.pinv(variance, hermitian=True) @ gap)).sum(axis=(-1, -2)))

    def __call__(self, effect: Floats) -> Floats:
        return -(self.df + 1) / 2 * np.log1p(self.statistic(effect) / self.df)

    @cached_property
    def grid(self) -> Floats:
        return np.asarray(self.centre + self.scale * np.sinh(np.linspace(-15, 15, 1501)))

    def confidence_set(self, level: float = 0.95, above: float = 0.0) -> list[tuple[float, float]]:
        """The intervals of effects that the test does not reject. They may be unbounded, or none."""
        bar = above + len(self.first) * special.fdtri(len(self.first), self.df, level)
        inside = self.statistic(self.grid) <= bar
        ends = [
            optimize.brentq(lambda b: self.statistic(b) - bar, *self.grid[i : i + 2], xtol=1e-10 * self.scale)
            for i in np.flatnonzero(np.diff(inside))
        ]
        ends = [-math.inf] * int(inside[0]) + ends + [math.inf] * int(inside[-1])
        return list(zip(ends[::2], ends[1::2], strict=True))

    def hull(self, level: float) -> tuple[float, float]:
        """The smallest interval around the set. An empty set is measured from the best fit instead."""
        pieces = self.confidence_set(level) or self.confidence_set(level, float(self.statistic(self.grid).min()))
        return pieces[0][0], pieces[-1][1]

    @cached_property
    def support(self) -> tuple[float, float]:
        return self.hull(0.999)

    @property
    def tail_df(self) -> float:
        return math.inf if np.isfinite(self.support).all() else 0.0

    @property
    def regular(self) -> bool:
        return False


@on_every_scale()
@takes(Stratified)
def iv(
    data: pd.DataFrame,
    outcome: str,
    treatment: str,
    *,
    instruments: Names,
    covariates: Names = None,
    se: str | None = None,
    weighting: str = "regression",
    **options: Unpack[Stratified],
) -> Evidence:
    """Two-stage least squares for one `treatment`, which may be 0/1 or a quantity. `se` is HC1, or with
    clusters CR1, or CR2 if they are few.

    Unless the first stage is very strong, posteriors use the Anderson-Rubin likelihood and not the normal
    approximation. Below an F of 10, `interval()` is Anderson-Rubin's too, and may be unbounded.

    With strata and one yes-or-no instrument, `weighting` is as in `itt`.
    """
    movers = columns.names(instruments)
    if not movers:
        raise InputError("No instruments are given. Name the columns that shift treatment and nothing else.")
    refuse_double_roles(
        data, {"the outcome": outcome, "the treatment": treatment, "an instrument": movers, "a covariate": covariates}
    )
    clustered = options.get("cluster") is not None
    kind = variance_kind(se or ("CR1" if clustered else "HC1"), clustered)
    coded = options.get("treated") is not None or options.get("control") is not None or columns.is_text(data, treatment)
    sample = select(
        data,
        outcome=outcome,
        treatment=treatment if coded else None,
        extra=[] if coded else [treatment],
        required=movers,
        covariates=covariates,
        two_arms=True,
        **options,
    )
    d = sample.treated * 1.0 if coded else sample.extra[treatment]
    if len(values := np.unique(d)) <= 2 and set(values) != {0, 1}:
        read_arms(data[sample.rows.kept], treatment)  # refuses, rather than guess which value is treatment
    z, p = Encoding.learn(data, movers, sample.rows.kept).matrix(data, sample.rows.kept), sample.x.shape[1]
    two_arms = z.shape[1] == 1 and len(np.unique(z)) == 2  # as in a trial
    encouraged = (z[:, 0] > z[:, 0].mean()) * 1
    if two_arms:
        sample = replace(sample, weights=weighted_for_strata(replace(sample, arm=encouraged), weighting).weights)
    elif weighting != "regression":
        raise InputError("`weighting` needs a single instrument with two values. Leave it out.")

    def regress(y: Floats, last: Floats) -> Fit:
        return least_squares(y, np.column_stack([sample.x, last]), sample.stratum, sample.weights)

    reduced, first = regress(sample.y, z), regress(d, z)
    used = [j for j in first.kept if j >= p]
    second = regress(sample.y, d - first.raw_residuals)
    if not used or p not in second.kept:
        raise InputError(
            f"{listed(movers)} does not move '{treatment}' at all, once the covariates and strata are allowed "
            "for. Check the instrument."
        )
    if sample.cluster is not None:
        for column in z.T:
            if len(np.unique(column)) == 2:
                comparison_uncertainty(
                    column, sample.cluster, column > column.min(), sample.w
                )  # refuses a lone cluster
        if se is None and uncertainty(second, p, "CR2", sample.cluster).df < FEW_CLUSTERS:
            kind = "CR2"
    estimate = float(second.coefficients[-1])
    residuals = second.residuals - estimate * first.residuals
    noise = uncertainty(second, p, kind, sample.cluster, residuals)
    robust = kind if kind != "classical" else "HC1"
    parts = [uncertainty(fit, j, robust, sample.cluster) for fit in (reduced, first) for j in used]
    if se is None and two_arms:
        noise = guarded(noise, second, p, encouraged, sample.cluster, residuals)
        parts[0] = guarded(parts[0], reduced, p, encouraged, sample.cluster)
    errors = np.array([part.errors for part in parts])
    test = AndersonRubin(
        estimate,
        noise.se,
        reduced.coefficients[used],
        first.coefficients[used],
        errors @ errors.T,
        min(part.df for part in parts),
    )
    k, perfect = len(used), first.rss < 1e-18 * sample.n * d.var()
    f = math.inf if perfect else float(test.first @ np.linalg.pinv(test.covariance[k:, k:]) @ test.first) / k
    classical_f = math.inf if perfect else (regress(d, z[:, :0]).rss / first.rss - 1) * first.df / k
    untreated = d == 0 if len(values) == 2 else np.ones(sample.n, dtype=bool)
    about = sample.outcome_against(untreated)
    evidence = Evidence(
        estimate=estimate,
        se=noise.se,
        df=noise.df,
        n=sample.n,
        estimand=Estimand.LATE,
        outcome=about,
        method=f"Two-stage least squares, {kind} standard errors",
        model=test if f < STRONG else None,
        confidence=test.hull if f < WEAK else None,
        influence=(sample.influence(noise.errors),),
        details={"first_stage_f": f, "first_stage_f_classical": classical_f, "anderson_rubin": test.confidence_set()},
        caveat=assumption(f"that {listed(movers)} affects the outcome only through '{treatment}'", estimate, about),
    )
    repeated = repetition_checks(sample, estimate, noise.se, clustered_errors(sample, noise.errors), encouraged)
    checks = (sample.rows.check(), *_checks(test, f), *repeated)
    return replace(evidence, checks=checks, exhibits=(_figure(test, evidence),))


def _checks(test: AndersonRubin, f: float) -> list[Check]:
    advice = "The instrument is weak, so the interval and posteriors" if f < WEAK else "Posteriors"
    message = f"F = {number(f)}." + f" {advice} use Anderson and Rubin's test, not the normal approximation." * (
        f < STRONG
    )
    pieces = " and ".join(span(piece, test.scale) for piece in test.confidence_set()) or "empty"
    checks = [
        Check(name="first stage", status="warning" if f < WEAK else "ok", message=message, values={"F": f}),
        Check(name="Anderson-Rubin set", status="note", message=f"The 95% set, in the outcome's units, is {pieces}."),
    ]
    if len(test.first) > 1:
        p = float(special.chdtrc(len(test.first) - 1, test.statistic(test.grid).min()))
        verdict = "disagree" if p < 0.05 else "agree"
        checks.append(
            Check(
                name="instruments agree",
                status="warning" if p < 0.05 else "ok",
                message=f"The instruments {verdict} about the effect ({p_value(p)}).",
            )
        )
    return checks


def _figure(test: AndersonRubin, evidence: Evidence) -> Chart:
    x, k, scale = (test.centre + test.scale * np.linspace(-6, 6, 161), len(test.first), evidence.outcome.reader_scale)
    normal = 2 * special.ndtr(-np.abs(x - test.centre) / test.scale)
    return Chart(
        title="Which effects the instrument rules out",
        caption="Effects with a p-value above 0.05 form the 95% set. Where the curves part, trust Anderson-Rubin's.",
        x_label=evidence.outcome.axis_label,
        y_label="p-value",
        series=[
            series(x * scale, special.fdtrc(k, test.df, test.statistic(x) / k), "Anderson-Rubin"),
            series(x * scale, normal, "Normal approximation", style="dashed", colour=-1),
        ],
        marks=[Mark(at=0.05, axis="y", label="0.05")],
    )
