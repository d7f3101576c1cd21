"""An effect as a gain that has a price."""

from dataclasses import dataclass

import numpy as np

from bayesie.effect.arrays import Floats
from bayesie.effect.distribution import Distribution
from bayesie.effect.limits import positive
from bayesie.effect.units import Outcome, sign_of
from bayesie.errors import InputError


def bounded(effects: Floats, belief: Distribution) -> Floats:
    """Effects in logs without their far tails: under a t, exp(effect) has no mean."""
    lower, centre, upper = belief.quantile(np.array([0.025, 0.5, 0.975]))
    lowest, highest = belief.interval(1 - 1e-6)
    return np.asarray(
        np.clip(effects, max(lowest, centre - 3 * (centre - lower)), min(highest, centre + 3 * (upper - centre)))
    )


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
