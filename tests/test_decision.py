from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from real_data import r_data, reference, star
from scenarios import two_samples
from scipy import stats
from simulated import trial

import bayesie as bi
from bayesie.decision.joint import joint_draws
from bayesie.designs.shared.assumptions import Untestable
from bayesie.designs.shared.combination import error_correlation
from bayesie.effect.units import Outcome


def normal(mean, sd, **about):
    return bi.update(bi.from_estimate(mean, sd, **about), bi.Flat())


def normal_loss(mean, sd):
    return sd * stats.norm.pdf(mean / sd) - abs(mean) * stats.norm.sf(abs(mean) / sd)


@pytest.mark.parametrize(("better", "sign"), [("higher", 1), ("lower", -1)])
def test_decision_matches_the_normal_closed_form(better, sign):
    worth = 100 * (1 + 0.9 / 1.05 + (0.9 / 1.05) ** 2)
    money = {"value_per_unit": 100, "cost": 400, "years": 3, "decay": 0.1, "discount": 0.05, "participants": 10}
    decision = bi.decide(normal(sign * 2, 1.5), better=better, **money)
    net, sd = 10 * (2 * worth - 400), 15 * worth
    assert decision.prob_cost_effective == pytest.approx(stats.norm.cdf(net / sd))
    assert (decision.expected_net_benefit, decision.evpi) == pytest.approx((net, normal_loss(net, sd)))
    assert decision.net_benefit_interval == pytest.approx(stats.norm.interval(0.95, net, sd))
    assert decision.expected_loss["stop"] - decision.expected_loss["scale_up"] == pytest.approx(net)
    assert (decision.break_even, decision.benefit_cost_ratio) == pytest.approx((sign * 400 / worth, worth / 200))
    assert decision.benefit_cost_interval == pytest.approx(np.array(stats.norm.interval(0.95, 2, 1.5)) * worth / 400)


@pytest.mark.parametrize("cost", [bi.Normal(150, 40), stats.norm(150, 40)])
def test_an_uncertain_cost_adds_its_variance(cost):
    decision, sd = bi.decide(normal(2, 0.5), value_per_unit=100, cost=cost), np.hypot(50, 40)
    assert (decision.prob_cost_effective, decision.evpi) == pytest.approx(
        (stats.norm.cdf(50 / sd), normal_loss(50, sd)), rel=3e-3
    )


def test_an_effect_in_logs_has_the_lognormal_mean():
    decision = bi.decide(normal(0.2, 0.3, units="log"), value_per_unit=1, cost=150, baseline=1000)
    assert decision.expected_net_benefit == pytest.approx(1000 * np.expm1(0.2 + 0.045) - 150, rel=1e-4)
    assert decision.break_even == pytest.approx(np.log(1.15))


def test_programmes_given_an_80_percent_chance_pay_that_often():
    rng, prior = np.random.default_rng(0), bi.Mixture([1, 1], [bi.Normal(0, 0.3), bi.SkewNormal(1, 1.5, 3)])
    truths = prior.draw(2500, rng)
    chances = np.array([bi.update(bi.from_estimate(t + rng.normal(), 1), prior).prob_above(0.5) for t in truths])
    near = np.abs(chances - 0.8) < 0.1
    assert near.sum() > 200 and (truths[near] > 0.5).mean() == pytest.approx(0.8, abs=0.05)


def test_summed_benefits_have_the_uncertainty_of_the_summed_outcome():
    data = star("readk").assign(both=lambda f: 2 * f.mathk + 3 * f.readk)
    maths, reading, both = (
        bi.update(bi.itt(data, name, "small", strata="schoolidk"), bi.Flat()) for name in ("mathk", "readk", "both")
    )
    joint, direct = (
        bi.decide([maths, reading], value_per_unit=[2, 3], cost=30),
        bi.decide(both, value_per_unit=1, cost=30),
    )
    assert joint.prob_cost_effective == pytest.approx(direct.prob_cost_effective, abs=0.01)
    assert joint.benefit_cost_interval == pytest.approx(direct.benefit_cost_interval, rel=0.01)


def test_joint_draws_without_correlation_are_the_separate_posteriors():
    priors = [bi.SkewNormal(0, 2, 5), bi.Mixture([1, 1], [bi.Normal(0, 0.01), bi.Normal(2, 1)])]
    posteriors = [bi.update(bi.from_estimate(1, 1), prior) for prior in priors]
    draws = joint_draws(posteriors, 1, np.eye(2))
    assert draws.mean(axis=0) == pytest.approx([p.mean() for p in posteriors], abs=0.02)
    assert draws.std(axis=0) == pytest.approx([p.sd() for p in posteriors], abs=0.02)


def test_ranking_respects_the_shared_control_group():
    data = trial(600, effect=0).assign(arm=np.arange(600) % 3)
    arms = {name: bi.itt(data, "y", "arm", treated=arm, control=0) for name, arm in (("a", 1), ("b", 2))}
    direct = bi.update(bi.itt(data, "y", "arm", treated=1, control=2), bi.Flat())
    assert error_correlation(list(arms.values()))[0, 1] == pytest.approx(0.5, abs=0.1)
    assert bi.rank_arms(arms).prob_best["a"] == pytest.approx(direct.prob_above(0), abs=0.008)


def test_robustness_matches_closed_forms():
    evidence = bi.from_estimate(0, 1, n=400)
    found = bi.robustness(evidence, bi.Normal(5, 2))
    assert found.conflict and found.conflict_p == pytest.approx(2 * stats.norm.sf(5 / 5**0.5))
    assert (found.participants, found.log_score) == pytest.approx((100, stats.norm.logpdf(0, 5, 5**0.5)))
    assert abs(bi.robustness(evidence, bi.Normal(8, 0.5)).robust.mean()) < 0.2
    # The posterior mean is 4 s² / (s² + 1), which reaches 3 when s² = 3.
    assert bi.sceptical_prior(bi.from_estimate(4, 1), 3).sd() == pytest.approx(3**0.5, rel=1e-5)
    assert bi.sceptical_prior(bi.from_estimate(2, 1), 3) is None


def test_leaving_one_of_two_out_leaves_the_other_alone():
    beans = bi.read_beans(Path(__file__).parent / "files/beans_plain.csv")
    found = bi.robustness(bi.from_estimate(0.02, 0.04, binary=True), bi.fit_priors(beans)["exports_any", "academics"])
    assert found.leave_one_out[1].mean() == pytest.approx(found.respondents[2].mean(), abs=0.002)
    assert found.respondents[1].mean() > found.respondents[2].mean() + 0.005
    assert list(found.families) == ["normal", "skew_normal", "mixture"]


def test_planning_matches_closed_forms():
    from statsmodels.stats.power import TTestIndPower

    money = {"value_per_unit": 100, "cost": 15, "participants": 1000, "trial_cost_per_person": 2}
    found = bi.plan(bi.Normal(0.2, 0.15), control_sd=1, sizes=[100, 400, 3000], effect=0.25, **money)
    for n, row in found.table.iterrows():
        se = 2 / n**0.5
        moved = 0.15**2 / np.hypot(0.15, se)  # the SD of the posterior mean to come
        assert row.power == pytest.approx(TTestIndPower().power(0.25, n / 2, 0.05), abs=1e-4)
        assert row.evsi == pytest.approx(1e5 * normal_loss(0.05, moved), rel=1e-4)
        assert row.assurance == pytest.approx(stats.norm.cdf((0.2 - 1.96 * se) / np.hypot(0.15, se)), abs=0.006)
        assert row.posterior_width == pytest.approx(3.92 * np.sqrt(0.15**2 - moved**2), rel=0.01)
        both = stats.multivariate_normal([0.05, 0.05], [[0.15**2, moved**2], [moved**2, moved**2]]).cdf([0, 0])
        assert row.prob_wrong_decision == pytest.approx(
            stats.norm.cdf(-1 / 3) + stats.norm.cdf(-0.05 / moved) - 2 * both, abs=1e-3
        )
    assert (found.best_size, found.evpi) == (400, pytest.approx(1e5 * normal_loss(0.05, 0.15), rel=1e-4))


@pytest.mark.parametrize("size", [100_000, 1_000_000])
def test_a_huge_trials_interval_is_the_flat_priors_or_as_narrow_as_a_spike_that_it_confirms(size):
    def width(prior):
        return bi.plan(prior, control_sd=1, sizes=[size]).table.posterior_width[size] / (3.92 * 2 / size**0.5)

    assert width(bi.Normal(0, 1)) == pytest.approx(1, abs=0.01)
    assert width(bi.Mixture([0.98, 0.02], [bi.Normal(0.3, 0.3), bi.Normal(0, 5)])) == pytest.approx(1, abs=0.01)
    assert width(bi.Mixture([1, 1], [bi.Normal(0, 1e-5), bi.Normal(5, 1)])) == pytest.approx(0.5, abs=0.03)


def test_planning_counts_the_design_and_values_one_more_trial():
    design = {"cluster_size": 20, "icc": 0.1, "take_up": 0.5, "attrition": 0.2, "r_squared": 0.36}
    se = bi.plan(bi.Normal(5, 3, units="pp"), control_mean=0.5, sizes=[1000], **design).table.se[1000]
    assert se == pytest.approx(0.5 * 0.8 * np.sqrt(2.5 / 200) / 0.5)
    assert bi.plan(normal(1, 2, n=100), sizes=[400]).table.posterior_width[400] == pytest.approx(
        3.92 * 0.8**0.5, rel=0.01
    )


def test_planning_for_two_benefits_matches_the_normal_closed_form():
    """The second is measured so noisily that the trial's estimate of the sum would teach almost nothing."""
    priors = [bi.Normal(0.2, 0.15), bi.Normal(-1, 2)]
    money = {"value_per_unit": [100, 5], "better": ["higher", "lower"], "cost": 20, "participants": 1000}
    found = bi.plan(priors, control_sd=[1, 200], correlation=0.3, sizes=[400], effect=0.25, **money)
    beliefs = np.array([[15.0**2, 0.7 * 150], [0.7 * 150, 10**2]])
    errors = np.array([[10**2, 300], [300, 100**2]])
    moved = np.sqrt((beliefs @ np.linalg.solve(beliefs + errors, beliefs)).sum())  # the SD of the mean to come
    assert found.table.evsi[400] == pytest.approx(1000 * normal_loss(5, moved), rel=0.02)
    assert found.prob_wrong_without_trial == pytest.approx(stats.norm.cdf(-5 / beliefs.sum() ** 0.5), abs=0.006)
    alone = bi.plan(priors[0], control_sd=1, sizes=[400], effect=0.25).table
    assert found.table[["se", "power", "assurance"]].values == pytest.approx(alone[["se", "power", "assurance"]].values)


def measured_and_predicted(direct_sd, prior):
    data, other = two_samples(np.random.default_rng(0), 600, 100_000)
    direct = bi.Normal(0, direct_sd) if direct_sd else None
    late = bi.surrogate_index(data.drop(columns="y"), other, "y", "d", surrogates="s1", direct_effect=direct)
    return [bi.update(bi.itt(data, "s1", "d"), prior), bi.update(late, bi.Flat())]


def test_a_direct_effect_adds_its_own_variance_which_no_trial_removes():
    posteriors = measured_and_predicted(0.2, bi.Flat())
    early, late = (one.evidence for one in posteriors)
    sd = early.se + late.se  # one surrogate, and so perfectly correlated errors
    money = {"value_per_unit": [1, 1], "cost": early.estimate + late.estimate - 0.1, "participants": 1}
    assert bi.decide(posteriors, **money).prob_cost_effective == pytest.approx(
        stats.norm.cdf(0.1 / np.hypot(sd, 0.2)), abs=0.008
    )
    assert bi.plan(posteriors, sizes=[600], **money).table.evsi[600] == pytest.approx(
        normal_loss(0.1, sd / 2**0.5), rel=0.1
    )
    with pytest.raises(bi.InputError, match="direct effect"):
        bi.plan(posteriors[1])


def test_a_negligible_direct_effect_changes_no_sum():
    without, slight = (
        bi.decide(measured_and_predicted(sd, bi.Normal(0, 0.1)), value_per_unit=[1, 1], cost=0.4) for sd in (0, 1e-4)
    )
    assert slight.expected_net_benefit == pytest.approx(without.expected_net_benefit, abs=0.003)


def test_one_more_trial_of_two_outcomes_is_worth_one_of_their_sum():
    data = trial(400).assign(z=lambda f: f.x - f.y / 2, both=lambda f: 2 * f.y - 3 * f.z)
    y, z, both = (bi.update(bi.itt(data, name, "d"), bi.Flat()) for name in ("y", "z", "both"))
    money = {"cost": 0.9, "participants": 1000, "sizes": [200, 800]}
    joint = bi.plan([y, z], value_per_unit=[2, 3], better=["higher", "lower"], **money)
    direct = bi.plan(both, value_per_unit=1, **money)
    assert direct.table.evsi.min() > 1
    assert joint.table.evsi.tolist() == pytest.approx(direct.table.evsi.tolist(), rel=0.06)


def test_with_several_benefits_a_caveat_is_about_where_their_sum_turns():
    doubted = replace(bi.from_estimate(3, 0.01), assumption=Untestable("nothing", 3, Outcome()))
    posteriors = [normal(2, 0.01), bi.update(doubted, bi.Flat())]
    (caveat,) = bi.decide(posteriors, value_per_unit=[10, 5], cost=25, correlation=np.eye(2)).caveats
    assert "A bias of 2.0 would" in caveat  # the sum turns where this effect is 1


def test_priors_and_posteriors_read_amounts_alike():
    prior = bi.Normal(5, 3, units="pp")
    posterior = bi.update(bi.from_estimate(0.05, 0.02, binary=True), prior)
    assert (prior.prob_above("5 pp"), posterior.cdf("5 pp"), posterior.prob_above("5 pp")) == pytest.approx([0.5] * 3)
    with pytest.raises(bi.InputError, match="cannot convert"):
        prior.cdf("0.2 sd")


def meta_inputs(case):
    if case == "meta-microcredit":
        studies = reference(case)["study_effects"].values()
        return [s["estimate"] for s in studies], [s["se"] for s in studies]
    t = r_data("HSAUR", "BCG")
    return np.log(t.BCGTB / t.BCGVacc / (t.NoVaccTB / t.NoVacc)), np.sqrt(
        1 / t.BCGTB - 1 / t.BCGVacc + 1 / t.NoVaccTB - 1 / t.NoVacc
    )


@pytest.mark.parametrize("case", ["meta-bcg", "meta-microcredit"])
def test_literature_prior_is_somewhat_wider_than_metafors_plug_in(case):
    prior, plug_in = bi.literature_prior(*meta_inputs(case)), reference(case)["REML"]
    assert prior.mean() == pytest.approx(plug_in["estimate"], abs=0.3 * plug_in["se"])
    assert 1 < prior.sd() / plug_in["new_study_sd"] < 2  # seven studies leave their spread unsure


def test_eight_schools_in_both_engines():
    """Gelman et al., Bayesian Data Analysis, 5.5: with flat priors the mean is near 7.9, with an SD near 5.2."""
    schools = [28, 8, -3, 7, -1, 1, 18, 12], [15, 10, 16, 11, 9, 11, 10, 18]
    flat = bi.literature_prior(*schools, between_sd_scale=1e3)
    assert (flat.pooled.mean(), flat.pooled.sd(), flat.between_sd) == pytest.approx((7.9, 5.2, 6.6), abs=0.1)
    exact, sampled = bi.literature_prior(*schools), bi.literature_prior(*schools, engine="stan")
    assert (sampled.mean(), sampled.sd(), sampled.between_sd) == pytest.approx(
        (exact.mean(), exact.sd(), exact.between_sd), rel=0.05
    )


def test_two_studies_give_a_wide_but_usable_prior():
    assert 1 < bi.literature_prior([1, 1], [1, 1]).sd() < 3
    lower, upper = bi.literature_prior([0, 10], [0.1, 0.1]).interval()
    assert -40 < lower < 0 and 10 < upper < 50


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bi.decide(normal(1, 1), value_per_unit=1, cost=-5), "cost is -5"),
        (lambda: bi.decide(normal(1, 1), value_per_unit=1, cost=bi.Normal(1, 5)), "chance of being negative"),
        (lambda: bi.decide(normal(1, 1), value_per_unit=1, cost=5, discount=5), "write 0.05"),
        (lambda: bi.decide(normal(1, 1, units="log"), value_per_unit=1, cost=5), "Give baseline"),
        (lambda: bi.decide([normal(1, 1)] * 2, value_per_unit=[1, 1], cost=5), "independence is not assumed"),
        (lambda: bi.from_estimate(1, 0), "above zero"),
        (lambda: bi.literature_prior([1, 2], [1, 0]), "Study 2"),
        (lambda: bi.literature_prior([1], [1]), "from 2"),
        (lambda: bi.plan(bi.Normal(0, 1), control_sd=1, attrition=20), "write 0.2"),
        (lambda: bi.plan(bi.Normal(0, 1), control_sd=1, cluster_size=20), "both a cluster_size"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(bi.InputError, match=message):
        call()
