"""The intention-to-treat effect in a randomised trial."""

from dataclasses import replace
from typing import Unpack

import pandas as pd

from bayesie.data import columns
from bayesie.data.columns import Names
from bayesie.data.options import Randomised, takes
from bayesie.data.sample import select
from bayesie.designs.shared.scales import on_every_scale
from bayesie.designs.shared.trial import TrialEvidence, trial_evidence
from bayesie.effect.evidence import OUTCOME_MODELS, Evidence
from bayesie.errors import InputError, one_of


@on_every_scale(ratio=True)
@takes(Randomised)
def itt(
    data: pd.DataFrame,
    outcome: str,
    treatment: str,
    *,
    covariates: Names = None,
    se: str | None = None,
    lin: bool = False,
    weighting: str = "auto",
    model: str = "gaussian",
    subgroups: Names = None,
    **options: Unpack[Randomised],
) -> Evidence:
    """Estimate the effect of being assigned to `treated` rather than `control`, by least squares.

    Strata are absorbed, text covariates become categories, and other arms stay in the regression.
    `se` is HC2 by default, or CR2 with Satterthwaite degrees of freedom when there is a `cluster`;
    the default is widened where a small arm may have missed a long tail. Naming HC2 or CR2, or HC0, HC1, HC3, CR0,
    CR1 or classical, gives that textbook figure. `weights` are sampling weights.

    `transform` is "log", "asinh", or "ratio" for the log of the ratio of means, which allows zeros.

    `weighting` is "regression" for plain strata dummies, or "size" to count each stratum by its size. "auto" keeps
    the dummies unless unequal treated shares would make them estimate something else than the average effect.

    Parameters:
        se: The kind of standard error.
        lin: Whether to interact centred covariates with each arm (Lin 2013).
        model: "gaussian", "logistic", "count" or "two_part". Every posterior from this evidence uses it.
        subgroups: Columns whose groups get partially pooled effects in `evaluate`.
    """
    sample = select(data, outcome=outcome, treatment=treatment, covariates=covariates, allow_ratio=True, **options)
    model = one_of("model", model, OUTCOME_MODELS)
    by = tuple(columns.names(subgroups))
    for name in by:
        columns.find(data, name)
    sample.rows.used += by
    evidence = trial_evidence(sample, se, lin, weighting)
    if isinstance(evidence, TrialEvidence):
        return replace(evidence, model=model, subgroups=by)
    if by or model != "gaussian":
        raise InputError('`subgroups` and `model` cannot be used with transform = "ratio". Leave out the transform.')
    return evidence
