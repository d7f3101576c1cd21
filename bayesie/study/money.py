"""Whether the programme pays, for the record."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from bayesie.decision.benefits import Amount, Gain, positive, years_factor
from bayesie.decision.decide import decide
from bayesie.effect.wording import number
from bayesie.inference.posterior import Posterior
from bayesie.study.outcome import DecisionSettings, Uncertain, money
from bayesie.study.record import FLAT, Money, Payoff
from bayesie.study.sections.base import Finding

Valued = tuple[Finding, Mapping[str, Posterior]]


def _arguments(settings: DecisionSettings, found: Finding) -> dict[str, Any]:
    return settings.arguments() | ({"years": 1} if found.years_included else {})


def break_even(found: Finding, settings: DecisionSettings) -> float:
    """The effect at which this outcome alone repays the mean cost."""
    given = _arguments(settings, found)
    value = positive("value_per_unit", Amount("value_per_unit", money(found.outcome.value_per_unit or 0)).mean)
    needed = settings.mean_cost / (value * years_factor(given["years"], given["decay"], given["discount"]))
    return float(Gain.of(found.evidence.outcome, found.outcome.better).effect_for(np.array(needed)))


def appraisals(valued: Sequence[Valued], settings: DecisionSettings, seed: int) -> list[Money]:
    """One for each analysis, summing the benefits of its valued outcomes."""
    by_analysis: dict[str, list[Valued]] = {}
    for found, posteriors in valued:
        by_analysis.setdefault(found.analysis, []).append((found, posteriors))
    return [_appraisal(group, settings, seed) for group in by_analysis.values()]


def _appraisal(group: Sequence[Valued], settings: DecisionSettings, seed: int) -> Money:
    findings = [found for found, _ in group]
    payoffs = []
    caveats: tuple[str, ...] = ()
    for name in dict.fromkeys(name for _, posteriors in group for name in posteriors):
        chosen = [posteriors.get(name) or posteriors.get(FLAT) for _, posteriors in group]
        if None in chosen:
            continue
        decision = decide(
            [posterior for posterior in chosen if posterior],
            value_per_unit=[money(found.outcome.value_per_unit or 0) for found in findings],
            better=[found.outcome.better for found in findings],
            participants=settings.participants or 1,
            seed=seed,
            **_arguments(settings, findings[0]),
        )
        caveats = decision.caveats
        fields = {field: getattr(decision, field) for field in Payoff.model_fields if hasattr(decision, field)}
        losses = decision.expected_loss
        payoffs.append(
            Payoff(prior=name, loss_if_scaled_up=losses["scale_up"], loss_if_stopped=losses["stop"], **fields)
        )

    def amount(given: float | Uncertain | None) -> str:
        text = f"{number(given.mean)} (SD {number(given.sd)})" if isinstance(given, Uncertain) else number(given or 0)
        return f"{settings.currency} {text}".strip()

    values = "; ".join(
        f"one unit of '{f.evidence.outcome.title}' is worth {amount(f.outcome.value_per_unit)}" for f in findings
    )
    timing = (
        "The effect is already a discounted sum over time."
        if findings[0].years_included
        else f"Years of benefit: {settings.years:g}, fading by {settings.decay * 100:g}% and discounted at "
        f"{settings.discount * 100:g}% a year."
    )
    joint = (
        " Benefits are summed with the correlation of their errors; a group with no prior for an outcome "
        "gets a flat one."
    )
    return Money(
        outcomes=[f.evidence.outcome.title + (f" ({f.qualifier})" if f.qualifier else "") for f in findings],
        currency=settings.currency,
        cost=settings.mean_cost,
        participants=settings.participants,
        assumptions=f"Each participant costs {amount(settings.cost)}; {values} a year. {timing}"
        + joint * (len(group) > 1),
        caveats=list(caveats),
        payoffs=payoffs,
    )
