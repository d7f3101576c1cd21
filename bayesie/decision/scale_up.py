"""The choice that a trial is meant to inform, for one arm."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bayesie.decision.amounts import Amount, even_shares
from bayesie.decision.basis import SAME_PERCENTAGE
from bayesie.decision.benefits import Gain, bounded
from bayesie.decision.planned_outcome import PlannedOutcome
from bayesie.decision.programme import Programme
from bayesie.decision.terms import Input, Terms
from bayesie.decision.total_benefit import Measured, total_benefit
from bayesie.effect.arrays import Floats
from bayesie.effect.limits import positive
from bayesie.effect.messages import say
from bayesie.effect.units import sign_of
from bayesie.inference.exact import Density
from bayesie.inference.posterior import Draws, Posterior

INPUT_DRAWS = 2**10


class Stakes(NamedTuple):
    """One arm's programme, and the `correlation` between its outcomes."""

    programme: Programme
    correlation: float | None = None
    offers: float = 1.0  # that are paid for, for each participant whom the beliefs are about


class ScaleUp(NamedTuple):
    """Scale up if `value` × `gain`(x) beats `price`. x is one effect, or the total of several benefits.

    `value` and `price` are means. `value_ratios` and `prices` are paired draws: the value over its mean,
    and the price.
    """

    belief: Density | Draws
    se: Callable[[float], float]  # of x, in a trial of a given size
    gain: Gain
    value: float
    price: float
    value_ratios: Floats
    prices: Floats
    threshold: float | None  # on the first outcome
    caveats: tuple[str, ...] = ()

    def benefits(self, values: Floats) -> Floats:
        """The mean benefit at each value of x."""
        if self.gain.level is None:
            return self.value * self.gain(np.clip(values, *self.belief.interval(1 - 1e-6)))
        return self.value * self.gain(bounded(values, self.belief))

    def nodes(self) -> tuple[Floats, Floats]:
        """Values of x, and their chances."""
        return fine_nodes(self.belief, float(self.gain.effect_for(np.array(self.price / self.value))))

    def nets(self, values: Floats) -> Floats:
        """The net benefit, with a row for each value of x and a column for each draw of the inputs."""
        nets = np.outer(self.benefits(values), self.value_ratios)
        nets -= self.prices
        return nets


def posteriors_among(outcomes: Sequence[PlannedOutcome]) -> list[Posterior]:
    return [outcome.belief for outcome in outcomes if isinstance(outcome.belief, Posterior)]


def scale_up(
    outcomes: Sequence[PlannedOutcome],
    measured: Sequence[Measured],
    stakes: Stakes | None,
    threshold: float | None,
    seed: int,
) -> ScaleUp:
    first = measured[0]
    se = first._replace(one_person=first.one_person * first.expected_spread).se
    if stakes is None:
        gain = Gain(sign_of(outcomes[0].better))
        price = gain.sign * (threshold or 0.0)
        return ScaleUp(first.belief, se, gain, 1.0, price, np.ones(1), np.array([price]), threshold or 0.0)
    is_summed = [
        isinstance(outcome.belief, Posterior) and outcome.belief.evidence.years_included for outcome in outcomes
    ]
    terms = stakes.programme.terms(
        [outcome.value or None for outcome in outcomes], [outcome.better for outcome in outcomes], is_summed
    )
    if stakes.offers != 1:
        terms = replace(terms, inputs={**terms.inputs, Input("take_up"): Amount("take_up", stakes.offers)})
    values = terms.mean_worth.tolist()
    positive("value_per_unit", sum(values))
    gains = [
        Gain.of(estimate.outcome, outcome.better, outcome.baseline) if outcome.value else Gain(sign_of(outcome.better))
        for outcome, estimate in zip(outcomes, measured, strict=True)
    ]
    caveats = (say(SAME_PERCENTAGE),) if any(gain.level is not None for gain in gains) else ()
    money = (terms.mean_price, *_drawn_inputs(terms, measured, gains, seed))
    if len(outcomes) == 1:
        threshold = float(gains[0].effect_for(np.array(terms.mean_price / values[0])))
        if not any(posterior.evidence.likelihood.unseen[1] for posterior in posteriors_among(outcomes)):
            return ScaleUp(first.belief, se, gains[0], values[0], *money, threshold, caveats)
    total, total_se = total_benefit(
        measured, posteriors_among(outcomes), gains, values, stakes.correlation, terms.belief_correlation, seed
    )
    return ScaleUp(total, total_se, Gain(1), 1.0, *money, threshold, caveats)


def _drawn_inputs(
    terms: Terms, measured: Sequence[Measured], gains: Sequence[Gain], seed: int
) -> tuple[Floats, Floats]:
    """The benefits' worth over its mean, and the price. Several values count by the typical size of their gains."""
    if not terms.uncertain:
        return np.ones(1), np.array([terms.mean_price])
    figures = terms.drawn(dict(zip(terms.uncertain, even_shares(len(terms.uncertain), INPUT_DRAWS, seed), strict=True)))
    sizes = [
        np.abs(gain(np.array(item.belief.interval(0.5)))).mean() for gain, item in zip(gains, measured, strict=True)
    ]
    worth = sum(size * each for size, each in zip(sizes, terms.worth(figures), strict=True)) * np.ones(INPUT_DRAWS)
    return worth / worth.mean(), terms.price(figures) * np.ones(INPUT_DRAWS)


def fine_nodes(belief: Density | Draws, turn: float) -> tuple[Floats, Floats]:
    return belief.nodes(np.append(np.linspace(*belief.interval(1 - 1e-6), 200), turn))
