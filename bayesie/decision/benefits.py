"""What an effect is worth, and what the programme costs."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from bayesie.effect.arrays import Floats
from bayesie.effect.distribution import Distribution
from bayesie.effect.limits import MAX_YEARS, positive, share
from bayesie.effect.units import Outcome, sign_of
from bayesie.errors import InputError

Price = Any  # a number, a bayesie distribution, or a frozen SciPy one


def bounded(effects: Floats, belief: Distribution) -> Floats:
    """Effects in logs without their far tails: under a t, exp(effect) has no mean."""
    lower, centre, upper = belief.quantile(np.array([0.025, 0.5, 0.975]))
    lowest, highest = belief.interval(1 - 1e-6)
    return np.asarray(
        np.clip(effects, max(lowest, centre - 3 * (centre - lower)), min(highest, centre + 3 * (upper - centre)))
    )


def years_factor(years: float, decay: float, discount: float) -> float:
    """The sum over t = 0 .. years - 1 of ((1 - decay) / (1 + discount))^t. Costs and the first year fall now."""
    ratio = (1 - share("decay", decay)) / (1 + share("discount", discount, 0.5))
    if positive("years", years) > MAX_YEARS:
        raise InputError(f"years = {years:g} is past the limit of {MAX_YEARS}. Give how many years the benefit lasts.")
    return float(years) if ratio == 1 else float((1 - ratio**years) / (1 - ratio))


class Amount:
    """A sum of money that may be uncertain."""

    def __init__(self, name: str, given: Price, cure: str = "", times: float = 1.0) -> None:
        self._times = times
        self.fixed = isinstance(given, Real)
        if self.fixed:
            self.mean = lowest = float(given)
        elif isinstance(given, Distribution) or hasattr(given, "ppf"):
            self._quantile = given.quantile if isinstance(given, Distribution) else given.ppf
            self.mean = float(given.mean())
            lowest = float(self._quantile(0.025))
        else:
            raise InputError(f"{name} must be a number or a distribution such as bi.Normal(100, 10), not {given!r}.")
        if not math.isfinite(self.mean) or lowest < 0:
            state = f"is {given}" if self.fixed else "has more than a 2.5% chance of being negative"
            raise InputError(f"{name} {state}, and must be a finite amount of zero or more. {cure}".strip())
        self.mean *= times
        self._given = given

    @property
    def sd(self) -> float | None:
        if self.fixed:
            return None
        return self._times * float(self._given.sd() if isinstance(self._given, Distribution) else self._given.std())

    def at(self, shares: Floats) -> Floats:
        return np.full(len(shares), self.mean) if self.fixed else self._times * np.asarray(self._quantile(shares))


@dataclass(frozen=True)
class Gain:
    """An effect as a gain in the outcome's natural units: signed, and unlogged if need be."""

    sign: int
    level: float | None = None  # the control mean, when the effect is in logs

    @classmethod
    def of(cls, outcome: Outcome, better: str, baseline: float | None = None) -> "Gain":
        if outcome.units == "asinh":
            raise InputError(
                f"An effect on the asinh of {outcome} has no money value. Analyse it in levels or with "
                'model = "two_part", or give a threshold instead of value_per_unit.'
            )
        if outcome.zero_or_hundred:
            raise InputError(
                f"{outcome} is either 0 or 100, so value_per_unit could be the value of one person or of one "
                "percentage point. Set event = 100, and give the value of one person going from 0 to 100. "
                "If it is an amount, give the name of its units."
            )
        if outcome.units != "log":
            if baseline is not None:
                raise InputError(f"baseline is for effects in logs, and {outcome} is not marked units='log'.")
            return cls(sign_of(better))
        if (level := outcome.control_level if baseline is None else baseline) is None:
            raise InputError(f"The effect on {outcome} is in logs. Give baseline, its mean without the programme.")
        return cls(sign_of(better), positive("baseline", level))

    def __call__(self, effect: Floats) -> Floats:
        return self.sign * (effect if self.level is None else self.level * np.expm1(np.minimum(effect, 50)))

    def effect_for(self, gain: Floats) -> Floats:
        if self.level is None:
            return self.sign * gain
        return np.asarray(np.log(np.maximum(1 + self.sign * gain / self.level, 1e-300)))
