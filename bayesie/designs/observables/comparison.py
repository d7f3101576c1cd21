"""What every design for selection on observables starts from, and ends with."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from bayesie.data import columns
from bayesie.data.sample import Sample, select
from bayesie.designs.shared.arms import regress_on_arms
from bayesie.designs.shared.confounding import BinaryConfounding, OmittedVariable
from bayesie.designs.shared.propensity import Overlap
from bayesie.designs.shared.ratio import log_ratio
from bayesie.designs.shared.repetition import clustered_errors, repetition_checks
from bayesie.effect.arrays import Floats
from bayesie.effect.checks import Assumption, Caveat, Check
from bayesie.effect.evidence import Evidence
from bayesie.effect.messages import say, term, together
from bayesie.effect.stored import Result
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


@dataclass(frozen=True)
class NoHiddenConfounder(Assumption):
    """Its analysis takes several more fits, so is made only when asked for."""

    sample: Sample
    estimate: float
    estimand: Estimand

    @cached_property
    def confounding(self) -> BinaryConfounding | OmittedVariable:
        return confounding(self.sample, self.estimate, self.estimand)

    def caveat(self, threshold: float) -> Caveat:
        return self.confounding.caveat(threshold)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class AdjustedEvidence(Evidence):
    """The last five fields are what other packages print, where the design has them."""

    with_treatment: float  # the mean outcome of those whose effect is meant
    without_treatment: float
    naive: float
    att: float
    selection_bias: float
    se_covariates_fixed: float | None = None
    matched_treated: int | None = None
    matched_controls: int | None = None
    se_known_score: float | None = None
    se_weighted_regression: float | None = None


class Levels(Result):
    """The mean outcome of those whose effect is meant, if all were treated and if none were. `se` is their gap's."""

    with_treatment: float
    without_treatment: float
    se: float


class SelectionSplit(Result):
    """The naive difference is the effect on the treated plus the selection bias. `se` is the estimate's."""

    naive: float
    on_treated: float
    se: float


def conclude(
    sample: Sample,
    estimand: Estimand,
    effects: Mapping[Estimand, float],
    noise: Uncertainty,
    *,
    design: str,
    method: str,
    checks: Sequence[Check],
    without_treatment: float,
    overlaps: Sequence[Overlap],
    **comparisons: Any,
) -> Evidence:
    """Evidence with the naive difference beside it, and the confounder that would reverse it."""
    untreated_mean, treated_mean = (
        float(np.average(sample.y[arm], weights=sample.w[arm])) for arm in (~sample.treated, sample.treated)
    )
    split = SelectionSplit(naive=treated_mean - untreated_mean, on_treated=effects[Estimand.ATT], se=noise.se)
    estimate = float(effects[estimand])
    levels = Levels(with_treatment=without_treatment + estimate, without_treatment=without_treatment, se=noise.se)
    if sample.clusters:
        method = together([method, say("clustered by {column}", column=sample.cluster_name)], ", ")
    repeated = repetition_checks(sample, estimate, noise.se, clustered_errors(sample, noise.errors))
    evidence = AdjustedEvidence(
        estimate=estimate,
        se=noise.se,
        df=noise.df,
        n=sample.n,
        estimand=estimand,
        outcome=sample.outcome,
        design=design,
        method=method,
        checks=(sample.rows.check(), *checks, *repeated, _selection_check(split)),
        results=(levels, split, *overlaps),
        influence=(sample.influence(noise.errors),) if len(noise.errors) else (),
        assumption=NoHiddenConfounder(sample, estimate, estimand),
        with_treatment=levels.with_treatment,
        without_treatment=levels.without_treatment,
        naive=split.naive,
        att=split.on_treated,
        selection_bias=split.naive - split.on_treated,
        **comparisons,
    )
    return log_ratio(evidence, sample) if sample.as_ratio else evidence


def _selection_check(split: SelectionSplit) -> Check:
    message = say(
        "In the outcome's units: naive difference {naive}, effect on the treated {effect}, selection bias {bias}.",
        naive=number(split.naive, split.se),
        effect=number(split.on_treated, split.se),
        bias=number(split.naive - split.on_treated, split.se),
    )
    values = {"naive": split.naive, "att": split.on_treated}
    return Check(name=term("selection"), status="note", message=message, values=values)
