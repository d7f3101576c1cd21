"""Whether the programme pays, for the record."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from bayesie.decision.basis import updated
from bayesie.decision.joint import shared_correlation
from bayesie.decision.programme import Costing, Programme
from bayesie.decision.weighing import Decision, Terms, weigh
from bayesie.effect.evidence import Evidence
from bayesie.effect.priors import FLAT
from bayesie.effect.units import POOLED, sign_of
from bayesie.errors import InputError
from bayesie.evaluation.analysis import Fitted
from bayesie.evaluation.criteria import Criteria
from bayesie.evaluation.entries import Benefit, Cut, Money, Payoff
from bayesie.evaluation.optimism import cut_by, is_hopeful, turning_cut
from bayesie.evaluation.referee import at_bounds
from bayesie.evaluation.sides import outcome_key
from bayesie.inference.model_likelihood import with_model_likelihood
from bayesie.inference.posterior import Posterior


def programmes(fitted: Sequence[Fitted], criteria: Criteria) -> list[list[Fitted]]:
    """The estimates whose benefits are summed: those of each arm of the trial, or of each other design.

    An outcome counts once, by its first estimate, unless a later one has over twice the rows. So a measured outcome
    goes before its prediction, unless few rows have it. Several rounds count by their average.
    """
    groups: dict[tuple[object, ...], dict[str, Fitted]] = defaultdict(dict)
    averages = {item.evidence.target for item in fitted if item.evidence.outcome.round == POOLED}
    for candidate in fitted:
        evidence = candidate.evidence
        if evidence.target not in averages and replace(evidence.target, round=POOLED) in averages:
            continue
        if evidence.part or not candidate.posteriors or not criteria.is_valued(evidence):
            continue
        source = None if evidence.in_trial else (evidence.design, evidence.repeat)
        group = groups[source, evidence.arm]
        first = group.setdefault(outcome_key(evidence.outcome), candidate)
        if (evidence.n or 0) > 2 * (first.evidence.n or 0):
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
    sides: list[str] = [evidence.outcome.better for evidence in estimates]
    correlation = None
    if programme.correlation is not None:
        correlation = shared_correlation(programme.correlation, [sign_of(side) for side in sides])

    def terms_of(costing: Costing) -> Terms:
        return Terms(
            values=[criteria.lifetime_value(evidence) for evidence in estimates],
            sides=sides,
            price=criteria.cost(estimates[0], costing.share),
            participants=programme.participants or 1,
            correlation=correlation,
        )

    def decisions(costing: Costing) -> dict[str, list[Decision]]:
        """Under each prior, the decision and then any at the bounds."""
        return {
            name: [weigh(case, terms_of(costing), seed) for case in (posteriors, *_at_bounds(posteriors, group))]
            for name, posteriors in by_prior(group).items()
        }

    costing = criteria.costing(estimates[0])
    stated = decisions(costing)
    otherwise = decisions(costing._replace(cost_per="taking_part")) if costing.in_doubt else {}
    cuts = {name: _turning_cut(each, group, terms_of(costing), seed) for name, each in by_prior(group).items()}
    counted = {outcome_key(evidence.outcome) for evidence in estimates}
    cost = criteria.cost(estimates[0])
    return Money(
        benefits=[_benefit(evidence, criteria) for evidence in estimates],
        in_trial=estimates[0].in_trial,
        uncounted=[criteria.gathered.outcomes[name].title for name in criteria.values if name not in counted],
        currency=programme.currency,
        cost=cost.mean,
        cost_sd=cost.sd,
        participants=programme.participants,
        years=programme.years,
        decay=programme.decay,
        discount=programme.discount,
        caveats=next((list(decision.caveats) for decision, *_ in stated.values()), []),
        payoffs=[
            _payoff(name, *cases).model_copy(update={"turning_cut": cuts[name]}) for name, cases in stated.items()
        ],
        cost_per="offered" if costing.in_doubt else costing.cost_per,
        take_up=costing.take_up,
        if_taking_part=[_payoff(name, *cases) for name, cases in otherwise.items()],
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
        return weigh(cases, terms, seed).prob_cost_effective

    try:
        return turning_cut(chance_after)
    except InputError:  # cut so far, the priors conflict too sharply with the data
        return None


def _benefit(evidence: Evidence, criteria: Criteria) -> Benefit:
    value = criteria.yearly_value(evidence)
    return Benefit(target=evidence.target, value=value.mean, value_sd=value.sd, years_included=evidence.years_included)


def _payoff(prior: str, decision: Decision, *at_the_bounds: Decision) -> Payoff:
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
        at_bounds=[_payoff(prior, case) for case in at_the_bounds],
    )
