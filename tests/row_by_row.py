"""Data for row_by_row.stan."""

from pathlib import Path

import numpy as np

PROGRAM = Path(__file__).with_suffix(".stan")


def row_data(data, evidence, prior):
    means = data.groupby("s")[["d", "x"]].transform("mean")
    x = np.column_stack([data.x - means.x, means])
    return {
        "N": len(data),
        "S": data.s.nunique(),
        "P": 3,
        "K": len(prior.parts.weight),
        "y": data.y.to_numpy(),
        "assigned": (data.d - means.d).to_numpy(),
        "x": x - x.mean(axis=0),
        "stratum": data.s.to_numpy() + 1,
        "prior": np.column_stack(prior.parts),
        "centre": evidence.estimate,
        "stretch": evidence.likelihood.stretch,
        "ratio_scale": evidence.likelihood.ratio_scale,
    }
