"""The arms, doing nothing and outside options, against each other. All figures are made up."""

import numpy as np
import pytest
from conftest import STUDY
from every_design import incomes, three_arms
from scipy import stats
from test_decision import normal_loss
from test_languages import visible

import bayesie as bi
from bayesie.evaluation.options import OptionsCompared
from bayesie.evaluation.per_cost import EffectsPerCost

EVIDENCE = bi.from_estimate(0.3, 0.1, outcome="y")


def result_of(record, kind):
    (result,) = [item.result for item in record.supplements if isinstance(item.result, kind)]
    return result


def options_of(record):
    return {option.name: option for option in result_of(record, OptionsCompared).by_prior[0].options}


def test_a_cash_transfer_of_the_same_cost():
    cash = bi.Alternative(name="cash", cash_transfer=True, returns=1.2)
    record = bi.evaluate(EVIDENCE, programme=bi.Programme(cost=20, value_per_unit=100, alternatives=[cash]))
    nothing, programme, transfer = options_of(record).values()
    assert [nothing.expected, programme.expected, transfer.expected] == pytest.approx([0, 10, 4], abs=0.01)
    assert [nothing.prob_best, programme.prob_best] == pytest.approx([0, stats.norm.cdf(0.6)], abs=0.004)
    assert programme.expected_loss == pytest.approx(normal_loss(6, 10), rel=0.02)
    assert transfer.expected_loss == pytest.approx(6 + normal_loss(6, 10), rel=0.02)


def test_the_frontier_against_a_stated_effect_and_cost():
    books = bi.Alternative(name="books", effect=0.1, cost=5)
    record = bi.evaluate(EVIDENCE, programme=bi.Programme(cost=20, value_per_unit=100, alternatives=[books]))
    frontier = result_of(record, OptionsCompared).by_prior[0].frontier
    values = np.array(frontier.values[1:])
    to_beat = np.maximum(0.1 * values - 5, 0)
    assert frontier.chances[1][1:] == pytest.approx(stats.norm.sf((20 + to_beat) / values, 0.3, 0.1), abs=0.012)
    best_bets = dict(zip(np.round(frontier.values), frontier.best_bets, strict=True))
    assert [best_bets[value] for value in (40, 60, 70, 80)] == [0, 2, 2, 1]


def test_under_a_budget_the_best_arm_does_most_with_it(tmp_path):
    arms = [bi.itt(three_arms(), "y", "arm", treated=arm, control="none") for arm in ("visits", "texts")]
    visits, texts = (100 * arm.estimate for arm in arms)
    money = {"cost": {"visits": 0.5 * visits, "texts": 0.1 * texts}, "value_per_unit": 300}
    assert visits * 2.5 > texts * 2.9
    for_each = options_of(bi.evaluate(arms, programme=bi.Programme(**money)))
    assert for_each["visits"].expected > for_each["texts"].expected
    record = bi.evaluate(arms, programme=bi.Programme(**money, budget=1000))
    found = options_of(record)
    assert [found[arm].expected for arm in ("visits", "texts")] == pytest.approx([5000, 29_000], rel=0.002)
    assert found["texts"].reach == pytest.approx(1000 / (0.1 * texts))
    bi.write_report(record, tmp_path)
    assert "is expected to do most with: texts" in visible(tmp_path / "brief.html")
    few = options_of(bi.evaluate(arms, programme=bi.Programme(**money, budget=1000, participants=3)))
    assert few["visits"].expected == pytest.approx(3 * for_each["visits"].expected, rel=0.002)


def test_the_effect_for_each_hundred_spent():
    books = bi.Alternative(name="books", effect=bi.Range(0, 0.2), cost=5)
    programme = bi.Programme(cost=15, fixed_cost=500, participants=100, share_at_scale=0.5, alternatives=[books])
    record = bi.evaluate(EVIDENCE, programme=programme)
    own, other = (row.effect for row in result_of(record, EffectsPerCost).rows)
    assert [own.estimate, own.lower, own.upper] == pytest.approx(2.5 * np.array([0.3, 0.104, 0.496]), abs=0.002)
    assert other.estimate == pytest.approx(2, abs=0.002)
    assert record.money == []
    options = options_of(record)
    assert max(options, key=lambda name: options[name].expected) == "books"


def test_an_effect_for_a_cost_that_may_be_zero_has_no_finite_interval():
    record = bi.evaluate(bi.from_estimate(0.1, 0.1), programme=bi.Programme(cost=bi.Range(0, 10)))
    effect = result_of(record, EffectsPerCost).rows[0].effect
    assert (effect.lower, effect.upper) == (-np.inf, np.inf)


def test_a_study_files_alternatives_survive_saving(study, tmp_path):
    tables = """value_per_unit = 100
[decision]
cost = 20
[[alternative]]
name = "<b>cash</b>"
cash_transfer = true
[[alternative]]
name = "books"
effect = { low = 0.5, high = 0.7 }
cost = 5
"""
    record = bi.run(study(tables, text=STUDY), out=tmp_path / "out")
    assert bi.read_record(tmp_path / "out/results.json") == record
    assert options_of(record)["books"].expected == pytest.approx(55, abs=0.05)
    assert "highest for: books" in visible(tmp_path / "out/brief.html")
    assert "<b>cash" not in (tmp_path / "out/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "either an `effect`"),
        ({"effect": 1, "cash_transfer": True}, "either an `effect`"),
        ({"effect": 1, "cost": -1}, "zero or more"),
        ({"effect": 1, "outcome": "z"}, "'z'"),
        ({"effect": 1, "returns": 2}, "for a cash transfer"),
    ],
)
def test_alternatives_that_are_refused(given, message):
    with pytest.raises(bi.InputError, match=message):
        alternatives = [bi.Alternative(name="other", **given)]
        bi.evaluate(EVIDENCE, programme=bi.Programme(cost=20, value_per_unit=100, alternatives=alternatives))


def test_a_budget_shares_the_fixed_cost_among_those_whom_it_covers(tmp_path):
    money = {"cost": 10, "value_per_unit": 100, "participants": 10_000, "fixed_cost": 25_000}
    (found,) = bi.evaluate(EVIDENCE, programme=bi.Programme(**money, budget=35_000)).money
    assert found.participants == 1000
    assert found.payoffs[0].expected_net_benefit == pytest.approx(1000 * (30 - 10) - 25_000)
    bi.write_report(bi.evaluate(EVIDENCE, programme=bi.Programme(**money, budget=20_000)), tmp_path)
    assert "cannot be started within the budget" in visible(tmp_path / "brief.html")
    assert "scaling up is the better bet" not in visible(tmp_path / "brief.html")


def test_cash_hands_out_the_fixed_cost_too():
    cash = bi.Alternative(name="cash", cash_transfer=True, returns=2)
    programme = bi.Programme(cost=20, fixed_cost=1000, participants=10, value_per_unit=1000, alternatives=[cash])
    assert options_of(bi.evaluate(EVIDENCE, programme=programme))["cash"].expected == pytest.approx(1200)


def test_an_alternatives_years_count_against_a_discounted_sum():
    data = three_arms().query("arm != 'texts'").assign(d=lambda frame: frame.arm == "visits")
    total = bi.persistence({0: bi.itt(data, "y", "d"), 2: bi.itt(data, "z", "d")})
    books = bi.Alternative(name="books", effect=2, years=10, cost=100)
    record = bi.evaluate(total, programme=bi.Programme(cost=20, value_per_unit=100, alternatives=[books]))
    assert options_of(record)["books"].expected == pytest.approx(1900)


def test_a_logged_outcomes_effect_for_each_hundred_is_in_its_own_units():
    logged = bi.evaluate(bi.itt(incomes(), "y", "d", transform="log"), programme=bi.Programme(cost=5))
    assert result_of(logged, EffectsPerCost).rows[0].effect.estimate == pytest.approx(
        20 * bi.itt(incomes(), "y", "d").estimate
    )
