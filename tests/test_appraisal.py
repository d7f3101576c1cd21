"""One verdict for each arm, counting all of its benefits against its own cost. Data and prices are simulated."""

import html

import numpy as np
import pandas as pd
import pytest
from conftest import STUDY
from scenarios import panel, two_samples
from simulated import trial

import bayesie as bi
from bayesie.commands.run import plan_study
from bayesie.report.labels import analysis_label

TWO_ARMS = """data = "data.csv"
beans = "beans.csv"
[design]
treatment = "arm"
treated = ["visits", "texts"]
control = "none"
[[outcome]]
name = "y"
value_per_unit = 100
[decision]
cost = { Visits = 90, texts = { mean = 4, sd = 1 } }
"""
TWO_BENEFITS = STUDY.replace("threshold = 0.2", "value_per_unit = 10") + (
    '[[outcome]]\nname = "z"\nbetter = "lower"\nvalue_per_unit = 5\n'
    "[decision]\ncost = 6\nparticipants = 1000\n[plan]\nsizes = [200]\n"
)


def three_arms():
    arm = np.array(["none", "visits", "texts"])[np.arange(1800) % 3]
    return trial(1800, effect=0).assign(arm=arm, y=lambda f: f.y + 0.4 * (arm == "visits") + 0.3 * (arm == "texts"))


def page(path):
    return html.unescape(path.read_text())


def test_each_arm_has_its_own_cost_priors_and_headline(study, tmp_path):
    record = bi.run(study('[elicitation]\narms = "visits"', text=TWO_ARMS, data=three_arms()), out=tmp_path / "out")
    assert [(one.arm, one.cost, len(one.payoffs)) for one in record.money] == [("visits", 90, 3), ("texts", 4, 1)]
    for money, one in zip(record.money, record.analyses[:2], strict=True):
        assert money.payoffs[0].expected_net_benefit == pytest.approx(100 * one.frequentist.estimate - money.cost)
        assert one.threshold == pytest.approx(money.cost / 100) and all(check.passed for check in one.checks)
    for name in ("report.html", "brief.html"):
        text = page(tmp_path / "out" / name).replace("this option", "this arm")
        assert "highest for: texts" in text and (name != "brief.html" or text.index("texts:") < text.index("visits:"))
        assert "visits: this arm probably does not pay" in text and "texts: this arm probably pays" in text


def test_priors_shared_by_arms_are_flagged_and_thresholds_may_differ(study, record):
    text = TWO_ARMS.replace('name = "y"', 'name = "y"\nthreshold = { visits = 0.5, texts = 0.1 }')
    analyses = record(study(text=text, data=three_arms())).analyses
    assert [one.threshold for one in analyses] == [0.5, 0.1, None]  # their difference has none
    assert [[check.name for check in one.checks if not check.passed] for one in analyses] == [
        ["priors"],
        ["priors"],
        [],
    ]


@pytest.mark.parametrize(
    ("change", "message"),
    [(("Visits = 90", "vists = 90"), "Did you mean 'visits'"), (("Visits = 90, ", ""), "not for 'visits'")],
)
def test_costs_must_name_every_arm(study, record, change, message):
    with pytest.raises(bi.InputError, match=message):
        record(study(text=TWO_ARMS.replace(*change), data=three_arms()))


def test_a_predicted_benefit_joins_the_measured_ones_in_every_arm(study, record):
    data, other = two_samples(np.random.default_rng(0))
    data["arm"] = np.where(data.d, np.where(data.index % 4 < 2, "visits", "texts"), "none")
    more = (
        '[[outcome]]\nname = "s1"\nvalue_per_unit = 30\n'
        '[[surrogate]]\noutcome = "y"\nsurrogates = ["s1", "s2"]\nobservational = "other.csv"'
    )
    path = study(more, text=TWO_ARMS.replace('beans = "beans.csv"', ""), data=data.drop(columns="y"))
    other.to_csv(path.parent / "other.csv", index=False)
    found = record(path)
    effects = {(one.target.design, one.target.arm): one.frequentist.estimate for one in found.analyses}
    assert [one.arm for one in found.money] == ["visits", "texts"]
    for money in found.money:
        benefit = 30 * effects["itt", money.arm] + 100 * effects["surrogate", money.arm]
        assert money.payoffs[0].expected_net_benefit == pytest.approx(benefit - money.cost, abs=0.3)
    assert "100.0%" not in " ".join(check.message for one in found.analyses for check in one.checks)


def test_another_trial_is_valued_for_the_decision_in_the_headline(study, record):
    found = record(study(text=TWO_BENEFITS, data=trial().assign(z=lambda f: f.x - 0.6 * f.d)))
    plans = found.supplements[-1].result.by_prior
    assert [plan.prior for plan in plans] == ["flat", "a", "b"]
    for plan, payoff in zip(plans, found.money[0].payoffs, strict=True):
        wrong = min(payoff.prob_cost_effective, 1 - payoff.prob_cost_effective)
        assert wrong > 0.05
        assert plan.prob_wrong_without_trial == pytest.approx(wrong, abs=0.005)


def test_a_plan_needs_priors_and_an_sd_for_every_valued_outcome(study, tmp_path):
    with pytest.raises(bi.InputError, match="no group has a prior for each"):
        plan_study(study("control_sd = 1", text=TWO_BENEFITS), tmp_path)

    def planned(settings):
        path = study(settings, text=TWO_BENEFITS)
        beans = pd.read_csv(path.parent / "beans.csv")
        pd.concat([beans, beans.assign(outcome="z")]).to_csv(path.parent / "beans.csv", index=False)
        return plan_study(path, tmp_path)

    with pytest.raises(bi.InputError, match=r"SD of z.*control_sd = \{ y = \.\.\., z = "):
        planned("control_sd = 1")
    assert "counting: y; z" in planned("control_sd = { y = 1, Z = 2 }").exhibits[0].text


def test_a_logged_outcome_is_planned_with_its_baseline(study, tmp_path):
    text = STUDY.replace("threshold = 0.2", 'transform = "log"\nvalue_per_unit = 1')
    more = "[decision]\ncost = 20\nparticipants = 10\n[plan]\ncontrol_sd = 1\nbaseline = 100"
    table = plan_study(study(more, text=text), tmp_path).exhibits[-1]
    assert f"effect of {np.log(1.2):.3f}" in table.caption


def test_priors_that_all_expect_a_fall_ask_which_direction_is_good(study, record):
    for said, warned in (("", ["direction"]), ('better = "higher"', [])):
        path = study(said)
        (path.parent / "beans.csv").write_text("respondent,group,outcome,-1 to -0.5,-0.5 to 0,0 to 0.5\nA,a,y,6,12,2")
        assert [check.name for check in record(path).analyses[0].checks if not check.passed] == warned


def test_the_brief_tells_logs_as_percentages_and_says_who_benefits(study, tmp_path):
    data = trial(800, 2, effect=0).assign(y=lambda f: np.exp(f.y / 10 + f.d * f.s), s=lambda f: np.where(f.s, "n", "s"))
    text = STUDY.replace('beans = "beans.csv"', "")
    record = bi.run(study('transform = "log"\nsubgroups = "s"', text=text, data=data), out=tmp_path / "out")
    brief = page(tmp_path / "out/brief.html")
    assert f"the change is {100 * np.expm1(record.analyses[0].frequentist.estimate):.1f}%" in brief
    assert "best for “n” and worst for “s”" in brief and "experts" not in brief


def test_a_sum_of_waves_shares_their_good_direction(study, record):
    waves = "".join(f'[[outcome]]\nname = "{name}"\nbetter = "lower"\n' for name in "yx")
    text = f'data = "data.csv"\n[design]\ntreatment = "d"\n{waves}[[outcome]]\nname = "total"\nvalue_per_unit = 1\n'
    found = record(
        study('[decision]\ncost = 0\n[[persistence]]\noutcome = "total"\nwaves = { y = 0, x = 1 }', text=text)
    )
    assert found.money[0].payoffs[0].expected_net_benefit == pytest.approx(-found.analyses[-1].frequentist.estimate)


@pytest.mark.parametrize(("rows", "counted"), [(600, "itt"), (60, "surrogate")])
def test_a_measured_outcome_goes_before_its_prediction_unless_few_rows_have_it(study, record, rows, counted):
    data, other = two_samples(np.random.default_rng(0))
    text = (
        'data = "data.csv"\n[design]\ntreatment = "d"\n[[outcome]]\nname = "y"\nvalue_per_unit = 1\n'
        "[decision]\ncost = 1\n"
        '[[surrogate]]\noutcome = "y"\nsurrogates = ["s1", "s2"]\nobservational = "other.csv"'
    )
    path = study(text=text, data=data.assign(y=data.y[:rows]))
    other.to_csv(path.parent / "other.csv", index=False)
    assert [benefit.target.design for money in record(path).money for benefit in money.benefits] == [counted]


def test_benefits_from_differences_are_summed_with_their_correlation(study, record):
    rng = np.random.default_rng(0)
    data = panel(rng, [3, 5, 99] * 20).assign(z=lambda f: f.y + rng.normal(size=len(f)), both=lambda f: f.y + f.z)
    outcome = '[[outcome]]\nname = "{0}"\nvalue_per_unit = 1\n[[did]]\noutcome = "{0}"\ntreatment = "d"\n'
    text = 'data = "data.csv"\n' + "".join(outcome.format(name) + 'unit = "unit"\ntime = "t"\n' for name in "yz")
    (money,) = record(study("[decision]\ncost = 0", text=text, data=data)).money
    summed = bi.did(data, "both", "d", unit="unit", time="t")
    assert money.payoffs[0].net_benefit_interval == pytest.approx(summed.interval(), abs=0.05 * summed.se)
    few = data[data.unit.isin([0, 1]) | (data.unit % 3 == 2)]
    with pytest.raises(bi.InputError, match=r"under \[decision]"):
        record(study("[decision]\ncost = 0", text=text, data=few))
    assert record(study("[decision]\ncost = 0\ncorrelation = 0.8", text=text, data=few)).money[0].payoffs


def test_an_unvalued_outcomes_prior_does_not_move_the_value_of_another_trial(study, record):
    text = TWO_BENEFITS.replace("value_per_unit = 10", "").replace("cost = 6", "cost = 2")
    found = record(study(text=text, data=trial().assign(z=lambda f: f.x / 5 - f.y)))
    (payoff,) = found.money[0].payoffs
    (plan,) = found.supplements[-1].result.by_prior
    wrong = min(payoff.prob_cost_effective, 1 - payoff.prob_cost_effective)
    assert plan.prob_wrong_without_trial == pytest.approx(wrong, abs=0.01)


def test_coded_arms_show_their_labels_and_compliers_get_no_prior_about_the_offer(study, record):
    data = trial(600).assign(arm=np.arange(600) // 20 % 3, took=lambda f: (f.arm > 0) & (f.x > 0))
    text = 'data = "data.dta"\n[design]\ntreatment = "arm"\ntreated = [1, 2]\ncontrol = 0\ntake_up = "took"\n'
    path = study('[[outcome]]\nname = "y"\n' + "[[literature]]\nestimate = 0.1\nse = 0.1\n" * 2, text=text)
    data.to_stata(path.parent / "data.dta", value_labels={"arm": {0: "None", 1: "Visits", 2: "Texts"}})
    offer, compliers, *_ = record(path).analyses
    assert offer.target.arm == "1"
    assert [analysis_label(offer), analysis_label(compliers)] == ["y (Visits)", "y (Visits, those who took part)"]
    assert [[update.prior for update in one.updates] for one in (offer, compliers)] == [
        ["flat", "literature"],
        ["flat"],
    ]
    assert "blank" not in " ".join(check.message for check in compliers.checks)
