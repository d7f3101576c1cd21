"""What a programme costs, what its outcomes are worth, and for how long."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal, NamedTuple, get_args

from bayesie.decision.alternatives import Alternative
from bayesie.decision.amounts import Amount, Price, Range, amount_of
from bayesie.decision.terms import TIMING, Input, Terms
from bayesie.effect.limits import positive, share
from bayesie.errors import InputError, one_of

CostBasis = Literal["offered", "taking_part"]
EVERYONE = 0.995  # a take-up at which it no longer matters whom the cost is for


def read_cost_basis(cost_per: str | None) -> CostBasis | None:
    bases: tuple[CostBasis, ...] = get_args(CostBasis)
    return None if cost_per is None else one_of("cost_per", str(cost_per).replace(" ", "_"), bases)


def read_take_up(take_up: float) -> float:
    if isinstance(take_up, Range):
        raise InputError(
            "A planned trial's take_up sets its precision, and must be one share. Plan with each end in turn."
        )
    return 1.0 if take_up == 1 else positive("take_up", share("take_up", take_up))


class Costing(NamedTuple):
    """Whom the cost is for. `take_up` is the share of people whom the offer makes take part, if that is known."""

    cost_per: CostBasis | None = None
    given_take_up: Price | None = None

    @property
    def take_up(self) -> float | None:
        given = self.given_take_up
        return given if given is None or isinstance(given, int | float) else amount_of("take_up", given).mean

    @property
    def in_doubt(self) -> bool:
        return self.cost_per is None and self.take_up is not None and 0 < self.take_up < EVERYONE

    @property
    def share(self) -> Price:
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
        return self.given_take_up


BELIEF_CORRELATION = 0.7
BY_ARM = ("cost", "fixed_cost", "share_at_scale", "take_up")


@dataclass(frozen=True, kw_only=True)
class Programme:
    """What a programme costs, what its outcomes are worth, and for how long. The money is counted as in `decide`.

    Every sum, share, rate and number of years may be a `Range`. The two costs and the two shares may be dicts by arm.

    Parameters:
        cost: For each participant.
        value_per_unit: The yearly value of one unit of the outcome. With several outcomes, a dict by outcome. An
            outcome with none gets its effect for each 100 spent.
        participants: The number at scale. In a trial, all who are offered it. By default, money is for one.
        take_up: The share whom the offer makes take part. By default, what `compliers` found.
        correlation: Between any two valued outcomes' errors, each in its good direction, if it cannot be estimated.
        budget: The most that can be spent. Options are then compared on what each does with it.
        alternatives: A list of `Alternative`, to compare it with.
        currency: Shown beside sums of money.
    """

    cost: Price | Mapping[str, Price]
    value_per_unit: Price | Mapping[str, Price] | None = None
    years: Price = 1
    decay: Price = 0.0
    discount: Price = 0.0
    delay: Price = 0.0
    share_at_scale: Price | Mapping[str, Price] = 1.0
    fixed_cost: Price | Mapping[str, Price] = 0.0
    participants: float | None = None
    cost_per: str | None = None
    take_up: Price | Mapping[str, Price] | None = None
    correlation: float | None = None
    belief_correlation: float = BELIEF_CORRELATION
    budget: float | None = None
    alternatives: Sequence[Alternative] = ()
    currency: str = ""

    def __post_init__(self) -> None:
        read_cost_basis(self.cost_per)
        for name in (*BY_ARM, *TIMING, "value_per_unit"):
            for given in _each(getattr(self, name)):
                if given is not None or name not in ("take_up", "value_per_unit"):
                    amount_of(name, given)
        for name in ("participants", "budget"):
            if getattr(self, name) is not None:
                positive(name, getattr(self, name))
        if self.participants is None and any(amount_of("fixed_cost", cost).mean for cost in _each(self.fixed_cost)):
            raise InputError("A fixed_cost is shared among the `participants` at scale. Give their number.")
        if self.correlation is not None:
            share("correlation", self.correlation)
        if self.belief_correlation != 1:
            share("belief_correlation", self.belief_correlation)
        if not isinstance(self.currency, str):
            raise InputError(f'currency must be text, such as "USD", but is {self.currency!r}.')
        listed_alternatives = isinstance(self.alternatives, list | tuple)
        if not (listed_alternatives and all(isinstance(other, Alternative) for other in self.alternatives)):
            raise InputError('alternatives must be a list, such as [bi.Alternative(name="cash", cash_transfer=True)].')

    @property
    def has_ranges(self) -> bool:
        figures = [given for name in (*BY_ARM, *TIMING, "value_per_unit") for given in _each(getattr(self, name))]
        return not all(isinstance(given, Real | None) for given in figures)

    def terms(self, values: Sequence[Price | None], sides: Sequence[str], years_included: Sequence[bool] = ()) -> Terms:
        """For one arm, whose `take_up` is what its cost is multiplied by. An outcome with no value is worth nothing."""
        inputs = {
            Input("value_per_unit", j): Amount("value_per_unit", 0)
            if value is None
            else amount_of("value_per_unit", value)
            for j, value in enumerate(values)
        }
        for name in (*BY_ARM, *TIMING):
            given = getattr(self, name)
            inputs[Input(name)] = amount_of(name, 1.0 if given is None else given)
        return Terms(
            inputs=inputs,
            sides=sides,
            years_included=years_included or [False] * len(values),
            participants=self.participants or 1,
            belief_correlation=self.belief_correlation,
        )


def _each(given: Any) -> list[Any]:
    return list(given.values()) if isinstance(given, Mapping) else [given]
