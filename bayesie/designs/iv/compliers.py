"""The effect on those whom a trial's offer makes take part."""

from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np
import pandas as pd

from bayesie.data import columns
from bayesie.data.arms import CONTROL, TREATED
from bayesie.data.columns import Names
from bayesie.data.options import Specified, takes
from bayesie.data.sample import select
from bayesie.designs.iv.estimator import InstrumentEvidence, iv
from bayesie.designs.shared.arms import regress_on_arms
from bayesie.designs.shared.weighting import weighted_for_strata
from bayesie.effect.checks import Check
from bayesie.effect.evidence import Evidence
from bayesie.effect.messages import say, term


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ComplierEvidence(InstrumentEvidence):
    take_up: float | None  # the arm's rate less the control's, if taking part is a yes or no


@takes(Specified)
def compliers(
    data: pd.DataFrame,
    outcome: str,
    treatment: str,
    *,
    take_up: str,
    covariates: Names = None,
    weighting: str = "auto",
    **options: Unpack[Specified],
) -> Evidence:
    """The effect of taking part, with assignment as its instrument, among the treated and control arms.

    Give it to `evaluate` beside the `itt`. Costs, thresholds and priors stay with the offer, and
    `details["take_up"]` tells the decision what share of people the offer makes take part.

    Parameters:
        take_up: The column that is 1 for those who took part.
    """
    arguments: dict[str, Any] = dict(options)
    arm_arguments = {name: arguments.pop(name, None) for name in ("treated", "control", "other_arms")}
    if str(arguments.get("transform")).casefold() == "ratio":  # compliers have no control mean to divide by
        arguments["transform"] = None
    offer = select(data, outcome=outcome, treatment=treatment, covariates=covariates, **arm_arguments, **arguments)
    by_size = weighted_for_strata(offer, weighting).comparable is not None
    if offer.measurement and offer.measurement.standard:  # on the control arm, and not on all who stayed away
        arguments["standardise"] = offer.measurement.standard

    codes = offer.arms.codes
    in_other_arms = codes > TREATED
    recoded = data.copy(deep=False)
    recoded[columns.find(data, treatment)] = np.where(codes < CONTROL, np.nan, codes)
    evidence = iv(
        recoded[~in_other_arms],
        outcome,
        take_up,
        instruments=treatment,
        covariates=covariates,
        weighting="size" if by_size else "regression",
        **arguments,
    )
    if in_other_arms.any():
        message = say("{rows:,} rows in other arms are not used.", rows=in_other_arms.sum())
        evidence = evidence.with_checks(Check(name=term("other arms"), status="note", message=message))

    grouping: dict[str, Any] = {name: arguments.get(name) for name in ("strata", "cluster", "weights", "where")}
    taking_part = select(data, outcome=take_up, treatment=treatment, **arm_arguments, **grouping)
    share = None
    if taking_part.outcome.share:
        share = min(regress_on_arms(weighted_for_strata(taking_part, weighting)).estimate, 1.0)
    of_compliers = ComplierEvidence(**vars(evidence), take_up=share)
    return replace(of_compliers, design="compliers", arm=offer.arms.treated, valued=False)
