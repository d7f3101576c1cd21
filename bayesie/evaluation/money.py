"""Whether the programme pays, for the record."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from bayesie.decision.basis import for_money, updated
from bayesie.decision.benefits import Gain
from bayesie.decision.programme import Programme
from bayesie.decision.tabulated import unsure_inputs
from bayesie.decision.terms import TIMING, Input, Terms
from bayesie.decision.weighing import Decision, as_estimated, chance_of_paying, weigh
from bayesie.designs.trials.sites import AT_SCALE, across_strata_that_differ
from bayesie.effect.evidence import Evidence
from bayesie.effect.priors import FLAT
from bayesie.effect.units import POOLED
from bayesie.errors import InputError
from bayesie.evaluation.analysis import Fitted
from bayesie.evaluation.criteria import Criteria
from bayesie.evaluation.entries import Benefit, Cut, Money, Payoff
from bayesie.evaluation.grids import LikelihoodGrid
from bayesie.evaluation.optimism import cut_by, is_hopeful, turning_cut
from bayesie.evaluation.referee import at_bounds
from bayesie.evaluation.sides import outcome_key
from bayesie.inference.model_likelihood import with_model_likelihood
from bayesie.inference.posterior import Posterior


def programmes(fitted: Sequence[Fitted], counts: Callable[[Evidence], bool]) -> list[list[Fitted]]:
    """The estimates whose benefits are summed: those of each arm of the trial, or of each other design.

    An outcome counts once, by its first estimate, unless a later one has over twice the rows. So a measured outcome
    goes before its prediction, unless few rows have it. Several rounds count by their average, and an
    effect at scale goes before that in the study.
    """
    groups: dict[tuple[object, ...], dict[str, Fitted]] = defaultdict(dict)
    averages = {item.evidence.target for item in fitted if item.evidence.outcome.round == POOLED}
    for candidate in fitted:
        evidence = candidate.evidence
        if evidence.target not in averages and replace(evidence.target, round=POOLED) in averages:
            continue
        if evidence.part or not candidate.posteriors or not counts(evidence):
            continue
        source = None if evidence.in_trial else (evidence.design, evidence.repeat)
        group = groups[source, evidence.arm]
        first = group.setdefault(outcome_key(evidence.outcome), candidate)
        if evidence.design == AT_SCALE or (evidence.n or 0) > 2 * (first.evidence.n or 0):
            group[outcome_key(evidence.outcome)] = candidate
    return [list(group.values()) for group in groups.values()]


def by_prior(group: Sequence[Fitted]) -> dict[str, list[Posterior]]:
    """Each prior's posteriors for all the estimates. Where it has no view of one, the flat prior stands in."""
    complete = {}
    for name in dict.fromkeys(name for fitted in group for name in fitted.posteriors):
        chosen = [fitted.posteriors.get(name) or fitted.posteriors.get(FLAT) for fitted in group]
        if all(chosen):
            complete[name] = list(filter(None, chosen))
    return complete


def appraise(group: Sequence[Fitted], criteria: Criteria, programme: Programme, seed: int) -> Money:
    estimates = [fitted.evidence for fitted in group]
    costing = criteria.costing(estimates[0])
    terms = criteria.terms(estimates)
    reach = criteria.reach(estimates)
    in_new_sites = [across_strata_that_differ(evidence) for evidence in estimates]
    stated = {name: weigh(posteriors, terms, seed, with_doubts=True) for name, posteriors in by_prior(group).items()}

    def payoff(name: str, posteriors: Sequence[Posterior], terms: Terms, decision: Decision) -> Payoff:
        variants: dict[str, Any] = {
            "at_bounds": [_payoff(name, weigh(case, terms, seed)) for case in _at_bounds(posteriors, group)]
        }
        if any(in_new_sites):
            elsewhere = [
                updated(scaled, own.prior) if scaled else own
                for scaled, own in zip(in_new_sites, posteriors, strict=True)
            ]
            variants["in_new_sites"] = _payoff(name, weigh(elsewhere, terms, seed))
        if decision.doubts:
            variants["turning_cut"] = _turning_cut(posteriors, group, terms, seed)
        return _payoff(name, decision).model_copy(update=variants)

    otherwise = []
    if costing.in_doubt:
        if_taking_part = criteria.terms(estimates, costing._replace(cost_per="taking_part"))
        otherwise = [
            payoff(name, posteriors, if_taking_part, weigh(posteriors, if_taking_part, seed))
            for name, posteriors in by_prior(group).items()
        ]
    means: dict[str, Any] = {name: terms[name].mean for name in ("cost", "fixed_cost", "share_at_scale", *TIMING)}
    counted = {outcome_key(evidence.outcome) for evidence in estimates}
    return Money(
        benefits=[_benefit(fitted, terms, place) for place, fitted in enumerate(group)],
        unsure=unsure_inputs(terms),
        budget=programme.budget,
        reach=reach,
        in_trial=estimates[0].in_trial,
        uncounted=[criteria.gathered.outcomes[name].title for name in criteria.values if name not in counted],
        currency=programme.currency,
        cost_sd=terms["cost"].sd,
        participants=programme.participants and terms.participants,
        **means,
        caveats=next((list(decision.caveats) for decision in stated.values()), []),
        payoffs=[payoff(name, posteriors, terms, stated[name]) for name, posteriors in by_prior(group).items()],
        cost_per="offered" if costing.in_doubt else costing.cost_per,
        take_up=costing.take_up,
        if_taking_part=otherwise,
    )


def _at_bounds(posteriors: Sequence[Posterior], group: Sequence[Fitted]) -> list[list[Posterior]]:
    """Every benefit at its worse bound, and then at its better. Empty unless some arms' losses were uneven."""
    ends = [at_bounds(posterior, fitted.bounds) for posterior, fitted in zip(posteriors, group, strict=True)]
    if not any(ends):
        return []
    pairs = [pair or [posterior, posterior] for pair, posterior in zip(ends, posteriors, strict=True)]
    return [list(case) for case in zip(*pairs, strict=True)]


def _turning_cut(posteriors: Sequence[Posterior], group: Sequence[Fitted], terms: Terms, seed: int) -> Cut | None:
    """With all of one group's hopeful priors cut alike."""
    hopeful = [is_hopeful(posterior.prior, posterior.evidence.outcome) for posterior in posteriors]
    if not any(hopeful):
        return None
    estimates = [
        replace(with_model_likelihood(fitted.evidence, fitted.posteriors.get(FLAT)), uncapped=None) for fitted in group
    ]

    def chance_after(cut: float) -> float:
        cases = [
            updated(evidence, cut_by(posterior.prior, cut) if is_cut else posterior.prior)
            for evidence, posterior, is_cut in zip(estimates, posteriors, hopeful, strict=True)
        ]
        return chance_of_paying(cases, terms, seed)

    try:
        return turning_cut(chance_after)
    except InputError:  # cut so far, the priors conflict too sharply with the data
        return None


def _benefit(fitted: Fitted, terms: Terms, place: int) -> Benefit:
    evidence = fitted.evidence
    value = terms.inputs[Input("value_per_unit", place)]
    estimated = next(iter(fitted.posteriors.values()))
    counted = for_money(estimated)
    likelihood = counted.evidence.likelihood
    if counted is estimated:
        likelihood = with_model_likelihood(evidence, fitted.posteriors.get(FLAT)).likelihood
    grid = LikelihoodGrid.of(likelihood)
    effects = np.array(grid.effects)
    return Benefit(
        target=evidence.target,
        value=value.mean,
        value_sd=value.sd,
        years_included=evidence.years_included,
        likelihood=LikelihoodGrid(
            effects=as_estimated(effects, estimated, counted), log_likelihood=grid.log_likelihood
        ),
        gains=Gain.of(counted.evidence.outcome, terms.sides[place])(effects),
    )


def _payoff(prior: str, decision: Decision) -> Payoff:
    return Payoff(
        prior=prior,
        prob_cost_effective=decision.prob_cost_effective,
        expected_net_benefit=decision.expected_net_benefit,
        net_benefit_interval=decision.net_benefit_interval,
        benefit_cost_ratio=decision.benefit_cost_ratio,
        benefit_cost_interval=decision.benefit_cost_interval,
        break_even=decision.break_even,
        loss_if_scaled_up=decision.expected_loss["scale_up"],
        loss_if_stopped=decision.expected_loss["stop"],
        evpi=decision.evpi,
        uncapped=_payoff(prior, decision.uncapped) if decision.uncapped else None,
        break_even_share=decision.break_even_share,
        doubts=list(decision.doubts),
        gains=decision.gains,
        belief_correlation=decision.belief_correlation,
    )
