"""Is a trial worth its cost, and how large should it be?"""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict, Unpack

from bayesie.data.options import takes
from bayesie.decision.benefits import Amount, Price, years_factor
from bayesie.decision.planned_outcome import Beliefs, PlannedOutcome
from bayesie.decision.plans import Plan
from bayesie.decision.programme import cost_of
from bayesie.decision.trial_plan import TrialPlan
from bayesie.decision.trial_value import Stakes, plan_trial
from bayesie.effect.limits import positive
from bayesie.effect.priors import Flat
from bayesie.errors import InputError
from bayesie.inference.posterior import Posterior


class TrialArguments(TypedDict, total=False):
    sizes: Sequence[int] | None
    treated_share: float
    cluster_size: float
    icc: float
    take_up: float
    attrition: float
    r_squared: float
    effect: float | str | None
    trial_cost_per_person: float
    trial_fixed_cost: float


class PlanArguments(TrialArguments, total=False):
    control_sd: float | Sequence[float | None] | None
    control_mean: float | Sequence[float | None] | None
    baseline: float | Sequence[float | None] | None
    binary: bool | Sequence[bool]
    units: str | Sequence[str]
    better: str | Sequence[str]
    value_per_unit: Price | Sequence[Price | None] | None
    cost: Price | None
    years: float
    decay: float
    discount: float
    participants: float | None
    correlation: float | None


@takes(PlanArguments)
def plan(
    prior: Beliefs | Sequence[Beliefs],
    *,
    threshold: float | str | None = None,
    seed: int = 1,
    **arguments: Unpack[PlanArguments],
) -> Plan:
    """Power, assurance and the value of a trial at each size, before any outcome is seen.

    The standard error is control_sd × sqrt((1 − r_squared) × (1 + (m − 1) × icc) / (n p (1 − p))) / take_up,
    with n and the cluster size m net of attrition. For a 0/1 outcome that is the `se` under no effect, and the other
    columns use each arm's own variance.

    Set `take_up` only if the prior is about those who take part: a prior about the offer allows for it already. Given a
    posterior and no `control_sd`, this values one more trial like the finished one, in clusters of the same size. Price
    is as in `decide`; only its means matter here.

    If the programme has several benefits, give a list of priors, and a list for each argument that describes an
    outcome. Power, assurance and width are then about the first, and the decision about their total benefit.
    `correlation` is that between any two outcomes, each taken in its good direction. By default it is 0.5, or
    the finished trial's.

    Parameters:
        prior: A prior or a posterior, or a list with one for each outcome.
        threshold: The effect that the decision turns on, if no money is given. By default, zero.
        control_mean: The mean without the programme.
        control_sd: The outcome's SD, after any transform. A 0/1 outcome needs none.
        binary: Whether the outcome is 0 or 1.
        take_up: The share who take part. By default, all.
        value_per_unit: The yearly value of one unit of the outcome.
        cost: The programme's, for each participant.
        participants: The number at scale.
        correlation: Between any two outcomes.
    """
    beliefs = list(prior) if isinstance(prior, Sequence) else [prior]
    if not beliefs or not all(isinstance(belief, Beliefs) and not isinstance(belief, Flat) for belief in beliefs):
        raise InputError("Planning needs a proper prior, such as an elicited one, or a posterior.")
    given: dict[str, Any] = {name: value for name, value in arguments.items() if value is not None}
    trial = TrialPlan(**{name: given[name] for name in TrialArguments.__annotations__ if name in given})
    stakes = _stakes(given, len(beliefs), threshold)
    return plan_trial(_outcomes(beliefs, given), trial, stakes, threshold, seed)


def _stakes(given: Mapping[str, Any], outcomes: int, threshold: float | str | None) -> Stakes | None:
    if outcomes == 1 and "value_per_unit" not in given and "cost" not in given:
        return None
    if not {"value_per_unit", "cost", "participants"} <= given.keys() or (outcomes == 1 and threshold is not None):
        raise InputError("To value a trial, give value_per_unit, cost and participants at scale, and no threshold.")
    participants = positive("participants", given["participants"])
    return Stakes(cost_of(given["cost"]).mean, participants, given.get("correlation"))


def _outcomes(beliefs: Sequence[Beliefs], given: Mapping[str, Any]) -> list[PlannedOutcome]:
    def for_each(name: str, one_serves_all: bool = False) -> list[Any]:
        values = list(given[name]) if isinstance(given.get(name), list | tuple) else [given.get(name)]
        if len(values) == 1 and (one_serves_all or name not in given):
            return values * len(beliefs)
        if len(values) != len(beliefs):
            raise InputError(f"Give a list with one {name} for each of the {len(beliefs)} outcomes.")
        return values

    years = years_factor(given.get("years", 1), given.get("decay", 0.0), given.get("discount", 0.0))
    outcomes = []
    for j, belief in enumerate(beliefs):
        own_side = belief.evidence.outcome.better if isinstance(belief, Posterior) else "higher"
        outcomes.append(
            PlannedOutcome(
                belief=belief,
                better=for_each("better", one_serves_all=True)[j] or own_side,
                value=years * Amount("value_per_unit", for_each("value_per_unit")[j] or 0).mean,
                binary=bool(for_each("binary", one_serves_all=True)[j]),
                units=for_each("units", one_serves_all=True)[j] or "",
                control_mean=for_each("control_mean")[j],
                control_sd=for_each("control_sd")[j],
                baseline=for_each("baseline")[j],
            )
        )
    return outcomes
