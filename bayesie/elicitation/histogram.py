"""Answers, and their pooled histogram."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from bayesie.effect.arrays import Floats
from bayesie.effect.stored import Stored
from bayesie.elicitation.labels import Bin
from bayesie.errors import InputError

MAX_CELLS = 150


class Answer(Stored):
    """One respondent's beans on one grid, without their name. `threshold` is in the grid's units."""

    lower: tuple[float, ...]
    upper: tuple[float, ...]
    beans: tuple[float, ...]
    threshold: float | None = None

    @classmethod
    def of(cls, beans: Mapping[Bin, float], threshold: float | None = None) -> "Answer":
        ordered = sorted(beans)
        lower, upper = zip(*ordered, strict=True)
        return cls(lower=lower, upper=upper, beans=tuple(beans[interval] for interval in ordered), threshold=threshold)

    @property
    def bins(self) -> list[Bin]:
        return [Bin(*ends) for ends in zip(self.lower, self.upper, strict=True)]


@dataclass(frozen=True)
class Histogram:
    """Probability spread evenly within closed bins, in open tails, and on points such as "exactly zero"."""

    edges: Floats
    mass: Floats  # between neighbouring edges
    below: dict[float, float]  # in open bins, by their one edge
    above: dict[float, float]
    points: dict[float, float]
    grain: Floats  # for each cell, the width of the bins in which its beans were placed

    @property
    def open_mass(self) -> float:
        return sum(self.below.values()) + sum(self.above.values())

    def cdf_bounds(self, x: Floats) -> tuple[Floats, Floats]:
        """The least and most that can lie below `x`. They differ only inside open bins and on points."""
        least = np.interp(x, self.edges, np.append(0, np.cumsum(self.mass)))
        most = least.copy()
        for edge, mass in self.below.items():
            least = least + mass * (x >= edge)
            most = most + mass
        for edge, mass in self.above.items():
            most = most + mass * (x > edge)
        for point, mass in self.points.items():
            least = least + mass * (x > point)
            most = most + mass * (x >= point)
        return least, most

    @cached_property
    def cells(self) -> tuple[Floats, Floats, Floats]:
        """Centres, widths and masses, with each open bin taken to be as wide as the bin beside it."""
        cells = list(zip((self.edges[1:] + self.edges[:-1]) / 2, np.diff(self.edges), self.mass, strict=True))
        for side, tails in ((-1, self.below), (1, self.above)):
            for edge, mass in tails.items():
                width = self.width_at(edge - side * 1e-9 * np.ptp(self.edges))
                cells.append((edge + side * width / 2, width, mass))
        cells += [(point, 0.0, mass) for point, mass in self.points.items()]
        centres, widths, masses = np.array(sorted(cell for cell in cells if cell[2] > 0)).T
        return centres, widths, masses

    def width_at(self, x: float) -> float:
        return float(self.grain[np.clip(np.searchsorted(self.edges, x) - 1, 0, len(self.grain) - 1)])

    def mean(self) -> float:
        centres, _, masses = self.cells
        return float(masses @ centres)

    def sd(self) -> float:
        centres, widths, masses = self.cells
        return math.sqrt(masses @ ((centres - self.mean()) ** 2 + widths**2 / 12))


def pool(answers: Iterable[Answer]) -> Histogram:
    """Average the respondents' histograms, each counting equally whatever their total or grid.

    Disagreement widens the result. Stone (1961), The opinion pool, Ann. Math. Stat. 32(4).
    """
    shares: dict[tuple[float, float], float] = defaultdict(float)
    for answer in answers:
        total = sum(answer.beans)
        for lower, upper, beans in zip(answer.lower, answer.upper, answer.beans, strict=True):
            shares[lower, upper] += beans / total
    lowers, uppers = np.array(list(shares)).T
    masses = np.array(list(shares.values())) / sum(shares.values())
    closed = np.isfinite(lowers) & np.isfinite(uppers) & (lowers < uppers)
    if not closed.any():
        raise InputError("no bin has two edges, so the beans give no scale. Use a grid with closed bins.")
    low = lowers[closed]
    high = uppers[closed]
    held = masses[closed]
    edges = np.unique(np.append(low, high))
    if len(edges) > MAX_CELLS + 1:  # many respondents with edges of their own
        by_rank = edges[np.linspace(0, len(edges) - 1, MAX_CELLS * 2 // 3).astype(int)]
        edges = np.unique(np.append(by_rank, np.linspace(edges[0], edges[-1], MAX_CELLS // 3)))
    mass = []
    grain = []
    for start, stop in pairwise(edges):
        inside = np.maximum(np.minimum(high, stop) - np.maximum(low, start), 0) / (high - low)
        mass.append(inside @ held)
        weights = inside * (held + 1e-12)
        grain.append(weights.sum() / (weights @ (1 / (high - low))) if weights.any() else stop - start)

    def by_edge(chosen: np.ndarray, at: Floats) -> dict[float, float]:
        places = at[chosen & (masses > 0)]
        shares = masses[chosen & (masses > 0)]
        if len(places) > MAX_CELLS:
            places = edges[np.abs(places[:, None] - edges).argmin(axis=1)]
        return {float(edge): float(shares[places == edge].sum()) for edge in np.unique(places)}

    return Histogram(
        edges=edges,
        mass=np.array(mass),
        below=by_edge(np.isinf(lowers), uppers),
        above=by_edge(np.isinf(uppers), lowers),
        points=by_edge(lowers == uppers, lowers),
        grain=np.array(grain),
    )
