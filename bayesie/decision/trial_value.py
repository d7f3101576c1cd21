"""The worth of a trial at each size: its precision, and the decisions that it would improve."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from bayesie.decision.amounts import Amount
from bayesie.decision.outlook import SHARED_CONTROL, outlook_for_one, outlook_for_several
from bayesie.decision.planned_outcome import PlannedOutcome
from bayesie.decision.plans import Plan
from bayesie.decision.preposterior import assurance, expected_width, power
from bayesie.decision.scale_up import Stakes, fine_nodes, posteriors_among, scale_up
from bayesie.decision.total_benefit import Measured
from bayesie.decision.trial_plan import TrialPlan, sizes_to_try
from bayesie.effect.units import sign_of
from bayesie.errors import InputError
from bayesie.inference.posterior import Posterior
from bayesie.regression.two_stage import TwoStage


def plan_trial(
    outcomes: Sequence[PlannedOutcome],
    trial: TrialPlan,
    stakes: Stakes | None,
    threshold: float | str | None,
    seed: int,
    rivals: Sequence[tuple[Sequence[PlannedOutcome], Stakes]] = (),
) -> Plan:
    """Power, assurance and width are about the first outcome. Without `stakes`, so is the decision.

    `rivals` are further arms. The trial then has them all, and its sizes are shared equally, with the control too.
    """
    _require_measurable(outcomes, stakes)
    measured = [outcome.measured(trial, alone=len(outcomes) == 1) for outcome in outcomes]
    first = measured[0]
    needed = None if threshold is None else first.outcome.amount(threshold)
    choice = scale_up(outcomes, measured, stakes, needed, seed)
    if trial.effect is None:
        effect = choice.threshold or first.belief.mean()
    else:
        effect = first.outcome.amount(trial.effect, "effect")

    cluster_size = outcomes[0].cluster_size(trial)
    sizes = sizes_to_try(trial.sizes, cluster_size)
    follows_a_trial = isinstance(outcomes[0].belief, Posterior) and outcomes[0].control_sd is None
    in_each_pair = 1 if follows_a_trial else 2 / (len(rivals) + 2)  # a finished trial's size counts all its arms
    compared = [size * in_each_pair for size in sizes]
    if rivals:
        choices = [choice]
        for of_rival, its_stakes in rivals:
            its_measured = [outcome.measured(trial, alone=len(of_rival) == 1) for outcome in of_rival]
            choices.append(scale_up(of_rival, its_measured, its_stakes, None, seed))
        outlook = outlook_for_several(choices, compared, SHARED_CONTROL if follows_a_trial else 0.0, seed)
    else:
        outlook = outlook_for_one(choice, compared)
    precision = _precision(first, outcomes[0].better, effect, compared, cluster_size)
    table = pd.concat([pd.DataFrame(precision), pd.DataFrame(outlook.after)], axis=1)
    table.index = pd.Index(sizes, name="size")
    if cluster_size > 1:
        table["clusters"] = [round(size / cluster_size) for size in sizes]

    evpi = best_size = None
    if stakes is None:
        del table["evsi"]
    else:
        participants = stakes.programme.participants or 0
        evpi = participants * outlook.evpi
        table["evsi"] *= participants
        best_size = _add_costs(table, trial)
    return Plan(
        table=table,
        outcome=first.outcome,
        effect=effect,
        threshold=choice.threshold,
        prob_wrong_without_trial=outlook.prob_wrong_now,
        evpi=evpi,
        best_size=best_size,
        caveats=choice.caveats,
    )


def _require_measurable(outcomes: Sequence[PlannedOutcome], stakes: Stakes | None) -> None:
    posteriors = posteriors_among(outcomes)
    if 0 < len(posteriors) < len(outcomes):
        raise InputError("Give either priors for all the outcomes, or posteriors for all.")
    first = posteriors[0].evidence.likelihood if posteriors else None
    if isinstance(first, TwoStage) and (first.direct or (first.bias_sd and stakes is None)):
        raise InputError(
            "No trial of surrogates can measure a direct effect. Give a list that starts with an outcome that the "
            "trial does measure; its value_per_unit may be None."
        )


def _precision(
    measured: Measured, better: str, effect: float, sizes: Sequence[float], cluster_size: float
) -> list[dict[str, float]]:
    effects, masses = fine_nodes(measured.belief, 0.0)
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
