import numpy as np
import pandas as pd
import pytest
from calibration import PRIORS, outcomes
from scipy import stats
from scipy.special import expit, logit, logsumexp
from simulated import clustered, trial

import bayesie as bi
from bayesie.commands.examples import simulated_firms
from bayesie.inference.stan import sampler
from bayesie.inference.stan.outcome_models import Logistic

pytestmark = pytest.mark.slow
SPIKED = bi.Mixture([0.3, 0.7], [bi.Normal(0, 1e-4), bi.SkewNormal(0.15, 0.1, 3)])


def fit(evidence, prior, name, **options):
    if name == "subgroups":
        return bi.subgroups(evidence, prior, by="s", **options).overall
    return bi.update(evidence, prior, model=name, engine="stan", **options)


@pytest.mark.parametrize("name", PRIORS)
def test_with_the_likelihood_off_the_effect_has_the_elicited_prior(name):
    drawn = fit(bi.itt(outcomes(), name, "d", strata="s", covariates="x"), SPIKED, name, prior_only=True)
    x = np.array([-0.001, 0.001, 0.1, 0.17, 0.22, 0.3])
    assert drawn.cdf(x) == pytest.approx(SPIKED.cdf(x), abs=0.035)
    assert drawn.mean() == pytest.approx(SPIKED.mean(), abs=4 * drawn.mcse)


@pytest.mark.parametrize("prior", [bi.Flat(), SPIKED])
def test_logistic_posterior_matches_quadrature(prior):
    data = pd.DataFrame({"d": np.repeat([0, 1], 40), "y": np.r_[np.arange(40) < 6, np.arange(40) < 13]})
    found = bi.update(bi.itt(data, "y", "d"), prior, model="logistic")
    effect = np.linspace(-0.5, 0.7, 1201)[:, None]
    p0 = np.linspace(0.0005, 0.9995, 1000)
    p1 = np.clip(p0 + effect, 1e-9, 1 - 1e-9)
    level = np.log(p0 * p1 / (1 - p0) / (1 - p1)) / 2
    nuisance = stats.norm.pdf(level, np.log(19.5 / 61.5), 2) * (1 / (p0 * (1 - p0)) + 1 / (p1 * (1 - p1)))
    weights = (stats.binom.pmf(6, 40, p0) * stats.binom.pmf(13, 40, p1) * nuisance).sum(axis=1)
    weights *= 1 if isinstance(prior, bi.Flat) else np.diff(prior.cdf(np.linspace(-0.5005, 0.7005, 1202)))
    assert found.mean() == pytest.approx(np.average(effect[:, 0], weights=weights), abs=4 * found.mcse)


def log_likelihood_of_arm(name, y, means, everyone):
    """At each mean, with the arm's other parameters integrated out on a grid, by SciPy's densities."""
    means = means[:, None, None]
    if name == "count":
        log_shape = np.linspace(-5, 8, 131)[:, None]
        shape = np.exp(log_shape)
        terms = stats.nbinom.logpmf(y, shape, shape / (shape + means)).sum(axis=2)
        return logsumexp(terms + stats.norm.logpdf(log_shape[:, 0], 1, 1.5), axis=1)
    centre, spread = logit(((everyone > 0).sum() + 0.5) / (len(everyone) + 1)), np.log(everyone[everyone > 0]).std()
    log_odds, log_sigma = np.linspace(-3, 4, 71)[:, None], np.linspace(-1.2, 1, 67)
    chance, sigma = expit(log_odds), np.exp(log_sigma)
    terms = stats.norm.logpdf(log_odds, centre, 2) + stats.norm.logpdf(log_sigma, np.log(spread), 0.5)
    terms = terms + stats.binom.logpmf((y > 0).sum(), len(y), chance)
    for amount in y[y > 0]:
        terms = terms + stats.norm.logpdf(np.log(amount), np.log(means / chance) - sigma**2 / 2, sigma)
    return logsumexp(terms, axis=(1, 2))


@pytest.mark.parametrize("name", ["count", "two_part"])
def test_count_and_two_part_posteriors_match_quadrature(name):
    data, prior = outcomes(80), bi.Normal(-1, 1)
    found = bi.update(bi.itt(data, name, "d"), prior, model=name)
    y, means = data[name].to_numpy(), np.linspace(0.1, 9, 300)
    control, treated = (log_likelihood_of_arm(name, y[data.d == arm], means, y) for arm in (0, 1))
    effect, level = means - means[:, None], np.log(means * means[:, None]) / 2
    logs = control[:, None] + treated + prior.logpdf(effect) + stats.norm.logpdf(level, np.log(y.mean()), 1)
    weights = np.exp(logs - logs.max()) * (1 / means + 1 / means[:, None])  # from (effect, level) to the two means
    mean = np.average(effect, weights=weights)
    assert found.mean() == pytest.approx(mean, abs=4 * found.mcse)
    assert found.sd() == pytest.approx(np.average((effect - mean) ** 2, weights=weights) ** 0.5, rel=0.06)


def test_guides_to_the_group_effects_do_not_alter_their_prior():
    data = outcomes(48, 4).assign(c=np.arange(48) % 8)
    model = Logistic(bi.itt(data, "logistic", "d", strata="s", cluster="c").trial.sample)
    given = model.data(model.y) | {"prior_only": 1, "T": 2, "effects": [-0.1, 0.1], "pilot": [7, 0, 1]}
    given["information"] /= 4  # still far from none, yet gentle enough to sample with no likelihood
    draws = sampler.sample("logistic", given, watch=["effect", "group_sd"], seed=1).draws
    assert draws["group_sd"].mean(axis=(0, 1)) == pytest.approx([stats.halfnorm.mean(scale=1.5)] * 2, abs=0.12)
    for k, effects in enumerate(model.groups.split(draws["group_effect"])):
        standard = effects / draws["group_sd"][..., [k]]
        assert standard.std() == pytest.approx(1, abs=0.05)
        assert standard.mean(axis=2).std() == pytest.approx(effects.shape[2] ** -0.5, rel=0.1)


def test_no_chain_of_the_count_model_is_trapped_at_a_huge_shape():
    evidence = bi.itt(outcomes(2000, 50), "count", "d", strata="s", covariates="x")
    found = bi.update(evidence, bi.Flat(), model="count")
    assert found.diagnostics.attempts == 1 and found.mean() == pytest.approx(evidence.estimate, abs=2 * evidence.se)


@pytest.mark.parametrize(
    ("outcome", "model"), [("exports_any", "logistic"), ("variety", "count"), ("export_value", "two_part")]
)
def test_the_demos_outcomes_converge_and_agree_with_least_squares(outcome, model):
    evidence = bi.itt(simulated_firms(), outcome, "assigned", strata="stratum", covariates="exports_any_2018")
    found = bi.update(evidence, bi.Flat(), model=model)
    assert found.diagnostics.divergences == 0 and found.diagnostics.rhat < 1.01
    assert found.mean() == pytest.approx(evidence.estimate, abs=2 * max(evidence.se, found.sd()))
    if model == "two_part":
        assert float(found.samples.effect_on_any.mean()) == pytest.approx(-0.015, abs=0.02)


def test_unequal_shares_and_clusters_are_honoured():
    rng = np.random.default_rng(0)
    level = np.repeat(rng.normal(size=80), 8)
    data = pd.DataFrame(
        {
            "s": np.repeat(np.arange(80), 8),
            "d": rng.random(640) < expit(1.5 * level),
            "y": rng.random(640) < expit(1.5 * level),
        }
    )
    assert bi.itt(data, "y", "d").estimate > 0.2
    assert abs(bi.update(bi.itt(data, "y", "d", strata="s"), bi.Flat(), model="logistic").mean()) < 0.09
    evidence = bi.itt(clustered(rng)[0].assign(y=lambda f: f.y > 0), "y", "d", cluster="c")
    assert bi.update(evidence, bi.Flat(), model="logistic").sd() == pytest.approx(evidence.se, rel=0.2)


def test_predictive_checks_tell_a_fitting_model_from_a_misfit():
    data = outcomes(500)
    money, plain = (bi.itt(data, name, "d", strata="s", covariates="x") for name in ("two_part", "y"))
    assert "share of zeros" in bi.predictive_check(bi.update(money, bi.Normal(0, 1))).message
    for posterior in (bi.update(plain, bi.Normal(0, 1)), bi.update(money, bi.Flat(), model="two_part")):
        assert bi.predictive_check(posterior).values["misfits"] == 0


def test_separation_and_impossible_effects_are_reported():
    data = trial(100).assign(y=lambda f: f.x > 0.5)
    found = bi.update(bi.itt(data, "y", "d", covariates="x"), bi.Normal(0, 0.3), model="logistic")
    checks = {check.name: check for check in found.checks}
    mean = data.y[data.d == 0].mean()
    assert not checks["separation"].passed
    assert checks["impossible effects"].values["mass"] == pytest.approx(
        stats.norm.cdf(-mean / 0.3) + stats.norm.sf((1 - mean) / 0.3)
    )


def test_subgroups_are_pooled_around_their_size_weighted_average():
    rng = np.random.default_rng(0)
    g, d = np.repeat(np.arange(6), [600, 400, 200, 20, 20, 10]), np.arange(1250) % 2
    d[g == 5] = 1
    data = pd.DataFrame(
        {"g": g, "d": d, "y": g + d * (0.2 + 0.3 * (g == 1)) + rng.normal(size=1250) * np.where(g == 4, 5, 1)}
    )
    found = bi.subgroups(
        bi.itt(data, "y", "d", strata="g"), bi.Normal(0.2, 0.3), by="g", priors={3: bi.Normal(2, 0.01)}
    )
    table, samples = found.table(threshold=0.1), found.overall.samples
    assert samples.subgroup_effect.values @ (table.n.values / 1250) == pytest.approx(samples.effect.values, abs=1e-5)
    alone = bi.itt(data[g == 1], "y", "d")
    assert (found.unpooled["1"].estimate, found.unpooled["1"].se) == pytest.approx((alone.estimate, alone.se))
    assert (
        table.pooling["0"] < table.pooling["3"] < table.pooling["4"] < table.pooling["5"] == pytest.approx(1, abs=1e-3)
    )
    assert "'5' cannot compare" in repr(found) and found.new_site.sd() > 2 * found.overall.sd()
    assert bi.predictive_check(found.overall).values["misfits"] == 0
    assert found.own["3"].mean() == pytest.approx(2, abs=0.01) and found.difference(1, 0).prob_above(0) > 0.5


def test_subgroups_of_a_rare_outcome_are_not_drawn_to_the_sites_without_events():
    d = np.arange(1200) % 4 == 0
    data = pd.DataFrame(
        {"g": np.arange(1200) // 40, "d": d, "y": np.random.default_rng(0).random(1200) < 0.05 + 0.05 * d}
    )
    evidence = bi.itt(data, "y", "d", strata="g")
    found = bi.subgroups(evidence, by="g")
    assert found.overall.interval() == pytest.approx(evidence.interval(), abs=0.2 * evidence.se)
    assert found.table().eval("lower < 0.05 < upper").mean() > 0.9


@pytest.mark.slow
def test_a_long_tailed_covariate_does_not_wreck_a_log_link_and_a_misfit_is_refused():
    rng, d = np.random.default_rng(1), np.arange(400) % 2
    x = rng.negative_binomial(0.7, 0.15, 400)
    evidence = bi.itt(pd.DataFrame({"x": x, "d": d, "y": rng.poisson(0.2 + x + d)}), "y", "d", covariates="x")
    assert bi.update(evidence, bi.Flat(), model="count").mean() == pytest.approx(1, abs=3 * evidence.se)
    earnings = (rng.random(400) < 0.5) * rng.normal(1000, 150, 400)
    topped_up = pd.DataFrame({"d": d, "y": np.where(earnings == 0, d * rng.uniform(1, 10, 400), earnings)})
    with pytest.raises(bi.BayesieError, match=r"[Uu]se the Gaussian model"):
        bi.update(bi.itt(topped_up, "y", "d"), bi.Flat(), model="two_part")


def test_subgroups_in_a_clustered_trial_keep_the_clustered_uncertainty():
    evidence = bi.itt(clustered(np.random.default_rng(0))[0].assign(g=np.arange(1000) % 3), "y", "d", cluster="c")
    found = bi.subgroups(evidence, by="g")
    assert found.overall.mean() == pytest.approx(evidence.estimate, abs=4 * found.overall.mcse)
    assert found.overall.sd() == pytest.approx(evidence.se, rel=0.15)
    assert found.difference(0, 1).sd() < 1.4 * evidence.se  # cluster effects cancel; if they did not, it would be 1.9


@pytest.mark.parametrize(
    ("outcome", "options", "message"),
    [
        ("y", {"model": "two_part"}, "amounts of zero or more"),
        ("two_part", {"model": "count"}, "whole numbers"),
        ("count", {"model": "logistic"}, "0 or 1"),
        ("logistic", {"model": "logistic", "engine": "exact"}, "needs Stan"),
    ],
)
def test_refusals(outcome, options, message):
    with pytest.raises(bi.InputError, match=message):
        bi.update(bi.itt(outcomes(), outcome, "d"), bi.Flat(), **options)


@pytest.mark.slow
def test_a_large_trial_of_counts_converges_at_the_first_attempt():
    evidence = bi.itt(outcomes(20_000, 20, seed=7), "count", "d", strata="s", covariates="x")
    posterior = bi.update(evidence, bi.Flat(), model="count")
    assert posterior.diagnostics.attempts == 1
    assert posterior.mean() == pytest.approx(evidence.estimate, abs=evidence.se)
