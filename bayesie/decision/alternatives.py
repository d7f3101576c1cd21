"""What else the money could be spent on."""

from dataclasses import dataclass
from numbers import Real

import numpy as np

from bayesie.decision.amounts import Amount, Price, Range, amount_of
from bayesie.effect.arrays import Floats
from bayesie.effect.priors import Flat, Normal, Prior
from bayesie.effect.units import Outcome, read_amount, read_units
from bayesie.errors import InputError
from bayesie.inference.exact import tabulate


@dataclass(frozen=True, kw_only=True)
class Alternative:
    """An option from outside the study: a cash transfer, or anything with a stated `effect` and `cost`.

    Its figures are taken to be those at scale. Its benefits start now, and fade and are discounted as the programme's.

    Parameters:
        name: What the report calls it.
        cash_transfer: Whether it hands its cost to each participant.
        returns: For a cash transfer, what each unit spent is worth to those who get it. A number or a `Range`.
        effect: A number, an amount such as "5 pp", a `Range` or a prior.
        outcome: The outcome that the effect is on. It may be left out if there is only one.
        units: Those of a number or a `Range`: "pp", "percent", "sd", or by default the outcome's own.
        cost: For each participant. By default, the programme's, with its fixed cost. A cash transfer takes the dearest
            arm's.
        years: Of benefit. By default, the programme's.
    """

    name: str
    cash_transfer: bool = False
    returns: Price = 1.0
    effect: float | str | Range | Prior | None = None
    outcome: str | None = None
    units: str = ""
    cost: Price | None = None
    years: Price | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.strip():
            raise InputError("An alternative needs a `name`.")
        if self.cash_transfer == (self.effect is not None) or isinstance(self.effect, Flat):
            raise InputError(f"The alternative '{self.name}' needs either an `effect`, or cash_transfer = true.")
        if not isinstance(self.effect, Real | str | Range | Prior | None):
            raise InputError(f"The effect of '{self.name}' must be a number, a bi.Range or a prior.")
        if self.returns != 1 and not self.cash_transfer:
            raise InputError(f"`returns` is for a cash transfer, and '{self.name}' is not one. Remove it.")
        Amount("returns", self.returns)
        read_units(self.units)
        if isinstance(self.effect, str):
            read_amount(f"{self.effect} {self.units}")
        for name in ("cost", "years"):
            if getattr(self, name) is not None:
                amount_of(name, getattr(self, name))

    def effects(self, outcome: Outcome, shares: Floats) -> Floats:
        """Its quantiles, in the outcome's own units."""
        effect = self.effect
        if isinstance(effect, Range):
            effect = (
                Normal.between(effect.low, effect.high, units=self.units) if effect.low < effect.high else effect.low
            )
        if isinstance(effect, Prior):
            return np.asarray(tabulate(effect.converted(outcome)).quantile(shares))
        return np.full(len(shares), outcome.amount(f"{effect} {self.units}", f"effect of '{self.name}',"))
