"""Is a trial worth its cost, and how large should it be?"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import optimize, special

from bayesie.decision.benefits import Amount, Gain, Money, positive, share, years_factor
from bayesie.effect.arrays import Floats
from bayesie.effect.distribution import Printed
from bayesie.effect.likelihood import critical
from bayesie.effect.priors import Flat, Prior
from bayesie.effect.units import Outcome, read_units, sign_of
from bayesie.errors import InputError
from bayesie.inference.exact import tabulate
from bayesie.inference.posterior import Posterior
from bayesie.regression.variance import MIN_CLUSTERS

SIZES = (50, 100, 200, 400, 800, 1600, 3200, 6400, 12800)
MAX_SIZES = 200


@dataclass(frozen=True, repr=False)
class Plan(Printed):
    """`table` has a row for each size: se, power, assurance, posterior_width, prob_wrong_decision and, when
    money is given, evsi, trial_cost and net_value. `best_size` is 0 if no trial repays its cost.
    """

    table: pd.DataFrame
    outcome: Outcome
    effect: float  # at which power is computed
    threshold: float
    prob_wrong_without_trial: float
    evpi: float | None
    best_size: int | None

    def __repr__(self) -> str:
        best = {None: "", 0: "\nNo trial repays its cost."}.get(self.best_size, f"\nBest size: {self.best_size}")
        return str(self.table.to_string(float_format=lambda value: f"{value:,.4g}")) + best


def plan(
    prior: Prior | Posterior,
    *,
    sizes: Sequence[int] | None = None,
    control_sd: float | None = None,
    control_mean: float | None = None,
    binary: bool = False,
    units: str = "",
    treated_share: float = 0.5,
    cluster_size: float = 1,
    icc: float = 0.0,
    take_up: float = 1.0,
    attrition: float = 0.0,
    r_squared: float = 0.0,
    effect: float | str | None = None,
    threshold: float | str | None = None,
    better: str = "higher",
    value_per_unit: Money | None = None,
    cost: Money | None = None,
    years: float = 1,
    decay: float = 0.0,
    discount: float = 0.0,
    participants: float | None = None,
    baseline: float | None = None,
    trial_cost_per_person: float = 0.0,
    trial_fixed_cost: float = 0.0,
) -> Plan:
    """Power, assurance and the value of a trial at each size, before any outcome is seen.

    The standard error is control_sd × sqrt((1 − r_squared) × (1 + (m − 1) × icc) / (n p (1 − p))) / take_up,
    with n and the cluster size m net of attrition. Set `take_up` only if the prior is about those who take
    part: a prior about the offer allows for it already. Given a posterior and no `control_sd`, this values
    one more trial like the finished one. Money is as in `decide`; only its means matter here.
    """
    if not isinstance(prior, Prior | Posterior) or isinstance(prior, Flat):
        raise InputError("Planning needs a proper prior, such as an elicited one, or a posterior.")
    sizes = [n for n in SIZES if n >= 2 * MIN_CLUSTERS * cluster_size] if sizes is None else sizes
    if not 0 < len(sizes) <= MAX_SIZES or min(sizes) < MIN_CLUSTERS * cluster_size:
        raise InputError(
            f"sizes must list 1 to {MAX_SIZES} sample sizes, each of at least {MIN_CLUSTERS} people or whole clusters."
        )
    if isinstance(prior, Posterior):
        outcome, belief = prior.evidence.outcome, prior.distribution
    else:
        outcome = _planned_outcome(prior, binary, units, control_mean, control_sd)
        belief = tabulate(prior.converted(outcome))
    if isinstance(prior, Posterior) and control_sd is None:
        if (treated_share, cluster_size, icc, take_up, attrition, r_squared) != (0.5, 1, 0, 1, 0, 0):
            raise InputError("To value a trial with another design than the finished one's, give control_sd too.")
        if not prior.evidence.n:
            raise InputError("The size of the finished study is unknown. Give control_sd, or n in from_estimate.")
        one_person = prior.evidence.se * math.sqrt(prior.evidence.n)
    else:
        sd = positive("control_sd", control_sd or outcome.control_sd or 0)
        one_person = sd * _design_factor(treated_share, cluster_size, icc, take_up, attrition, r_squared)

    sign, scale = sign_of(better), None
    if value_per_unit is None and cost is None:
        turn = outcome.amount(threshold or 0.0)

        def net(effects: Floats) -> Floats:
            return sign * (effects - turn)
    else:
        if value_per_unit is None or cost is None or participants is None or threshold is not None:
            raise InputError("To value a trial, give value_per_unit, cost and participants at scale, and no threshold.")
        gain, price = Gain.of(outcome, better, baseline), Amount("cost", cost).mean
        value = positive("value_per_unit", Amount("value_per_unit", value_per_unit).mean)
        value *= years_factor(years, decay, discount)
        scale, turn = positive("participants", participants), float(gain.effect_for(np.array(price / value)))

        def net(effects: Floats) -> Floats:
            return value * gain(effects) - price

    target = outcome.amount(effect, "effect") if effect is not None else turn or belief.mean()
    low, high = belief.interval(1 - 1e-6)
    effects, masses = belief.nodes(np.append(np.linspace(low, high, 200), turn))
    gains = net(np.clip(effects, low, high))
    now = max(float(masses @ gains), 0)
    table = pd.DataFrame(
        [_trial(effects, masses, gains, sign, one_person / math.sqrt(n), _df(n, cluster_size), target) for n in sizes],
        index=pd.Index(sizes, name="size"),
    )
    best = None
    if scale is None:
        del table["evsi"]
    else:
        table["evsi"] = scale * np.maximum(table["evsi"] - now, 0)
        each = Amount("trial_cost_per_person", trial_cost_per_person).mean
        table["trial_cost"] = Amount("trial_fixed_cost", trial_fixed_cost).mean + each * table.index
        table["net_value"] = table["evsi"] - table["trial_cost"]
        if each:
            best = int(table["net_value"].idxmax()) if table["net_value"].max() > 0 else 0
    return Plan(
        table=table,
        outcome=outcome,
        effect=target,
        threshold=turn,
        prob_wrong_without_trial=float(masses @ ((gains < 0) if now else (gains > 0))),
        evpi=scale and scale * (float(masses @ np.maximum(gains, 0)) - now),
        best_size=best,
    )


def _planned_outcome(prior: Prior, binary: bool, units: str, mean: float | None, sd: float | None) -> Outcome:
    units = read_units(units)
    binary = binary or (prior.units == "pp" and not units and sd is None)
    if binary and sd is None and mean is not None:
        sd = math.sqrt(share("control_mean", mean) * (1 - mean))
    if sd is None and prior.units == "sd":
        sd, units = 1.0, "sd"
    if sd is None:
        raise InputError(
            "Give control_sd, the outcome's SD. Only a 0/1 outcome, with priors in pp, can do with control_mean alone."
        )
    is_share = binary or (prior.units == "pp" and not units and sd <= 0.5)
    return Outcome(name=prior.outcome, units=units, binary=binary, share=is_share, control_mean=mean, control_sd=sd)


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


def _trial(
    effects: Floats, masses: Floats, gains: Floats, sign: int, se: float, df: float, target: float
) -> dict[str, float]:
    """One size. A better estimate never lowers the expected gain, so the decision turns at one estimate."""

    def weights(estimate: float) -> Floats:
        logs = np.log(np.maximum(masses, 1e-300)) - ((effects - estimate) / se) ** 2 / 2
        shares = np.exp(logs - logs.max())
        return np.asarray(shares / shares.sum())

    low, high = effects[0] - 8 * se, effects[-1] + 8 * se
    ends = [float(weights(estimate) @ gains) for estimate in (low, high)]
    if ends[0] * ends[1] < 0:
        cut = optimize.brentq(lambda estimate: weights(estimate) @ gains, low, high, xtol=1e-9 * se)
        adopts = special.ndtr(sign * (effects - cut) / se)
    else:
        adopts = np.full(len(effects), float(ends[0] > 0))
    bar = critical(df)
    rejects = [1 - special.nctdtr(df, np.clip(side * target / se, -5, 30), bar) for side in (1, -1)]
    return {
        "se": se,
        "power": min(float(np.nansum(rejects)), 1.0),
        "assurance": float(masses @ special.ndtr((sign * effects / se - bar) / math.sqrt(1 + bar**2 / (2 * df)))),
        "posterior_width": _expected_width(effects, masses, se, weights),
        "prob_wrong_decision": float(masses @ np.where(gains > 0, 1 - adopts, adopts)),
        "evsi": float(masses @ (gains * adopts)),
    }


def _expected_width(effects: Floats, masses: Floats, se: float, weights: Callable[[float], Floats]) -> float:
    """The 95% interval's width, averaged over evenly spaced quantiles of the estimate to come."""
    bulk = np.interp([1e-4, 1 - 1e-4], np.cumsum(masses), effects)
    grid = np.linspace(bulk[0] - 4 * se, bulk[1] + 4 * se, 121)
    predictive = special.ndtr((grid[:, None] - effects) / se) @ masses
    widths = []
    for estimate in np.interp((np.arange(40) + 0.5) / 40, predictive, grid):
        shares = weights(estimate)
        widths.append(np.ptp(np.interp([0.025, 0.975], np.cumsum(shares) - shares / 2, effects)))
    return float(np.mean(widths))
