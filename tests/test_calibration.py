"""A short simulation-based calibration of each Stan model, and proof that it can fail."""

import re

import pytest
from calibration import PRIORS, p_if_calibrated, ranks

from bayesie.inference.stan import sampler, toolchain

pytestmark = pytest.mark.slow
TRIALS = {"gaussian": 360, "subgroups": 300, "logistic": 16, "count": 16, "two_part": 16}
FALSE_ALARM = 0.002  # for each of up to four tests of a model


def p_value(name, monkeypatch):
    monkeypatch.setattr(sampler, "ATTEMPTS", sampler.ATTEMPTS[:2])  # the slowest retry belongs to the long run
    shares_below = ranks(name, TRIALS[name])
    assert len(shares_below) >= 7 / 8 * TRIALS[name]
    return p_if_calibrated(shares_below)


@pytest.mark.parametrize("name", PRIORS)
def test_each_model_is_calibrated(name, monkeypatch):
    assert p_value(name, monkeypatch) > FALSE_ALARM


def test_a_likelihood_that_is_counted_twice_fails(monkeypatch):
    source = toolchain._source("logistic")
    broken = re.sub(r"target \+= -dot_product\(control_trials.*?;", r"\g<0> \g<0>", source, flags=re.DOTALL)
    assert broken != source
    monkeypatch.setattr(toolchain, "_source", lambda program: broken)
    assert p_value("logistic", monkeypatch) < FALSE_ALARM
