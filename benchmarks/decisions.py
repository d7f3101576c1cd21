"""The effect at scale over seeded simulations, a published value of information, and a decision's time."""

from itertools import product

import numpy as np
from joblib import Parallel, delayed
from many_sites import covered
from teaching_example import EXACT, PUBLISHED, from_bayesie
from test_scale_up import SIX
from validate import machine, markdown, verdict
from whole_trial import within
from whole_trials import real_wages
from workloads import exact, seconds

import bayesie as bi

TRIALS = 1000


def coverage_row(sites, between_sd):
    rng = np.random.default_rng(1)
    cells = []
    for design in ({}, {"uneven": True, "noise": real_wages}):
        by_trial, at_scale, new_site = np.mean([covered(rng, sites, between_sd, **design) for _ in range(TRIALS)], 0)
        cells += [f"{by_trial:.0%}", within(at_scale, 0.92, 0.98), f"{new_site:.0%}"]
    return [sites, between_sd, *cells]


def measure():
    cases = product((5, 10, 20, 40), (0, 0.1, 0.3))
    rows = Parallel(2)(delayed(coverage_row)(*case) for case in cases)
    intervals = ["trial's interval", "at scale", "one new site"]
    header = ["Sites", "SD between", *(f"{kind}: {name}" for kind in ("Even", "Uneven") for name in intervals)]
    ours = from_bayesie()
    example = [[name, *(f"{source[name]:.4f}" for source in (ours, EXACT, PUBLISHED))] for name in EXACT]
    posterior = exact(2000)()
    taken, _ = seconds(lambda: bi.decide(posterior, **SIX))
    return "\n\n".join(
        [
            markdown(header, rows),
            f"{TRIALS:,} trials each, with an outcome whose SD is 1. Even sites have 200 rows and normal noise. Uneven "
            "ones have 30 to 600 rows, treat 30% to 70%, and have real wages as noise. The target at scale is "
            "92% to 98%.",
            markdown(["The first example of voi's vignette", "bayesie", "Closed form", "voi"], example),
            "voi's figures are those that its vignette prints, from 10,000 draws and a regression.",
            f"A decision with six ranges takes {taken:.2f} s. The target of one second is {verdict(taken < 1)}. "
            f"{machine()}",
        ]
    )
