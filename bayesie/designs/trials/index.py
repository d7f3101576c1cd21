"""One index of several outcomes: their z-scores, each turned so that higher is better, and averaged."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import optimize

from bayesie.data import columns
from bayesie.data.arms import CONTROL
from bayesie.data.cells import key
from bayesie.data.covariates import Baseline
from bayesie.data.sample import Sample
from bayesie.data.variables import refuse_after_treatment
from bayesie.designs.shared.trial import Specification, TrialEvidence
from bayesie.designs.shared.trial_checks import inherited_losses
from bayesie.designs.trials.itt import itt
from bayesie.effect.arrays import Bools, Floats
from bayesie.effect.evidence import Evidence
from bayesie.effect.messages import say
from bayesie.effect.units import sign_of
from bayesie.errors import InputError


class Index(NamedTuple):
    evidence: Evidence
    weights: Floats  # of the outcomes, summing to one


def index_of(name: str, members: Sequence[TrialEvidence], by_covariance: bool, options: dict[str, Any]) -> Index:
    """The effect on the index of one arm's outcomes in one round (Kling, Liebman and Katz 2007).

    A row's index is the weighted mean of the z-scores that it has, and is standardised on the controls again. The
    regression has what the outcomes' own have in common, and the same index of any baseline outcomes.
    """
    samples = [member.trial.sample for member in members]
    specification = _shared_specification(name, members)
    data = _side_by_side(name, samples)
    of_members = [str(member.outcome.column) for member in members]
    refuse_after_treatment(data, {f"The family '{name}'": columns.names(options["interactions"])}, of_members)
    controls = samples[0].arms.codes == CONTROL
    signs = np.array([sign_of(member.outcome.better) for member in members])
    outcomes = np.column_stack([sample.whole_outcome() for sample in samples])
    scores = signs * _z_scores(outcomes, controls)
    if (constant := np.isnan(scores).all(axis=0)).any():
        raise InputError(
            f"'{members[int(constant.argmax())].outcome}' does not vary among the controls, so it has no z-score. "
            f"Leave it out of the family '{name}'."
        )
    weights = _by_inverse_covariance(scores) if by_covariance else np.full(len(members), 1 / len(members))
    column = say("index of {family}", family=name)
    data[column] = _mean_of_those_present(scores, weights)
    before = _mean_of_those_present(signs * _z_scores(np.column_stack([*map(_baseline, samples)]), controls), weights)
    baseline = None
    if not np.isnan(before).all():
        baseline = say("index of {family} at baseline", family=name)
        data[baseline] = before
    arguments: dict[str, Any] = asdict(specification) | {
        "baseline_outcome": baseline,
        "in_round": members[0].outcome.round,
    }
    evidence = itt(data, column, **arguments, **options, name=name, standardise=True, better="higher")
    assert isinstance(evidence, TrialEvidence) and evidence.outcome.raw_sd
    in_index_units = signs * weights / pd.DataFrame(outcomes[controls]).std().to_numpy() / evidence.outcome.raw_sd
    evidence = replace(evidence, indexed=tuple(zip(in_index_units.tolist(), members, strict=True)))
    return Index(evidence.with_checks(*inherited_losses(members)), weights)


def _shared_specification(name: str, members: Sequence[TrialEvidence]) -> Specification:
    specifications = [member.specification for member in members if member.specification]
    first = specifications[0]
    for field in ("other_arms", "strata", "cluster", "weights"):
        if len({key(getattr(specification, field)) for specification in specifications}) > 1:
            raise InputError(
                f"The outcomes of the family '{name}' differ in their `{field}`, so their index has none to use. Make "
                'them the same, or say index = "none".'
            )

    def in_all(field: str) -> tuple[str, ...]:
        lists = [set(map(key, getattr(specification, field))) for specification in specifications]
        return tuple(column for column in getattr(first, field) if all(key(column) in keys for keys in lists))

    conditions = list(dict.fromkeys(specification.where for specification in specifications))
    where = conditions[0] if len(conditions) == 1 else None
    if len(conditions) > 1 and all(conditions):
        where = " or ".join(f"({condition})" for condition in conditions)
    return replace(first, covariates=in_all("covariates"), fixed_effects=in_all("fixed_effects"), where=where)


def _side_by_side(name: str, samples: Sequence[Sample]) -> pd.DataFrame:
    """The first outcome's frame, once it is clear that the others have the same rows."""
    first = samples[0]
    for sample in samples:
        same_arms = np.array_equal(sample.arms.codes, first.arms.codes)
        if not (same_arms and sample.rows.data.index.equals(first.rows.data.index)):
            raise InputError(
                f"The outcomes of the family '{name}' do not come from the same rows. Estimate them all from one data "
                "frame, and narrow any of them with `where`."
            )
    return first.rows.data.copy(deep=False)


def _baseline(sample: Sample) -> Floats:
    data = sample.rows.data
    for covariate in sample.encoding.terms:
        if isinstance(covariate, Baseline):
            return covariate.measurement.values(data)
    return np.full(len(data), np.nan)


def _z_scores(values: Floats, controls: Bools) -> Floats:
    """A column that does not vary among the controls has none."""
    of_controls = pd.DataFrame(values[controls])
    sds = of_controls.std().to_numpy()
    return np.asarray((values - of_controls.mean().to_numpy()) / np.where(sds > 0, sds, np.nan))


def _mean_of_those_present(scores: Floats, weights: Floats) -> Floats:
    present = ~np.isnan(scores) @ weights
    return np.asarray(np.nan_to_num(scores) @ weights / np.where(present > 0, present, np.nan))


def _by_inverse_covariance(scores: Floats) -> Floats:
    """The row sums of the inverse of the scores' covariance, which give the least variance (Anderson 2008).

    Where one would be negative, a gain in its outcome would count as a loss. So they are those of least variance among
    weights of zero or more, which are the same when none is negative.
    """
    covariance = pd.DataFrame(scores).cov().fillna(0).to_numpy()
    variances, directions = np.linalg.eigh(covariance)
    roots = np.sqrt(np.maximum(variances, 1e-8))  # pairwise covariances may not fit together
    weights = optimize.nnls(roots[:, None] * directions.T, directions.sum(axis=0) / roots)[0]
    return np.asarray(weights / weights.sum())
