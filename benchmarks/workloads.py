"""The simulated jobs that are timed. Each takes a size, and returns the work to time."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from calibration import outcomes
from scipy.special import expit
from simulated import trial

import bayesie as bi

PRIOR = bi.Normal(0.2, 0.3)
SIX = [f"x{j}" for j in range(6)]


def seconds(work, repeats=3):
    """The best of a few runs, and the last result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def exact(rows):
    data = trial(rows, rows // 20)
    return lambda: bi.update(bi.itt(data, "y", "d", strata="s", covariates="x"), PRIOR)


def collapsed(rows):
    data = trial(rows, rows // 20)  # the evidence is made anew each time, as it keeps its fit
    return lambda: bi.update(bi.itt(data, "y", "d", strata="s", covariates="x"), PRIOR, engine="stan")


def clustered(rows):
    data = trial(rows, rows // 20).assign(c=lambda f: f.s // 5)
    return lambda: bi.itt(data, "y", "d", strata="s", covariates="x", cluster="c")


def outcome_model(name, rows):
    data = outcomes(rows, 50)
    return lambda: bi.update(bi.itt(data, name, "d", strata="s", covariates="x"), bi.Flat(), model=name)


def subgroups(rows):
    data = trial(rows, 20)
    return lambda: bi.subgroups(bi.itt(data, "y", "d", strata="s", covariates="x"), PRIOR, by="s").overall


def beans(respondents):
    path, bins = Path(tempfile.mkdtemp()) / "beans.csv", bi.Grid("y", [-5, 0, 2.5, 5, 10, 15]).bins
    counts = np.random.default_rng(0).multinomial(20, [0.05, 0.1, 0.2, 0.3, 0.2, 0.1, 0.05], respondents)
    rows = [
        (f"R{i}", "made up", "y", str(b), n) for i, row in enumerate(counts) for b, n in zip(bins, row, strict=True)
    ]
    pd.DataFrame(rows, columns=["respondent", "group", "outcome", "bin", "beans"]).to_csv(path, index=False)
    return lambda: bi.fit_priors(bi.read_beans(path))


def six_covariates(rows):
    rng = np.random.default_rng(rows)
    x = rng.normal(size=(rows, 6))
    return pd.DataFrame(x, columns=SIX).assign(
        d=rng.random(rows) < expit(x.sum(axis=1) / 4 - 0.5), y=x.sum(axis=1) + rng.normal(size=rows)
    )


def surrogate(rows):
    experiment, other = six_covariates(2000).drop(columns="y"), six_covariates(rows)
    return lambda: bi.surrogate_index(experiment, other, "y", "d", surrogates=SIX[:4], covariates=SIX[4:])


def matching(rows):
    data = six_covariates(rows)
    return lambda: bi.match(data, "y", "d", covariates=SIX)
