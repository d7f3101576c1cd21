"""Strata and clusters as the outcome models' Stan programs take them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from bayesie.effect.arrays import Floats, Ints
from bayesie.regression.least_squares import group_sums


class Guide(NamedTuple):
    """Each group's rough level on the scale of the link, and its precision. They affect speed, never the answer."""

    level: Floats
    information: Floats


class Groups:
    """The strata and then the clusters, as one list. Where there are none, one group stands for them."""

    def __init__(self, stratum: Ints, cluster: Ints, weights: Floats) -> None:
        self.weights = weights
        self.stratum = stratum
        self.cluster = cluster
        self.strata = int(stratum.max()) + 1
        self.clusters = int(cluster.max()) + 1
        self.sizes = self.sums(np.ones(len(stratum)))

    def sums(self, values: Floats) -> Floats:
        weighted = (self.weights * values.T).T
        return np.concatenate([group_sums(weighted, self.stratum), group_sums(weighted, self.cluster)])

    def split(self, values: Floats) -> tuple[Floats, Floats]:
        """The strata's values and the clusters', from the last axis."""
        return values[..., : self.strata], values[..., self.strata :]

    def by_row(self, values: Floats) -> Floats:
        """Each row's stratum's value plus its cluster's."""
        strata, clusters = self.split(values)
        return np.asarray(strata[self.stratum] + clusters[self.cluster])

    def _within_variance(self, values: Floats, counted: Floats) -> float:
        """Pooled within the finer grouping, with the overall variance worth one row."""
        codes = self.cluster if self.clusters > self.strata else self.stratum
        sizes = group_sums(counted, codes)
        means = group_sums(counted * values, codes) / np.maximum(sizes, 1)
        overall = values[counted > 0].var() if counted.any() else 0
        return float((counted @ (values - means[codes]) ** 2 + overall) / (np.maximum(sizes - 1, 0).sum() + 1)) or 1.0

    def shares(self, event: Floats) -> Guide:
        """One scoring step from each group's share, once that is shrunk by four rows towards the overall one."""
        overall = (event.sum() + 0.5) / (len(event) + 1)
        events = self.sums(event)
        share = (events + 4 * overall) / (self.sizes + 4)
        information = self.sizes * share * (1 - share)
        return Guide(special.logit(share) + (events - self.sizes * share) / information, information)

    def counts(self, y: Floats) -> Guide:
        """As for shares, with a variance that grows as the negative binomial's does."""
        overall = (y.sum() + 0.5) / len(y)
        totals = self.sums(y)
        mean = (totals + 1) / (self.sizes + 1 / overall)
        excess = max(self._within_variance(y, np.ones(len(y))) - overall, 0) / np.average(mean**2, weights=self.sizes)
        return Guide(np.log(mean) + totals / (self.sizes * mean) - 1, self.sizes * mean / (1 + excess * mean))

    def amounts(self, y: Floats) -> Guide:
        """The mean log of the positive amounts."""
        positive = (y > 0) * 1.0
        logs = np.log(np.where(y > 0, y, 1))
        sizes = self.sums(positive)
        return Guide(self.sums(logs) / np.where(sizes > 0, sizes, 1), sizes / self._within_variance(logs, positive))

    def data(self, rows: Ints | slice, x: Floats, treated: Floats, guides: Sequence[Guide]) -> dict[str, Any]:
        """The groups' part of natural_units_data.stanblock, for these rows and with a guide for each part."""
        home = np.zeros(self.clusters, dtype=int)
        home[self.cluster] = self.stratum
        nested = self.clusters > 1 and np.array_equal(home[self.cluster], self.stratum)
        return {
            "S": self.strata,
            "C": self.clusters,
            "stratum": self.stratum[rows] + 1,
            "cluster": self.cluster[rows] + self.strata + 1,
            "H": self.clusters * nested,
            "home": home[: self.clusters * nested] + 1,
            "group_x": self.sums(x) / self.sizes[:, None],
            "group_treated": self.sums(treated) / self.sizes,
            "parts": len(guides),
            "group_level": np.array([guide.level for guide in guides]),
            "information": np.array([guide.information for guide in guides]),
        }
