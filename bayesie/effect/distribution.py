"""What priors and posteriors have in common."""

from abc import ABC, abstractmethod
from html import escape
from typing import overload

import numpy as np
from numpy.typing import ArrayLike

from bayesie.effect.arrays import Floats
from bayesie.effect.console import printable
from bayesie.errors import InputError


def tails(level: float) -> tuple[float, float]:
    """The two probabilities that bound an equal-tailed interval."""
    if not 0 < level < 1:
        raise InputError(f"level must lie between 0 and 1, such as 0.95, but is {level}.")
    return (1 - level) / 2, (1 + level) / 2


class Printed:
    """Shows in a notebook what it prints in a terminal."""

    def __str__(self) -> str:
        return printable(repr(self))

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>"


class Distribution(Printed, ABC):
    """A distribution over one effect. Methods take a number or an array, and return the same."""

    @abstractmethod
    def mean(self) -> float: ...

    @abstractmethod
    def sd(self) -> float: ...

    @abstractmethod
    def _pdf(self, x: Floats) -> Floats: ...

    @abstractmethod
    def _cdf(self, x: Floats) -> Floats: ...

    @abstractmethod
    def _quantile(self, p: Floats) -> Floats: ...

    def _amount(self, text: str) -> float:
        return float(_flat(text)[0])

    @overload
    def pdf(self, x: float) -> float: ...
    @overload
    def pdf(self, x: Floats) -> Floats: ...
    def pdf(self, x: float | Floats) -> float | Floats:
        """The density at `x`."""
        return _shaped_like(x, self._pdf(_flat(x)))

    @overload
    def cdf(self, x: float | str) -> float: ...
    @overload
    def cdf(self, x: Floats) -> Floats: ...
    def cdf(self, x: float | str | Floats) -> float | Floats:
        """The chance that the effect is at most `x`: a number in this distribution's units, or text such as "5 pp"."""
        x = self._amount(x) if isinstance(x, str) else x
        return _shaped_like(x, np.clip(self._cdf(_flat(x)), 0, 1))

    @overload
    def quantile(self, p: float) -> float: ...
    @overload
    def quantile(self, p: Floats) -> Floats: ...
    def quantile(self, p: float | Floats) -> float | Floats:
        """The effect below which a share `p` of the distribution lies."""
        shares = _flat(p)
        if ((shares < 0) | (shares > 1)).any():
            raise InputError(f"A quantile needs a probability between 0 and 1, such as 0.5, not {p}.")
        return _shaped_like(p, self._quantile(shares))

    @overload
    def prob_above(self, x: float | str) -> float: ...
    @overload
    def prob_above(self, x: Floats) -> Floats: ...
    def prob_above(self, x: float | str | Floats) -> float | Floats:
        """The chance that the effect exceeds `x`, given as for `cdf`."""
        return 1 - self.cdf(x)

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """The equal-tailed interval that holds the share `level`."""
        lower, upper = self._quantile(np.array(tails(level)))
        return float(lower), float(upper)


def _flat(x: ArrayLike) -> Floats:
    try:
        values = np.asarray(x, dtype=float).ravel()
    except ValueError:
        values = np.array([np.nan])
    if np.isnan(values).any():
        raise InputError(f"Expected a number in the distribution's own units, but got {x!r}.")
    return values


def _shaped_like(x: ArrayLike, values: Floats) -> float | Floats:
    return values.reshape(np.shape(x)) if np.ndim(x) else float(values[0])
