"""Is a trial worth its cost, and how large should it be?"""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict, Unpack

from bayesie.data.cells import entry_for
from bayesie.data.options import takes
from bayesie.decision.amounts import Price
from bayesie.decision.planned_outcome import Beliefs, PlannedOutcome
from bayesie.decision.plans import Plan
from bayesie.decision.programme import Programme
from bayesie.decision.scale_up import Stakes
from bayesie.decision.terms import TIMING
from bayesie.decision.trial_plan import TrialPlan
from bayesie.decision.trial_value import plan_trial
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
    cost: Price | Mapping[str, Price] | None
    years: Price
    decay: Price
    discount: Price
    delay: Price
    share_at_scale: Price | Mapping[str, Price]
    fixed_cost: Price | Mapping[str, Price]
    belief_correlation: float
    participants: float | None
    correlation: float | None


@takes(PlanArguments)
def plan(
    prior: Beliefs | Sequence[Beliefs] | Mapping[str, Beliefs | Sequence[Beliefs]],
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
    is as in `decide`. Ranges count in the chance of a wrong decision and in `evpi`; no trial can settle them.

    If the programme has several benefits, give a list of priors, and a list for each argument that describes an
    outcome. Power, assurance and width are then about the first, and the decision about their total benefit.
    `correlation` is that between any two outcomes, each taken in its good direction. By default it is 0.5, or
    the finished trial's.

    Parameters:
        prior: A prior or a posterior, or a list with one for each outcome. For a trial of several arms, a dict of
            those by arm: sizes then count all arms, and power is about the first.
        threshold: The effect that the decision turns on, if no money is given. By default, zero.
        control_mean: The mean without the programme.
        control_sd: The outcome's SD, after any transform. A 0/1 outcome needs none.
        binary: Whether the outcome is 0 or 1.
        take_up: The share who take part. By default, all.
        value_per_unit: The yearly value of one unit of the outcome.
        cost: The programme's, for each participant, or a dict by arm.
        participants: The number at scale.
        correlation: Between any two outcomes.
    """
    given: dict[str, Any] = {name: value for name, value in arguments.items() if value is not None}
    trial = TrialPlan(**{name: given[name] for name in TrialArguments.__annotations__ if name in given})
    by_arm = prior if isinstance(prior, Mapping) and prior else {"": prior}
    arms = []
    for arm, of_arm in by_arm.items():
        beliefs: list[Any] = list(of_arm) if isinstance(of_arm, Sequence) else [of_arm]
        if not beliefs or not all(isinstance(belief, Beliefs) and not isinstance(belief, Flat) for belief in beliefs):
            raise InputError("Planning needs a proper prior, such as an elicited one, or a posterior.")
        arms.append((_outcomes(beliefs, given), _stakes(given, arm, len(beliefs) * len(by_arm), threshold)))
    (outcomes, stakes), *others = arms
    rivals = [(of_rival, its_stakes) for of_rival, its_stakes in others if its_stakes]
    return plan_trial(outcomes, trial, stakes, threshold, seed, rivals)


def _stakes(given: Mapping[str, Any], arm: str, beliefs: int, threshold: float | str | None) -> Stakes | None:
    if beliefs == 1 and "value_per_unit" not in given and "cost" not in given:
        return None
    if not {"value_per_unit", "cost", "participants"} <= given.keys() or (beliefs == 1 and threshold is not None):
        raise InputError("To value a trial, give value_per_unit, cost and participants at scale, and no threshold.")
    names = ("cost", "fixed_cost", "share_at_scale", *TIMING, "participants", "belief_correlation")
    figures = {name: entry_for(given[name], arm) for name in names if name in given}
    if absent := [name for name, figure in figures.items() if figure is None]:
        raise InputError(
            f"`{absent[0]}` is given by arm, but not for '{arm}'. Give the priors and it by the same arms."
        )
    return Stakes(Programme(**figures), given.get("correlation"))


def _outcomes(beliefs: Sequence[Beliefs], given: Mapping[str, Any]) -> list[PlannedOutcome]:
    def for_each(name: str, one_serves_all: bool = False) -> list[Any]:
        values = list(given[name]) if isinstance(given.get(name), list | tuple) else [given.get(name)]
        if len(values) == 1 and (one_serves_all or name not in given):
            return values * len(beliefs)
        if len(values) != len(beliefs):
            raise InputError(f"Give a list with one {name} for each of the {len(beliefs)} outcomes.")
        return values

    outcomes = []
    for j, belief in enumerate(beliefs):
        own_side = belief.evidence.outcome.better if isinstance(belief, Posterior) else "higher"
        outcomes.append(
            PlannedOutcome(
                belief=belief,
                better=for_each("better", one_serves_all=True)[j] or own_side,
                value=for_each("value_per_unit")[j],
                binary=bool(for_each("binary", one_serves_all=True)[j]),
                units=for_each("units", one_serves_all=True)[j] or "",
                control_mean=for_each("control_mean")[j],
                control_sd=for_each("control_sd")[j],
                baseline=for_each("baseline")[j],
            )
        )
    return outcomes
