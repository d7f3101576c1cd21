"""The worth of a trial at each size: its precision, and the decisions that it would improve."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayesie.decision.basis import SAME_PERCENTAGE
from bayesie.decision.benefits import Amount, Gain, bounded
from bayesie.decision.planned_outcome import PlannedOutcome
from bayesie.decision.plans import Plan
from bayesie.decision.preposterior import assurance, decision_after, expected_width, power
from bayesie.decision.total_benefit import Measured, total_benefit
from bayesie.decision.trial_plan import TrialPlan, sizes_to_try
from bayesie.effect.arrays import Floats
from bayesie.effect.limits import positive
from bayesie.effect.messages import say
from bayesie.effect.units import sign_of
from bayesie.errors import InputError
from bayesie.inference.exact import Density
from bayesie.inference.posterior import Draws, Posterior


class Stakes(NamedTuple):
    """The programme's `cost` for each of its `participants`, and the `correlation` between its outcomes."""

    cost: float
    participants: float
    correlation: float | None = None


class ScaleUp(NamedTuple):
    """Scale up if `value` × `gain`(x) beats `price`. x is one effect, or the total of several benefits."""

    belief: Density | Draws
    se: Callable[[float], float]  # of x, in a trial of a given size
    gain: Gain
    value: float
    price: float
    threshold: float | None  # on the first outcome
    caveats: tuple[str, ...] = ()

    def nets(self) -> tuple[Floats, Floats, Floats]:
        """Values of x, their chances, and the net benefit at each."""
        values, chances = _nodes(self.belief, float(self.gain.effect_for(np.array(self.price / self.value))))
        if self.gain.level is None:
            counted = np.clip(values, *self.belief.interval(1 - 1e-6))
        else:
            counted = bounded(values, self.belief)
        return values, chances, self.value * self.gain(counted) - self.price


def plan_trial(
    outcomes: Sequence[PlannedOutcome],
    trial: TrialPlan,
    stakes: Stakes | None,
    threshold: float | str | None,
    seed: int,
) -> Plan:
    """Power, assurance and width are about the first outcome. Without `stakes`, so is the decision."""
    _require_measurable(outcomes)
    measured = [outcome.measured(trial, alone=len(outcomes) == 1) for outcome in outcomes]
    first = measured[0]
    needed = None if threshold is None else first.outcome.amount(threshold)
    choice = _choice(outcomes, measured, stakes, needed, seed)
    if trial.effect is None:
        effect = choice.threshold or first.belief.mean()
    else:
        effect = first.outcome.amount(trial.effect, "effect")

    cluster_size = outcomes[0].cluster_size(trial)
    sizes = sizes_to_try(trial.sizes, cluster_size)
    values, chances, nets = choice.nets()
    precision = _precision(first, outcomes[0].better, effect, sizes, cluster_size)
    decisions = [decision_after(values, chances, nets, choice.gain.sign, choice.se(size)) for size in sizes]
    table = pd.concat([pd.DataFrame(precision), pd.DataFrame(decisions)], axis=1)
    table.index = pd.Index(sizes, name="size")
    if cluster_size > 1:
        table["clusters"] = [round(size / cluster_size) for size in sizes]

    deciding_now = max(float(chances @ nets), 0)
    evpi = best_size = None
    if stakes is None:
        del table["evsi"]
    else:
        evpi = stakes.participants * (float(chances @ np.maximum(nets, 0)) - deciding_now)
        table["evsi"] = stakes.participants * np.maximum(table["evsi"] - deciding_now, 0)
        best_size = _add_costs(table, trial)
    return Plan(
        table=table,
        outcome=first.outcome,
        effect=effect,
        threshold=choice.threshold,
        prob_wrong_without_trial=float(chances @ ((nets < 0) if deciding_now else (nets > 0))),
        evpi=evpi,
        best_size=best_size,
        caveats=choice.caveats,
    )


def _posteriors(outcomes: Sequence[PlannedOutcome]) -> list[Posterior]:
    return [outcome.belief for outcome in outcomes if isinstance(outcome.belief, Posterior)]


def _require_measurable(outcomes: Sequence[PlannedOutcome]) -> None:
    posteriors = _posteriors(outcomes)
    if 0 < len(posteriors) < len(outcomes):
        raise InputError("Give either priors for all the outcomes, or posteriors for all.")
    if posteriors and any(posteriors[0].evidence.likelihood.unseen):
        raise InputError(
            "No trial of surrogates can measure a direct effect. Give a list that starts with an outcome that the "
            "trial does measure; its value_per_unit may be None."
        )


def _choice(
    outcomes: Sequence[PlannedOutcome],
    measured: Sequence[Measured],
    stakes: Stakes | None,
    threshold: float | None,
    seed: int,
) -> ScaleUp:
    first = measured[0]
    se = first._replace(one_person=first.one_person * first.expected_spread).se
    if stakes is None:
        gain = Gain(sign_of(outcomes[0].better))
        return ScaleUp(first.belief, se, gain, 1.0, gain.sign * (threshold or 0.0), threshold or 0.0)
    values = [outcome.value or 0.0 for outcome in outcomes]
    positive("value_per_unit", sum(values))
    gains = [
        Gain.of(estimate.outcome, outcome.better, outcome.baseline) if outcome.value else Gain(sign_of(outcome.better))
        for outcome, estimate in zip(outcomes, measured, strict=True)
    ]
    caveats = (say(SAME_PERCENTAGE),) if any(gain.level is not None for gain in gains) else ()
    if len(outcomes) == 1:
        break_even = float(gains[0].effect_for(np.array(stakes.cost / values[0])))
        return ScaleUp(first.belief, se, gains[0], values[0], stakes.cost, break_even, caveats)
    total, total_se = total_benefit(measured, _posteriors(outcomes), gains, values, stakes.correlation, seed)
    return ScaleUp(total, total_se, Gain(1), 1.0, stakes.cost, threshold, caveats)


def _precision(
    measured: Measured, better: str, effect: float, sizes: Sequence[int], cluster_size: float
) -> list[dict[str, float]]:
    effects, masses = _nodes(measured.belief, 0.0)
    typical_spread = measured.expected_spread
    rows = []
    for size in sizes:
        se = measured.se(size)
        df = max(size / cluster_size - 2, 1)
        true_se = se * float(measured.spread(np.array(effect)))
        reported_se = se * float(measured.spread(np.array(effect), size))
        true_ses = se * measured.spread(effects)
        reported_ses = se * measured.spread(effects, size)
        rows.append(
            {
                "se": se,
                "power": power(effect, true_se, reported_se, df),
                "assurance": assurance(sign_of(better) * effects, masses, true_ses, reported_ses, df),
                "posterior_width": expected_width(effects, masses, se * typical_spread),
            }
        )
    return rows


def _add_costs(table: pd.DataFrame, trial: TrialPlan) -> int | None:
    """The best size, or 0 if no trial repays its cost. If size costs nothing there is no best."""
    per_person = Amount("trial_cost_per_person", trial.trial_cost_per_person).mean
    table["trial_cost"] = Amount("trial_fixed_cost", trial.trial_fixed_cost).mean + per_person * table.index
    table["net_value"] = table["evsi"] - table["trial_cost"]
    if not per_person:
        return None
    return int(table["net_value"].idxmax()) if table["net_value"].max() > 0 else 0


def _nodes(belief: Density | Draws, turn: float) -> tuple[Floats, Floats]:
    return belief.nodes(np.append(np.linspace(*belief.interval(1 - 1e-6), 200), turn))
