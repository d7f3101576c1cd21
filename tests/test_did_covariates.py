"""Differences in differences given baseline traits. All data are simulated."""

import numpy as np
import pytest
from real_data import DID_GIVEN_A_TRAIT
from scenarios import trends_by_trait

import bayesie as bi

PANEL = {"outcome": "y", "treatment": "d", "unit": "unit", "time": "t"}


def staggered():
    return trends_by_trait(np.random.default_rng(2), 400, (2, 3, 4), 5)


@pytest.mark.parametrize(("design", "options", "expected"), DID_GIVEN_A_TRAIT.values())
def test_matches_rs_did(design, options, expected):
    seed, *shape = design
    data = trends_by_trait(np.random.default_rng(seed), *shape)
    found = bi.did(data.assign(w=1 + data.unit % 3), **PANEL, covariates="x", **options)
    assert (found.estimate, found.se) == pytest.approx(expected, rel=1e-7)


def test_the_trait_explains_the_diverging_trends(study, record):
    data = staggered()
    assert bi.did(data, **PANEL).check("parallel trends").status == "warning"
    given = bi.did(data, **PANEL, covariates="x")
    assert given.check("parallel trends").status == "ok"
    text = 'data = "data.csv"\n[[outcome]]\nname = "y"\ncovariates = "x"\n[[did]]\n'
    path = study("".join(f'{key} = "{value}"\n' for key, value in PANEL.items()), text=text, data=data)
    assert record(path).analyses[0].frequentist.estimate == pytest.approx(given.estimate)


@pytest.mark.parametrize(
    "typed",
    [
        lambda data: data.assign(x=data.x.where(data.t == 0)),
        lambda data: data.assign(x=data.x + (data.t == 0) * data.unit),
        lambda data: data.sample(frac=1, random_state=0),
    ],
)
def test_the_last_value_before_adoption_counts_wherever_it_is_written(typed):
    clean, found = (bi.did(data, **PANEL, covariates="x") for data in (staggered(), typed(staggered())))
    assert (found.estimate, found.n) == (pytest.approx(clean.estimate), clean.n)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: data.assign(x=data.x + data.d), "'x' changes for '\\d+' after treatment"),
        (lambda data: data.assign(x=np.where(data.d, "in", "out")), "'x' changes"),
        (lambda data: data.assign(x=data.y.where(data.t == 4)), "first recorded"),
        (lambda data: data.assign(d=data.d & (data.unit < 9)), "at least 6 treated"),
    ],
)
def test_refusals(change, message):
    with pytest.raises(bi.InputError, match=message):
        bi.did(change(staggered()), **PANEL, covariates="x")


def test_a_cohort_unlike_any_comparison_is_flagged():
    data = staggered()
    apart = data.assign(x=data.x + 20 * data.groupby("unit").d.transform("any"))
    assert bi.did(apart, **PANEL, covariates="x", comparison="never_treated").check("overlap").status == "warning"
