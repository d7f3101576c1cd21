"""The log of the ratio of means: a percentage effect that allows zeros (Chen and Roth 2024)."""

import math
from dataclasses import replace

import numpy as np

from bayesie.data.arms import TREATED
from bayesie.data.sample import Sample
from bayesie.designs.shared.assumptions import Untestable
from bayesie.effect.evidence import Evidence
from bayesie.effect.messages import say, together
from bayesie.effect.units import Estimand
from bayesie.errors import InputError
from bayesie.regression.least_squares import group_sums


def log_ratio(levels: Evidence, sample: Sample) -> Evidence:
    """log(m1 / m0), from an effect m1 − m0 in levels and the rows that it came from.

    The two means are those that average to the sample's and differ by the effect; for the effect on the treated, m1
    is theirs. By the delta method the error is that of the effect over m0, less that of m1 times effect / (m0 m1).
    """
    effect = levels.estimate
    if not levels.influence:
        raise InputError('transform = "ratio" needs an error for each row, which a bootstrap does not give. Use aipw.')
    rows = sample.treated if levels.estimand == Estimand.ATT else sample.arm <= TREATED
    weights = sample.w * rows / (sample.w @ rows)
    untreated_share = float(weights @ ~sample.treated)
    as_if_treated = sample.y + effect * ~sample.treated
    treated_mean = float(weights @ as_if_treated)
    control_mean = treated_mean - effect
    if min(treated_mean, control_mean) <= 1e-9 * sample.y.std():
        raise InputError(
            f"The mean of '{levels.outcome}' is {control_mean:.3g} without the programme and {treated_mean:.3g} with "
            "it. A ratio needs both above zero: analyse it in levels."
        )
    (influence,) = levels.influence
    mean_errors = weights * (as_if_treated - treated_mean)
    if sample.cluster is not None:
        mean_errors = group_sums(mean_errors, sample.cluster)
    treated_errors = mean_errors + untreated_share * influence.values
    errors = influence.values / control_mean - treated_errors * effect / (control_mean * treated_mean)
    estimate = math.log(treated_mean / control_mean)
    outcome = replace(
        levels.outcome,
        units="log",
        binary=False,
        share=False,
        zero_or_hundred=False,
        control_mean=None,
        control_sd=levels.outcome.control_sd and levels.outcome.control_sd / control_mean,
        control_level=control_mean,
    )
    assumption = None
    if levels.assumption:
        assumption = Untestable(say("that the covariates explain who was treated"), estimate, outcome)
    return Evidence(
        estimate=estimate,
        se=float(np.linalg.norm(errors)),
        df=levels.as_t.df,
        n=levels.n,
        estimand=levels.estimand,
        outcome=outcome,
        arm=levels.arm,
        design=levels.design,
        in_trial=levels.in_trial,
        valued=levels.valued,
        method=together([say("Log of the ratio of means."), levels.method]),
        checks=levels.checks,
        influence=(influence._replace(values=errors),),
        assumption=assumption,
        for_money=levels,
    )
