"""Likelihoods for one effect, with every nuisance parameter already integrated out."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy import special

from bayesie.effect.arrays import Floats


class Likelihood(ABC):
    """A log likelihood up to a constant, with a hint of where to look for its mass."""

    centre: float
    scale: float

    @abstractmethod
    def __call__(self, effect: Floats) -> Floats: ...

    @property
    def regular(self) -> bool:
        """Whether the estimate and its standard error describe it well."""
        return True

    @property
    def unseen(self) -> tuple[float, float]:
        """The mean and SD of any part of the effect that the estimate does not measure."""
        return 0.0, 0.0

    @property
    def support(self) -> tuple[float, float]:
        """The range over which a flat prior is flat."""
        return -math.inf, math.inf

    @property
    def tail_df(self) -> float:
        """The tails fall like a Student t's with these degrees of freedom; 0 if they never vanish."""
        return math.inf


@dataclass(frozen=True)
class Student(Likelihood):
    """An estimate and its standard error: Student t, or normal when `df` is infinite."""

    centre: float
    scale: float
    df: float = math.inf

    def __call__(self, effect: Floats) -> Floats:
        squared = ((effect - self.centre) / self.scale) ** 2
        if math.isinf(self.df):
            return -squared / 2
        return -(self.df + 1) / 2 * np.log1p(squared / self.df)

    @property
    def tail_df(self) -> float:
        return self.df


def critical(df: float, level: float = 0.95) -> float:
    """The half-width of a t interval, in standard errors."""
    return float(special.stdtrit(min(df, 1e12), (1 + level) / 2))


def two_sided_p(statistic: float, df: float = math.inf) -> float:
    return float(2 * special.stdtr(min(df, 1e12), -abs(statistic)))
