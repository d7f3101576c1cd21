"""The effect for each 100 spent, for outcomes that have no price."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bayesie.data.cells import key
from bayesie.decision.alternatives import Alternative
from bayesie.decision.amounts import amount_of, even_shares
from bayesie.decision.basis import for_money
from bayesie.decision.benefits import Gain
from bayesie.decision.programme import BY_ARM
from bayesie.decision.terms import Input
from bayesie.decision.weighing import ratio_interval
from bayesie.effect.arrays import Floats
from bayesie.effect.evidence import Evidence, Supplement
from bayesie.effect.stored import Result, Stored
from bayesie.effect.summary import Summary
from bayesie.effect.target import Target
from bayesie.effect.units import Outcome
from bayesie.evaluation.analysis import Fitted
from bayesie.evaluation.criteria import Criteria
from bayesie.evaluation.money import programmes
from bayesie.evaluation.sides import outcome_key

SPENT = 100
DRAWS_OF_COSTS = 2**14


class PerCost(Stored):
    """The mean effect at scale over the mean cost, and the ratio's 95% interval."""

    target: Target | None = None
    outcome: Outcome
    option: str | None = None  # an arm's label, or an alternative's name
    prior: str | None = None  # an alternative has none
    effect: Summary


class EffectsPerCost(Result):
    currency: str
    rows: list[PerCost]
    cost_in_doubt: bool = False


def effects_per_cost(fitted: Sequence[Fitted], criteria: Criteria, seed: int) -> list[Supplement]:
    programme = criteria.programme
    if programme is None:
        return []

    def is_unpriced(evidence: Evidence) -> bool:
        has_a_cost = all(evidence.target.arm in by_arm for name, by_arm in criteria.by_arm.items() if name != "take_up")
        in_logs_alone = evidence.outcome.units == "log" and not evidence.outcome.control_level
        has_amounts = evidence.outcome.units != "asinh" and not in_logs_alone
        return evidence.valued and has_a_cost and has_amounts and not criteria.is_valued(evidence)

    rows = []
    cost_in_doubt = False
    first_of_each: dict[str, tuple[Outcome, Floats]] = {}
    for item in (item for group in programmes(fitted, is_unpriced) for item in group):
        evidence = item.evidence
        terms = criteria.terms([evidence])
        for_effect, *for_inputs = even_shares(1 + len(BY_ARM), DRAWS_OF_COSTS, seed)
        figures = terms.drawn(dict(zip(map(Input, BY_ARM), for_inputs, strict=True)))
        prices = terms.price(figures)
        first_of_each.setdefault(outcome_key(evidence.outcome), (evidence.outcome, prices))
        for name, posterior in item.posteriors.items():
            counted = for_money(posterior)
            outcome, effects = _unlogged(counted.evidence.outcome, counted.quantile(for_effect))
            mean = effects.mean() if counted.evidence.outcome.units == "log" else counted.mean()
            at_scale = figures[Input("share_at_scale")] * effects
            summary = _summary(terms["share_at_scale"].mean * mean, terms.mean_price, at_scale, prices)
            option = evidence.arm.label if evidence.arm else None
            rows.append(PerCost(target=evidence.target, outcome=outcome, option=option, prior=name, effect=summary))
        cost_in_doubt |= criteria.costing(evidence).in_doubt
    for other in programme.alternatives:
        only = next(iter(first_of_each), "") if len(criteria.gathered.outcomes) == 1 else None
        its_key = key(other.outcome or only)
        if not other.cash_transfer and (other.outcome or only is not None) and its_key in first_of_each:
            rows.append(_of_an_alternative(other, *first_of_each[its_key], seed))
    return (
        [Supplement(result=EffectsPerCost(currency=programme.currency, rows=rows, cost_in_doubt=cost_in_doubt))]
        if rows
        else []
    )


def _of_an_alternative(other: Alternative, outcome: Outcome, prices: Floats, seed: int) -> PerCost:
    """`prices` are the programme's, which it has unless it states its own."""
    for_effect, for_cost = even_shares(2, DRAWS_OF_COSTS, seed + 1)
    outcome, effects = _unlogged(outcome, other.effects(outcome, for_effect))
    costs = (
        np.random.default_rng(seed).permutation(prices)
        if other.cost is None
        else amount_of("cost", other.cost).at(for_cost)
    )
    return PerCost(outcome=outcome, option=other.name, effect=_summary(effects.mean(), costs.mean(), effects, costs))


def _unlogged(outcome: Outcome, effects: Floats) -> tuple[Outcome, Floats]:
    """Log points cannot be added up over people."""
    if outcome.units != "log":
        return outcome, effects
    return replace(outcome, units=""), Gain.of(outcome, "higher")(effects)


def _summary(mean_effect: float, mean_cost: float, effects: Floats, costs: Floats) -> Summary:
    lower, upper = SPENT * ratio_interval(effects, costs)
    if not mean_cost:
        return Summary(estimate=math.copysign(math.inf, mean_effect), sd=math.inf, lower=lower, upper=upper)
    estimate = SPENT * mean_effect / mean_cost
    spread = effects.std() / mean_cost if np.ptp(effects) else (effects / np.maximum(costs, mean_cost / 100)).std()
    return Summary(estimate=estimate, sd=SPENT * spread if lower < upper else 0.0, lower=lower, upper=upper)
