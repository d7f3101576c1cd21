"""Which doubt matters: how far each input moves the net benefit, where it turns it, and what settling it is worth."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, special

from bayesie.decision.terms import Input, Terms
from bayesie.effect.arrays import Floats
from bayesie.effect.messages import Words
from bayesie.effect.stored import Result, Stored

EFFECT = "effect"
_SCORES = np.linspace(-4.75, 4.75, 191)
_CHANCES = np.exp(-(_SCORES**2) / 2) / np.exp(-(_SCORES**2) / 2).sum()
NO_CEILING = 1e18


class Gains(NamedTuple):
    """Beliefs about the outcomes' gains: a row for each outcome, and a column for each point with its chance."""

    table: Floats
    chances: Floats

    @property
    def means(self) -> Floats:
        return np.asarray(self.table @ self.chances)


class Doubt(Stored):
    """One input, or all the effects together. Money is for all the participants.

    `ends` hold 90% of an unsure input, or else are half and one and a half times it. `nets` are the expected net
    benefit at each end. `turns_at` is the value at which that is zero, if any. `evppi`, the expected value of partial
    perfect information, is what settling an unsure input is worth.
    """

    name: str
    outcome: Words | None = None  # of a value
    mean: float | None = None
    ends: tuple[float, float] | None = None
    nets: tuple[float, float]
    turns_at: float | None = None
    evppi: float | None = None

    @property
    def swing(self) -> float:
        return abs(self.nets[1] - self.nets[0])


class Tornado(Result):
    expected_net_benefit: float
    doubts: list[Doubt]


def doubts_of(terms: Terms, gains: Gains, titles: list[str]) -> list[Doubt]:
    """The effects, and each input that plays a part, with the most influential first."""
    doubts = [_of_the_effects(terms, gains)]
    for entry, amount in terms.inputs.items():
        lasts = entry.name in ("years", "decay") and all(terms.years_included)
        is_neutral = amount.fixed and amount.mean == (1 if entry.name == "take_up" else 0)
        if not (lasts or is_neutral):
            title = titles[entry.outcome] if entry.name == "value_per_unit" else None
            doubts.append(_of_an_input(terms, gains.means, entry, title))
    return sorted(
        (doubt for doubt in doubts if doubt.swing or doubt.name != "discount"),
        key=lambda doubt: -float(f"{doubt.swing:.9g}"),
    )


def _value_of_knowing(nets: Floats, chances: Floats) -> float:
    return max(min(float(chances @ np.maximum(nets, 0)), float(chances @ np.maximum(-nets, 0))), 0.0)


def _of_the_effects(terms: Terms, gains: Gains) -> Doubt:
    nets = terms.participants * (terms.mean_worth @ gains.table - terms.mean_price)
    order = np.argsort(nets)
    below = np.cumsum(gains.chances[order]) - gains.chances[order] / 2
    low, high = np.interp([0.05, 0.95], below, nets[order])
    return Doubt(name=EFFECT, nets=(low, high), evppi=_value_of_knowing(nets, gains.chances))


def _of_an_input(terms: Terms, gains: Floats, entry: Input, title: str | None) -> Doubt:
    amount = terms.inputs[entry]

    def nets(values: ArrayLike) -> Floats:
        return terms.participants * terms.expected_net(gains, entry, values)

    ends = np.minimum([0.5 * amount.mean, 1.5 * amount.mean], amount.ceiling)
    evppi = None
    if not amount.fixed:
        ends = amount.at(np.array([0.05, 0.95]))
        evppi = _value_of_knowing(nets(amount.at(special.ndtr(_SCORES))), _CHANCES)
    limits = [0.0, min(amount.ceiling, NO_CEILING)]
    turns_at = None
    if np.prod(np.sign(nets(limits))) < 0:
        turns_at = optimize.brentq(lambda value: nets(value)[0], *limits, rtol=1e-10)
    return Doubt(
        name=entry.name,
        outcome=title,
        mean=amount.mean,
        ends=tuple(ends),
        nets=tuple(nets(ends)),
        turns_at=turns_at,
        evppi=evppi,
    )
