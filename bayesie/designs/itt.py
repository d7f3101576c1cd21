"""The intention-to-treat effect in a randomised trial."""

import pandas as pd

from bayesie.effect.evidence import Evidence
from bayesie.regression.trial import trial_evidence
from bayesie.tables.arms import Level
from bayesie.tables.columns import Names
from bayesie.tables.outcomes import Winsorise
from bayesie.tables.sample import select


def itt(
    data: pd.DataFrame,
    outcome: str,
    treatment: str,
    *,
    strata: Names = None,
    covariates: Names = None,
    cluster: str | None = None,
    weights: str | None = None,
    treated: Level = None,
    control: Level = None,
    other_arms: Names = None,
    se: str | None = None,
    lin: bool = False,
    transform: str | None = None,
    winsorise: Winsorise = None,
    units: str | None = None,
) -> Evidence:
    """Estimate the effect of being assigned to `treated` rather than `control`, by least squares.

    Strata are absorbed, text covariates become categories, and other arms stay in the regression.
    `se` is HC2 by default, or CR2 with Satterthwaite degrees of freedom when there is a `cluster`;
    HC0, HC1, HC3, CR0, CR1 and classical are on request. `weights` are sampling weights.
    """
    sample = select(
        data,
        outcome=outcome,
        treatment=treatment,
        strata=strata,
        covariates=covariates,
        cluster=cluster,
        weights=weights,
        treated=treated,
        control=control,
        other_arms=other_arms,
        transform=transform,
        winsorise=winsorise,
        units=units,
    )
    return trial_evidence(sample, se, lin)
