"""The groups that a forest or a tree formed, side by side."""

from collections.abc import Sequence

import numpy as np

from bayesie.designs.heterogeneity.groups import CovariateProfile, GroupComparison
from bayesie.effect.messages import say
from bayesie.effect.wording import bare_p, number
from bayesie.report.exhibits import HeatMap, Table


def gaps_table(comparison: GroupComparison, scale: float, caption: str = "") -> Table:
    rows = [
        [
            say("{first} less {second}", first=gap.group, second=gap.less),
            number(scale * gap.difference, scale * gap.se),
            number(scale * gap.se, scale * gap.se),
            bare_p(gap.p_holm),
        ]
        for gap in comparison.gaps
    ]
    headings = ["", say("Difference"), say("SE"), "p (Holm)"]
    return Table(title=say("Differences between groups"), columns=headings, rows=rows, caption=caption)


def covariate_map(covariates: Sequence[CovariateProfile], groups: Sequence[str], title: str) -> HeatMap:
    return HeatMap(
        title=title,
        caption=say(
            "Means, with the covariates that differ most first. They describe the groups; they do not explain "
            "the effect."
        ),
        rows=[covariate.name for covariate in covariates],
        columns=list(groups),
        shades=[(np.array(covariate.by_group) - covariate.mean) / covariate.sd for covariate in covariates],
        cells=[[number(mean, covariate.sd) for mean in covariate.by_group] for covariate in covariates],
        shade_label=say("SDs from the overall mean"),
    )
