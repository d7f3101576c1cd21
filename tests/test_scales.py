"""Logs, ratios, caps and relative units, from the estimate to the brief. Data, beans and prices are made up."""

import html
import math
import re

import numpy as np
import pandas as pd
import pytest
from conftest import STUDY
from scipy import stats
from simulated import trial

import bayesie as bi
from bayesie.report.views.analysis import whole_sample_views

PLAIN = 'data = "data.csv"\n[design]\ntreatment = "d"\n[[outcome]]\nname = "y"\n'


def flat(evidence):
    return bi.update(evidence, bi.Flat())


def incomes(n=4000, gain=100, zeros=0.0):
    """Both arms hold the same incomes, and then the treated gain."""
    before = np.repeat(np.exp(6 + stats.norm.ppf((np.arange(n // 2) + 0.5) / (n // 2))), 2)
    before[: int(zeros * n)] = 0
    d = np.arange(n) % 2
    return pd.DataFrame({"d": d, "y": before + gain * d})


def pages(path, out):
    record = bi.run(path, out=out)
    return record, *(html.unescape((out / name).read_text()) for name in ("brief.html", "report.html"))


def test_percent_on_logs_is_a_log(study, tmp_path):
    evidence = bi.itt(incomes(), "y", "d", transform="log")
    assert evidence.outcome.amount("50 percent") == pytest.approx(math.log(1.5))
    prior = bi.update(evidence, bi.Normal(50, 20, units="percent")).prior
    percents = np.array([15, 50, 90])
    assert prior.cdf(np.log1p(percents / 100)) == pytest.approx(stats.norm.cdf(percents, 50, 20), abs=0.005)
    path = study('transform = "log"\nthreshold = "50 percent"', text=PLAIN, data=incomes())
    _, brief, report = pages(path, tmp_path / "out")
    assert "above 50%" in brief and "above 50% (0.405 log points)" in report


def test_money_comes_from_the_mean_and_not_from_the_mean_of_logs(study, record):
    data, prices = incomes(), {"value_per_unit": 1, "cost": 150}
    decision = bi.decide(flat(bi.itt(data, "y", "d", transform="log")), **prices)
    assert decision.benefit_cost_ratio == pytest.approx(2 / 3, rel=1e-3) and not decision.caveats
    logged = bi.itt(data.assign(y=np.log(data.y)), "y", "d", units="log")
    assumed = bi.decide(flat(logged), **prices)
    expected = data.y[data.d == 0].mean() * math.expm1(logged.estimate) / 150
    assert assumed.benefit_cost_ratio == pytest.approx(expected, rel=0.01) and "same percentage" in assumed.caveats[0]
    found = record(study('transform = "log"\nvalue_per_unit = 1\n[decision]\ncost = 150', text=PLAIN, data=data))
    assert found.money[0].payoffs[0].benefit_cost_ratio == pytest.approx(2 / 3, rel=1e-3)
    assert found.analyses[0].threshold is None


def test_a_prior_on_logs_is_about_the_ratio_of_means():
    data = incomes()
    sure = bi.update(bi.itt(data, "y", "d", transform="log"), bi.Normal(math.log(1.2), 1e-4))
    gain = bi.decide(sure, value_per_unit=1, cost=0).expected_net_benefit
    assert gain == pytest.approx(0.2 * data.y[data.d == 0].mean(), rel=0.002)


def test_the_ratio_is_poisson_regression_and_allows_zeros():
    import statsmodels.api as sm

    data = incomes(600).sample(frac=1, random_state=0).assign(y=lambda f: f.y * (np.arange(600) % 3 > 0))
    expected = sm.GLM(data.y, sm.add_constant(data.d), family=sm.families.Poisson()).fit(cov_type="HC0")
    for scale in (1, 1000):
        found = bi.itt(data.assign(y=scale * data.y), "y", "d", transform="ratio", se="HC0")
        assert (found.estimate, found.se) == pytest.approx((expected.params.d, expected.bse.d), rel=1e-5)


def test_an_asinh_verdict_needs_the_ratio_to_share_it(study, tmp_path):
    data = incomes(gain=0, zeros=0.3).assign(y=lambda f: f.y + f.d * (f.y == 0) * 5)
    record, brief, _ = pages(study('transform = "asinh"', text=PLAIN, data=data), tmp_path / "out")
    (reading,) = whole_sample_views(record)
    assert min(reading.chances) > 0.99 and reading.verdict == "unclear"
    assert "ratio of means" in brief and "probably helps" not in brief


def test_capping_is_stated_and_money_is_shown_without_it(study, tmp_path):
    data = incomes(gain=100).assign(y=lambda f: f.y + 20_000 * ((f.d == 0) & (f.index > 3980)))
    path = study("winsorise = [0, 0.99]\nvalue_per_unit = 1\n[decision]\ncost = 50", text=PLAIN, data=data)
    record, brief, report = pages(path, tmp_path / "out")
    capped, raw = record.money[0].payoffs[0], bi.decide(flat(bi.itt(data, "y", "d")), value_per_unit=1, cost=50)
    assert capped.prob_cost_effective > 0.9 > 0.5 > raw.prob_cost_effective
    assert capped.uncapped.prob_cost_effective == pytest.approx(raw.prob_cost_effective)
    for page in (brief, re.sub("<script.*?</script>", "", report, flags=re.DOTALL)):
        assert "highest 1%" in page and f"Uncapped, the chance is {raw.prob_cost_effective:.0%}" in page
        assert "probably pays" not in page and "better bet" not in page


def test_uncapped_money_from_logs_is_the_plain_mean():
    data = incomes()
    decision = bi.decide(flat(bi.itt(data, "y", "d", transform="log", winsorise=0.05)), value_per_unit=1, cost=150)
    assert decision.uncapped.benefit_cost_ratio == pytest.approx(2 / 3, rel=1e-3)


def test_relative_priors_use_their_references_or_else_widen():
    evidence = bi.itt(incomes(100), "y", "d")
    for units, reference, unit in (("sd", {"reference_sd": 500}, 500), ("percent", {"reference_mean": 900}, 9)):
        fixed = bi.update(evidence, bi.Normal(2, 0.1, units=units, **reference)).prior
        assert (fixed.mean(), fixed.sd()) == pytest.approx((2 * unit, 0.1 * unit))
        noisy = bi.update(evidence, bi.Normal(2, 0.1, units=units)).prior
        assert noisy.sd() / noisy.mean() > 0.12


def test_references_are_shown_to_respondents_and_locked_with_their_priors(study, record, cli, tmp_path):
    grid = 'reference_sd = 7\n[outcome.grid]\nunits = "sd"\nedges = [-0.5, 0, 0.5, 1]\n'
    path = study(grid, text=STUDY.replace("0.2", '"0.2 sd"'), data=trial())
    before = record(path).analyses[0]
    cli("priors", "lock", path, "--out", tmp_path / "locked.json")
    prior = bi.read_priors(tmp_path / "locked.json")["y", "Group 1"]
    assert prior.reference_sd == 7 and before.threshold == pytest.approx(1.4)
    assert before.updates[1].before.estimate == pytest.approx(7 * prior.mean())
    cli("elicit", path, "--out", tmp_path / "forms")
    assert all("standard deviation to be 7" in page.read_text() for page in (tmp_path / "forms").glob("*.html"))
    assert list((tmp_path / "forms").glob("*.html"))


def test_clear_data_overrule_a_tail_that_no_bean_supports(tmp_path):
    bins = ["<-10", *(f"[{low},{low + 5})" for low in range(-10, 25, 5)), ">=25"]
    answers = {"respondent": "A", "group": "g", "outcome": "y", "bin": bins, "beans": [0, 0, 0, 8, 6, 3, 2, 1, 0]}
    pd.DataFrame(answers).to_csv(tmp_path / "beans.csv", index=False)
    beans, evidence = bi.read_beans(tmp_path / "beans.csv"), bi.from_estimate(-20, 3)
    automatic, named = (bi.fit_priors(beans, family)["y", "g"] for family in ("auto", "skew_normal"))
    assert bi.update(evidence, automatic).mean() < -15 and len(named.parts.weight) == 1
    assert bi.update(evidence, named).mean() > -10


def test_a_ratio_goes_through_compliers_and_planning(study, record):
    text = PLAIN.replace("[[outcome]]", 'take_up = "took"\n[[outcome]]')
    data = incomes(zeros=0.3).assign(took=lambda f: f.d * (f.index % 4 == 1))
    found = record(study('transform = "ratio"\n[plan]\nsizes = [400]', text=text, data=data))
    assert found.analyses[1].frequentist.estimate == pytest.approx(200)
    assert found.supplements[-1].result.follows_a_trial
