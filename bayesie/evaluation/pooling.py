"""A trial's subgroups, partially pooled under each prior about the overall effect."""

from collections.abc import Mapping
from typing import NamedTuple

from bayesie.designs.shared.variation import Variation
from bayesie.effect.checks import Check
from bayesie.effect.messages import say, term
from bayesie.effect.priors import FLAT, Flat
from bayesie.effect.target import Target
from bayesie.evaluation.analysis import Fitted
from bayesie.evaluation.entries import Update
from bayesie.inference.posterior import Posterior
from bayesie.inference.predictive import predictive_check
from bayesie.inference.subgroup_summary import SubgroupEffects, summarise_subgroups, variation
from bayesie.inference.subgroups import subgroups


class Pooled(NamedTuple):
    """For one column: its summary on the data alone, and each subgroup's posterior under each prior."""

    effects: SubgroupEffects
    variation: Variation
    posteriors: dict[Target, dict[str, Posterior]]


def pool_subgroups(fitted: Fitted, by: str, seed: int) -> Pooled:
    priors = {FLAT: Flat(), **fitted.priors}
    fits = {name: subgroups(fitted.evidence, prior, by=by, seed=seed) for name, prior in priors.items()}
    if fitted.evidence.model == "gaussian":
        fit_check = predictive_check(list(fits.values())[-1].overall, seed)
    else:
        message = say("Subgroups are pooled from least-squares estimates, whatever the outcome's model.")
        fit_check = Check(name=term("model fit"), status="note", message=message)
    flat = fits[FLAT]
    return Pooled(
        effects=summarise_subgroups(flat, fitted.threshold.value, [fit_check]),
        variation=variation(flat),
        posteriors={
            subgroup.target: {name: fit.effects[level] for name, fit in fits.items()}
            for level, subgroup in flat.unpooled.items()
        },
    )


def pooled_updates(subgroup: Fitted, posteriors: Mapping[str, Posterior]) -> list[Update]:
    return [
        Update(
            prior=name,
            pooled=True,
            after=subgroup.summary(posterior),
            engine=posterior.engine,
            diagnostics=posterior.diagnostics,
        )
        for name, posterior in posteriors.items()
    ]
