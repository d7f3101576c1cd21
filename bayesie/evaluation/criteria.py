"""What each estimate is judged against: its threshold, its value and its arm's cost."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bayesie.decision.amounts import Price
from bayesie.decision.benefits import Gain
from bayesie.decision.joint import shared_correlation
from bayesie.decision.programme import BY_ARM, Costing, Programme, read_cost_basis
from bayesie.decision.terms import Terms
from bayesie.designs.iv.compliers import ComplierEvidence
from bayesie.effect.evidence import Evidence
from bayesie.effect.units import Estimand, sign_of
from bayesie.elicitation.elicited import ElicitedPrior
from bayesie.errors import InputError
from bayesie.evaluation.entries import ThresholdSource
from bayesie.evaluation.gathering import Gathered
from bayesie.evaluation.prior_matching import MatchedPriors
from bayesie.evaluation.sides import outcome_key

GivenThreshold = float | str | Mapping[str, float | str | Mapping[str, float | str] | None] | None


class Threshold(NamedTuple):
    value: float | None = None
    source: ThresholdSource | None = None


class Criteria:
    def __init__(
        self, gathered: Gathered, priors: MatchedPriors, threshold: GivenThreshold, programme: Programme | None
    ) -> None:
        if programme is not None and not isinstance(programme, Programme):
            raise InputError("programme must be a bi.Programme, such as bi.Programme(cost=300, value_per_unit=2000).")
        self.gathered = gathered
        self.priors = priors
        self.programme = programme
        self.thresholds = {
            outcome: gathered.by_arm(given, f"The threshold of '{gathered.outcomes[outcome]}'")
            for outcome, given in gathered.by_outcome(threshold, "`threshold`").items()
        }
        self.values = gathered.by_outcome(programme and programme.value_per_unit, "`value_per_unit`")
        if programme and len(self.values) > 1 and not isinstance(programme.value_per_unit, Mapping):
            raise InputError(
                f"With several outcomes, give value_per_unit as a dict by outcome. {gathered.list_targets()}"
            )
        self._require_each_benefit_once()
        self.by_arm = {name: gathered.by_arm(getattr(programme, name, None), f"`{name}`") for name in BY_ARM}
        self.take_up = self.by_arm["take_up"]

    def _require_each_benefit_once(self) -> None:
        for family in self.gathered.families:
            valued = [part.outcome for part in family.members if outcome_key(part.outcome) in self.values]
            if valued and any(outcome_key(index.outcome) in self.values for index in family.indices):
                raise InputError(
                    f"The index of '{family.table.name}' holds '{valued[0]}', and both have a value_per_unit, so that "
                    "benefit would count twice. Remove one."
                )

    def is_valued(self, evidence: Evidence) -> bool:
        return evidence.valued and outcome_key(evidence.outcome) in self.values

    def value(self, evidence: Evidence) -> Price | None:
        return self.values.get(outcome_key(evidence.outcome)) if evidence.valued else None

    def of_arm(self, evidence: Evidence, costing: Costing | None = None) -> Programme:
        """The programme with the figures of that estimate's arm, and the take-up that its cost is multiplied by."""
        assert self.programme
        figures = {"take_up": (costing or self.costing(evidence)).share}
        for name in ("cost", "fixed_cost", "share_at_scale"):
            if evidence.target.arm not in self.by_arm[name]:
                raise InputError(
                    f"`{name}` is given by arm, but one analysis is not of a trial's arm. Give one {name}."
                )
            figures[name] = self.by_arm[name][evidence.target.arm]
        return replace(self.programme, **figures)

    def terms(self, estimates: Sequence[Evidence], costing: Costing | None = None) -> Terms:
        """For benefits that are summed. A fixed cost is shared among only those whom a budget covers."""
        programme = self.of_arm(estimates[0], costing)
        sides = [evidence.outcome.better for evidence in estimates]
        terms = programme.terms(
            list(map(self.value, estimates)), sides, [evidence.years_included for evidence in estimates]
        )
        if terms["fixed_cost"].mean and (reach := _reach(programme, terms)):
            terms = replace(terms, participants=reach)
        if programme.correlation is None:
            return terms
        return replace(terms, correlation=shared_correlation(programme.correlation, list(map(sign_of, sides))))

    def reach(self, estimates: Sequence[Evidence]) -> float | None:
        programme = self.of_arm(estimates[0])
        return _reach(programme, programme.terms([], []))

    def costing(self, evidence: Evidence) -> Costing:
        """Any effect but an offer's is that of taking part, so its cost is for that."""
        if self.programme is None or not _is_of_an_offer(evidence):
            return Costing()
        take_up = self.take_up.get(evidence.target.arm)
        if take_up is None:
            compliers = [other for other in self.gathered.evidence if isinstance(other, ComplierEvidence)]
            take_up = next((other.take_up for other in compliers if other.arm == evidence.arm), None)
        return Costing(read_cost_basis(self.programme.cost_per), take_up)

    def cost_for_each_offered(self, evidence: Evidence) -> float:
        terms = self.terms([evidence])
        return float(terms.running_cost(terms.drawn({})))

    def threshold(self, evidence: Evidence) -> Threshold:
        """The one that was given; or else the break-even effect; or else the respondents' median."""
        if not evidence.valued:
            return Threshold()
        threshold = self._given(evidence) or self._break_even(evidence) or self._of_respondents(evidence) or Threshold()
        if self.is_valued(evidence) and evidence.outcome.good_side is None and (threshold.value or 0) < 0:
            whose = "its threshold" if threshold.source == "study" else "its respondents' median threshold"
            raise InputError(
                f"A rise in '{evidence.outcome}' would be valued as a benefit, yet {whose} is below zero. Say which is "
                'good, with better = "lower" or "higher".'
            )
        return threshold

    def _given(self, evidence: Evidence) -> Threshold | None:
        given = self.thresholds.get(outcome_key(evidence.outcome), {}).get(evidence.target.arm)
        return None if given is None else Threshold(evidence.outcome.amount(given), "study")

    def _break_even(self, evidence: Evidence) -> Threshold | None:
        """The effect at which the only valued outcome repays the mean cost.

        There is none if the cost is in doubt, or for a mean of logs whose money comes from the mean itself.
        """
        if len(self.values) > 1 or not self.is_valued(evidence) or self.costing(evidence).in_doubt:
            return None
        counted = evidence.for_money
        if counted and counted.outcome.units != "log" and evidence.outcome.transform == "log":
            return None
        terms = self.terms([evidence])
        needed = terms.mean_price / float(terms.mean_worth[0])
        evidence.outcome.require_plausible_in_sds(needed, "The effect that repays the cost")
        gain = Gain.of(evidence.outcome, evidence.outcome.better)
        return Threshold(float(gain.effect_for(np.array(needed))), "break_even")

    def _of_respondents(self, evidence: Evidence) -> Threshold | None:
        elicited = [prior for prior in self.priors.about_whole_outcome(evidence) if isinstance(prior, ElicitedPrior)]
        answers = [answer for prior in elicited for answer in prior.thresholds_for(evidence.outcome)]
        return Threshold(evidence.outcome.amount(float(np.median(answers))), "respondents") if answers else None

    def require_overall_effects(self) -> None:
        """Refuse to take an effect in one subgroup for everyone's."""
        for evidence in self.gathered.evidence:
            if evidence.valued or evidence.estimand != Estimand.CATE:
                continue
            priors = [prior for prior in self.priors.about_whole_outcome(evidence) if prior.estimand != Estimand.CATE]
            outcome = outcome_key(evidence.outcome)
            if priors or outcome in self.thresholds or outcome in self.values:
                reasons = " ".join(check.message for check in evidence.checks if not check.passed)
                raise InputError(
                    f"The priors, threshold or value of '{evidence.outcome}' are about its overall effect. {reasons}"
                )

    def require_something_to_judge(self) -> None:
        """Refuse a threshold or a value that would go unused, as the outcome has only compliers' effect, say."""
        if self.programme and not any(evidence.valued for evidence in self.gathered.evidence):
            raise InputError("The programme has no estimate of its average effect to weigh. Add one, or leave it out.")
        if any(self.take_up.values()) and not any(map(_is_of_an_offer, self.gathered.evidence)):
            raise InputError(
                '`take_up` is for the effect of an offer, and no estimate is one. Remove it, or say estimand="ITT".'
            )
        for outcome in self.thresholds.keys() | self.values.keys():
            estimates = [evidence for evidence in self.gathered.evidence if outcome_key(evidence.outcome) == outcome]
            if estimates and not any(evidence.valued for evidence in estimates):
                raise InputError(
                    f"The threshold or value of '{estimates[0].outcome}' is about the programme's average effect, "
                    f"which no analysis estimates. Add one. {self.gathered.list_targets()}"
                )


def _is_of_an_offer(evidence: Evidence) -> bool:
    return evidence.in_trial or evidence.estimand == Estimand.ITT


def _reach(programme: Programme, terms: Terms) -> float | None:
    """The people whom the budget covers at the mean costs, if those are not all the participants."""
    if programme.budget is None or programme.participants is None:
        return None
    left = max(programme.budget - terms["fixed_cost"].mean, 0)
    each = terms["cost"].mean * terms["take_up"].mean
    if left and left >= each * programme.participants:
        return None
    return float(math.floor(left / each + 1e-9)) if left else 0.0
