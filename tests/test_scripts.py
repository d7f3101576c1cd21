"""Typed beans, figures, pickles and ArviZ, as a script or a notebook meets them. All data and beans are made up."""

import math
import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from every_design import BEANS, EDGES
from matplotlib.figure import Figure
from scenarios import aid_trial, confounded, instrumented, panel, series, two_samples
from simulated import trial

import bayesie as bi
from bayesie.inference.datasets import load_arviz

FILES = Path(__file__).parent / "files"
BINS = ["<-0.5", "[-0.5,0)", "[0,0.5)", "[0.5,1)", ">=1"]


def wide():
    return pd.DataFrame.from_dict(BEANS, orient="index", columns=BINS)


def long():
    return wide().rename_axis("respondent").reset_index().melt("respondent", var_name="bin", value_name="beans")


@pytest.mark.parametrize(
    "frame",
    [
        wide(),
        wide().rename_axis("name"),
        wide().astype(float).replace(0, np.nan),
        long(),
        long().astype({"bin": "category"}).set_index(["respondent", "bin"]),
        long().assign(
            bin=lambda f: f.bin.map(
                dict(zip(BINS, pd.IntervalIndex.from_breaks([-np.inf, *EDGES, np.inf]), strict=True))
            )
        ),
    ],
)
def test_a_frame_of_beans_gives_the_prior_of_the_typed_ones(frame):
    (prior,) = bi.fit_priors(bi.read_beans(frame, outcome="y")).values()
    assert np.array(prior.parts) == pytest.approx(np.array(bi.from_beans(EDGES, BEANS).parts))


@pytest.mark.parametrize("name", ["beans_plain.csv", "beans_qualtrics.csv"])
def test_a_frame_gives_what_its_file_does(name):
    settings = {"outcome": "y", "units": "pp"}
    from_file = bi.read_beans(FILES / name, **settings).to_frame()
    pd.testing.assert_frame_equal(bi.read_beans(pd.read_csv(FILES / name), **settings).to_frame(), from_file)
    pd.testing.assert_frame_equal(bi.read_beans(from_file).to_frame(), from_file)


def test_the_counts_say_whether_the_ends_are_open():
    closed = bi.from_beans([0, 10, 20, 30], np.array([5, 10, 5]), units="pp")
    assert closed.answers[0].lower == (0, 10, 20)
    assert closed.mean() == pytest.approx(15, abs=0.01)
    assert bi.from_beans([0, 10], [1, 8, 1]).answers[0].bins == [(-math.inf, 0), (0, 10), (10, math.inf)]


def test_typed_respondents_count_equally_whatever_their_totals():
    pooled = bi.from_beans([0, 1, 2], [[100, 0], [0, 1]])
    assert pooled.mean() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(
    ("edges", "counts", "message"),
    [
        ([0, 1, 2], [1, 2, 3], "3 edges need 2, or 4 with open ends"),
        ([0, 1, 2], {"Ana": [1, 2], "Bo": [1]}, "The counts of 'Bo' are 1"),
        ([2, 0, 1], [1, 2], "each larger than the last"),
        ([0, 1, 2], [1, -2], "zero or more"),
        ([0, 1, 2], [[1, 1], [0, 0]], "respondent 2 must be zero or more, and not all zero"),
        ([0, 1, 2], [1, None], "none left blank"),
        (["low", "high"], [1], "The edges must be"),
        ([0, 1, 2], [], "no beans"),
    ],
)
def test_bad_typed_beans_are_refused(edges, counts, message):
    with pytest.raises(bi.InputError, match=message):
        bi.from_beans(edges, counts)


def private(data):
    return data.assign(phone_number=[f"555-private-{row}" for row in range(len(data))])


def results():
    """Each is made only when its test runs."""
    rng = np.random.default_rng(0)
    data = private(trial().assign(took=lambda f: f.d * (f.x > 0)))
    observed = {"data": private(confounded(rng)), "outcome": "y", "treatment": "d", "covariates": ["x1", "x2"]}
    samples = [private(sample) for sample in two_samples(rng)]
    surrogates = {"outcome": "y", "treatment": "d", "surrogates": ["s1", "s2"]}
    aid = {"data": private(aid_trial(rng, 300, 0.25, 3)), "outcome": "y", "treatment": "d"}
    prior = bi.Normal(0, 1)

    def evidence(**more):
        return bi.itt(data, "y", "d", strata="s", covariates="x", **more)

    return {
        "prior": lambda: prior,
        "beans": lambda: bi.from_beans(EDGES, BEANS),
        "priors": lambda: bi.fit_priors(bi.read_beans(wide(), outcome="y")),
        "literature": lambda: bi.literature_prior([1, 2, 3], [1, 1, 2]),
        "itt": lambda: evidence(winsorise=0.01),
        "posterior": lambda: bi.update(evidence(), prior),
        "flat posterior": lambda: bi.update(evidence(), bi.Flat()),
        "logistic": lambda: bi.update(bi.itt(data.assign(y=data.y > 0), "y", "d", model="logistic"), prior),
        "decision": lambda: bi.decide(bi.update(evidence(), prior), value_per_unit=9, cost=1),
        "robustness": lambda: bi.robustness(evidence(), prior),
        "subgroups": lambda: bi.subgroups(evidence(), by="s"),
        "plan": lambda: bi.plan(prior, control_sd=1, sizes=[50, 100]),
        "record": lambda: bi.evaluate([evidence(), bi.itt(data, "x", "d")], prior),
        "compliers": lambda: bi.compliers(data, "y", "d", take_up="took"),
        "quantiles": lambda: bi.quantile_effects(data, "y", "d", quantiles=[0.5])[0.5],
        "aipw": lambda: bi.aipw(**observed),
        "match": lambda: bi.match(**observed),
        "response surface": lambda: bi.response_surface(**observed),
        "policy": lambda: bi.evaluate_policy(**observed, score="x1"),
        "weak instrument": lambda: bi.iv(private(instrumented(rng, 0.01)), "y", "d", instruments="z"),
        "did": lambda: bi.did(private(panel(rng, [3, 5, 99] * 9)), "y", "d", unit="unit", time="t"),
        "series": lambda: bi.interrupted_series(private(series(rng)), "y", "d", time="t"),
        "rd": lambda: bi.rd(observed["data"], "y", running="x1", cutoff=0),
        "surrogate": lambda: bi.surrogate_index(*samples, **surrogates),
        "backtest": lambda: bi.surrogate_backtest(*samples, **surrogates),
        "persistence": lambda: bi.persistence({0: evidence(), 1: bi.itt(data, "x", "d")}),
        "forest": lambda: bi.causal_forest(**aid, covariates="x0"),
        "targeting": lambda: bi.targeting(**aid, known="x0", scores="x1"),
        "graph": lambda: bi.Dag(["a -> b", "a <-> b"]),
    }


@pytest.mark.parametrize("name", results())
def test_every_result_pickles_without_unused_columns_prints_and_draws(name):
    result = results()[name]()
    pickled = pickle.dumps(result)
    for secret in (b"555-private", b"phone_number", b"Private Name"):
        assert secret not in pickled
    again = pickle.loads(pickled)
    assert repr(again) == repr(result)
    assert "object at 0x" not in again._repr_html_()
    figure = bi.draw(again)
    assert isinstance(figure, Figure)
    assert figure.axes[0].has_data() or figure.axes[0].texts


def test_unpickled_results_still_work():
    evidence = results()["itt"]()
    assert bi.evaluate(pickle.loads(pickle.dumps(evidence)), bi.Normal(0, 1)) == bi.evaluate(evidence, bi.Normal(0, 1))
    rules = results()["targeting"]()
    people = pd.DataFrame({"x0": [0, 1, 0.5]})
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(rules)).rank(people), rules.rank(people))


def test_a_stata_files_other_columns_leave_no_trace_in_a_pickle(tmp_path):
    private(trial()).to_stata(tmp_path / "a.dta", variable_labels={"phone_number": "Mobile", "y": "Income"})
    pickled = pickle.dumps(bi.itt(bi.read_data(tmp_path / "a.dta"), "y", "d"))
    assert [word in pickled for word in (b"Income", b"Mobile", b"phone_number")] == [True, False, False]


def test_a_posteriors_figure_draws_its_density():
    posterior = results()["posterior"]()
    _, prior_line, posterior_line, *_ = bi.draw(posterior).axes[0].lines
    x, y = posterior_line.get_data()
    assert y == pytest.approx(posterior.pdf(x), abs=0.01 * y.max())
    assert prior_line.get_ydata() == pytest.approx(posterior.prior.pdf(x))


def test_a_decisions_figure_crosses_zero_at_its_chance():
    decision = bi.decide(results()["posterior"](), value_per_unit=10, cost=3, participants=5)
    figure = bi.draw(decision)
    assert np.interp(0, *figure.axes[0].lines[0].get_data()) == pytest.approx(
        100 * decision.prob_cost_effective, abs=0.2
    )
    assert figure._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize("result", [bi.Flat(), "text", trial()])
def test_what_has_no_figure_says_so(result):
    with pytest.raises(bi.InputError, match="no figure"):
        bi.draw(result)


def test_a_record_shows_users_text_as_text_in_a_notebook():
    record = bi.evaluate(bi.from_estimate(1, 1, outcome="<b>"), {"<i>": bi.Normal(0, 1)}, title="<u>")
    assert not re.search("<[biu]>", record._repr_html_())


@pytest.mark.parametrize("engine", ["exact", "stan"])
def test_arviz_compares_prior_and_posterior(engine):
    posterior = bi.update(bi.itt(trial(), "y", "d", strata="s"), bi.Normal(2, 3), engine=engine)
    assert type(posterior.to_arviz()).__name__ == "Dataset"
    groups = posterior.to_arviz(groups=True)
    assert float(groups["prior"]["effect"].std()) == pytest.approx(3, rel=0.05)
    assert groups["observed_data"]["outcome"].values.tolist() == trial().y.tolist()
    arviz = load_arviz()
    plot = getattr(arviz, "plot_prior_posterior", None) or arviz.plot_dist_comparison
    assert plot(groups, var_names=["effect"]) is not None


@pytest.mark.parametrize(
    ("counts", "message"), [([[2, 8, 8, 2], [5, 15]], "different numbers"), (pd.DataFrame([[1, 2]]), "read_beans")]
)
def test_typed_beans_that_could_be_misread_are_refused(counts, message):
    with pytest.raises(bi.InputError, match=message):
        bi.from_beans([0, 0.2, 0.5], counts)
