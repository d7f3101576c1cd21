"""Comparing arms over every row that was randomised, and not only those that an analysis could use."""

import numpy as np
import pandas as pd

from bayesie.data import columns
from bayesie.data.sample import Sample
from bayesie.effect.arrays import Bools, Floats, Ints
from bayesie.effect.likelihood import two_sided_p
from bayesie.regression.least_squares import least_squares
from bayesie.regression.variance import uncertainty

CR2_ROWS = 5000  # in one cluster, up to which CR2 is always quick


def groups_of_all_rows(sample: Sample) -> tuple[Ints, Ints | None]:
    """Each row's stratum and any cluster, over the whole frame: -1 where blank. Without strata, all are in one."""
    data = sample.rows.data
    strata = columns.crossed(data, sample.strata_names).codes if sample.strata_names else np.zeros(len(data), dtype=int)
    return strata, columns.categories(data, sample.cluster_name).codes if sample.cluster_name else None


def gap_p_value(values: Floats, treated: Bools, strata: Ints | None, clusters: Ints | None) -> float:
    """The test that two arms have the same mean, within strata and by cluster."""
    strata = None if strata is None else pd.factorize(strata)[0]
    clusters = None if clusters is None else pd.factorize(clusters)[0]
    fit = least_squares(values, treated[:, None] * 1.0, strata)
    if not fit.kept or abs(fit.coefficients[0]) <= 1e-12 * np.abs(values).max():
        return 1.0
    kind = "HC2" if clusters is None else "CR1" if np.bincount(clusters).max() > CR2_ROWS else "CR2"
    se, df, _ = uncertainty(fit, 0, kind, clusters)
    return two_sided_p(fit.coefficients[0] / se, max(df, 1)) if se else 0.0
