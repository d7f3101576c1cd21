"""Units observed over time, as a table with a row for each unit and a column for each period."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bayesie.data import columns
from bayesie.data.sample import Sample
from bayesie.data.times import read_times
from bayesie.effect.arrays import Floats, Ints
from bayesie.errors import InputError

MAX_CELLS = 50_000_000


class Panel(NamedTuple):
    y: Floats  # NaN where unobserved
    start: Ints  # each unit's first treated period; the number of periods if never treated
    cluster: Ints
    weight: Floats
    names: Sequence[object]  # of the clusters
    x: Floats  # each unit's baseline covariates


def as_panel(sample: Sample, unit: str, time: str) -> Panel:
    """Refuse repeated rows, and treatment that switches off. Adoption is read from every row, used or not."""
    data = sample.rows.data
    kept = sample.rows.kept
    units = columns.categories(data, unit)
    times = read_times(data, time).values
    arms = sample.arms.codes
    periods = np.unique(times[kept])
    used = np.unique(units.codes[kept])
    if len(periods) < 2 or len(used) * len(periods) > MAX_CELLS:
        raise InputError(
            f"'{time}' has {len(periods):,} periods for {len(used):,} units. Differences need at least two periods, "
            f"and the limit is {MAX_CELLS:,} cells. Check that it holds the period, such as the year."
        )
    known = np.flatnonzero(np.isin(units.codes, used) & np.isin(times, periods) & np.isin(arms, (0, 1)))
    row = np.searchsorted(used, units.codes[known])
    column = np.searchsorted(periods, times[known])

    def refuse(at: np.ndarray, fault: str) -> None:
        if at.any():
            position = int(known[at.argmax()])
            raise InputError(f"{columns.place(data, position)}: '{units.label(units.codes[position])}' {fault}")

    first = np.zeros(len(known), dtype=bool)
    first[np.unique(row * len(periods) + column, return_index=True)[1]] = True
    refuse(~first, f"has a second row for one '{time}'. Keep one row for each unit and period, averaging if need be.")
    start = np.full(len(used), len(periods))
    np.minimum.at(start, row[arms[known] == 1], column[arms[known] == 1])
    refuse(
        (arms[known] == 0) & (column > start[row]),
        "is untreated here, after being treated. Treatment that switches off is not supported: drop the unit's "
        "later periods, or count it as treated from then on.",
    )
    analysed = kept[known]
    y = np.full((len(used), len(periods)), np.nan)
    y[row[analysed], column[analysed]] = sample.y
    cluster = np.arange(len(used))
    if sample.cluster is not None:
        cluster[row[analysed]] = sample.cluster
        moved = np.zeros(len(known), dtype=bool)
        moved[analysed] = cluster[row[analysed]] != sample.cluster
        refuse(moved, f"is in more than one '{sample.cluster_name}'. Each unit must stay in one cluster.")
    weight = np.bincount(row[analysed], sample.w) / np.bincount(row[analysed])
    x = np.zeros((len(used), sample.x.shape[1]))
    x[row[analysed]] = sample.x
    return Panel(y, start, cluster, weight, (sample.clusters or units.within(kept)).labels, x)
