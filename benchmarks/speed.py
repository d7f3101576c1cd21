"""Speed, always as a ratio to a peer in the same run."""

import shutil
import warnings

import numpy as np
import peers
import workloads as jobs
from footprint import footprint
from simulated import trial
from validate import machine, markdown, verdict
from workloads import seconds

import bayesie as bi
from bayesie.inference.datasets import dataset


def bambi(work):
    """Seconds for a fit whose compiled code is already cached, and its draws of the effect."""
    work(draws=20)
    return seconds(work, 1)


def rate(took, effect):
    import arviz

    return float(arviz.ess(dataset({"effect": np.asarray(effect)}))["effect"]) / took


def our_rate(work, repeats=3):
    took, posterior = seconds(work, repeats)
    return rate(took, posterior.samples.effect)


def comparisons():
    """Name, peer, our figure, the peer's, their unit, and the target for ours over theirs."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.neighbors import NearestNeighbors

    theirs = bambi(peers.bambi_gaussian(5000))[0]
    yield (
        "`itt` and an exact update; 5,000 rows, 250 strata",
        "Bambi",
        seconds(jobs.exact(5000))[0],
        theirs,
        "s",
        1 / 300,
    )
    evidence = bi.itt(trial(5000, 250), "y", "d", strata="s", covariates="x")
    yield (
        "Collapsed Stan, with strata effects; the same data",
        "row-by-row Stan",
        our_rate(jobs.collapsed(5000), 10),  # so short that one run is mostly the machine's noise
        rate(*seconds(peers.row_by_row(5000))),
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
    theirs = seconds(peers.pyfixest(1_000_000))[0]
    yield (
        "`itt` and an exact update; 1,000,000 rows, 50,000 strata",
        "pyfixest's regression",
        seconds(jobs.exact(1_000_000))[0],
        theirs,
        "s",
        2,
    )
    yield "Its peak memory", "the limit", footprint(jobs.exact, 1_000_000)[1], 1000, "MB", 1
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
    for name, family in (("logistic", "binomial"), ("count", "neg_binomial_2")) if shutil.which("Rscript") else ():
        ours = our_rate(jobs.outcome_model(name, 2000))
        yield (
            f"The {name} model; 2,000 rows, 50 strata",
            "rstanarm",
            ours,
            peers.rstanarm_rate(name, family, 2000),
            "draws/s",
            10,
        )
    theirs = rate(*bambi(peers.bambi_subgroups(5000)))
    yield ("Subgroup model; 5,000 rows, 20 subgroups", "Bambi", our_rate(jobs.subgroups(5000)), theirs, "draws/s", 1)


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
