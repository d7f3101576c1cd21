"""The experiment and the observational sample, checked against each other."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from bayesie.data import columns
from bayesie.data.cells import key
from bayesie.data.columns import Names, has_values
from bayesie.data.covariates import Encoding
from bayesie.data.options import Measured, Regressed
from bayesie.data.sample import Sample, refuse_double_roles, select
from bayesie.designs.shared.arms import ArmFit, regress_on_arms
from bayesie.designs.shared.weighting import weighted_for_strata
from bayesie.effect.arrays import Bools, Floats
from bayesie.effect.evidence import Influence
from bayesie.effect.units import Outcome
from bayesie.errors import InputError, listed
from bayesie.regression.least_squares import Fit, least_squares
from bayesie.regression.two_stage import Stage
from bayesie.regression.variance import Uncertainty, uncertainty, variance_kind

OBSERVATIONAL = "observational"
Surrogates = Names | Mapping[Any, Names]


@dataclass(frozen=True)
class Samples:
    """`z` is the experiment's surrogates and then its covariates, as `observed.x` is the other sample's."""

    trial: Sample
    observed: Sample
    z: Floats
    n_surrogates: int  # columns
    weighting: str | None
    rounds: dict[str, list[str]]  # the surrogates, in the order of their measurement

    @property
    def surrogates(self) -> list[str]:
        return list(chain(*self.rounds.values()))

    def columns_of(self, surrogates: Collection[str]) -> Bools:
        """Which columns of `z` are theirs."""
        terms = self.observed.encoding.terms
        chosen = [name in surrogates for name in self.surrogates]
        chosen += [False] * (len(terms) - len(chosen))
        return np.repeat(chosen, [len(term.labels) for term in terms])

    @cached_property
    def linear(self) -> Fit:
        """The least-squares index."""
        return least_squares(self.observed.y, self.observed.x)

    def in_trial(self, values: Floats) -> tuple[ArmFit, Uncertainty]:
        """The trial's effect on any values, with its covariates, strata and clusters."""
        result = regress_on_arms(self._weighted_trial, values)
        return result, result.guarded(result.uncertainty(variance_kind(None, self.trial.cluster is not None)))

    @cached_property
    def _weighted_trial(self) -> Sample:
        return weighted_for_strata(self.trial, self.weighting)

    def in_observed(self, contrast: int | Floats) -> Uncertainty:
        clusters = self.observed.cluster
        return uncertainty(self.linear, contrast, variance_kind(None, clusters is not None), clusters)

    def stages(self) -> tuple[Stage, Stage]:
        """The trial's effects on the surrogates, and the surrogates' slopes in the observational sample."""
        kept = [j for j in self.linear.kept if j < self.n_surrogates]
        fits, noises = zip(*(self.in_trial(self.z[:, j]) for j in kept), strict=True)
        shifts = _stage(np.array([fit.estimate for fit in fits]), noises)
        slopes = _stage(self.linear.coefficients[kept], [self.in_observed(j) for j in kept])
        return shifts, slopes

    def observed_influence(self, errors: Floats) -> Influence:
        return self.observed.influence(errors)._replace(source=OBSERVATIONAL)

    def outcome(self, predicted: Floats) -> Outcome:
        """The long-term outcome's SD is the observational sample's; its control mean is predicted."""
        controls = self.trial.arm == 0
        return replace(
            self.observed.outcome, control_mean=float(np.average(predicted[controls], weights=self.trial.w[controls]))
        )


def by_round(surrogates: Surrogates) -> dict[str, list[str]]:
    """In a plain list, each surrogate is a round of its own."""
    if isinstance(surrogates, Mapping):
        rounds = {str(label): columns.names(names) for label, names in surrogates.items()}
    else:
        rounds = {name: [name] for name in columns.names(surrogates)}
    uses = Counter(key(name) for names in rounds.values() for name in names)
    if repeated := [name for name, count in uses.items() if count > 1]:
        raise InputError(f"The surrogate '{repeated[0]}' is listed twice. List it once.")
    return {label: names for label, names in rounds.items() if names}


def surrogate_keys(names: Iterable[str]) -> tuple[str, ...]:
    """The same for any order and letter case, so that a backtest is known to be of a prediction's surrogates."""
    return tuple(sorted(map(key, names)))


def trial_fingerprint(experiment: pd.DataFrame, treatment: str, surrogates: Iterable[str]) -> int:
    """The same for one trial, whatever other columns or order of rows it comes with."""
    used = [columns.find(experiment, name) for name in (treatment, *sorted(surrogates, key=key))]
    return int(pd.util.hash_pandas_object(experiment[used], index=False).sum())


def _stage(estimates: Floats, noises: Sequence[Uncertainty]) -> Stage:
    errors = np.array([noise.errors for noise in noises])
    return Stage(estimates, errors @ errors.T, min(noise.df for noise in noises))


def pair_samples(
    experiment: pd.DataFrame,
    observational: pd.DataFrame,
    outcome: str,
    treatment: str,
    surrogates: Surrogates,
    covariates: Names,
    options: Regressed,
) -> Samples:
    design: dict[str, Any] = dict(options)
    measure = {name: design.pop(name, None) for name in Measured.__annotations__ if name != "where"}
    if measure["standardise"]:
        raise InputError(
            f"'{outcome}' is predicted from a sample with no control arm, so it cannot be standardised. Remove that, "
            "and state priors and thresholds in sd."
        )
    weighting = design.pop("weighting", None)
    rounds = by_round(surrogates)
    shorts = list(chain(*rounds.values()))
    baselines = columns.names(covariates)
    if not shorts:
        raise InputError("No surrogates are given. List the short-term outcomes that both samples have.")
    for name, role in ((treatment, "treatment"), (outcome, "outcome")):
        if key(name) in map(key, shorts):
            raise InputError(
                f"'{name}' is the {role}, so it cannot also be a surrogate. Remove it from the surrogates."
            )
    for which, frame, needed in (
        ("experiment", experiment, shorts + baselines),
        ("observational sample", observational, [*shorts, *baselines, outcome]),
    ):
        for name in needed:
            try:
                columns.find(frame, name)
            except InputError as error:
                raise InputError(f"The {which} lacks '{name}', which it needs. {error}") from None
    refuse_double_roles(experiment, {"a surrogate": shorts, "a covariate": baselines})
    cluster = design["cluster"] if has_values(observational, design.get("cluster")) else None
    observed = select(
        observational, outcome=outcome, treatment=None, covariates=shorts + baselines, cluster=cluster, **measure
    )
    trial = select(
        experiment, outcome=None, treatment=treatment, covariates=baselines, required=shorts, two_arms=True, **design
    )
    for ours, theirs in zip(
        Encoding.learn(experiment, shorts + baselines, trial.rows.kept).terms, observed.encoding.terms, strict=True
    ):
        levels = [
            {key(level) for level in (*term.levels, term.base)} if term.levels is not None else {"(numbers)"}
            for term in (ours, theirs)
        ]
        if levels[0] != levels[1]:
            raise InputError(
                f"The categories of '{ours.name}' differ between the samples: {listed(sorted(levels[0] ^ levels[1]))} "
                "is in only one. Use the same categories in both, or drop those rows."
            )
    width = sum(len(term.labels) for term in observed.encoding.terms[: len(shorts)])
    z = observed.encoding.matrix(experiment, trial.rows.kept)
    return Samples(trial, observed, z, width, weighting, rounds)
