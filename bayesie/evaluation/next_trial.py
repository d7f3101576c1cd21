"""Whether one more trial, as precise for its size as the finished one, is worth its cost."""

from collections.abc import Sequence

from bayesie.data.cells import key
from bayesie.decision.planned_outcome import PlannedOutcome
from bayesie.decision.plans import Plans
from bayesie.decision.scale_up import Stakes
from bayesie.decision.trial_plan import TrialPlan
from bayesie.decision.trial_value import plan_trial
from bayesie.designs.shared.trial import trial_behind
from bayesie.designs.trials.factorial import Factorial
from bayesie.designs.trials.sites import AT_SCALE, ScaleEvidence
from bayesie.effect.evidence import Evidence, Supplement
from bayesie.effect.priors import FLAT
from bayesie.effect.target import Arm
from bayesie.effect.units import POOLED
from bayesie.errors import InputError, suggestion
from bayesie.evaluation.analysis import Fitted
from bayesie.evaluation.criteria import Criteria
from bayesie.evaluation.money import by_prior, programmes
from bayesie.evaluation.sides import outcome_key


def next_trial_plans(trial: TrialPlan, fitted: Sequence[Fitted], criteria: Criteria, seed: int) -> Supplement:
    programme = criteria.programme
    is_valued = trial.can_be_valued(programme)
    arms = _arms(trial, criteria)
    (group, summed), *others = (_to_try(trial, fitted, criteria, arm) for arm in (arms if is_valued else arms[:1]))
    planned = group[0]

    def beliefs(estimates: Sequence[Fitted], name: str) -> list[PlannedOutcome]:
        by_name = by_prior(estimates)
        posteriors = by_name.get(name) or by_name[FLAT]
        return [
            PlannedOutcome(each, each.evidence.outcome.better, criteria.value(each.evidence)) for each in posteriors
        ]

    def stakes(estimates: Sequence[Fitted]) -> Stakes:
        of_arm = criteria.of_arm(estimates[0].evidence)
        return Stakes(of_arm, of_arm.correlation)

    rivals = [estimates for estimates, counted in others if counted and summed]
    plans = []
    for name in by_prior(group):
        if name in by_prior(summed or group):
            of_rivals = [(beliefs(estimates, name), stakes(estimates)) for estimates in rivals]
            own = stakes(group) if summed else None
            plans.append(
                plan_trial(beliefs(group, name), trial, own, planned.threshold.value, seed, of_rivals).under(name)
            )
    has_linked_priors = sum(bool(item.priors) for item in summed) > 1
    result = Plans(
        outcome=planned.evidence.outcome,
        by_prior=plans,
        follows_a_trial=True,
        site_size=(first.n or 0) / first.sites if isinstance(first := planned.evidence, ScaleEvidence) else None,
        counted=[item.evidence.outcome.title for item in summed],
        currency=programme.currency if programme else "",
        has_ranges=bool(programme and programme.has_ranges),
        arms=[arm.label for estimates in (group, *rivals) if rivals and (arm := estimates[0].evidence.arm)],
        belief_correlation=programme.belief_correlation if programme and has_linked_priors else None,
        cost_in_doubt=bool(summed) and criteria.costing(planned.evidence).in_doubt,
    )
    return Supplement(arm=None if rivals else arms[0], result=result)


def _to_try(
    trial: TrialPlan, fitted: Sequence[Fitted], criteria: Criteria, arm: Arm | None
) -> tuple[list[Fitted], list[Fitted]]:
    """What a trial of one arm would measure, with the planned outcome first; and what its decision counts."""
    planned = _planned(
        trial, [item for item in fitted if is_a_trials_estimate(item.evidence) and item.evidence.arm == arm]
    )
    summed: list[Fitted] = []
    if trial.can_be_valued(criteria.programme):
        groups = programmes(fitted, criteria.is_valued)
        summed = [item for group in groups for item in group if item.evidence.in_trial and item.evidence.arm == arm]
    others = [item for item in summed if outcome_key(item.evidence.outcome) != outcome_key(planned.evidence.outcome)]
    at_scale = [item for item in summed if item not in others and item.evidence.design == AT_SCALE]
    return [*(at_scale or [planned]), *others], summed


def is_a_trials_estimate(evidence: object) -> bool:
    if isinstance(evidence, Factorial):
        return True
    return isinstance(evidence, Evidence) and all(map(trial_behind, evidence.rounds.values() or [evidence]))


def _arms(trial: TrialPlan, criteria: Criteria) -> list[Arm | None]:
    """The plan's own or else all, with those that have priors first."""
    arms = criteria.gathered.arms
    if trial.arm is not None:
        arms = [criteria.gathered.arm_named(trial.arm, "The plan")]
    with_priors = [arm for scope in criteria.priors.scopes for arm in scope.arms]
    return [*sorted(arms, key=lambda arm: arm not in with_priors)] if len(criteria.gathered.arms) > 1 else [None]


def _planned(trial: TrialPlan, candidates: Sequence[Fitted]) -> Fitted:
    """Of several rounds, their average."""
    for candidate in sorted(candidates, key=lambda item: item.evidence.outcome.round not in (None, POOLED)):
        if trial.outcome is None or key(trial.outcome) == outcome_key(candidate.evidence.outcome):
            return candidate
    if not candidates:
        raise InputError("A further trial is planned from a finished one's estimate, and there is none. Use bi.plan.")
    hint = suggestion(trial.outcome, [candidate.evidence.outcome for candidate in candidates])
    raise InputError(f"The plan is for '{trial.outcome}', which the trial does not measure. {hint}")
