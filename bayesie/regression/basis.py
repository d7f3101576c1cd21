"""Covariates expanded into blocks of columns, so that a regression can bend without being told where."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import special

from bayesie.effect.arrays import Floats

KNOTS = np.linspace(-2.25, 2.25, 10)
MAX_CODES = 300
ROWS_PER_CODE = 8
MAX_CROSSED = 16  # covariates, beyond which their products are too many to learn


@dataclass(frozen=True, eq=False)
class Block:
    """Columns whose coefficients are shrunk together."""

    width: int
    columns: Callable[[Floats], Floats]


class Scores(NamedTuple):
    """A covariate's ranks as normal scores, which are the same for income as for its log."""

    column: int
    values: Floats
    scores: Floats

    @classmethod
    def learn(cls, x: Floats, column: int) -> "Scores":
        values, counts = np.unique(x[:, column], return_counts=True)
        return cls(column, values, special.ndtri((np.cumsum(counts) - counts / 2) / len(x)))

    def __call__(self, x: Floats) -> Floats:
        return np.asarray(np.interp(x[:, self.column], self.values, self.scores))


def straight_lines(x: Floats, capped: bool) -> Block:
    """An intercept and each covariate as it is. If `capped`, a far outlier counts as the 0.5% or 99.5% point."""
    low = np.full(x.shape[1], -np.inf)
    high = np.full(x.shape[1], np.inf)
    two_valued = ((x == x.min(axis=0)) | (x == x.max(axis=0))).all(axis=0)
    if capped:
        ends = np.quantile(x, [0.005, 0.995], axis=0)
        cut = ~two_valued & (ends[0] < ends[1])
        low[cut], high[cut] = ends[:, cut]
    kept = np.clip(x, low, high)
    spread = np.where(two_valued, np.ptp(kept, axis=0), kept.std(axis=0))
    return Block(x.shape[1] + 1, partial(_lines, low, high, kept.mean(axis=0), np.where(spread > 0, spread, np.inf)))


def bends(x: Floats) -> list[Block]:
    """A spline for each covariate, indicators for each that may be a code, and the products of pairs."""
    varying = [scores for j in range(x.shape[1]) if len((scores := Scores.learn(x, j)).values) > 1]
    blocks = []
    for scores in varying:
        distinct = len(scores.values)
        if distinct > 5:
            knots = KNOTS[(scores.scores[0] < KNOTS) & (scores.scores[-1] > KNOTS)]
            blocks.append(Block(len(knots) + 1, partial(_spline, scores, knots)))
        whole = distinct <= 5 or (scores.values == np.round(scores.values)).all()
        if whole and 2 < distinct <= min(MAX_CODES, len(x) / ROWS_PER_CODE):
            blocks.append(Block(distinct, partial(_indicators, scores)))
    if len(varying) > MAX_CROSSED:  # leave out the indicators of categories first
        varying = [scores for scores in varying if len(scores.values) > 2]
    if 1 < len(varying) <= MAX_CROSSED:
        blocks.append(Block(len(varying) * (len(varying) - 1) // 2, partial(_products, varying)))
    return blocks


def _lines(low: Floats, high: Floats, centre: Floats, spread: Floats, x: Floats) -> Floats:
    return np.column_stack([np.ones(len(x)), (np.clip(x, low, high) - centre) / spread])


def _spline(scores: Scores, knots: Floats, x: Floats) -> Floats:
    """Shrinking these coefficients shrinks the changes of slope (Ruppert, Wand and Carroll 2003)."""
    z = scores(x)[:, None]
    return np.column_stack([3 * z, np.abs(z - knots)])


def _indicators(scores: Scores, x: Floats) -> Floats:
    return np.asarray(x[:, [scores.column]] == scores.values, dtype=float)


def _products(varying: list[Scores], x: Floats) -> Floats:
    return np.column_stack([a * b for a, b in combinations([scores(x) for scores in varying], 2)])
