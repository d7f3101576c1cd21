"""Surrogate estimates as evidence, with their assumptions in view."""

import math
from dataclasses import replace
from typing import Any, Unpack

import pandas as pd

from bayesie.data import columns
from bayesie.data.columns import Names, has_values
from bayesie.data.options import Regressed, takes
from bayesie.data.sample import select
from bayesie.designs.shared.combination import weighted_sum
from bayesie.designs.shared.confounding import OmittedVariable, gap_in_words, turning_point
from bayesie.designs.shared.repetition import clustered_errors, repetition_checks
from bayesie.designs.shared.scales import on_every_scale
from bayesie.designs.shared.trial import trial_evidence
from bayesie.designs.shared.trial_checks import attrition
from bayesie.designs.surrogate import estimators
from bayesie.designs.surrogate.estimators import Estimate
from bayesie.designs.surrogate.samples import Samples, compare, pair_samples
from bayesie.effect.arrays import Ints
from bayesie.effect.evidence import Caveat, Evidence
from bayesie.effect.exhibits import Check
from bayesie.effect.priors import Prior
from bayesie.effect.units import Estimand
from bayesie.effect.wording import p_value
from bayesie.errors import InputError
from bayesie.regression.two_stage import TwoStage
from bayesie.regression.variance import satterthwaite

FAILS_BELOW = 0.05
FAILED = "The backtest failed: the surrogates do not carry the effect"


def as_evidence(samples: Samples, found: Estimate) -> Evidence:
    variances = [(float(part.values @ part.values), df) for part, df in found.parts]
    return Evidence(
        estimate=float(found.value),
        se=math.sqrt(sum(variance for variance, _ in variances)),
        df=satterthwaite(*variances),
        n=samples.trial.n,
        estimand=Estimand.ITT,
        outcome=samples.outcome(found.predicted),
        method=f"{found.method}, with the errors of both samples ({samples.observed.n:,} observational rows)",
        influence=tuple(part for part, _ in found.parts),
        details={"se_trial_only": math.sqrt(variances[0][0]), "n_observational": samples.observed.n},
    )


def _estimate(
    method: str,
    experiment: pd.DataFrame,
    observational: pd.DataFrame,
    outcome: str,
    treatment: str,
    surrogates: Names,
    covariates: Names,
    learner: Any,
    direct_effect: Prior | None,
    seed: int,
    options: Regressed,
) -> Evidence:
    samples = pair_samples(experiment, observational, outcome, treatment, surrogates, covariates, options)
    checks = [
        samples.trial.rows.check(),
        samples.observed.rows.check("observational rows"),
        attrition(samples.trial),
        *compare(samples),
    ]
    estimator = estimators.index if method == "index" else estimators.doubly_robust
    found = estimators.score(samples) if method == "score" else estimator(samples, learner, seed)
    evidence = as_evidence(samples, found)
    checks += _repetition(samples, evidence)
    r_squared = 1 - float(found.held_out_errors @ found.held_out_errors) / samples.observed.n / float(
        samples.observed.y.var()
    )
    message = f"The index explains {max(r_squared, 0):.0%} of the long-term outcome's variance in held-out rows."
    checks.append(
        Check(
            name="prediction",
            status="warning" if r_squared < 0.1 else "ok",
            message=message,
            values={"r_squared": r_squared},
        )
    )
    withheld = None
    if has_values(experiment, outcome):
        known = {"outcome": outcome, "treatment": treatment, "two_arms": True, **options}
        tests, withheld = _against_the_truth(
            evidence, experiment, columns.names(surrogates), columns.names(covariates), known
        )
        checks += tests

    result, _ = samples.in_trial(found.predicted)
    confounding = OmittedVariable.of(
        samples.linear, result.fit.row_weights(result.column) @ samples.z, evidence.estimate, evidence.outcome
    )

    def caveat(threshold: float) -> Caveat:
        return Caveat(
            "This assumes that the surrogates carry the whole effect. A direct effect of "
            f"{'+' if threshold > evidence.estimate else '−'}"
            f"{gap_in_words(evidence.estimate, threshold, evidence.outcome)} would move the estimate "
            f"{turning_point(threshold)}. "
            f"So would a confounder explaining {confounding.share_in_words(threshold)} of the remaining variance "
            "of both "
            "the surrogates and the outcome."
        )

    direct = direct_effect.converted(evidence.outcome) if direct_effect else None
    if direct:
        message = f"Posteriors allow for a direct effect, with mean {direct.mean():.3g} and SD {direct.sd():.3g}."
        checks.append(Check(name="prior on the direct effect", status="note", message=message))
    linear = method == "index" and learner is None
    return replace(
        evidence,
        checks=tuple(checks),
        caveat=caveat,
        withheld=withheld,
        details={**evidence.details, "sensitivity": lambda: confounding},
        model=TwoStage(
            evidence.estimate,
            evidence.se,
            evidence.df,
            (lambda: estimators.stages(samples)) if linear else None,
            direct,
        ),
    )


def _repetition(samples: Samples, evidence: Evidence) -> list[Check]:
    """Repeated rows in the trial widen its part of the error, and leave the other sample's as it is."""
    errors = evidence.influence[0].values
    other_variance = max(evidence.se**2 - float(errors @ errors), 0)

    def clustered(groups: Ints) -> tuple[float, float]:
        se, df = clustered_errors(samples.trial, errors)(groups)
        return math.sqrt(se**2 + other_variance), df

    trial = replace(samples.trial, outcome=evidence.outcome, x=samples.z)
    return repetition_checks(trial, evidence.estimate, evidence.se, clustered)


def _against_the_truth(
    evidence: Evidence, experiment: pd.DataFrame, surrogates: list[str], covariates: list[str], known: dict[str, Any]
) -> tuple[list[Check], str | None]:
    """Where the trial has the long-term outcome: the backtest, and the test of a direct effect."""
    weighting = known.pop("weighting", None)
    try:
        observed = select(experiment, covariates=covariates, required=surrogates, **known)
        truth = trial_evidence(observed, weighting=weighting)
        direct = trial_evidence(select(experiment, covariates=surrogates + covariates, **known), weighting=weighting)
    except InputError as error:
        return [Check(name="backtest", status="note", message=f"Could not be run. {error}")], None
    gap = weighted_sum([truth, evidence], [1, -1])
    failed = gap.p_value < FAILS_BELOW
    told = f"The trial's own estimate is {truth.in_words()}, and the surrogates give {evidence.in_words()}"
    checks = [
        Check(
            name="backtest",
            status="failed" if failed else "ok",
            message=f"{told}: a gap of {gap.in_words()}, {p_value(gap.p_value)}.",
            values={"experimental": truth.estimate, "gap": gap.estimate, "p": gap.p_value},
        ),
        Check(
            name="direct effect",
            status="warning" if direct.p_value < FAILS_BELOW else "ok",
            message=f"Given the surrogates, treatment still shifts the outcome by {direct.in_words()}, "
            f"{p_value(direct.p_value)}.",
            values={"estimate": direct.estimate, "se": direct.se, "p": direct.p_value},
        ),
    ]
    return checks, f"{FAILED}. {told}." if failed else None


@on_every_scale()
@takes(Regressed)
def surrogate_index(
    experiment: pd.DataFrame,
    observational: pd.DataFrame,
    outcome: str,
    treatment: str,
    *,
    surrogates: Names,
    covariates: Names = None,
    learner: Any = None,
    direct_effect: Prior | None = None,
    seed: int = 1,
    **options: Unpack[Regressed],
) -> Evidence:
    """The effect on the long-term outcome as the observational sample predicts it from the surrogates.

    Linear unless a scikit-learn `learner` is given. `direct_effect` is a prior on any effect that bypasses the
    surrogates; it widens posteriors. `update(..., engine="stan")` fits both stages of the linear index together.
    If the experiment has the outcome too, it is used only for a backtest.
    """
    return _estimate(
        "index",
        experiment,
        observational,
        outcome,
        treatment,
        surrogates,
        covariates,
        learner,
        direct_effect,
        seed,
        options,
    )


@on_every_scale()
@takes(Regressed)
def surrogate_score(
    experiment: pd.DataFrame,
    observational: pd.DataFrame,
    outcome: str,
    treatment: str,
    *,
    surrogates: Names,
    covariates: Names = None,
    doubly_robust: bool = False,
    learner: Any = None,
    direct_effect: Prior | None = None,
    seed: int = 1,
    **options: Unpack[Regressed],
) -> Evidence:
    """Observational outcomes, weighted by the chance of treatment given the surrogates and by the sampling score.

    `doubly_robust=True` combines that with a cross-fitted index, which may use a `learner`.
    """
    if learner is not None and not doubly_robust:
        raise InputError(
            "The score's weights come from logits. A learner needs doubly_robust=True, or surrogate_index."
        )
    method = "doubly robust" if doubly_robust else "score"
    return _estimate(
        method,
        experiment,
        observational,
        outcome,
        treatment,
        surrogates,
        covariates,
        learner,
        direct_effect,
        seed,
        options,
    )
