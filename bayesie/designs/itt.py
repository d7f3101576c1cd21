"""The intention-to-treat effect in a randomised trial."""

from typing import Unpack

import pandas as pd

from bayesie.effect.evidence import Evidence
from bayesie.regression.trial import trial_evidence
from bayesie.tables.columns import Names
from bayesie.tables.options import Randomised, takes
from bayesie.tables.sample import select


@takes(Randomised)
def itt(
    data: pd.DataFrame,
    outcome: str,
    treatment: str,
    *,
    covariates: Names = None,
    se: str | None = None,
    lin: bool = False,
    **options: Unpack[Randomised],
) -> Evidence:
    """Estimate the effect of being assigned to `treated` rather than `control`, by least squares.

    Strata are absorbed, text covariates become categories, and other arms stay in the regression.
    `se` is HC2 by default, or CR2 with Satterthwaite degrees of freedom when there is a `cluster`;
    HC0, HC1, HC3, CR0, CR1 and classical are on request. `weights` are sampling weights.
    """
    sample = select(data, outcome=outcome, treatment=treatment, covariates=covariates, **options)
    return trial_evidence(sample, se, lin)
