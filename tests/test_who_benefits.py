"""Targeting on an intermediate outcome, simple splits, and several arms. All data are simulated."""

import numpy as np
import pandas as pd
import pytest
from who_benefits import KNOWN, enrolment, findings, forests_of, two_options

import bayesie as bi


@pytest.fixture(scope="module")
def data():
    return enrolment(np.random.default_rng(0), 3000, planted=1.2)


@pytest.fixture(scope="module")
def forest(data):
    return bi.causal_forest(data, "y", "d", covariates=KNOWN)


def test_those_unlikely_to_enrol_gain_most(data):
    some_blank = data.assign(enrolled=data.enrolled.map({True: "Yes", False: "No"}).mask(data.c > 1))
    found = bi.targeting(some_blank, "y", "d", known=KNOWN, intermediate="enrolled", threshold=0.3)
    lowest, highest = (found.rules[f"{end} predicted enrolled"] for end in ("lowest", "highest"))
    assert (lowest.verdict, highest.verdict, found.ate.n) == ("better than random", "worse than random", 3000)
    assert lowest.best_share == pytest.approx(0.5, abs=0.15)
    assert lowest.over_forest[0] == pytest.approx(lowest.qini[0] - found.rules["predicted effect"].qini[0])
    assert highest.over_forest[0] < -3 * highest.over_forest[1]
    half = lowest.curve.loc[0.5]
    assert half.gain_share_lower < data.tau.nlargest(1500).sum() / data.tau.sum() < half.gain_share_upper
    assert lowest.curve.loc[[0.0, 1.0], "gain_share"].tolist() == pytest.approx([0, 1])
    assert data.tau[found.rank(data[KNOWN], by="lowest predicted enrolled").treat].mean() > 0.5


def test_no_share_is_given_of_a_gain_that_may_be_none(data, tmp_path):
    found = bi.targeting(data.assign(y=data.y - 0.3 * data.d), "y", "d", scores="tau")
    assert found.rules["tau"].curve.gain_share.isna().all()
    assert "no share of that gain" in bi.draw(found, tmp_path / "rules.html").read_text(encoding="utf-8")


@pytest.mark.slow
def test_noise_is_rarely_a_gain():
    assert pd.DataFrame(findings(seed, 0.0) for seed in range(5)).sum().max() <= 1


def test_a_named_split_is_the_gap_in_the_forests_own_scores(data, forest):
    found = forest.compare("a > 0.5")
    scores = pd.Series(forest.scored.scores).groupby(data.a > 0.5)
    assert found.named.names == ("The rest", "a > 0.5")
    assert found.named.gap.estimate == pytest.approx(scores.mean()[False] - scores.mean()[True])
    assert found.named.gap.sd == pytest.approx(np.hypot(*scores.sem()), rel=0.01)
    quartiles = [quartile.estimate for quartile in forest.quartiles.values()]
    assert found.forest.gap.estimate == pytest.approx((sum(quartiles[2:]) - sum(quartiles[:2])) / 2, rel=0.01)
    assert "The forest separates effects better" in forest.compare("c").verdict


@pytest.mark.parametrize(
    ("split", "message"),
    [
        ("a > 3", "too few for a figure"),
        ("y > 0", "after treatment"),
        ("d", "after treatment"),
        ("e", "no column"),
        ("enrolled", "differs plainly"),
    ],
)
def test_a_bad_split_is_refused(forest, split, message):
    with pytest.raises(bi.InputError, match=message):
        forest.compare(split)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scores": "same"}, "same for everyone"),
        ({"known": "a", "intermediate": "same"}, "same for every control"),
        ({"known": ["a", "enrolled"], "intermediate": "enrolled"}, "after treatment"),
        ({"scores": "a", "intermediate": "enrolled"}, "`known`"),
    ],
)
def test_a_bad_ranking_is_refused(data, options, message):
    with pytest.raises(bi.InputError, match=message):
        bi.targeting(data[:300].assign(same=1), "y", "d", **options)


def test_each_arm_is_best_for_its_own_half():
    data = two_options(np.random.default_rng(0), 3000, planted=0.3)
    best = bi.best_arms(forests_of(data))
    assert best.gain.lower < 0.3 < best.gain.upper
    assert best.table.loc["visits"].tolist() == pytest.approx([0.5, 0.6, 0], abs=0.15)
    assert ((best.predict(data) == "visits") == (data.a > 0)).mean() > 0.9
    with pytest.raises(bi.InputError, match="different arms"):
        bi.best_arms([best.forests["texts"]] * 2)
    against_visits = bi.causal_forest(data[:3000], "y", "arm", treated="texts", control="visits", covariates="a")
    with pytest.raises(bi.InputError, match="their control"):
        bi.best_arms([best.forests["visits"], against_visits])


def test_a_study_file_looks_at_every_arm(study, tmp_path):
    text = """data = "data.csv"
[design]
treatment = "arm"
treated = ["visits", "texts", "tiny"]
control = "none"
[[outcome]]
name = "y"
[[quantiles]]
outcome = "y"
quantiles = [0.5]
[[heterogeneity]]
outcome = "y"
covariates = ["a", "place"]
known = ["a", "place"]
split = "b > 0"
rank = "data.csv"
"""
    data = two_options(np.random.default_rng(0), 1200, planted=0.5)
    data.loc[:24, "arm"] = "tiny"
    data["place"] = np.where(data.index == data.index[data.arm == "texts"][0], "island", "mainland")
    rows = bi.run(study(text=text, data=data), tmp_path / "out").to_frame()
    assert set(rows.arm[rows.analysis.str.contains("quantile")]) == {"visits", "texts", "tiny"}
    assert set(rows.arm[rows.analysis.str.contains("forest")]) == {"visits", "texts"}
    assert "is left out. One arm has 25 rows" in (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert bi.read_record(tmp_path / "out").to_frame().equals(rows)
    assert "“visits” looks best for" in (tmp_path / "out/brief.html").read_text(encoding="utf-8")
    ranking = pd.read_csv(tmp_path / "out/ranking-y.csv")
    assert ranking["rank"].corr(ranking["rank_texts"]) < -0.5
    assert ((ranking.best_arm == "visits") == (data.a > 0)).mean() > 0.9
