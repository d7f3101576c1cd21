"""Comparing groups: pairwise tests, and their covariates side by side."""

import math
from collections.abc import Mapping
from itertools import combinations

import numpy as np
import pandas as pd

from bayesie.designs.heterogeneity.scores import Scored
from bayesie.designs.shared.subgroups import holm
from bayesie.effect.arrays import Bools
from bayesie.effect.exhibits import HeatMap, Table
from bayesie.effect.likelihood import two_sided_p
from bayesie.effect.wording import bare_p, number

MAX_COVARIATES = 60


def pairwise(scored: Scored, groups: Mapping[str, Bools], inflation: float = 1.0) -> pd.DataFrame:
    """Every difference between groups, with Holm's correction. `inflation` multiplies the variances."""
    means = {name: scored.mean_influence(scored.scores, rows) for name, rows in groups.items()}
    rows = []
    for a, b in combinations(groups, 2):
        noise = scored.uncertainty(means[b][1] - means[a][1])
        gap, se = means[b][0] - means[a][0], noise.se * math.sqrt(inflation)
        rows.append((b, a, gap, se, two_sided_p(gap / se, noise.df) if se else 1.0))
    table = pd.DataFrame(rows, columns=["group", "less", "difference", "se", "p"])
    return table.assign(p_holm=holm(table.p.to_numpy(dtype=float)))


def pairwise_table(tests: pd.DataFrame, scale: float, caption: str = "") -> Table:
    rows = [
        [
            f"{t.group} less {t.less}",
            number(scale * t.difference, scale * t.se),
            number(scale * t.se, scale * t.se),
            bare_p(t.p_holm),
        ]
        for t in tests.itertuples()
    ]
    return Table(
        title="Differences between groups", columns=["", "Difference", "SE", "p (Holm)"], rows=rows, caption=caption
    )


def covariate_means(scored: Scored, groups: Mapping[str, Bools]) -> pd.DataFrame:
    sample = scored.sample
    means = {name: np.average(sample.x[rows], axis=0, weights=sample.w[rows]) for name, rows in groups.items()}
    return pd.DataFrame(means, index=sample.encoding.labels)


def heat_map(scored: Scored, means: pd.DataFrame, title: str) -> HeatMap:
    x = scored.sample.x
    sds = np.where(x.std(axis=0) > 0, x.std(axis=0), 1)
    shades = (means.to_numpy() - x.mean(axis=0)[:, None]) / sds[:, None]
    order = np.argsort(-np.ptp(shades, axis=1), kind="stable")[:MAX_COVARIATES]
    return HeatMap(
        title=title,
        caption="Means, with the covariates that differ most first. They describe the groups; they do not "
        "explain the effect.",
        rows=list(means.index[order]),
        columns=list(means.columns),
        shades=shades[order].tolist(),
        cells=[[number(value, sds[j]) for value in means.iloc[j]] for j in order],
        shade_label="SDs from the overall mean",
    )
