"""Trials on which the textbook regression misleads. All data are simulated."""

import math

import numpy as np
import pandas as pd
import pytest
from conftest import STUDY
from scipy import stats
from simulated import trial, unequal_shares

import bayesie as bi
from bayesie.regression.least_squares import least_squares
from bayesie.report.labels import analysis_label


def lopsided(seed=0):
    rng = np.random.default_rng(seed)
    s = np.repeat([0, 1], 1000)
    d = np.append(np.arange(1000) < 500, np.arange(1000) < 100) * 1
    return pd.DataFrame({"s": s, "d": d, "x": rng.normal(size=2000), "y": rng.normal(size=2000) + 2 * d * (s == 0)})


def by_stratum(data, treated=1):
    means = data.groupby(["s", "d"]).y.mean().unstack()
    return (data.s.value_counts(normalize=True) * (means[treated] - means[0])).sum()


def test_uneven_strata_count_by_their_size():
    data = lopsided()
    evidence, dummies = (bi.itt(data, "y", "d", strata="s", weighting=how) for how in ("auto", "regression"))
    assert evidence.estimate == pytest.approx(by_stratum(data))
    assert evidence.check("weighting").values["regression"] == pytest.approx(dummies.estimate)
    assert dummies.estimate > evidence.estimate + 4 * evidence.se
    assert bi.update(evidence, bi.Flat()).interval() == pytest.approx(evidence.interval(), abs=0.02 * evidence.se)


def test_another_arms_effect_does_not_leak():
    d = np.concatenate([np.repeat([0, 1, 2], counts) for counts in ([450, 45, 405], [90, 405, 405])])
    data = pd.DataFrame({"s": np.repeat([0, 1], 900), "d": d, "y": np.random.default_rng(0).normal(size=1800)})
    moved = data.assign(y=data.y + 5 * (data.d == 2) * data.s)
    before, after = (bi.itt(one, "y", "d", treated=1, control=0, strata="s").estimate for one in (data, moved))
    assert before == pytest.approx(after) == pytest.approx(by_stratum(data))


def test_even_strata_keep_the_regression():
    data = trial(400).assign(d=np.arange(400) // 20 % 2)
    ours, textbook = (
        bi.itt(data, "y", "d", strata="s"),
        bi.itt(data, "y", "d", strata="s", se="HC2", weighting="regression"),
    )
    assert (ours.estimate, ours.se, ours.df) == (textbook.estimate, textbook.se, textbook.df)


def test_the_study_weights_compliers_as_it_does_the_offer(study, record):
    data = lopsided().assign(took=lambda f: f.d * (np.arange(2000) % 2))
    text = 'data = "data.csv"\n[[outcome]]\nname = "y"\n[design]\ntreatment = "d"\nstrata = "s"\ntake_up = "took"\n'
    offer, compliers = (one.frequentist.estimate for one in record(study(text=text, data=data)).analyses)
    assert (offer, compliers) == pytest.approx((by_stratum(data), 2 * by_stratum(data)))
    plain = record(study('weighting = "Regression"', text=text, data=data)).analyses[0]
    assert plain.frequentist.estimate == pytest.approx(
        bi.itt(data, "y", "d", strata="s", weighting="regression").estimate
    )


def test_weighted_residuals_have_the_variance_of_the_dense_formula():
    data = unequal_shares(np.random.default_rng(0))[0][:60]
    x, w = np.random.default_rng(1).normal(size=(60, 2)), np.linspace(0.2, 3, 60)
    design = np.column_stack([x, pd.get_dummies(data.s)]).astype(float)
    annihilator = np.eye(60) - design @ np.linalg.solve(design.T @ (w[:, None] * design), design.T * w)
    fit = least_squares(data.y.to_numpy(), x, data.s.to_numpy(), w)
    assert fit.residual_share() == pytest.approx((annihilator**2).sum(axis=1))


def test_a_small_arm_with_no_event_shows_no_effect():
    data = pd.DataFrame({"d": np.arange(1100) < 100, "y": (np.arange(1100) >= 1080) * 1})
    textbook, guarded = bi.itt(data, "y", "d", se="HC2"), bi.itt(data, "y", "d")
    assert textbook.se == pytest.approx(math.sqrt(0.02 * 0.98 / 999)) and textbook.p_value < 0.001
    assert guarded.p_value == pytest.approx(stats.fisher_exact([[0, 100], [20, 980]]).pvalue, abs=0.12)
    assert bi.update(guarded, bi.Flat()).interval() == pytest.approx(guarded.interval(), abs=0.03 * guarded.se)


def test_attrition_is_tested_within_strata_and_ignores_blank_baselines():
    data = lopsided()
    lost = data.assign(y=data.y.mask((data.s == 0) & (np.arange(2000) % 4 == 0)))
    assert bi.itt(lost, "y", "d", strata="s").check("attrition").values["p"] > 0.9
    assert bi.itt(lost, "y", "d").check("attrition").values["p"] < 0.001
    no_baseline = data.assign(x=data.x.mask((data.d == 1) & (np.arange(2000) % 3 == 0)))
    assert bi.itt(no_baseline, "y", "d", covariates="x").check("attrition").passed


def villages(count):
    rng, c = np.random.default_rng(0), np.repeat(np.arange(count), 15)
    return pd.DataFrame({"c": c, "pair": c // 2, "d": c % 2, "y": rng.normal(size=count)[c] + rng.normal(size=len(c))})


def test_cr1_in_pairs_is_shown_but_not_believed():
    data = villages(24)
    asked = bi.itt(data, "y", "d", strata="pair", cluster="c", se="CR1")
    paired = stats.ttest_rel(*(data[data.d == arm].groupby("pair").y.mean() for arm in (1, 0))).confidence_interval()
    assert np.ptp(asked.interval()) < 0.75 * np.ptp(paired)
    assert bi.update(asked, bi.Flat()).interval() == pytest.approx(tuple(paired), rel=1e-3)


@pytest.mark.parametrize("engine", ["exact", pytest.param("stan", marks=pytest.mark.slow)])
def test_every_chance_with_few_clusters_is_the_ts(engine):
    evidence = bi.itt(villages(6), "y", "d", cluster="c")
    scores = np.array([-4, -1, 0.5, 2])
    found = bi.update(evidence, bi.Flat(), engine=engine).cdf(evidence.estimate + evidence.se * scores)
    assert found == pytest.approx(stats.t.cdf(scores, 4), abs=1e-3 if engine == "exact" else 0.025)


@pytest.mark.slow
def test_stan_counts_strata_by_their_size():
    evidence = bi.itt(lopsided(), "y", "d", strata="s")
    sampled = bi.update(evidence, bi.Flat(), engine="stan")
    assert sampled.mean() == pytest.approx(by_stratum(lopsided()), abs=0.1 * evidence.se)
    assert sampled.sd() == pytest.approx(evidence.se, rel=0.06)


def test_treatment_times_a_column_is_not_the_itt(study, record):
    data = trial().assign(both=lambda f: f.d * (f.x > 0), high=lambda f: f.x > 0)
    assert bi.itt(data, "y", "d", covariates=["high", "both"]).estimand == "CATE"
    assert bi.itt(data, "y", "d", covariates="high").estimand == "ITT"
    text = STUDY.replace('["x"]', '["high", "both"]')
    with pytest.raises(bi.InputError, match=r"about its overall effect.*'both'"):
        record(study(text=text, data=data))
    bare = text.replace('beans = "beans.csv"', "").replace("threshold = 0.2", "")
    assert analysis_label(record(study(text=bare, data=data)).analyses[0]) == "y (one subgroup only)"


@pytest.mark.slow
@pytest.mark.parametrize("counts", ["long-tailed", "huge"])
def test_a_count_model_is_as_sure_as_the_design(counts):
    rng = np.random.default_rng(1)
    y = rng.poisson(np.exp(1 + 1.5 * rng.normal(size=600)) if counts == "long-tailed" else np.full(600, 1e7))
    evidence = bi.itt(pd.DataFrame({"y": y, "d": np.arange(600) % 2}), "y", "d")
    assert 0.84 < bi.update(evidence, bi.Flat(), model="count").sd() / evidence.se < 1.26
