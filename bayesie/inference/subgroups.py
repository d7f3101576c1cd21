"""Subgroup and site effects, partially pooled around the overall effect."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from bayesie.designs.shared.subgroups import SubgroupEstimates, holm, subgroup_estimates
from bayesie.effect.arrays import Floats
from bayesie.effect.distribution import Distribution, Printed
from bayesie.effect.evidence import Evidence
from bayesie.effect.exhibits import Check, Exhibit, Interval, Intervals, Mark, Table, Text
from bayesie.effect.priors import Flat, Prior
from bayesie.effect.units import sign_of
from bayesie.effect.wording import bare_p, chance, number, span
from bayesie.errors import InputError, listed, one_of
from bayesie.inference.posterior import Draws, Posterior
from bayesie.inference.stan.sampler import dataset, prior_data, sample
from bayesie.inference.update import prior_for, update

BETWEEN_SCALE = 0.2  # of the outcome's typical SD within a subgroup's arm
NO_DATA = 1e6  # a variance, in those SDs squared
MAX_PAIRS = 6  # subgroups whose differences are all listed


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
        first, second = (
            self.overall.samples.subgroup_effect.sel(subgroup=one_of("A subgroup", x, self.effects)) for x in (a, b)
        )
        return Draws((first - second).values)

    def table(self, threshold: float | str = 0.0, better: str = "higher") -> pd.DataFrame:
        """A row for each subgroup. `p_holm` tests its unpooled estimate, corrected for testing them all."""
        bar, sign = self.overall.evidence.outcome.amount(threshold), sign_of(better)
        corrected = dict(zip(self.unpooled, holm(np.array([e.p_value for e in self.unpooled.values()])), strict=True))
        rows = {
            name: {
                "n": size,
                "effect": one.mean(),
                **dict(zip(("lower", "upper"), one.interval(), strict=True)),
                "prob_cost_effective": one.prob_above(bar) if sign > 0 else one.cdf(bar),
                "pooling": self.pooling[name],
                "unpooled": self.unpooled[name].estimate if name in corrected else np.nan,
                "unpooled_se": self.unpooled[name].se if name in corrected else np.nan,
                "p_holm": corrected.get(name, np.nan),
            }
            for size, (name, one) in zip(self.estimates.sizes, self.effects.items(), strict=True)
        }
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis(self.by)

    def exhibits(self, threshold: float | None = None, better: str = "higher") -> list[Exhibit]:
        outcome = self.overall.evidence.outcome
        scale, table = outcome.reader_scale, self.table(threshold or 0.0, better)

        def told(one: Distribution) -> str:
            return (
                f"{number(scale * one.mean(), scale * one.sd())} "
                f"({span(scale * np.array(one.interval()), scale * one.sd())})"
            )

        def row(label: str, one: Distribution, colour: int) -> Interval:
            lower, upper = scale * np.array(one.interval())
            return Interval(label=label, estimate=scale * one.mean(), lower=lower, upper=upper, colour=colour)

        ranked = list(table.effect.sort_values(ascending=False).index)
        drawn, rows = (
            ranked if len(ranked) <= 20 else ranked[:10] + ranked[-10:],
            [row("Overall", self.overall, 1), row("A new site or group", self.new_site, 1)],
        )
        for name in drawn:
            rows += [
                row(name, self.effects[name], 0),
                *([self.unpooled[name].row("", -1, True)] if name in self.unpooled else []),
            ]
        cells = [
            [
                name,
                f"{found.n:,.0f}",
                self.unpooled[name].in_words() if name in self.unpooled else "–",
                bare_p(found.p_holm),
                told(self.effects[name]),
                f"{found.pooling:.0%}",
                chance(found.prob_cost_effective),
            ]
            for name, found in table.iterrows()
        ]
        pairs = list(combinations(ranked, 2)) if len(ranked) <= MAX_PAIRS else [(ranked[0], ranked[-1])]
        gaps = [[f"{a} less {b}", told(gap := self.difference(a, b)), chance(gap.prob_above(0.0))] for a, b in pairs]
        summary = (
            f"The size-weighted effect is {told(self.overall)}. True effects differ with an SD of "
            f"{told(self.between_sd)}, so in a new site or group expect {told(self.new_site)}."
        )
        return [
            Text(text=summary),
            *(Text(text=check.message, alert=True) for check in self.overall.checks),
            Intervals(
                title=f"Effects by {self.by}",
                caption="Solid lines are partially pooled; dashed ones use each subgroup alone."
                + " The ten highest and ten lowest are drawn." * (len(ranked) > 20),
                x_label=outcome.axis_label,
                rows=rows,
                marks=[Mark(at=0), *([] if threshold is None else [Mark(at=scale * threshold, label="Threshold")])],
            ),
            Table(
                title=f"{outcome.axis_label}, by {self.by}",
                columns=["", "Rows", "Unpooled", "p (Holm)", "Partially pooled", "Pooled by", "Chance"],
                rows=cells,
                caption="The chance is that of "
                f"{'a benefit' if threshold is None else 'clearing the threshold'}. {self.overall.diagnostics}.",
            ),
            Table(title="Differences", columns=["", "Difference (95% interval)", "Chance it is positive"], rows=gaps),
        ]

    def __repr__(self) -> str:
        return f"{self.overall!r}\n{self.table().round(3).to_string()}"


def stan_data(found: SubgroupEstimates, unit: float, prior_only: bool) -> tuple[dict[str, Any], Floats]:
    """The program's data, and the rotation that makes the estimates independent."""
    size, unknown = len(found.names), NO_DATA * (~found.estimable | prior_only)
    seen = found.shares * found.estimable
    data: dict[str, Any] = {
        "G": size,
        "between_scale": BETWEEN_SCALE,
        "overall": found.overall / unit,
        "overall_se": NO_DATA if prior_only else found.overall_se / unit,
        "unseen": np.linalg.norm(found.shares - seen / seen.sum()),
    }
    if found.covariance is None:
        rotation, known = np.eye(size), unknown
        data |= {
            "V": 2 * size,
            "loading": found.loading.ravel(),
            "df": found.df.ravel(),
            "squares": found.squares.ravel() / unit**2,
        }
    else:
        known, rotation = np.linalg.eigh(found.covariance / unit**2 + np.diag(unknown))
        data |= {"V": 0, "loading": [], "df": [], "squares": []}
    rotated = {"estimate": found.estimates / unit, "one": np.ones(size), "share": found.shares}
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
    """
    own = prior_for(evidence, prior or Flat())
    if evidence.trial is None or (prior_only and isinstance(own, Flat)):
        raise InputError("Subgroups need evidence from bi.itt and, with prior_only, a proper prior.")
    found = subgroup_estimates(evidence, by)
    unit = float(np.sqrt(np.median(found.squares / found.df)))
    data, rotation = stan_data(found, unit, prior_only)
    run = sample("subgroups", data | prior_data(own, 0, unit), watch=["effect", "between_sd", "new_site"], seed=seed)
    draws = {name: unit * run.draws[name] for name in ("effect", "between_sd", "new_site")}
    effects = unit * run.draws["subgroup_effect"] @ rotation.T
    variances = run.draws["variance"] @ (rotation**2).T
    pooling = (variances / (variances + run.draws["between_sd"][..., None] ** 2)).mean(axis=(0, 1))
    lacking = [name for name, estimable in zip(found.names, found.estimable, strict=True) if not estimable]
    message = (
        f"{listed(lacking)} cannot compare treated with control rows, so the effect there is borrowed "
        "wholly from the other subgroups."
    )
    overall = Posterior(
        evidence=evidence,
        prior=own,
        distribution=Draws(draws["effect"]),
        engine="stan",
        model="subgroups",
        details={"subgroups": found},
        diagnostics=run.rescaled(unit),
        samples=dataset({**draws, "subgroup_effect": ("subgroup", effects)}, subgroup=found.names),
        sample_stats=run.sample_stats,
        checks=(Check(name="one arm", status="note", message=message),) * bool(lacking),
    )
    each = {
        name: replace(
            overall,
            evidence=found.unpooled.get(name, evidence),
            distribution=Draws(effects[..., g]),
            samples=dataset({"effect": effects[..., g]}),
            checks=(),
        )
        for g, name in enumerate(found.names)
    }
    named = {one_of("A subgroup with its own prior", name, found.unpooled): its for name, its in (priors or {}).items()}
    return Subgroups(
        by=by,
        overall=overall,
        effects=each,
        own={name: update(found.unpooled[name], its) for name, its in named.items()},
        new_site=Draws(draws["new_site"]),
        between_sd=Draws(draws["between_sd"]),
        pooling=dict(zip(found.names, pooling.tolist(), strict=True)),
        estimates=found,
    )
