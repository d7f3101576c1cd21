"""Scripts: `evaluate`, and the targets that it joins on. Data, beans and prices are made up."""

from dataclasses import replace

import numpy as np
import pytest
from every_design import three_arms
from scenarios import aid_trial, confounded, series, two_samples
from simulated import trial

import bayesie as bi
from bayesie.report.brief_findings import brief_entry
from bayesie.report.views.analysis import whole_sample_views
from bayesie.report.views.money import money_views


def as_saved(path, name="data.csv"):
    return bi.read_data(path.parent / name)


def beans_of(path):
    return bi.fit_priors(bi.read_beans(path.parent / "beans.csv"))


def priors_by_target(record):
    return {
        str(analysis.target): [update.prior for update in analysis.updates if not update.pooled]
        for analysis in record.analyses
    }


def test_a_script_and_its_study_file_give_equal_records(study, record):
    path = study("value_per_unit = 50\n[decision]\ncost = 10\nyears = 3\ndiscount = 0.05\nparticipants = 100")
    evidence = bi.itt(as_saved(path), "y", "d", strata="s", covariates="x")
    programme = bi.Programme(cost=10, value_per_unit=50, years=3, discount=0.05, participants=100)
    scripted = bi.evaluate(evidence, beans_of(path), threshold=0.2, programme=programme, title="Simulated trial")
    assert scripted == record(path)
    assert scripted != bi.evaluate(
        evidence, beans_of(path), threshold=0.21, programme=programme, title="Simulated trial"
    )
    posterior = bi.update(evidence, beans_of(path)["y", "a"])
    decision = bi.decide(posterior, cost=10, value_per_unit=50, years=3, discount=0.05, participants=100)
    assert scripted.money[0].payoffs[1].expected_net_benefit == pytest.approx(decision.expected_net_benefit)


def test_so_do_several_arms_with_take_up_subgroups_and_a_plan(study, record):
    text = """data = "data.csv"
beans = "beans.csv"
[design]
treatment = "arm"
treated = ["visits", "texts"]
control = "none"
take_up = "took"
[[outcome]]
name = "y"
value_per_unit = 100
threshold = { visits = 0.5, texts = 0.1 }
[[outcome]]
name = "illness"
column = "z"
label = "Days ill"
better = "lower"
value_per_unit = 20
subgroups = "sex"
[elicitation]
arms = "texts"
[decision]
cost = { visits = 60, texts = 20 }
cost_per = "taking_part"
participants = 1000
[plan]
sizes = [300]
"""
    path = study(text=text, data=three_arms())
    evidence = []
    for outcome, more in (
        ({"outcome": "y"}, {}),
        ({"outcome": "z", "name": "illness", "label": "Days ill", "better": "lower"}, {"subgroups": "sex"}),
    ):
        for arm in ("visits", "texts"):
            design = {"treatment": "arm", "treated": arm, "control": "none", **outcome}
            evidence += [
                bi.itt(as_saved(path), **design, **more),
                bi.compliers(as_saved(path), **design, take_up="took"),
            ]
    programme = bi.Programme(
        cost={"visits": 60, "texts": 20},
        value_per_unit={"y": 100, "illness": 20},
        cost_per="taking_part",
        participants=1000,
    )
    scripted = bi.evaluate(
        evidence,
        beans_of(path).about(arms="texts"),
        threshold={"y": {"visits": 0.5, "texts": 0.1}},
        programme=programme,
        next_trial=bi.TrialPlan(sizes=[300]),
    )
    assert scripted == record(path)
    assert [len(money.payoffs) for money in scripted.money] == [1, 3]


def test_so_do_surrogates_with_a_backtest_and_a_discounted_sum(study, record):
    data, other = two_samples(np.random.default_rng(0))
    text = """data = "data.csv"
outcome = [{ name = "s1" }, { name = "y" }, { name = "total" }]
[design]
treatment = "d"
[[surrogate]]
outcome = "y"
surrogates = ["s1", "s2"]
observational = "other.csv"
backtest = "wave"
[[persistence]]
outcome = "total"
waves = { s1 = 1, y = 2 }
"""
    path = study(text=text, data=data.rename(columns={"y": "wave"}))
    other.assign(wave=other.y).to_csv(path.parent / "other.csv", index=False)
    samples = as_saved(path), as_saved(path, "other.csv")
    setting = {"treatment": "d", "surrogates": ["s1", "s2"]}
    early = bi.itt(samples[0], "s1", "d")
    index = bi.surrogate_index(*samples, "y", **setting)
    backtest = bi.surrogate_backtest(*samples, outcome="wave", **setting)
    assert bi.evaluate([early, index, backtest, bi.persistence({1: early, 2: index}, name="total")]) == record(path)


def test_so_do_a_forest_a_tree_targeting_and_quantiles(study, record):
    sections = """[[heterogeneity]]
outcome = "y"
covariates = ["x0", "x1"]
known = ["x0", "x1"]
[[quantiles]]
outcome = "x2"
"""
    text = (
        'data = "data.csv"\noutcome = [{ name = "y", threshold = 0.1 }, { name = "x2" }]\n[design]\ntreatment = "d"\n'
    )
    path = study(sections, text=text, data=aid_trial(np.random.default_rng(0), 600, 0.4, 3))
    data = as_saved(path)
    results = [
        bi.itt(data, "y", "d"),
        bi.itt(data, "x2", "d"),
        bi.causal_forest(data, "y", "d", covariates=["x0", "x1"]),
        bi.causal_tree(data, "y", "d", covariates=["x0", "x1"]),
        bi.targeting(data, "y", "d", known=["x0", "x1"], threshold=0.1),
        bi.quantile_effects(data, "x2", "d"),
    ]
    assert bi.evaluate(results, threshold={"y": 0.1}) == record(path)


def test_so_do_designs_without_randomisation_and_their_graph(study, record):
    edges = ["d <- x1 -> y", "d <- x2 -> y", "d -> y"]
    adjust = 'outcome = "y"\ntreatment = "d"\ncovariates = ["x1", "x2"]\n'
    text = (
        f'data = "data.csv"\n[[outcome]]\nname = "y"\n[graph]\nedges = {edges}\n[[match]]\n{adjust}[[match]]\n{adjust}'
    )
    path = study("caliper = 0.1", text=text, data=confounded(np.random.default_rng(0)))
    graph = bi.Dag(edges)
    checks = graph.covariate_checks("d", "y", ["x1", "x2"])
    matched = [
        bi.match(as_saved(path), "y", "d", covariates=["x1", "x2"], caliper=caliper).with_checks(*checks)
        for caliper in (None, 0.1)
    ]
    scripted = bi.evaluate([*matched, graph.diagram("y")])
    assert scripted == record(path)
    assert list(scripted.to_frame().analysis.unique()) == ["match", "match 2"]


def test_a_failed_backtest_withholds_the_prediction_that_it_tests():
    data, other = (frame.assign(wave=frame.y) for frame in two_samples(np.random.default_rng(0), direct=0.6))
    data = data.drop(columns="y")
    tested, untested = (bi.surrogate_index(data, other, "y", "d", surrogates=names) for names in (["s2", "s1"], "s1"))
    backtest = bi.surrogate_backtest(data, other, outcome="wave", treatment="d", surrogates=["s1", "s2"])
    analyses = bi.evaluate([tested, untested, backtest]).analyses
    assert [bool(analysis.withheld) for analysis in analyses] == [True, False]


def test_a_series_is_judged_on_its_average_effect():
    evidence = bi.interrupted_series(series(np.random.default_rng(0)), "y", "d", time="t", season=12)
    jump, average = bi.evaluate(evidence, bi.Normal(0, 1), threshold=0.3).analyses
    assert (jump.threshold, len(jump.updates)) == (None, 1)
    assert (average.threshold, average.frequentist.estimate) == (0.3, evidence.details["average"].estimate)


def test_two_outcomes_with_one_label_are_not_confused(study, tmp_path):
    outcomes = '[[outcome]]\nname = "y"\nlabel = "Income"\nthreshold = 9\n[[outcome]]\nname = "z"\nlabel = "Income"\n'
    text = f'data = "data.csv"\n[design]\ntreatment = "d"\n{outcomes}value_per_unit = 1\n[decision]\ncost = 1'
    record = bi.run(study(text=text, data=trial().assign(z=lambda f: f.x + 5 * f.d)), tmp_path / "out")
    unvalued, valued = whole_sample_views(record)
    (option,) = money_views(record, [unvalued, valued])
    assert option.counted == [valued]
    assert not unvalued.own_target
    brief = (tmp_path / "out/brief.html").read_text()
    assert "The benefits counted are: Income (z)." in brief
    assert "another verdict" not in brief


def test_the_brief_tells_arms_by_their_target(tmp_path):
    """A count of rows would include the other arms."""
    arms = [bi.itt(three_arms(), "y", "arm", treated=arm, control="none") for arm in ("visits", "texts")]
    named_with_a_colon = replace(bi.itt(trial(), "y", "d"), design="mine: revised")
    for evidence, says_size in ((arms, False), (named_with_a_colon, True)):
        (view, *_) = whole_sample_views(bi.evaluate(evidence))
        assert ("It rests on" in " ".join(brief_entry(view).sentences)) == says_size


def two_columns_with_a_level_1():
    data = trial(400).assign(female=lambda f: (f.x > 0) * 1, rural=lambda f: f.s % 2)
    return bi.itt(data, "y", "d", subgroups=["female", "rural"])


def test_a_subgroups_prior_goes_to_that_subgroup_alone():
    record = bi.evaluate(two_columns_with_a_level_1(), {"c": bi.Normal(0, 1, outcome="Y [female = 1]")})
    assert [target for target, priors in priors_by_target(record).items() if "c" in priors] == [
        "y[female=1] (itt, CATE)"
    ]


def test_a_subgroup_that_could_be_of_two_columns_is_refused():
    with pytest.raises(bi.InputError, match=r"any of 'y\[female=1]', 'y\[rural=1]'"):
        bi.evaluate(two_columns_with_a_level_1(), bi.Normal(0, 1, outcome="y[1]"))


def test_an_outcome_with_brackets_in_its_name_is_no_subgroup():
    data = trial().assign(**{"y[0.5]": lambda f: f.x})
    results = [bi.quantile_effects(data, "y", "d", quantiles=[0.5]), bi.itt(data, "y[0.5]", "d")]
    record = bi.evaluate(results, bi.Normal(0, 1, outcome="y[0.5]"))
    assert list(priors_by_target(record).values()) == [["flat"], ["flat", "prior"]]


def test_arms_are_the_same_however_they_are_named():
    data = three_arms()
    design = {"treatment": "arm", "control": "none"}
    one_arm = [bi.itt(data, "y", treated="visits", **design), bi.itt(data, "z", treated="Visits ", **design)]
    programme = bi.Programme(cost={"VISITS": 1}, value_per_unit={"y": 1, "z": 1})
    (money,) = bi.evaluate(one_arm, programme=programme).money
    assert (money.arm, len(money.benefits)) == (None, 2)


def test_arms_in_columns_of_their_own_are_told_apart():
    data = three_arms().assign(visits=lambda f: f.arm == "visits", texts=lambda f: f.arm == "texts")
    arms = [bi.itt(data, "y", "visits", other_arms="texts"), bi.itt(data, "y", "texts", other_arms="visits")]
    record = bi.evaluate(arms, programme=bi.Programme(cost={"visits": 9, "texts": 1}, value_per_unit=10))
    assert [(money.arm, money.cost) for money in record.money] == [("visits", 9), ("texts", 1)]


def test_a_prior_that_names_no_outcome_is_about_all():
    evidence = [bi.itt(trial(), name, "d") for name in "yx"]
    priors = {"everyone": bi.Normal(0, 1), "some": [bi.Normal(0, 1, outcome="X")], "none": bi.Flat()}
    assert list(priors_by_target(bi.evaluate(evidence, priors)).values()) == [
        ["flat", "everyone"],
        ["flat", "everyone", "some"],
    ]


def test_the_outcome_model_goes_with_the_evidence():
    data = trial().assign(y=lambda f: f.y > 1)
    evidence = bi.itt(data, "y", "d", model="Logistic")
    explicit = bi.update(bi.itt(data, "y", "d"), bi.Flat(), model="logistic")
    assert bi.update(evidence, bi.Flat()).mean() == explicit.mean()
    assert bi.update(evidence, bi.Flat(), model="gaussian").engine == "exact"
    analysis = bi.evaluate(evidence).analyses[0]
    assert (analysis.model, analysis.updates[0].after.estimate) == ("logistic", explicit.mean())
    assert not bi.robustness(evidence, bi.Normal(0, 0.1)).evidence.likelihood.regular
    with pytest.raises(bi.InputError, match="cannot be used with"):
        bi.itt(data, "y", "d", model="logistic", transform="ratio")


def test_the_good_side_goes_with_the_evidence():
    posterior = bi.update(bi.itt(trial(), "y", "d", better="lower"), bi.Flat())
    assert bi.decide(posterior, value_per_unit=1, cost=0).expected_net_benefit == pytest.approx(-posterior.mean())
    record = bi.evaluate(bi.itt(trial(), "y", "d"), better={"y": "lower"})
    assert record.analyses[0].updates[0].after.prob_benefit == pytest.approx(posterior.cdf(0))


TARGETS = r"The targets are 'y \(itt, ITT\)', 'x \(itt, ITT\)'"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"priors": bi.Normal(0, 1, outcome="z")}, f"about 'z', and matches no target.*{TARGETS}"),
        ({"priors": bi.Normal(0, 1, outcome="y[girl]")}, f"matches no target.*{TARGETS}"),
        ({"priors": bi.Normal(0, 1, estimand="LATE")}, f"about the LATE.*{TARGETS}"),
        ({"priors": bi.Normal(0, 1).about(arms="texts")}, f"names the arm 'texts'.*{TARGETS}"),
        ({"priors": {"a": [bi.Normal(0, 1), bi.Normal(0, 2, outcome="y")]}}, f"Two priors named 'a'.*{TARGETS}"),
        ({"priors": {"a": bi.Normal(0, 1), "A": bi.Normal(0, 2)}}, "Two priors named 'A'"),
        ({"priors": {"Flat": bi.Normal(0, 1)}}, "taken by the flat prior"),
        ({"priors": {"a": 0.3}}, "not float"),
        ({"priors": "priors.json"}, "but got str"),
        ({"threshold": {"z": 1}}, f"`threshold` names 'z'.*{TARGETS}"),
        ({"threshold": {"y": {"visits": 1}}}, "names the arm 'visits'"),
        ({"threshold": [1, 2]}, "Give a number, or text"),
        ({"programme": bi.Programme(cost=1, value_per_unit=1)}, "as a dict by outcome"),
        ({"programme": {"cost": 1}}, "must be a bi.Programme"),
        ({"next_trial": bi.TrialPlan(trial_fixed_cost=1)}, "gives the trial a cost"),
        ({"next_trial": bi.TrialPlan(icc=0.1, cluster_size=5)}, "another design"),
        ({"better": "less"}, "better cannot be 'less'"),
        ({"seed": -1}, "seed must be"),
        ({"title": 2027}, "title must be text"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(bi.InputError, match=message):
        bi.evaluate([bi.itt(trial(), name, "d") for name in "yx"], **arguments)


@pytest.mark.parametrize(("given", "message"), [([], "nothing to evaluate"), (trial(), "but got DataFrame")])
def test_what_is_not_evidence_is_refused(given, message):
    with pytest.raises(bi.InputError, match=message):
        bi.evaluate(given)


def test_a_threshold_for_compliers_alone_is_refused():
    evidence = bi.compliers(trial().assign(took=lambda f: f.d * (f.x > 0)), "y", "d", take_up="took")
    with pytest.raises(bi.InputError, match="which no analysis estimates"):
        bi.evaluate(evidence, threshold=0.1)


def arm_against(data, treated, control="none", **options):
    return bi.itt(data, "y", "arm", treated=treated, control=control, **options)


def test_an_outcome_has_one_good_side():
    data = trial(200)
    lower = bi.itt(data, "y", "d", better="lower")
    record = bi.evaluate([lower, bi.itt(data, "y", "d", covariates="x")])
    assert [analysis.outcome.better for analysis in record.analyses] == ["lower", "lower"]
    with pytest.raises(bi.InputError, match="both as"):
        bi.evaluate(lower, better="higher")


def test_rules_worked_out_for_the_other_side_are_refused():
    data = trial(400)
    rules = bi.targeting(data, "y", "d", scores=["x"], covariates=["x"], learner="linear")
    with pytest.raises(bi.InputError, match="worked out the other way"):
        bi.evaluate([bi.itt(data, "y", "d"), rules], better="lower")


def test_take_up_counts_for_a_published_offer_and_is_refused_elsewhere():
    programme = bi.Programme(cost=1, value_per_unit=1, cost_per="taking_part", take_up=0.5)
    record = bi.evaluate(bi.from_estimate(1, 0.5, estimand="ITT"), programme=programme)
    assert record.money[0].payoffs[0].expected_net_benefit == pytest.approx(0.5)
    with pytest.raises(bi.InputError, match="effect of an offer"):
        bi.evaluate(bi.from_estimate(1, 0.5, estimand="ATT"), programme=programme)


def test_a_prior_added_later_is_not_called_locked(study, tmp_path):
    beans_of(study()).save(tmp_path / "locked.json", lock=True)
    locked = bi.read_priors(tmp_path / "locked.json")
    evidence = bi.itt(trial(200), "y", "d")
    assert bi.evaluate(evidence, locked).not_locked == []
    record = bi.evaluate(evidence, [locked, {"afterwards": bi.Normal(0.6, 0.05)}])
    page = bi.write_report(record, tmp_path / "out").read_text(encoding="utf-8")
    assert "but not these: afterwards" in page
    assert "exactly those locked" not in page


def test_one_arms_prior_stays_with_that_arm():
    data = three_arms()
    adjusted = bi.aipw(data, "y", "arm", treated="texts", control="none", covariates="x")
    prior = bi.Normal(0, 0.1).about(arms="visits")
    record = bi.evaluate([arm_against(data, "visits"), arm_against(data, "texts"), adjusted], prior)
    assert [len(analysis.updates) for analysis in record.analyses[:3]] == [2, 1, 1]
    with pytest.raises(bi.InputError, match="about the arm 'visits'"):
        bi.update(arm_against(data, "texts"), prior)


def test_arms_with_different_controls_are_not_ranked():
    data = three_arms()
    record = bi.evaluate([arm_against(data, "visits"), arm_against(data, "texts", control="visits")])
    assert record.supplements[0].result.arms == []


def test_arms_of_filtered_frames_go_by_their_values():
    data = three_arms()
    arms = [bi.itt(data[data.arm != other], "y", "arm", control="none") for other in ("texts", "visits")]
    assert [analysis.target.arm for analysis in bi.evaluate(arms).analyses[:2]] == ["visits", "texts"]


def test_an_unnamed_estimate_takes_no_other_outcomes_prior():
    with pytest.raises(bi.InputError, match="needs a name"):
        bi.evaluate([bi.from_estimate(1, 0.5), bi.itt(trial(200), "y", "d")])
    priors = {"a": bi.Normal(0, 1).about("income"), "b": bi.Normal(0, 1).about("health")}
    with pytest.raises(bi.InputError, match="does not say which"):
        bi.evaluate(bi.from_estimate(1, 0.5), priors)
