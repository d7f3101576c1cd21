"""Whether the programme pays, for the record."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from bayesie.decision.benefits import Gain
from bayesie.decision.decide import Decision, decide
from bayesie.decision.joint import shared_correlation
from bayesie.effect.limits import positive
from bayesie.effect.units import sign_of
from bayesie.effect.wording import number
from bayesie.inference.posterior import Posterior
from bayesie.study.outcome import DecisionSettings, OutcomeSettings, Uncertain, mean_of, money
from bayesie.study.record import FLAT, Money, Payoff
from bayesie.study.sections.base import Finding
from bayesie.study.take_up import Costing

Valued = tuple[Finding, Mapping[str, Posterior]]


def lifetime_value(outcome: OutcomeSettings, settings: DecisionSettings, years_included: bool = False) -> Any:
    """What one unit of the effect is worth over all the years of benefit."""
    factor, value = 1 if years_included else settings.years_factor, outcome.value_per_unit or 0.0
    if isinstance(value, Uncertain):
        return money(Uncertain(mean=factor * value.mean, sd=factor * value.sd))
    return factor * value


def break_even(found: Finding, settings: DecisionSettings, costing: Costing) -> float | None:
    """The effect at which this outcome alone repays the mean cost.

    There is none if the cost is in doubt, or for a mean of logs whose money comes from the mean itself.
    """
    counted = found.evidence.for_money
    if costing.in_doubt or (counted and counted.outcome.units != "log" and found.outcome.transform == "log"):
        return None
    value = positive("value_per_unit", mean_of(found.outcome.value_per_unit or 0))
    cost = mean_of(settings.cost_of(found.arm)) * costing.share
    needed = cost / (value * (1 if found.years_included else settings.years_factor))
    return float(Gain.of(found.evidence.outcome, found.outcome.better).effect_for(np.array(needed)))


def programmes(fitted: Sequence[Valued]) -> list[list[Valued]]:
    """The findings whose benefits are summed: those of each arm of the trial, or of each other analysis.

    An outcome counts once, by its first estimate, unless a later one has over twice the rows. So a measured outcome
    goes before its prediction, unless few rows have it.
    """
    groups: dict[tuple[str | None, str | None], dict[str, Valued]] = {}
    for found, posteriors in fitted:
        if found.valued and found.outcome.value_per_unit is not None:
            group = groups.setdefault((None if found.in_trial else found.analysis, found.arm), {})
            first, _ = group.setdefault(found.outcome.name, (found, posteriors))
            if (found.evidence.n or 0) > 2 * (first.evidence.n or 0):
                group[found.outcome.name] = found, posteriors
    return [list(group.values()) for group in groups.values()]


def by_prior(group: Sequence[Valued]) -> dict[str, list[Posterior]]:
    """Each prior's posteriors for all the findings. Where it has no view of one, the flat prior stands in."""
    names = dict.fromkeys(name for _, posteriors in group for name in posteriors)
    chosen = {name: [posteriors.get(name) or posteriors.get(FLAT) for _, posteriors in group] for name in names}
    return {name: [one for one in found if one] for name, found in chosen.items() if all(found)}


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
    )


def appraisal(
    group: Sequence[Valued], valued: Mapping[str, str], settings: DecisionSettings, costing: Costing, seed: int
) -> Money:
    """`valued` has the label of every outcome with a money value, by its name."""
    findings = [found for found, _ in group]
    cost, signs = settings.cost_of(findings[0].arm), [sign_of(found.outcome.better) for found in findings]
    correlation = None if settings.correlation is None else shared_correlation(settings.correlation, signs)

    def decisions(costed: float) -> dict[str, Decision]:
        return {
            name: decide(
                posteriors,
                value_per_unit=[lifetime_value(found.outcome, settings, found.years_included) for found in findings],
                better=[found.outcome.better for found in findings],
                cost=money(cost),
                cost_per="taking_part",
                take_up=costed,
                participants=settings.participants or 1,
                correlation=correlation,
                seed=seed,
            )
            for name, posteriors in by_prior(group).items()
        }

    stated = decisions(costing.share)
    otherwise = decisions(costing._replace(cost_per="taking_part").share) if costing.in_doubt else {}

    def amount(given: float | Uncertain | None) -> str:
        text = f"{number(given.mean)} (SD {number(given.sd)})" if isinstance(given, Uncertain) else number(given or 0)
        return f"{settings.currency} {text}".strip()

    values = "; ".join(
        f"one unit of '{f.evidence.outcome.title}' is worth {amount(f.outcome.value_per_unit)}" for f in findings
    )
    timing = (
        f"Years of benefit: {settings.years:g}, fading by {settings.decay * 100:g}% and discounted at "
        f"{settings.discount * 100:g}% a year. "
    ) * (not all(found.years_included for found in findings))
    timing += "A discounted sum covers its own years, and is discounted to year 0, when costs fall. " * any(
        found.years_included for found in findings
    )
    joint = (
        " Benefits are summed with the correlation of their errors; a group with no prior for an outcome "
        "gets a flat one."
    )
    return Money(
        arm=findings[0].arm_label,
        design=None if findings[0].in_trial else findings[0].qualifier,
        outcomes=[found.label for found in findings],
        uncounted=[label for name, label in valued.items() if name not in [f.outcome.name for f in findings]],
        currency=settings.currency,
        cost=mean_of(cost),
        participants=settings.participants,
        assumptions=f"The cost is {amount(cost)} a person; {values} a year. {timing.strip()}"
        + joint * (len(group) > 1),
        caveats=next((list(decision.caveats) for decision in stated.values()), []),
        payoffs=[_payoff(name, decision) for name, decision in stated.items()],
        cost_per="offered" if costing.in_doubt else costing.cost_per,
        take_up=costing.take_up,
        if_taking_part=[_payoff(name, decision) for name, decision in otherwise.items()],
    )
