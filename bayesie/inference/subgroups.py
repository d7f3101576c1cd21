"""Subgroup and site effects, partially pooled around the overall effect."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from bayesie.designs.shared.subgroups import SubgroupEstimates, holm, subgroup_estimates
from bayesie.designs.shared.trial import TrialEvidence
from bayesie.effect.arrays import Floats
from bayesie.effect.checks import Check
from bayesie.effect.distribution import Distribution, Printed
from bayesie.effect.evidence import Evidence
from bayesie.effect.messages import say, term
from bayesie.effect.priors import Flat, Prior
from bayesie.effect.summary import chance_beyond
from bayesie.effect.wording import quoted
from bayesie.errors import InputError, one_of
from bayesie.inference.datasets import Quantities
from bayesie.inference.posterior import Draws, Posterior
from bayesie.inference.stan.one_fit import run_under
from bayesie.inference.stan.sampler import Run, prior_data, sample
from bayesie.inference.update import prior_for, update

BETWEEN_SCALE = 0.2  # of the outcome's typical SD within a subgroup's arm
NO_DATA = 1e6  # a variance, in those SDs squared


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class PooledPosterior(Posterior):
    estimates: SubgroupEstimates


@dataclass(frozen=True, kw_only=True, repr=False)
class Subgroups(Printed):
    """`effects` are partially pooled. `own` has, for subgroups with a prior of their own, that prior updated with
    that subgroup's data alone. `pooling` is how far each estimate was drawn to the rest, from 0 to 1.
    """

    by: str
    overall: Posterior
    effects: Mapping[str, Posterior]
    own: Mapping[str, Posterior]
    new_site: Distribution
    between_sd: Distribution
    pooling: Mapping[str, float]
    estimates: SubgroupEstimates

    @property
    def unpooled(self) -> Mapping[str, Evidence]:
        return self.estimates.unpooled

    def difference(self, a: object, b: object) -> Distribution:
        """The effect in subgroup `a` less that in `b`."""
        names = list(self.estimates.names)
        first, second = (names.index(one_of("A subgroup", name, self.effects)) for name in (a, b))
        effects = self.overall.quantities.of("subgroup_effect")
        return Draws(effects[..., first] - effects[..., second])

    def table(self, threshold: float | str = 0.0, better: str | None = None) -> pd.DataFrame:
        """A row for each subgroup. `p_holm` tests its unpooled estimate, corrected for testing them all."""
        outcome = self.overall.evidence.outcome
        needed = outcome.amount(threshold)
        corrected = dict(zip(self.unpooled, holm(np.array([e.p_value for e in self.unpooled.values()])), strict=True))
        rows = {
            name: {
                "n": size,
                "effect": effect.mean(),
                **dict(zip(("lower", "upper"), effect.interval(), strict=True)),
                "prob_cost_effective": chance_beyond(effect, needed, better or outcome.better),
                "pooling": self.pooling[name],
                "unpooled": self.unpooled[name].estimate if name in corrected else np.nan,
                "unpooled_se": self.unpooled[name].se if name in corrected else np.nan,
                "p_holm": corrected.get(name, np.nan),
            }
            for size, (name, effect) in zip(self.estimates.sizes, self.effects.items(), strict=True)
        }
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis(self.by)

    def __repr__(self) -> str:
        return f"{self.overall!r}\n{self.table().round(3).to_string()}"


def stan_data(estimates: SubgroupEstimates, unit: float, prior_only: bool) -> tuple[dict[str, Any], Floats]:
    """The program's data, and the rotation that makes the estimates independent."""
    size = len(estimates.names)
    unknown = NO_DATA * (~estimates.estimable | prior_only)
    seen = estimates.shares * estimates.estimable
    data: dict[str, Any] = {
        "G": size,
        "between_scale": BETWEEN_SCALE,
        "overall": estimates.overall / unit,
        "overall_se": NO_DATA if prior_only else estimates.overall_se / unit,
        "unseen": np.linalg.norm(estimates.shares - seen / seen.sum()),
    }
    if estimates.covariance is None:
        rotation = np.eye(size)
        known = unknown
        data |= {
            "V": 2 * size,
            "loading": estimates.loading.ravel(),
            "df": estimates.df.ravel(),
            "squares": estimates.squares.ravel() / unit**2,
        }
    else:
        known, rotation = np.linalg.eigh(estimates.covariance / unit**2 + np.diag(unknown))
        data |= {"V": 0, "loading": [], "df": [], "squares": []}
    rotated = {"estimate": estimates.estimates / unit, "one": np.ones(size), "share": estimates.shares}
    return data | {name: values @ rotation for name, values in rotated.items()} | {
        "known_variance": np.maximum(known, 1e-14)
    }, rotation


def subgroups(
    evidence: Evidence,
    prior: Prior | None = None,
    *,
    by: str,
    priors: Mapping[Any, Prior] | None = None,
    prior_only: bool = False,
    seed: int = 1,
) -> Subgroups:
    """Partially pool a trial's effect across the groups of the column `by`, in Stan.

    `prior` is about the overall effect, which is the size-weighted average of the subgroups'. `priors` gives some
    subgroups priors of their own. Variances differ by subgroup and arm. The SD between subgroups has a half-t(3)
    prior, with a scale of a fifth of the outcome's SD.

    Parameters:
        prior: About the overall effect. By default, flat.
        by: The column of subgroups.
        priors: A dict by subgroup.
    """
    converted = prior_for(evidence, prior or Flat())
    if not isinstance(evidence, TrialEvidence) or (prior_only and isinstance(converted, Flat)):
        raise InputError("Subgroups need evidence from bi.itt and, with prior_only, a proper prior.")
    estimates = subgroup_estimates(evidence, by)
    unit = float(np.sqrt(np.median(estimates.squares / estimates.df)))
    data, rotation = stan_data(estimates, unit, prior_only)

    def fit(given: Prior) -> Run:
        watch = ["effect", "between_sd", "new_site"]
        return sample("subgroups", data | prior_data(given, 0, unit), watch=watch, seed=seed).in_units(0, unit)

    run = fit(converted) if prior_only else run_under(converted, fit, evidence, ("subgroups", by, seed))
    draws = {"effect": run.draws["effect"]} | {name: unit * run.draws[name] for name in ("between_sd", "new_site")}
    effects = unit * run.draws["subgroup_effect"] @ rotation.T
    variances = run.draws["variance"] @ (rotation**2).T
    pooling = (variances / (variances + run.draws["between_sd"][..., None] ** 2)).mean(axis=(0, 1))
    lacking = [name for name, estimable in zip(estimates.names, estimates.estimable, strict=True) if not estimable]
    checks = []
    if lacking:
        message = say(
            "{names} cannot compare treated with control rows, so the effect there is borrowed wholly from the other "
            "subgroups.",
            names=quoted(lacking),
        )
        checks.append(Check(name=term("one arm"), status="note", message=message))
    variables: dict[str, Any] = {**draws, "subgroup_effect": ("subgroup", effects)}
    overall = PooledPosterior(
        evidence=evidence,
        prior=converted,
        distribution=Draws(draws["effect"]),
        engine="stan",
        model="subgroups",
        estimates=estimates,
        diagnostics=run.diagnostics,
        quantities=Quantities(variables, {"subgroup": estimates.names}, run.stats),
        checks=tuple(checks),
    )
    each = {
        name: replace(
            overall,
            evidence=estimates.unpooled.get(name, evidence),
            distribution=Draws(effects[..., g]),
            quantities=Quantities({"effect": effects[..., g]}, {}, run.stats),
            checks=(),
        )
        for g, name in enumerate(estimates.names)
    }
    named = {
        one_of("A subgroup with its own prior", name, estimates.unpooled): its for name, its in (priors or {}).items()
    }
    return Subgroups(
        by=by,
        overall=overall,
        effects=each,
        own={name: update(estimates.unpooled[name], its) for name, its in named.items()},
        new_site=Draws(draws["new_site"]),
        between_sd=Draws(draws["between_sd"]),
        pooling=dict(zip(estimates.names, pooling.tolist(), strict=True)),
        estimates=estimates,
    )
