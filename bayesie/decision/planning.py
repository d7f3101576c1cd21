"""Is a trial worth its cost, and how large should it be?"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bayesie.decision.basis import SAME_PERCENTAGE
from bayesie.decision.benefits import Amount, Gain, Money, bounded, years_factor
from bayesie.decision.preposterior import assurance, decision_after, expected_width, power
from bayesie.decision.rates import Rates
from bayesie.decision.total_benefit import Measured, total_benefit, trial_variance
from bayesie.effect.arrays import Floats
from bayesie.effect.distribution import Printed
from bayesie.effect.evidence import Evidence
from bayesie.effect.limits import positive, share
from bayesie.effect.priors import Flat, Prior
from bayesie.effect.units import Outcome, read_units, sign_of
from bayesie.effect.wording import number
from bayesie.errors import InputError
from bayesie.inference.exact import Density, tabulate
from bayesie.inference.posterior import Draws, Posterior
from bayesie.regression.variance import MIN_CLUSTERS

SIZES = (50, 100, 200, 400, 800, 1600, 3200, 6400, 12800)
CLUSTERS = (8, 16, 32, 64, 128)  # tried instead where they are too large for those sizes
MAX_SIZES = 200
Beliefs = Prior | Posterior


@dataclass(frozen=True, repr=False)
class Plan(Printed):
    """`table` has a row for each size: se, power, assurance, posterior_width, prob_wrong_decision and, when
    money is given, evsi, trial_cost and net_value. A clustered trial's has clusters too.

    `best_size` is 0 if no trial repays its cost.
    """

    table: pd.DataFrame
    outcome: Outcome
    effect: float  # at which power is computed
    threshold: float | None  # None if the decision rests on several outcomes and none was given
    prob_wrong_without_trial: float
    evpi: float | None
    best_size: int | None
    caveats: tuple[str, ...] = ()

    def __repr__(self) -> str:
        best = {None: "", 0: "\nNo trial repays its cost."}.get(self.best_size, f"\nBest size: {self.best_size}")
        table = str(self.table.to_string(float_format=lambda value: f"{value:,.4g}"))
        return "\n".join([table, f"Power is for an effect of {number(self.effect)}.{best}", *self.caveats])


def plan(
    prior: Beliefs | Sequence[Beliefs],
    *,
    sizes: Sequence[int] | None = None,
    control_sd: float | Sequence[float | None] | None = None,
    control_mean: float | Sequence[float | None] | None = None,
    binary: bool | Sequence[bool] = False,
    units: str | Sequence[str] = "",
    treated_share: float = 0.5,
    cluster_size: float = 1,
    icc: float = 0.0,
    take_up: float = 1.0,
    attrition: float = 0.0,
    r_squared: float = 0.0,
    effect: float | str | None = None,
    threshold: float | str | None = None,
    better: str | Sequence[str] = "higher",
    value_per_unit: Money | Sequence[Money | None] | None = None,
    cost: Money | None = None,
    years: float = 1,
    decay: float = 0.0,
    discount: float = 0.0,
    participants: float | None = None,
    baseline: float | Sequence[float | None] | None = None,
    correlation: float | None = None,
    trial_cost_per_person: float = 0.0,
    trial_fixed_cost: float = 0.0,
    seed: int = 1,
) -> Plan:
    """Power, assurance and the value of a trial at each size, before any outcome is seen.

    The standard error is control_sd × sqrt((1 − r_squared) × (1 + (m − 1) × icc) / (n p (1 − p))) / take_up,
    with n and the cluster size m net of attrition. For a 0/1 outcome that is the `se` under no effect, and the other
    columns use each arm's own variance.

    Set `take_up` only if the prior is about those who take part: a prior about the offer allows for it already. Given a
    posterior and no `control_sd`, this values one more trial like the finished one, in clusters of the same size. Money
    is as in `decide`; only its means matter here.

    If the programme has several benefits, give a list of priors, and a list for each argument that describes an
    outcome. Power, assurance and width are then about the first, and the decision about their total benefit.
    `correlation` is that between any two outcomes, each taken in its good direction. By default it is 0.5, or
    the finished trial's.
    """
    beliefs = list(prior) if isinstance(prior, Sequence) else [prior]
    if not beliefs or not all(isinstance(one, Beliefs) and not isinstance(one, Flat) for one in beliefs):
        raise InputError("Planning needs a proper prior, such as an elicited one, or a posterior.")

    def each(name: str, given: Any, shared: bool = False) -> list[Any]:
        listed = list(given) if isinstance(given, list | tuple) else [given]
        listed *= len(beliefs) if len(listed) == 1 and (shared or given is None) else 1
        if len(listed) != len(beliefs):
            raise InputError(f"Give a list with one {name} for each of the {len(beliefs)} outcomes.")
        return listed

    posteriors = [belief for belief in beliefs if isinstance(belief, Posterior)]
    if 0 < len(posteriors) < len(beliefs):
        raise InputError("Give either priors for all the outcomes, or posteriors for all.")
    if posteriors and any(posteriors[0].evidence.likelihood.unseen):
        raise InputError(
            "No trial of surrogates can measure a direct effect. Give a list that starts with an outcome that the "
            "trial does measure; its value_per_unit may be None."
        )
    design = (treated_share, cluster_size, icc, take_up, attrition, r_squared)
    described = zip(
        beliefs,
        each("binary", binary, shared=True),
        each("units", units, shared=True),
        each("control_mean", control_mean),
        each("control_sd", control_sd),
        strict=True,
    )
    measured = [_measured(*one, design, len(beliefs) == 1) for one in described]
    first, sides = measured[0], each("better", better, shared=True)
    turn: float | None = None if threshold is None else first.outcome.amount(threshold)
    scale, decided = None, first.belief
    spread, caveats = first.expected_spread, []
    se_of: Callable[[float], float] = first._replace(one_person=first.one_person * spread).se
    if value_per_unit is None and cost is None and len(beliefs) == 1:
        gain, value, turn = Gain(sign_of(sides[0])), 1.0, turn or 0.0
        price = gain.sign * turn
    elif value_per_unit is None or cost is None or participants is None or (len(beliefs) == 1 and turn is not None):
        raise InputError("To value a trial, give value_per_unit, cost and participants at scale, and no threshold.")
    else:
        scale, price = positive("participants", participants), Amount("cost", cost).mean
        values = [Amount("value_per_unit", given or 0).mean for given in each("value_per_unit", value_per_unit)]
        positive("value_per_unit", sum(values))
        gains = [
            Gain.of(one.outcome, side, level) if worth else Gain(sign_of(side))
            for one, side, level, worth in zip(measured, sides, each("baseline", baseline), values, strict=True)
        ]
        if any(one.level is not None for one in gains):
            caveats.append(SAME_PERCENTAGE)
        value = years_factor(years, decay, discount)
        if len(beliefs) == 1:
            gain, value = gains[0], value * values[0]
            turn = float(gain.effect_for(np.array(price / value)))
        else:
            (decided, se_of), gain = total_benefit(measured, posteriors, gains, values, correlation, seed), Gain(1)

    target = first.outcome.amount(effect, "effect") if effect is not None else turn or first.belief.mean()
    effects, masses = _nodes(first.belief, 0.0)
    outcomes, chances = _nodes(decided, float(gain.effect_for(np.array(price / value))))
    counted = np.clip(outcomes, *decided.interval(1 - 1e-6)) if gain.level is None else bounded(outcomes, decided)
    nets = value * gain(counted) - price
    now = max(float(chances @ nets), 0)
    if control_sd is None and posteriors:
        cluster_size = _cluster_size(posteriors[0].evidence)
    sizes = _sizes(sizes, cluster_size)
    rows = []
    for n in sizes:
        se, df = first.se(n), _df(n, cluster_size)
        at_target = [se * first.spread(np.array(target), size) for size in (math.inf, n)]
        precision = {
            "se": se,
            "power": power(target, float(at_target[0]), float(at_target[1]), df),
            "assurance": assurance(
                sign_of(sides[0]) * effects, masses, se * first.spread(effects), se * first.spread(effects, n), df
            ),
            "posterior_width": expected_width(effects, masses, se * spread),
        }
        clusters = {"clusters": round(n / cluster_size)} if cluster_size > 1 else {}
        rows.append(precision | decision_after(outcomes, chances, nets, gain.sign, se_of(n)) | clusters)
    table, best = pd.DataFrame(rows, index=pd.Index(sizes, name="size")), None
    if scale is None:
        del table["evsi"]
    else:
        table["evsi"] = scale * np.maximum(table["evsi"] - now, 0)
        per_person = Amount("trial_cost_per_person", trial_cost_per_person).mean
        table["trial_cost"] = Amount("trial_fixed_cost", trial_fixed_cost).mean + per_person * table.index
        table["net_value"] = table["evsi"] - table["trial_cost"]
        if per_person:
            best = int(table["net_value"].idxmax()) if table["net_value"].max() > 0 else 0
    return Plan(
        table=table,
        outcome=first.outcome,
        effect=target,
        threshold=turn,
        prob_wrong_without_trial=float(chances @ ((nets < 0) if now else (nets > 0))),
        evpi=scale and scale * (float(chances @ np.maximum(nets, 0)) - now),
        best_size=best,
        caveats=tuple(caveats),
    )


def _cluster_size(evidence: Evidence) -> float:
    """The mean in a finished study, or 1 if it had no clusters."""
    clusters = [len(part.values) for part in evidence.influence if part.clustered_by and part.source == "data"]
    return evidence.n / clusters[0] if clusters and evidence.n else 1.0


def _sizes(given: Sequence[int] | None, cluster_size: float) -> Sequence[int]:
    if given is None:
        counts = {round(n / cluster_size) for n in SIZES if n >= 2 * MIN_CLUSTERS * cluster_size}
        counts = counts if len(counts) >= len(CLUSTERS) else set(CLUSTERS)
        return [round(count * cluster_size) for count in sorted(counts)]
    if not 0 < len(given) <= MAX_SIZES:
        raise InputError(f"sizes must list 1 to {MAX_SIZES} sample sizes.")
    if min(given) < (least := round(MIN_CLUSTERS * cluster_size)):
        why = f", which is {MIN_CLUSTERS} whole clusters of {cluster_size:,.0f}" if cluster_size > 1 else ""
        raise InputError(f"sizes has {min(given):,}, but each must be at least {least:,} people{why}.")
    return given


def _measured(
    belief: Beliefs,
    binary: bool,
    units: str,
    mean: float | None,
    sd: float | None,
    design: tuple[float, ...],
    alone: bool,
) -> Measured:
    """A lone finished study is repeated whole. Among several, only the trial is, and not a second sample."""
    if isinstance(belief, Prior):
        outcome = _planned_outcome(belief, binary, units, mean, sd)
        sd = positive("control_sd", outcome.control_sd or 0)
        believed = tabulate(belief.converted(outcome))
        return Measured(outcome, believed, sd * _design_factor(*design), _rates(outcome, design))
    evidence = belief.evidence
    if sd is not None:
        one_person = positive("control_sd", sd) * _design_factor(*design)
        return Measured(evidence.outcome, belief.distribution, one_person, _rates(evidence.outcome, design))
    if design != (0.5, 1, 0, 1, 0, 0):
        raise InputError("To value a trial with another design than the finished one's, give control_sd too.")
    if not evidence.n:
        raise InputError("The size of the finished study is unknown. Give control_sd, or n in from_estimate.")
    return Measured(
        evidence.outcome,
        belief.distribution,
        math.sqrt((evidence.as_t.scale**2 if alone else trial_variance(evidence)) * evidence.n),
    )


def _rates(outcome: Outcome, design: tuple[float, ...]) -> Rates | None:
    rate = outcome.control_mean
    if not outcome.binary or rate is None or not 0 < rate < 1:
        return None
    treated_share, _, _, take_up, attrition, _ = design
    return Rates(rate, treated_share, take_up, 1 - attrition)


def _nodes(belief: Density | Draws, turn: float) -> tuple[Floats, Floats]:
    return belief.nodes(np.append(np.linspace(*belief.interval(1 - 1e-6), 200), turn))


def _planned_outcome(prior: Prior, binary: bool, units: str, mean: float | None, sd: float | None) -> Outcome:
    units = read_units(units)
    binary = binary or (prior.units == "pp" and not units and sd is None)
    if binary and sd is None and mean is not None:
        sd = math.sqrt(share("control_mean", mean) * (1 - mean))
    if sd is None and prior.units == "sd":
        sd, units = 1.0, "sd"
    if sd is None:
        raise InputError(
            f"Give control_sd, the SD of {Outcome(name=prior.outcome)}. Only a 0/1 outcome, with priors in pp, can do "
            "with control_mean alone."
        )
    if units == "log" and sd > 10:
        raise InputError(
            f"control_sd = {sd:g} is too large for logs. Give the SD of the log of {Outcome(name=prior.outcome)}: "
            "roughly its SD divided by its mean."
        )
    is_share = binary or (prior.units == "pp" and not units and sd <= 0.5)
    outcome = Outcome(name=prior.outcome, units=units, binary=binary, share=is_share, control_mean=mean, control_sd=sd)
    return prior.referred(outcome)


def _design_factor(
    treated: float, cluster_size: float, icc: float, take_up: float, attrition: float, r_squared: float
) -> float:
    stay, p = 1 - share("attrition", attrition), positive("treated_share", share("treated_share", treated))
    if cluster_size < 1 or (cluster_size > 1) != (share("icc", icc) > 0):
        raise InputError(
            "A clustered trial needs both a cluster_size above 1 and an icc above 0. Give both or neither."
        )
    clustering = 1 + (max(cluster_size * stay, 1) - 1) * icc
    reach = 1.0 if take_up == 1 else positive("take_up", share("take_up", take_up))
    return math.sqrt((1 - share("r_squared", r_squared)) * clustering / (stay * p * (1 - p))) / reach


def _df(n: int, cluster_size: float) -> float:
    return max(n / cluster_size - 2, 1)
