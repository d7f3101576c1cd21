import joblib
import numpy as np
import pytest
from real_data import reference, star
from scenarios import SHORT, two_samples
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.linear_model import LinearRegression

import bayesie as bi
from bayesie.regression.resampling import fit_model

SCORES = ["readk", "mathk", "read1", "math1"]
STAR = {"outcome": "math3", "treatment": "small", "surrogates": SCORES, "covariates": ["female", "free_lunch"]}


def star_sites():
    data = star(*SCORES, "math3")
    return data[data.schoolidk % 2 == 1], data[data.schoolidk % 2 == 0]


def test_star_matches_the_reference():
    expected, index = reference("surrogate-star"), bi.surrogate_index(*star_sites(), **STAR)
    assert (index.n, index.details["n_observational"]) == (expected["n_experimental"], expected["n_observational"])
    assert index.estimate == pytest.approx(expected["index_covariate_adjusted"], rel=1e-6)
    assert bi.surrogate_score(*star_sites(), **STAR).estimate == pytest.approx(
        expected["score_with_sampling_score"], rel=1e-6
    )
    direct = index.check("direct effect").values
    assert [direct["estimate"], direct["se"]] == pytest.approx(
        [expected["direct_effect_given_surrogates"][k] for k in ("estimate", "se")], rel=1e-6
    )
    assert 0.4 < index.check("prediction").values["r_squared"] < expected["index_r_squared"]
    assert "Too weak to tell" in index.check("backtest").message and not index.withheld
    # The reference's standard errors are for the raw difference in the index, which has every variable as a surrogate.
    raw = bi.surrogate_index(*star_sites(), "math3", "small", surrogates=[*SCORES, *STAR["covariates"]])
    found = [raw.estimate, raw.se, raw.details["se_trial_only"]]
    assert found == pytest.approx(
        [expected["index"][k] for k in ("estimate", "se_two_sample", "se_index_treated_as_known")], rel=1e-6
    )


def test_stars_backtests_are_close_but_too_weak_for_the_usual_margin():
    assert bi.surrogate_backtest(*star_sites(), **STAR).verdict == "too weak to tell"
    assert bi.surrogate_backtest(*star_sites(), **STAR, margin="0.1 sd").passed
    assert not bi.surrogate_backtest(star(*SCORES, "math3"), **STAR, strata="schoolidk").failure


def test_a_direct_effect_fails_loudly():
    trial, other = two_samples(np.random.default_rng(0), direct=0.6)
    evidence = bi.surrogate_index(trial, other, **SHORT)
    assert "do not carry the effect" in repr(evidence) and evidence.check("backtest").status == "failed"
    assert not bi.surrogate_backtest(trial, **SHORT).passed
    with pytest.raises(bi.InputError, match="do not carry the effect"):
        bi.decide(bi.update(evidence, bi.Flat()), value_per_unit=1, cost=0.1)


def test_backtests_show_how_far_ahead_prediction_holds_and_which_surrogate_matters():
    trial, other = (
        f.assign(late=f.y + 0.5 * f.d, idle=f.x.to_numpy()[::-1])
        for f in two_samples(np.random.default_rng(1), 4000, 4000)
    )
    found = bi.surrogate_backtest(
        trial, other, outcome=["y", "late"], treatment="d", surrogates=["idle", "s1", "s2"], covariates="x"
    )
    passed = found.table.set_index(["outcome", "surrogates"]).passed
    assert passed["y", "all surrogates"] and passed["y", "without idle"]
    assert not (passed["y", "without s1"] or passed["y", "only idle"] or passed["late", "all surrogates"])


@pytest.mark.slow
@pytest.mark.parametrize("cross_fit", [False, True])
def test_backtests_rarely_fail_when_surrogacy_holds(cross_fit):
    samples = (two_samples(np.random.default_rng(seed), 400, 400) for seed in range(120))
    gaps = [bi.surrogate_backtest(a, None if cross_fit else b, **SHORT).trials[1].gap for a, b in samples]
    assert np.std([gap.estimate / gap.se for gap in gaps]) == pytest.approx(1, abs=0.2)


def test_a_linear_learner_agrees_with_the_formula_and_workers_do_not_matter():
    samples = two_samples(np.random.default_rng(0), 2000, 100)
    formula, refitted = (
        bi.surrogate_index(*samples, **SHORT, learner=learner) for learner in (None, LinearRegression())
    )
    assert (refitted.estimate, refitted.se) == (pytest.approx(formula.estimate), pytest.approx(formula.se, rel=0.15))
    one = bi.surrogate_index(*samples, **SHORT, learner=ExtraTreesRegressor(3))
    with joblib.parallel_config(n_jobs=2):
        two = bi.surrogate_index(*samples, **SHORT, learner=ExtraTreesRegressor(3))
    assert (one.estimate, one.se) == (two.estimate, two.se)


@pytest.mark.parametrize("forest", [ExtraTreesRegressor, ExtraTreesClassifier])
def test_a_forest_of_the_users_predicts_the_same_to_the_last_bit_with_several_workers(forest):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(5000, 3))
    predict = fit_model(x[:500], rng.integers(2, size=500) * 1.0, learner=forest(100, min_samples_leaf=7))
    alone = predict(x)
    with joblib.parallel_config(n_jobs=4):
        assert np.array_equal(predict(x), alone)


@pytest.mark.parametrize("direct", [None, bi.Normal(0.2, 0.1), bi.SkewNormal(0, 0.2, 3)])
def test_both_stages_in_stan_agree_with_the_exact_engine(direct):
    trial, other = two_samples(np.random.default_rng(0))
    evidence = bi.surrogate_index(trial.drop(columns="y"), other, **SHORT, direct_effect=direct)
    for prior in (bi.Flat(), bi.SkewNormal(0, 0.3, 2)):
        sampled, exact = (bi.update(evidence, prior, engine=engine) for engine in ("stan", "exact"))
        assert (sampled.mean(), sampled.sd()) == pytest.approx((exact.mean(), exact.sd()), abs=0.1 * exact.sd())
    flat = bi.update(evidence, bi.Flat())
    expected = (
        (evidence.estimate + direct.mean(), np.hypot(evidence.se, direct.sd()))
        if direct
        else (evidence.estimate, evidence.se)
    )
    assert (flat.mean(), flat.sd()) == pytest.approx(expected, rel=0.01)


def test_persistence_equals_the_effect_on_each_persons_discounted_sum():
    trial, other = two_samples(np.random.default_rng(0))
    waves = {1: bi.itt(trial, "s1", "d"), 3: bi.itt(trial, "y", "d")}
    summed = trial.assign(total=trial.s1 / 1.1 + (trial.s1 + trial.y) / 2 / 1.1**2 + trial.y / 1.1**3)
    total, direct = bi.persistence(waves, discount=0.1), bi.itt(summed, "total", "d")
    assert (total.estimate, total.se) == pytest.approx((direct.estimate, direct.se))
    for elsewhere in (trial.set_axis(trial.index + 1000), trial.sort_values("x", ignore_index=True)):
        with pytest.raises(bi.InputError, match="same rows"):
            bi.persistence({1: waves[1], 3: bi.itt(elsewhere, "y", "d")})
    predicted = bi.persistence({1: waves[1], 2: bi.surrogate_index(trial.drop(columns="y"), other, **SHORT)})
    assert predicted.caveat and predicted.se > 1.2 * np.hypot(waves[1].se, 0.075)


@pytest.mark.parametrize(
    ("ours", "theirs", "options", "message"),
    [
        ({"s3": 1.0}, {}, {"surrogates": ["s1", "s3"]}, "observational sample lacks 's3'"),
        (
            {"x": lambda f: np.where(f.x > 0, "a", "b")},
            {"x": lambda f: np.where(f.x > 0, "a", "c")},
            {},
            "categories of 'x' differ",
        ),
        ({}, {"s1": lambda f: 100 * f.s1}, {}, "plainly different scales"),
        ({}, {"s1": lambda f: f.s1 + 9}, {}, "no overlap"),
        ({}, {}, {"surrogates": ["s1", "d"]}, "is the treatment"),
        ({}, {}, {"surrogates": ["s1", "y"]}, "is the outcome"),
    ],
)
def test_refusals(ours, theirs, options, message):
    trial, other = two_samples(np.random.default_rng(0))
    with pytest.raises(bi.InputError, match=message):
        bi.surrogate_index(trial.assign(**ours), other.assign(**theirs), **SHORT | options)
