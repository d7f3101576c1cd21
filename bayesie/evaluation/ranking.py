"""Which of a trial's arms does most for each outcome, and by how much."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from bayesie.decision.joint import joint_draws
from bayesie.designs.trials.contrasts import DIFFERENCE, rival_arms, share_a_control
from bayesie.effect.arrays import Floats
from bayesie.effect.evidence import Evidence, Supplement
from bayesie.effect.messages import Words, say
from bayesie.effect.stored import Result, Stored
from bayesie.effect.summary import Summary
from bayesie.effect.target import Target
from bayesie.effect.units import sign_of
from bayesie.errors import InputError
from bayesie.evaluation.analysis import Fitted
from bayesie.evaluation.entries import Update
from bayesie.evaluation.money import by_prior
from bayesie.inference.posterior import Draws


class RankedArm(Stored):
    label: str
    effect: Summary
    prob_best: dict[str, float]  # by prior


class ArmRanking(Result):
    """Without `arms`, `refusal` says why they cannot be ranked."""

    arms: list[RankedArm] = []
    uneven_losses: bool = False
    refusal: Words | None = None


class ArmDraws:
    """Joint draws of rival arms' effects under each prior. The arms' priors are taken to be independent."""

    def __init__(self, fitted: Sequence[Fitted], seed: int) -> None:
        by_evidence = {item.evidence: item for item in fitted}
        self.uneven = {item.evidence for item in fitted if item.bounds and item.bounds.uneven}
        self.rivals = rival_arms(by_evidence)
        self.draws: dict[Target, dict[str, Floats]] = defaultdict(dict)
        for arms in self.rivals:
            if not share_a_control(arms) or len({evidence.units for evidence in arms}) > 1:
                continue
            with suppress(InputError):  # the arms' own results stand without it
                posteriors = by_prior([by_evidence[evidence] for evidence in arms])
                for name, joint in {name: joint_draws(each, seed) for name, each in posteriors.items()}.items():
                    for evidence, column in zip(arms, joint.T, strict=True):
                        self.draws[evidence.target][name] = column

    def rankings(self) -> list[Supplement]:
        return [Supplement(outcome=arms[0].outcome, result=self._ranking(arms)) for arms in self.rivals]

    def _ranking(self, arms: Sequence[Evidence]) -> ArmRanking:
        if not share_a_control(arms):
            return ArmRanking(refusal=say("They are compared with different controls."))
        draws = [self.draws[evidence.target] for evidence in arms]
        if not draws[0]:
            reason = say("They differ in their rows or units, or the priors conflict too sharply with the data.")
            return ArmRanking(refusal=reason)
        sign = sign_of(arms[0].outcome.better)
        best = {name: np.argmax([sign * of_arm[name] for of_arm in draws], axis=0) for name in draws[0]}
        return ArmRanking(
            uneven_losses=not self.uneven.isdisjoint(arms),
            arms=[
                RankedArm(
                    label=evidence.arm.label if evidence.arm else "",
                    effect=evidence.summary(),
                    prob_best={name: float(np.mean(winners == place)) for name, winners in best.items()},
                )
                for place, evidence in enumerate(arms)
            ],
        )

    def updates_of_difference(self, difference: Fitted) -> list[Update]:
        """Its posterior under each prior about the arms, unless it has a prior of its own by that name."""
        if difference.evidence.design != DIFFERENCE:
            return []
        later, earlier = (self.draws[arm.target] for _, arm in difference.evidence.summands)
        return [
            Update(prior=name, after=difference.summary(Draws(later[name] - earlier[name])), engine="exact")
            for name in later
            if name not in difference.posteriors
        ]
