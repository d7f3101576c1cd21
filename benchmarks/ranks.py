"""Simulation-based calibration of every Stan model of a trial."""

import numpy as np
from calibration import PRIORS, ranks
from scipy import stats
from validate import markdown, verdict

TRIALS = 80


def measure():
    rows = []
    for name in PRIORS:
        found = ranks(name, TRIALS)
        p = stats.kstest(found, "uniform").pvalue
        fifths = " ".join(map(str, np.histogram(found, np.linspace(0, 1, 6))[0]))
        rows.append([name, f"{len(found)} of {TRIALS}", fifths, f"{p:.2f}", verdict(p > 0.01)])
    return markdown(["Model", "Fits that converged", "Ranks in each fifth", "p, if uniform", "Result"], rows)
