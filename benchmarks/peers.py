"""The same jobs in other tools. As in `workloads`, each takes a size and returns the work to time."""

import logging

import numpy as np
from calibration import outcomes
from row_by_row import PROGRAM, row_data
from scenarios import aid_trial
from simulated import trial
from workloads import PRIOR

import bayesie as bi
from bayesie.inference.stan import sampler


def _bambi(formula, data, family="gaussian"):
    import bambi

    logging.getLogger("pymc").setLevel(logging.ERROR)
    means = data.groupby("s")[["d", "x"]].transform("mean")
    data = data.assign(d_mean=means.d, x_mean=means.x)
    priors = {"d": bambi.Prior("Normal", mu=PRIOR.mean(), sigma=PRIOR.sd())} if family == "gaussian" else None
    settings = {"chains": 4, "cores": 2, "random_seed": 1, "progressbar": False, "compute_convergence_checks": False}
    return lambda draws=1000: (
        bambi.Model(formula, data, family=family, priors=priors).fit(draws=draws, tune=draws, **settings).posterior["d"]
    )


def bambi_gaussian(rows):
    return _bambi("y ~ d + x + d_mean + x_mean + (1|s)", trial(rows, rows // 20))


def bambi_logistic(rows):
    return _bambi("logistic ~ d + x + d_mean + (1|s)", outcomes(rows, 50).astype({"logistic": int}), "bernoulli")


def bambi_subgroups(rows):
    return _bambi("y ~ d + x + (d|s)", trial(rows, 20))


def row_by_row(rows):
    data = trial(rows, rows // 20)
    given = row_data(data, bi.itt(data, "y", "d", strata="s", covariates="x"), PRIOR)
    return lambda: sampler.sample(PROGRAM, given, watch=["effect"], seed=1).draws["effect"]


def pyfixest(rows):
    from pyfixest import feols

    data = trial(rows, rows // 20)
    return lambda: feols("y ~ d + x | s", data, vcov="hetero")


def econml(rows):
    from econml.dml import CausalForestDML

    data = aid_trial(np.random.default_rng(0), rows)
    forest = CausalForestDML(discrete_treatment=True, random_state=1)
    return lambda: forest.fit(data.y * 1.0, data.d * 1, X=data.iloc[:, :20])
