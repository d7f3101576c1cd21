"""Signs that a threshold, a direction or a prior is not what its author meant."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from bayesie.effect.checks import Check
from bayesie.effect.evidence import Evidence
from bayesie.effect.messages import laid_out, say, term, together
from bayesie.effect.priors import Prior
from bayesie.effect.target import Target
from bayesie.effect.units import POOLED, sign_of


def doubts_about_arms(evidence: Evidence, priors: Mapping[str, Prior]) -> list[Check]:
    if evidence.arm is None or not priors or any(prior.arms for prior in priors.values()):
        return []
    message = say(
        "Every arm gets the same priors. Say which arms they are about, with `arms`: in a study file, under "
        "[elicitation]."
    )
    return [Check(name=term("priors"), status="warning", message=message)]


def doubts_about_direction(evidence: Evidence, priors: Sequence[Prior], threshold: float | None) -> list[Check]:
    """`priors` are in the outcome's own units."""
    outcome = evidence.outcome
    doubts = []
    if threshold and sign_of(outcome.better) * threshold < 0:
        doubts.append(Check(name=term("threshold"), status="warning", message=_allows_harm(outcome.better)))
    elif priors and outcome.good_side is None and all(prior.cdf(0.0) > 2 / 3 for prior in priors):
        message = say(
            "Every prior expects a fall, yet a rise is counted as the benefit. Say which is good, with `better`."
        )
        doubts.append(Check(name=term("direction"), status="warning", message=message))
    if threshold and outcome.share and abs(threshold) < evidence.se / 25:
        message = say(
            'It is only {points:g} percentage points. For five points, write "5 pp" or 0.05.',
            points=100 * abs(threshold),
        )
        doubts.append(Check(name=term("threshold"), status="warning", message=message))
    return doubts


def _allows_harm(better: str) -> str:
    if better == "higher":
        return say(
            "Higher is better, yet the threshold is below zero, so a harmful effect can clear it. If an improvement of "
            "that size is meant, change its sign. If lower is better, say so with `better`."
        )
    return say(
        "Lower is better, yet the threshold is above zero, so a harmful effect can clear it. If an improvement of "
        "that size is meant, change its sign. If higher is better, say so with `better`."
    )


def doubts_about_rounds(
    evidence: Evidence, priors: Mapping[str, Prior], by_target: Mapping[Target, Mapping[str, Prior]]
) -> list[Check]:
    """An average over rounds is what a decision counts, and priors about single rounds do not reach it."""
    if evidence.outcome.round != POOLED or evidence.part:
        return []
    of_rounds = [by_target.get(replace(evidence.target, round=name), {}) for name in evidence.rounds]
    absent = dict.fromkeys(name for of_round in of_rounds for name in of_round if name not in priors)
    if not absent:
        return []
    message = say(
        "The priors of {groups} are about single rounds, so they do not inform the average, or a decision that counts "
        "it. For that, state a prior about “{outcome}[pooled]”.",
        groups=together((laid_out("'{group}'", group=name) for name in absent), ", "),
        outcome=evidence.outcome.name,
    )
    return [Check(name=term("priors"), status="note", message=message)]
