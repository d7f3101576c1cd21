"""Does the programme pay?"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from bayesie.decision.basis import SAME_PERCENTAGE, for_money, uncapped
from bayesie.decision.benefits import Amount, Gain, Money, bounded, costed_share, years_factor
from bayesie.decision.joint import joint_draws
from bayesie.effect.arrays import Floats
from bayesie.effect.distribution import Printed
from bayesie.effect.limits import positive
from bayesie.effect.wording import chance, number, span
from bayesie.errors import InputError
from bayesie.inference.posterior import Posterior

QUASI_DRAWS = 2**15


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


def decide(
    posterior: Posterior | Sequence[Posterior],
    *,
    value_per_unit: Money | Sequence[Money],
    cost: Money,
    years: float = 1,
    decay: float = 0.0,
    discount: float = 0.0,
    participants: float = 1,
    cost_per: str | None = None,
    take_up: float | None = None,
    better: str | Sequence[str] = "higher",
    baseline: float | None = None,
    correlation: ArrayLike | None = None,
    seed: int = 1,
) -> Decision:
    """Weigh a programme's benefits against its `cost` for each participant.

    Net benefit = participants × (value_per_unit × gain × years of benefit, decayed and discounted − cost).
    `value_per_unit` is the yearly value of one unit of the outcome: for a 0/1 outcome, of one person going
    from 0 to 1. It and `cost` may be distributions. Given several posteriors and a value for each, benefits are summed
    with their errors' correlation.

    With `transform="log"` or "ratio", the gain is the effect on the mean. For a column that arrives logged, or given a
    `baseline`, it is baseline × (exp(effect) − 1), which assumes the same percentage for everyone.

    Participants are those offered the programme. If `cost_per` is "taking_part", only the share `take_up` of them cost
    anything.
    """
    posteriors = list(posterior) if isinstance(posterior, Sequence) else [posterior]
    if not posteriors or not all(isinstance(one, Posterior) for one in posteriors):
        raise InputError("decide takes a posterior, or a list of them. Make one with bi.update(evidence, prior).")
    if withheld := next((one.evidence.withheld for one in posteriors if one.evidence.withheld), None):
        raise InputError(f"This evidence supports no decision. {withheld}")
    given = list(value_per_unit) if isinstance(value_per_unit, list | tuple) else [value_per_unit]
    sides = [better] * len(posteriors) if isinstance(better, str) else list(better)
    if not len(given) == len(sides) == len(posteriors):
        raise InputError(f"Give one value_per_unit, and one `better`, for each of the {len(posteriors)} outcomes.")
    values = [Amount("value_per_unit", value, 'If less is better, set better = "lower".') for value in given]
    if not all(value.mean for value in values):
        raise InputError("value_per_unit is zero, so the programme cannot pay. Give the value of one unit.")
    price = Amount("cost", cost, "Count savings as benefits, not as negative costs.", costed_share(cost_per, take_up))
    terms = Terms(values, sides, price, years_factor(years, decay, discount), positive("participants", participants))
    decision = _weigh(posteriors, terms, baseline, correlation, seed)
    if not any(one.evidence.uncapped for one in posteriors):
        return decision
    return replace(decision, uncapped=_weigh([uncapped(one) for one in posteriors], terms, baseline, correlation, seed))


class Terms(NamedTuple):
    values: list[Amount]
    sides: list[str]
    price: Amount
    years_factor: float
    participants: float


def _weigh(
    estimated: list[Posterior], terms: Terms, baseline: float | None, correlation: ArrayLike | None, seed: int
) -> Decision:
    values, sides, price, factor, scale = terms
    posteriors = [for_money(one) if baseline is None or _counts_logs(one) else one for one in estimated]
    gains = [Gain.of(one.evidence.outcome, side, baseline) for one, side in zip(posteriors, sides, strict=True)]
    if len(posteriors) == 1:
        even = float(gains[0].effect_for(np.array(price.mean / (factor * values[0].mean))))
        summary, turns = _one_outcome(posteriors[0], gains[0], values[0], price, factor, even, seed), [even]
    else:
        even, effects = None, joint_draws(posteriors, seed, correlation)
        for j, posterior in enumerate(posteriors):
            if gains[j].level is not None:
                effects[:, j] = bounded(effects[:, j], posterior)
        shares = np.random.default_rng([seed, 1]).random((len(values) + 1, len(effects)))
        benefits = sum(factor * values[j].at(shares[j]) * gains[j](effects[:, j]) for j in range(len(values)))
        summary = _from_draws(np.asarray(benefits), price.at(shares[-1]))
        # Where each effect would turn the decision, with the others at their means.
        means = np.array([gain(effects[:, j]).mean() for j, gain in enumerate(gains)])
        worth = factor * np.array([value.mean for value in values])
        needed = means - (worth @ means - price.mean) / worth
        turns = [float(gain.effect_for(np.array(level))) for gain, level in zip(gains, needed, strict=True)]
    pays, benefit, loss_if_scaled, (ratios, nets) = summary
    net = benefit - price.mean
    return Decision(
        prob_cost_effective=pays,
        expected_net_benefit=scale * net,
        net_benefit_interval=(scale * float(nets[0]), scale * float(nets[1])),
        expected_loss={"scale_up": scale * loss_if_scaled, "stop": scale * max(loss_if_scaled + net, 0)},
        benefit_cost_ratio=benefit / price.mean if price.mean else math.copysign(math.inf, benefit),
        benefit_cost_interval=(float(ratios[0]), float(ratios[1])),
        break_even=None if even is None else _as_estimated(even, estimated[0], posteriors[0]),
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
        about = f"{evidence.outcome.title}: " if len(posteriors) > 1 else ""
        if evidence.caveat:
            yield about + evidence.caveat(turn).text
        if evidence.outcome.units == "log":
            yield about + SAME_PERCENTAGE


def _intervals(benefits: Floats, costs: Floats) -> Floats:
    """The 95% intervals of the benefit-cost ratio, and of the net benefit."""
    ratios = np.divide(benefits, costs, out=np.copysign(np.inf, benefits), where=costs > 0)
    return np.asarray(np.quantile([ratios, benefits - costs], [0.025, 0.975], axis=1, method="inverted_cdf").T)


def _from_draws(benefits: Floats, costs: Floats) -> tuple[float, float, float, Floats]:
    """The chance of paying, the mean benefit, the expected loss from scaling up, and the intervals."""
    loss = float(np.maximum(costs - benefits, 0).mean())
    return float((benefits > costs).mean()), float(benefits.mean()), loss, _intervals(benefits, costs)


def _one_outcome(
    posterior: Posterior, gain: Gain, value: Amount, price: Amount, factor: float, even: float, seed: int
) -> tuple[float, float, float, Floats]:
    """As `_from_draws`: by quadrature if money is certain, and else on a Sobol sequence."""
    effects, masses = posterior.nodes([even])
    if gain.level is not None:
        effects = bounded(effects, posterior)
    benefits = factor * value.mean * gain(effects)
    if value.fixed and price.fixed:
        pays = posterior.prob_above(even) if gain.sign > 0 else posterior.cdf(even)
        ends = factor * value.mean * gain(np.array(posterior.interval()))
        loss = float(masses @ np.maximum(price.mean - benefits, 0))
        return pays, float(masses @ benefits), loss, _intervals(ends, np.full(2, price.mean))
    from scipy.stats import qmc

    shares = qmc.Sobol(3, seed=seed).random(QUASI_DRAWS).T.clip(1e-6, 1 - 1e-6)
    drawn = factor * value.at(shares[0]) * gain(posterior.quantile(shares[1]))
    pays, _, loss, intervals = _from_draws(drawn, price.at(shares[2]))
    return pays, float(masses @ benefits), loss, intervals
