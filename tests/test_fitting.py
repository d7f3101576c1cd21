import json
from pathlib import Path

import numpy as np
import pytest
from real_data import CASES
from simulated import trial

import bayesie as bi
from bayesie.effect.priors import Curve
from bayesie.elicitation.fitting import fit
from bayesie.elicitation.histogram import Answer, pool

FILES = Path(__file__).parent / "files"


def answer(edges, beans):
    return Answer(lower=edges[:-1], upper=edges[1:], beans=beans)


def fitted(edges, beans, family="auto"):
    return Curve(fit(pool([answer(edges, beans)]), family).parts)


def follows(edges, beans):
    prior, edges, p = fitted(edges, beans), np.array(edges, dtype=float), np.array(beans) / sum(beans)
    middles, widths = (edges[1:] + edges[:-1]) / 2, np.diff(edges)
    mean = p @ middles
    assert abs(prior.mean() - mean) < widths.min() / 4
    assert 0.85 < prior.sd() / np.sqrt(p @ ((middles - mean) ** 2 + widths**2 / 12)) < 1.2
    assert np.abs(prior.cdf(edges) - np.append(0, np.cumsum(p))).max() < 0.08


@pytest.mark.parametrize(
    "beans",
    [[0, 0, 20, 0, 0, 0], [0, 10, 10, 0, 0, 0], [10, 0, 0, 0, 0, 10], [0, 0, 14, 4, 1, 1], [1, 3, 6, 6, 3, 1], [1] * 6],
)
@pytest.mark.parametrize("unit", [1e-3, 1, 1e6])
def test_fits_follow_hard_shapes(beans, unit):
    follows([unit * edge for edge in range(-10, 21, 5)], beans)


@pytest.mark.parametrize("seed", range(30))
def test_fits_follow_random_histograms_on_unequal_bins(seed):
    rng = np.random.default_rng(seed)
    bins = rng.integers(2, 14)
    follows(
        np.cumsum(rng.choice([1, 2.5, 5, 10], bins + 1)).tolist(),
        rng.multinomial(20, rng.dirichlet([0.5] * bins)).tolist(),
    )


@pytest.mark.parametrize("beans", [[6, 4, 4, 6], [0, 2, 4, 14], [10, 0, 10, 0], [1, 0, 18, 1]])
def test_open_bins_keep_their_mass(beans):
    prior = fitted([-np.inf, 0, 5, 10, np.inf], beans)
    assert (prior.cdf(0.0), prior.prob_above(10.0)) == pytest.approx((beans[0] / 20, beans[-1] / 20), abs=0.05)


def test_all_beans_in_an_open_bin_get_a_message():
    with pytest.raises(bi.InputError, match="open-ended bin"):
        fitted([-np.inf, 0, 5, np.inf], [0, 0, 20])


def test_auto_takes_the_simplest_family_that_is_close():
    families = [
        fit(pool([answer(list(range(8)), beans)])).family
        for beans in ([1, 6, 24, 38, 24, 6, 1], [2, 24, 33, 21, 12, 6, 2], [9, 1, 0, 0, 0, 1, 9])
    ]
    assert families == ["normal", "skew_normal", "mixture"]


def test_each_respondent_counts_equally_whatever_their_total_or_grid():
    histogram = pool([answer([0, 10], [100]), answer([0, 5, 10, 20], [1, 0, 1])])
    assert histogram.mass.tolist() == pytest.approx([0.5, 0.25, 0.25])


def test_curves_are_near_shelfs_which_use_another_criterion():
    case = CASES["prior-beans"]
    shelf, x = case["values"]["skew_normal"], np.linspace(-5, 30, 36)
    ours = fitted(case["input"]["bin_edges"], case["input"]["beans"], "skew_normal")
    assert ours.cdf(x) == pytest.approx(
        bi.SkewNormal(shelf["location"], shelf["scale"], shelf["slant"]).cdf(x), abs=0.04
    )


def test_beans_in_points_update_a_binary_outcome_and_proportions_labelled_pp_are_refused(tmp_path):
    evidence = bi.itt(trial().assign(exports_any=lambda f: f.y > 0), "exports_any", "d")
    prior = bi.fit_priors(bi.read_beans(FILES / "beans_plain.csv"))["exports_any", "academics"]
    assert bi.update(evidence, prior).prior.mean() == pytest.approx(prior.mean() / 100)
    (tmp_path / "b.csv").write_text("respondent,group,outcome,units,0 to 0.05,0.05 to 0.1\nA,g,exports_any,pp,10,10")
    with pytest.raises(bi.InputError, match="look like proportions"):
        bi.update(evidence, bi.fit_priors(bi.read_beans(tmp_path / "b.csv"))["exports_any", "g"])


def test_a_prior_file_round_trips_and_a_locked_one_refuses_edits(tmp_path):
    priors, path = bi.fit_priors(bi.read_beans(FILES / "beans_plain.csv")), tmp_path / "p.json"
    priors = priors.publish("academics", "policymakers")
    priors.save(path, lock=True)
    assert dict(bi.read_priors(path)) == dict(priors) and "A1" not in path.read_text()
    content = json.loads(path.read_text())
    path.write_bytes(json.dumps(content, indent=4).replace("\n", "\r\n").encode())
    assert bi.read_priors(path).locked[1] == content["fingerprint"]
    with pytest.raises(bi.InputError, match="never overwritten"):
        priors.save(path)
    for edit in ({"locked_on": "2020-01-01"}, {"fingerprint": None}, {"priors": content["priors"][:1]}):
        path.write_text(json.dumps(content | edit))
        with pytest.raises(bi.InputError, match="edited after it was locked"):
            bi.read_priors(path)
    path.write_text(json.dumps(content | {"format": 99}))
    with pytest.raises(bi.InputError, match="Upgrade bayesie"):
        bi.read_priors(path)
