"""Speed, always as a ratio to a peer in the same run."""

import logging
import warnings

import numpy as np
import workloads as jobs
from calibration import outcomes
from row_by_row import PROGRAM, row_data
from simulated import trial
from validate import machine, markdown, verdict
from workloads import PRIOR, seconds

import bayesie as bi
from bayesie.inference import sampler


def bambi(formula, data, family="gaussian", priors=None):
    """Seconds for a fit whose compiled code is already cached, and its effective draws for the effect."""
    import arviz
    import bambi as bmb

    logging.getLogger("pymc").setLevel(logging.ERROR)
    means = data.groupby("s")[["d", "x"]].transform("mean")
    data = data.assign(d_mean=means.d, x_mean=means.x)

    def fit(draws):
        model = bmb.Model(formula, data, family=family, priors=priors and {"d": bmb.Prior("Normal", mu=0.2, sigma=0.3)})
        return model.fit(
            draws=draws,
            tune=draws,
            chains=4,
            cores=2,
            random_seed=1,
            progressbar=False,
            compute_convergence_checks=False,
        )

    fit(20)
    took, found = seconds(lambda: fit(1000), 1)
    return took, float(arviz.ess(found.posterior[["d"]])["d"])


def rate(took, effect):
    import arviz

    return float(arviz.ess(sampler.dataset({"effect": np.asarray(effect)}))["effect"]) / took


def our_rate(work):
    took, posterior = seconds(work, 2)
    return rate(took, posterior.samples.effect)


def comparisons():
    """Name, peer, our figure, the peer's, their unit, and the target for ours over theirs."""
    import pyfixest
    from sklearn.linear_model import LogisticRegression
    from sklearn.neighbors import NearestNeighbors

    data = trial(5000, 250)
    theirs = bambi("y ~ d + x + d_mean + x_mean + (1|s)", data, priors=True)[0]
    yield (
        "`itt` and an exact update; 5,000 rows, 250 strata",
        "Bambi",
        seconds(jobs.exact(5000))[0],
        theirs,
        "s",
        1 / 300,
    )
    evidence = bi.itt(data, "y", "d", strata="s", covariates="x")
    took, run = seconds(lambda: sampler.sample(PROGRAM, row_data(data, evidence, PRIOR), watch=["effect"], seed=1), 2)
    yield (
        "Collapsed Stan, with strata effects; the same data",
        "row-by-row Stan",
        our_rate(jobs.collapsed(5000)),
        rate(took, run.draws["effect"]),
        "draws/s",
        15,
    )
    priors = [bi.Mixture([1, 2], [bi.Normal(i / 100, 0.1), bi.SkewNormal(0, 0.3, 2)]) for i in range(100)]
    yield (
        "100 further priors; the same data",
        "one Stan fit",
        seconds(lambda: [bi.update(evidence, p).interval() for p in priors])[0],
        seconds(jobs.collapsed(5000))[0],
        "s",
        1,
    )
    big = trial(1_000_000, 50_000)
    theirs = seconds(lambda: pyfixest.feols("y ~ d + x | s", big, vcov="hetero"))[0]
    yield (
        "`itt` and an exact update; 1,000,000 rows, 50,000 strata",
        "pyfixest's regression",
        seconds(jobs.exact(1_000_000))[0],
        theirs,
        "s",
        2,
    )
    yield "Its peak memory", "the limit", jobs.alone(jobs.exact, 1_000_000)[1], 1000, "MB", 1
    yield (
        "CR2; 1,000,000 rows, 10,000 clusters",
        "a tenth of both",
        *(seconds(jobs.clustered(n))[0] for n in (1_000_000, 100_000)),
        "s",
        15,
    )
    yield (
        "Reading and fitting 10,000 respondents",
        "1,000 respondents",
        *(seconds(jobs.beans(n))[0] for n in (10_000, 1000)),
        "s",
        15,
    )
    other = jobs.six_covariates(1_000_000)
    theirs = seconds(lambda: np.linalg.lstsq(np.column_stack([np.ones(len(other)), other[jobs.SIX]]), other.y))[0]
    yield (
        "Linear surrogate index; 1,000,000 observational rows",
        "one NumPy least-squares fit",
        seconds(jobs.surrogate(1_000_000))[0],
        theirs,
        "s",
        3,
    )
    people = jobs.six_covariates(150_000)

    def score_and_query():
        score = LogisticRegression(C=np.inf).fit(people[jobs.SIX], people.d).predict_proba(people[jobs.SIX])[:, 1:]
        return NearestNeighbors(n_neighbors=1).fit(score[~people.d]).kneighbors(score[people.d])

    yield (
        "Propensity matching; 150,000 rows",
        "scikit-learn's logit and one query",
        seconds(jobs.matching(150_000))[0],
        seconds(score_and_query)[0],
        "s",
        3,
    )
    took, draws = bambi("logistic ~ d + x + d_mean + (1|s)", outcomes(2000, 50).astype({"logistic": int}), "bernoulli")
    yield "Logistic model; 2,000 rows, 50 strata", "Bambi", our_rate(jobs.logistic(2000)), draws / took, "draws/s", 1
    took, draws = bambi("y ~ d + x + (d|s)", trial(5000, 20), priors=True)
    yield (
        "Subgroup model; 5,000 rows, 20 subgroups",
        "Bambi",
        our_rate(jobs.subgroups(5000)),
        draws / took,
        "draws/s",
        1,
    )


def measure():
    warnings.simplefilter("ignore")
    rows = []
    for name, peer, ours, theirs, unit, target in comparisons():
        higher, ratio = unit == "draws/s", ours / theirs
        shown = [f"{value:.3g}" if value > 0.1 else f"1/{1 / value:,.0f}" for value in (ratio, target)]
        figures = [f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}" for value in (ours, theirs)]
        rows.append(
            [
                name,
                figures[0],
                f"{peer}: {figures[1]}",
                shown[0],
                f"{'≥' if higher else '≤'} {shown[1]}",
                verdict(ratio >= target if higher else ratio <= target),
            ]
        )
        print(rows[-1], flush=True)
    return markdown(["Job", "bayesie", "Peer", "Ratio", "Target", "Result"], rows) + f"\n\n{machine()}"
