"""From a trial's sites to new ones. Data and prices are made up, but for Project STAR's scores."""

import numpy as np
import pandas as pd
import pytest
from many_sites import covered, in_sites
from real_data import star
from scipy import stats
from test_languages import visible
from whole_trials import real_wages

import bayesie as bi

STUDY = """data = "data.csv"
[design]
treatment = "d"
strata = "site"
sites = "site"
[[outcome]]
name = "y"
value_per_unit = 100
[decision]
cost = 12
"""


def eight_sites(between_sd=0.25, seed=3):
    return in_sites(np.random.default_rng(seed), 8, between_sd)


def of_trial(data, **options):
    return bi.itt(data, "y", "d", strata="site", **options)


def test_with_equal_sites_it_is_the_t_test_of_their_effects():
    data = eight_sites()
    effects = data.pivot_table("y", "site", "d").diff(axis=1)[1]
    scaled = bi.at_scale(of_trial(data), sites="site")
    assert scaled.estimate == pytest.approx(effects.mean())
    assert scaled.interval() == pytest.approx(stats.ttest_1samp(effects, 0).confidence_interval())
    reach = stats.t.ppf(0.975, 6) * np.hypot(scaled.between_sd, effects.sem())  # by Higgins and others (2009)
    assert np.ptp(scaled.details["new_site"]) == pytest.approx(2 * reach, rel=0.15)
    assert scaled.between_sd**2 == pytest.approx(effects.var() - 8 * of_trial(data).se ** 2)


@pytest.mark.parametrize(
    ("sites", "between_sd", "uneven", "noise"),
    [(5, 0.2, False, None), (10, 0.2, True, real_wages), (40, 0.1, True, None)],
)
def test_the_effect_at_scale_is_covered(sites, between_sd, uneven, noise):
    rng = np.random.default_rng(0)
    by_trial, at_scale, new_site = np.mean([covered(rng, sites, between_sd, uneven, noise) for _ in range(400)], axis=0)
    assert by_trial < 0.9
    assert 0.92 <= at_scale <= 0.98
    assert new_site >= 0.92


@pytest.mark.parametrize("seed", range(10))
def test_it_is_never_surer_than_the_trial_and_ignores_order_and_units(seed):
    data = in_sites(np.random.default_rng(seed), 4 + seed, 0.02 * seed, uneven=True)
    trial = of_trial(data)
    scaled = bi.at_scale(trial, sites="site")
    assert np.ptp(scaled.interval()) >= np.ptp(trial.interval()) - 1e-9
    shuffled = data.sample(frac=1, random_state=0).assign(y=lambda frame: 1000 * frame.y + 5)
    again = bi.at_scale(of_trial(shuffled), sites="site")
    assert again.interval() == pytest.approx(1000 * np.array(scaled.interval()))


def test_a_site_with_one_arm_is_left_out_and_counted():
    data = eight_sites()
    lone = pd.DataFrame({"y": np.arange(30.0), "d": 1, "site": 99})
    scaled = bi.at_scale(of_trial(pd.concat([data, lone], ignore_index=True)), sites="site")
    assert scaled.estimate == pytest.approx(bi.at_scale(of_trial(data), sites="site").estimate)
    assert scaled.sites == 8
    assert scaled.checks[-1].values["sites_left_out"] == 1


def test_too_few_sites_and_evidence_without_rows_are_refused():
    data = eight_sites().assign(half=lambda frame: frame.site % 2)
    with pytest.raises(bi.InputError, match="2 sites with both"):
        bi.at_scale(of_trial(data), sites="half")
    with pytest.raises(bi.InputError, match="needs a trial's rows"):
        bi.at_scale(bi.from_estimate(1, 1), sites="site")
    with pytest.raises(bi.InputError, match="'sight'"):
        bi.at_scale(of_trial(data), sites="sight")


def test_the_decision_uses_the_sites_that_a_study_names(study, record):
    data = eight_sites()
    found = record(study(text=STUDY, data=data))
    scaled = bi.at_scale(of_trial(data), sites="site")
    (payoff,) = found.money[0].payoffs
    assert payoff.prob_cost_effective == pytest.approx(stats.t.sf(0.12, 7, scaled.estimate, scaled.se), abs=0.001)
    assert [analysis.target.design for analysis in found.analyses] == ["itt", "at_scale"]
    assert payoff.in_new_sites is None


def test_strata_that_clearly_differ_give_both_answers(tmp_path):
    data = eight_sites().assign(y=lambda frame: frame.y + 0.2 * frame.d)
    trial = of_trial(data)
    programme = bi.Programme(cost=100 * (trial.estimate - 2 * trial.se), value_per_unit=100)
    found = bi.evaluate(trial, programme=programme)
    (payoff,) = found.money[0].payoffs
    named = bi.evaluate([trial, bi.at_scale(trial, sites="site")], programme=programme)
    assert payoff.prob_cost_effective > 0.97
    assert payoff.in_new_sites.prob_cost_effective == named.money[0].payoffs[0].prob_cost_effective < 0.9
    bi.write_report(found, tmp_path)
    assert "in the places studied, but perhaps not in new places" in visible(tmp_path / "brief.html")
    alike = bi.evaluate(of_trial(eight_sites(between_sd=0)), programme=programme)
    assert alike.money[0].payoffs[0].in_new_sites is None


def test_stars_schools_give_about_the_interval_of_clustering_by_school():
    design = {"treated": "small", "control": "regular", "strata": "schoolidk"}
    scaled = bi.at_scale(bi.itt(star(), "mathk", "stark", **design), sites="schoolidk")
    clustered = bi.itt(star(), "mathk", "stark", cluster="schoolidk", **design)
    assert scaled.se == pytest.approx(clustered.se, rel=0.1)
    assert scaled.estimate == pytest.approx(clustered.estimate, abs=0.5 * clustered.se)


def test_rounds_and_logs_go_to_scale():
    data = eight_sites().assign(later=lambda frame: 3 * frame.y, income=lambda frame: np.exp(frame.y / 3))
    single = bi.at_scale(of_trial(data), sites="site")
    pooled = bi.at_scale(bi.itt(data, "z", "d", strata="site", rounds={1: "y", 2: "later"}), sites="site")
    assert pooled.interval() == pytest.approx(2 * np.array(single.interval()))
    logged = bi.at_scale(bi.itt(data, "income", "d", strata="site", transform="log"), sites="site")
    assert logged.interval() == pytest.approx(np.array(single.interval()) / 3)
    on_the_mean = bi.at_scale(bi.itt(data, "income", "d", strata="site"), sites="site")
    decision = bi.decide(bi.update(logged, bi.Flat()), value_per_unit=1, cost=0.01)
    assert decision.expected_net_benefit == pytest.approx(on_the_mean.estimate - 0.01, abs=0.002)


def test_sampling_weights_count_between_sites():
    site = np.arange(20).repeat(400)
    d = np.arange(8000) % 2
    y = 2 * d * (site >= 10) + np.random.default_rng(0).normal(size=8000)
    data = pd.DataFrame({"site": site, "d": d, "y": y, "w": np.where(site < 10, 9, 1)})
    assert bi.at_scale(of_trial(data, weights="w"), sites="site").estimate == pytest.approx(0.2, abs=0.07)


def test_uneven_clusters_within_sites_are_covered():
    rng = np.random.default_rng(0)
    covers = []
    for _ in range(400):
        site_of = np.arange(10).repeat(2 * rng.integers(1, 6, 10))
        cluster = np.arange(len(site_of)).repeat(rng.choice([5, 60], 10)[site_of])
        site = site_of[cluster]
        y = cluster % 2 * rng.normal(1, 0.5, 10)[site] + rng.normal(0, 0.6, len(site_of))[cluster]
        data = pd.DataFrame({"site": site, "c": cluster, "d": cluster % 2, "y": y + rng.normal(size=len(y))})
        lower, upper = bi.at_scale(of_trial(data, cluster="c"), sites="site").interval()
        covers.append(lower < 1 < upper)
    assert 0.92 <= np.mean(covers) <= 0.98
