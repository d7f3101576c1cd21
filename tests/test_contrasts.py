"""Interactions, factorial designs and differences between arms, against statsmodels. Simulated data are made up."""

import numpy as np
import pytest
import statsmodels.formula.api as smf
from every_design import three_arms
from real_data import r_data
from simulated import trial

import bayesie as bi


def assert_same(evidence, test):
    assert evidence.estimate == pytest.approx(test.effect.item())
    assert evidence.se == pytest.approx(test.sd.item())


def test_interactions_in_a_real_trial_with_three_arms():
    pupils = r_data("AER", "STAR").dropna(subset=["mathk", "stark"])
    design = {"treated": "small", "control": "regular", "strata": "schoolidk", "weighting": "regression"}
    evidence = bi.itt(pupils, "mathk", "stark", **design, interactions=["gender", "experiencek"])
    assert evidence.summary() == bi.itt(pupils, "mathk", "stark", **design).summary()
    for column, term in (("gender", "gender[T.male]"), ("experiencek", "experiencek")):
        fit = smf.ols(f"mathk ~ stark * {column} + C(schoolidk)", pupils).fit(cov_type="HC2")
        assert_same(evidence.interactions[column], fit.t_test(fit.params.index == f"stark[T.small]:{term}"))
        assert evidence.interactions[column].n == fit.nobs


def test_an_interaction_takes_no_threshold_or_general_prior():
    data = trial(300).assign(region=lambda frame: np.array(["east", "north", "south"])[frame.index % 3])
    evidence = bi.itt(data, "y", "d", interactions="region")
    priors = {"overall": bi.Normal(0.3, 0.1), "own": bi.Normal(0, 0.1).about("y[interaction region=south]")}
    rows = bi.evaluate(evidence, priors, threshold=0.1).to_frame().query("analysis == 'interaction'")
    assert list(evidence.interactions) == ["region=north", "region=south"]
    assert set(rows.by) == {"region"}
    assert rows.threshold.isna().all()
    assert rows.query("kind == 'prior'")[["prior", "level"]].to_numpy().tolist() == [["own", "south"]]


def test_a_rare_category_leaves_few_degrees_of_freedom_or_is_refused():
    data = trial(300).assign(d=np.arange(300) % 2)
    assert bi.itt(data.assign(rare=data.index < 8), "y", "d", interactions="rare").interactions["rare"].df < 8
    with pytest.raises(bi.InputError, match="too few for an interaction"):
        bi.itt(data.assign(rare=data.index < 3), "y", "d", interactions="rare")


def crossed():
    data = trial(400).assign(cash=lambda frame: frame.d, training=np.arange(400) // 20 % 2)
    return data.assign(y=data.y + 0.5 * data.cash * data.training, later=data.y + data.x**2)


def test_a_factorial_design_matches_the_long_regression():
    data = crossed()
    fit = smf.ols("y ~ cash * training + x", data).fit(cov_type="HC2")
    design = bi.factorial(data, "y", ["cash", "training"], covariates="x", se="HC2")
    assert_same(design.arms["cash"], fit.t_test("cash"))
    assert_same(design.arms["cash + training"], fit.t_test("cash + training + cash:training"))
    assert_same(design.main_effects["training"], fit.t_test("training + 0.5 * cash:training"))
    assert_same(design.interactions["cash × training"], fit.t_test("cash:training"))


def test_three_factors_average_over_the_third():
    data = crossed().assign(loans=np.random.default_rng(1).integers(2, size=400))
    fit = smf.ols("y ~ I(cash - 0.5) * I(training - 0.5) * I(loans - 0.5)", data).fit(cov_type="HC2")
    design = bi.factorial(data, "y", ["cash", "training", "loans"], se="HC2")
    assert_same(design.main_effects["cash"], fit.t_test(np.eye(8)[1]))
    assert_same(design.interactions["cash × training"], fit.t_test(np.eye(8)[3]))


def test_a_factorial_study_file_with_rounds_and_costs_by_arm(study, record):
    text = """data = "data.csv"
[design]
treatment = ["cash", "training"]
[[outcome]]
name = "income"
rounds = { 1 = "y", 2 = "later" }
value_per_unit = 10
[decision]
cost = { cash = 1, training = 2, "cash + training" = 3 }
"""
    path = study(text=text, data=crossed())
    design = bi.factorial(
        bi.read_data(path.parent / "data.csv"), "income", ["cash", "training"], rounds={1: "y", 2: "later"}
    )
    programme = bi.Programme(cost={"cash": 1, "training": 2, "cash + training": 3}, value_per_unit=10)
    assert record(path) == bi.evaluate(design, programme=programme)
    assert design.main_effects["cash"].outcome.round == "pooled"


def test_treatments_that_are_not_crossed_are_refused():
    with pytest.raises(bi.InputError, match="No row is in the arm 'cash \\+ training'"):
        bi.factorial(crossed().query("cash + training < 2"), "y", ["cash", "training"])


def test_a_difference_between_arms_has_its_own_error_and_posteriors():
    data = three_arms()
    arms = [bi.itt(data, "y", "arm", treated=arm, control="none", se="HC2") for arm in ("visits", "texts")]
    difference = bi.evaluate(arms, bi.Normal(0, 0.1)).analyses[-1]
    direct = bi.itt(data, "y", "arm", treated="texts", control="visits", se="HC2")
    assert difference.target.part.level == "texts − visits"
    assert difference.frequentist.estimate == pytest.approx(direct.estimate)
    assert difference.frequentist.sd == pytest.approx(direct.se)
    shrunk = direct.estimate * 0.02 / (0.02 + direct.se**2)  # the difference's prior variance is twice an arm's
    assert difference.updates[1].after.estimate == pytest.approx(shrunk, abs=0.005)
