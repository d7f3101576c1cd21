"""Sampling the logistic, count and two-part models with the prior on the effect in natural units."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import optimize, special

from bayesie.effect.arrays import Floats
from bayesie.effect.distribution import Distribution
from bayesie.effect.evidence import Evidence
from bayesie.effect.exhibits import Check, Status
from bayesie.effect.likelihood import Likelihood, Student
from bayesie.effect.priors import Flat, Prior
from bayesie.effect.wording import number, span
from bayesie.errors import ConvergenceError, InputError
from bayesie.inference.exact import Density, multiply, tabulate
from bayesie.inference.posterior import Draws, Posterior
from bayesie.inference.stan.outcome_models import MODELS, OutcomeModel
from bayesie.inference.stan.sampler import Run, dataset, sample

SUREST, LOOSEST = 0.85, 1.25  # a model's 95% interval, over the design's
UNEVEN, MISFIT = 0.5, 3  # SDs between the model's effect and the design's
OVERRULED = "design over model"
REACH = 6.5  # of the scores, as in natural_units.stanfunctions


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
    run = sample(model.name, data, watch=watch, seed=seed)
    if np.mean(np.abs(run.draws["score"]) > REACH - 0.1) > 0.001:
        raise ConvergenceError(
            f"The {model.name} model puts the effect on '{evidence.outcome}' far from both the prior and the "
            "least-squares estimate, so there is no result. It probably misfits the data: use the Gaussian model."
        )
    return run


def sample_natural(evidence: Evidence, prior: Prior, name: str, seed: int, prior_only: bool) -> Posterior:
    if evidence.trial is None:
        raise InputError(
            f"The {name} model needs the rows of a trial. Use evidence from bi.itt, or the Gaussian model."
        )
    model = MODELS[name](evidence.trial.sample)
    run = run_model(model, evidence, prior, seed, prior_only=prior_only)
    draws, checks = run.draws, [*model.checks(), *_impossible(model, evidence, prior)]
    effect = draws["effect"]
    distribution: Density | Draws = Draws(effect)
    if not prior_only:
        robust = multiply(evidence.likelihood, prior)
        if overruled := _overruled(model, evidence, distribution, robust):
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
    return Posterior(
        evidence=evidence,
        prior=prior,
        distribution=distribution,
        engine="stan",
        model=name,
        diagnostics=run.diagnostics,
        samples=dataset(variables, arm=["control", "treated"], covariate=model.covariates),
        sample_stats=run.sample_stats,
        checks=tuple(checks),
        details={"model": model, "run": run, **_split(variables)},
    )


def _overruled(model: OutcomeModel, evidence: Evidence, sampled: Distribution, robust: Density) -> Check | None:
    """Whether the design's own likelihood must give the effect, as it holds whatever the distribution.

    A model that is much surer than the design is right only if its distribution is, in the tails too, and no
    sample can show that. It also assumes one effect in all strata, which the design does not.
    """
    width = float(np.ptp(sampled.interval()) / np.ptp(robust.interval()))
    gap = abs(sampled.mean() - robust.mean()) / (np.ptp(robust.interval()) / 4)
    if gap > MISFIT:
        return None
    if width < SUREST:
        reason = "is surer than the design allows"
    elif width > LOOSEST and model.has_ample_counts():
        reason = "cannot follow counts that vary so little"
    elif gap > UNEVEN and evidence.trial.sample.comparable is not None:
        reason = "does not count the strata by their size"
    else:
        return None
    message = (
        f"The {model.name.replace('_', '-')} model {reason}: it gives {span(sampled.interval(), sampled.sd())}. So the "
        "effect comes from least squares with robust errors, and the model describes the rest."
    )
    return Check(name=OVERRULED, status="note", message=message, values={"width": width})


def _against_least_squares(name: str, evidence: Evidence, robust: Density, effect: Floats) -> list[Check]:
    """Least squares needs no assumption about the distribution. A model that strays far from it is misfitting."""
    sd = min(robust.sd(), float(np.ptp(robust.interval())) / 3)  # a t on few clusters may have none
    gap = abs(effect.mean() - robust.mean()) / sd
    told = (
        f"The {name} model puts the effect on '{evidence.outcome}' at {number(effect.mean(), sd)}, "
        f"which is {gap:.1f} SDs from the Gaussian model's {number(robust.mean(), sd)}."
    )
    if gap > MISFIT:
        raise InputError(
            f"{told} Its distribution does not suit these data, so there is no result. Use the Gaussian model."
        )
    return [Check(name="agreement", status="warning", message=f"{told} The result leans on its distribution.")] * int(
        gap > 2
    )


def _split(variables: Mapping[str, Any]) -> dict[str, str]:
    if "from_whether" not in variables:
        return {}

    def told(name: str, scale: float = 1) -> str:
        draws = scale * variables[name]
        return f"{number(draws.mean(), draws.std())} ({span(np.quantile(draws, [0.025, 0.975]), draws.std())})"

    text = (
        f"Of the effect, {told('from_whether')} comes from whether there is any, a change of "
        f"{told('effect_on_any', 100)} "
        f"percentage points, and {told('from_how_much')} from how much."
    )
    return {"split": text}


def _impossible(model: OutcomeModel, evidence: Evidence, prior: Prior) -> list[Check]:
    """How much of the prior would need a treated mean below zero, or a share above one."""
    if isinstance(prior, Flat):
        return []
    mean = evidence.outcome.control_mean or 0.0
    mass = prior.cdf(-mean) + (prior.prob_above(1 - mean) if math.isfinite(model.bounds[1]) else 0)
    cut = prior.cdf(model.bounds[0]) + prior.prob_above(model.bounds[1])
    message = (
        f"The prior{f' of {prior.group!r}' if prior.group else ''} puts {mass:.1%} on effects that the control mean of "
        f"{number(mean)} makes impossible." + f" The {cut:.1%} beyond ±1 was cut off." * (cut >= 0.0005)
    )
    status: Status = "warning" if mass > 0.1 else "note"
    return [Check(name="impossible effects", status=status, message=message, values={"mass": mass})] * (mass >= 0.0005)


@dataclass(frozen=True)
class FittedLikelihood(Likelihood):
    """A sinh-arcsinh curve (Jones and Pewsey 2009) through a flat-prior posterior's quantiles.

    It lets the robustness checks try many priors on a Stan model without sampling again.
    """

    centre: float
    scale: float
    skew: float
    lightness: float

    @classmethod
    def of(cls, flat: Posterior) -> "FittedLikelihood":
        z = np.linspace(-2.5, 2.5, 41)
        target = (flat.quantile(special.ndtr(z)) - flat.mean()) / flat.sd()
        found = optimize.least_squares(
            lambda v: v[0] + v[1] * np.sinh((np.arcsinh(z) + v[2]) / v[3]) - target,
            [0, 0.9, 0, 0.9],
            bounds=([-3, 0.01, -2, 0.3], [3, 3, 2, 1]),
        ).x
        return cls(flat.mean() + flat.sd() * found[0], flat.sd() * found[1], found[2], found[3])

    def __call__(self, effect: Floats) -> Floats:
        x = (effect - self.centre) / self.scale
        z = np.sinh(self.lightness * np.arcsinh(x) - self.skew)
        return np.asarray((np.log1p(z**2) - np.log1p(x**2) - z**2) / 2)

    @property
    def regular(self) -> bool:
        return False
