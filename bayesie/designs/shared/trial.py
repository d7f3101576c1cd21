"""Evidence from a validated trial sample: least squares, and the likelihood that agrees with it."""

import math
from dataclasses import dataclass, field

import numpy as np

from bayesie.data.arms import Level
from bayesie.data.covariates import Baseline, FixedEffect, Term
from bayesie.data.sample import Sample
from bayesie.designs.shared.arms import ArmFit, regress_on_arms
from bayesie.designs.shared.interactions import interacted_covariates
from bayesie.designs.shared.repetition import repetition_checks
from bayesie.designs.shared.trial_checks import trial_checks
from bayesie.designs.shared.weighting import weighted_for_strata, weighting_gap
from bayesie.effect.arrays import Ints
from bayesie.effect.checks import Check
from bayesie.effect.evidence import Evidence
from bayesie.effect.likelihood import Likelihood, critical
from bayesie.effect.messages import say, term, together
from bayesie.effect.units import Estimand
from bayesie.effect.wording import number, quoted, span
from bayesie.errors import InputError
from bayesie.regression.guard import MATTERS
from bayesie.regression.hierarchical import FewUnits, StrataModel
from bayesie.regression.variance import Uncertainty, uncertainty, variance_kind


@dataclass(frozen=True, kw_only=True)
class Specification:
    """What `itt` was told of the trial, apart from the outcome."""

    treatment: str
    treated: Level = None
    control: Level = None
    other_arms: tuple[str, ...] = ()
    strata: tuple[str, ...] = ()
    cluster: str | None = None
    weights: str | None = None
    se: str | None = None
    lin: bool = False
    weighting: str = "auto"
    covariates: tuple[str, ...] = ()
    fixed_effects: tuple[str, ...] = ()
    balance: tuple[str, ...] = ()
    where: str | None = None


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class TrialEvidence(Evidence):
    """It keeps the `trial`'s rows and regression, for the models and checks that need them.

    `subgroups` are the columns across whose groups `evaluate` will pool the effect.
    """

    trial: ArmFit = field(repr=False)
    subgroups: tuple[str, ...] = field(default=(), repr=False)
    specification: Specification | None = field(default=None, repr=False)
    indexed: tuple[tuple[float, Evidence], ...] = field(default=(), repr=False)  # for an index, its outcomes' weights


def trial_behind(evidence: Evidence) -> TrialEvidence | None:
    """The evidence itself if it is a trial's, or the effect in levels that a ratio of means came from."""
    if isinstance(evidence, TrialEvidence):
        return evidence
    return evidence.for_money if isinstance(evidence.for_money, TrialEvidence) else None


def trial_evidence(
    sample: Sample, se: str | None = None, lin: bool = False, weighting: str | None = None
) -> TrialEvidence:
    """Under a flat prior the posterior agrees with the frequentist interval, unless that is CR1's and too narrow."""
    kind = variance_kind(se, sample.clusters is not None)
    result = regress_on_arms(weighted_for_strata(sample, weighting), lin=lin)
    usual = result.uncertainty(kind)
    if usual.se <= 1e-9 * sample.y.std() or usual.df < 0.99:
        raise InputError(
            f"Treatment, strata and covariates leave no variation in '{sample.outcome}' from which to estimate "
            "a variance. Check that no covariate is a copy of the outcome, and that it varies within arms."
        )
    shown = usual if se else result.guarded(usual)
    believed = _at_least_cr2(result, shown) if kind in ("CR0", "CR1") else shown
    interacted = interacted_covariates(result)

    def clustered(groups: Ints) -> tuple[float, float]:
        return uncertainty(result.fit, result.column, "CR2", groups)[:2]

    checks = [*trial_checks(result, believed.df), *repetition_checks(sample, result.estimate, shown.se, clustered)]
    if result.sample.comparable is not None:
        checks.append(_weighting_check(sample, kind, lin))
    if shown is not usual:
        checks.append(_guard_check(result, usual, kind))
    if believed is not shown:
        checks.append(_cr2_check(result, believed, kind))
    if interacted:
        checks.append(_subgroup_check(interacted))
    return TrialEvidence(
        estimate=result.estimate,
        se=shown.se,
        df=shown.df,
        n=sample.n,
        estimand=Estimand.CATE if interacted else Estimand.ITT,
        outcome=result.sample.outcome,
        arm=sample.arms.treated,
        design="itt",
        in_trial=True,
        valued=not interacted,
        method=_method(result.sample, kind, shown is not usual, lin),
        checks=tuple(checks),
        given_likelihood=_likelihood(result, believed),
        influence=(sample.influence(believed.errors),),
        trial=result,
    )


def _at_least_cr2(result: ArmFit, asked: Uncertainty) -> Uncertainty:
    """CR1 ignores what strata of a few clusters absorb. With pairs, it has half the true variance."""
    try:
        sound = result.uncertainty("CR2")
    except InputError:  # clusters too large for CR2, which is what CR1 is then asked for
        return asked
    too_narrow = sound.df >= 0.99 and critical(sound.df) * sound.se > MATTERS * critical(asked.df) * asked.se
    return sound if too_narrow else asked


def _likelihood(result: ArmFit, noise: Uncertainty) -> Likelihood:
    """The strata model, stretched by the robust interval's width over the classical one's; or, where a few clusters
    or a small arm leave fewer degrees of freedom than the rows would, the t itself.
    """
    fit = result.fit
    classical = math.sqrt(fit.rss / fit.df) * float(np.linalg.norm(fit.direction(result.column)))
    stretch = critical(noise.df) * noise.se / (critical(fit.df) * classical)
    strata = StrataModel(fit, stretch, float(result.sample.y.std()))
    return FewUnits(result.estimate, noise.se, noise.df, strata) if noise.df < fit.df else strata


def _method(sample: Sample, kind: str, guarded: bool, lin: bool) -> str:
    parts = [say("OLS") if sample.weights is None else say("Weighted least squares")]
    if sample.strata:
        parts.append(say("strata effects") if sample.comparable is None else say("strata counted by their size"))
    if fixed := sample.encoding.names_of(FixedEffect):
        parts.append(say("fixed effects for {columns}", columns=quoted(fixed)))
    if sample.encoding.columns_of(Baseline):
        parts.append(say("the outcome at baseline"))
    if sample.encoding.columns_of(Term) or (lin and sample.encoding.columns_of(Baseline)):
        parts.append(say("Lin-adjusted covariates") if lin else say("covariates"))
    errors = say("guarded {kind} standard errors", kind=kind) if guarded else say("{kind} standard errors", kind=kind)
    if sample.clusters:
        errors = together([errors, say("clustered by {column}", column=sample.cluster_name)])
    return together([*parts, errors], ", ")


def _interval(result: ArmFit, noise: Uncertainty) -> str:
    scale = result.sample.outcome.reader_scale
    half = critical(noise.df) * noise.se
    return span((scale * (result.estimate - half), scale * (result.estimate + half)), scale * noise.se)


def _weighting_check(sample: Sample, kind: str, lin: bool) -> Check:
    dummies = regress_on_arms(sample, lin=lin)
    noise = dummies.uncertainty(kind)
    scale = sample.outcome.reader_scale
    message = say(
        "Each stratum counts by its size, as strata dummies alone would favour those with even arms. They give "
        '{estimate} ({interval}), as weighting = "regression" does.',
        estimate=number(scale * dummies.estimate, scale * noise.se),
        interval=_interval(dummies, noise),
    )
    values = {"gap": weighting_gap(sample), "regression": dummies.estimate, "regression_se": noise.se}
    return Check(name=term("weighting"), status="note", message=message, values=values)


def _guard_check(result: ArmFit, usual: Uncertainty, kind: str) -> Check:
    message = say(
        "One arm is too small to show its own spread, so the interval allows for what it may have missed. "
        'se = "{kind}" gives the usual one, {interval}.',
        kind=kind,
        interval=_interval(result, usual),
    )
    return Check(name=term("small arm"), status="note", message=message, values={"usual_se": usual.se})


def _cr2_check(result: ArmFit, sound: Uncertainty, kind: str) -> Check:
    message = say(
        "{kind} is shown as asked, but is too narrow with so few clusters, or so few in each stratum. The chances and "
        "the verdict use CR2, whose 95% interval is {interval}.",
        kind=kind,
        interval=_interval(result, sound),
    )
    values = {"se": sound.se, "df": sound.df}
    return Check(name=term("standard error"), status="warning", message=message, values=values)


def _subgroup_check(interacted: list[str]) -> Check:
    message = say(
        "The covariate {names} varies in one arm only, as treatment times another column does. So this is the effect "
        "in the subgroup where it is zero. Remove it for the overall effect, and use `subgroups` to compare groups.",
        names=quoted(interacted),
    )
    return Check(name=term("not the overall effect"), status="warning", message=message)
