"""What scale changes, unsure inputs, and which doubt matters, against closed forms. All figures are made up."""

from dataclasses import replace

import numpy as np
import pytest
from conftest import STUDY
from scipy import integrate, stats
from teaching_example import EXACT, from_bayesie
from test_decision import normal_loss
from test_languages import visible

import bayesie as bi

NINETY = stats.norm.ppf(0.95)


def effect(mean=0.3, se=0.1):
    return bi.update(bi.from_estimate(mean, se), bi.Flat())


def log_normal(low, high):
    return stats.lognorm(np.log(high / low) / (2 * NINETY), scale=np.sqrt(low * high))


def turning_points(decision):
    return {doubt.name: doubt.turns_at for doubt in decision.doubts}


def test_share_fixed_cost_and_delay():
    scale = {"share_at_scale": 0.6, "fixed_cost": 5000, "delay": 2, "participants": 1000}
    found = bi.decide(effect(), value_per_unit=100, cost=20, years=3, decay=0.2, discount=0.05, **scale)
    worth = 0.6 * 100 * sum(0.8**year / 1.05 ** (year + 2) for year in range(3))
    assert found.expected_net_benefit == pytest.approx(1000 * (0.3 * worth - 20) - 5000)
    assert found.break_even == pytest.approx(25 / worth)
    assert found.prob_cost_effective == pytest.approx(stats.norm.sf(25 / worth, 0.3, 0.1), abs=1e-4)
    assert found.break_even_share == pytest.approx(0.6 * 25 / (0.3 * worth))


def test_no_share_of_a_harm_pays():
    assert bi.decide(effect(-0.1), value_per_unit=100, cost=20).break_even_share is None


@pytest.mark.parametrize("seed", range(8))
def test_each_turning_point_makes_the_expected_net_benefit_zero(seed):
    rng = np.random.default_rng(seed)
    inputs = {
        "value_per_unit": rng.uniform(80, 120),
        "cost": rng.uniform(20, 40),
        "years": rng.uniform(2, 6),
        "decay": rng.uniform(0.05, 0.3),
        "discount": rng.uniform(0.02, 0.1),
        "delay": rng.uniform(1, 4),
        "share_at_scale": rng.uniform(0.5, 0.9),
        "fixed_cost": rng.uniform(100, 900),
    }
    turns = turning_points(bi.decide(effect(), participants=100, **inputs))
    found = {name: turn for name, turn in turns.items() if turn is not None}
    assert {"cost", "value_per_unit"} <= found.keys()
    for name, turn in found.items():
        turned = bi.decide(effect(), participants=100, **inputs | {name: turn})
        assert turned.expected_net_benefit == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize(
    ("name", "given", "distribution", "net"),
    [
        ("cost", bi.Range(10, 90), log_normal(10, 90), lambda x, cost: 200 * x - cost),
        ("value_per_unit", bi.Range(30, 200), log_normal(30, 200), lambda x, value: 2 * value * x - 40),
        ("years", bi.Range(1, 8), log_normal(1, 8), lambda x, years: 100 * years * x - 40),
        ("decay", bi.Range(0.3, 0.7), stats.norm(0.5, 0.2 / NINETY), lambda x, decay: 100 * (2 - decay) * x - 40),
        (
            "discount",
            bi.Range(0.1, 0.2),
            stats.norm(0.15, 0.05 / NINETY),
            lambda x, rate: 100 * (1 + 1 / (1 + rate)) * x - 40,
        ),
        ("share_at_scale", bi.Range(0.4, 0.7), stats.norm(0.55, 0.15 / NINETY), lambda x, share: 200 * share * x - 40),
        ("take_up", bi.Range(0.4, 0.7), stats.norm(0.55, 0.15 / NINETY), lambda x, share: 200 * x - 40 * share),
    ],
)
def test_a_range_against_quadrature(name, given, distribution, net):
    inputs = {"value_per_unit": 100, "cost": 40, "years": 2, "take_up": 1, "cost_per": "taking_part"}
    found = bi.decide(effect(), **inputs | {name: given})

    def average(function):
        return integrate.quad(lambda share: function(distribution.ppf(share)), 1e-7, 1 - 1e-7, limit=200)[0]

    def pays(figure):
        return stats.norm.cdf(net(0.3, figure) / (net(0.4, figure) - net(0.3, figure)))

    mean = average(lambda figure: net(0.3, figure))
    assert found.expected_net_benefit == pytest.approx(mean, abs=0.05)
    assert found.prob_cost_effective == pytest.approx(average(pays), abs=0.001)
    knowing = average(lambda figure: max(net(0.3, figure), 0)) - max(mean, 0)
    assert found.evppi[name] == pytest.approx(knowing, abs=0.005)


def test_a_share_stays_within_its_limits():
    found = bi.decide(effect(1, 1e-6), value_per_unit=1, cost=0, share_at_scale=bi.Range(0, 1))
    assert found.net_benefit_interval == pytest.approx((0, 1), abs=1e-4)
    assert found.expected_net_benefit == pytest.approx(0.5)


def test_the_teaching_example_of_voi():
    assert from_bayesie() == pytest.approx(EXACT, abs=0.001)


SIX = {
    "cost": bi.Range(20, 60),
    "value_per_unit": bi.Range(60, 150),
    "years": bi.Range(1, 8),
    "decay": bi.Range(0, 0.3),
    "discount": bi.Range(0.02, 0.08),
    "share_at_scale": bi.Range(0.4, 0.9),
}


def test_six_ranges_repeat_and_their_simulation_error_is_below_what_is_shown():
    by_seed = [bi.decide(effect(), **SIX, seed=seed) for seed in range(6)]
    assert by_seed[0] == bi.decide(effect(), **SIX, seed=0)
    assert np.ptp([found.prob_cost_effective for found in by_seed]) < 0.005
    assert np.ptp([found.evpi for found in by_seed]) < 0.1
    assert len({found.expected_net_benefit for found in by_seed}) == 1
    assert max(by_seed[0].evppi.values()) < by_seed[0].evpi
    swings = [doubt.swing for doubt in by_seed[0].doubts]
    assert swings == sorted(swings, reverse=True)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"share_at_scale": 60}, "For 60%, write 0.6"),
        ({"share_at_scale": bi.Range(0.5, 1.2)}, "past the limit of 1"),
        ({"share_at_scale": 0}, "above zero"),
        ({"cost": bi.Range(-5, 5)}, "starts at -5"),
        ({"delay": -1}, "zero or more"),
        ({"discount": bi.Range(3, 8)}, "write 0.08"),
        ({"fixed_cost": 100}, "`participants`"),
        ({"belief_correlation": 1.5}, "belief_correlation"),
        ({"years": (1, 8)}, "bi.Range"),
    ],
)
def test_inputs_that_are_refused(inputs, message):
    with pytest.raises(bi.InputError, match=message):
        bi.decide(effect(), **{"value_per_unit": 100, "cost": 20, **inputs})


def test_a_reversed_range_is_refused(study, record):
    with pytest.raises(bi.InputError, match="reversed"):
        bi.Range(8, 1)
    with pytest.raises(bi.InputError, match=r"years.*reversed"):
        record(study("value_per_unit = 100\n[decision]\ncost = 20\nyears = { low = 8, high = 1 }"))


def test_a_ratio_to_a_cost_that_may_be_zero_has_no_end():
    assert bi.decide(effect(), value_per_unit=100, cost=bi.Range(0, 10)).benefit_cost_interval[1] == np.inf


@pytest.mark.parametrize("together", [0, 0.7, 1])
def test_beliefs_about_two_benefits_move_together(together):
    posteriors = [bi.update(bi.from_estimate(seen, 0.2), bi.Normal(0.1, 0.1)) for seen in (0.3, 0.1)]
    found = bi.decide(posteriors, value_per_unit=[1, 1], cost=0.2, correlation=np.eye(2), belief_correlation=together)
    beliefs = 0.01 * np.array([[1, together], [together, 1]])
    pull = beliefs @ np.linalg.inv(beliefs + 0.04 * np.eye(2))
    mean = (pull @ [0.2, 0]).sum()
    sd = np.sqrt((beliefs - pull @ beliefs).sum())
    assert found.expected_net_benefit == pytest.approx(mean, abs=1e-6)
    assert found.prob_cost_effective == pytest.approx(stats.norm.cdf(mean / sd), abs=0.004)
    assert found.evpi == pytest.approx(normal_loss(mean, sd), rel=0.02)


def test_a_study_file_gives_the_scripts_decision_and_the_brief_says_what_it_assumes(study, tmp_path):
    inputs = """value_per_unit = 100
[decision]
cost = { low = 10, high = 250 }
years = { low = 2, high = 3 }
share_at_scale = 0.8
fixed_cost = 1000
participants = 1000
"""
    path = study(inputs, text=STUDY.replace('beans = "beans.csv"', ""))
    (payoff,) = bi.run(path, out=tmp_path / "out").money[0].payoffs
    evidence = bi.itt(bi.read_data(path.parent / "data.csv"), "y", "d", strata="s", covariates="x")
    scale = {"share_at_scale": 0.8, "fixed_cost": 1000, "participants": 1000}
    decision = bi.decide(
        bi.update(evidence, bi.Flat()), value_per_unit=100, cost=bi.Range(10, 250), years=bi.Range(2, 3), **scale
    )
    assert payoff.prob_cost_effective == pytest.approx(decision.prob_cost_effective)
    brief = " ".join(visible(tmp_path / "out/brief.html").split())
    assumed = brief.partition("What this assumes")[2].strip()
    assert assumed.startswith(
        f"It costs 10 to 250 a person. On average it pays below {turning_points(decision)['cost']:.3g}."
    )
    assert "A better figure for the cost is worth more than another trial." in brief
    assert f"{decision.break_even_share:.0%}" in brief


def test_planning_carries_a_range():
    money = {"value_per_unit": 100, "participants": 1, "control_sd": 1, "sizes": [400]}
    unsure = bi.plan(bi.Normal(0.3, 0.1), cost=bi.Normal(25, 8), **money)
    assert unsure.evpi == pytest.approx(normal_loss(5, np.hypot(10, 8)), rel=0.01)
    assert unsure.prob_wrong_without_trial == pytest.approx(stats.norm.cdf(-5 / np.hypot(10, 8)), abs=0.003)
    assert unsure.table.evsi[400] == pytest.approx(normal_loss(5, 10 / 2**0.5), rel=0.01)


def test_planning_for_two_arms_against_a_simulated_trial():
    priors = {"visits": bi.Normal(0.3, 0.1), "texts": bi.Normal(0.1, 0.1)}
    money = {"value_per_unit": 100, "cost": {"visits": 28, "texts": 9}, "participants": 1}
    found = bi.plan(priors, control_sd=1, sizes=[600], belief_correlation=0, **money)
    rng = np.random.default_rng(0)
    nets = rng.normal([2, 1], 10, (400_000, 2))
    arm_errors = rng.normal(0, 100 / 200**0.5, (400_000, 3))
    seen = nets + arm_errors[:, 1:] - arm_errors[:, :1]
    errors = 50 * (np.eye(2) + 1)
    expected = [2, 1] + (seen - [2, 1]) @ np.linalg.inv(100 * np.eye(2) + errors) * 100
    assert found.table.evsi[600] == pytest.approx(expected.max(axis=1).clip(0).mean() - 2, rel=0.02)
    assert found.evpi == pytest.approx(nets.max(axis=1).clip(0).mean() - 2, rel=0.02)


def test_the_value_of_a_harm_must_be_below_its_turning_point(tmp_path):
    effects = [bi.from_estimate(2, 0.1, outcome="y"), bi.from_estimate(-1, 0.1, outcome="harm")]
    effects = [replace(evidence, in_trial=True) for evidence in effects]
    programme = bi.Programme(cost=140, value_per_unit={"y": 100, "harm": 50}, correlation=0)
    bi.write_report(bi.evaluate(effects, programme=programme), tmp_path)
    assert "“harm” is worth 50 a year. On average it pays below 60." in visible(tmp_path / "brief.html")
