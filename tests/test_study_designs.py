"""Every design's section, from the study file to the record or the report."""

import html

import numpy as np
import pandas as pd
import pytest
from calibration import outcomes
from conftest import STUDY
from scenarios import aid_trial, confounded, instrumented, panel, series, two_samples

import bayesie as bi

TOP = 'data = "data.csv"\nbeans = "beans.csv"\n[[outcome]]\nname = "y"\nthreshold = 0.2\n'
NO_BEANS = TOP.replace('beans = "beans.csv"\n', "")
SURROGATE = (
    '[design]\ntreatment = "d"\n[[surrogate]]\noutcome = "y"\nsurrogates = ["s1", "s2"]\nobservational = "other.csv"\n'
)
ADJUST = {"treatment": "d", "covariates": ["x1", "x2"]}


def table(name, settings):
    return f'[[{name}]]\noutcome = "y"\n' + "".join(f"{key} = {value!r}\n" for key, value in settings.items())


def report(path):
    record = bi.run(path, out=path.parent / "out")
    return record, html.unescape((path.parent / "out/report.html").read_text())


@pytest.mark.parametrize(
    ("name", "data", "settings", "caveat"),
    [
        ("response_surface", confounded, ADJUST, "unseen confounder"),
        ("aipw", lambda rng: confounded(rng, binary=True), ADJUST | {"estimand": "att"}, "unseen trait"),
        ("match", confounded, ADJUST, "unseen confounder"),
        ("iv", lambda rng: instrumented(rng, 0.01), {"treatment": "d", "instruments": "z"}, "only through"),
        ("did", lambda rng: panel(rng, [3, 5, 99] * 9), {"treatment": "d", "unit": "unit", "time": "t"}, "in parallel"),
        ("interrupted_series", series, {"treatment": "d", "time": "t", "season": 12}, "earlier trend"),
        ("rd", confounded, {"running": "x1", "cutoff": 0, "treated_side": "above"}, "at the cutoff"),
    ],
)
def test_each_design_reaches_the_report_with_its_caveat(study, name, data, settings, caveat):
    frame = data(np.random.default_rng(0))
    record, page = report(study(table(name, settings), text=NO_BEANS, data=frame))
    assert record.analyses[0].frequentist.estimate == pytest.approx(getattr(bi, name)(frame, "y", **settings).estimate)
    assert caveat in page[: page.index("<nav")] and "nan" not in page.split()


def test_beans_reach_an_observational_design_but_not_compliers(study, record):
    data = confounded(np.random.default_rng(0)).assign(took=lambda f: f.d & (f.x2 > 0))
    assert [u.prior for u in record(study(table("aipw", ADJUST), text=TOP, data=data)).analyses[0].updates] == [
        "flat",
        "a",
        "b",
    ]
    offer, compliers = record(study('[design]\ntreatment = "d"\ntake_up = "took"', text=TOP, data=data)).analyses
    assert compliers.frequentist.estimate == pytest.approx(offer.frequentist.estimate / data.took[data.d].mean())
    assert (compliers.target.estimand, [u.prior for u in compliers.updates]) == ("LATE", ["flat"])
    assert (offer.threshold, compliers.threshold) == (0.2, None)
    with pytest.raises(bi.InputError, match="`estimand`"):
        record(study(table("iv", {"treatment": "took", "instruments": "d"}), text=TOP, data=data))


def test_a_graph_checks_covariates_and_policies_are_drawn(study, record):
    graph, data = (
        '[graph]\nedges = ["d <- x1 -> y", "d <- x2 -> y", "d -> y"]\n',
        confounded(np.random.default_rng(0)),
    )
    with pytest.raises(bi.InputError, match="d <- x2 -> y is open"):
        record(study(graph + table("aipw", ADJUST | {"covariates": "x1"}), text=TOP, data=data))
    _, page = report(study(graph + table("policy", ADJUST | {"score": "x1"}), text=NO_BEANS, data=data))
    assert "fewer" in page and "The causal graph" in page


@pytest.mark.parametrize("direct", [0, 0.6])
def test_a_surrogate_result_has_its_tipping_point_or_is_withheld(study, direct):
    trial, other = (
        frame.rename(columns={"y": "wave"}).assign(y=frame.y)
        for frame in two_samples(np.random.default_rng(0), direct=direct)
    )
    money = "value_per_unit = 1\n[decision]\ncost = 0.2\n"
    path = study(money + SURROGATE + 'backtest = "wave"', text=NO_BEANS, data=trial.drop(columns="y"))
    other.to_csv(path.parent / "other.csv", index=False)
    record, page = report(path)
    first_screen = page[: page.index("<nav")]
    assert ("do not carry the effect" in first_screen, "A direct effect of" in first_screen) == (
        bool(direct),
        not direct,
    )
    assert ("chance that benefits exceed" in first_screen, bool(record.money)) == (not direct, not direct)


def test_persistence_feeds_the_decision(study, record):
    trial, other = two_samples(np.random.default_rng(0))
    more = (
        '[[outcome]]\nname = "s1"\n[[outcome]]\nname = "total"\nvalue_per_unit = 1\n[decision]\ncost = 0.5\nyears = 9\n'
    )
    path = study(
        more + SURROGATE + '[[persistence]]\noutcome = "total"\nwaves = { s1 = 1, y = 2 }',
        text=NO_BEANS,
        data=trial.drop(columns="y"),
    )
    other.to_csv(path.parent / "other.csv", index=False)
    found = record(path)
    early, late, total = (one.frequentist.estimate for one in found.analyses)
    assert total == pytest.approx(early + late) == pytest.approx(found.money[0].payoffs[0].expected_net_benefit + 0.5)


def test_models_subgroups_and_quantiles(study):
    data = outcomes(200, 4).assign(y=lambda f: f["count"])
    path = study('model = "count"\nsubgroups = "s"\n[[quantiles]]\noutcome = "y"\nquantiles = [0.5]', data=data)
    with (path.parent / "beans.csv").open("a") as beans:
        beans.write("\nC1,c,y[2],0 to 1,10\nC1,c,y[2],1 to 2,10")
    record, page = report(path)
    main, *parts = record.analyses
    assert (main.model, [one.target.part.level for one in parts]) == ("count", ["0", "1", "2", "3", "0.5"])
    assert [u.prior for u in parts[2].updates if not u.pooled] == ["flat", "c"]
    assert [u.prior for u in parts[2].updates if u.pooled] == ["flat", "a", "b"]
    assert "Predictive checks" in page and "in a new site" in page
    with pytest.raises(bi.InputError, match="needs Stan"):
        bi.run(study('model = "count"', data=data), out=path.parent / "out", engine="exact")


def test_who_benefits_and_whom_to_treat(study):
    data = aid_trial(np.random.default_rng(0), 5000, 0.25, 3)
    section = {
        "covariates": ["x0", "x1", "x2"],
        "known": ["x0", "x1"],
        "rank": "new.csv",
        "id": "who",
        "max_share": 0.5,
    }
    path = study(
        '[design]\ntreatment = "d"\n' + table("heterogeneity", section), text=NO_BEANS.replace("0.2", "0.1"), data=data
    )
    pd.DataFrame({"who": ["=A", "B"], "x0": [0, 1], "x1": 0}).to_csv(path.parent / "new.csv", index=False)
    _, page = report(path)
    assert "lowest predicted outcome does worse than random" in page and "The causal tree" in page
    assert pd.read_csv(path.parent / "out/ranking-y.csv")[["who", "treat"]].values.tolist() == [["'=A", 0], ["B", 1]]


def test_results_are_the_same_on_a_dask_cluster(study, record):
    from distributed import LocalCluster

    quantiles = '[[quantiles]]\noutcome = "y"\nquantiles = [0.5]'
    alone = record(study(quantiles, text=STUDY)).effects_csv()
    with LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None, host="127.0.0.1") as cluster:
        assert record(study(quantiles, top=f'dask = "{cluster.scheduler_address}"')).effects_csv() == alone
        assert cluster.scheduler.n_tasks > 0
