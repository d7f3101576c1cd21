"""How an effect on a 0/1 outcome changes the standard error of the trial that will measure it."""

import math
from typing import NamedTuple

import numpy as np

from bayesie.effect.arrays import Floats
from bayesie.regression.guard import MATTERS, toward_pooled


class Rates(NamedTuple):
    control: float
    treated_share: float
    take_up: float
    followed: float  # the share not lost

    def spread(self, effects: Floats, size: float = math.inf) -> Floats:
        """The standard error with each arm's own variance, over that with the control's in both.

        In a trial of a given `size`, a small arm's variance is guarded as the analysis will guard it.
        """
        treated = np.clip(self.control + self.take_up * effects, 0, 1)
        variances = np.full(treated.shape, self.control * (1 - self.control)), treated * (1 - treated)
        shares = 1 - self.treated_share, self.treated_share
        unpooled = shares[1] * variances[0] + shares[0] * variances[1]
        if math.isfinite(size):
            pooled = shares[0] * variances[0] + shares[1] * variances[1]
            kurtosis = np.maximum(1 / pooled - 3, 3)
            moved = [
                variance + (pooled - variance) * toward_pooled(share * size * self.followed, kurtosis)
                for variance, share in zip(variances, shares, strict=True)
            ]
            guarded = shares[1] * moved[0] + shares[0] * moved[1]
            unpooled = np.where(guarded > MATTERS**2 * unpooled, guarded, unpooled)
        return np.asarray(np.sqrt(unpooled / variances[0]))
