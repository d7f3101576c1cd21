"""What the headlines say, and whom the cost is for. Data and prices are made up."""

import html
from functools import cache

import numpy as np
import pandas as pd
import pytest
from simulated import trial

import bayesie as bi
from bayesie.commands.run import plan_study
from bayesie.report.verdicts import verdict
from bayesie.report.views.analysis import whole_sample_views
from bayesie.report.views.money import money_views

TAKE_UP = """data = "data.csv"
[design]
treatment = "d"
take_up = "took"
[[outcome]]
name = "y"
value_per_unit = 1
[decision]
cost = 200
"""


def partly_taken(in_control=0):
    """The offer makes 30% take part, who each gain 400."""
    d, tenth = np.arange(4000) % 2, np.arange(4000) // 2 % 10
    took = (tenth < in_control + 3 * d) * 1
    return pd.DataFrame({"d": d, "took": took, "y": np.random.default_rng(1).normal(1000, 300, 4000) + 400 * took})


def brief_of(path, out, name="brief.html"):
    bi.run(path, out=out)
    return html.unescape((out / name).read_text())


@pytest.mark.parametrize(
    ("chances", "expected"),
    [([0.9], "likely"), ([0.89], "unclear"), ([0.11], "unclear"), ([0.1], "unlikely"), ([0.95, 0.8], "unclear")],
)
def test_probably_needs_ninety_percent(chances, expected):
    assert verdict(chances) == expected


def test_an_unsettled_result_gives_its_chance_and_the_better_bet(study, tmp_path):
    data = trial(effect=1)
    evidence = bi.itt(data, "y", "d")
    cost = evidence.estimate - 0.68 * evidence.se
    text = TAKE_UP.replace('take_up = "took"', "").replace("cost = 200", f"cost = {cost}")
    path = study(text=text, data=data)
    brief = brief_of(path, tmp_path / "out")
    assert "unsettled (chance 75%)" in brief and "On average, scaling up is the better bet" in brief
    assert "robably" not in brief


@pytest.mark.parametrize("in_control", [0, 2])
def test_a_cost_for_each_taking_part_is_paid_for_them_alone(study, record, in_control):
    data = partly_taken(in_control)
    found = record(study('cost_per = "Taking part"', text=TAKE_UP, data=data))
    offer, compliers = (one.frequentist.estimate for one in found.analyses)
    (payoff,) = found.money[0].payoffs
    assert payoff.benefit_cost_ratio == pytest.approx(compliers / 200, rel=1e-4)
    assert payoff.expected_net_benefit == pytest.approx(offer - 60, rel=1e-4)
    assert found.analyses[0].threshold == pytest.approx(60) and not found.money[0].if_taking_part


def test_the_brief_says_whom_the_cost_is_for(study, tmp_path):
    brief = brief_of(study('cost_per = "offered"', text=TAKE_UP, data=partly_taken()), tmp_path / "out")
    assert "200 for each person offered it" in brief and "probably does not pay" in brief and "taking part" not in brief


def test_without_cost_per_the_brief_gives_both_verdicts(study, tmp_path):
    brief = brief_of(study(text=TAKE_UP, data=partly_taken()), tmp_path / "out")
    assert "offered it, the programme probably does not pay" in brief and "30% do, the programme probably pays" in brief
    assert "depends on whom the cost is for" in brief and "probably not enough" not in brief
    bi.redraw(tmp_path / "out", language="es")
    assert "participar al 30%" in (tmp_path / "out/brief-es.html").read_text()


def test_a_cost_for_those_taking_part_needs_to_know_who_did(study, record):
    with pytest.raises(bi.InputError, match="does not say who took part"):
        record(study('cost_per = "taking_part"', text=TAKE_UP.replace('take_up = "took"', ""), data=partly_taken()))


def test_full_take_up_leaves_no_doubt(study, record):
    found = record(study(text=TAKE_UP, data=partly_taken().assign(took=lambda f: f.d)))
    assert not found.money[0].if_taking_part and found.analyses[0].threshold == pytest.approx(200)


def test_a_threshold_at_odds_with_the_break_even_is_reconciled(study, tmp_path):
    text = TAKE_UP.replace('take_up = "took"', "").replace("[decision]", "threshold = 50\n[decision]")
    brief = brief_of(study(text=text, data=partly_taken()), tmp_path / "out")
    assert "The target of 50 gives another verdict because" in brief and "a change of 200" in brief
    record = bi.read_record(tmp_path / "out")
    (reading,) = whole_sample_views(record)
    assert reading.headline == "Probably on target" and money_views(record, [reading])[0].verdict == "unlikely"


@pytest.mark.parametrize(("rate", "effect", "treated"), [(0.02, 0.03, 400), (0.1, -0.05, 400), (0.02, 0.04, 640)])
def test_power_for_rare_outcomes_is_that_of_the_analysis(rate, effect, treated):
    @cache
    def significant(among_treated, among_controls):
        y = np.append(np.arange(treated) < among_treated, np.arange(800 - treated) < among_controls)
        return bi.itt(pd.DataFrame({"d": np.arange(800) < treated, "y": y}), "y", "d").p_value < 0.05

    events = np.random.default_rng(1).binomial([treated, 800 - treated], [rate + effect, rate], (10_000, 2))
    design = {"control_mean": rate, "sizes": [800], "effect": effect, "treated_share": treated / 800}
    planned = bi.plan(bi.Normal(1, 1, units="pp"), **design).table.power[800]
    assert planned == pytest.approx(np.mean([significant(*pair) for pair in events.tolist()]), abs=0.03)


def test_a_clustered_trials_successor_is_planned_in_clusters():
    rng, c = np.random.default_rng(1), np.repeat(np.arange(20), 130)
    data = pd.DataFrame({"c": c, "d": c % 2, "y": 0.3 * rng.normal(size=20)[c] + rng.normal(size=2600)})
    evidence = bi.itt(data, "y", "d", cluster="c")
    posterior = bi.update(evidence, bi.Flat())
    table = bi.plan(posterior).table
    assert (table.index == 130 * table.clusters).all() and table.clusters.min() >= 8
    assert table.se.to_numpy() == pytest.approx(evidence.se * np.sqrt(20 / table.clusters.to_numpy()))
    with pytest.raises(bi.InputError, match="4 whole clusters of 130"):
        bi.plan(posterior, sizes=[100])


def test_a_plan_about_takers_counts_the_cost_of_offering(study, tmp_path):
    text = (
        'beans = "beans.csv"\n[[outcome]]\nname = "y"\nvalue_per_unit = 100\n'
        "[plan]\ncontrol_sd = 1\ntake_up = 0.5\nsizes = [400]\n[decision]\n"
    )
    offered, taking_part, plain = (
        plan_study(study(money, text=text), tmp_path / "out")
        for money in (
            'cost = 10\ncost_per = "offered"\nparticipants = 1000',
            'cost = 20\ncost_per = "taking_part"\nparticipants = 1000',
            "cost = 20\nparticipants = 500",
        )
    )
    assert offered == taking_part == plain
