"""Whether one more trial, as precise for its size as the finished one, is worth its cost."""

from collections.abc import Sequence

from bayesie.data.cells import key
from bayesie.decision.planned_outcome import PlannedOutcome
from bayesie.decision.plans import Plans
from bayesie.decision.trial_plan import TrialPlan
from bayesie.decision.trial_value import Stakes, plan_trial
from bayesie.designs.shared.trial import trial_behind
from bayesie.designs.trials.factorial import Factorial
from bayesie.effect.evidence import Evidence, Supplement
from bayesie.effect.target import Arm
from bayesie.effect.units import POOLED
from bayesie.errors import InputError, suggestion
from bayesie.evaluation.analysis import Fitted
from bayesie.evaluation.criteria import Criteria
from bayesie.evaluation.money import by_prior, programmes
from bayesie.evaluation.sides import outcome_key
from bayesie.inference.posterior import Posterior


def next_trial_plans(trial: TrialPlan, fitted: Sequence[Fitted], criteria: Criteria, seed: int) -> Supplement:
    arm = _arm(trial, criteria)
    planned = _planned(
        trial, [item for item in fitted if is_a_trials_estimate(item.evidence) and item.evidence.arm == arm]
    )
    programme = criteria.programme
    summed: list[Fitted] = []
    if trial.can_be_valued(programme):
        groups = programmes(fitted, criteria)
        summed = [item for group in groups for item in group if item.evidence.in_trial and item.evidence.arm == arm]
    others = [item for item in summed if outcome_key(item.evidence.outcome) != outcome_key(planned.evidence.outcome)]
    group = [planned, *others]

    stakes = None
    if programme and summed:
        cost = criteria.cost_for_each_offered(planned.evidence)
        stakes = Stakes(cost, programme.participants or 0, programme.correlation)
    deciding = by_prior(summed or group)
    plans = []
    for name, posteriors in by_prior(group).items():
        if name in deciding:
            outcomes = [_outcome(posterior, criteria) for posterior in posteriors]
            plans.append(plan_trial(outcomes, trial, stakes, planned.threshold.value, seed).under(name))
    result = Plans(
        outcome=planned.evidence.outcome,
        by_prior=plans,
        follows_a_trial=True,
        counted=[item.evidence.outcome.title for item in summed],
        currency=programme.currency if programme else "",
        at_means=bool(programme and programme.is_uncertain),
        cost_in_doubt=bool(summed) and criteria.costing(planned.evidence).in_doubt,
    )
    return Supplement(arm=arm, result=result)


def is_a_trials_estimate(evidence: object) -> bool:
    if isinstance(evidence, Factorial):
        return True
    return isinstance(evidence, Evidence) and all(map(trial_behind, evidence.rounds.values() or [evidence]))


def _arm(trial: TrialPlan, criteria: Criteria) -> Arm | None:
    arms = criteria.gathered.arms
    if trial.arm is not None:
        arms = [criteria.gathered.arm_named(trial.arm, "The plan")]
    elif with_priors := [arm for scope in criteria.priors.scopes for arm in scope.arms]:
        arms = with_priors
    return arms[0] if len(criteria.gathered.arms) > 1 else None


def _planned(trial: TrialPlan, candidates: Sequence[Fitted]) -> Fitted:
    """Of several rounds, their average."""
    for candidate in sorted(candidates, key=lambda item: item.evidence.outcome.round not in (None, POOLED)):
        if trial.outcome is None or key(trial.outcome) == outcome_key(candidate.evidence.outcome):
            return candidate
    if not candidates:
        raise InputError("A further trial is planned from a finished one's estimate, and there is none. Use bi.plan.")
    hint = suggestion(trial.outcome, [candidate.evidence.outcome for candidate in candidates])
    raise InputError(f"The plan is for '{trial.outcome}', which the trial does not measure. {hint}")


def _outcome(posterior: Posterior, criteria: Criteria) -> PlannedOutcome:
    evidence = posterior.evidence
    value = criteria.lifetime_value(evidence).mean if criteria.is_valued(evidence) else None
    return PlannedOutcome(posterior, evidence.outcome.better, value)
