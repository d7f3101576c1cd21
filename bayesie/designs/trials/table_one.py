"""Table 1: the arms at baseline, over every row that was randomised."""

import math
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayesie.data import columns
from bayesie.data.arms import CONTROL
from bayesie.data.cells import key
from bayesie.data.covariates import Baseline, looks_coded
from bayesie.designs.shared.trial import TrialEvidence
from bayesie.designs.shared.whole_trial import gap_p_value, groups_of_all_rows
from bayesie.designs.trials.assignment import Assignment
from bayesie.designs.trials.randomisation import randomised
from bayesie.effect.arrays import Floats, Ints
from bayesie.effect.messages import Words
from bayesie.effect.stored import Result, Stored
from bayesie.errors import InputError
from bayesie.regression.least_squares import group_sums

MAX_CATEGORIES = 30
FEWEST = 3  # rows in a category or an arm, below which it could give someone away


class ArmAtBaseline(Stored):
    """`gap` is the normalised difference from the control, and `p` its test within strata and by cluster."""

    n: int
    mean: float | None = None
    sd: float | None = None
    gap: float | None = None
    p: float | None = None


class BaselineVariable(Stored):
    label: Words
    arms: list[ArmAtBaseline]


class BaselineTable(Result):
    """The control comes first. `joint_p` has a randomisation test of all the variables, for each other arm."""

    arms: list[Words]
    rows: list[int]
    clusters: list[int] | None = None
    variables: list[BaselineVariable]
    joint_p: list[float | None]
    left_out: list[str] = []  # columns with too many categories to list


class Variable(NamedTuple):
    label: str
    values: Floats


class BalanceTest:
    """The distance between the arms' totals, against their covariance over assignments (Hansen and Bowers 2008).

    Its p-value is by randomisation, as robust F tests of many variables reject far too often (Kerwin, Rostom and
    Sterck 2024).
    """

    def __init__(self, variables: Sequence[Variable], strata: Ints, assignment: Assignment) -> None:
        self.assignment = assignment
        counted = assignment.unit_of_row >= 0
        values = pd.DataFrame(np.column_stack([variable.values[counted] for variable in variables]))
        values /= values.std().where(values.std() > 0, 1)
        centred = (values - values.groupby(strata[counted]).transform("mean")).fillna(0)
        totals = pd.DataFrame(group_sums(centred.to_numpy(), assignment.unit_of_row[counted]))
        totals = (totals - totals.groupby(assignment.blocks).transform("mean")).to_numpy()
        sizes = np.bincount(assignment.blocks)[assignment.blocks]
        chances = assignment.shares * (1 - assignment.shares) * sizes / np.maximum(sizes - 1, 1)
        variances, directions = np.linalg.eigh(totals.T @ (totals * chances[:, None]))
        varies = variances > 1e-9 * len(totals)
        self.standardised = (totals @ directions[:, varies] / np.sqrt(variances[varies])).T.astype(np.float32)

    def statistics(self, draws: Floats) -> Floats:
        return np.asarray(np.linalg.norm(self.standardised @ draws, axis=0))


def baseline_table(trials: Sequence[TrialEvidence], permutations: int | None, seed: int) -> BaselineTable | None:
    """Of every baseline column that these analyses of one trial name. None if they name none."""
    sample = trials[0].trial.sample
    by_column: dict[str, list[Variable]] = {}
    for trial in trials:
        for name, variables in _variables(trial, skip=by_column):
            by_column[name] = variables
    variables = [variable for of_column in by_column.values() for variable in of_column]
    if not variables:
        return None
    codes = sample.arms.codes
    arms = np.unique(codes[codes >= 0]).tolist()
    strata, clusters = groups_of_all_rows(sample)
    tests = [BalanceTest(variables, strata, Assignment.of(sample, arm)) for arm in arms[1:]]
    joint = randomised(tests, permutations or None, seed)
    return BaselineTable(
        arms=[sample.arms.labels[arm] for arm in arms],
        rows=[int((codes == arm).sum()) for arm in arms],
        clusters=None if clusters is None else [len(set(clusters[codes == arm]) - {-1}) for arm in arms],
        variables=[
            BaselineVariable(label=label, arms=[_in_arm(values, codes, arm, strata, clusters) for arm in arms])
            for label, values in variables
        ],
        joint_p=[joint[test].p_value if len(test.standardised) else None for test in tests],
        left_out=[name for name, of_column in by_column.items() if not of_column],
    )


def _variables(trial: TrialEvidence, skip: Collection[str]) -> Iterator[tuple[str, list[Variable]]]:
    """By each column's key. Baseline outcomes are as they stand in the data."""
    assert trial.specification
    sample = trial.trial.sample
    data = sample.rows.data
    for covariate in sample.encoding.terms:
        if isinstance(covariate, Baseline) and key(covariate.name) not in skip:
            label = columns.variable_label(data, covariate.name) or covariate.name
            yield key(covariate.name), [Variable(label, covariate.measurement.raw(data))]
    for name in (*trial.specification.covariates, *trial.specification.balance):
        if key(name) not in skip:
            yield key(name), _of_column(data, name)


def _of_column(data: pd.DataFrame, name: str) -> list[Variable]:
    label = columns.variable_label(data, name) or name
    if not (columns.is_text(data, name) or looks_coded(data, name)):
        return [Variable(label, columns.answers(data, name))]
    categories = columns.categories(data, name)
    if len(categories.labels) > MAX_CATEGORIES:
        return []
    codes = np.where(categories.codes < 0, np.nan, categories.codes)
    indicators = [
        Variable(f"{label}: {level}", np.where(np.isnan(codes), np.nan, codes == code))
        for code, level in enumerate(columns.named_values(data, name, categories))
        if (codes == code).sum() >= FEWEST
    ]
    return indicators[1:] if len(indicators) == len(categories.labels) == 2 else indicators


def _in_arm(values: Floats, codes: Ints, arm: int, strata: Ints, clusters: Ints | None) -> ArmAtBaseline:
    """The normalised difference is the gap over the root of the two variances' mean (Imbens and Rubin 2015)."""
    known = ~np.isnan(values)
    in_arm = values[known & (codes == arm)]
    controls = values[known & (codes == CONTROL)]
    if len(in_arm) < FEWEST:
        return ArmAtBaseline(n=len(in_arm))
    summary = ArmAtBaseline(n=len(in_arm), mean=in_arm.mean(), sd=in_arm.std(ddof=1))
    if arm == CONTROL or len(controls) < FEWEST:
        return summary
    spread = math.sqrt((in_arm.var(ddof=1) + controls.var(ddof=1)) / 2)
    comparison = {"gap": float(in_arm.mean() - controls.mean()) / spread} if spread else {}
    pair = known & (strata >= 0) & ((codes == CONTROL) | (codes == arm))
    with suppress(InputError):  # too few rows or clusters have it
        comparison["p"] = gap_p_value(
            values[pair], codes[pair] == arm, strata[pair], None if clusters is None else clusters[pair]
        )
    return summary.model_copy(update=comparison)
