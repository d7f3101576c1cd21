"""Small groups' privacy, stated priors, benchmarks, earlier studies and forecasts. Beliefs are made up."""

import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from conftest import STUDY
from every_design import three_arms
from real_data import r_data
from scipy import stats
from simulated import trial

import bayesie as bi
from bayesie.commands.priors import priors_from
from bayesie.commands.run import plan_study
from bayesie.evaluation.prior_matching import named_priors
from bayesie.report.brief_findings import brief_entry
from bayesie.report.views.analysis import whole_sample_views
from bayesie.study.inputs import Inputs

NO_BEANS = STUDY.replace('beans = "beans.csv"\n', "")
SCEPTIC = '[[prior]]\nname = "sceptic"\noutcome = "y"\nmean = 0\nsd = 0.1\n'


def published_text(folder):
    pages = [path.read_text(encoding="utf-8") for path in folder.iterdir() if path.suffix in (".html", ".tex")]
    workbooks = [zipfile.ZipFile(path).read("xl/sharedStrings.xml").decode() for path in folder.glob("*.xlsx")]
    return " ".join(pages + workbooks)


def with_a_minister(path):
    beans = path.parent / "beans.csv"
    beans.write_text(beans.read_text().replace(",b,", ",Minister of Labour,"))
    return path


def test_a_group_of_one_or_two_is_not_named_in_what_is_published(study, cli, tmp_path):
    text = STUDY.replace('treatment = "d"', 'treatment = "arm"\ntreated = ["visits", "texts"]\ncontrol = "none"')
    money = "value_per_unit = 9\n[decision]\ncost = 1\nparticipants = 99\n[plan]\ncontrol_sd = 1\nsizes = [100]\n"
    path = with_a_minister(study(money + '[elicitation]\npublish = ["a"]', text=text, data=three_arms()))
    record = bi.run(path, tmp_path / "out")
    plan_study(path, tmp_path / "out")
    cli("priors", "lock", path, "--out", "out")
    assert record.aliases == {"Minister of Labour": "Group 1"}
    assert "Minister" not in published_text(tmp_path / "out")
    assert "Group 1: posterior" in published_text(tmp_path / "out")
    assert "Minister" not in (tmp_path / "out" / "priors.locked.json").read_text(encoding="utf-8")
    assert "Minister of Labour" in (tmp_path / "out" / "effects.csv").read_text(encoding="utf-8")
    assert "Minister of Labour" in [payoff.prior for payoff in record.money[0].payoffs]
    assert list(bi.read_priors(tmp_path / "out" / "priors.locked.json")) == [("y", "a"), ("y", "Group 1")]


def test_privacy_survives_an_unlocked_file_and_ends_with_a_new_name(study, tmp_path):
    bi.fit_priors(bi.read_beans(with_a_minister(study()).parent / "beans.csv")).save(tmp_path / "p.json")
    priors = bi.read_priors(tmp_path / "p.json")
    minister = priors["y", "Minister of Labour"]
    evidence = bi.itt(trial(), "y", "d")
    assert bi.evaluate(evidence, priors).aliases == {"a": "Group 1", "Minister of Labour": "Group 2"}
    assert bi.evaluate(evidence, {"Minister of Labour": minister, "Group 1": bi.Normal(0, 1)}).aliases == {
        "Minister of Labour": "Group 2"
    }
    assert bi.evaluate(evidence, {"government": minister}).aliases == {}


def test_a_message_about_a_small_group_takes_its_alias(study, tmp_path):
    minister = bi.fit_priors(bi.read_beans(with_a_minister(study()).parent / "beans.csv"))["y", "Minister of Labour"]
    record = bi.evaluate(bi.itt(trial(), "y", "d", rounds={1: "y", 2: "x"}), minister.about(round=1))
    bi.write_report(record, tmp_path / "out", language="es")
    assert "Minister" not in published_text(tmp_path / "out")
    assert "Grupo 1" in published_text(tmp_path / "out")


def test_stated_priors_are_the_scripts(study, record):
    ranged = '[[prior]]\nname = "hopeful"\nlow = "0.1 sd"\nhigh = "0.5 sd"\n[[prior]]\nbenchmark = "Economics trials"\n'
    path = study(SCEPTIC + ranged, text=NO_BEANS)
    hopeful = bi.Normal.between(0.1, 0.5, units="sd")
    priors = [{"sceptic": bi.Normal(0, 0.1), "hopeful": hopeful}, bi.benchmark_prior("economics_trials")]
    evidence = bi.itt(bi.read_data(path.parent / "data.csv"), "y", "d", strata="s", covariates="x")
    assert hopeful.interval(0.9) == pytest.approx((0.1, 0.5))
    assert record(path) == bi.evaluate(evidence, priors, threshold=0.2, title="Simulated trial")


def test_stated_priors_lock_like_any_other(study, record, cli):
    stated = SCEPTIC + '[[prior]]\nbenchmark = "economics_trials"\n'
    path = study(stated, text=NO_BEANS)
    before = record(path).to_frame()
    cli("priors", "lock", path, "--out", path.parent)
    assert "sceptic" in (path.parent / "priors.locked-appendix.html").read_text(encoding="utf-8")
    for extra in (stated, ""):
        locked = record(study(extra, top='priors = "priors.locked.json"', text=NO_BEANS))
        pd.testing.assert_frame_equal(locked.to_frame(), before)
        assert locked.locked[1] == json.loads((path.parent / "priors.locked.json").read_text())["fingerprint"]
        assert locked.not_locked == []
    assert record(
        study(SCEPTIC.replace("sceptic", "later"), top='priors = "priors.locked.json"', text=NO_BEANS)
    ).not_locked == ["later"]
    with pytest.raises(bi.InputError, match="differs from one of that name"):
        record(study(SCEPTIC.replace("0.1", "0.2"), top='priors = "priors.locked.json"', text=NO_BEANS))


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("mean = 0", "prior 1: give a `mean` and an `sd`"),
        ("mean = 0\nsd = 1\nlow = 0", "give a `mean`"),
        ("low = 2\nhigh = 1", "a larger for `high`"),
        ("mean = 0\nsd = -1", "sd must be above zero"),
        ('mean = "1 pp"\nsd = "1 sd"', "units are given as"),
        ('benchmark = "health"', "economics_trials"),
        ('mean = 0\nsd = 1\noutcome = "z"', "no such outcome"),
    ],
)
def test_stated_priors_that_are_refused(study, record, lines, message):
    with pytest.raises(bi.InputError, match=message):
        record(study(f"[[prior]]\n{lines}", text=NO_BEANS))


@pytest.mark.parametrize("unit", [1, 1e-4])
def test_the_economics_benchmark_shrinks_as_van_zwet_and_gelmans_formula_does(unit):
    weights = np.array([0.220462, 0.605779, 0.144621, 0.0291383])
    sds_of_z = np.array([1.61147, 1.6114, 6.0223, 19.6002])  # BEAR's own column, which the package does not hold
    shares = weights * stats.norm.pdf(1.96, scale=sds_of_z)
    expected = 19.6 * np.average(1 - sds_of_z**-2, weights=shares)
    posterior = bi.update(bi.from_estimate(19.6 * unit, 10 * unit), bi.benchmark_prior("economics_trials"))
    assert posterior.mean() / unit == pytest.approx(expected, abs=0.005)
    assert round(expected, 1) == 12.7


def test_the_education_benchmarks_are_of_an_improvement_in_sds():
    broad, narrow = (bi.benchmark_prior(f"education_{kind}") for kind in ("broad", "narrow"))
    errors = bi.from_estimate(0, 50, control_sd=10, better="lower")
    assert 0 < broad.mean() < narrow.mean()
    assert bi.update(errors, broad).prior.mean() == pytest.approx(-10 * broad.mean())
    assert bi.plan(broad, sizes=[400])
    with pytest.raises(bi.InputError, match="needs a finished study"):
        bi.plan(bi.benchmark_prior("economics_trials"), control_sd=1)


def test_with_no_prior_the_benchmark_is_a_check_and_not_the_verdict():
    lucky = bi.from_estimate(14, 10)
    record = bi.evaluate(lucky)
    (view,) = whole_sample_views(record)
    assert view.analysis.benchmark.estimate == pytest.approx(
        bi.update(lucky, bi.benchmark_prior("economics_trials")).mean()
    )
    assert view.analysis.benchmark.prob_benefit < 0.9
    assert view.verdict == "likely"
    assert "partly luck" in brief_entry(view).notes[0]
    assert record.to_frame().kind.tolist() == ["frequentist", "posterior", "benchmark"]
    assert bi.evaluate(lucky, bi.Normal(0, 10)).analyses[0].benchmark is None


def test_a_finding_that_is_reported_ten_times_counts_once():
    estimates, ses = np.array([0.1, 0.5, 0.3]), np.array([0.1, 0.2, 0.15])
    times = [10, 1, 2]
    again = bi.literature_prior(estimates.repeat(times), ses.repeat(times), studies=np.arange(3).repeat(times))
    assert again.interval() == pytest.approx(bi.literature_prior(estimates, ses).interval())
    with pytest.raises(bi.InputError, match="from one study"):
        bi.literature_prior(estimates, ses, studies=["a", "A", "a"])


def test_dependent_findings_cover_the_mean_and_a_new_effect():
    rng = np.random.default_rng(0)
    covered = []
    for _ in range(300):
        study = np.arange(12).repeat(rng.integers(1, 12, 12))
        errors = 0.7 * rng.normal(size=12)[study] + 0.7 * rng.normal(size=len(study))
        truths = 0.15 * rng.normal(size=12)[study] + 0.15 * rng.normal(size=len(study))
        prior = bi.literature_prior(truths + 0.15 * errors, np.full(len(study), 0.15), studies=study)
        covered.append([0.025 < prior.pooled.cdf(0.0) < 0.975, 0.025 < prior.cdf(rng.normal(0, 0.15 * 2**0.5)) < 0.975])
    assert (np.mean(covered, axis=0) >= 0.93).all()


def published_if_significant(rng, sign=1):
    ses = rng.uniform(0.03, 0.4, 1500)
    estimates = 0.05 * rng.normal(size=1500) + ses * rng.normal(size=1500)
    kept = (estimates > 1.96 * ses) | (rng.random(1500) < 0.005)
    return bi.literature_prior(sign * estimates[kept], ses[kept])


@pytest.mark.parametrize("sign", [1, -1])
def test_estimates_that_grow_with_their_errors_are_named_and_removed(sign):
    prior = published_if_significant(np.random.default_rng(3), sign)
    assert "publication bias" in repr(prior)
    assert sign * prior.mean() > 0.15
    assert abs(prior.without_trend.mean()) < 0.08
    (analysis,) = bi.evaluate(bi.from_estimate(0, 0.3, better="higher" if sign > 0 else "lower"), prior).analyses
    (check,) = (check for check in analysis.checks if check.name == "publication bias")
    assert check.values["chance"] < analysis.updates[1].after.prob_benefit


def test_a_trend_is_seldom_found_where_there_is_none():
    rng = np.random.default_rng(0)
    ses = rng.uniform(0.05, 0.4, (200, 15))
    assert np.mean([bool(bi.literature_prior(rng.normal(0.2, np.hypot(0.1, se)), se).trend) for se in ses]) < 0.06


def test_forecasts_are_scored_over_all_outcomes():
    pupils = r_data("AER", "STAR")
    estimates = [bi.itt(pupils, name, "stark", treated="small", control="regular") for name in ("mathk", "readk")]
    priors = {
        name: [bi.Normal(times * evidence.estimate, 2).about(evidence.outcome.name) for evidence in estimates]
        for name, times in {"right": 1.01, "hopeful": 4, "sceptic": 0}.items()
    }
    right, hopeful, sceptic = bi.evaluate(estimates, priors).supplements[0].result.groups
    assert (right.within_90, hopeful.within_90, hopeful.too_hopeful, sceptic.too_hopeful) == (2, 0, 2, 0)
    assert hopeful.results_over_forecasts.estimate == pytest.approx(0.25)
    assert hopeful.error_against_no_effect == pytest.approx(3)
    assert sceptic.results_over_forecasts is None


def test_the_cut_that_turns_the_verdict_matches_the_closed_form():
    """With prior and data both of SD 1, the posterior has the mean (m + 1) / 2 and the SD √½."""
    programme = bi.Programme(cost=0.5, value_per_unit=1)
    priors = {"hopeful": bi.Normal(3, 1), "sceptic": bi.Normal(0, 1), "mild": bi.Normal(0.5, 1)}
    record = bi.evaluate(bi.from_estimate(1, 1), priors, programme=programme)
    expected = 1 - (2 * (0.5 + stats.norm.ppf(0.9) / 2**0.5) - 1) / 3
    for entries in (record.analyses[0].updates, record.money[0].payoffs):
        _, hopeful, sceptic, mild = (entry.turning_cut for entry in entries)
        assert hopeful.share == pytest.approx(expected, abs=0.01)
        assert sceptic is None
        assert mild.share is None


def test_one_noisy_finding_in_a_study_hardly_moves_a_literature_prior():
    estimates = [0.1, 0.11, 0.09, 0.1, 0.1, 0.105]
    without = bi.literature_prior(estimates, [0.01] * 6)
    noisy = bi.literature_prior([*estimates, 0.9], [0.01] * 6 + [0.5], studies=[1, 2, 3, 4, 5, 6, 1])
    assert noisy.mean() == pytest.approx(without.mean(), abs=0.001)
    assert noisy.sd() == pytest.approx(without.sd(), rel=0.3)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ('outcome = "typo"', "no such outcome"),
        ('name = "Flat"', "taken by the flat"),
        ("[[prior]]\nmean = 1\nsd = 1", "own `name`"),
    ],
)
def test_priors_that_could_not_be_used_are_not_locked(study, lines, message):
    with pytest.raises(bi.InputError, match=message):
        priors_from([study(f"[[prior]]\nmean = 0\nsd = 1\n{lines}\n", text=NO_BEANS)], None, None, None, {})


def test_a_table_of_earlier_studies_with_its_own_summary_row_is_refused(tmp_path):
    rows = "study,estimate,se\nMade-up A,0.1,0.05\nMade-up B,0.3,0.1\n"
    (tmp_path / "study.toml").write_text('literature = "earlier.csv"\n[[outcome]]\nname = "score"\n')
    (tmp_path / "earlier.csv").write_text(rows)
    assert len(named_priors(Inputs(tmp_path / "study.toml").priors)) == 1
    (tmp_path / "earlier.csv").write_text(rows + "Overall,0.14,0.045\n")
    with pytest.raises(bi.InputError, match="line 4: 'Overall' looks like a summary"):
        print(Inputs(tmp_path / "study.toml").priors)
