"""Outcomes with and without treatment, and rules by group. All data are simulated."""

import numpy as np
import pytest
from scenarios import confounded
from scipy.special import expit
from who_benefits import one_standard_seems_costly, rules_by_group, two_groups

import bayesie as bi


@pytest.mark.parametrize("estimand", ["ate", "att"])
@pytest.mark.parametrize("design", [bi.response_surface, bi.aipw, bi.match])
def test_levels_are_the_true_means_with_and_without(design, estimand):
    data = confounded(np.random.default_rng(0), 20_000, binary=True)
    found = design(data, "y", "d", covariates=["x1", "x2"], estimand=estimand)
    meant = data[data.d] if estimand == "att" else data
    without = expit(meant.x1 + meant.x2 / 2).mean()
    assert (found.without_treatment, found.with_treatment) == pytest.approx(
        (without, without + meant.tau.mean()), abs=0.015
    )
    if estimand == "att":
        assert found.with_treatment == pytest.approx(meant.y.mean(), abs=1e-4)


def test_the_report_gives_the_levels_and_the_overlap_before_and_after(tmp_path):
    found = bi.match(confounded(np.random.default_rng(0), binary=True), "y", "d", covariates=["x1", "x2"])
    before, after = (np.abs(np.subtract(one.treated, one.control)).sum() for one in found.results[-2:])
    assert after < before / 3
    report = bi.write_report(bi.evaluate(found), tmp_path).read_text(encoding="utf-8")
    words = f"{found.with_treatment:.0%} with the programme, against {found.without_treatment:.0%} without"
    assert words in report
    assert words in (tmp_path / "brief.html").read_text(encoding="utf-8")
    assert "Overlap after matching" in report


@pytest.mark.parametrize("sign", [1, -1])
def test_the_best_cutoffs_and_the_cost_of_one_standard_match_the_closed_form(sign):
    """Effects are equal at the margin if a quarter of "a" and three quarters of "b" are treated. That gains 1/32."""
    data = two_groups(np.random.default_rng(0), 40_000)
    found = rules_by_group(data.assign(y=sign * data.y), better="higher" if sign > 0 else "lower")
    assert found.table.share["The best cutoff for each group"].tolist() == pytest.approx([0.5, 0.25, 0.75], abs=0.04)
    assert found.table.share["The same share of each group"].tolist() == pytest.approx([0.5] * 3)
    assert [cost.estimate for cost in found.costs.values()] == pytest.approx([1 / 32] * 2, abs=0.009)
    actual = sign * found.table.outcome["What was done"]
    assert actual.tolist() == pytest.approx([data.y.mean(), *data.groupby("group").y.mean()])


def test_one_cutoff_treats_more_of_a_group_with_higher_scores():
    data = two_groups(np.random.default_rng(0))
    data = data.assign(score=data.score + 0.2 * (data.group == "a"))
    treated = (data.score > data.score.median()).groupby(data.group).mean()
    assert rules_by_group(data).table.share["One cutoff for all"].tolist() == pytest.approx([0.5, *treated])


def test_a_small_group_has_no_figure_and_says_so():
    data = two_groups(np.random.default_rng(0))
    found = rules_by_group(data.assign(group=data.group.mask(data.index < 9, "c")))
    assert (found.too_small, len(found.table)) == (["group: c"], 12)
    with pytest.raises(bi.InputError, match="too small for a figure"):
        rules_by_group(data.assign(group=np.where(data.index < 9, 1, 2)))
    with pytest.raises(bi.InputError, match="same for everyone"):
        bi.evaluate_policy(data.assign(same=3), "y", "d", covariates="score", score="same")


@pytest.mark.slow
def test_noise_does_not_make_one_standard_costly():
    assert sum(map(one_standard_seems_costly, range(15))) <= 1
