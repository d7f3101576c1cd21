"""Each estimator on simulated data where its assumptions hold. Each returns (evidence, truth)."""

import numpy as np
import pandas as pd
from scipy import signal, stats
from scipy.special import expit
from simulated import TRIALS

import bayesie as bi

SHORT = {"outcome": "y", "treatment": "d", "surrogates": ["s1", "s2"], "covariates": "x"}


def two_samples(rng, n=600, n_observational=600, direct=0.0, design=None):
    """The long-term effect is 0.4 + direct."""

    def sample(size, d, shared=0.0):
        x = rng.normal(size=size)
        s1, s2 = 0.4 * d + 0.5 * x + shared + rng.normal(size=size), 0.2 * d + rng.normal(size=size)
        y = 0.75 * s1 + 0.5 * s2 + 0.3 * x + direct * d + rng.normal(size=size)
        return pd.DataFrame({"d": d, "x": x, "s1": s1, "s2": s2, "y": y})

    group = np.arange(n) % 40
    d = {None: rng.random(n) < 0.5, "cluster": group % 2, "strata": rng.random(n) < np.linspace(0.3, 0.7, 40)[group]}[
        design
    ]
    shared = {None: 0, "cluster": 0.4 * rng.normal(size=40)[group], "strata": np.linspace(-0.7, 0.7, 40)[group]}[design]
    return sample(n, d * 1, shared).assign(g=group), sample(
        n_observational, np.zeros(n_observational), np.std(shared) * rng.normal(size=n_observational)
    )


def surrogate(estimator, n_observational=600, design=None, **options):
    def scenario(rng):
        trial, other = two_samples(rng, 600, n_observational, design=design)
        return estimator(trial.drop(columns="y"), other, **SHORT, **options, **({design: "g"} if design else {})), 0.4

    return scenario


def confounded(rng, n=800, binary=False, discrete=False):
    """Returns the data, with each row's true effect in `tau`."""
    x1, x2 = (rng.integers(-1, 2, size=n) if discrete else rng.normal(size=n) for _ in range(2))
    d = rng.random(n) < expit(0.6 * x1 - 0.3 * x2 - 0.5)
    if binary:
        base, tau = expit(x1 + x2 / 2), expit(x1 + x2 / 2 + 0.5) - expit(x1 + x2 / 2)
        y = rng.random(n) < base + d * tau
    else:
        tau = 1 + 0.5 * x1
        y = x1 + x2 + d * tau + (1 + d / 2) * rng.normal(size=n)
    return pd.DataFrame({"y": y, "d": d, "x1": x1, "x2": x2, "tau": tau})


def adjusted(estimator, estimand, binary=False, **options):
    kind = {"binary": binary, "discrete": options.get("method") == "exact"}
    truth = []

    def scenario(rng):
        if not truth:
            everyone = confounded(np.random.default_rng(0), 1_000_000, **kind)
            truth.append(everyone.tau[everyone.d].mean() if estimand == "att" else everyone.tau.mean())
        return estimator(
            confounded(rng, **kind), "y", "d", covariates=["x1", "x2"], estimand=estimand, **options
        ), truth[0]

    return scenario


def instrumented(rng, strength, n=500):
    z, u = rng.normal(size=(2, n))
    d = strength * z + u
    return pd.DataFrame({"z": z, "d": d, "y": 0.5 * d + 0.8 * u + 0.6 * rng.normal(size=n)})


def panel(rng, starts, periods=8):
    """Effects grow by one each period, which misleads two-way fixed effects."""
    unit, t = np.divmod(np.arange(len(starts) * periods), periods)
    tau = np.maximum(t - np.array(starts)[unit] + 1, 0)
    noise = signal.lfilter([1], [1, -0.5], rng.normal(size=(len(starts), periods))).ravel()
    return pd.DataFrame({"unit": unit, "t": t, "d": tau > 0, "tau": tau, "y": unit % 7 + t / 2 + tau + noise})


def staggered(rng):
    return bi.did(panel(rng, rng.choice([3, 5, 99], 120)), "y", "d", unit="unit", time="t"), (15 + 6) / 8


def weighted_states(rng):
    data = panel(rng, [4] * 12 + [99] * 38)
    return bi.did(data.assign(w=rng.lognormal(size=50)[data.unit]), "y", "d", unit="unit", time="t", weights="w"), 2.5


def trends_by_trait(rng, units=400, starts=(2,), periods=3, bent=None):
    """Trends and adoption both follow a trait. One of the two may be `bent`, so that its model is wrong."""
    x = rng.normal(size=units)
    adopts = rng.random(units) < expit(0.7 * x - 0.5 - (0.4 * x**2 if bent == "adoption" else 0))
    start = np.where(adopts, rng.choice(starts, units), 99)
    unit, t = np.divmod(np.arange(units * periods), periods)
    slope = x + (0.3 * x**2 if bent == "trend" else 0)
    d = t >= start[unit]
    y = unit % 7 + slope[unit] * t + d * 1.0 + rng.normal(size=len(t))
    return pd.DataFrame({"unit": unit, "t": t, "d": d, "x": x[unit], "y": y})


def given_a_trait(**design):
    return lambda rng: (bi.did(trends_by_trait(rng, **design), "y", "d", unit="unit", time="t", covariates="x"), 1.0)


def few_clusters(rng):
    c = np.arange(600) % 30
    data = pd.DataFrame({"c": c, "d": c < 3, "x": rng.normal(size=600)})
    data["y"] = data.x + data.d + rng.normal(size=30)[c] / 2 + rng.normal(size=600)
    return bi.response_surface(data, "y", "d", covariates="x", cluster="c"), 1.0


def few_treated(starts):
    def scenario(rng):
        data = panel(rng, starts + [99] * 25)
        return bi.did(data, "y", "d", unit="unit", time="t"), data.tau[data.d].mean()

    return scenario


def series(rng, rho=0.4, n=96):
    t = np.arange(n)
    noise = signal.lfilter([1], [1, -rho], rng.normal(size=n + 30))[30:]
    return pd.DataFrame(
        {"t": t, "d": t >= 60, "y": 0.05 * t + np.sin(t * np.pi / 6) + (t >= 60) * (2 + 0.1 * (t - 60)) + noise}
    )


def interrupted(**options):
    return lambda rng: (bi.interrupted_series(series(rng), "y", "d", time="t", season=12, **options), 2.0)


def discontinuity(fuzzy):
    def scenario(rng):
        x = rng.uniform(-1, 1, 1500)
        d = rng.random(1500) < (0.15 + 0.7 * (x >= 0) if fuzzy else x >= 0)
        data = pd.DataFrame({"x": x, "d": d, "y": x + x**2 / 2 + 0.5 * d + rng.normal(size=1500) / 2})
        return bi.rd(data, "y", "d", running="x", cutoff=0), 0.5

    return scenario


def quantile(rng):
    d = np.arange(600) % 2
    data = pd.DataFrame({"d": d, "y": (rng.random(600) < 0.6) * rng.lognormal(0.3 * d)})
    return bi.quantile_effects(data, "y", "d", quantiles=[0.75])[0.75], np.exp(stats.norm.ppf(0.35 / 0.6)) * np.expm1(
        0.3
    )


def randomised(design):
    def scenario(rng):
        data, options, truth = design(rng)
        return bi.update(bi.itt(data, "y", "d", **options), bi.Flat()), truth

    return scenario


def aid_trial(rng, n=17755, gap=0.04, covariates=20):
    """The simulated financial-aid trial: those likeliest to act anyway respond most."""
    x = rng.standard_normal((n, covariates))
    x[:, 0] = rng.random(n) < 0.712
    d = rng.random(n) < 0.5
    base, tau = (np.clip(expit(-1.35 + x[:, 0] + 0.4 * x[:, 1] - 0.3 * x[:, 2]), 0.02, 0.9), 0.04 + gap * x[:, 0])
    return pd.DataFrame(x).add_prefix("x").assign(d=d, y=rng.random(n) < base + d * tau, tau=tau)


SCENARIOS = {
    **{f"ITT posterior, flat prior: {design.__name__.replace('_', ' ')}": randomised(design) for design in TRIALS},
    "Surrogate index": surrogate(bi.surrogate_index),
    "Surrogate index, small observational sample": surrogate(bi.surrogate_index, 80),
    "Surrogate index, clusters": surrogate(bi.surrogate_index, design="cluster"),
    "Surrogate index, strata": surrogate(bi.surrogate_index, design="strata"),
    "Surrogate score": surrogate(bi.surrogate_score),
    "Surrogate score, small observational sample": surrogate(bi.surrogate_score, 200),
    "Surrogate score, strata": surrogate(bi.surrogate_score, design="strata"),
    "Surrogate, doubly robust": surrogate(bi.surrogate_score, doubly_robust=True),
    "Surrogate, doubly robust, small observational sample": surrogate(bi.surrogate_score, 200, doubly_robust=True),
    "Differences given covariates": given_a_trait(),
    "Differences given covariates, 60 units": given_a_trait(units=60),
    "Differences given covariates, staggered": given_a_trait(starts=(2, 3, 4), periods=5),
    "Differences given covariates, wrong model of the trend": given_a_trait(bent="trend"),
    "Differences given covariates, wrong model of adoption": given_a_trait(bent="adoption"),
    "Response surface, ATE": adjusted(bi.response_surface, "ate"),
    "Response surface, 0/1 outcome, ATT": adjusted(bi.response_surface, "att", binary=True),
    "Response surface, 3 of 30 clusters treated": few_clusters,
    "AIPW, ATE": adjusted(bi.aipw, "ate"),
    "AIPW, ATT": adjusted(bi.aipw, "att"),
    "Exact matching, ATT": adjusted(bi.match, "att", method="exact"),
    "Exact matching, ATE": adjusted(bi.match, "ate", method="exact"),
    "Propensity matching, ATT": adjusted(bi.match, "att"),
    "Propensity matching, ATE": adjusted(bi.match, "ate"),
    "IV, strong": lambda rng: (bi.iv(instrumented(rng, 0.6), "y", "d", instruments="z"), 0.5),
    "IV, weak": lambda rng: (bi.iv(instrumented(rng, 0.04), "y", "d", instruments="z"), 0.5),
    "Staggered differences": staggered,
    "Differences, very unequal weights": weighted_states,
    "Differences, one treated unit": few_treated([4]),
    "Differences, three treated units": few_treated([3, 4, 4]),
    "Interrupted series": interrupted(),
    "Sharp discontinuity": discontinuity(False),
    "Fuzzy discontinuity": discontinuity(True),
    "Quantile effect, 40% zeros": quantile,
}


def coverage(scenario, trials, seed=0):
    found = [scenario(np.random.default_rng([seed, trial])) for trial in range(trials)]
    return np.mean([result.interval()[0] <= truth <= result.interval()[1] for result, truth in found])
