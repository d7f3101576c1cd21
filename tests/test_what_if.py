"""The report's controls, in a browser, against bi.decide. Data, beliefs and prices are made up."""

from itertools import product

import pytest
from every_design import incomes, three_arms
from simulated import trial

import bayesie as bi

SKEWED = bi.SkewNormal(0, 0.4, 4)
CERTAIN = {"cost": 20, "value_per_unit": 40, "years": 3, "decay": 0.2, "discount": 0.05}
UNSURE = {
    "cost": bi.Range(10, 30),
    "value_per_unit": bi.Range(25, 70),
    "years": bi.Range(2, 6),
    "decay": bi.Range(0.05, 0.4),
    "discount": bi.Range(0.02, 0.08),
    "delay": bi.Range(0, 3),
    "share_at_scale": bi.Range(0.5, 0.9),
    "fixed_cost": 3000,
    "participants": 1000,
}
TAKING_PART = CERTAIN | {"cost_per": "taking_part", "take_up": 0.6}
CHANGES = [
    {},
    {"cost": 10},
    {"cost": 35},
    {"value": 90},
    {"years": 1},
    {"years": 7.5},
    {"share": 40},
    {"cost": 5, "value": 15, "years": 20, "share": 75},
]


@pytest.fixture
def opened(browser, tmp_path):
    """Writes a record's report and opens it. No request may leave the page, and no script fail."""
    page = browser.new_page()
    faults = []
    page.on("request", lambda request: request.url.endswith("report.html") or faults.append(request.url))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))

    def open_report(record, **options):
        page.goto(bi.write_report(record, tmp_path, **options).as_uri())
        return page

    yield open_report
    page.close()
    assert faults == []


def chance(page, name="pays"):
    return float(page.locator(f"#what-if .{name}").get_attribute("data-chance"))


def enter(page, prior, changes, belief=None):
    page.click("button[name=again]")
    page.select_option("[name=prior]", label=prior)
    for name, figure in (changes | (dict(zip(("low", "high"), belief, strict=True)) if belief else {})).items():
        page.fill(f"[name={name}]", str(figure))


def changed(inputs, changes):
    names = {"cost": "cost", "value": "value_per_unit", "years": "years", "share": "share_at_scale"}
    return inputs | {names[name]: figure / (100 if name == "share" else 1) for name, figure in changes.items()}


CASES = {
    "certain": (lambda: bi.itt(trial(), "y", "d", strata="s"), SKEWED, CERTAIN, 1),
    "unsure": (lambda: bi.itt(trial(), "y", "d", strata="s"), SKEWED, UNSURE, 1),
    "few clusters": (lambda: bi.from_estimate(0.3, 0.1, df=4, estimand="ITT"), SKEWED, TAKING_PART, 1),
    "lower is better": (
        lambda: bi.itt(trial().assign(y=lambda frame: frame.y < 0), "y", "d", better="lower"),
        bi.Normal(-0.2, 0.1),
        UNSURE | {"cost": bi.Range(3, 9)},
        100,
    ),
    "logs": (lambda: bi.itt(incomes(), "y", "d", transform="log"), bi.Normal(0.1, 0.15), CERTAIN, 1),
    "ratio": (lambda: bi.itt(incomes(), "y", "d", transform="ratio"), bi.Normal(0.1, 0.15), UNSURE, 1),
}


@pytest.mark.parametrize("case", CASES)
@pytest.mark.slow
def test_the_controls_agree_with_decide_to_half_a_point(opened, case):
    estimate, prior, inputs, scale = CASES[case]
    evidence = estimate()
    page = opened(bi.evaluate(evidence, {"experts": prior}, programme=bi.Programme(**inputs)))
    own = (-0.15, 0.25)
    beliefs = {"Data alone": bi.Flat(), "experts": prior, "My own belief": bi.Normal.between(*own)}
    for (name, belief), changes in product(beliefs.items(), CHANGES):
        enter(page, name, changes, [scale * end for end in own] if name == "My own belief" else None)
        decision = bi.decide(bi.update(evidence, belief), **changed(inputs, changes))
        assert chance(page) == pytest.approx(decision.prob_cost_effective, abs=0.005), (name, changes)


def test_with_two_benefits_the_value_is_that_of_the_chosen_result(opened):
    design = {"treated": "visits", "control": "none"}
    estimates = [bi.itt(three_arms(), outcome, "arm", **design) for outcome in ("y", "z")]
    prior = bi.Normal(0.2, 0.2)
    values = {"y": 40, "z": bi.Range(10, 30)}
    page = opened(
        bi.evaluate(estimates, {"experts": prior}, programme=bi.Programme(**CERTAIN | {"value_per_unit": values}))
    )
    posteriors = [bi.update(evidence, prior) for evidence in estimates]
    for outcome, changes in product(values, CHANGES):
        page.select_option("[name=finding]", label=outcome)
        enter(page, "experts", changes)
        priced = values | {outcome: changes.get("value", values[outcome])}
        decision = bi.decide(posteriors, **changed(CERTAIN, changes) | {"value_per_unit": list(priced.values())})
        assert chance(page) == pytest.approx(decision.prob_cost_effective, abs=0.005), (outcome, changes)


def test_a_threshold_and_a_narrow_belief_far_from_the_data(opened):
    evidence = bi.from_estimate(0.3, 0.1)
    page = opened(bi.evaluate(evidence, threshold=0.2))
    assert page.locator("[name=cost]").is_hidden()
    for belief, threshold in (((-0.2, 0.2), 0.15), ((1.0, 1.02), 1.005), ((-50, 50), 0.4)):
        enter(page, "My own belief", {"threshold": threshold}, belief)
        exact = bi.update(evidence, bi.Normal.between(*belief)).prob_above(threshold)
        assert chance(page, "clears") == pytest.approx(exact, abs=0.005)
    for belief, message in (((2, 1), "usable number"), ((100, 100.1), "too far")):
        enter(page, "My own belief", {}, belief)
        assert message in page.locator("#what-if .verdict").inner_text()
        assert page.locator("#what-if .answer").is_hidden()


def test_by_keyboard_a_change_is_marked_moves_the_verdict_and_chart_and_is_reset(opened):
    page = opened(bi.evaluate(bi.from_estimate(0.3, 0.1), programme=bi.Programme(cost=30, value_per_unit=100)))
    verdict = page.locator("#what-if .verdict")
    line = page.locator("#what-if .at-break-even")
    before = verdict.inner_text(), line.get_attribute("transform")
    assert "unsettled" in before[0]
    assert page.locator("#what-if .mark").is_hidden()
    page.get_by_label("Cost for each participant").focus()
    page.keyboard.press("Control+A")
    page.keyboard.type("15")
    assert verdict.inner_text().endswith("it probably pays.")
    assert line.get_attribute("transform") != before[1]
    assert page.input_value("[name=threshold]") == "0.15"
    assert page.locator("#what-if .yours").count() == 1
    assert page.locator("#what-if .mark").is_visible()
    for _ in range(6):
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert (verdict.inner_text(), line.get_attribute("transform")) == before
    assert page.locator("#what-if .yours").count() == 0
