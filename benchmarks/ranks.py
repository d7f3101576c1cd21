"""Simulation-based calibration of every Stan model of a trial."""

import numpy as np
from calibration import PRIORS, ranks
from scipy import stats
from validate import markdown, verdict

TRIALS = 200


def measure():
    rows = []
    for name in PRIORS:
        found = ranks(name, TRIALS)[:, 0]
        p = stats.kstest(found, "uniform").pvalue
        tenths = " ".join(map(str, np.histogram(found, np.linspace(0, 1, 11))[0]))
        covered = np.mean(np.abs(found - 0.5) < 0.475)
        rows.append([name, f"{len(found)} of {TRIALS}", tenths, f"{covered:.1%}", f"{p:.2f}", verdict(p > 0.01)])
        print(rows[-1], flush=True)
    header = ["Model", "Trials with a result", "Ranks in each tenth", "In the 95% interval", "p, if uniform", "Result"]
    return markdown(header, rows)
