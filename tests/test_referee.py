"""Randomisation inference, Lee's bounds, Table 1 and the flow of rows. Simulated data are made up."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from every_design import three_arms
from real_data import r_data
from scipy import stats
from whole_trials import DESIGNS, ROUNDS, bounds_cover, followed_up, p_by_randomisation, real_wages

import bayesie as bi
from bayesie.designs.trials.assignment import Assignment
from bayesie.designs.trials.lee_bounds import lee_bounds
from bayesie.designs.trials.randomisation import EffectTest
from bayesie.designs.trials.table_one import baseline_table
from bayesie.report.views.analysis import whole_sample_views
from bayesie.report.views.money import money_views


def result_called(record, kind):
    return next(supplement.result for supplement in record.supplements if supplement.result.kind == kind)


@pytest.mark.parametrize("design", DESIGNS[:3])
def test_each_draws_statistic_is_that_of_the_refitted_regression(design):
    rng = np.random.default_rng(0)
    data, arguments = followed_up(rng, design)
    data["w"] = rng.uniform(1, 3, len(data))
    data["x"] = data.groupby("c").y0.transform("mean") if "c" in data else data.y0
    arguments |= {"covariates": "x", "weights": "w", "weighting": "regression", "se": "CR0" if "c" in data else "HC0"}
    test = EffectTest.of(bi.itt(data, "y2", "d", **arguments))
    draws = next(test.assignment.redrawn(5, rng))
    for draw, statistic in zip(draws.T, test.statistics(draws), strict=True):
        redrawn = data.assign(d=draw[test.assignment.unit_of_row].astype(int))
        refitted = bi.itt(redrawn, "y2", "d", **arguments)
        assert statistic == pytest.approx(abs(refitted.estimate / refitted.se), abs=1e-4)


def test_the_p_value_is_that_of_all_possible_assignments():
    rng = np.random.default_rng(3)
    data = pd.DataFrame({"c": np.repeat(np.arange(10), 4), "y": rng.exponential(size=40)})

    def size_of_t(treated):
        fit = smf.ols("y ~ d", data.assign(d=data.c.isin(treated) * 1)).fit(
            cov_type="cluster", cov_kwds={"groups": data.c}
        )
        return abs(fit.tvalues["d"])

    exact = np.mean([size_of_t(treated) >= size_of_t((0, 1, 2)) - 1e-9 for treated in combinations(range(10), 3)])
    evidence = bi.itt(data.assign(d=data.c < 3), "y", "d", cluster="c")
    assert bi.evaluate(evidence, permutations=20_000).analyses[0].p_randomisation == pytest.approx(exact, abs=0.012)
    assert bi.evaluate(evidence, permutations=0).analyses[0].p_randomisation is None


def test_draws_keep_each_stratums_count_and_leave_other_arms_alone():
    data = three_arms().iloc[:-37]
    assignment = Assignment.of(bi.itt(data, "y", "arm", treated="texts", control="none", strata="s").trial.sample)
    counted = assignment.unit_of_row >= 0
    draws = next(assignment.redrawn(20, np.random.default_rng(0)))[assignment.unit_of_row[counted]]
    assert counted.tolist() == (data.arm != "visits").tolist()
    by_stratum = pd.DataFrame(draws).groupby(data.s[counted].to_numpy()).sum()
    assert by_stratum.eq((data.arm == "texts").groupby(data.s).sum(), axis=0).all().all()
    assert len(np.unique(draws, axis=1).T) == 20


def test_the_average_over_rounds_is_tested_with_its_own_error():
    data, arguments = followed_up(np.random.default_rng(0))
    pooled = bi.itt(
        data.assign(y2=50 * data.y2), "y", "d", rounds=ROUNDS, se="HC0", weighting="regression", **arguments
    )
    test = EffectTest.of(pooled)
    observed = test.statistics(test.assignment.treated[:, None].astype(np.float32))
    assert observed.item() == pytest.approx(abs(pooled.estimate) / pooled.se, rel=1e-4)


def test_strata_count_by_their_size_as_in_the_estimate():
    """The effects cancel by size, and not under the weights of strata dummies."""
    rng = np.random.default_rng(0)
    stratum = np.repeat([0, 1], 2000)
    treated = np.append(np.arange(2000) < 1000, np.arange(2000) < 200)
    data = pd.DataFrame({"s": stratum, "d": treated, "y": rng.normal(size=4000) + treated * (0.5 - stratum)})
    by_size, by_dummies = bi.evaluate(
        [bi.itt(data, "y", "d", strata="s", weighting=w) for w in ("auto", "regression")]
    ).analyses
    assert by_size.p_randomisation == pytest.approx(by_size.p_value, abs=0.08)
    assert by_dummies.p_randomisation < 0.001


@pytest.mark.slow
@pytest.mark.parametrize("design", DESIGNS)
def test_p_values_are_uniform_with_no_effect(design):
    rng = np.random.default_rng(1)
    p_values = np.array([p_by_randomisation(rng, design, real_wages) for _ in range(400)])
    assert stats.kstest(p_values, "uniform").pvalue > 0.005
    assert np.mean(p_values <= 0.05) < 0.08


def test_bounds_trim_the_arm_that_kept_more_by_a_fraction_of_a_row():
    """Half the controls are seen, so 2.5 of the five treated rows are kept."""
    data = pd.DataFrame({"d": [1] * 5 + [0] * 6, "y": [1, 2, 4, 8, 16, 0, 3, 3, None, None, None]})
    bounds = bi.evaluate(bi.itt(data, "y", "d")).analyses[0].bounds
    assert (bounds.lower, bounds.upper) == pytest.approx(((1 + 2 + 4 / 2) / 2.5 - 2, (4 / 2 + 8 + 16) / 2.5 - 2))
    mirrored = bi.evaluate(bi.itt(data, "y", "d", treated=0, control=1)).analyses[0].bounds
    assert (mirrored.lower, mirrored.upper) == pytest.approx((-bounds.upper, -bounds.lower))
    as_ratio = bi.evaluate(bi.itt(data, "y", "d", transform="ratio")).analyses[0].bounds
    assert as_ratio.upper == pytest.approx(np.log((bounds.upper + 2) / 2))


def test_the_bounds_errors_match_a_bootstrap_of_a_real_trial():
    pupils = r_data("AER", "STAR").query("stark in ['small', 'regular']")[["stark", "math3"]]
    pupils.loc[(pupils.stark == "regular") & (pupils.index % 5 == 0), "math3"] = np.nan

    def bounds_of(rows):
        return lee_bounds(bi.itt(rows, "math3", "stark", treated="small"))

    resamples = [
        bounds_of(pupils.sample(frac=1, replace=True, random_state=seed, ignore_index=True)) for seed in range(300)
    ]
    bounds = bounds_of(pupils)
    assert bounds.lower.se == pytest.approx(np.std([again.lower.estimate for again in resamples]), rel=0.12)
    assert bounds.upper.se == pytest.approx(np.std([again.upper.estimate for again in resamples]), rel=0.12)


def test_bounds_are_not_misled_by_strata_with_different_treated_shares():
    data, arguments = followed_up(np.random.default_rng(0), DESIGNS[3], (0,), lost=0.02)
    bounds = lee_bounds(bi.itt(data.assign(y1=data.y1 + 10 * data.s), "y1", "d", **arguments))
    assert abs(bounds.lower.estimate + bounds.upper.estimate) / 2 < 0.4  # the arms as they stand differ by 3.3


@pytest.mark.slow
@pytest.mark.parametrize("design", [DESIGNS[0], DESIGNS[2]])
def test_the_bounds_interval_covers_an_effect_on_its_edge(design):
    rng = np.random.default_rng(1)
    assert np.mean([bounds_cover(rng, design) for _ in range(300)]) >= 0.93


def poorest_leave(effect=0):
    rng = np.random.default_rng(1)
    treated = np.arange(4000) % 2
    y = rng.normal(1000, 300, 4000)
    y[((treated == 1) & (y < np.quantile(y, 0.1))) | (rng.random(4000) < 0.1)] = np.nan
    return pd.DataFrame({"d": treated, "y": y + effect * treated, "other": rng.normal(size=4000)})


@pytest.mark.parametrize(("effect", "verdict"), [(0, "attrition"), (200, "likely")])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_verdict_must_hold_across_the_bounds(effect, verdict, sign):
    data = poorest_leave(effect)
    evidence = bi.itt(data.assign(y=sign * data.y), "y", "d", better="higher" if sign > 0 else "lower")
    record = bi.evaluate(evidence, programme=bi.Programme(cost=25, value_per_unit=1))
    views = whole_sample_views(record)
    worst, best = record.money[0].payoffs[0].at_bounds
    assert worst.expected_net_benefit < record.money[0].payoffs[0].expected_net_benefit < best.expected_net_benefit
    assert views[0].verdict == verdict
    assert money_views(record, views)[0].verdict == verdict


def test_so_must_one_on_several_benefits_or_a_sum_of_rounds(tmp_path):
    data = poorest_leave().assign(later=lambda frame: frame.y + frame.other)
    rounds = bi.itt(data, "income", "d", rounds={1: "y", 2: "later"}).rounds
    estimates = [bi.persistence({1: rounds["1"], 2: rounds["2"]}, name="total"), bi.itt(data, "other", "d")]
    record = bi.evaluate(estimates, programme=bi.Programme(cost=50, value_per_unit={"total": 1, "other": 1}))
    bi.write_report(record, tmp_path)
    brief = (tmp_path / "brief.html").read_text(encoding="utf-8")
    assert record.money[0].payoffs[0].prob_cost_effective > 0.99
    assert "pays for itself is unsettled, as people dropped out unevenly" in brief
    assert "better bet" not in brief


def test_table_one_matches_pandas_and_statsmodels():
    pupils = r_data("AER", "STAR").dropna(subset="stark")
    design = {"treated": "small", "control": "regular", "strata": "schoolidk"}
    table = result_called(
        bi.evaluate(bi.itt(pupils, "mathk", "stark", **design, balance=["experiencek", "gender"])), "BaselineTable"
    )
    by_arm = pupils.groupby("stark").experiencek.agg(["mean", "var", "count"]).loc[table.arms]
    control, small, aide = table.variables[0].arms
    fit = smf.ols("experiencek ~ stark + C(schoolidk)", pupils[pupils.stark != "regular+aide"]).fit(
        cov_type="HC2", use_t=True
    )
    assert [variable.label for variable in table.variables] == ["experiencek", "gender: male"]
    assert [arm.n for arm in (control, small, aide)] == by_arm["count"].tolist()
    assert aide.gap == pytest.approx((aide.mean - by_arm["mean"].iloc[0]) / np.sqrt(by_arm["var"].iloc[[0, 2]].mean()))
    assert small.p == pytest.approx(fit.pvalues["stark[T.small]"], rel=1e-3)


def joint_p(rng, design, shift=0):
    data, arguments = followed_up(rng, design, (0,) * 7)
    evidence = bi.itt(
        data.assign(y0=data.y0 + shift * data.d),
        "y1",
        "d",
        balance=["y0", *(f"y{j}" for j in range(2, 8))],
        **arguments,
    )
    return baseline_table([evidence], 199, int(rng.integers(10**6))).joint_p[0]


@pytest.mark.slow
def test_the_joint_test_keeps_its_level_with_few_clusters_and_has_power():
    rng = np.random.default_rng(1)
    assert stats.kstest([joint_p(rng, DESIGNS[2]) for _ in range(150)], "uniform").pvalue > 0.005
    assert joint_p(rng, DESIGNS[2], shift=1) <= 0.01


def test_every_row_of_the_file_is_accounted_for(study, record):
    data, _ = followed_up(np.random.default_rng(0))
    text = """data = "data.csv"
drop = { last = 1 }
[variables]
last = "s >= 45"
[design]
treatment = "d"
[[outcome]]
name = "y"
rounds = { 1 = "y1", 2 = "y2" }
where = "s > 4"
"""
    flow = result_called(record(study(text=text, data=data)), "RowFlow")
    assert flow.history == ["The file has 200 rows.", "20 rows left out, as 'last' is '1'."]
    assert [line.dropped[0] for line in flow.analyses] == [("“s > 4” false", 20)] * 2
    for line in flow.analyses:
        assert sum(count for _, count in line.dropped + line.by_arm) == line.rows == 180


def test_an_index_does_not_hide_that_one_outcome_was_lost_unevenly():
    data = poorest_leave().assign(harm=lambda frame: -frame.y)
    members = [bi.itt(data, "harm", "d", better="lower"), bi.itt(data, "other", "d")]
    index = whole_sample_views(bi.evaluate(bi.family("both", members)))[-1]
    assert index.flat.after.prob_benefit > 0.99
    assert index.analysis.bounds.lower < 0.05
    assert index.verdict == "attrition"


def test_a_difference_between_arms_has_bounds_too():
    data = poorest_leave().assign(arm=lambda frame: np.where(frame.d == 1, "b", np.where(frame.index % 4, "a", "none")))
    record = bi.evaluate([bi.itt(data, "y", "arm", treated=arm, control="none") for arm in "ab"])
    first, second, difference = record.analyses
    assert difference.bounds.lower == pytest.approx(second.bounds.lower - first.bounds.upper)
    assert difference.bounds.uneven
    assert result_called(record, "ArmRanking").uneven_losses


def test_a_blank_weight_is_a_loss():
    data = poorest_leave()
    by_weight = bi.itt(data.assign(y=data.y.fillna(0), w=data.y * 0 + 1), "y", "d", weights="w")
    assert lee_bounds(by_weight).lower.estimate == pytest.approx(lee_bounds(bi.itt(data, "y", "d")).lower.estimate)


def test_table_one_lists_no_category_that_is_one_persons():
    data = poorest_leave()[:24].assign(who=lambda frame: "Private " + frame.index.astype(str))
    assert "Private" not in bi.evaluate(bi.itt(data, "other", "d", balance=["who", "y"])).to_json()
