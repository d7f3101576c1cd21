"""Covariates that are treatment times something else, which make its coefficient one subgroup's effect."""

import numpy as np
import pandas as pd

from bayesie.data.arms import CONTROL, TREATED
from bayesie.data.covariates import Term
from bayesie.data.sample import Sample
from bayesie.designs.shared.arms import ArmFit
from bayesie.designs.shared.propensity import stratum_shares
from bayesie.effect.arrays import Bools, Floats

BY_CHANCE = 1e-4  # that all the rows which differ on a covariate are in one arm
GLANCE = 200  # rows of each arm, which are enough to clear most covariates
FEWEST = 2  # such rows, for a covariate that is exactly a product


def interacted_covariates(result: ArmFit) -> list[str]:
    """Those that vary in one of the two arms only, more than chance explains or exactly as another column does."""
    sample = result.sample
    names = []
    first_rows = [np.flatnonzero(sample.arm == arm)[:GLANCE] for arm in (CONTROL, TREATED)]
    labels = sample.encoding.labels
    for j in sample.encoding.columns_of(Term):
        if all(np.ptp(sample.x[rows, j]) for rows in first_rows):
            continue
        if j in result.fit.kept and any(_varies_only_in(sample, sample.x[:, j], arm) for arm in (True, False)):
            names.append(labels[j])
    return names


def _varies_only_in(sample: Sample, values: Floats, treated: bool) -> bool:
    compared = sample.arm <= TREATED
    arm = compared & (sample.treated == treated)
    elsewhere = values[compared & ~arm]
    if elsewhere.min() != elsewhere.max():
        return False
    differing = np.flatnonzero(arm & (values != elsewhere[0]))
    if sample.cluster is not None:
        differing = differing[np.unique(sample.cluster[differing], return_index=True)[1]]
    chances = stratum_shares(arm, sample.stratum, compared * 1.0)[differing]
    return bool(chances.prod() < BY_CHANCE) or (len(differing) >= FEWEST and _is_a_product(sample, values, arm))


def _is_a_product(sample: Sample, values: Floats, arm: Bools) -> bool:
    for _, column in sample.rows.data.items():
        if pd.api.types.is_numeric_dtype(column):
            other = column.to_numpy(dtype=float, na_value=np.nan)[sample.rows.kept]
            if other[~arm].any() and np.allclose(values, arm * other, atol=0):
                return True
    return False
