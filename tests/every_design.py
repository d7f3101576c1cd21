"""One script that uses every design, and the study file that says the same. Data, beans and prices are made up."""

from dataclasses import replace
from functools import cache

import numpy as np
from scenarios import aid_trial, confounded, instrumented, panel, series, two_samples
from simulated import trial
from who_benefits import forests_of, two_options
from whole_trials import followed_up, uneven_clusters

import bayesie as bi

EDGES = [-0.5, 0, 0.5, 1]
BEANS = {"Private Name": [0, 4, 10, 5, 1], "A2": [1, 7, 9, 3, 0]}


def three_arms():
    data = trial(600, effect=0)
    arm = np.array(["none", "visits", "texts"])[np.arange(600) // 20 % 3]
    return data.assign(
        arm=arm,
        y=data.y + 0.4 * (arm == "visits") + 0.3 * (arm == "texts"),
        z=data.x + data.y / 2 - 0.2 * (arm == "visits"),
        took=(arm != "none") & (data.x > -0.5),
        sex=np.where(data.index % 7 < 3, "f", "m"),
    )


def incomes():
    data = trial(400)
    return data.assign(y=np.exp(data.y), z=np.exp(data.y) * (data.x > 0), x=data.x.mask(data.index < 9))


@cache
def records():
    """Between them, these have every kind of result."""
    rng = np.random.default_rng(0)
    beans = bi.from_beans(EDGES, BEANS, group="a")
    errors = np.linspace(0.02, 0.2, 9)
    earlier = bi.literature_prior(2 * errors + np.resize([0.01, -0.01], 9), errors)
    priors = {"a": beans, "b": bi.Normal(-2, 0.2), "literature": earlier}
    money = bi.Programme(cost=bi.Normal(20, 2), value_per_unit={"y": 100}, participants=12_000, years=2.5, decay=0.1)

    arms = three_arms()
    of_arms = []
    for arm in ("visits", "texts"):
        design = {"treated": arm, "control": "none", "covariates": "x"}
        of_arms += [
            bi.itt(arms, "y", "arm", **design, subgroups="sex"),
            bi.compliers(arms, "y", "arm", take_up="took", **design),
        ]
    plan = bi.TrialPlan(sizes=[100, 1000], trial_cost_per_person=1)

    observed = confounded(rng).assign(s=lambda frame: np.where(frame.index < 5, 2, frame.index % 2))
    adjust = {"treatment": "d", "covariates": ["x1", "x2"]}
    without_randomising = [
        bi.response_surface(observed, "y", **adjust),
        bi.match(observed, "y", **adjust, caliper=0.01),
        bi.aipw(confounded(rng, binary=True), "y", **adjust, name="z"),
        bi.evaluate_policy(observed, "y", **adjust, score="x1", groups="s"),
        bi.iv(instrumented(rng, 0.01), "y", "d", instruments="z"),
        bi.did(panel(rng, [3, 99, 99, 99, 99, 99, 99, 99]), "y", "d", unit="unit", time="t"),
        bi.interrupted_series(series(rng), "y", "d", time="t", season=12),
        bi.rd(observed, "y", running="x1", cutoff=0, treated_side="above"),
        bi.Dag(["d <- x1 -> y", "d <-> y"]),
        bi.Dag("d -> s -> y; d -> y").direct_effect("d", "y"),
    ]

    experiment, other = two_samples(rng)
    surrogates = {"outcome": "y", "treatment": "d", "surrogates": ["s1", "s2"]}
    index = bi.surrogate_index(experiment, other, **surrogates, direct_effect=bi.Normal(0, 0.05))
    early = bi.itt(experiment, "s1", "d")
    total = bi.persistence({0: early, 2: bi.itt(experiment, "s2", "d")}, discount=0.035)
    long_term = [early, index, bi.surrogate_backtest(experiment, other, **surrogates), total]

    aid = aid_trial(rng, 2000, 0.4, 3)
    varied = {"outcome": "y", "treatment": "d"}
    who_benefits = [
        bi.causal_forest(aid, **varied, covariates=["x0", "x1"], split="x0"),
        bi.causal_tree(aid, **varied, covariates=["x0", "x1"]),
        bi.targeting(aid, **varied, known="x0", scores="x1", intermediate="x2", threshold=0.1),
        bi.best_arms(forests_of(two_options(rng, 600, 0.6))),
    ]

    scales = [
        bi.itt(incomes(), "y", "d", transform="log", winsorise=0.025, covariates="x"),
        bi.itt(incomes(), "z", "d", transform="asinh", strata="s"),
        bi.quantile_effects(incomes(), "z", "d", quantiles=[0.25, 0.75]),
        bi.itt(incomes(), "z", "d", name="w", model="two_part"),
    ]
    firms, _ = followed_up(rng, uneven_clusters, (0.5, 0.9, 0.5, 0.5))
    firms = firms.assign(y2=firms.y2.mask((firms.d == 1) & (firms.y2 < 0.5)), b=firms.index % 2, y0=firms.y0.shift())
    design = {
        "treatments": ["d", "b"],
        "cluster": "c",
        "baseline_outcome": "y0",
        "fixed_effects": "s",
        "where": "c > 0",
    }
    crossed = [
        bi.factorial(firms, "y", rounds={1: "y1", 2: "y2"}, **design),
        bi.factorial(firms, "z", rounds={1: "y3", 2: "y4"}, **design, better="lower", interactions=["y0", "s"]),
    ]
    whole_trial = bi.family("ambos", crossed, index="inverse_covariance")
    others = [
        bi.Alternative(name="books", effect=0.1, outcome="y", cost=5),
        bi.Alternative(name="cash", cash_transfer=True),
    ]
    unsure = replace(
        money, years=bi.Range(1, 4), delay=1, discount=0.03, fixed_cost=500, alternatives=others, budget=1e5
    )
    in_a_site = bi.itt(arms, "y", "arm", treated="visits", control="none", strata="s")
    at_scale = [
        in_a_site,
        bi.at_scale(in_a_site, sites="s"),
        bi.itt(arms, "z", "arm", treated="visits", control="none"),
    ]
    return {
        "at scale": bi.evaluate(at_scale, beans.about("y"), programme=unsure),
        "whole trial": bi.evaluate(whole_trial, beans.about("y[1]"), programme=money),
        "arms": bi.evaluate(of_arms, priors, threshold=0.25, programme=money, next_trial=plan),
        "observational": bi.evaluate(without_randomising, programme=replace(money, cost=20.5)),
        "long term": bi.evaluate(long_term),
        "who benefits": bi.evaluate(who_benefits[:-1]),
        "for whom": bi.evaluate(who_benefits[-1]),
        "scales": bi.evaluate(scales, threshold={"y": "5 percent"}, programme=money),
    }
