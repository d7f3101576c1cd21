"""A panel's covariates as traits of its units, fixed before anyone was treated."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from bayesie.data import columns
from bayesie.data.covariates import blank
from bayesie.data.sample import Sample
from bayesie.data.times import read_times
from bayesie.errors import InputError


def with_baselines(sample: Sample, covariates: Sequence[str], unit: str, time: str) -> pd.DataFrame:
    """The data, with each unit's last value before the first adoption in all its rows, or else its earliest."""
    data = sample.rows.data.copy()
    units = columns.categories(data, unit)
    times = read_times(data, time).values
    used = sample.rows.kept
    once_untreated = np.isin(units.codes, units.codes[used & (sample.arms.codes == 0)])
    adoption = times[used & once_untreated & (sample.arms.codes == 1)].min(initial=np.inf)
    is_later = times >= adoption
    by_preference = np.lexsort([np.where(is_later, times, -times), is_later])
    for name in covariates:
        filled = sample.rows.eligible & ~blank(data, name) & (units.codes >= 0) & ~np.isnan(times)
        candidates = by_preference[filled[by_preference]]
        source = pd.Series(candidates).groupby(units.codes[candidates]).first().reindex(units.codes).to_numpy()
        source = np.where(np.isnan(source), np.arange(len(data)), source).astype(int)
        is_text = columns.is_text(data, name)
        values = columns.categories(data, name).codes if is_text else columns.numbers(data, name)
        if (changed := used & filled & is_later & (values != values[source])).any():
            position = int(changed.argmax())
            raise InputError(
                f"{columns.place(data, position)}: the covariate '{name}' changes for "
                f"'{units.label(units.codes[position])}' after treatment began. The programme may have moved it, and "
                "adjusting for that biases the effect. Use a column with each unit's value from before."
            )
        if (late := used & once_untreated & filled & (sample.arms.codes[source] == 1)).any():
            position = int(late.argmax())
            raise InputError(
                f"{columns.place(data, position)}: the covariate '{name}' is first recorded for "
                f"'{units.label(units.codes[position])}' after its treatment, which may have moved it. If it cannot "
                "change, copy it to that unit's earlier rows."
            )
        column = columns.find(data, name)
        data[column] = data[column].iloc[source].set_axis(data.index)
    return data
