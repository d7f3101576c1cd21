"""Honest trees: some rows choose the splits, and others give the leaves their means (Athey and Wager 2019)."""

from typing import Any, NamedTuple

import numpy as np

from bayesie.effect.arrays import Floats, Ints

BINS = 16
KNOTS = 257


class Binning(NamedTuple):
    """Each column on a scale of about 16 equal bins, as trees are far quicker to grow on few values.

    Every forest shifts the bins by its own fraction, so together they can cut anywhere.
    """

    knots: list[Floats]
    places: list[Floats]

    @classmethod
    def of(cls, x: Floats) -> "Binning":
        knots = []
        places = []
        for column in x.T:
            values, counts = np.unique(column, return_counts=True)
            if len(values) <= BINS:
                place = np.arange(len(values), dtype=float)
            else:
                place = BINS * (np.cumsum(counts) - counts / 2) / len(column)
            kept = np.unique(np.linspace(0, len(values) - 1, KNOTS).round().astype(int))
            knots.append(values[kept])
            places.append(place[kept])
        return cls(knots, places)

    def placed(self, x: Floats) -> Floats:
        return np.column_stack(list(map(np.interp, x.T, self.knots, self.places)))


class HonestForest(NamedTuple):
    """For each tree, every leaf's mean weighted target and mean weight."""

    shift: float
    trees: list[tuple[Any, Floats]]

    def predict(self, placed: Floats) -> Floats:
        bins = _bins(placed, self.shift)
        totals, weights = np.sum([means[:, tree.apply(bins)] for tree, means in self.trees], axis=0)
        return np.asarray(totals / np.maximum(weights, 1e-300))


def _bins(placed: Floats, shift: float) -> Any:
    return np.floor(placed + shift).astype(np.float32)


def honest_forest(
    placed: Floats, target: Floats, weights: Floats, trees: int, leaf: int, rng: np.random.Generator
) -> HonestForest:
    from sklearn import config_context
    from sklearn.tree import DecisionTreeRegressor

    shift = float(rng.random())
    bins = _bins(placed, shift)
    scaled = target / (target.std() or 1)  # scikit-learn takes a tiny variance for none
    grown = []
    for _ in range(trees):
        choosing, estimating = np.array_split(rng.permutation(len(target)), 2)
        model = DecisionTreeRegressor(min_samples_leaf=leaf, random_state=int(rng.integers(2**31)))
        with config_context(skip_parameter_validation=True):
            model.fit(bins[choosing], scaled[choosing], weights[choosing], check_input=False)
        leaves: Ints = model.tree_.apply(bins[estimating])
        size = model.tree_.node_count
        sums = [np.bincount(leaves, values[estimating], size) for values in (weights * target, weights)]
        grown.append((model.tree_, np.array(sums) / np.maximum(np.bincount(leaves, minlength=size), 1)))
    return HonestForest(shift, grown)
