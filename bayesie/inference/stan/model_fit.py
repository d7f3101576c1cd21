"""Sampling the logistic, count and two-part models with the prior on the effect in natural units."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import special

from bayesie.designs.shared.trial import TrialEvidence
from bayesie.effect.arrays import Floats
from bayesie.effect.checks import Check, Status
from bayesie.effect.distribution import Distribution
from bayesie.effect.evidence import Evidence, model_in_words
from bayesie.effect.likelihood import Student
from bayesie.effect.messages import say, term, together
from bayesie.effect.priors import Flat, Prior
from bayesie.effect.wording import number, span, with_interval
from bayesie.errors import ConvergenceError, InputError
from bayesie.inference.datasets import Quantities
from bayesie.inference.exact import Density, multiply, tabulate
from bayesie.inference.posterior import Draws, Posterior
from bayesie.inference.stan.one_fit import run_under
from bayesie.inference.stan.outcome_models import MODELS, OutcomeModel
from bayesie.inference.stan.sampler import BRISK, BRISK_IF_LARGE, Run, sample

SUREST, LOOSEST = 0.85, 1.25  # a model's 95% interval, over the design's
UNEVEN, MISFIT = 0.5, 3  # SDs between the model's effect and the design's
WORTH_SAYING = 0.0005  # of a prior
BRISK_ROWS = 500  # with fewer, the posterior is too far from normal for long steps
LARGE_ROWS = 5000
REACH = 6.5  # of the scores, as in natural_units.stanfunctions


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ModelPosterior(Posterior):
    """`overruled` says that the effect's distribution is the design's, and the model describes only the rest."""

    outcome_model: OutcomeModel
    run: Run
    overruled: bool

    def whether_and_how_much(self) -> Check | None:
        """How the two-part model divides the effect."""
        if "from_whether" not in self.quantities.variables:
            return None

        def in_words(name: str, scale: float = 1) -> str:
            draws = scale * self.quantities.of(name)
            return with_interval(draws.mean(), np.quantile(draws, [0.025, 0.975]), draws.std())

        message = say(
            "On the data alone, {whether} of the effect comes from whether there is any, a change of {points} "
            "percentage points, and {how_much} from how much.",
            whether=in_words("from_whether"),
            points=in_words("effect_on_any", 100),
            how_much=in_words("from_how_much"),
        )
        values = {name: float(self.quantities.of(name).mean()) for name in ("from_whether", "from_how_much")}
        return Check(name=term("whether and how much"), status="note", message=message, values=values)


def run_model(
    model: OutcomeModel,
    evidence: Evidence,
    prior: Prior,
    seed: int,
    *,
    prior_only: bool = False,
    y: Floats | None = None,
) -> Run:
    """Fit the model to its own outcomes, or to others `y` for the same rows."""
    pilot = Student(evidence.estimate, 1.3 * evidence.as_t.scale, 7)
    guide = tabulate(prior) if prior_only else multiply(pilot, prior)
    low, high = guide.cdf(np.array(model.bounds))
    shares = np.clip(low + (high - low) * special.ndtr(np.linspace(-REACH, REACH, 2001)), 1e-14, 1 - 1e-14)
    data = model.data(model.y if y is None else y)
    if prior_only:
        data["information"] *= 0
    data |= {
        "prior_only": int(prior_only),
        "T": len(shares),
        "effects": np.clip(guide.quantile(shares), *model.bounds),
        "pilot": [pilot.df, pilot.centre, pilot.scale],
    }
    watch = ["effect", "level", *(name + part for part in model.parts for name in ("b", "group_sd"))]
    run = sample(model.name, data, watch=watch, seed=seed, brisk=None if prior_only else _brisk_settings(len(model.y)))
    if np.mean(np.abs(run.draws["score"]) > REACH - 0.1) > 0.001:
        raise ConvergenceError(
            f"The {model.name} model puts the effect on '{evidence.outcome}' far from both the prior and the "
            "least-squares estimate, so there is no result. It probably misfits the data: use the Gaussian model."
        )
    return run


def _brisk_settings(rows: int) -> dict[str, Any] | None:
    if rows < BRISK_ROWS:
        return None
    return BRISK_IF_LARGE if rows > LARGE_ROWS else BRISK


def sample_natural(evidence: Evidence, prior: Prior, name: str, seed: int, prior_only: bool) -> Posterior:
    if not isinstance(evidence, TrialEvidence):
        raise InputError(
            f"The {name} model needs the rows of a trial. Use evidence from bi.itt, or the Gaussian model."
        )
    model = MODELS[name](evidence.trial.sample)
    fit = partial(run_model, model, evidence, seed=seed, prior_only=prior_only)
    run = fit(prior) if prior_only else run_under(prior, fit, evidence, (name, seed))
    draws = run.draws
    overruled = None
    checks = [*model.checks(), *_impossible(model, evidence, prior)]
    effect = draws["effect"]
    distribution: Density | Draws = Draws(effect)
    if not prior_only:
        robust = multiply(evidence.likelihood, prior)
        if overruled := _overruled(model, distribution, robust):
            checks.append(overruled)
            ranks = np.argsort(np.argsort(effect, axis=None)).reshape(effect.shape)
            effect = robust.quantile((ranks + 0.5) / effect.size)
            distribution = robust
        else:
            checks += _against_least_squares(name, evidence, robust, effect)
    variables: dict[str, Any] = {"effect": effect, "intercept": ("arm", draws["intercept"])}
    for part in model.parts:
        variables[f"standardised_coefficient{part}"] = "covariate", draws[f"b{part}"]
        effects = model.groups.split(draws[f"group_effect{part}"])
        for k, level in enumerate(("stratum", "cluster")):
            if effects[k].shape[-1] > 1:
                variables[f"{level}_sd{part}"] = draws[f"group_sd{part}"][..., k]
                variables[f"{level}_effect{part}"] = level, effects[k]
    if "from_whether" in draws:
        variables |= {key: draws[key] for key in ("effect_on_any", "from_whether")}
        variables["from_how_much"] = effect - draws["from_whether"]
    return ModelPosterior(
        evidence=evidence,
        prior=prior,
        distribution=distribution,
        engine="stan",
        model=name,
        diagnostics=run.diagnostics,
        quantities=Quantities(variables, {"arm": ["control", "treated"], "covariate": model.covariates}, run.stats),
        checks=tuple(checks),
        outcome_model=model,
        run=run,
        overruled=overruled is not None,
    )


def _overruled(model: OutcomeModel, sampled: Distribution, robust: Density) -> Check | None:
    """Whether the design's own likelihood must give the effect, as it holds whatever the distribution.

    A model that is much surer than the design is right only if its distribution is, in the tails too, and no
    sample can show that. It also assumes one effect in all strata, which the design does not.
    """
    width = float(np.ptp(sampled.interval()) / np.ptp(robust.interval()))
    gap = abs(sampled.mean() - robust.mean()) / (np.ptp(robust.interval()) / 4)
    if gap > MISFIT:
        return None
    if width < SUREST:
        reason = say("is surer than the design allows")
    elif width > LOOSEST and model.has_ample_counts():
        reason = say("cannot follow counts that vary so little")
    elif gap > UNEVEN and model.sample.comparable is not None:
        reason = say("does not count the strata by their size")
    else:
        return None
    message = say(
        "The {model} model {reason}: it gives {interval}. So the effect comes from least squares with robust errors, "
        "and the model describes the rest.",
        model=model_in_words(model.name),
        reason=reason,
        interval=span(sampled.interval(), sampled.sd()),
    )
    return Check(name=term("design over model"), status="note", message=message, values={"width": width})


def _against_least_squares(name: str, evidence: Evidence, robust: Density, effect: Floats) -> list[Check]:
    """Least squares needs no assumption about the distribution. A model that strays far from it is misfitting."""
    sd = min(robust.sd(), float(np.ptp(robust.interval())) / 3)  # a t on few clusters may have none
    gap = abs(effect.mean() - robust.mean()) / sd
    comparison = say(
        "The {model} model puts the effect on '{outcome}' at {effect}, which is {gap:.1f} SDs from the Gaussian "
        "model's {gaussian}.",
        model=model_in_words(name),
        outcome=evidence.outcome,
        effect=number(effect.mean(), sd),
        gap=gap,
        gaussian=number(robust.mean(), sd),
    )
    if gap > MISFIT:
        raise InputError(
            f"{comparison} Its distribution does not suit these data, so there is no result. Use the Gaussian model."
        )
    if gap <= 2:
        return []
    message = together([comparison, say("The result leans on its distribution.")])
    return [Check(name=term("agreement"), status="warning", message=message, values={"gap": gap})]


def _impossible(model: OutcomeModel, evidence: Evidence, prior: Prior) -> list[Check]:
    """How much of the prior would need a treated mean below zero, or a share above one."""
    if isinstance(prior, Flat):
        return []
    mean = evidence.outcome.control_mean or 0.0
    mass = prior.cdf(-mean) + (prior.prob_above(1 - mean) if math.isfinite(model.bounds[1]) else 0)
    cut = prior.cdf(model.bounds[0]) + prior.prob_above(model.bounds[1])
    if mass < WORTH_SAYING:
        return []
    sentences = [
        say(
            "{prior} puts {mass:.1%} on effects that the control mean of {mean} makes impossible.",
            prior=say("The prior of '{group}'", group=prior.group) if prior.group else say("The prior"),
            mass=mass,
            mean=number(mean),
        )
    ]
    if cut >= WORTH_SAYING:
        sentences.append(say("The {mass:.1%} beyond ±1 was cut off.", mass=cut))
    status: Status = "warning" if mass > 0.1 else "note"
    return [Check(name=term("impossible effects"), status=status, message=together(sentences), values={"mass": mass})]
