"""The arithmetic of one option: what its gains are worth, and what it costs, for one participant."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from bayesie.decision.amounts import Amount, even_shares
from bayesie.effect.arrays import Floats

TIMING = ("years", "decay", "discount", "delay")  # the inputs in which the worth of a gain is not linear
MEAN_DRAWS = 2**14
CONDITIONAL_DRAWS = 2**10


class Input(NamedTuple):
    """`outcome` is the place of the outcome that a value is of."""

    name: str
    outcome: int = 0


Figures = Mapping[Input, Any]  # a number or an array for each input


def years_factor(years: Any, decay: Any, discount: Any) -> Any:
    """The sum over t = 0 .. years - 1 of ((1 - decay) / (1 + discount))^t. The first year is not discounted."""
    ratio = (1 - decay) / (1 + discount)
    is_level = ratio == 1
    return np.where(is_level, years, (1 - ratio**years) / np.where(is_level, 1, 1 - ratio))


@dataclass(frozen=True, kw_only=True)
class Terms:
    """The inputs are independent of each other, and of the effects."""

    inputs: Mapping[Input, Amount]
    sides: Sequence[str]
    years_included: Sequence[bool]  # for each outcome, whether it is already a discounted sum
    participants: float
    belief_correlation: float
    baseline: float | None = None
    correlation: ArrayLike | None = None

    def __getitem__(self, name: str) -> Amount:
        return self.inputs[Input(name)]

    @property
    def uncertain(self) -> list[Input]:
        return [entry for entry, amount in self.inputs.items() if not amount.fixed]

    def worth(self, figures: Figures) -> list[Any]:
        """Of one unit of each outcome's gain in the study, today and at scale."""
        years, decay, discount, delay = (figures[Input(name)] for name in TIMING)
        surviving = figures[Input("share_at_scale")] * (1 + discount) ** -delay
        lifetime = years_factor(years, decay, discount)
        return [
            figures[Input("value_per_unit", j)] * surviving * (1 if is_summed else lifetime)
            for j, is_summed in enumerate(self.years_included)
        ]

    def running_cost(self, figures: Figures) -> Any:
        """For each person offered the programme."""
        return figures[Input("cost")] * figures[Input("take_up")]

    def price(self, figures: Figures) -> Any:
        return self.running_cost(figures) + figures[Input("fixed_cost")] / self.participants

    def drawn(self, shares: Mapping[Input, Floats]) -> dict[Input, Any]:
        """These inputs at these quantiles, and the rest at their means."""
        return {
            entry: amount.at(shares[entry]) if entry in shares else amount.mean for entry, amount in self.inputs.items()
        }

    @cached_property
    def _for_means(self) -> dict[Input, Any]:
        timing = [entry for entry in self.uncertain if entry.name in TIMING]
        return self.drawn(dict(zip(timing, even_shares(len(timing), MEAN_DRAWS, 0), strict=False)) if timing else {})

    @cached_property
    def mean_worth(self) -> Floats:
        return np.array([np.mean(worth) for worth in self.worth(self._for_means)])

    @cached_property
    def mean_price(self) -> float:
        return float(self.price(self._for_means))

    def expected_net(self, gains: Floats, given: Input, values: ArrayLike) -> Floats:
        """For these mean gains, at each value of one input, over the doubt in the rest."""
        figures = {
            entry: figure[:CONDITIONAL_DRAWS] if np.ndim(figure) else figure
            for entry, figure in self._for_means.items()
        }
        figures[given] = np.atleast_1d(values)[:, None]
        benefit = sum(gain * worth for gain, worth in zip(gains, self.worth(figures), strict=True))
        return np.asarray(np.mean(benefit - self.price(figures) + 0 * figures[given], axis=1))
