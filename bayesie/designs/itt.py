"""The intention-to-treat effect in a randomised trial."""

from typing import Unpack

import pandas as pd

from bayesie.data.columns import Names
from bayesie.data.options import Randomised, takes
from bayesie.data.sample import select
from bayesie.designs.shared.scales import on_every_scale
from bayesie.designs.shared.trial import trial_evidence
from bayesie.effect.evidence import Evidence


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
    """
    sample = select(data, outcome=outcome, treatment=treatment, covariates=covariates, allow_ratio=True, **options)
    return trial_evidence(sample, se, lin, weighting)
