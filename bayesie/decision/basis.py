"""The posterior that money is counted from, which need not be the one that was estimated."""

from bayesie.effect.components import logs_as_shares
from bayesie.effect.evidence import Evidence
from bayesie.effect.messages import term
from bayesie.effect.priors import Curve, Flat, Prior
from bayesie.effect.units import MAX_LOG_EFFECT, Outcome
from bayesie.inference.exact import multiply
from bayesie.inference.posterior import Posterior

SAME_PERCENTAGE = term(
    "The effect is in logs. Its money value assumes that it changes everyone's outcome by the same percentage; if "
    "those with least gain most, the programme is worth less."
)


def for_money(posterior: Posterior) -> Posterior:
    """The same beliefs, updated by the effect on the mean. A prior on logs is read as one on the ratio of means."""
    evidence = posterior.evidence.for_money
    if evidence is None:
        return posterior
    prior = posterior.prior
    if posterior.evidence.outcome.units == "log" and evidence.outcome.units != "log":
        prior = _in_levels(prior, evidence.outcome, posterior.evidence.outcome)
    return updated(evidence, prior)


def uncapped(posterior: Posterior) -> Posterior:
    """The same beliefs, updated by the data before they were winsorised."""
    evidence = posterior.evidence.uncapped
    return posterior if evidence is None else updated(evidence, posterior.prior)


def updated(evidence: Evidence, prior: Prior) -> Posterior:
    """For a prior that is already in the outcome's units."""
    return Posterior(evidence=evidence, prior=prior, distribution=multiply(evidence.likelihood, prior))


def _in_levels(prior: Prior, levels: Outcome, logs: Outcome) -> Prior:
    if isinstance(prior, Flat):
        return prior
    mean = logs.reference_mean or abs(levels.control_mean or logs.control_level or 1.0)
    return Curve(logs_as_shares(prior.parts, MAX_LOG_EFFECT).scaled(mean), group=prior.group)
