"""Benefits against costs, once the terms are settled."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from bayesie.decision.amounts import even_shares
from bayesie.decision.basis import SAME_PERCENTAGE, for_money, uncapped
from bayesie.decision.benefits import Gain, bounded
from bayesie.decision.doubts import EFFECT, Doubt, Gains, Tornado, doubts_of
from bayesie.decision.joint import joint_draws, shared_correlation
from bayesie.decision.tabulated import SHARES, GainBeliefs
from bayesie.decision.terms import Input, Terms
from bayesie.effect.arrays import Floats
from bayesie.effect.distribution import Printed
from bayesie.effect.messages import say, together
from bayesie.effect.priors import Flat
from bayesie.effect.summary import chance_beyond
from bayesie.effect.wording import chance, number, span
from bayesie.errors import InputError
from bayesie.inference.posterior import Posterior

QUASI_DRAWS = 2**15
SEARCH_DRAWS = 2**12
MAY_BE_ZERO = 0.001  # the chance of no cost, from which a ratio to it has no finite interval
PERCENTILES = np.arange(1, 100) / 100


@dataclass(frozen=True, kw_only=True, repr=False)
class Decision(Printed):
    """Money is for all the participants at scale. `break_even` is an effect, in the outcome's own units.

    `expected_loss` is what "scale_up" or "stop" forgoes against knowing the truth. `evpi`, the expected value
    of perfect information, is the smaller of the two: the most that any further study can be worth.
    `break_even_share` is the part of the effect that must survive at scale for it to pay on average, or None if no
    part would. `doubts` has each input, the most influential first, and `evppi` the worth of settling each unsure one.
    If an outcome was winsorised, `uncapped` is the decision without that. `belief_correlation` is given if it counted.
    """

    prob_cost_effective: float
    expected_net_benefit: float
    net_benefit_interval: tuple[float, float]
    expected_loss: Mapping[str, float]
    benefit_cost_ratio: float
    benefit_cost_interval: tuple[float, float]
    break_even: float | None  # None for several outcomes
    net_benefit_percentiles: tuple[float, ...]  # the 1st to the 99th
    break_even_share: float | None = None
    doubts: tuple[Doubt, ...] = ()
    belief_correlation: float | None = None
    caveats: tuple[str, ...] = ()
    gains: GainBeliefs | None = None
    uncapped: "Decision | None" = None

    @property
    def evpi(self) -> float:
        return min(self.expected_loss.values())

    @property
    def evppi(self) -> dict[str, float]:
        unsure = [doubt for doubt in self.doubts if doubt.evppi is not None]
        uses = Counter(doubt.name for doubt in unsure)
        return {
            doubt.name if uses[doubt.name] == 1 else f"{doubt.name}: {doubt.outcome}": doubt.evppi or 0.0
            for doubt in unsure
        }

    def tornado(self) -> Tornado:
        """Each input's sway over the expected net benefit, for `bi.draw`."""
        return Tornado(expected_net_benefit=self.expected_net_benefit, doubts=list(self.doubts))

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
        if len(self.evppi) > 1:
            lines.append(
                "Value of settling: " + ", ".join(f"{name} {number(worth)}" for name, worth in self.evppi.items())
            )
        if self.break_even_share is not None:
            lines.append(f"On average, it pays if {self.break_even_share:.0%} of the effect survives at scale.")
        if self.belief_correlation is not None:
            lines.append(f"Beliefs about the benefits are taken to have a correlation of {self.belief_correlation:g}.")
        if self.uncapped:
            lines.append(
                f"Values were capped (winsorised). Uncapped, the chance that it pays is "
                f"{chance(self.uncapped.prob_cost_effective)}, and the expected net benefit "
                f"{number(self.uncapped.expected_net_benefit)}."
            )
        return "\n".join([*lines, *self.caveats])


class Returns(NamedTuple):
    """For one participant. Each interval is the central 95%."""

    prob_pays: float
    loss_if_scaled_up: float
    ratio_interval: Floats
    net_interval: Floats
    net_percentiles: Floats


def weigh(posteriors: Sequence[Posterior], terms: Terms, seed: int, with_doubts: bool = False) -> Decision:
    if reasons := [posterior.evidence.withheld for posterior in posteriors if posterior.evidence.withheld]:
        raise InputError(f"This evidence supports no decision. {reasons[0]}")
    decision = _decision(posteriors, terms, seed, with_doubts)
    if not any(posterior.evidence.uncapped for posterior in posteriors):
        return decision
    raw = [uncapped(posterior) for posterior in posteriors]
    return replace(decision, uncapped=_decision(raw, terms, seed, with_doubts=False))


def chance_of_paying(estimated: Sequence[Posterior], terms: Terms, seed: int) -> float:
    """As `weigh` gives it, to about a fifth of a point, and quickly enough to search with."""
    if len(estimated) > 1 or not terms.uncertain:
        return _decision(estimated, terms, seed, with_doubts=False).prob_cost_effective
    (posterior,), (gain,) = as_counted(estimated, terms)
    return _on_a_sequence(posterior, gain, terms, seed, SEARCH_DRAWS).prob_pays


def as_counted(estimated: Sequence[Posterior], terms: Terms) -> tuple[list[Posterior], list[Gain]]:
    """The posteriors that money is counted from, and how each becomes a gain."""
    posteriors = [
        for_money(posterior) if terms.baseline is None or _counts_logs(posterior) else posterior
        for posterior in estimated
    ]
    sides = zip(posteriors, terms.sides, strict=True)
    return posteriors, [Gain.of(posterior.evidence.outcome, side, terms.baseline) for posterior, side in sides]


def gained(posteriors: Sequence[Posterior], gains: Sequence[Gain], effects: Floats) -> Floats:
    """From a row of effects for each outcome."""
    outcomes = zip(posteriors, gains, effects, strict=True)
    return np.array([gain(row if gain.level is None else bounded(row, posterior)) for posterior, gain, row in outcomes])


def _decision(estimated: Sequence[Posterior], terms: Terms, seed: int, with_doubts: bool) -> Decision:
    posteriors, gains = as_counted(estimated, terms)
    price = terms.mean_price
    worth = terms.mean_worth
    break_even = None
    if len(posteriors) == 1:
        turn = float(gains[0].effect_for(np.array(price / worth[0])))
        effects, masses = posteriors[0].nodes([turn])
        beliefs = Gains(gained(posteriors, gains, effects[None]), masses)
        returns = _one_outcome(posteriors[0], gains[0], beliefs, terms, turn, seed)
        break_even = float(as_estimated(np.array(turn), estimated[0], posteriors[0]))
    else:
        together_in_belief = shared_correlation(terms.belief_correlation, [gain.sign for gain in gains])
        table = gained(posteriors, gains, joint_draws(posteriors, seed, terms.correlation, together_in_belief).T)
        beliefs = Gains(table, np.full(table.shape[1], 1 / table.shape[1]))
        shares = dict(zip(terms.uncertain, even_shares(len(terms.uncertain), table.shape[1], seed), strict=False))
        returns = _from_draws(table, terms, shares)
    benefit = float(worth @ beliefs.means)
    net = benefit - price
    needed = beliefs.means - net / worth  # of each gain, with the others at their means
    turns = [float(gain.effect_for(np.array(level))) for gain, level in zip(gains, needed, strict=True)]
    scale = terms.participants
    titles = [posterior.evidence.outcome.title for posterior in estimated]
    informed = sum(not isinstance(posterior.prior, Flat) for posterior in posteriors)
    return Decision(
        prob_cost_effective=returns.prob_pays,
        expected_net_benefit=scale * net,
        net_benefit_interval=tuple((scale * returns.net_interval).tolist()),
        net_benefit_percentiles=tuple((scale * returns.net_percentiles).tolist()),
        expected_loss={
            "scale_up": scale * returns.loss_if_scaled_up,
            "stop": scale * max(returns.loss_if_scaled_up + net, 0),
        },
        benefit_cost_ratio=benefit / price if price else math.copysign(math.inf, benefit),
        benefit_cost_interval=tuple(returns.ratio_interval.tolist()),
        break_even=break_even,
        break_even_share=price * terms["share_at_scale"].mean / benefit if benefit > 0 else None,
        doubts=tuple(doubts_of(terms, beliefs, titles)) if with_doubts else (),
        belief_correlation=terms.belief_correlation if informed > 1 else None,
        caveats=tuple(_caveats(posteriors, turns)),
        gains=_tabulated(posteriors, gains, beliefs) if with_doubts else None,
    )


def _tabulated(posteriors: Sequence[Posterior], gains: Sequence[Gain], beliefs: Gains) -> GainBeliefs:
    if len(posteriors) == 1:
        return GainBeliefs.of(gains[0](posteriors[0].quantile(SHARES))[None], *beliefs)
    return GainBeliefs.of(np.quantile(beliefs.table, SHARES, axis=1).T, *beliefs)


def _counts_logs(posterior: Posterior) -> bool:
    return (posterior.evidence.for_money or posterior.evidence).outcome.units == "log"


def as_estimated(effects: Floats, estimated: Posterior, counted: Posterior) -> Floats:
    """Effects on the mean of a logged outcome, as logs of the ratio of means."""
    if estimated.evidence.outcome.units != "log" or counted.evidence.outcome.units == "log":
        return effects
    return Gain.of(estimated.evidence.outcome, "higher").effect_for(effects)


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


def ratio_interval(numerators: Floats, costs: Floats) -> Floats:
    """The central 95%. Where the cost may be zero, it has no end on any side that the numerator may be on."""
    ratios = np.divide(numerators, costs, out=np.copysign(np.inf, numerators), where=costs > 0)
    ends = np.quantile(ratios, [0.025, 0.975], method="inverted_cdf")
    if np.mean(costs <= 0) < MAY_BE_ZERO:
        return np.asarray(ends)
    return np.array([-np.inf if ends[0] < 0 else ends[0], np.inf if ends[1] > 0 else ends[1]])


def _from_draws(gains: Floats, terms: Terms, shares: Mapping[Input, Floats]) -> Returns:
    """`gains` has a row for each outcome, and `shares` the quantiles of the unsure inputs."""
    figures = terms.drawn(shares)
    benefits = np.sum([worth * row for worth, row in zip(terms.worth(figures), gains, strict=True)], axis=0)
    costs = np.broadcast_to(terms.price(figures), benefits.shape)
    nets = benefits - costs
    return Returns(
        prob_pays=float((nets > 0).mean()),
        loss_if_scaled_up=float(np.maximum(-nets, 0).mean()),
        ratio_interval=ratio_interval(benefits, costs),
        net_interval=np.quantile(nets, [0.025, 0.975], method="inverted_cdf"),
        net_percentiles=np.quantile(nets, PERCENTILES),
    )


def _one_outcome(posterior: Posterior, gain: Gain, beliefs: Gains, terms: Terms, turn: float, seed: int) -> Returns:
    """By quadrature if every input is certain, and else on an even sequence."""
    (worth,) = terms.mean_worth
    price = terms.mean_price
    if not terms.uncertain:
        at_the_ends = _from_draws(gain(np.array([posterior.interval()])), terms, {})
        return at_the_ends._replace(
            prob_pays=chance_beyond(posterior, turn, terms.sides[0]),
            loss_if_scaled_up=float(beliefs.chances @ np.maximum(price - worth * beliefs.table[0], 0)),
            net_percentiles=np.sort(worth * gain(posterior.quantile(PERCENTILES))) - price,
        )
    return _on_a_sequence(posterior, gain, terms, seed, QUASI_DRAWS)


def _on_a_sequence(posterior: Posterior, gain: Gain, terms: Terms, seed: int, draws: int) -> Returns:
    inputs = list(dict.fromkeys([Input("value_per_unit"), Input(EFFECT), Input("cost"), *terms.uncertain]))
    shares = dict(zip(inputs, even_shares(len(inputs), draws, seed), strict=True))
    return _from_draws(gain(posterior.quantile(shares[Input(EFFECT)]))[None], terms, shares)
