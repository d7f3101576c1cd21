"""Each estimator against an established tool's answer."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import rdrobust
from real_data import CASES, DID_GIVEN_A_TRAIT, DIRECT_EFFECTS, NHEFS, NSW, causal_data, nhefs, r_data, reference, star
from scenarios import trends_by_trait
from validate import markdown, verdict

import bayesie as bi
from bayesie.effect.priors import Curve
from bayesie.elicitation.fitting import fit
from bayesie.elicitation.histogram import Answer, pool


def pair(case, tool, evidence, *path, se=None, tolerance=1e-5):
    expected = reference(case)
    for step in path:
        expected = expected[step]
    theirs = [expected["estimate"], next(value for name, value in expected.items() if name.startswith("se"))]
    return case, tool, [evidence.estimate, se or evidence.se], theirs, tolerance


def packaged():
    thornton, nsw, lalonde = causal_data("thornton_hiv"), causal_data("nsw_mixtape"), r_data("MatchIt", "lalonde")
    school = {"treated": "small", "control": "regular", "strata": "schoolidk", "covariates": ["gender", "lunchk"]}
    school["weighting"] = "regression"
    yield pair("itt-thornton-clustered", "estimatr", bi.itt(thornton, "got", "any", cluster="villnum"), "CR2", "any")
    yield pair("itt-star-strata-multiarm", "estimatr", bi.itt(star(), "mathk", "stark", **school), "HC2", "small")
    yield pair(
        "itt-star-weighted", "estimatr", bi.itt(star(), "mathk", "stark", weights="weight", **school), "HC2", "small"
    )
    yield pair("itt-nsw-lin", "estimatr", bi.itt(nsw, "re78", "treat", covariates=NSW, lin=True), "lin_HC2")
    scores = ["readk", "mathk", "read1", "math1"]
    data = star(*scores, "math3")
    yield surrogate("surrogate-star", data, data.schoolidk % 2 == 1, "math3", "small", scores, ["female", "free_lunch"])
    found = bi.aipw(nhefs(), "wt82_71", "qsmk", covariates=NHEFS, learner="linear")
    yield pair("aipw-nhefs", "DoubleML", found, "cross_fitted", "ate")
    found = bi.aipw(nsw, "re78", "treat", covariates=NSW, estimand="att", learner="linear")
    yield pair("aipw-nsw", "DoubleML", found, "cross_fitted", "att")
    for kind, outcome in (("linear", "wt82_71"), ("logistic", "death")):
        found = bi.response_surface(nhefs(), outcome, "qsmk", covariates=NHEFS, learner="linear")
        yield pair(
            f"response-surface-nhefs-{kind}",
            "marginaleffects",
            found,
            "ate",
            se=found.details["se_covariates_fixed"],
            tolerance=1e-4,
        )
    scenarios = reference("sensitivity-nhefs")["scenarios"][1:]
    ours = [bi.sensitivity(found).estimate(*list(one.values())[:4]) for one in scenarios]
    yield "sensitivity-nhefs", "rnr", ours, [one["ate"] for one in scenarios], 1e-5
    found = bi.match(lalonde, "re78", "treat", covariates=["educ", "race", "married", "nodegree"], method="exact")
    yield pair("match-exact-lalonde", "MatchIt", found, "att", se=found.details["se_weighted_regression"])
    for name, arguments, covariates in [
        ("lalonde", (lalonde, "re78", "treat"), ["age", "educ", "race", "married", "nodegree", "re74", "re75"]),
        ("nhefs", (nhefs(), "wt82_71", "qsmk"), NHEFS),
    ]:
        found = bi.match(*arguments, covariates=covariates)
        yield pair(
            f"match-propensity-{name}",
            "Matching",
            found,
            "with_replacement_ties_averaged",
            se=found.details["se_known_score"],
        )
    organs = causal_data("organ_donations").assign(d=lambda f: (f.State == "California") & (f.Quarter_Num >= 4))
    found = bi.did(organs, "Rate", "d", unit="State", time="Quarter_Num")
    yield (
        "did-organ-donations",
        "estimatr",
        [found.estimate],
        [reference("did-organ-donations")["CR1"]["treated"]["estimate"]],
        1e-5,
    )
    castle = causal_data("castle")[["sid", "year", "post", "l_homicide"]].assign(d=lambda f: f.post == 1)
    yield pair(
        "did-castle-staggered",
        "did",
        bi.did(castle, "l_homicide", "d", unit="sid", time="year", comparison="never_treated"),
        "simple",
    )
    for name, ((seed, *shape), options, theirs) in DID_GIVEN_A_TRAIT.items():
        data = trends_by_trait(np.random.default_rng(seed), *shape).assign(w=lambda frame: 1 + frame.unit % 3)
        found = bi.did(data, "y", "d", unit="unit", time="t", covariates="x", **options)
        yield f"did with a covariate, simulated: {name}", "did", [found.estimate, found.se], theirs, 1e-5
    for number, (edges, unobserved, sets) in enumerate(DIRECT_EFFECTS, 1):
        ours = bi.Dag(edges, unobserved).adjustment_sets("T", "Y", effect="direct")
        is_same = sorted("".join(sorted(one)) for one in ours) == sets
        yield f"dag-direct-{number}", "dagitty (sets)", [len(ours) if is_same else -1], [len(sets)], 0
    belts = r_data("datasets", "Seatbelts").assign(t=np.arange(192))
    for name, outcome, options in [
        ("seasonal", "drivers", {"season": 12, "lags": 12, "transform": "log"}),
        ("plain", "DriversKilled", {"lags": 4}),
    ]:
        found, theirs = (
            bi.interrupted_series(belts, outcome, "law", time="t", se="newey_west", **options),
            reference(f"its-seatbelts-{name}")["law"],
        )
        yield (
            f"its-seatbelts-{name}",
            "sandwich",
            [found.estimate, found.se],
            [theirs["estimate"], theirs["se_newey_west_small_sample"]],
            1e-5,
        )
    controls = ["exper", "black", "south", "married", "smsa"]
    yield pair(
        "iv-card",
        "estimatr",
        bi.iv(causal_data("close_college"), "lwage", "educ", instruments="nearc4", covariates=controls),
        "HC1",
        "educ",
    )
    yield pair(
        "iv-thornton-clustered",
        "estimatr",
        bi.iv(thornton, "got", "tinc", instruments="any", covariates="distvct", cluster="villnum"),
        "CR1",
        "tinc",
    )
    robust = "robust_bias_corrected"
    yield pair(
        "rd-senate",
        "rdrobust",
        bi.rd(rdrobust.rdrobust_RDsenate(), "vote", running="margin", cutoff=0),
        "automatic",
        robust,
    )
    yield pair(
        "rd-transfers",
        "rdrobust",
        bi.rd(causal_data("gov_transfers"), "Support", running="Income_Centered", cutoff=0),
        "automatic",
        robust,
    )
    near = causal_data("mortgages").query("abs(qob_minus_kw) < 12")
    yield pair(
        "rd-mortgages-fuzzy",
        "rdrobust",
        bi.rd(near, "home_ownership", "vet_wwko", running="qob_minus_kw", cutoff=0, bandwidth=12, se="hc0"),
        robust,
    )
    two_arms = star().query("stark != 'regular+aide'")
    for case, arguments in (("qte-nsw", (nsw, "re78", "treat")), ("qte-star", (two_arms, "mathk", "small"))):
        found = bi.quantile_effects(*arguments, quantiles=[0.5, 0.9])
        yield (
            case,
            "R quantile",
            [e.estimate for e in found.values()],
            [reference(case)[q]["inverse_cdf"] for q in ("0.5", "0.9")],
            1e-5,
        )
    yield ranking("targeting-star", two_arms, "mathk", "small", "free_lunch")
    for case in ("dag-shrier", "dag-m-bias", "dag-unidentified"):
        given, sets = CASES[case]["input"], reference(case)["minimal_adjustment_sets"]
        ours = bi.Dag(given["edges"], given["unobserved"]).adjustment_sets(given["treatment"], given["outcome"])
        yield case, "dagitty (sets)", [len(ours) if sorted(map(sorted, ours)) == sets else -1], [len(sets)], 0
    bcg, studies = r_data("HSAUR", "BCG"), pd.DataFrame(reference("meta-microcredit")["study_effects"]).T
    variances = 1 / bcg.BCGTB - 1 / bcg.BCGVacc + 1 / bcg.NoVaccTB - 1 / bcg.NoVacc
    risks = np.log(bcg.BCGTB / bcg.BCGVacc / (bcg.NoVaccTB / bcg.NoVacc))
    for case, prior in (
        ("meta-bcg", bi.literature_prior(risks, variances**0.5)),
        ("meta-microcredit", bi.literature_prior(studies.estimate, studies.se)),
    ):
        theirs = reference(case)["REML"]
        yield (
            case,
            "metafor (mean, SD)",
            [prior.mean(), prior.sd()],
            [theirs["estimate"], theirs["new_study_sd"]],
            "wider by design",
        )
    given, theirs = CASES["prior-beans"]["input"], reference("prior-beans")["normal"]
    prior = Curve(
        fit(
            pool([Answer(lower=given["bin_edges"][:-1], upper=given["bin_edges"][1:], beans=given["beans"])]), "normal"
        ).parts
    )
    yield (
        "prior-beans",
        "SHELF (mean, SD)",
        [prior.mean(), prior.sd()],
        [theirs["mean"], theirs["sd"]],
        "another criterion",
    )


def surrogate(case, data, in_trial, outcome, treatment, surrogates, covariates):
    arguments, options = (
        (data[in_trial], data[~in_trial], outcome, treatment),
        {"surrogates": surrogates, "covariates": covariates},
    )
    index, score, theirs = (
        bi.surrogate_index(*arguments, **options),
        bi.surrogate_score(*arguments, **options),
        reference(case),
    )
    tool = f"R formulas (index, score); backtest {index.own_gap.verdict}"
    return (
        case,
        tool,
        [index.estimate, score.estimate],
        [theirs["index_covariate_adjusted"], theirs["score_with_sampling_score"]],
        1e-5,
    )


def ranking(case, data, outcome, treatment, score):
    rule, theirs = bi.targeting(data, outcome, treatment, scores=score).rules[score], reference(case)
    return (
        case,
        "grf (AUTOC, Qini)",
        [rule.autoc[0], rule.qini[0]],
        [theirs[name]["estimate"] for name in ("autoc", "qini")],
        1e-5,
    )


def unbundled(folder):
    bogota, welfare = bi.read_data(folder / "bogota_cct.csv"), bi.read_data(folder / "welfare.csv")
    codes = ["s_teneviv", "s_estcivil", "s_estrato", "grade"]
    numbers = (
        "s_utilities s_durables s_infraest_hh s_age_sorteo s_age_sorteo2 s_years_back s_sexo s_single "
        "s_edadhead s_yrshead s_tpersona s_num18 s_puntaje s_ingtotal s_over_age"
    )
    data = bogota.query("suba == 0 and survey_selected == 1 and grade != 11").astype(dict.fromkeys(codes, "category"))
    school = {"strata": "school_code", "cluster": "school_code", "se": "CR1"}
    found = bi.itt(data, "at_msamean", "T1_treat", other_arms="T2_treat", covariates=codes + numbers.split(), **school)
    yield pair("itt-bogota-attendance", "estimatr", found, "adjusted", "CR1", "T1_treat")
    data = bogota.query("grade == 11 and fu_observed == 1 and survey_selected == 1").dropna(subset="tertiary")
    yield surrogate(
        "surrogate-bogota",
        data,
        data.suba == 1,
        "tertiary",
        "treatment",
        ["at_msamean", "graduated"],
        ["s_sexo", "s_age_sorteo", "s_puntaje"],
    )
    yield ranking("targeting-welfare", welfare.assign(priority=-welfare.polviews), "y", "w", "priority")
    data, theirs = welfare[::4], reference("forest-welfare")["runs"][0]
    forest = bi.causal_forest(data, "y", "w", covariates=list(data.columns[2:]))
    groups, quartiles = (
        forest.predictions.groupby(data.polviews >= 5).mean(),
        [e.estimate for e in forest.quartiles.values()],
    )
    ours = [forest.ate.estimate, groups[True], groups[False]]
    expected = [theirs[name] for name in ("aipw_ate", "mean_cate_in_group", "mean_cate_outside_group")]
    met = (np.abs(np.subtract(ours, expected)) < [0.005, 0.025, 0.025]).all() and abs(
        forest.ate.se / theirs["aipw_se"] - 1
    ) < 0.1
    met = met and quartiles[-1] - quartiles[0] > 0.15 and 0.6 < forest.calibration_slope < 1.6
    yield "forest-welfare", "grf (ATE, two groups)", ours, expected, f"{verdict(met)}, by bands"


def measure():
    folder = os.environ.get("BAYESIE_DATA")
    rows = []
    for case, tool, ours, theirs, tolerance in sorted([*packaged(), *(unbundled(Path(folder)) if folder else ())]):
        result = (
            tolerance if isinstance(tolerance, str) else verdict(np.allclose(ours, theirs, rtol=tolerance, atol=1e-9))
        )
        rows.append([case, tool, *(", ".join(f"{value:.6g}" for value in values) for values in (ours, theirs)), result])
    skipped = "" if folder else "\n\nThe Bogotá and welfare cases were not run: `BAYESIE_DATA` was not set."
    return markdown(["Case", "Reference tool", "bayesie", "Reference", "Result"], rows) + skipped
