"""Comparing groups: pairwise tests, and their covariates side by side."""

import math
from collections.abc import Mapping
from itertools import combinations

import numpy as np
import pandas as pd

from bayesie.designs.heterogeneity.scores import Scored
from bayesie.designs.shared.subgroups import holm
from bayesie.effect.arrays import Bools
from bayesie.effect.likelihood import two_sided_p
from bayesie.effect.messages import Words
from bayesie.effect.stored import Numbers, Stored

MAX_COVARIATES = 60


def pairwise(scored: Scored, groups: Mapping[str, Bools], inflation: float = 1.0) -> pd.DataFrame:
    """Every difference between groups, with Holm's correction. `inflation` multiplies the variances."""
    means = {name: scored.mean_influence(scored.scores, rows) for name, rows in groups.items()}
    rows = []
    for a, b in combinations(groups, 2):
        noise = scored.uncertainty(means[b][1] - means[a][1])
        gap = means[b][0] - means[a][0]
        se = noise.se * math.sqrt(inflation)
        rows.append((b, a, gap, se, two_sided_p(gap / se, noise.df) if se else 1.0))
    table = pd.DataFrame(rows, columns=["group", "less", "difference", "se", "p"])
    return table.assign(p_holm=holm(table.p.to_numpy(dtype=float)))


def covariate_means(scored: Scored, groups: Mapping[str, Bools]) -> pd.DataFrame:
    sample = scored.sample
    means = {name: np.average(sample.x[rows], axis=0, weights=sample.w[rows]) for name, rows in groups.items()}
    return pd.DataFrame(means, index=sample.encoding.labels)


class GroupGap(Stored):
    group: Words
    less: Words
    difference: float
    se: float
    p_holm: float


class CovariateProfile(Stored):
    """A covariate's mean in each group, and its mean and SD over all the rows."""

    name: Words
    by_group: Numbers
    mean: float
    sd: float


class GroupComparison(Stored):
    groups: list[Words]
    gaps: list[GroupGap]
    covariates: list[CovariateProfile]  # those that differ most, first


def profiles(scored: Scored, groups: Mapping[str, Bools]) -> list[CovariateProfile]:
    """The covariates that differ most between the groups come first."""
    x = scored.sample.x
    names = scored.sample.encoding.labels
    sds = np.where(x.std(axis=0) > 0, x.std(axis=0), 1)
    means = covariate_means(scored, groups).to_numpy()
    order = np.argsort(-np.ptp(means, axis=1) / sds, kind="stable")[:MAX_COVARIATES]
    return [CovariateProfile(name=names[j], by_group=means[j], mean=x[:, j].mean(), sd=sds[j]) for j in order]


def compare_groups(scored: Scored, groups: Mapping[str, Bools], inflation: float = 1.0) -> GroupComparison:
    tests = pairwise(scored, groups, inflation).itertuples()
    gaps = [
        GroupGap(group=group, less=less, difference=test.difference, se=test.se, p_holm=test.p_holm)
        for (less, group), test in zip(combinations(groups, 2), tests, strict=True)
    ]
    return GroupComparison(groups=list(groups), gaps=gaps, covariates=profiles(scored, groups))
