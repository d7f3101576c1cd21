"""The experiment and the observational sample, checked against each other."""

from dataclasses import dataclass, replace
from functools import cached_property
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
from bayesie.effect.arrays import Floats
from bayesie.effect.evidence import Influence
from bayesie.effect.exhibits import Check, Table
from bayesie.effect.units import Outcome
from bayesie.effect.wording import number
from bayesie.errors import InputError, listed
from bayesie.regression.least_squares import Fit, least_squares
from bayesie.regression.logistic import logit
from bayesie.regression.variance import Uncertainty, uncertainty, variance_kind

OBSERVATIONAL = "observational"
COMPARED_ROWS = 5000
SCALE_RATIO = 4


@dataclass(frozen=True)
class Samples:
    """`z` is the experiment's surrogates and then its covariates, as `observed.x` is the other sample's."""

    trial: Sample
    observed: Sample
    z: Floats
    n_surrogates: int  # columns
    weighting: str | None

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

    def observed_influence(self, errors: Floats) -> Influence:
        return self.observed.influence(errors)._replace(source=OBSERVATIONAL)

    def outcome(self, predicted: Floats) -> Outcome:
        """The long-term outcome's SD is the observational sample's; its control mean is predicted."""
        controls = self.trial.arm == 0
        return replace(
            self.observed.outcome, control_mean=float(np.average(predicted[controls], weights=self.trial.w[controls]))
        )


def pair_samples(
    experiment: pd.DataFrame,
    observational: pd.DataFrame,
    outcome: str,
    treatment: str,
    surrogates: Names,
    covariates: Names,
    options: Regressed,
) -> Samples:
    design: dict[str, Any] = dict(options)
    measure = {name: design.pop(name, None) for name in Measured.__annotations__}
    weighting = design.pop("weighting", None)
    shorts, baselines = columns.names(surrogates), columns.names(covariates)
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
    return Samples(trial, observed, observed.encoding.matrix(experiment, trial.rows.kept), width, weighting)


def compare(samples: Samples) -> list[Check]:
    """Refuse different scales and a lack of overlap; report how alike the samples are."""
    rng = np.random.default_rng(0)
    ours, theirs = (
        x if len(x) <= COMPARED_ROWS else x[rng.integers(len(x), size=COMPARED_ROWS)]
        for x in (samples.z, samples.observed.x)
    )
    rows, gaps, names = [], [], samples.observed.encoding.labels
    for j, (name, a, b) in enumerate(zip(names, ours.T, theirs.T, strict=True)):
        if j not in samples.linear.kept and j < samples.n_surrogates and a.std() and not samples.observed.x[:, j].std():
            raise InputError(f"There is no overlap: '{name}' does not vary in the observational sample. Remove it.")
        gaps.append(abs(a.mean() - b.mean()) / (np.sqrt((a.var() + b.var()) / 2) or 1))
        codes = [set(np.unique(values)) for values in (a, b)]
        if max(map(len, codes)) <= 2:
            unlike = len(codes[0] | codes[1]) > 2
        else:
            unlike = max(a.std(), b.std()) > SCALE_RATIO * min(a.std(), b.std()) > 0
        if unlike:
            raise InputError(
                f"'{name}' is on plainly different scales: mean {number(a.mean())} and SD {number(a.std())} in the "
                f"experiment, against {number(b.mean())} and {number(b.std())}. Put both samples in the same units."
            )
        rows.append([name, number(a.mean(), b.std() / 5), number(b.mean(), b.std() / 5), number(gaps[-1], 0.1)])
    from_trial = np.repeat([1.0, 0.0], [len(ours), len(theirs)])
    chance = logit(
        from_trial, np.vstack([ours, theirs]), np.where(from_trial, 1 / len(ours), 1 / len(theirs)) * len(ours)
    ).fitted
    unmatched = float((chance[: len(ours)] > 0.98).mean())
    if unmatched > 0.25:
        raise InputError(
            f"There is no overlap: {unmatched:.0%} of the experiment is unlike anyone in the observational "
            "sample, most "
            f"of all on '{names[int(np.argmax(gaps))]}'. Check that column's scale, or use a sample of similar people."
        )
    table = Table(title="The two samples", columns=["", "Experiment", "Observational", "Gap in SDs"], rows=rows)
    return [
        Check(
            name="comparability",
            status="warning" if max(gaps) > 0.5 else "ok",
            message=f"The samples differ by at most {max(gaps):.2f} SD, on '{names[int(np.argmax(gaps))]}'.",
            values={"largest_gap": max(gaps)},
            table=table,
        ),
        Check(
            name="overlap",
            status="warning" if unmatched > 0.02 else "ok",
            message=f"{unmatched:.1%} of the experiment is unlike anyone in the observational sample.",
            values={"unmatched": unmatched},
        ),
    ]
