import numpy as np
import pandas as pd
import pytest
from real_data import reference, star
from scenarios import aid_trial
from simulated import trial

import bayesie as bi
from bayesie.designs.heterogeneity.scores import score_trial

X = ["x0", "x1", "x2", "x3"]


@pytest.fixture(scope="module")
def aid():
    return aid_trial(np.random.default_rng(2), 6000, gap=0.25, covariates=4)


def test_the_forest_finds_a_real_gap(aid):
    forest = bi.causal_forest(aid, "y", "d", covariates=X)
    new = aid_trial(np.random.default_rng(1), 2000, gap=0.25, covariates=4)
    assert np.sqrt(np.mean((forest.predict(new) - new.tau) ** 2)) < 0.5 * new.tau.std()
    assert forest.heterogeneity_p < 0.001 and forest.ate.estimate == pytest.approx(
        aid.tau.mean(), abs=2.5 * forest.ate.se
    )
    lowest, *_, highest = forest.quartiles.values()
    assert bi.update(lowest, bi.Flat()).prob_above(0.15) < 0.05 < 0.95 < bi.update(highest, bi.Flat()).prob_above(0.15)
    assert forest.quartile_differences["Quartile 1"].estimate == pytest.approx(lowest.estimate, abs=lowest.se)
    assert forest.covariates.loc["x0", "Quartile 1"] < 0.1 and forest.tests.p_holm.min() < 0.01


def test_a_constant_effect_is_called_noise():
    forests = [
        bi.causal_forest(aid_trial(np.random.default_rng(seed), 200, 0, 4), "y", "d", covariates=X)
        for seed in range(12)
    ]
    assert sum("may be noise" in forest.verdict for forest in forests) >= 11
    assert np.median([forest.predictions.std() for forest in forests]) < 0.005


def test_the_tree_is_honest(aid):
    tree = bi.causal_tree(aid, "y", "d", covariates=X)
    assert tree.rules["Leaf 1"].startswith("x0: no") and tree.tests.p_holm.min() < 0.01
    assert sum(e.n for part in (tree.leaves, tree.splitting) for e in part.values()) == 6000
    gaps = []
    for seed in range(25):
        noise = bi.causal_tree(aid_trial(np.random.default_rng(seed), 800, 0, 4), "y", "d", covariates=X)
        gaps += [(leaf.estimate - 0.04) / leaf.se for leaf in noise.leaves.values()]
    assert np.std(gaps) == pytest.approx(1, abs=0.35)


def test_targeting_the_lowest_predicted_outcome_does_worse_than_random(aid):
    found = bi.targeting(aid, "y", "d", known=["x0", "x1"], covariates=X, threshold="15 pp")
    by_effect = found.rules["predicted effect"]
    assert (by_effect.verdict, found.rules["lowest predicted outcome"].verdict) == (
        "better than random",
        "worse than random",
    )
    assert by_effect.best_share == pytest.approx(0.71, abs=0.06)
    assert by_effect.value[0] == pytest.approx(0.712 * 0.14, abs=2.5 * by_effect.value[1])
    assert by_effect.curve.outcome[[0.0, 1.0]].tolist() == pytest.approx(aid.groupby("d").y.mean().tolist(), abs=0.01)
    ranked = found.rank(aid[["x0", "x1"]])  # needs no other covariate
    assert aid.x0[ranked.treat].mean() > 0.95


def test_targeting_matches_grf():
    expected = reference("targeting-star")
    rule = bi.targeting(star().query("stark != 'regular+aide'"), "mathk", "small", scores="free_lunch").rules[
        "free_lunch"
    ]
    found = {"autoc": rule.autoc, "qini": rule.qini} | {
        q: rule.curve.loc[float(q), ["toc", "toc_se"]] for q in expected["toc"]
    }
    for name, (estimate, se) in found.items():
        wanted = expected.get(name) or expected["toc"][name]
        assert (estimate, se) == (
            pytest.approx(wanted["estimate"], rel=1e-6),
            pytest.approx(wanted["se_bootstrap"], rel=0.2),
        )


def test_lower_is_better_and_a_budget_limits_the_share(aid):
    found = bi.targeting(aid.assign(y=1 - aid.y), "y", "d", scores="tau", better="lower", max_share=0.3).rules["tau"]
    assert (found.verdict, found.best_share) == ("better than random", 0.3)


def test_design_is_honoured():
    rng = np.random.default_rng(0)
    s = np.arange(4000) % 4
    d = rng.random(4000) < np.array([0.1, 0.3, 0.6, 0.9])[s]
    data = pd.DataFrame(
        {"s": s, "d": d, "y": 3 * s + d + rng.normal(size=4000), "x": rng.normal(size=4000), "c": np.arange(4000) % 200}
    )
    scored = score_trial(data, "y", "d", None, "flexible", covariates="x", strata="s", cluster="c")
    assert scored.scores.mean() == pytest.approx(1, abs=0.12)
    assert pd.Series(scored.fold).groupby(data.c).nunique().max() == 1


def test_text_and_blank_covariates_work(aid):
    data = aid[:2500].assign(
        x0=lambda f: f.x0.map({0: "out", 1: "enrolled"}).mask(f.x3 > 1.5), x1=lambda f: f.x1.mask(f.x2 > 1)
    )
    forest = bi.causal_forest(data, "y", "d", covariates=["x0", "x1"])
    out, enrolled, blank = forest.predict(pd.DataFrame({"x0": ["out", "Enrolled", None], "x1": [0, np.nan, 0]}))
    assert forest.ate.n == 2500 and enrolled > out + 0.05 and np.isfinite(blank)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (trial().assign(d=0), {}, "single arm"),
        (trial().assign(p=lambda f: f.d), {"propensity": "p"}, "strictly between 0 and 1"),
        (trial().assign(d=lambda f: f.x > 0), {}, "at or near 0 or 1"),
        (trial(30), {}, "too few to split"),
    ],
)
def test_refusals(data, options, message):
    with pytest.raises(bi.InputError, match=message):
        bi.causal_forest(data, "y", "d", covariates="x", **options)
