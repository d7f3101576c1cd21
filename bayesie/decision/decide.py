"""Does the programme pay?"""

from collections.abc import Sequence

from numpy.typing import ArrayLike

from bayesie.decision.benefits import Price, years_factor
from bayesie.decision.programme import Costing, cost_of, read_cost_basis, read_take_up, value_of
from bayesie.decision.weighing import Decision, Terms, weigh
from bayesie.effect.limits import positive
from bayesie.errors import InputError
from bayesie.inference.posterior import Posterior


def decide(
    posterior: Posterior | Sequence[Posterior],
    *,
    value_per_unit: Price | Sequence[Price],
    cost: Price,
    years: float = 1,
    decay: float = 0.0,
    discount: float = 0.0,
    participants: float = 1,
    cost_per: str | None = None,
    take_up: float | None = None,
    better: str | Sequence[str] | None = None,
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

    Parameters:
        posterior: One, or a list with one for each outcome.
        value_per_unit: A number or a distribution, or a list with one for each outcome.
        cost: A number or a distribution.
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
    costing = Costing(read_cost_basis(cost_per), None if take_up is None else read_take_up(take_up))
    terms = Terms(
        values=[value_of(value, years_factor(years, decay, discount)) for value in values],
        sides=sides,
        price=cost_of(cost, costing.share),
        participants=positive("participants", participants),
        baseline=baseline,
        correlation=correlation,
    )
    return weigh(posteriors, terms, seed)
