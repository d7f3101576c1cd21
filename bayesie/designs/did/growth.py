"""A panel of logs as levels, in which trends are parallel if they were in logs."""

import numpy as np

from bayesie.data.panel import Panel
from bayesie.effect.arrays import Bools, Floats


def without_growth(logs: Panel) -> tuple[Panel, float]:
    """The levels with the untreated units' growth divided out, and their mean over the treated periods.

    They are at the prices of the treated periods. The never treated are scaled to the size of the treated, as it is
    their proportional noise that is carried over.
    """
    levels = np.exp(logs.y)
    periods = levels.shape[1]
    seen = ~np.isnan(levels)
    treated = seen & (np.arange(periods) >= logs.start[:, None])

    def mean(values: Floats, cells: Bools) -> float:
        return float(np.average(values[cells], weights=(logs.weight[:, None] * cells)[cells]))

    growth = np.ones(periods)
    for period in range(1, periods):
        units = (logs.start > period) & seen[:, period] & seen[:, period - 1]
        earlier, later = logs.weight[units] @ levels[units, period - 1 : period + 1]
        growth[period] = growth[period - 1] * (later / earlier if units.any() else 1)
    steady = levels / growth * mean(np.broadcast_to(growth, levels.shape), treated)
    never = logs.start == periods
    if never.any():
        steady[never] *= mean(steady, seen & ~treated & ~never[:, None]) / mean(steady, seen & never[:, None])
    return logs._replace(y=steady), mean(levels, treated)
