"""The outcome's means in bins around the cutoff, and a line on each side."""

from itertools import compress
from typing import Self

import numpy as np

from bayesie.data.sample import Sample
from bayesie.effect.stored import Numbers, Result
from bayesie.regression.least_squares import group_sums

FEWEST_KEPT = 3  # rows in a bin that a record keeps


class CutoffBins(Result):
    """Each of the `lines` runs from the cutoff outwards: its two running values, and its two heights."""

    running: str
    cutoff: float
    centres: Numbers
    means: Numbers
    sizes: list[int]
    lines: list[tuple[Numbers, Numbers]]

    def without_rows(self) -> Self:
        kept = [size >= FEWEST_KEPT for size in self.sizes]
        return self.model_copy(
            update={name: list(compress(getattr(self, name), kept)) for name in ("centres", "means", "sizes")}
        )


def bins_around_cutoff(sample: Sample, running: str, cutoff: float, bandwidth: float) -> CutoffBins:
    distance = sample.extra[running] - cutoff
    near = np.abs(distance) <= 3 * bandwidth
    bins = np.unique(np.floor(distance[near] / (bandwidth / 6)), return_inverse=True)[1]
    w = sample.w[near]
    centres, means = (group_sums(w * values[near], bins) / group_sums(w, bins) for values in (distance, sample.y))
    lines = []
    for rows, end in ((distance < 0, max(-bandwidth, distance.min())), (distance >= 0, min(bandwidth, distance.max()))):
        closeness = sample.w[rows] * np.maximum(1 - np.abs(distance[rows]) / bandwidth, 0)
        line = np.polyfit(distance[rows], sample.y[rows], 1, w=np.sqrt(closeness + 1e-12))
        lines.append(([cutoff, cutoff + end], np.polyval(line, [0, end])))
    return CutoffBins(
        running=running,
        cutoff=cutoff,
        centres=cutoff + centres,
        means=means,
        sizes=np.bincount(bins).tolist(),
        lines=lines,
    )
