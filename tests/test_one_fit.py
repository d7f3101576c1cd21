"""Each prior applied to one fit, against sampling under that prior. All data are simulated."""

import numpy as np
import pandas as pd
import pytest
from calibration import outcomes

import bayesie as bi
from bayesie.inference.stan import model_fit

SHARES = np.array([0.05, 0.5, 0.95])
SUPPORTED = {"wide": [(0.5, 2)], "narrow": [(1, 0.4)]}  # each peak's centre and width, in SDs from the estimate
UNSUPPORTED = {
    "very narrow": [(0, 0.001)],
    "far in the tail": [(-5, 0.5)],
    "a second peak where there are no draws": [(-30, 15), (4.2, 0.05)],
}


def prior_with(peaks, flat):
    parts = [bi.Normal(flat.mean() + centre * flat.sd(), width * flat.sd()) for centre, width in peaks]
    return bi.Mixture([0.1, 0.9][-len(parts) :], parts)


@pytest.fixture
def fits(monkeypatch):
    """The priors that were sampled under."""
    priors = []
    run_model = model_fit.run_model

    def counted(model, evidence, prior, *arguments, **options):
        priors.append(prior)
        return run_model(model, evidence, prior, *arguments, **options)

    monkeypatch.setattr(model_fit, "run_model", counted)
    return priors


@pytest.mark.slow
@pytest.mark.parametrize("name", ["logistic", "count", "two_part"])
def test_reweighted_draws_match_direct_sampling(name, fits):
    evidence = bi.itt(outcomes(300, 1), name, "d", covariates="x", model=name)
    flat = bi.update(evidence, bi.Flat())
    reweighted = [bi.update(evidence, prior_with(peaks, flat)) for peaks in SUPPORTED.values()]
    assert len(fits) == 1
    for posterior in reweighted:
        direct = model_fit.run_model(flat.outcome_model, evidence, posterior.prior, 2)
        for quantity in ("effect", "level"):
            ends = np.quantile(direct.draws[quantity], SHARES)
            assert [np.mean(posterior.run.draws[quantity] < end) for end in ends] == pytest.approx(SHARES, abs=0.04)


@pytest.mark.parametrize("peaks", UNSUPPORTED.values(), ids=UNSUPPORTED)
def test_where_the_draws_cannot_support_a_prior_it_is_sampled_again(peaks):
    evidence = bi.from_estimate(1, 2)
    prior = prior_with(peaks, bi.update(evidence, bi.Flat()))
    sampled, exact = (bi.update(evidence, prior, engine=engine) for engine in ("stan", "exact"))
    assert len(np.unique(sampled.samples.effect)) > 2000  # reweighting could only repeat a few draws
    assert sampled.cdf(exact.quantile(SHARES)) == pytest.approx(SHARES, abs=0.03)


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize(
    ("estimate", "df", "prior"),
    [
        (2.1, 500, bi.Mixture([1, 1], [bi.Normal(0, 0.0006), bi.Normal(2, 2)])),
        (7, 8, bi.Mixture([0.9, 0.1], [bi.Normal(0, 0.5), bi.Normal(7, 21)])),
        (15, 4, bi.Mixture([0.95, 0.05], [bi.Normal(0, 0.5), bi.Normal(15, 45)])),
    ],
    ids=["a spike among the draws", "a peak in a t's tail", "one in a longer tail"],
)
def test_a_peak_in_which_no_draw_fell_is_not_lost(estimate, df, prior, seed):
    evidence = bi.from_estimate(estimate, 1, df=df)
    sampled, exact = (bi.update(evidence, prior, engine=engine, seed=seed) for engine in ("stan", "exact"))
    assert sampled.cdf(estimate / 8) == pytest.approx(exact.cdf(estimate / 8), rel=0.4)
    assert sampled.sd() == pytest.approx(exact.sd(), rel=0.15)


def test_beans_on_no_effect_keep_their_share_in_the_logistic_model():
    bins = ["-5 to 0", "no effect", "0 to 5", "5 to 10", "10 to 20"]
    beans = pd.DataFrame(
        {"respondent": "made up", "outcome": "y", "units": "pp", "bin": bins, "beans": [1, 10, 3, 3, 3]}
    )
    (prior,) = bi.fit_priors(bi.read_beans(beans)).everything
    data = pd.DataFrame({"d": np.repeat([0, 1], 300), "y": np.repeat([1, 0, 1, 0], [90, 210, 114, 186])})
    logistic, gaussian = (bi.update(bi.itt(data, "y", "d", model=model), prior) for model in ("logistic", "gaussian"))
    assert logistic.prob_above(0.02) == pytest.approx(gaussian.prob_above(0.02), abs=0.04)


def test_a_run_samples_once_for_all_its_priors(fits):
    evidence = bi.itt(outcomes(300), "logistic", "d", model="logistic")
    priors = {str(mean): bi.Normal(mean, 0.1) for mean in (0, 0.05, 0.1)}
    assert len(bi.evaluate(evidence, priors).analyses[0].updates) == 4
    assert len(fits) == 1
