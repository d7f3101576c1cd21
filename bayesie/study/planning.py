"""[plan], before the trial: its size and worth, from the priors alone."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from bayesie.data.cells import entry_for, key
from bayesie.decision.planned_outcome import PlannedOutcome
from bayesie.decision.plans import Plans
from bayesie.decision.programme import Programme, read_take_up
from bayesie.decision.scale_up import Stakes
from bayesie.decision.total_benefit import PLANNING_CORRELATION
from bayesie.decision.trial_plan import TrialPlan
from bayesie.decision.trial_value import plan_trial
from bayesie.effect.benchmarks import ECONOMICS, BenchmarkPrior
from bayesie.effect.evidence import Supplement
from bayesie.effect.priors import Prior
from bayesie.effect.target import Arm
from bayesie.errors import InputError, listed, suggestion
from bayesie.evaluation.prior_matching import named_priors
from bayesie.study.inputs import Inputs
from bayesie.study.money import PlanSettings
from bayesie.study.outcome import OutcomeSettings, as_price
from bayesie.study.schema import Study

BY_OUTCOME = ("control_mean", "control_sd", "baseline")


def before_the_trial(inputs: Inputs) -> Supplement:
    study = inputs.study
    settings = study.plan
    if settings is None:
        raise InputError("The study file has no [plan]. Add one with control_mean (0/1 outcomes) or control_sd.")
    trial = settings.trial()
    arm = _arm(study, trial)
    priors = {outcome.name: _priors_about(inputs, outcome, arm) for outcome in study.outcome}
    first = _planned(trial, [outcome for outcome in study.outcome if priors[outcome.name]])
    programme = study.programme()
    if not (trial.can_be_valued(programme) and (trial.has_cost or first in study.valued)):
        programme = None
    outcomes = [first]
    if programme:
        outcomes += [outcome for outcome in study.valued if outcome != first]
    groups = [group for group in priors[first.name] if all(group in priors[outcome.name] for outcome in outcomes)]
    if not groups:
        raise InputError(
            f"The decision counts {listed([outcome.name for outcome in study.valued])}, but no group has a prior for "
            "each. To value a trial, collect the missing beans. For power alone, leave out `participants` and the "
            "trial's cost."
        )
    stakes = _stakes(settings, programme, arm) if programme else None
    threshold = entry_for(first.threshold, arm)

    def beliefs(of_arm: str | None, group: str) -> list[PlannedOutcome]:
        """Empty if the group lacks a prior for any outcome."""
        of_outcomes = [_priors_about(inputs, outcome, of_arm).get(group) for outcome in outcomes]
        pairs = zip(outcomes, filter(None, of_outcomes), strict=False)
        return (
            [_outcome(outcome, prior, settings, first, programme) for outcome, prior in pairs]
            if all(of_outcomes)
            else []
        )

    others = [other for other in study.arms if other != arm and programme and trial.arm is None]
    rivals = [other for other in others if all(beliefs(other, group) for group in groups)]
    plans = {}
    with _hinting_at_tables(outcomes):
        for group in groups:
            of_rivals = [(beliefs(other, group), _stakes(settings, programme, other)) for other in rivals if programme]
            plans[group] = plan_trial(beliefs(arm, group), trial, stakes, threshold, study.seed, of_rivals)

    correlation = PLANNING_CORRELATION if settings.correlation is None else settings.correlation
    described = replace(plans[groups[0]].outcome, name=first.name, label=inputs.label(first))
    result = Plans(
        outcome=described,
        by_prior=[plan.under(group) for group, plan in plans.items()],
        counted=[inputs.label(outcome) or outcome.name for outcome in outcomes if outcome in study.valued],
        currency=programme.currency if programme else "",
        has_ranges=bool(programme and programme.has_ranges),
        arms=[str(arm), *rivals] if rivals else [],
        belief_correlation=programme.belief_correlation if programme and len(outcomes) > 1 else None,
        correlation=correlation if len(outcomes) > 1 else None,
        left_out=[group for group in priors[first.name] if group not in groups],
    )
    return Supplement(
        outcome=described, arm=Arm("", arm, name=arm, label=arm) if arm and not rivals else None, result=result
    )


def _arm(study: Study, trial: TrialPlan) -> str | None:
    """With several arms: the plan's, or else the first that has priors."""
    if not study.arms:
        return None
    wanted = [*study.elicitation.arms, *study.arms][0] if trial.arm is None else trial.arm
    return next(arm for arm in study.arms if key(arm) == key(wanted))


def _priors_about(inputs: Inputs, outcome: OutcomeSettings, arm: str | None) -> dict[str, Prior]:
    """By group, with the study file's references where a prior has none of its own."""
    priors = {}
    for prior in named_priors(inputs.priors):
        about_other_arms = arm is not None and prior.arms and key(arm) not in map(key, prior.arms)
        needs_an_estimate = isinstance(prior, BenchmarkPrior) and prior.benchmark == ECONOMICS
        if key(prior.outcome) == key(outcome.name) and not (about_other_arms or needs_an_estimate):
            absent = {name: value for name, value in outcome.references.items() if not getattr(prior, name)}
            priors[str(prior.group)] = prior.for_estimate(1, outcome.better).changed(**absent)
    return priors


def _planned(trial: TrialPlan, candidates: Sequence[OutcomeSettings]) -> OutcomeSettings:
    for outcome in candidates:
        if trial.outcome is None or key(outcome.name) == key(trial.outcome):
            return outcome
    if not candidates:
        raise InputError("Planning needs a prior, and there is none. Add `beans`, a [[prior]] or `literature`.")
    hint = suggestion(trial.outcome, [outcome.name for outcome in candidates])
    raise InputError(f"Planning needs a prior for '{trial.outcome}', and there is none. {hint}")


def _stakes(settings: PlanSettings, programme: Programme, arm: str | None) -> Stakes:
    """With `take_up` the prior is about those who take part, so the plan counts them, and their cost."""
    if programme.cost_per == "taking_part" and "take_up" not in settings.model_fields_set:
        raise InputError(
            'With cost_per = "taking_part", [plan] needs `take_up`, and priors about those who take part. If the '
            'priors are about the offer, plan with the cost for each person offered, and cost_per = "offered".'
        )
    takers = read_take_up(settings.take_up) if programme.cost_per else 1.0
    figures = {name: entry_for(getattr(programme, name), arm) for name in ("cost", "fixed_cost", "share_at_scale")}
    of_arm = replace(programme, **figures, take_up=None, participants=takers * (programme.participants or 0))
    return Stakes(of_arm, settings.correlation, 1 / takers if programme.cost_per == "offered" else 1.0)


def _outcome(
    outcome: OutcomeSettings, prior: Prior, settings: PlanSettings, first: OutcomeSettings, programme: Programme | None
) -> PlannedOutcome:
    facts = {}
    for name in BY_OUTCOME:
        given = getattr(settings, name)
        by_outcome = given if isinstance(given, dict) else {first.name: given}  # a bare number is the planned one's
        facts[name] = entry_for(by_outcome, outcome.name)
    value = as_price(outcome.value_per_unit) if programme else None
    units = "log" if outcome.transform == "ratio" else outcome.transform or outcome.units or ""
    if outcome.standardise:
        units = "sd"
        facts["control_sd"] = facts["control_sd"] or 1.0
    return PlannedOutcome(prior, outcome.better, value, units=units, **facts)


@contextmanager
def _hinting_at_tables(outcomes: Sequence[OutcomeSettings]) -> Iterator[None]:
    """Say where an error is, and how to give a figure for each of several outcomes."""
    try:
        yield
    except InputError as error:
        message = f"[plan]: {error}"
        table = ", ".join(f"{outcome.name} = ..." for outcome in outcomes)
        for name in BY_OUTCOME:
            if len(outcomes) > 1 and f"Give {name}" in str(error):
                message += f" As several outcomes count, write {name} = {{ {table} }}."
        raise InputError(message) from None
