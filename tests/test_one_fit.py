"""Each prior applied to one fit, against sampling under that prior. All data are simulated."""

import numpy as np
import pytest
from calibration import outcomes

import bayesie as bi
from bayesie.inference.stan import model_fit

SHARES = np.array([0.05, 0.5, 0.95])
PRIORS = {  # in SDs from the estimate, and whether the flat draws support each
    "wide": ([(0.5, 2)], True),
    "narrow": ([(1, 0.4)], True),
    "very narrow": ([(0, 0.001)], False),
    "far in the tail": ([(-5, 0.5)], False),
    "a second peak where there are no draws": ([(-30, 15), (4.2, 0.05)], False),
}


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
def test_reweighted_draws_match_direct_sampling_or_are_sampled_again(name, fits):
    evidence = bi.itt(outcomes(300), name, "d", covariates="x", model=name)
    flat = bi.update(evidence, bi.Flat())
    for case, (peaks, supported) in PRIORS.items():
        parts = [bi.Normal(flat.mean() + centre * flat.sd(), width * flat.sd()) for centre, width in peaks]
        prior = bi.Mixture([0.1, 0.9][-len(parts) :], parts)
        fits.clear()
        run = model_fit.run_under(
            prior, lambda given: model_fit.run_model(flat.outcome_model, evidence, given, 1), evidence, (name, 1)
        )
        assert len(fits) == (not supported), case
        if supported:
            direct = model_fit.run_model(flat.outcome_model, evidence, prior, 2)
            for quantity in ("effect", "level"):
                ends = np.quantile(direct.draws[quantity], SHARES)
                assert [np.mean(run.draws[quantity] < end) for end in ends] == pytest.approx(SHARES, abs=0.04), case


def test_a_run_samples_once_for_all_its_priors(fits):
    evidence = bi.itt(outcomes(300), "logistic", "d", model="logistic")
    priors = {str(mean): bi.Normal(mean, 0.1) for mean in (0, 0.05, 0.1)}
    assert len(bi.evaluate(evidence, priors).analyses[0].updates) == 4
    assert len(fits) == 1
