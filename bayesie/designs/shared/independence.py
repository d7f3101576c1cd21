"""What in a sample is independent, in an order that its rows' own order does not change."""

import numpy as np
import pandas as pd

from bayesie.data.sample import Sample
from bayesie.effect.arrays import Ints
from bayesie.regression.resampling import content_order


def rows_by_content(sample: Sample) -> Ints:
    groups = [codes for codes in (sample.stratum, sample.cluster) if codes is not None]
    return content_order(sample.x, *groups, *sample.extra.values(), sample.w, sample.treated, sample.y)


def independent_units(sample: Sample) -> tuple[Ints, bool]:
    """What must stay together in a fold or a resample, numbered by content, and whether that is whole strata.

    It is the clusters, or else the rows; but many small strata, such as matched pairs, stay whole.
    """
    units, whole_strata = _units(sample)
    order = rows_by_content(sample)
    numbers = np.empty(sample.n, dtype=np.intp)
    numbers[order] = pd.factorize(units[order])[0]
    return numbers, whole_strata


def _units(sample: Sample) -> tuple[Ints, bool]:
    units = np.arange(sample.n) if sample.cluster is None else sample.cluster
    if sample.stratum is None:
        return units, False
    strata = int(sample.stratum.max()) + 1
    size = int(units.max()) + 1
    nested = len(np.unique(units.astype(np.int64) * strata + sample.stratum)) == size
    return (sample.stratum, True) if nested and strata >= 10 and size < 12 * strata else (units, False)
