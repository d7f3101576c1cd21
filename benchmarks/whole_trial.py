"""Rounds, indices, randomisation inference, q-values and bounds over seeded simulations, and the speed of the draws."""

import warnings
from itertools import product

import numpy as np
import pandas as pd
import whole_trials as trials
from joblib import Parallel, delayed
from scipy import stats
from validate import machine, markdown, verdict
from workloads import seconds

import bayesie as bi
from bayesie.evaluation.referee import randomisation_tests

TRIALS = 2000
OUTCOMES = [f"y{number}" for number in range(14)]
PERMUTATIONS = 2000


def repeated(measure, *arguments):
    rng = np.random.default_rng(2)
    return np.array([measure(rng, *arguments) for _ in range(TRIALS)])


def within(share, low, high):
    return f"{share:.1%}" if low <= share <= high else f"**{share:.1%}, missed**"


def row(design, noise):
    covered = [
        repeated(trials.pooled_covers, design, noise),
        *(repeated(trials.index_covers, design, noise, index) for index in ("mean", "inverse_covariance")),
    ]
    p_values = repeated(trials.p_by_randomisation, design, noise)
    return [
        design.__name__.replace("_", " ").capitalize(),
        "Wages" if noise is trials.real_wages else "Normal",
        *(within(covers.mean(), 0.93, 0.97) for covers in covered),
        within(np.mean(p_values <= 0.05), 0.04, 0.06),
        f"{stats.kstest(p_values, 'uniform').statistic:.3f}",
    ]


def errors_row(design):
    return [
        design.__name__.replace("_", " ").capitalize(),
        *(within(repeated(trials.share_of_false_discoveries, design, real).mean(), 0, 0.1) for real in (0, 4)),
        within(repeated(trials.bounds_cover, design).mean(), 0.93, 1),
    ]


def fourteen_outcomes(rows, clusters):
    """Each outcome has its own baseline and its own blanks, so that no two regressions are alike."""
    rng = np.random.default_rng(0)
    units = clusters or rows
    unit = np.arange(rows) % units
    data = pd.DataFrame({"c": unit, "s": unit // 20, "d": trials.shuffled_within(rng, units // 20, [0, 1] * 10)[unit]})
    data["d"] = data.d.astype(float)
    for name in OUTCOMES:
        data[f"{name}_before"] = rng.normal(size=rows)
        data[name] = (data[f"{name}_before"] + rng.normal(size=rows)).mask(rng.random(rows) < 0.05)
    return data


def speed_row(rows, clusters):
    import pyfixest

    data = fourteen_outcomes(rows, clusters)
    cluster = {"cluster": "c"} if clusters else {}

    def ours():
        estimates = [bi.itt(data, name, "d", strata="s", covariates=f"{name}_before", **cluster) for name in OUTCOMES]
        return randomisation_tests(estimates, PERMUTATIONS, 1)

    def theirs(kind, outcomes, draws=PERMUTATIONS):
        for name in outcomes:
            fit = pyfixest.feols(f"{name} ~ d + {name}_before | s", data, vcov={"CRV1": "c"} if clusters else "hetero")
            fit.ritest("d", reps=draws, type=kind, **cluster)

    theirs("randomization-c", OUTCOMES[:1])  # compiles it
    took = seconds(ours)[0]
    quickest = seconds(lambda: theirs("randomization-c", OUTCOMES), 1)[0]
    studentised = 10 * len(OUTCOMES) * seconds(lambda: theirs("randomization-t", OUTCOMES[:1], 200), 1)[0]
    return [
        f"{rows:,} rows" + (f" in {clusters} clusters" if clusters else ""),
        f"{took:.2f} s",
        *(f"{peer:,.1f} s, {peer / took:,.0f} times" for peer in (quickest, studentised)),
        verdict(quickest / took >= 10),
    ]


def speed():
    warnings.simplefilter("ignore")
    rows = [speed_row(*size) for size in ((200, 0), (2000, 0), (20_000, 0), (6000, 100))]
    header = ["14 outcomes, 2,000 draws each", "bayesie", "pyfixest's `ritest`", "The same, studentised", "10 times"]
    method = (
        "Both include the regressions. The studentised `ritest` is timed on one outcome and 200 draws, and scaled up."
    )
    return f"{markdown(header, rows)}\n\n{method} {machine()}"


def measure():
    timing = speed()
    cases = product(trials.DESIGNS, (trials.normal, trials.real_wages))
    header = ["Design", "Noise", "Mean of rounds covers", "Mean index", "Anderson's", "Randomisation p ≤ 0.05"]
    coverage = markdown([*header, "Largest gap from uniform"], Parallel(-1)(delayed(row)(*case) for case in cases))
    header = ["Design", "False discoveries at q = 0.1: no effects", "Four of eight", "Bounds' interval covers"]
    errors = markdown(header, Parallel(-1)(map(delayed(errors_row), trials.DESIGNS)))
    method = (
        f"{TRIALS:,} simulations each, so a coverage is good to about ±1 point, and a gap under 0.03 is chance. The "
        "targets are coverage of 93% to 97%, and at least 93% for an effect that lies on a bound."
    )
    return "\n\n".join([coverage, errors, method, timing])
