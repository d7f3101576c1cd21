"""Backtests that can fail, the error that they carry forward, and each surrogate's part. All data are simulated."""

import numpy as np
import pytest
from long_run import backtest_verdict, covered_after_backtests
from scenarios import SHORT, two_samples

import bayesie as bi
from bayesie.designs.surrogate.verdict import Gap
from bayesie.effect.summary import Summary
from bayesie.effect.units import Outcome


def samples(seed=0, n=2000, direct=0.0):
    return two_samples(np.random.default_rng(seed), n, n, direct)


def flat(evidence):
    return bi.update(evidence, bi.Flat())


@pytest.mark.parametrize(
    ("lower", "upper", "verdict"),
    [
        (-0.49, 0.49, "supported"),
        (0.1, 0.49, "supported"),
        (-0.1, 0.51, "too weak to tell"),
        (-0.51, 0.1, "too weak to tell"),
        (0.01, 0.51, "contradicted"),
        (-2, -1, "contradicted"),
    ],
)
def test_each_verdict_starts_at_its_edge(lower, upper, verdict):
    size = Summary(estimate=(lower + upper) / 2, sd=0.1, lower=lower, upper=upper)
    assert Gap(outcome=Outcome(), experimental=Summary.of_t(1, 0.1, 99), size=size, margin=0.5).verdict == verdict


def test_three_times_the_truth_is_not_supported_and_a_valid_prediction_is():
    assert "supported" not in [backtest_verdict(seed, 200, times_the_truth=3) for seed in range(30)]
    assert sum(backtest_verdict(seed, 4000) == "supported" for seed in range(10)) >= 9


def test_the_margin_is_half_the_effect_unless_given():
    usual = bi.surrogate_backtest(*samples(), **SHORT)
    assert usual.table.margin.tolist() == pytest.approx((usual.table.experimental / 2).tolist())
    strict = bi.surrogate_backtest(*samples(), **SHORT, margin="0.01 sd")
    assert (usual.passed, strict.passed, strict.verdict, strict.failure) == (True, False, "too weak to tell", None)
    assert bi.surrogate_index(*samples(), **SHORT, margin=0.01).check("backtest").status == "warning"
    with pytest.raises(bi.InputError, match="above zero"):
        bi.surrogate_backtest(*samples(), **SHORT, margin=0)
    with pytest.raises(bi.InputError, match="any prediction of it would pass"):
        bi.surrogate_backtest(*samples(), **SHORT, margin=20)
    assert bi.surrogate_backtest(*samples(), **SHORT, margin={"Y": 0.3}).table.margin[0] == 0.3


def test_a_contradicted_backtest_withholds_only_its_own_trials_prediction():
    trial, other = samples(direct=0.6)
    failed = bi.surrogate_backtest(trial, other, **SHORT)
    own, another = (
        bi.surrogate_index(data.drop(columns="y"), other, **SHORT, backtests=failed) for data in (trial, samples(1)[0])
    )
    assert (bool(own.withheld), bool(another.withheld), another.check("backtest").status) == (True, False, "warning")
    assert bi.evaluate(own).supplements == []


def test_a_backtest_on_no_effect_says_that_it_shows_little():
    trial, other = samples()
    placebo = trial.assign(d=np.arange(len(trial)) % 2)
    assert "shows little" in repr(bi.surrogate_backtest(placebo, other, **SHORT, margin=1))
    assert "shows little" not in repr(bi.surrogate_backtest(trial, other, **SHORT))


@pytest.mark.slow
def test_the_widened_interval_covers_a_bias_that_varies_by_trial():
    plain, widened, _ = np.mean([covered_after_backtests(seed, 2, 0.25, 600) for seed in range(60)], axis=0)
    assert plain < 0.7 < 0.86 < widened


def test_many_precise_backtests_give_the_root_mean_square_of_their_gaps():
    trial, other = samples(n=20_000)
    earlier = [
        bi.surrogate_backtest(samples(seed, 20_000, (-1) ** seed * 0.2)[0], other, **SHORT) for seed in range(12)
    ]
    prediction = bi.surrogate_index(trial.drop(columns="y"), other, **SHORT, backtests=earlier)
    assert flat(prediction).sd() == pytest.approx(0.2 * np.sqrt(12 / 10), rel=0.1)


def test_a_backtest_widens_the_posterior_the_sum_and_the_money_once():
    trial, other = (frame.assign(wave=frame.y) for frame in samples())
    arguments = {"experiment": trial.drop(columns="y"), "observational": other, **SHORT}
    backtest = bi.surrogate_backtest(**arguments | {"outcome": "wave"})
    plain = bi.surrogate_index(**arguments)
    widened = bi.surrogate_index(**arguments, backtests=backtest)
    bias_sd = widened.check("past error").values["sd"]
    assert flat(widened).sd() == pytest.approx(np.hypot(plain.se, bias_sd), rel=0.01)
    total = bi.persistence({0: bi.itt(trial, "s1", "d"), 1: plain})
    money = bi.Programme(cost=0.25, value_per_unit={"y": 1}, participants=1000)
    records = [bi.evaluate([one, backtest, total], programme=money) for one in (plain, widened)]
    for record in records:
        prediction, summed = (analysis.updates[0].after.sd for analysis in record.analyses)
        assert (prediction, summed) == pytest.approx([flat(widened).sd(), np.hypot(total.se, bias_sd)], rel=0.01)
    untested = bi.evaluate(plain, programme=money)
    assert records[0].money[0].payoffs[0].prob_cost_effective < untested.money[0].payoffs[0].prob_cost_effective - 0.05
    assert "A direct effect of" in untested.analyses[0].caveat
    stakes = {"sizes": [2000], "value_per_unit": 1, "cost": plain.estimate, "participants": 1}
    learnt = [bi.plan(flat(one), **stakes).table.evsi[2000] for one in (plain, widened)]
    assert learnt[1] <= learnt[0]  # a further trial of the surrogates does not remove their bias
    with pytest.raises(bi.InputError, match="same ones"):
        bi.surrogate_index(**arguments | {"surrogates": "s1"}, backtests=backtest)


def test_a_check_added_to_a_sum_outlasts_its_backtest():
    trial, other = (frame.assign(wave=frame.y) for frame in samples())
    arguments = {"experiment": trial.drop(columns="y"), "observational": other, **SHORT}
    backtest = bi.surrogate_backtest(**arguments | {"outcome": "wave"})
    total = bi.persistence({0: bi.itt(trial, "s1", "d"), 1: bi.surrogate_index(**arguments, backtests=backtest)})
    doubt = bi.Check(name="fieldwork", status="warning", message="The first wave was late.")
    (analysis,) = bi.evaluate([total.with_checks(doubt), backtest]).analyses
    names = [check.name for check in analysis.checks]
    assert (names.count("fieldwork"), names.count("past error")) == (1, 1)


def test_a_trial_that_has_the_outcome_measures_its_own_bias():
    prediction = bi.surrogate_index(*samples(), **SHORT)
    gap = bi.surrogate_backtest(*samples(), **SHORT).trials[1].gap
    assert flat(prediction).sd() == pytest.approx(np.linalg.norm([prediction.se, gap.estimate, gap.se]), rel=0.01)


def test_parts_sum_to_the_prediction_and_each_set_is_a_prediction_of_its_own():
    trial, other = (
        frame.assign(kind=np.where(frame.s1 + frame.x > 1, "a", np.where(frame.s2 > 0, "b", "c")))
        for frame in samples()
    )
    arguments = {"outcome": "y", "treatment": "d", "covariates": "x"}
    prediction = bi.surrogate_index(trial, other, **arguments, surrogates={1: ["s1", "kind"], 2: "s2"})
    parts = prediction.contributions
    assert parts.part.sum() == pytest.approx(prediction.estimate)
    assert (parts.part - [0.3, 0, 0.1]).abs().lt(2.5 * parts.part_se).all()
    first_round = bi.surrogate_index(trial, other, **arguments, surrogates=["s1", "kind"])
    assert parts.loc["s2", ["without", "without_se"]].tolist() == pytest.approx([first_round.estimate, first_round.se])
    growing = bi.evaluate(prediction).supplements[0].result.up_to
    assert [growing[name].estimate for name in "12"] == pytest.approx([first_round.estimate, prediction.estimate])


def test_a_study_file_takes_earlier_trials_a_margin_and_rounds(study, record):
    trial, other = samples()
    text = """data = "data.csv"
[design]
treatment = "d"
[[outcome]]
name = "y"
covariates = "x"
[[surrogate]]
outcome = "y"
observational = "other.csv"
earlier_trials = "earlier.csv"
surrogates = { 1 = "s1", 2 = "s2" }
margin = 0.3
"""
    path = study(text=text, data=trial.drop(columns="y"))
    other.to_csv(path.parent / "other.csv", index=False)
    earlier = samples(1)[0]
    earlier.to_csv(path.parent / "earlier.csv", index=False)
    backtest = bi.surrogate_backtest(earlier, other, **SHORT)
    script = bi.surrogate_index(trial.drop(columns="y"), other, **SHORT, backtests=backtest)
    assert record(path).analyses[0].updates[0].after.sd == pytest.approx(flat(script).sd())
