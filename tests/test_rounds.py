"""Rounds, and the specification that every round shares. Simulated data are made up."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
import wooldridge
from real_data import r_data
from scenarios import confounded
from whole_trials import DESIGNS, ROUNDS, followed_up, pooled_covers, real_wages

import bayesie as bi


def wide(seed=0, **options):
    data, _ = followed_up(np.random.default_rng(seed), **options)
    return data.assign(firm=100 + data.index, w=1 + data.index % 3, group=data.index % 5)


def long(data):
    rows = data.melt(["firm", "d", "s", "w", "group"], ["y0", "y1", "y2"], "year", "y").dropna()
    return rows.assign(year=rows.year.str[1].astype(int)).sample(frac=1, random_state=0)


def test_the_average_matches_a_stacked_regression_clustered_by_unit():
    data = wide()
    rows = long(data).query("year > 0")
    fit = smf.ols("y ~ 0 + C(year) + C(year):d", rows).fit()
    stacked = fit.get_robustcov_results("cluster", groups=rows.firm, use_correction=False).t_test([0, 0, 0.5, 0.5])
    pooled = bi.itt(data, "y", "d", rounds=ROUNDS, se="HC0")
    assert pooled.estimate == pytest.approx(stacked.effect.item())
    assert pooled.se == pytest.approx(stacked.sd.item())
    assert pooled.rounds["2"].summary() == bi.itt(data, "y2", "d", se="HC0").summary()


def test_a_row_for_each_round_gives_what_a_column_for_each_does():
    data = wide()
    data.loc[:4, "y0"] = np.nan
    shared = {"strata": "s", "weights": "w", "fixed_effects": "group", "standardise": True}
    by_column = bi.evaluate(bi.itt(data, "y", "d", rounds=ROUNDS, baseline_outcome="y0", **shared)).to_frame()
    by_row = bi.evaluate(bi.itt(long(data), "y", "d", id="firm", round="year", baseline_round=0, **shared)).to_frame()
    assert by_row["round"].unique().tolist() == ["1", "2", "pooled"]
    pd.testing.assert_frame_equal(by_row, by_column, atol=0.03, check_exact=False)
    exact = ["estimate", "sd", "n", "bound_lower", "bound_upper"]
    pd.testing.assert_frame_equal(by_row[exact], by_column[exact])


def test_a_real_panel_with_an_arm_in_one_row_only():
    firms = wooldridge.data("jtrain")
    firms["granted"] = firms.grant.where(firms.year == 1988)
    pooled = bi.itt(firms, "hrsemp", "granted", id="fcode", round="year", baseline_round=1987, se="HC1")
    hours = firms.pivot(index="fcode", columns="year", values="hrsemp").add_prefix("h")
    hours["granted"] = firms.groupby("fcode").granted.max()
    fit = smf.ols("h1989 ~ granted + h1987.fillna(0) + h1987.isna()", hours).fit(cov_type="HC1")
    assert pooled.rounds["1989"].estimate == pytest.approx(fit.params["granted"])
    assert pooled.rounds["1989"].se == pytest.approx(fit.bse["granted"])


def changed(rows, column, value):
    rows = rows.sort_values(["firm", "year"], ignore_index=True)
    rows.loc[2, column] = value(rows.loc[2, column])
    return rows


@pytest.mark.parametrize(
    ("alter", "arguments", "message"),
    [
        (lambda rows: changed(rows, "d", lambda d: 1 - d), {}, "Row 2: 'd' changes between rounds for firm 100"),
        (lambda rows: changed(rows, "year", lambda _: 1), {}, "Row 2: firm 100 has a second row in the round '1'"),
        (lambda rows: changed(rows, "year", lambda _: None), {}, "Row 2: 'year' is blank"),
        (lambda rows: rows, {"baseline_round": None}, "looks like the baseline"),
        (lambda rows: rows, {"baseline_round": 1}, "'0' of 'year' looks like the baseline or earlier"),
        (lambda rows: rows.replace({"year": {0: "Baseline (2018)"}}), {"baseline_round": None}, "looks like the base"),
        (lambda rows: rows, {"where": "year < 2"}, "`where` chooses units"),
        (lambda rows: rows.assign(later=rows.w.where(rows.year == 1)), {"covariates": "later"}, "after treatment"),
        (lambda rows: rows, {"rounds": [1, 7]}, "No row has 'year' equal to '7'"),
        (lambda rows: rows, {"id": None}, "give both"),
        (lambda rows: rows, {"rounds": {1: "y"}}, "Keep the one"),
        (lambda rows: rows, {"weights": {1: "w"}}, "not for the round '2'"),
        (lambda rows: rows, {"transform": "log"}, "In round 1 of 'y': firm 1.*no log"),
    ],
)
def test_long_data_that_are_refused(alter, arguments, message):
    with pytest.raises(bi.InputError, match=message):
        bi.itt(alter(long(wide())), "y", "d", **{"id": "firm", "round": "year", "baseline_round": 0, **arguments})


def test_an_earlier_round_is_no_covariate():
    with pytest.raises(bi.InputError, match="measured after treatment"):
        bi.itt(wide(), "y", "d", rounds=ROUNDS, covariates="y1")


@pytest.mark.slow
@pytest.mark.parametrize("design", DESIGNS)
def test_the_average_covers_on_real_wages(design):
    rng = np.random.default_rng(1)
    assert 0.92 <= np.mean([pooled_covers(rng, design, real_wages) for _ in range(500)]) <= 0.98


def priors_by_round(record):
    return {analysis.target.round: [update.prior for update in analysis.updates[1:]] for analysis in record.analyses}


def test_a_prior_is_about_one_round_or_all():
    belief = bi.Normal(0, 0.2)
    priors = {
        "all": belief,
        "named": belief.about(round=1),
        "bracket": belief.about("Y[2]"),
        "column": belief.about("y2"),
        "mean": belief.about("y[round=pooled]"),
    }
    pooled = bi.itt(wide(), "y", "d", rounds=ROUNDS)
    record = bi.evaluate(pooled, priors)
    assert priors_by_round(record) == {
        "1": ["all", "named"],
        "2": ["all", "bracket", "column"],
        "pooled": ["all", "mean"],
    }
    assert any("'named', 'bracket', 'column' are about single" in check.message for check in record.analyses[2].checks)
    with pytest.raises(bi.InputError, match=r"matches no target.*y\[round=2\]"):
        bi.evaluate(pooled, belief.about(round=3))
    with pytest.raises(bi.InputError, match="about the round '1'"):
        bi.update(pooled, priors["named"])


@pytest.mark.parametrize("transform", [None, "log", "ratio"])
def test_money_counts_the_average_once(transform):
    data = wide()
    data[["y1", "y2"]] += 10
    pooled = bi.itt(data, "y", "d", rounds=ROUNDS, transform=transform)
    plan = bi.TrialPlan(sizes=[200], trial_cost_per_person=1)
    programme = bi.Programme(cost=1, value_per_unit=10, years=2, participants=1)
    (money,) = bi.evaluate(pooled, programme=programme, next_trial=plan).money
    in_levels = bi.itt(data, "y", "d", rounds=ROUNDS).estimate
    assert [benefit.target.round for benefit in money.benefits] == ["pooled"]
    assert money.payoffs[0].expected_net_benefit == pytest.approx(20 * in_levels - 1, rel=1e-4)


def test_rounds_pickle_without_other_columns():
    rows = long(wide()).assign(phone="555 0100")
    pooled = bi.itt(rows, "y", "d", id="firm", round="year", baseline_round=0, interactions="group")
    stored = pickle.dumps(pooled)
    assert b"555 0100" not in stored
    assert bi.evaluate(pickle.loads(stored)) == bi.evaluate(pooled)


def test_added_fixed_effects_and_a_baseline_with_blanks_match_statsmodels():
    pupils = r_data("AER", "STAR").query("star1 in ['small', 'regular']").dropna(subset=["math1", "lunch1"])
    pupils = pupils.assign(small=(pupils.star1 == "small") * 1)
    evidence = bi.itt(
        pupils,
        "math1",
        "small",
        fixed_effects=["schoolid1", "lunch1"],
        baseline_outcome="mathk",
        transform="log",
        se="HC1",
    )
    formula = "np.log(math1) ~ small + C(schoolid1) + C(lunch1) + np.log(mathk).fillna(0) + mathk.isna()"
    fit = smf.ols(formula, pupils).fit(cov_type="HC1")
    assert evidence.n == fit.nobs == len(pupils)
    assert evidence.estimate == pytest.approx(fit.params["small"])
    assert evidence.se == pytest.approx(fit.bse["small"])


def test_a_baseline_is_capped_and_its_zeros_are_kept_under_logs():
    data = wide(lost=0).assign(y1=lambda frame: np.exp(frame.y1), y0=lambda frame: np.exp(frame.y0) * (frame.index > 9))
    capped = data[["y0", "y1"]].apply(lambda y: y.clip(upper=np.quantile(y, 0.9, method="averaged_inverted_cdf")))
    fit = smf.ols("np.log(y1) ~ d + np.log(y0 + (y0 == 0)) + I(y0 == 0)", capped.assign(d=data.d)).fit()
    evidence = bi.itt(data, "y1", "d", baseline_outcome="y0", transform="log", winsorise=(0, 0.9))
    assert evidence.estimate == pytest.approx(fit.params["d"])


def test_standardising_uses_every_control_with_the_outcome():
    data = wide().assign(
        x=lambda frame: frame.y0.mask(frame.index % 4 == 0), took=lambda frame: frame.d * (frame.y0 > 0)
    )
    arguments = {"covariates": "x", "weights": "w", "where": "group < 4"}
    sd = data.y2[data.d == 0].std()
    in_sds = bi.itt(data, "y2", "d", standardise=True, **arguments)
    assert in_sds.estimate == pytest.approx(bi.itt(data, "y2", "d", **arguments).estimate / sd)
    assert in_sds.outcome.amount("0.2 sd") == 0.2
    of_compliers = bi.compliers(data, "y2", "d", take_up="took", standardise=True, **arguments)
    assert of_compliers.estimate == pytest.approx(
        bi.compliers(data, "y2", "d", take_up="took", **arguments).estimate / sd
    )
    assert bi.itt(data, "y2", "d", standardise=True, reference_sd=2).outcome.amount("1 sd") == pytest.approx(2 / sd)


@pytest.mark.parametrize(
    "design",
    [
        lambda data, **options: bi.aipw(data, "y", "d", covariates="x1", **options),
        lambda data, **options: bi.match(data, "y", "d", covariates="x1", **options),
        lambda data, **options: bi.rd(data, "y", running="x1", cutoff=0, treated_side="above", **options),
        lambda data, **options: bi.quantile_effects(data, "y", "d", quantiles=[0.5], **options)[0.5],
    ],
)
def test_other_designs_take_where(design):
    data = confounded(np.random.default_rng(0))
    assert design(data, where="x2 > -0.5").estimate == pytest.approx(design(data[data.x2 > -0.5]).estimate)


@pytest.mark.slow
@pytest.mark.parametrize("model", ["logistic", "count", "two_part"])
def test_outcome_models_follow_sampling_weights(model):
    """The programme works only for a half that stands for four times as many people."""
    rng = np.random.default_rng(2)
    treated, heavy = rng.integers(2, size=(2, 1200))
    mean = 0.25 + 0.4 * treated * heavy
    y = {"logistic": rng.random(1200) < mean, "count": rng.poisson(4 * mean)}.get(model)
    y = (rng.random(1200) < mean) * rng.lognormal(0, 0.4, 1200) if y is None else y
    data = pd.DataFrame({"y": y * 1.0, "d": treated, "w": 10 + 30 * heavy})
    weighted = bi.itt(data, "y", "d", weights="w", model=model)
    posterior = bi.update(weighted, bi.Flat())
    assert not posterior.overruled
    assert abs(bi.itt(data, "y", "d").estimate - weighted.estimate) > 3 * weighted.se
    assert posterior.mean() == pytest.approx(weighted.estimate, abs=0.4 * weighted.se)
    assert posterior.sd() == pytest.approx(weighted.se, rel=0.15)
    assert bi.predictive_check(posterior).result.features[-1].fit == "fits"


@pytest.mark.parametrize(
    "arguments",
    [{"threshold": 20}, {"priors": bi.Normal(30, 10)}, {"programme": bi.Programme(cost=20, value_per_unit=1)}],
)
def test_amounts_in_the_units_before_standardising_are_refused(arguments):
    with pytest.raises(bi.InputError, match="as y1 is standardised"):
        bi.evaluate(bi.itt(wide(), "y1", "d", standardise=True), **arguments)
