"""Simulated trials in sites whose effects differ. Shared by the tests and the validation page."""

import numpy as np
import pandas as pd

import bayesie as bi

AVERAGE = 0.2


def in_sites(rng, sites, between_sd, uneven=False, noise=None):
    """Uneven sites have 30 to 600 rows, and treat 30% to 70% of them."""
    sizes = np.geomspace(30, 600, sites).astype(int) if uneven else np.full(sites, 200)
    shares = rng.uniform(0.3, 0.7, sites) if uneven else np.full(sites, 0.5)
    site = np.arange(sites).repeat(sizes)
    d = np.concatenate([np.arange(size) < share * size for size, share in zip(sizes, shares, strict=True)])
    errors = noise(rng, len(site)) if noise else rng.normal(size=len(site))
    y = rng.normal(size=sites)[site] + d * rng.normal(AVERAGE, between_sd, sites)[site] + errors
    return pd.DataFrame({"y": y, "d": d * 1, "site": site})


def covered(rng, sites, between_sd, uneven=False, noise=None):
    """Whether the trial's own interval covers the average; that at scale does; and its range covers a new site."""
    trial = bi.itt(in_sites(rng, sites, between_sd, uneven, noise), "y", "d", strata="site")
    scaled = bi.at_scale(trial, sites="site")
    cases = [
        (trial.interval(), AVERAGE),
        (scaled.interval(), AVERAGE),
        (scaled.new_site, rng.normal(AVERAGE, between_sd)),
    ]
    return [lower < truth < upper for (lower, upper), truth in cases]
