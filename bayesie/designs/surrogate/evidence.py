"""Surrogate estimates as evidence, with their assumptions in view."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np
import pandas as pd

from bayesie.data import columns
from bayesie.data.columns import Names, has_values
from bayesie.data.options import Regressed, takes
from bayesie.data.sample import select
from bayesie.designs.shared.assumptions import gap_in_words, turning_point
from bayesie.designs.shared.combination import weighted_sum
from bayesie.designs.shared.confounding import OmittedVariable
from bayesie.designs.shared.repetition import clustered_errors, repetition_checks
from bayesie.designs.shared.scales import on_every_scale
from bayesie.designs.shared.trial import trial_evidence
from bayesie.designs.shared.trial_checks import attrition
from bayesie.designs.surrogate import estimators
from bayesie.designs.surrogate.backtest import Backtest
from bayesie.designs.surrogate.comparability import compare
from bayesie.designs.surrogate.estimators import Estimate
from bayesie.designs.surrogate.prediction import BACKTEST_CHECK, SurrogateEvidence, as_evidence
from bayesie.designs.surrogate.samples import Samples, Surrogates, pair_samples, surrogate_keys, trial_fingerprint
from bayesie.designs.surrogate.verdict import Gap, Margin, gap_of
from bayesie.effect.arrays import Ints
from bayesie.effect.checks import Assumption, Caveat, Check, Status
from bayesie.effect.evidence import Evidence
from bayesie.effect.messages import say, term, together
from bayesie.effect.priors import Prior
from bayesie.effect.wording import p_value
from bayesie.errors import InputError, listed
from bayesie.regression.two_stage import DIRECT_CHECK, TwoStage

WARNS_BELOW = 0.05


@dataclass(frozen=True)
class Surrogacy(Assumption):
    confounding: OmittedVariable

    def caveat(self, threshold: float) -> Caveat:
        estimate = self.confounding.point
        text = say(
            "This assumes that the surrogates carry the whole effect. A direct effect of {sign}{gap} would move the "
            "estimate {where}. So would a confounder explaining {share} of the remaining variance of both the "
            "surrogates and the outcome.",
            sign="+" if threshold > estimate else "−",
            gap=gap_in_words(estimate, threshold, self.confounding.outcome),
            where=turning_point(threshold),
            share=self.confounding.share_in_words(threshold),
        )
        return Caveat(text)


def _estimate(
    method: str,
    experiment: pd.DataFrame,
    observational: pd.DataFrame,
    outcome: str,
    treatment: str,
    surrogates: Surrogates,
    covariates: Names,
    learner: Any,
    direct_effect: Prior | None,
    backtests: Backtest | Sequence[Backtest],
    margin: Margin,
    seed: int,
    options: Regressed,
) -> Evidence:
    samples = pair_samples(experiment, observational, outcome, treatment, surrogates, covariates, options)
    checks = [
        samples.trial.rows.check(),
        samples.observed.rows.check(term("observational rows")),
        attrition(samples.trial),
        *compare(samples),
    ]
    estimator = estimators.index if method == "index" else estimators.doubly_robust
    estimate = estimators.score(samples) if method == "score" else estimator(samples, learner, seed)
    evidence = as_evidence(samples, estimate)
    checks += _repetition(samples, evidence)
    checks.append(_prediction(samples, estimate))
    gap = None
    if has_values(experiment, outcome):
        known = {"outcome": outcome, "treatment": treatment, "two_arms": True, **options}
        tests, gap = _against_the_truth(evidence, experiment, columns.names(covariates), known, margin)
        checks += tests
    else:
        message = say("None was run: the trial has no later outcome to test the surrogates on.")
        checks.append(Check(name=BACKTEST_CHECK, status="note", message=message, values={"untested": 1}))

    result, _ = samples.in_trial(estimate.predicted)
    confounding = OmittedVariable.of(
        samples.linear, result.fit.row_weights(result.column) @ samples.z, evidence.estimate, evidence.outcome
    )

    direct = direct_effect.converted(evidence.outcome) if direct_effect else None
    if direct:
        values = {"mean": direct.mean(), "sd": direct.sd()}
        message = say("Posteriors allow for a direct effect, with mean {mean:.3g} and SD {sd:.3g}.", **values)
        checks.append(Check(name=DIRECT_CHECK, status="note", message=message, values=values))
    linear = method == "index" and learner is None
    evidence = replace(
        evidence,
        checks=tuple(checks),
        assumption=Surrogacy(confounding),
        given_likelihood=TwoStage(evidence.estimate, evidence.se, evidence.df, samples if linear else None, direct),
    )
    if gap:
        evidence = replace(evidence, own_gap=gap).widened_by([gap])
    if gap and gap.verdict == "contradicted":
        failure = say("The backtest failed: the surrogates do not carry the effect.")
        evidence = replace(evidence, withheld=together([failure, evidence.check(BACKTEST_CHECK).message]))
    return _with_earlier_trials(evidence, backtests if isinstance(backtests, Sequence) else [backtests], treatment)


def _with_earlier_trials(
    evidence: SurrogateEvidence, backtests: Sequence[Backtest], treatment: str
) -> SurrogateEvidence:
    for backtest in backtests:
        if not isinstance(backtest, Backtest):
            raise InputError(f"`backtests` takes what surrogate_backtest returns, and not {type(backtest).__name__}.")
        if backtest.result.surrogates != surrogate_keys(evidence.samples.surrogates):
            raise InputError(
                f"A backtest is of the surrogates {listed(backtest.result.surrogates)}, but this prediction uses "
                f"{listed(evidence.samples.surrogates)}. Test the same ones, under the same names."
            )
        samples = evidence.samples
        is_own = backtest.fingerprint == trial_fingerprint(samples.trial.rows.data, treatment, samples.surrogates)
        is_of_this_arm = is_own and backtest.trials[0].experimental.arm == evidence.arm
        evidence = backtest.result.applied_to(evidence) if is_of_this_arm else backtest.result.carried_into(evidence)
    return evidence


def _prediction(samples: Samples, estimate: Estimate) -> Check:
    r_squared = 1 - float(np.mean(estimate.held_out_errors**2) / samples.observed.y.var())
    message = say(
        "The index explains {share:.0%} of the long-term outcome's variance in held-out rows.", share=max(r_squared, 0)
    )
    status: Status = "warning" if r_squared < 0.1 else "ok"
    return Check(name=term("prediction"), status=status, message=message, values={"r_squared": r_squared})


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
    evidence: SurrogateEvidence, experiment: pd.DataFrame, covariates: list[str], known: dict[str, Any], margin: Margin
) -> tuple[list[Check], Gap | None]:
    """Where the trial has the long-term outcome: the backtest, and the test of a direct effect."""
    surrogates = evidence.samples.surrogates
    weighting = known.pop("weighting", None)
    try:
        observed = select(experiment, covariates=covariates, required=surrogates, **known)
        truth = trial_evidence(observed, weighting=weighting)
        direct = trial_evidence(select(experiment, covariates=surrogates + covariates, **known), weighting=weighting)
    except InputError as error:
        return [Check(name=BACKTEST_CHECK, status="note", message=say("Could not be run. {error}", error=error))], None
    gap = weighted_sum([truth, evidence], [1, -1])
    judged = gap_of(truth, gap, margin)
    status: Status = "ok" if judged.verdict == "supported" and not judged.has_little_to_predict else "warning"
    comparison = say(
        "The trial's own estimate is {truth}, and the surrogates give {prediction}: a gap of {gap}, {p}.",
        truth=truth.in_words(),
        prediction=evidence.in_words(),
        gap=gap.in_words(),
        p=p_value(gap.p_value),
    )
    remainder = say(
        "Given the surrogates, treatment still shifts the outcome by {effect}, {p}.",
        effect=direct.in_words(),
        p=p_value(direct.p_value),
    )
    checks = [
        Check(
            name=BACKTEST_CHECK,
            status="failed" if judged.verdict == "contradicted" else status,
            message=together([comparison, judged.in_words()]),
            values={"experimental": truth.estimate, "gap": gap.estimate, "p": gap.p_value, "margin": judged.margin},
        ),
        Check(
            name=term("direct effect"),
            status="warning" if direct.p_value < WARNS_BELOW else "ok",
            message=remainder,
            values={"estimate": direct.estimate, "se": direct.se, "p": direct.p_value},
        ),
    ]
    return checks, judged


@on_every_scale()
@takes(Regressed)
def surrogate_index(
    experiment: pd.DataFrame,
    observational: pd.DataFrame,
    outcome: str,
    treatment: str,
    *,
    surrogates: Surrogates,
    covariates: Names = None,
    learner: Any = None,
    direct_effect: Prior | None = None,
    backtests: Backtest | Sequence[Backtest] = (),
    margin: Margin = None,
    seed: int = 1,
    **options: Unpack[Regressed],
) -> Evidence:
    """The effect on the long-term outcome as the observational sample predicts it from the surrogates.

    Linear unless a scikit-learn `learner` is given. `direct_effect` is a prior on any effect that bypasses the
    surrogates; it widens posteriors. `update(..., engine="stan")` fits both stages of the linear index together.
    If the experiment has the outcome too, it is used only for a backtest.

    Parameters:
        learner: A scikit-learn model of the outcome.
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
        backtests,
        margin,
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
    surrogates: Surrogates,
    covariates: Names = None,
    doubly_robust: bool = False,
    learner: Any = None,
    direct_effect: Prior | None = None,
    backtests: Backtest | Sequence[Backtest] = (),
    margin: Margin = None,
    seed: int = 1,
    **options: Unpack[Regressed],
) -> Evidence:
    """Observational outcomes, weighted by the chance of treatment given the surrogates and by the sampling score.

    `doubly_robust=True` combines that with a cross-fitted index, which may use a `learner`.

    Parameters:
        doubly_robust: Whether to combine the score with the index.
        learner: A scikit-learn model for that index.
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
        backtests,
        margin,
        seed,
        options,
    )
