"""What a programme costs, what its outcomes are worth, and for how long."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal, NamedTuple, get_args

from bayesie.decision.benefits import Amount, Price, years_factor
from bayesie.effect.limits import positive, share
from bayesie.errors import InputError, one_of

CostBasis = Literal["offered", "taking_part"]
EVERYONE = 0.995  # a take-up at which it no longer matters whom the cost is for


def value_of(given: Price, times: float = 1.0) -> Amount:
    value = Amount("value_per_unit", given, 'If less is better, keep it positive and set better = "lower".', times)
    if not value.mean:
        raise InputError("value_per_unit is zero, so the programme cannot pay. Give the value of one unit.")
    return value


def cost_of(given: Price, times: float = 1.0) -> Amount:
    return Amount("cost", given, "Count savings as benefits, not as negative costs.", times)


def read_cost_basis(cost_per: str | None) -> CostBasis | None:
    bases: tuple[CostBasis, ...] = get_args(CostBasis)
    return None if cost_per is None else one_of("cost_per", str(cost_per).replace(" ", "_"), bases)


def read_take_up(take_up: float) -> float:
    return 1.0 if take_up == 1 else positive("take_up", share("take_up", take_up))


class Costing(NamedTuple):
    """Whom the cost is for. `take_up` is the share of people whom the offer makes take part, if that is known."""

    cost_per: CostBasis | None = None
    take_up: float | None = None

    @property
    def in_doubt(self) -> bool:
        return self.cost_per is None and self.take_up is not None and 0 < self.take_up < EVERYONE

    @property
    def share(self) -> float:
        """What the stated cost is multiplied by, to be for each person offered the programme."""
        if self.cost_per != "taking_part":
            return 1.0
        if self.take_up is None:
            raise InputError(
                'cost_per = "taking_part" needs `take_up`, and the study does not say who took part. In a study file, '
                "name its column under [design]; in a script, give the share. If everyone offered took part, write "
                'cost_per = "offered".'
            )
        if self.take_up <= 0:
            raise InputError(
                "The offer did not raise take-up, so a cost for each person taking part cannot be counted. Check that "
                "the `take_up` column is 1 for those who took part."
            )
        return self.take_up


@dataclass(frozen=True, kw_only=True)
class Programme:
    """What a programme costs, what its outcomes are worth, and for how long. The money is counted as in `decide`.

    Parameters:
        cost: For each participant: a number, a distribution, or a dict of those by arm.
        value_per_unit: The yearly value of one unit of the outcome. With several outcomes, a dict by outcome.
        participants: The number at scale. In a trial, all who are offered it. By default, money is for one.
        take_up: The share whom the offer makes take part, or a dict by arm. By default, what `compliers` found.
        correlation: Between any two valued outcomes' errors, each in its good direction, if it cannot be estimated.
        currency: Shown beside sums of money.
    """

    cost: Price | Mapping[str, Price]
    value_per_unit: Price | Mapping[str, Price]
    years: float = 1
    decay: float = 0.0
    discount: float = 0.0
    participants: float | None = None
    cost_per: str | None = None
    take_up: float | Mapping[str, float] | None = None
    correlation: float | None = None
    currency: str = ""

    def __post_init__(self) -> None:
        years_factor(self.years, self.decay, self.discount)
        read_cost_basis(self.cost_per)
        if not isinstance(self.currency, str):
            raise InputError(f'currency must be text, such as "USD", but is {self.currency!r}.')
        for cost in _each(self.cost):
            cost_of(cost)
        for value in _each(self.value_per_unit):
            value_of(value)
        if self.take_up is not None:
            for take_up in _each(self.take_up):
                read_take_up(take_up)
        if self.participants is not None:
            positive("participants", self.participants)
        if self.correlation is not None:
            share("correlation", self.correlation)

    @property
    def years_factor(self) -> float:
        return years_factor(self.years, self.decay, self.discount)

    @property
    def is_uncertain(self) -> bool:
        return not all(isinstance(price, Real) for price in (*_each(self.cost), *_each(self.value_per_unit)))


def _each(given: Any) -> list[Any]:
    return list(given.values()) if isinstance(given, Mapping) else [given]
