"""Simulated studies with known effects. Each takes a generator and returns (data, arguments, truth)."""

import numpy as np
import pandas as pd
from scipy.special import expit

EFFECT = 0.3


def trial(n=200, strata=20, seed=0, effect=EFFECT):
    """A plain stratified trial, with a covariate."""
    rng = np.random.default_rng(seed)
    s, x, d = np.arange(n) % strata, rng.normal(size=n), rng.integers(2, size=n)
    y = rng.normal(size=strata)[s] + 0.5 * x + effect * d + rng.normal(size=n)
    return pd.DataFrame({"y": y, "d": d, "s": s, "x": x})


def unequal_shares(rng):
    level = rng.normal(size=60)
    s = np.repeat(np.arange(60), 6)
    d = rng.random(360) < expit(1.5 * level[s])
    return (pd.DataFrame({"y": level[s] + EFFECT * d + rng.normal(size=360), "d": d, "s": s}), {"strata": "s"}, EFFECT)


def clustered(rng):
    c = np.repeat(np.arange(40), 25)
    d = rng.permutation(np.arange(40) % 2)[c]
    y = 0.45 * rng.normal(size=40)[c] + EFFECT * d + rng.normal(size=1000)
    return pd.DataFrame({"y": y, "d": d, "c": c}), {"cluster": "c"}, EFFECT


def unequal_noise(rng):
    s, d = np.repeat(np.arange(40), 10), np.tile(np.arange(10) < 2, 40)
    y = rng.normal(size=40)[s] + EFFECT * d + (1 + 2 * d) * rng.normal(size=400)
    return pd.DataFrame({"y": y, "d": d, "s": s}), {"strata": "s"}, EFFECT


def binary_pairs(rng):
    s, d = np.repeat(np.arange(100), 2), np.tile([0, 1], 100)
    y = rng.random(200) < rng.uniform(0.1, 0.8, 100)[s] + 0.1 * d
    return pd.DataFrame({"y": y, "d": d, "s": s}), {"strata": "s"}, 0.1


TRIALS = [unequal_shares, clustered, unequal_noise, binary_pairs]
