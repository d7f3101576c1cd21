"""The same jobs in other tools. As in `workloads`, each takes a size and returns the work to time."""

import logging
import subprocess

from calibration import outcomes
from row_by_row import PROGRAM, row_data
from simulated import trial
from workloads import PRIOR

import bayesie as bi
from bayesie.inference.stan import sampler


def _bambi(formula, data):
    import bambi

    logging.getLogger("pymc").setLevel(logging.ERROR)
    means = data.groupby("s")[["d", "x"]].transform("mean")
    data = data.assign(d_mean=means.d, x_mean=means.x)
    priors = {"d": bambi.Prior("Normal", mu=PRIOR.mean(), sigma=PRIOR.sd())}
    settings = {"chains": 4, "cores": 2, "random_seed": 1, "progressbar": False, "compute_convergence_checks": False}
    return lambda draws=1000: (
        bambi.Model(formula, data, priors=priors).fit(draws=draws, tune=draws, **settings).posterior["d"]
    )


def bambi_gaussian(rows):
    return _bambi("y ~ d + x + d_mean + x_mean + (1|s)", trial(rows, rows // 20))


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


def rstanarm_rate(name, family, rows):
    """Effective draws of the effect a second, with rstanarm's defaults on two cores."""
    program = f"""
    library(rstanarm); data <- read.csv(file("stdin"))
    took <- system.time(fit <- stan_glmer({name} ~ d + x + (1 | s), data, {family}, cores = 2, refresh = 0, seed = 1))
    cat(rstan::ess_bulk(as.array(fit)[, , "d"]) / took[["elapsed"]])
    """
    data = (outcomes(rows, 50) * 1).to_csv()
    return float(
        subprocess.run(["Rscript", "-e", program], input=data, capture_output=True, text=True, check=True).stdout
    )
