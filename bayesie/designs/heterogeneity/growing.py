"""Growing honest trees on many random halves of a trial, each half predicting the other.

That is out-of-bag prediction which keeps clusters whole. The halves are drawn from the rows' content and not from a
seed: no number of trees would keep a seed from tipping a borderline test, or from moving rows between quartiles.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayesie.designs.heterogeneity.scores import SPLIT_SEED, Scored
from bayesie.designs.shared.independence import rows_by_content
from bayesie.effect.arrays import Floats, Ints
from bayesie.regression.honest_trees import Binning, HonestForest, honest_forest
from bayesie.regression.resampling import in_parallel, make_folds

TREES = 4  # on each half
FEWEST_SPLITS = 24
MOST_SPLITS = 80
CELLS = 400_000  # rows × covariates × splits that are worth the wait


class Half(NamedTuple):
    """A forest, the `rows` that it never saw, and its predictions for them less their mean, `centre`."""

    forest: HonestForest
    rows: Ints
    predicted: Floats
    centre: float


class Grower:
    """The trees minimise the R-learner's loss (Nie and Wager 2021), which is a weighted least squares."""

    def __init__(self, scored: Scored, x: Floats, average: float) -> None:
        self.scored = scored
        self.binning = Binning.of(x)
        self.x = self.binning.placed(x)
        self.order = rows_by_content(scored.sample)
        self.surprise: Floats = scored.sample.treated - scored.propensity
        self.spare = scored.residuals - average * self.surprise
        self.target = self.spare / self.surprise
        self.weights = scored.sample.w * self.surprise**2
        self.splits = int(np.clip(CELLS / x.size, FEWEST_SPLITS, MOST_SPLITS))

    def grow(self, leaf: int, splits: range, stream: int = SPLIT_SEED) -> list[Half]:
        pairs = in_parallel(lambda split: self._both_halves(leaf, stream, split), splits)
        return [half for pair in pairs for half in pair]

    def _both_halves(self, leaf: int, stream: int, split: int) -> list[Half]:
        sample = self.scored.sample
        halves = []
        side = make_folds(self.scored.units, 2, [stream, split], sample.treated, shuffle=True)[self.order]
        for k in (0, 1):
            train = self.order[side == k]
            rest = self.order[side != k]
            rng = np.random.default_rng([stream, split, k])
            forest = honest_forest(self.x[train], self.target[train], self.weights[train], TREES, leaf, rng)
            predicted = forest.predict(self.x[rest])
            centre = float(np.average(predicted, weights=sample.w[rest]))
            halves.append(Half(forest, rest, predicted - centre, centre))
        return halves

    def held_out(self, halves: Sequence[Half]) -> Floats:
        """Each row's mean prediction. They are all zero if no tree could split."""
        total = np.zeros(len(self.x))
        for half in halves:
            total[half.rows] += half.predicted
        mean = total / (len(halves) / 2)
        return mean if mean.std() > 1e-9 * self.spare.std() else np.zeros(len(mean))

    def held_out_ranks(self, halves: Sequence[Half]) -> Floats:
        """Each row's mean rank within the halves that held it out, in which all rows were ranked by one model."""
        total = np.zeros(len(self.x))
        for half in halves:
            total[half.rows] += pd.Series(half.predicted).rank().to_numpy() / (len(half.rows) + 1) - 0.5
        return total

    def best_leaf(self) -> int:
        """The leaf size whose held-out predictions best track the scores, whatever their scale."""
        sample = self.scored.sample
        rarer = min(sample.treated.mean(), 1 - sample.treated.mean())
        leaves = sorted({max(sample.n // share, int(5 / rarer)) for share in (20, 60, 200)}, reverse=True)

        def fit_of(leaf: int) -> float:
            predicted = self.held_out(self.grow(leaf, range(self.splits // 8), SPLIT_SEED - 1))
            spread = math.sqrt(sample.w @ predicted**2)
            return float((sample.w * predicted) @ self.scored.scores / spread) if spread else 0.0

        return max(leaves, key=fit_of) if len(leaves) > 1 else leaves[0]
