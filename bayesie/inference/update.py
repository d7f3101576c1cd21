"""Any evidence updates any prior."""

from bayesie.data.cells import key
from bayesie.effect.evidence import OUTCOME_MODELS, Evidence
from bayesie.effect.priors import Flat, Prior
from bayesie.effect.units import Estimand
from bayesie.errors import InputError, listed, one_of
from bayesie.inference.exact import multiply
from bayesie.inference.posterior import Posterior
from bayesie.inference.stan.gaussian import sample_gaussian
from bayesie.inference.stan.model_fit import sample_natural
from bayesie.inference.stan.surrogate import sample_two_stages
from bayesie.regression.two_stage import TwoStage

ENGINES = ("exact", "stan")


def about_same_effect(evidence: Evidence, prior: Prior) -> bool:
    """Beans that name no estimand are about the programme's average effect, not compliers' or a quantile's."""
    if prior.estimand and evidence.estimand:
        return prior.estimand == evidence.estimand
    return not (prior.elicited and evidence.estimand in (Estimand.LATE, Estimand.QTE))


def suited_to(evidence: Evidence, prior: Prior) -> Prior:
    return prior.for_estimate(evidence.as_t.scale, evidence.outcome.better)


def prior_for(evidence: Evidence, prior: Prior) -> Prior:
    """The prior in the evidence's units, once it is clear that both are about the same effect."""
    if not isinstance(evidence, Evidence) or not isinstance(prior, Prior):
        raise InputError(
            f"Expected evidence and then one prior, but got {type(evidence).__name__} and "
            f"{type(prior).__name__}. Pick one prior with priors[outcome, group]."
        )
    converted = suited_to(evidence, prior).converted(evidence.outcome)
    if isinstance(converted, Flat):
        return converted
    if prior.round is not None and evidence.outcome.round and key(prior.round) != key(evidence.outcome.round):
        raise InputError(
            f"The prior is about the round '{prior.round}', but the evidence is about '{evidence.outcome.round}'. Take "
            "that round from the evidence's `rounds`."
        )
    arm = evidence.arm
    if arm and prior.arms and not {key(arm.name), key(arm.label), arm.value} & set(map(key, prior.arms)):
        raise InputError(
            f"The prior is about the arm {listed(prior.arms)}, but the evidence is about '{arm.name}'. Use the prior "
            "for that arm."
        )
    if evidence.estimand and not about_same_effect(evidence, prior):
        about = f"the {prior.estimand}" if prior.estimand else "the programme's average effect"
        raise InputError(
            f"The prior is about {about}, but the evidence is about the {evidence.estimand} "
            f"({evidence.estimand.words}). Use a prior elicited for that, and say so in the beans' `estimand` column."
        )
    if (
        prior.elicited
        and prior.units == "pp"
        and abs(prior.mean()) + 3 * prior.sd() < 1
        and converted.sd() < evidence.se / 15
    ):
        raise InputError(
            f"The prior for '{evidence.outcome}' lies within one percentage point of zero and is "
            f"{evidence.se / converted.sd():.0f} times as sure as the data. Its bins look like proportions (0.05 for 5 "
            "points): leave their units blank, or multiply them by 100."
        )
    return converted


def update(
    evidence: Evidence,
    prior: Prior,
    *,
    engine: str | None = None,
    model: str | None = None,
    prior_only: bool = False,
    seed: int = 1,
) -> Posterior:
    """Update a prior with evidence. The prior is converted to the outcome's units first.

    `engine` is "exact" or "stan"; by default, exact wherever the model allows. For a trial, `model` may also be
    "logistic", "count" or "two_part". `prior_only` samples with the likelihood switched off.

    Parameters:
        model: Overrides the evidence's own outcome model.
    """
    converted = prior_for(evidence, prior)
    model = one_of("model", model or evidence.model, OUTCOME_MODELS)
    needs_stan = model != "gaussian" or prior_only
    engine = one_of("engine", engine or ("stan" if needs_stan else "exact"), ENGINES)
    if engine == "exact":
        if needs_stan:
            what = "prior_only" if model == "gaussian" else f"The {model} model"
            raise InputError(
                f"{what} needs Stan: the exact engine cannot do it. Leave the engine unset, or choose stan."
            )
        return Posterior(evidence=evidence, prior=converted, distribution=multiply(evidence.likelihood, converted))
    if prior_only and isinstance(converted, Flat):
        raise InputError("A flat prior cannot be sampled without the likelihood. Give a proper prior.")
    if model != "gaussian":
        return sample_natural(evidence, converted, model, seed, prior_only)
    likelihood = evidence.likelihood
    if isinstance(likelihood, TwoStage) and likelihood.source and not prior_only:
        return sample_two_stages(evidence, likelihood.source.stages(), likelihood.bypass, converted, seed)
    return sample_gaussian(evidence, converted, seed, prior_only)


def has_stan_program(evidence: Evidence) -> bool:
    likelihood = evidence.likelihood
    return likelihood.regular or (isinstance(likelihood, TwoStage) and likelihood.source is not None)
