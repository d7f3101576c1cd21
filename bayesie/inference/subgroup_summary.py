"""Partially pooled subgroups, as the numbers that a record keeps."""

from collections.abc import Sequence
from itertools import combinations

from bayesie.designs.shared.variation import Variation
from bayesie.effect.checks import Check
from bayesie.effect.messages import Words
from bayesie.effect.stored import Result, Stored
from bayesie.effect.summary import Summary
from bayesie.effect.units import sign_of
from bayesie.inference.posterior import Diagnostics
from bayesie.inference.subgroups import Subgroups

MAX_PAIRS = 6  # subgroups whose differences are all listed


class Subgroup(Stored):
    """`pooled.prob_cost_effective` is the chance of a benefit if there is no threshold."""

    name: Words
    n: int
    pooled: Summary
    pooling: float
    unpooled: Summary | None = None
    p_holm: float | None = None


class Difference(Stored):
    group: Words
    less: Words
    gap: Summary


class SubgroupEffects(Result):
    by: str
    threshold: float | None = None
    overall: Summary
    new_site: Summary
    between_sd: Summary
    subgroups: list[Subgroup]
    differences: list[Difference]
    diagnostics: Diagnostics | None = None
    checks: list[Check]


def summarise_subgroups(fit: Subgroups, threshold: float | None, checks: Sequence[Check] = ()) -> SubgroupEffects:
    better = fit.overall.evidence.outcome.better
    corrected = fit.table().p_holm
    subgroups = [
        Subgroup(
            name=name,
            n=size,
            pooled=Summary.of(effect, better, threshold or 0.0),
            pooling=fit.pooling[name],
            unpooled=fit.unpooled[name].summary() if name in fit.unpooled else None,
            p_holm=corrected[name] if name in fit.unpooled else None,
        )
        for size, (name, effect) in zip(fit.estimates.sizes, fit.effects.items(), strict=True)
    ]
    ranked = sorted(fit.effects, key=lambda name: -fit.effects[name].mean())
    pairs = list(combinations(ranked, 2)) if len(ranked) <= MAX_PAIRS else [(ranked[0], ranked[-1])]
    return SubgroupEffects(
        by=_label(fit),
        threshold=threshold,
        overall=Summary.of(fit.overall),
        new_site=Summary.of(fit.new_site),
        between_sd=Summary.of(fit.between_sd),
        subgroups=subgroups,
        differences=[Difference(group=a, less=b, gap=Summary.of(fit.difference(a, b), "higher")) for a, b in pairs],
        diagnostics=fit.overall.diagnostics,
        checks=[*fit.overall.checks, *checks],
    )


def variation(fit: Subgroups) -> Variation:
    """The effect differs if the 95% interval of the gap between the best and worst groups excludes zero."""
    sign = sign_of(fit.overall.evidence.outcome.better)
    least, *_, most = sorted(fit.effects, key=lambda name: sign * fit.effects[name].mean())
    lower, upper = fit.difference(most, least).interval()
    return Variation(differs=lower * upper > 0, by=_label(fit), most=most, least=least)


def _label(fit: Subgroups) -> str:
    return fit.estimates.by_label or fit.by
