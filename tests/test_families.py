"""Indices and sharpened q-values. Simulated data are made up."""

import numpy as np
import pytest
from real_data import r_data
from statsmodels.stats.multitest import multipletests
from whole_trials import DESIGNS, followed_up, index_covers, real_wages, share_of_false_discoveries

import bayesie as bi
from bayesie.regression.false_discoveries import sharpened_q

OUTCOMES = ["y1", "y2", "y3"]


def three_outcomes(**options):
    return followed_up(np.random.default_rng(0), effects=(0.2, 0.5, 0), **options)[0]


def z_scores(data, names, treatment="d"):
    controls = data.loc[data[treatment] == 0, names]
    return (data[names] - controls.mean()) / controls.std()


def test_q_values_match_those_of_a_real_trial():
    """Hyderabad's second round of business outcomes, by statsmodels' fdr_tsbky on pyfixest's p-values."""
    p_values = np.array([0.0191678, 0.5189758, 0.3342196, 0.1478505, 0.3341759, 0.2637275])
    assert sharpened_q(p_values).tolist() == [0.13, 0.67, 0.502, 0.502, 0.502, 0.502]


@pytest.mark.parametrize("seed", range(20))
def test_a_q_value_is_the_level_at_which_statsmodels_first_rejects(seed):
    rng = np.random.default_rng(seed)
    p_values = rng.random(rng.integers(2, 12)) ** 3
    q_values = sharpened_q(p_values)
    for level in (0.01, 0.05, 0.2, 0.5):
        assert (q_values <= level).tolist() == multipletests(p_values, level, "fdr_tsbky")[0].tolist()


def test_the_index_of_a_real_trial_is_the_mean_of_the_z_scores_present():
    pupils = r_data("AER", "STAR").query("stark in ['small', 'regular']")
    pupils = pupils.assign(small=(pupils.stark == "small") * 1, errors=1000 - pupils.read1)
    members = [bi.itt(pupils, name, "small", covariates="gender") for name in ("mathk", "readk")]
    members.append(bi.itt(pupils, "errors", "small", covariates=["gender", "lunchk"], better="lower"))
    by_hand = pupils.assign(mean=z_scores(pupils, ["mathk", "readk", "read1"], "small").mean(axis=1))
    expected = bi.itt(by_hand, "mean", "small", covariates="gender", standardise=True)
    index = bi.family("learning", members).index
    assert index.estimate == pytest.approx(expected.estimate)
    assert index.se == pytest.approx(expected.se)


def test_andersons_index_has_the_inverse_covariances_weights():
    data = three_outcomes(lost=0)
    data["y3"] += np.random.default_rng(1).normal(size=200)
    scores = z_scores(data, OUTCOMES)
    weights = np.linalg.inv(scores.cov()).sum(axis=1)
    expected = bi.itt(data.assign(index=scores @ weights), "index", "d", standardise=True)
    family = bi.family("all", [bi.itt(data, name, "d") for name in OUTCOMES], index="inverse_covariance")
    assert family.index.estimate == pytest.approx(expected.estimate)


def test_no_outcome_counts_against_its_direction():
    data = three_outcomes(lost=0)
    data["y3"] = data.y1 + data.y2 + 0.1 * data.y3
    assert np.linalg.inv(z_scores(data, OUTCOMES).cov()).sum(axis=1).min() < 0
    family = bi.family("all", [bi.itt(data, name, "d") for name in OUTCOMES], index="inverse_covariance")
    without = np.linalg.inv(z_scores(data, OUTCOMES[:2]).cov()).sum(axis=1)
    assert [test.weight for test in family.table.tests] == pytest.approx([*without / without.sum(), 0])


def test_baselines_make_a_baseline_index():
    data = three_outcomes(lost=0)
    members = [bi.itt(data, name, "d", baseline_outcome="y0") for name in OUTCOMES]
    by_hand = data.assign(mean=z_scores(data, OUTCOMES).mean(axis=1))
    assert bi.family("all", members).index.se == pytest.approx(
        bi.itt(by_hand, "mean", "d", covariates="y0", standardise=True).se
    )


def test_a_study_file_gives_the_scripts_record(study, record):
    text = """data = "data.csv"
beans = "beans.csv"
[variables]
harm_1 = "-y2 + y0"
harm_2 = "-y3 + y0"
[design]
treatment = "d"
strata = "s"
covariates = ["y0"]
[[outcome]]
name = "good"
rounds = { 1 = "y1", 2 = "y2" }
[[outcome]]
name = "harm"
rounds = { 1 = "harm_1", 2 = "harm_2" }
better = "lower"
[[family]]
name = "y"
outcomes = ["good", "harm"]
threshold = "0.1 sd"
"""
    path = study(text=text, data=three_outcomes())
    data = bi.derive(bi.read_data(path.parent / "data.csv"), {"harm_1": "-y2 + y0", "harm_2": "-y3 + y0"})
    design = {"treatment": "d", "strata": "s", "covariates": "y0"}
    good = bi.itt(data, "good", rounds={1: "y1", 2: "y2"}, **design)
    harm = bi.itt(data, "harm", rounds={1: "harm_1", 2: "harm_2"}, better="lower", **design)
    priors = bi.fit_priors(bi.read_beans(path.parent / "beans.csv"))
    family = bi.family("y", [good, harm])
    scripted = bi.evaluate(family, priors, threshold={"y": "0.1 sd"})
    assert scripted == record(path) == bi.evaluate([good, harm, family], priors, threshold={"y": "0.1 sd"})
    rows = scripted.to_frame().query("kind == 'frequentist'").set_index(["outcome", "round"])
    first_round = rows.xs("1", level="round").loc[["good", "harm"]]
    assert first_round.q_value.tolist() == sharpened_q(first_round.p_value.to_numpy()).tolist()
    assert rows.loc["y"].q_value.isna().all()
    assert [update.prior for update in scripted.analyses[-1].updates] == ["flat", "a", "b"]


def test_refusals():
    data = three_outcomes().assign(w=2)
    first, second = (bi.itt(data, name, "d") for name in OUTCOMES[:2])
    family = bi.family("all", [first, second])
    for call, message in [
        (lambda: bi.family("all", [first]), "two or more"),
        (lambda: bi.family("y1", [first, second]), "a name that none"),
        (lambda: bi.family("all", [first, bi.from_estimate(1, 1)]), "what bi.itt returns"),
        (lambda: bi.family("all", [first, bi.itt(data, "y2", "d", weights="w")]), "differ in their `weights`"),
        (lambda: bi.family("all", [first, bi.itt(data[4:], "y2", "d")]), "same rows"),
        (lambda: bi.family("all", [first, bi.itt(data, "z", "d", rounds={1: "y2"})]), "has no `rounds`"),
        (lambda: bi.evaluate(family, better={"y1": "lower"}), "made without knowing"),
        (lambda: bi.evaluate(family, programme=bi.Programme(cost=1, value_per_unit={"all": 1, "y1": 1})), "twice"),
    ]:
        with pytest.raises(bi.InputError, match=message):
            call()


@pytest.mark.slow
@pytest.mark.parametrize(("design", "index"), [(DESIGNS[0], "inverse_covariance"), (DESIGNS[2], "mean")])
def test_the_index_covers_on_real_wages(design, index):
    rng = np.random.default_rng(1)
    assert 0.92 <= np.mean([index_covers(rng, design, real_wages, index) for _ in range(400)]) <= 0.98


@pytest.mark.slow
def test_false_discoveries_stay_under_their_level():
    rng = np.random.default_rng(1)
    assert np.mean([share_of_false_discoveries(rng, DESIGNS[0], 2) for _ in range(300)]) < 0.1
