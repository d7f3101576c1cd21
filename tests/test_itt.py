import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from real_data import NSW, causal_data, reference, star
from simulated import TRIALS, trial

import bayesie as bi


def matches(evidence, expected):
    assert (evidence.estimate, evidence.se) == pytest.approx((expected["estimate"], expected["se"]), rel=1e-6)
    if "df" in expected:
        assert evidence.df == pytest.approx(expected["df"], rel=1e-6)
        assert evidence.interval() == pytest.approx((expected["ci_low"], expected["ci_high"]), rel=1e-6)


@pytest.mark.parametrize("se", ["HC1", "CR0", "CR1", "CR2"])
def test_thornton_matches_estimatr(se):
    data = causal_data("thornton_hiv").dropna(subset="villnum")
    evidence = bi.itt(data, "got", "any", se=se, cluster="villnum" if se[0] == "C" else None)
    matches(evidence, reference("itt-thornton-clustered")[se]["any"])
    assert evidence.n == 2830


@pytest.mark.parametrize(
    ("case", "se"),
    [("strata-multiarm", se) for se in ("classical", "HC1", "HC2", "HC3")]
    + [("weighted", se) for se in ("HC1", "HC2", "CR1")],
)
@pytest.mark.parametrize(
    ("term", "treated", "control"),
    [
        ("small", "small", "regular"),
        ("aide", "regular+aide", "regular"),
        ("first_minus_second", "small", "regular+aide"),
    ],
)
def test_star_matches_estimatr(case, se, term, treated, control):
    options = {"weights": "weight" if case == "weighted" else None, "cluster": "schoolidk" if se == "CR1" else None}
    evidence = bi.itt(
        star(),
        "mathk",
        "stark",
        treated=treated,
        control=control,
        strata="schoolidk",
        covariates=["gender", "lunchk"],
        se=se,
        weighting="regression",
        **options,
    )
    matches(evidence, reference(f"itt-star-{case}")[se][term])


def test_lin_matches_estimatr():
    data, expected = causal_data("nsw_mixtape"), reference("itt-nsw-lin")
    matches(bi.itt(data, "re78", "treat"), expected["unadjusted"]["HC2"]["treat"])
    matches(bi.itt(data, "re78", "treat", covariates=NSW, lin=True), expected["lin_HC2"])


def dense_cr2(data, weighted):
    """Pustejovsky and Tipton's formulas, with every n-by-n matrix written out."""
    x = np.column_stack([data.d, data.x, pd.get_dummies(data.s)]).astype(float)
    w = data.w.to_numpy() if weighted else np.ones(len(data))
    solve = np.linalg.inv(x.T @ (x * w[:, None])) @ x.T * w
    annihilator = np.eye(len(x)) - x @ solve
    columns = []
    for cluster in data.c.unique():
        rows = annihilator[data.c == cluster]
        values, vectors = np.linalg.eigh(rows @ rows.T)
        root = vectors * np.where(values > 1e-9, np.abs(values) + 1e-300, np.inf) ** -0.5 @ vectors.T
        columns.append(solve[0, data.c == cluster] @ root @ rows)
    p = np.array(columns)
    return np.linalg.norm(p @ data.y), np.trace(p @ p.T) ** 2 / ((p @ p.T) ** 2).sum()


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("layout", ["clusters in strata", "strata in clusters", "crossed", "few strata"])
def test_cr2_matches_the_dense_formula(layout, weighted):
    rng = np.random.default_rng(3)
    data = trial(150, seed=3).assign(c=rng.integers(18, size=150), w=rng.uniform(0.3, 3, 150))
    data["s"] = {
        "clusters in strata": data.c // 3,
        "strata in clusters": data.c * 2 + rng.integers(2, size=150),
        "crossed": rng.integers(30, size=150),
        "few strata": rng.integers(2, size=150),
    }[layout]
    options = {"weights": "w" if weighted else None, "se": "CR2", "weighting": "regression"}
    evidence = bi.itt(data, "y", "d", strata="s", covariates="x", cluster="c", **options)
    assert (evidence.se, evidence.df) == pytest.approx(dense_cr2(data, weighted), rel=1e-7)


@pytest.mark.parametrize("design", TRIALS)
def test_flat_posterior_covers_and_agrees_with_the_frequentist_interval(design):
    rng, covered, gaps = np.random.default_rng(1), [], []
    for _ in range(500):
        data, options, truth = design(rng)
        evidence = bi.itt(data, "y", "d", **options)
        lower, upper = bi.update(evidence, bi.Flat()).interval()
        covered.append(lower < truth < upper)
        gaps.append(abs(upper - evidence.interval()[1]) / evidence.se)
    assert 0.93 <= np.mean(covered) <= 0.98
    assert np.median(gaps) < 0.03


@pytest.mark.parametrize("seed", range(5))
def test_row_order_and_scale_do_not_matter_and_the_frame_is_untouched(seed):
    data = trial(seed=seed)
    before = data.copy()
    first = bi.itt(data, "y", "d", strata="s", covariates="x")
    moved = data.sample(frac=1, random_state=seed).assign(y=lambda f: 1e6 * f.y + 3e9, x=lambda f: f.x / 1e5 + 7)
    second = bi.itt(moved, "y", "d", strata="s", covariates="x")
    pd.testing.assert_frame_equal(data, before)
    assert (second.estimate, second.se) == pytest.approx((1e6 * first.estimate, 1e6 * first.se), rel=1e-6)
    assert bi.update(second, bi.Normal(0, 1e5)).mean() == pytest.approx(
        1e6 * bi.update(first, bi.Normal(0, 0.1)).mean(), rel=1e-5
    )


def test_single_unit_and_one_arm_strata_are_kept_listed_and_harmless():
    data = trial()
    lone = pd.DataFrame({"y": [9.0, -4.0], "d": [1, 0], "s": [98, 99], "x": 0.0})
    with_them = bi.itt(pd.concat([data, lone]), "y", "d", strata="s")
    without = bi.itt(data, "y", "d", strata="s")
    assert (with_them.estimate, with_them.se) == pytest.approx((without.estimate, without.se))
    assert with_them.check("strata").values["single_row"] == 2


def test_blanks_and_collinear_covariates_are_dropped_and_listed():
    data = trial().assign(twice=lambda f: 2 * f.x, level=lambda f: f.s * 0.1, c=np.arange(200.0) // 4)
    data.loc[:2, "y"], data.loc[3, "x"], data.loc[4:5, "c"] = np.nan, np.nan, np.nan
    evidence = bi.itt(data, "y", "d", strata="s", covariates=["x", "twice", "level"], cluster="c")
    assert evidence.estimate == pytest.approx(smf.ols("y ~ d + x + C(s)", data.dropna()).fit().params["d"])
    assert "3 with 'y' blank; 2 with 'c' blank; 1 with 'x' blank" in evidence.check("rows").message
    assert "'twice', 'level'" in evidence.check("collinear covariates").message


def test_checks_flag_unequal_attrition_and_imbalance():
    data = trial(600).assign(tilted=lambda f: f.x + f.d)
    assert all(check.passed for check in bi.itt(data, "y", "d", strata="s", covariates="x").checks)
    data.loc[(data.d == 1) & (data.index < 150), "y"] = np.nan
    evidence = bi.itt(data, "y", "d", covariates="tilted")
    assert [check.name for check in evidence.checks if not check.passed] == ["attrition", "balance"]
    assert evidence.check("control mean").values["mean"] == pytest.approx(data.y[data.d == 0].mean())


def test_transforms_equal_transforming_by_hand():
    data = trial().assign(y=lambda f: np.exp(f.y))
    top = np.sort(data.y)[-11:-9].mean()
    for options, by_hand in [
        ({"transform": "log"}, np.log(data.y)),
        ({"transform": "asinh", "winsorise": (0, 0.95)}, np.arcsinh(data.y.clip(upper=top))),
    ]:
        assert bi.itt(data, "y", "d", **options).estimate == pytest.approx(
            bi.itt(data.assign(y=by_hand), "y", "d").estimate
        )


def test_indicator_arms_keep_the_control_mean_pure():
    data = star().assign(aide=lambda f: f.stark == "regular+aide")
    by_indicator = bi.itt(data, "mathk", "small", other_arms="aide")
    by_name = bi.itt(data, "mathk", "stark", treated="small", control="regular")
    assert (by_indicator.estimate, by_indicator.outcome) == (pytest.approx(by_name.estimate), by_name.outcome)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({}, {"covariates": "xx"}, "Did you mean 'x'"),
        ({"d": lambda f: f.d + 1}, {}, "not clear which arm"),
        ({"d": lambda f: f.d.map({0: "control", 1: "treated"})}, {}, "not clear which arm"),
        ({"d": 1}, {}, "single arm"),
        ({"y": 3.0}, {}, "in every row"),
        ({"y": lambda f: f.d * 2.0}, {}, "no variation"),
        ({"x": lambda f: 1 - f.d}, {"covariates": "x"}, "collinear with 'x'"),
        ({"s": lambda f: f.d}, {"strata": "s"}, "No stratum holds both"),
        ({"y": lambda f: f.y.where(f.index != 7, np.inf)}, {}, "Row 7: 'y' is infinite"),
        ({"y": np.nan}, {}, "No rows are left"),
        ({"c": lambda f: f.d}, {"cluster": "c"}, "only 2 clusters"),
        ({"c": lambda f: np.where(f.d, 99, f.s)}, {"cluster": "c"}, "single cluster"),
        ({}, {"cluster": "s", "se": "HC2"}, "ignores the clusters"),
        ({}, {"weights": "x"}, "negative"),
        ({}, {"transform": "log"}, "has no log"),
        ({}, {"winsorise": 5}, "not a share"),
        ({}, {"covariates": "y"}, "measured after treatment"),
        ({"y": lambda f: (f.y > 0).astype(int).where(f.index != 3, -99)}, {}, r"missing = \[-99\]"),
        ({"x": lambda f: f.x.astype(object).where(f.index != 5, "oops")}, {"covariates": "x"}, "Row 5.*'oops'"),
    ],
)
def test_refusals(change, options, message):
    with pytest.raises(bi.InputError, match=message):
        bi.itt(trial().assign(**change), "y", "d", **options)
