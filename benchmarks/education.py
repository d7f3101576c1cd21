"""Fit the benchmarks for education, and test them on studies that were held out.

It needs Wolf and Harbatkin's findings from the What Works Clearinghouse (github.com/betsyjwolf/evidence-maps), as a CSV
file with the columns study, measure, estimate and se. Give its path in the variable WWC_EFFECTS.
"""

import os

import numpy as np
import pandas as pd
from scipy import optimize, special, stats
from validate import markdown, verdict

from bayesie.effect.benchmarks import MIXTURES

FOLDS = 10
NARROWEST = 0.03  # SD of a component: the data cannot tell a narrower one from a spike
STARTS = [(0, 0.05, 0.2, 0.05, 0.3), (1, 0.1, 0.5, 0.15, 0.5)]


def mixture(values):
    first = special.expit(values[0])
    return np.array([first, 1 - first]), np.array(values[1:3]), np.array(values[3:5])


def predictive(components, findings):
    """Each finding's distribution under each component, with its own sampling error."""
    _, means, sds = components
    return stats.norm(means, np.hypot(sds, findings.se.to_numpy()[:, None]))


def fit(findings):
    """Two normals for the true effects, by maximum likelihood, with each study counting once in all."""
    shares = 1 / findings.groupby("study").estimate.transform("size").to_numpy()

    def surprise(values):
        components = mixture(values)
        logs = predictive(components, findings).logpdf(findings.estimate.to_numpy()[:, None])
        return -shares @ special.logsumexp(logs, axis=1, b=components[0])

    bounds = [(-4, 4), (-1, 2), (-1, 2), (NARROWEST, 2), (NARROWEST, 2)]
    return mixture(min((optimize.minimize(surprise, start, bounds=bounds) for start in STARTS), key=lambda r: r.fun).x)


def covered_when_held_out(findings):
    studies = np.random.default_rng(1).permutation(findings.study.unique())
    covered = pd.Series(False, findings.index)
    for fold in np.array_split(studies, FOLDS):
        held_out = findings[findings.study.isin(fold)]
        components = fit(findings.drop(held_out.index))
        below = predictive(components, held_out).cdf(held_out.estimate.to_numpy()[:, None]) @ components[0]
        covered[held_out.index] = (below > 0.05) & (below < 0.95)
    return covered


def measure():
    everything = pd.read_csv(os.environ["WWC_EFFECTS"])
    rows = []
    for kind in ("broad", "narrow"):
        findings = everything[everything.measure == kind]
        fitted = np.array(fit(findings)).T.round(3)
        assert np.allclose(fitted, MIXTURES[f"education_{kind}"], atol=0.002), (
            f"Ship {fitted.tolist()} for {kind} tests."
        )
        covered = covered_when_held_out(findings)
        shares = [covered.mean(), covered.groupby(findings.study).mean().mean()]
        counts = [f"{len(findings):,}", findings.study.nunique()]
        met = verdict(all(0.85 <= share <= 0.95 for share in shares))
        rows.append([f"`education_{kind}`", *counts, *(f"{share:.1%}" for share in shares), met])
    return markdown(
        ["Benchmark", "Findings", "Studies", "Findings covered", "With each study once", "85% to 95%"], rows
    )
