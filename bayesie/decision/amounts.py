"""The inputs of a decision, each of which may be a number, a range or a distribution."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import count, islice
from numbers import Real
from typing import Any

import numpy as np
from scipy import special

from bayesie.effect.arrays import Floats
from bayesie.effect.distribution import Distribution
from bayesie.effect.limits import MAX_YEARS, positive, share
from bayesie.errors import InputError

Price = Any  # a number, a Range, a bayesie distribution, or a frozen SciPy one
NINETY = float(special.ndtri(0.95))
_SCORES = np.linspace(-8, 8, 3201)
_CHANCES = np.exp(-(_SCORES**2) / 2) / np.exp(-(_SCORES**2) / 2).sum()


@dataclass(frozen=True)
class Range:
    """An input that has a 90% chance of lying from `low` to `high`.

    A sum of money or of years that starts above zero is log-normal. Anything else is normal, and stops at its limits.

    Parameters:
        low: There is a 5% chance that it is less.
        high: There is a 5% chance that it is more.
    """

    low: float
    high: float

    def __post_init__(self) -> None:
        if not all(isinstance(end, Real) and math.isfinite(end) for end in (self.low, self.high)):
            raise InputError(f"A range needs two finite numbers, but has {self.low!r} and {self.high!r}.")
        if self.low > self.high:
            raise InputError(f"The range from {self.low:g} to {self.high:g} is reversed. Give `low` first.")


@dataclass(frozen=True)
class Gamma:
    """A positive amount with this mean and SD. It answers as a frozen SciPy distribution, and is quicker."""

    centre: float
    spread: float

    def mean(self) -> float:
        return self.centre

    def std(self) -> float:
        return self.spread

    @cached_property
    def _at_scores(self) -> Floats:
        shape = (self.centre / self.spread) ** 2
        return np.asarray(special.gammaincinv(shape, special.ndtr(_SCORES)) * self.centre / shape)

    def ppf(self, shares: Floats) -> Floats:
        return np.asarray(np.interp(special.ndtri(shares), _SCORES, self._at_scores))


class Amount:
    """An input from zero to its `ceiling`. A ceiling of one or less makes it a fraction."""

    def __init__(self, name: str, given: Price, cure: str = "", ceiling: float = math.inf) -> None:
        self.ceiling = ceiling
        self._given: Any = given.low if isinstance(given, Range) and given.low == given.high else given
        self.fixed = isinstance(self._given, Real)
        if self.fixed:
            ends = (float(self._given),) * 2
        elif isinstance(given, Range):
            ends = (given.low, given.high)
        elif isinstance(given, Distribution) or hasattr(given, "ppf"):
            ends = tuple(self._unlimited(np.array([0.025, 0.975])))
        else:
            raise InputError(
                f"{name} must be a number, a bi.Range or a distribution such as bi.Normal(100, 10), not {given!r}."
            )
        self._require_within_limits(name, ends, cure)
        self.mean, self.sd = self._moments()
        if not math.isfinite(self.mean):
            raise InputError(f"{name} has no finite mean. Give a bi.Range.")

    def _require_within_limits(self, name: str, ends: tuple[float, ...], cure: str) -> None:
        is_stated = self.fixed or isinstance(self._given, Range)
        if not (ends[0] >= 0 and math.isfinite(ends[1])):
            state = f"is {ends[0]:g}" if self.fixed else f"starts at {ends[0]:g}"
            state = state if is_stated else "has more than a 2.5% chance of being negative"
            raise InputError(f"{name} {state}, and must be a finite amount of zero or more. {cure}".strip())
        if ends[1] > self.ceiling:
            if self.ceiling <= 1 and 2 <= ends[1] <= 100:
                cure = f"For {ends[1]:g}%, write {ends[1] / 100:g}."
            state = "=" if self.fixed else "up to"
            kind = "must be a fraction, and " if self.ceiling <= 1 else ""
            raise InputError(f"{name} {state} {ends[1]:g} {kind}is past the limit of {self.ceiling:g}. {cure}".strip())

    def _moments(self) -> tuple[float, float | None]:
        given = self._given
        if self.fixed:
            return float(given), None
        if not isinstance(given, Range) and math.isinf(self.ceiling):
            return float(given.mean()), float(given.sd() if isinstance(given, Distribution) else given.std())
        values = self.at(special.ndtr(_SCORES).clip(1e-15, 1 - 1e-15))
        mean = float(_CHANCES @ values)
        return mean, math.sqrt(_CHANCES @ (values - mean) ** 2)

    def _unlimited(self, shares: Floats) -> Floats:
        given = self._given
        if not isinstance(given, Range):
            return np.asarray(given.quantile(shares) if isinstance(given, Distribution) else given.ppf(shares))
        along = (1 + special.ndtri(shares) / NINETY) / 2
        if given.low > 0 and self.ceiling > 1:
            return np.asarray(given.low * (given.high / given.low) ** along)
        return np.asarray(given.low + (given.high - given.low) * along)

    def at(self, shares: Floats) -> Floats:
        """Its quantiles. A distribution of money is taken as it was given."""
        if self.fixed:
            return np.full(len(shares), float(self._given))
        if not isinstance(self._given, Range) and math.isinf(self.ceiling):
            return self._unlimited(shares)
        return np.clip(self._unlimited(shares), 0, self.ceiling)


def even_shares(inputs: int, draws: int, seed: int) -> Floats:
    """A row for each input, from Richtmyer's even sequence, shifted at random and folded (Genz and Bretz 2009).

    SciPy's Sobol sequence is no more accurate here, and takes longer to load than a decision takes to weigh.
    """
    primes = (n for n in count(2) if all(n % divisor for divisor in range(2, math.isqrt(n) + 1)))
    steps = np.sqrt(list(islice(primes, max(inputs, 1))))[:, None] % 1
    shifted = steps * np.arange(draws) + np.random.default_rng(seed).random(steps.shape)
    return np.asarray(np.abs(2 * (shifted - np.floor(shifted)) - 1).clip(1e-6, 1 - 1e-6))


_LIMITS = {  # each input's ceiling, and a cure
    "cost": (math.inf, "Count savings as benefits, not as negative costs."),
    "fixed_cost": (math.inf, "Count savings as benefits, not as negative costs."),
    "value_per_unit": (math.inf, 'If less is better, keep it positive and set better = "lower".'),
    "years": (MAX_YEARS, "Give how many years the benefit lasts."),
    "delay": (MAX_YEARS, "Give how many years pass before the benefit starts."),
    "decay": (1.0, ""),
    "discount": (0.5, ""),
    "take_up": (1.0, ""),
    "share_at_scale": (1.0, ""),
}


def amount_of(name: str, given: Price) -> Amount:
    """One of a programme's inputs, within its natural limits."""
    ceiling, cure = _LIMITS[name]
    amount = Amount(name, given, cure, ceiling)
    if name == "decay" and amount.fixed:
        share(name, amount.mean)  # 1 is likelier to mean 1% than all of it
    if name == "value_per_unit" and not amount.mean:
        raise InputError("value_per_unit is zero, so the programme cannot pay. Give the value of one unit.")
    if name in ("years", "take_up", "share_at_scale"):
        positive(name, amount.mean)
    return amount
