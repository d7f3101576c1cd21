"""Rows that an analysis takes as independent, though they seem to be the same people again."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from bayesie.data.identifiers import looks_like_an_id
from bayesie.data.sample import Sample
from bayesie.effect.arrays import Floats, Ints
from bayesie.effect.checks import Check, Status
from bayesie.effect.likelihood import critical
from bayesie.effect.messages import say, term
from bayesie.effect.wording import span
from bayesie.errors import InputError
from bayesie.regression.least_squares import group_sums
from bayesie.regression.variance import comparison_uncertainty, mean_uncertainty

ONE_ARM = 0.9  # of the ids that repeat, above which they were assigned whole
FEW_ROWS = 12  # for each id, up to which it may be one person's
MATTERS = 1.05  # times the standard error
SURPRISE = 1e-6  # the chance of so many ties falling within one arm

Clustered = Callable[[Ints], tuple[float, float]]  # the standard error and degrees of freedom, given clusters


class Repetition(NamedTuple):
    groups: Ints
    column: str | None  # None where whole rows are repeated
    within_arms: bool


def clustered_errors(sample: Sample, errors: Floats) -> Clustered:
    """For an estimate that has one error for each row or cluster, which are summed within the groups."""

    def clustered(groups: Ints) -> tuple[float, float]:
        if not len(errors):
            raise InputError("A bootstrap gives no row its own error.")
        by_row = errors if sample.cluster is None else (errors / np.bincount(sample.cluster))[sample.cluster]
        if sample.treated.any():
            noise = comparison_uncertainty(sample.n * by_row, groups, sample.treated, sample.w)
        else:
            noise = mean_uncertainty(sample.n * by_row, groups)
        return noise.se, noise.df

    return clustered


def repetition_checks(
    sample: Sample, estimate: float, se: float, clustered: Clustered, assigned: Ints | None = None
) -> list[Check]:
    """Name an id that repeats, or duplicated rows, that no cluster covers, with the interval that allows for it.

    `assigned` tells the rows that are compared apart, if the sample's arms do not.
    """
    suspects = []
    for repetition in _repetitions(sample, sample.arm if assigned is None else assigned):
        try:
            wider, df = clustered(repetition.groups)
        except InputError:  # too few groups to be the units of this study
            continue
        matters = wider > MATTERS * se or (repetition.within_arms and repetition.column is not None)
        suspects.append((matters, wider, df, repetition))
    if not suspects:
        return []
    matters, wider, df, repetition = max(suspects, key=lambda suspect: suspect[:2])
    half = critical(max(df, 1)) * wider
    lower, upper = estimate - half, estimate + half
    scale = sample.outcome.reader_scale
    interval = span((scale * lower, scale * upper), scale * wider)
    distinct = int(repetition.groups.max()) + 1
    if repetition.column is None:
        message = say(
            "{copies:,} of the {rows:,} rows are duplicates of others, more than chance explains, and are taken as "
            "independent. Clustered by duplicate, the 95% interval is {interval}. Remove any that were entered twice.",
            copies=sample.n - distinct,
            rows=sample.n,
            interval=interval,
        )
    else:
        message = say(
            "'{column}' repeats: {rows:,} rows have {ids:,} ids, yet are taken as independent. Clustered by it, the "
            "95% interval is {interval}. If an id's rows are the same people, or were assigned together, set "
            'cluster = "{column}".',
            column=repetition.column,
            rows=sample.n,
            ids=distinct,
            interval=interval,
        )
    status: Status = "warning" if matters else "note"
    values = {"distinct": distinct, "se": wider, "lower": lower, "upper": upper}
    return [Check(name=term("repeated rows"), status=status, message=message, values=values)]


def _repetitions(sample: Sample, assigned: Ints) -> Iterator[Repetition]:
    data = sample.rows.data
    ids = {str(name): _id_codes(data[name], sample) for name in data.columns.unique() if _is_id_column(data, name)}
    for name, groups in ids.items():
        if not _is_uncovered(sample, groups):
            continue
        sizes = np.bincount(groups)
        within_arms = bool(_in_one_arm(groups, assigned)[sizes > 1].mean() >= ONE_ARM)
        is_stratum = sample.stratum is not None and is_nested(groups, sample.stratum) and not within_arms
        if within_arms or (sizes[groups].mean() <= FEW_ROWS and sample.cluster is None and not is_stratum):
            yield Repetition(groups, name, within_arms)
    if sample.cluster is None and not any(groups.max() + 1 == sample.n for groups in ids.values()):
        yield from _duplicates(sample, assigned, list(ids.values()))


def _is_id_column(data: pd.DataFrame, name: object) -> bool:
    return looks_like_an_id(name) and isinstance(data[name], pd.Series)


def _id_codes(column: pd.Series, sample: Sample) -> Ints:
    """A blank id, or a negative code, is nobody else's."""
    used = column[sample.rows.kept]
    if pd.api.types.is_numeric_dtype(used) and used.dtype.kind != "b":
        used = used.mask(used < 0) if (used < 0).any() else used
    codes = pd.factorize(used)[0]
    blank = codes < 0
    codes[blank] = codes.max() + 1 + np.arange(blank.sum())
    return np.asarray(codes)


def is_nested(inner: Ints, outer: Ints) -> bool:
    home = np.zeros(inner.max() + 1, dtype=outer.dtype)
    home[inner] = outer
    return np.array_equal(home[inner], outer)


def _is_uncovered(sample: Sample, groups: Ints) -> bool:
    if sample.cluster is None:
        return bool(groups.max() + 1 < sample.n)
    return not is_nested(groups, sample.cluster) and is_nested(sample.cluster, groups)


def _in_one_arm(groups: Ints, assigned: Ints) -> np.ndarray:
    example = np.zeros(groups.max() + 1, dtype=assigned.dtype)
    example[groups] = assigned
    return np.asarray(group_sums((example[groups] != assigned) * 1.0, groups) == 0)


def _tie_as_draws_do(sizes: Ints) -> bool:
    """Independent draws that give f1 single values and f2 pairs give about 2 f2² / (3 f1) triples, or more.

    Copies do not. This tells them from round amounts that a programme has shifted, which also tie within arms only.
    """
    singles, pairs, triples = np.bincount(sizes, minlength=4)[1:4]
    return bool(singles and 3 * pairs >= triples >= max(pairs**2 / singles / 4, 1))


def _duplicates(sample: Sample, assigned: Ints, ids: list[Ints]) -> Iterator[Repetition]:
    """Rows that tie by chance fall in either arm. Copies of one row all fall in its own."""
    if sample.outcome.binary and not sample.x.shape[1]:
        return
    if np.diff(np.sort(sample.y)).all():
        return
    strata = np.zeros(sample.n, dtype=int) if sample.stratum is None else sample.stratum
    pattern = strata
    for values in (sample.y, *sample.x.T, *sample.extra.values(), *ids):
        codes = pd.factorize(values)[0]
        pattern = pd.factorize(pattern.astype(np.int64) * (codes.max() + 1) + codes)[0]
    sizes = np.bincount(pattern)
    tied = (sizes > 1) & (sizes <= FEW_ROWS)
    if not tied.any() or _tie_as_draws_do(sizes):
        return
    by_chance = np.zeros(len(sizes))
    for arm in np.unique(assigned):
        share = (group_sums((assigned == arm) * 1.0, strata) / np.bincount(strata))[strata]
        by_chance += (group_sums(share, pattern) / sizes) ** sizes
    within = int(_in_one_arm(pattern, assigned)[tied].sum())
    if within and special.bdtrc(within - 1, int(tied.sum()), float(by_chance[tied].mean())) < SURPRISE:
        copies = pd.factorize(pattern.astype(np.int64) * (assigned.max() + 1) + assigned)[0]
        heaped = sizes[pattern] > FEW_ROWS  # such as the zeros of an income
        groups = pd.factorize(np.where(heaped, sample.n + np.arange(sample.n), copies))[0]
        yield Repetition(groups, None, within_arms=True)
