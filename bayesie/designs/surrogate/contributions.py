"""Which surrogates do the work in the linear index."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from bayesie.designs.surrogate import estimators
from bayesie.designs.surrogate.samples import Samples
from bayesie.effect.stored import Result
from bayesie.effect.summary import Summary
from bayesie.regression.variance import satterthwaite


class Contributions(Result):
    """The `parts` sum to the `whole`. `up_to` has the prediction from each round and those before it."""

    whole: Summary
    parts: dict[str, Summary]
    without: dict[str, Summary]
    up_to: dict[str, Summary]

    @property
    def table(self) -> pd.DataFrame:
        columns = {
            "part": [part.estimate for part in self.parts.values()],
            "part_se": [part.sd for part in self.parts.values()],
            "without": [rest.estimate for rest in self.without.values()],
            "without_se": [rest.sd for rest in self.without.values()],
        }
        return pd.DataFrame(columns, index=pd.Index(self.parts, name="surrogate"))


def contributions(samples: Samples) -> Contributions:
    names = samples.surrogates
    up_to = {}
    so_far: list[str] = []
    for label, of_round in samples.rounds.items():
        so_far += of_round
        up_to[label] = _prediction(samples, so_far)
    return Contributions(
        whole=_prediction(samples, names),
        parts={name: _part(samples, name) for name in names},
        without={name: _prediction(samples, set(names) - {name}) for name in names},
        up_to=up_to,
    )


def _part(samples: Samples, name: str) -> Summary:
    """The trial's effect on the surrogate, times its slope given the others."""
    own = samples.columns_of([name])
    slopes = np.nan_to_num(samples.linear.coefficients) * own
    result, in_trial = samples.in_trial(samples.z @ slopes)
    shifts = result.fit.row_weights(result.column) @ samples.z
    in_observed = samples.in_observed(shifts * own)
    return _summary(
        result.estimate, [(float(noise.errors @ noise.errors), noise.df) for noise in (in_trial, in_observed)]
    )


def _prediction(samples: Samples, names: Collection[str]) -> Summary:
    if not names:
        return Summary(estimate=0, sd=0, lower=0, upper=0)
    kept = samples.columns_of(names)
    kept[samples.n_surrogates :] = True
    fewer = replace(samples, observed=replace(samples.observed, x=samples.observed.x[:, kept]), z=samples.z[:, kept])
    estimate = estimators.index(fewer, None, 0)
    return _summary(estimate.value, [(float(part.values @ part.values), df) for part, df in estimate.parts])


def _summary(estimate: float, variances: list[tuple[float, float]]) -> Summary:
    se = float(np.sqrt(sum(variance for variance, _ in variances)))
    return Summary.of_t(estimate, se, satterthwaite(*variances) if se else 1)
