"""What every design for selection on observables starts from, and ends with."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from bayesie.data import columns
from bayesie.data.sample import Sample, select
from bayesie.designs.shared.arms import regress_on_arms
from bayesie.designs.shared.confounding import BinaryConfounding, OmittedVariable
from bayesie.designs.shared.propensity import overlap_figure
from bayesie.designs.shared.ratio import log_ratio
from bayesie.designs.shared.repetition import clustered_errors, repetition_checks
from bayesie.effect.arrays import Floats
from bayesie.effect.evidence import Evidence
from bayesie.effect.exhibits import Check, Exhibit, Table
from bayesie.effect.units import Estimand
from bayesie.effect.wording import number
from bayesie.errors import InputError, one_of
from bayesie.regression.logistic import logit
from bayesie.regression.resampling import fit_model
from bayesie.regression.variance import Uncertainty, comparison_uncertainty


def observed(data: pd.DataFrame, outcome: str, treatment: str, allow_ratio: bool = True, **options: Any) -> Sample:
    if not columns.names(options["covariates"]):
        raise InputError("This design adjusts for `covariates`, and none are given. For a randomised trial, use itt.")
    return select(
        data, outcome=outcome, treatment=treatment, two_arms=True, confounders=True, allow_ratio=allow_ratio, **options
    )


def read_estimand(estimand: str) -> Estimand:
    return one_of("estimand", estimand, (Estimand.ATE, Estimand.ATT))


def target_weights(sample: Sample, estimand: Estimand) -> Floats:
    """Weights, with mean one, on the rows whose effect is meant."""
    weights = sample.w * sample.treated if estimand == Estimand.ATT else sample.w
    return np.asarray(weights / weights.mean())


def uncertainty_of(sample: Sample, influence: Floats) -> Uncertainty:
    return comparison_uncertainty(influence, sample.cluster, sample.treated, sample.w)


def arm_predictions(sample: Sample, learner: Any = None, seed: int = 1) -> list[Floats]:
    """Every row's outcome as predicted from the controls, and from the treated."""
    w = sample.weights
    model = {"learner": learner, "binary": sample.outcome.binary, "seed": seed}
    return [
        fit_model(sample.x[rows], sample.y[rows], None if w is None else w[rows], **model)(sample.x)
        for rows in (~sample.treated, sample.treated)
    ]


def confounding(sample: Sample, estimate: float, estimand: Estimand) -> BinaryConfounding | OmittedVariable:
    if sample.outcome.binary:
        propensity = logit(sample.treated * 1.0, sample.x, sample.weights).fitted
        p0, p1 = arm_predictions(sample)
        return BinaryConfounding(
            estimate, sample.outcome, sample.treated, propensity, p0, p1, target_weights(sample, estimand)
        )
    result = regress_on_arms(sample)
    return OmittedVariable.of(result.fit, result.column, estimate, sample.outcome)


def conclude(
    sample: Sample,
    estimand: Estimand,
    method: str,
    effects: Mapping[Estimand, float],
    noise: Uncertainty,
    *,
    checks: Sequence[Check],
    propensity: Floats | None = None,
    exhibits: Sequence[Exhibit] = (),
    details: Mapping[str, float] | None = None,
) -> Evidence:
    """Evidence with the naive difference beside it, and the confounder that would reverse it."""
    naive = float(
        np.diff([np.average(sample.y[arm], weights=sample.w[arm]) for arm in (~sample.treated, sample.treated)])[0]
    )
    on_treated, scale = effects[Estimand.ATT], sample.outcome.reader_scale
    split = {"Naive difference": naive, "Effect on the treated": on_treated, "Selection bias": naive - on_treated}
    table = Table(
        title="The naive difference, split in two",
        columns=["", sample.outcome.axis_label],
        rows=[[name, number(value * scale, noise.se * scale)] for name, value in split.items()],
        caption="Selection bias is how much the treated would have differed from the rest without treatment.",
    )
    estimate = float(effects[estimand])

    def sensitivity() -> BinaryConfounding | OmittedVariable:
        return confounding(sample, estimate, estimand)

    message = ", ".join(f"{name.lower()} {number(value, noise.se)}" for name, value in split.items())
    evidence = Evidence(
        estimate=estimate,
        se=noise.se,
        df=noise.df,
        n=sample.n,
        estimand=estimand,
        outcome=sample.outcome,
        method=method + (f", clustered by {sample.cluster_name}" if sample.clusters else ""),
        checks=(
            sample.rows.check(),
            *checks,
            *repetition_checks(sample, estimate, noise.se, clustered_errors(sample, noise.errors)),
            Check(name="selection", status="note", message=f"In the outcome's units: {message}."),
        ),
        exhibits=(table, *([] if propensity is None else [overlap_figure(sample, propensity)]), *exhibits),
        details={
            "naive": naive,
            "att": on_treated,
            "selection_bias": naive - on_treated,
            "sensitivity": sensitivity,
            **(details or {}),
        },
        influence=(sample.influence(noise.errors),) if len(noise.errors) else (),
        caveat=lambda threshold: sensitivity().caveat(threshold),
    )
    return log_ratio(evidence, sample) if sample.as_ratio else evidence


def sensitivity(evidence: Evidence) -> BinaryConfounding | OmittedVariable:
    """What an unseen confounder could do to evidence from `response_surface`, `aipw`, `match` or a surrogate.

    For a 0/1 outcome, Rosenbaum and Rubin's analysis: `.estimate(prevalence, treatment, control_outcome,
    treated_outcome)`, `.range(strength)` and `.weakest(threshold)`. Otherwise Cinelli and Hazlett's:
    `.robustness_value(threshold)` and `.bias(r2_treatment, r2_outcome)`.
    """
    if "sensitivity" not in evidence.details:
        raise InputError(f"This evidence ({evidence.method}) does not rest on adjusting for confounders.")
    found: BinaryConfounding | OmittedVariable = evidence.details["sensitivity"]()
    return found
