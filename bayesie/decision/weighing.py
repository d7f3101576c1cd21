"""Benefits against costs, once the terms are settled."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from bayesie.decision.basis import SAME_PERCENTAGE, for_money, uncapped
from bayesie.decision.benefits import Amount, Gain, bounded
from bayesie.decision.joint import joint_draws
from bayesie.effect.arrays import Floats
from bayesie.effect.distribution import Printed
from bayesie.effect.messages import say, together
from bayesie.effect.summary import chance_beyond
from bayesie.effect.wording import chance, number, span
from bayesie.errors import InputError
from bayesie.inference.posterior import Posterior

QUASI_DRAWS = 2**15


PERCENTILES = np.arange(1, 100) / 100


@dataclass(frozen=True, kw_only=True, repr=False)
class Decision(Printed):
    """Money is for all the participants at scale. `break_even` is an effect, in the outcome's own units.

    `expected_loss` is what "scale_up" or "stop" forgoes against knowing the truth. `evpi`, the expected value
    of perfect information, is the smaller of the two: the most that any further study can be worth.
    If an outcome was winsorised, `uncapped` is the decision without that.
    """

    prob_cost_effective: float
    expected_net_benefit: float
    net_benefit_interval: tuple[float, float]
    expected_loss: Mapping[str, float]
    benefit_cost_ratio: float
    benefit_cost_interval: tuple[float, float]
    break_even: float | None  # None for several outcomes
    net_benefit_percentiles: tuple[float, ...]  # the 1st to the 99th
    caveats: tuple[str, ...] = ()
    uncapped: "Decision | None" = None

    @property
    def evpi(self) -> float:
        return min(self.expected_loss.values())

    @property
    def action(self) -> str:
        return "scale_up" if self.expected_net_benefit > 0 else "stop"

    def __repr__(self) -> str:
        lines = [
            f"Chance that it pays: {chance(self.prob_cost_effective)}",
            f"Expected net benefit: {number(self.expected_net_benefit)} ({span(self.net_benefit_interval)})",
            f"Benefit-cost ratio: {number(self.benefit_cost_ratio)} ({span(self.benefit_cost_interval)})",
            *([f"Break-even effect: {number(self.break_even)}"] if self.break_even is not None else []),
            f"Expected loss: {number(self.expected_loss['scale_up'])} if scaled up, "
            f"{number(self.expected_loss['stop'])} if stopped",
            f"Value of perfect information: {number(self.evpi)}",
        ]
        if self.uncapped:
            lines.append(
                f"Values were capped (winsorised). Uncapped, the chance that it pays is "
                f"{chance(self.uncapped.prob_cost_effective)}, and the expected net benefit "
                f"{number(self.uncapped.expected_net_benefit)}."
            )
        return "\n".join([*lines, *self.caveats])


class Terms(NamedTuple):
    """`values` are over all the years of benefit, and `price` is for each person offered the programme."""

    values: list[Amount]
    sides: list[str]
    price: Amount
    participants: float
    baseline: float | None = None
    correlation: ArrayLike | None = None


class Returns(NamedTuple):
    """For one participant. Each interval is the central 95%."""

    prob_pays: float
    benefit: float
    loss_if_scaled_up: float
    ratio_interval: Floats
    net_interval: Floats
    net_percentiles: Floats


def weigh(posteriors: Sequence[Posterior], terms: Terms, seed: int) -> Decision:
    if reasons := [posterior.evidence.withheld for posterior in posteriors if posterior.evidence.withheld]:
        raise InputError(f"This evidence supports no decision. {reasons[0]}")
    decision = _decision(posteriors, terms, seed)
    if not any(posterior.evidence.uncapped for posterior in posteriors):
        return decision
    return replace(decision, uncapped=_decision([uncapped(posterior) for posterior in posteriors], terms, seed))


def _decision(estimated: Sequence[Posterior], terms: Terms, seed: int) -> Decision:
    posteriors = [
        for_money(posterior) if terms.baseline is None or _counts_logs(posterior) else posterior
        for posterior in estimated
    ]
    gains = [
        Gain.of(posterior.evidence.outcome, side, terms.baseline)
        for posterior, side in zip(posteriors, terms.sides, strict=True)
    ]
    price = terms.price.mean
    break_even = None
    if len(posteriors) == 1:
        turns = [float(gains[0].effect_for(np.array(price / terms.values[0].mean)))]
        returns = _one_outcome(posteriors[0], gains[0], terms, turns[0], seed)
        break_even = _as_estimated(turns[0], estimated[0], posteriors[0])
    else:
        returns, turns = _several_outcomes(posteriors, gains, terms, seed)
    net = returns.benefit - price
    scale = terms.participants
    return Decision(
        prob_cost_effective=returns.prob_pays,
        expected_net_benefit=scale * net,
        net_benefit_interval=tuple((scale * returns.net_interval).tolist()),
        net_benefit_percentiles=tuple((scale * returns.net_percentiles).tolist()),
        expected_loss={
            "scale_up": scale * returns.loss_if_scaled_up,
            "stop": scale * max(returns.loss_if_scaled_up + net, 0),
        },
        benefit_cost_ratio=returns.benefit / price if price else math.copysign(math.inf, returns.benefit),
        benefit_cost_interval=tuple(returns.ratio_interval.tolist()),
        break_even=break_even,
        caveats=tuple(_caveats(posteriors, turns)),
    )


def _counts_logs(posterior: Posterior) -> bool:
    return (posterior.evidence.for_money or posterior.evidence).outcome.units == "log"


def _as_estimated(effect: float, estimated: Posterior, counted: Posterior) -> float:
    """An effect on the mean of a logged outcome, as the log of the ratio of means."""
    if estimated.evidence.outcome.units != "log" or counted.evidence.outcome.units == "log":
        return effect
    return float(Gain.of(estimated.evidence.outcome, "higher").effect_for(np.array(effect)))


def _caveats(posteriors: Sequence[Posterior], turns: Sequence[float]) -> Iterator[str]:
    for posterior, turn in zip(posteriors, turns, strict=True):
        evidence = posterior.evidence
        texts = []
        if evidence.assumption:
            texts.append(evidence.assumption.caveat(turn).text)
        if evidence.outcome.units == "log":
            texts.append(say(SAME_PERCENTAGE))
        for text in texts:
            yield together([evidence.outcome.title, text], ": ") if len(posteriors) > 1 else text


def _from_draws(benefits: Floats, costs: Floats) -> Returns:
    ratios = np.divide(benefits, costs, out=np.copysign(np.inf, benefits), where=costs > 0)
    nets = benefits - costs
    return Returns(
        prob_pays=float((nets > 0).mean()),
        benefit=float(benefits.mean()),
        loss_if_scaled_up=float(np.maximum(-nets, 0).mean()),
        ratio_interval=np.quantile(ratios, [0.025, 0.975], method="inverted_cdf"),
        net_interval=np.quantile(nets, [0.025, 0.975], method="inverted_cdf"),
        net_percentiles=np.quantile(nets, PERCENTILES),
    )


def _one_outcome(posterior: Posterior, gain: Gain, terms: Terms, break_even: float, seed: int) -> Returns:
    """By quadrature if money is certain, and else on a Sobol sequence."""
    (value,) = terms.values
    price = terms.price
    effects, masses = posterior.nodes([break_even])
    if gain.level is not None:
        effects = bounded(effects, posterior)
    benefits = value.mean * gain(effects)
    if value.fixed and price.fixed:
        at_the_ends = _from_draws(value.mean * gain(np.array(posterior.interval())), np.full(2, price.mean))
        return at_the_ends._replace(
            prob_pays=chance_beyond(posterior, break_even, terms.sides[0]),
            benefit=float(masses @ benefits),
            loss_if_scaled_up=float(masses @ np.maximum(price.mean - benefits, 0)),
            net_percentiles=np.sort(value.mean * gain(posterior.quantile(PERCENTILES))) - price.mean,
        )
    from scipy.stats import qmc

    shares = qmc.Sobol(3, seed=seed).random(QUASI_DRAWS).T.clip(1e-6, 1 - 1e-6)
    drawn = value.at(shares[0]) * gain(posterior.quantile(shares[1]))
    return _from_draws(drawn, price.at(shares[2]))._replace(benefit=float(masses @ benefits))


def _several_outcomes(
    posteriors: Sequence[Posterior], gains: Sequence[Gain], terms: Terms, seed: int
) -> tuple[Returns, list[float]]:
    """The returns, and where each effect would turn the decision with the others at their means."""
    effects = joint_draws(posteriors, seed, terms.correlation)
    gained = [
        gain(drawn if gain.level is None else bounded(drawn, posterior))
        for posterior, gain, drawn in zip(posteriors, gains, effects.T, strict=True)
    ]
    shares = np.random.default_rng([seed, 1]).random((len(gains) + 1, len(effects)))
    benefits = np.sum([value.at(shares[j]) * gained[j] for j, value in enumerate(terms.values)], axis=0)
    means = np.mean(gained, axis=1)
    worth = np.array([value.mean for value in terms.values])
    needed = means - (worth @ means - terms.price.mean) / worth
    turns = [float(gain.effect_for(np.array(level))) for gain, level in zip(gains, needed, strict=True)]
    return _from_draws(benefits, terms.price.at(shares[-1])), turns
