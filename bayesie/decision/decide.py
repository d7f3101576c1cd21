"""Does the programme pay?"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from numpy.typing import ArrayLike

from bayesie.decision.amounts import Price, amount_of
from bayesie.decision.programme import BELIEF_CORRELATION, Costing, Programme, read_cost_basis
from bayesie.decision.weighing import Decision, weigh
from bayesie.errors import InputError
from bayesie.inference.posterior import Posterior


def decide(
    posterior: Posterior | Sequence[Posterior],
    *,
    value_per_unit: Price | Sequence[Price],
    cost: Price,
    years: Price = 1,
    decay: Price = 0.0,
    discount: Price = 0.0,
    delay: Price = 0.0,
    share_at_scale: Price = 1.0,
    fixed_cost: Price = 0.0,
    participants: float | None = None,
    cost_per: str | None = None,
    take_up: Price | None = None,
    better: str | Sequence[str] | None = None,
    baseline: float | None = None,
    correlation: ArrayLike | None = None,
    belief_correlation: float = BELIEF_CORRELATION,
    seed: int = 1,
) -> Decision:
    """Weigh a programme's benefits against its `cost` for each participant.

    Net benefit = participants × (share_at_scale × value_per_unit × gain × years of benefit, decayed and discounted −
    cost) − fixed_cost.
    `value_per_unit` is the yearly value of one unit of the outcome: for a 0/1 outcome, of one person going
    from 0 to 1. Every sum, share, rate and number of years may be a `Range` or a distribution.
    Given several posteriors and a value for each, benefits are summed
    with their errors' correlation.

    With `transform="log"` or "ratio", the gain is the effect on the mean. For a column that arrives logged, or given a
    `baseline`, it is baseline × (exp(effect) − 1), which assumes the same percentage for everyone.

    Participants are those offered the programme. If `cost_per` is "taking_part", only the share `take_up` of them cost
    anything.

    Parameters:
        posterior: One, or a list with one for each outcome.
        value_per_unit: One, or a list with one for each outcome.
        cost: For each participant.
        participants: The number at scale. By default, money is for one.
        take_up: The share whom the offer makes take part. It needs `cost_per`.
        better: "higher" or "lower", or a list. By default, as each design was told.
        correlation: The matrix of the estimates' errors' correlations, where it cannot be estimated.
    """
    posteriors = list(posterior) if isinstance(posterior, Sequence) else [posterior]
    if not posteriors or not all(isinstance(given, Posterior) for given in posteriors):
        raise InputError("decide takes a posterior, or a list of them. Make one with bi.update(evidence, prior).")
    values = list(value_per_unit) if isinstance(value_per_unit, list | tuple) else [value_per_unit]
    if better is None or isinstance(better, str):
        sides = [better or given.evidence.outcome.better for given in posteriors]
    else:
        sides = list(better)
    if not len(values) == len(sides) == len(posteriors):
        raise InputError(f"Give one value_per_unit, and one `better`, for each of the {len(posteriors)} outcomes.")
    if take_up is not None and cost_per is None:
        raise InputError('With `take_up`, say whom the cost is for: cost_per = "offered" or "taking_part".')
    if take_up is not None:
        amount_of("take_up", take_up)
    if any(isinstance(given, Mapping) or given is None for given in (cost, fixed_cost, share_at_scale, *values)):
        raise InputError(
            "decide takes one arm's figures, and a value for each outcome. For several arms, use bi.evaluate."
        )
    programme = Programme(
        cost=cost,
        years=years,
        decay=decay,
        discount=discount,
        delay=delay,
        share_at_scale=share_at_scale,
        fixed_cost=fixed_cost,
        participants=participants,
        take_up=Costing(read_cost_basis(cost_per), take_up).share,
        belief_correlation=belief_correlation,
    )
    terms = programme.terms(values, sides, [given.evidence.years_included for given in posteriors])
    return weigh(posteriors, replace(terms, baseline=baseline, correlation=correlation), seed, with_doubts=True)
