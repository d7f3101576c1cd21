"""Signs that a threshold, a direction or a prior is not what its author meant."""

from collections.abc import Mapping, Sequence

from bayesie.effect.checks import Check
from bayesie.effect.evidence import Evidence
from bayesie.effect.messages import say, term
from bayesie.effect.priors import Prior
from bayesie.effect.units import sign_of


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
