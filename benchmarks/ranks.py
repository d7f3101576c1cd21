"""Simulation-based calibration of every Stan model of a trial."""

import numpy as np
from calibration import ranks
from scipy import stats
from validate import markdown, verdict

TRIALS = {"gaussian": 50, "logistic": 30, "count": 30, "two_part": 30, "subgroups": 50}
ONE_ATTEMPT = [{"adapt_delta": 0.95, "iter_warmup": 300, "iter_sampling": 700, "timeout": 10}]


def measure():
    rows = []
    for name, trials in TRIALS.items():
        found = ranks(name, trials, ONE_ATTEMPT)
        p = stats.kstest(found, "uniform").pvalue
        fifths = " ".join(map(str, np.histogram(found, np.linspace(0, 1, 6))[0]))
        rows.append([name, f"{len(found)} of {trials}", fifths, f"{p:.2f}", verdict(p > 0.01)])
        print(rows[-1], flush=True)
    return markdown(["Model", "Fits that converged", "Ranks in each fifth", "p, if uniform", "Result"], rows)
