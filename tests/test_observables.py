from functools import partial

import numpy as np
import pandas as pd
import pytest
from real_data import CASES, NHEFS, NSW, causal_data, nhefs, r_data, reference
from scenarios import confounded
from scipy.special import expit
from sklearn.linear_model import LinearRegression, LogisticRegression

import bayesie as bi
from bayesie.designs.shared.confounding import Confounder, adjusted
from bayesie.regression.logistic import logit

X = ["x1", "x2"]
LALONDE = ["age", "educ", "race", "married", "nodegree", "re74", "re75"]


@pytest.mark.parametrize("estimand", ["ate", "att"])
def test_aipw_matches_doubleml(estimand):
    for case, arguments in [
        ("nhefs", (nhefs(), "wt82_71", "qsmk")),
        ("nsw", (causal_data("nsw_mixtape"), "re78", "treat")),
    ]:
        found = bi.aipw(*arguments, covariates=NHEFS if case == "nhefs" else NSW, estimand=estimand, learner="linear")
        expected = reference(f"aipw-{case}")["cross_fitted"][estimand]
        assert (found.estimate, found.se) == pytest.approx((expected["estimate"], expected["se"]), rel=1e-5)


@pytest.mark.parametrize("estimand", ["ate", "att"])
@pytest.mark.parametrize(("case", "outcome"), [("linear", "wt82_71"), ("logistic", "death")])
def test_response_surface_matches_marginaleffects(case, outcome, estimand):
    found = bi.response_surface(nhefs(), outcome, "qsmk", covariates=NHEFS, estimand=estimand, learner="linear")
    expected = reference(f"response-surface-nhefs-{case}")[estimand]
    assert (found.estimate, found.details["se_covariates_fixed"]) == pytest.approx(tuple(expected.values()), rel=1e-4)
    assert found.details["naive"] == pytest.approx(nhefs().groupby("qsmk")[outcome].mean().diff().iloc[1])


def test_learners_agree_with_the_built_in_models():
    data = confounded(np.random.default_rng(0))
    plain, learnt = (
        bi.response_surface(data, "y", "d", covariates=X, learner=learner) for learner in ("linear", LinearRegression())
    )
    assert (learnt.estimate, learnt.se) == (pytest.approx(plain.estimate), pytest.approx(plain.se, rel=0.2))
    learnt = bi.aipw(
        data, "y", "d", covariates=X, learner=LinearRegression(), propensity_learner=LogisticRegression(tol=1e-9)
    )
    for built_in in ("linear", "flexible"):
        found = bi.aipw(data, "y", "d", covariates=X, learner=built_in)
        assert learnt.estimate == pytest.approx(found.estimate, abs=0.2 * found.se)


@pytest.mark.parametrize("estimand", ["ate", "att"])
def test_exact_matching_matches_matchit(estimand):
    found = bi.match(
        r_data("MatchIt", "lalonde"),
        "re78",
        "treat",
        covariates=["educ", "race", "married", "nodegree"],
        method="exact",
        estimand=estimand,
    )
    expected = reference("match-exact-lalonde")[estimand]
    assert (found.estimate, found.details["se_weighted_regression"]) == pytest.approx(
        (expected["estimate"], expected["se_weighted_HC1"]), rel=1e-6
    )
    assert (found.details["matched_treated"], found.details["matched_controls"]) == (183, 284)
    assert found.se == pytest.approx(
        expected["se_weighted_HC1"], rel=0.2
    )  # ours credits the cells for what they explain


@pytest.mark.parametrize("case", ["lalonde", "nhefs"])
def test_propensity_matching_matches_r_in_any_row_order(case):
    data, names, covariates = (
        (nhefs(), ("wt82_71", "qsmk"), NHEFS)
        if case == "nhefs"
        else (r_data("MatchIt", "lalonde"), ("re78", "treat"), LALONDE)
    )
    expected = reference(f"match-propensity-{case}")
    found, shuffled = (
        bi.match(frame, *names, covariates=covariates) for frame in (data, data.sample(frac=1, random_state=1))
    )
    assert (found.estimate, found.details["se_known_score"]) == pytest.approx(
        tuple(expected["with_replacement_ties_averaged"].values()), rel=1e-5
    )
    assert (shuffled.estimate, shuffled.se) == pytest.approx((found.estimate, found.se))
    assert found.check("balance").values["age before"] == pytest.approx(
        expected["standardised_differences_before"]["age"]
    )
    greedy, shuffled = (bi.match(frame, *names, covariates=covariates, replace=False) for frame in (data, data[::-1]))
    low, high = expected["other_conventions"]["greedy_range_over_20_row_orders"]
    assert low - 1e-5 <= greedy.estimate <= high + 1e-5 and shuffled.estimate == pytest.approx(greedy.estimate)
    assert greedy.se == pytest.approx(expected["greedy_without_replacement"]["se_pair_clustered"], rel=0.15)


def test_a_caliper_drops_and_lists_poor_matches():
    found = bi.match(r_data("MatchIt", "lalonde"), "re78", "treat", covariates=LALONDE, caliper=0.2, replace=False)
    assert (
        found.check("matches").values["unmatched"] > 50 and found.check("balance").values["race = white after"] > -0.1
    )


@pytest.mark.parametrize("estimator", [partial(bi.response_surface, learner="linear"), bi.match])
def test_weights_act_like_repeated_rows_and_clusters_like_copies(estimator):
    data = confounded(np.random.default_rng(0)).assign(w=np.arange(800) % 3 + 1, c=np.arange(800))
    weighted = estimator(data, "y", "d", covariates=X, weights="w")
    repeated = estimator(data.loc[data.index.repeat(data.w)], "y", "d", covariates=X, cluster="c")
    assert (weighted.estimate, weighted.se) == (pytest.approx(repeated.estimate), pytest.approx(repeated.se, rel=0.02))


def test_the_logit_converges_where_treatment_is_rare():
    import statsmodels.api as sm

    data = pd.concat([causal_data("nsw_mixtape").query("treat == 1"), causal_data("cps_mixtape")])
    expected = sm.Logit(data.treat, sm.add_constant(data[NSW])).fit(disp=0).predict()
    assert logit(data.treat.to_numpy(), data[NSW].to_numpy()).fitted == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("estimator", [bi.response_surface, bi.match])
def test_few_treated_clusters_widen_the_interval_and_one_is_refused(estimator):
    data = confounded(np.random.default_rng(0)).assign(c=np.arange(800) % 30)
    assert estimator(data.assign(d=data.c < 3), "y", "d", covariates=X, cluster="c").df < 3
    with pytest.raises(bi.InputError, match="single cluster"):
        estimator(data.assign(d=data.c < 1), "y", "d", covariates=X, cluster="c")


def test_rosenbaum_rubin_matches_rnr():
    case = CASES["sensitivity-four-rows"]
    given = {name: np.array(value) for name, value in case["input"].items()}
    found = adjusted(
        given["treated"] == 1,
        given["p_treatment"],
        given["p_outcome_control"],
        given["p_outcome_treated"],
        Confounder(0.3, 3, 2, 4),
    )
    assert np.array(found) == pytest.approx(np.array(list(case["values"].values())), rel=1e-5)
    for estimand in ("att", "ate"):
        plain = bi.response_surface(nhefs(), "death", "qsmk", covariates=NHEFS, estimand=estimand, learner="linear")
        analysis = bi.sensitivity(plain)
        for scenario in reference("sensitivity-nhefs")["scenarios"]:
            assert analysis.estimate(*list(scenario.values())[:4]) == pytest.approx(
                scenario[estimand], rel=1e-5, abs=1e-7
            )
        for threshold in (-0.02, 0.05):
            assert analysis.estimate(*analysis.weakest(threshold)) == pytest.approx(threshold, abs=1e-5)


def test_cinelli_hazlett_bias_is_what_leaving_a_covariate_out_does():
    import statsmodels.formula.api as smf

    data = confounded(np.random.default_rng(0)).astype(float)
    short, full, first = (smf.ols(formula, data).fit() for formula in ("y ~ d + x2", "y ~ d + x2 + x1", "d ~ x2 + x1"))
    r2 = [fit.tvalues["x1"] ** 2 / (fit.tvalues["x1"] ** 2 + fit.df_resid) for fit in (first, full)]
    evidence = bi.aipw(data, "y", "d", covariates="x2")
    analysis = bi.sensitivity(evidence)
    assert analysis.bias(*r2) == pytest.approx(short.params["d"] - full.params["d"])
    assert analysis.bias(*[analysis.robustness_value(0.5)] * 2) == pytest.approx(evidence.estimate - 0.5)


def test_policy_evaluation_recovers_a_rules_true_outcome():
    data = confounded(np.random.default_rng(0), 20_000, binary=True).assign(
        rule=lambda f: f.x1.abs() < 0.5, done=lambda f: f.d
    )
    truth = (expit(data.x1 + data.x2 / 2) + data.rule * data.tau).mean()
    rule, same, ranked = (
        bi.evaluate_policy(data, "y", "d", covariates=X, score=name) for name in ("rule", "done", "tau")
    )
    assert rule.rule.outcome == pytest.approx(truth, abs=0.008) and rule.rule.lower < rule.rule.outcome - 0.005
    assert same.rule[["outcome", "lower", "upper"]].tolist() == pytest.approx([data.y.mean()] * 3)
    assert ranked.same_outcome_share < ranked.actual_share - 0.03 < ranked.cautious_share


def test_a_policys_sampling_error_is_the_response_surfaces_and_honours_clusters():
    data = confounded(np.random.default_rng(0)).assign(nobody=0)
    on_treated = bi.response_surface(data, "y", "d", covariates=X, estimand="att")
    # Treating nobody loses the effect on the treated, for the share who were treated. Rows are copied four times.
    copied = data.loc[data.index.repeat(4)].reset_index(names="person")
    se = bi.evaluate_policy(copied, "y", "d", covariates=X, score="nobody", cluster="person").rule.se
    share = data.d.mean()
    expected = np.hypot(share * on_treated.se, on_treated.estimate * np.sqrt(share * (1 - share) / len(data)))
    assert se == pytest.approx(expected, rel=0.2)


@pytest.mark.parametrize(
    "estimator", [bi.response_surface, bi.aipw, bi.match, lambda *a, **k: bi.match(*a, **k, method="exact")]
)
def test_no_overlap_is_refused(estimator):
    with pytest.raises(bi.InputError, match="no overlap"):
        estimator(confounded(np.random.default_rng(0)).assign(d=lambda f: f.x1 > 0), "y", "d", covariates=X)
