import numpy as np
import pytest
from scipy import integrate, stats
from simulated import trial

import bayesie as bi


@pytest.mark.parametrize("seed", range(25))
def test_normal_mixture_prior_matches_the_closed_form(seed):
    rng = np.random.default_rng(seed)
    unit = 10.0 ** rng.integers(-4, 7)
    w, m, s = (
        rng.dirichlet([1, 1, 1]),
        rng.normal(0, 10 ** rng.uniform(0, 2.5), 3) * unit,
        10 ** rng.uniform(-4, 2, 3) * unit,
    )
    estimate, se = rng.normal() * unit, unit
    posterior = bi.update(bi.from_estimate(estimate, se), bi.Mixture(w, list(map(bi.Normal, m, s))))
    logs = np.log(w) + stats.norm.logpdf(estimate, m, np.hypot(s, se))
    w = np.exp(logs - logs.max()) / np.exp(logs - logs.max()).sum()
    v = 1 / (s**-2 + se**-2)
    m = v * (m / s**2 + estimate / se**2)
    sd = np.sqrt(w @ (v + (m - w @ m) ** 2))
    assert (posterior.mean(), posterior.sd()) == pytest.approx((w @ m, sd), abs=1e-6 * sd)
    for p in (0.001, 0.025, 0.5, 0.975):
        x = posterior.quantile(p)
        assert (posterior.cdf(x), w @ stats.norm.cdf(x, m, np.sqrt(v))) == pytest.approx((p, p), abs=1e-6)


@pytest.mark.parametrize("df", [1, 3, 30])
def test_flat_prior_returns_the_t_interval(df):
    evidence = bi.from_estimate(2, 0.5, df)
    assert bi.update(evidence, bi.Flat()).interval() == pytest.approx(stats.t.interval(0.95, df, 2, 0.5), rel=1e-5)


def test_skew_normal_prior_matches_scipy_before_and_after():
    prior, theirs = bi.SkewNormal(0.2, 0.3, 4), stats.skewnorm(4, 0.2, 0.3)
    assert [prior.mean(), prior.sd(), prior.cdf(0.3), prior.quantile(0.9)] == pytest.approx(
        [theirs.mean(), theirs.std(), theirs.cdf(0.3), theirs.ppf(0.9)]
    )
    moments = [
        integrate.quad(lambda x, k=k: x**k * theirs.pdf(x) * stats.t.pdf(x, 5, -0.3, 0.1), -2, 4, points=[0.2])[0]
        for k in (0, 1)
    ]
    assert bi.update(bi.from_estimate(-0.3, 0.1, 5), prior).mean() == pytest.approx(moments[1] / moments[0], rel=1e-6)


def test_collapsed_likelihood_matches_the_full_covariance_matrix():
    data = trial(40, 8, seed=2).assign(w=np.linspace(0.5, 1.5, 40))
    evidence = bi.itt(data, "y", "d", strata="s", covariates="x", weights="w", se="classical", weighting="regression")
    means = [
        (data[c] * data.w).groupby(data.s).transform("sum") / data.w.groupby(data.s).transform("sum") for c in "dx"
    ]
    x, same = np.column_stack([np.ones(40), data.x, *means]), np.equal.outer(data.s.values, data.s.values)

    def marginal(log_ratio, effect):
        precision = np.linalg.inv(np.diag(1 / data.w) + np.exp(2 * log_ratio) * same)
        r, gram = (data.y - effect * data.d).to_numpy(), x.T @ precision @ x
        squares = r @ precision @ r - r @ precision @ x @ np.linalg.solve(gram, x.T @ precision @ r)
        prior = stats.halfcauchy.pdf(np.exp(log_ratio), scale=evidence.likelihood.ratio_scale) * np.exp(log_ratio)
        return prior * np.sqrt(np.linalg.det(precision) / np.linalg.det(gram)) * (squares / 30) ** -18

    effects = evidence.estimate + evidence.se * np.array([0, 1, -3, 10])
    expected = np.log([integrate.quad(marginal, -15, 7, args=(e,), epsabs=0)[0] for e in effects])
    found = evidence.log_likelihood(effects)
    assert found - found[0] == pytest.approx(expected - expected[0], abs=1e-4)


def test_units_are_converted():
    data = trial(20_000).assign(binary=lambda f: f.y > 0, money=lambda f: np.exp(f.y / 2))
    control = data[data.d == 0]
    for outcome, units, factor in [
        ("binary", "pp", 0.01),
        ("y", "sd", control.y.std()),
        ("money", "percent", control.money.mean() / 100),
    ]:
        posterior = bi.update(bi.itt(data, outcome, "d"), bi.Normal(5, 2, units=units))
        assert (posterior.prior.mean(), posterior.prior.sd()) == pytest.approx((5 * factor, 2 * factor), rel=2e-3)


@pytest.mark.parametrize(
    ("outcome", "prior", "message"),
    [
        ("binary", lambda: bi.Normal(10, 5), "impossible"),
        ("y", lambda: bi.Normal(5, 2, units="pp"), "between 0 and 1"),
        ("y", lambda: bi.Normal(5, 2, units="%"), "ambiguous"),
        ("y", lambda: bi.Normal(5, 2, units="percnet"), "Did you mean 'percent'"),
        ("log_y", lambda: bi.Normal(5, 2, units="percent"), "looks like a logged"),
        ("y", lambda: bi.Normal(0, 1, outcome="other"), "about 'other'"),
        ("y", lambda: bi.Normal(0, 1, estimand="LATE"), "about the LATE"),
        ("y", lambda: bi.Normal(0, 0), "above zero"),
        ("y", lambda: bi.Mixture([1, 1], [bi.Normal(0, 1), bi.Normal(0, 1, units="sd")]), "differ in their units"),
    ],
)
def test_refused_priors(outcome, prior, message):
    with pytest.raises(bi.InputError, match=message):
        bi.update(bi.itt(trial().assign(binary=lambda f: f.y > 0, log_y=lambda f: f.y + 5), outcome, "d"), prior())


def test_results_are_frozen_and_print():
    posterior = bi.update(bi.itt(trial().rename(columns={"y": "<b>"}), "<b>", "d"), bi.Normal(0, 1))
    with pytest.raises(AttributeError):
        posterior.evidence.estimate = 0
    assert "95% interval" in repr(posterior) and "&lt;b&gt;" in posterior._repr_html_()
