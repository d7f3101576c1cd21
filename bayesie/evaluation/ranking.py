"""Which of a trial's arms does most for each outcome."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from bayesie.decision.joint import rank_arms
from bayesie.effect.evidence import Supplement
from bayesie.effect.messages import Words, say
from bayesie.effect.stored import Result, Stored
from bayesie.effect.summary import Summary
from bayesie.effect.target import Target
from bayesie.errors import InputError
from bayesie.evaluation.analysis import Fitted
from bayesie.evaluation.money import by_prior


class RankedArm(Stored):
    label: str
    effect: Summary
    prob_best: dict[str, float]  # by prior


class ArmRanking(Result):
    """Without `arms`, `refusal` says why they cannot be ranked."""

    arms: list[RankedArm] = []
    refusal: Words | None = None


def rankings(fitted: Sequence[Fitted], seed: int) -> list[Supplement]:
    by_effect: dict[Target, list[Fitted]] = defaultdict(list)
    for arm in fitted:
        target = arm.evidence.target
        if target.design == "itt" and target.arm and target.part is None:
            by_effect[replace(target, arm=None)].append(arm)
    return [
        Supplement(outcome=arms[0].evidence.outcome, result=_ranking(arms, seed))
        for arms in by_effect.values()
        if len(arms) > 1
    ]


def _ranking(arms: Sequence[Fitted], seed: int) -> ArmRanking:
    estimates = [arm.evidence for arm in arms]
    names = [str(evidence.target.arm) for evidence in estimates]
    compared = {(evidence.arm.column, evidence.arm.control) for evidence in estimates if evidence.arm}
    if len(compared) > len(dict(compared)):
        return ArmRanking(refusal=say("They are compared with different controls."))
    try:
        chances = {
            prior: rank_arms(dict(zip(names, posteriors, strict=True)), seed=seed).prob_best
            for prior, posteriors in by_prior(arms).items()
        }
    except InputError:  # the arms' own results stand without it
        reason = say("They differ in their rows or units, or the priors conflict too sharply with the data.")
        return ArmRanking(refusal=reason)
    return ArmRanking(
        arms=[
            RankedArm(
                label=evidence.arm.label if evidence.arm else name,
                effect=evidence.summary(),
                prob_best={prior: by_arm[name] for prior, by_arm in chances.items()},
            )
            for name, evidence in zip(names, estimates, strict=True)
        ]
    )
