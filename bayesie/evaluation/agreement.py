"""Would others agree? Each prior against the data, other versions of it, and a sceptic."""

from collections.abc import Mapping

import numpy as np

from bayesie.decision.robustness import Robustness, sceptical_prior
from bayesie.effect.evidence import Evidence
from bayesie.effect.priors import Prior
from bayesie.effect.stored import Result, Stored
from bayesie.effect.summary import Summary, chance_beyond
from bayesie.effect.units import Outcome, sign_of
from bayesie.elicitation.elicited import ElicitedPrior
from bayesie.inference.posterior import Posterior


class Respondent(Stored):
    """One who answered, by number: their own posterior, and the group's chance without them."""

    number: int
    posterior: Summary
    chance: float
    chance_without: float | None = None


class OwnThresholds(Stored):
    answers: int
    median: float
    chance_at_median: float
    mean_chance: float


class PriorAgreement(Stored):
    """Each chance is of clearing the threshold or, with none, of a benefit."""

    prior: str
    conflict_p: float | None = None
    conflict: bool
    participants: float | None = None
    log_score: float
    robust_chance: float
    family_chances: dict[str, float]
    chances_leaving_one_out: list[float]
    respondents: list[Respondent]
    own_thresholds: OwnThresholds | None = None


class Sceptic(Stored):
    """`reach` bounds 95% of the narrowest prior about zero that ends up `level` sure. It is absent if none does."""

    level: float
    reach: float | None = None


class Agreement(Result):
    has_threshold: bool
    priors: list[PriorAgreement]
    sceptic: Sceptic | None = None  # absent if the threshold allows harm


def agreement_of(
    evidence: Evidence,
    posteriors: Mapping[str, Posterior],
    robustness: Mapping[str, Robustness],
    threshold: float | None,
) -> Agreement:
    return Agreement(
        has_threshold=threshold is not None,
        priors=[_of_prior(name, robustness[name], posteriors[name], threshold or 0.0) for name in robustness],
        sceptic=_sceptic(evidence, threshold or 0.0),
    )


def _of_prior(name: str, robustness: Robustness, posterior: Posterior, threshold: float) -> PriorAgreement:
    outcome = robustness.evidence.outcome
    prior = robustness.prior

    def chance_of(belief: Posterior) -> float:
        return chance_beyond(belief, threshold, outcome.better)

    without: dict[int, float] = {}
    respondents = []
    if robustness.refits.are_few:
        without = {number: chance_of(rest) for number, rest in robustness.leave_one_out.items()}
        respondents = [
            Respondent(
                number=number, posterior=Summary.of(alone), chance=chance_of(alone), chance_without=without.get(number)
            )
            for number, alone in robustness.respondents.items()
        ]
    return PriorAgreement(
        prior=name,
        conflict_p=robustness.conflict_p,
        conflict=robustness.conflict,
        participants=robustness.participants,
        log_score=robustness.log_score,
        robust_chance=chance_of(robustness.robust),
        family_chances={family: chance_of(refitted) for family, refitted in robustness.families.items()},
        chances_leaving_one_out=list(without.values()),
        respondents=respondents,
        own_thresholds=_own_thresholds(prior, posterior, outcome),
    )


def _own_thresholds(prior: Prior, posterior: Posterior, outcome: Outcome) -> OwnThresholds | None:
    thresholds = prior.thresholds_for(outcome) if isinstance(prior, ElicitedPrior) else []
    if not thresholds:
        return None
    median = float(np.median(thresholds))
    return OwnThresholds(
        answers=len(thresholds),
        median=median,
        chance_at_median=chance_beyond(posterior, median, outcome.better),
        mean_chance=float(np.mean([chance_beyond(posterior, threshold, outcome.better) for threshold in thresholds])),
    )


def _sceptic(evidence: Evidence, threshold: float) -> Sceptic | None:
    margin = sign_of(evidence.outcome.better) * threshold
    if margin < 0:
        return None
    level = 0.5 if margin > 0 else 0.95
    prior = sceptical_prior(evidence, threshold, level=level)
    return Sceptic(level=level, reach=prior.interval()[1] if prior else None)
