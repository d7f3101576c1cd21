"""The sampler's diagnostics, against ArviZ's."""

import numpy as np
import pytest
from scipy import signal

from bayesie.inference.datasets import dataset, load_arviz
from bayesie.inference.stan.convergence import diagnose


def chains(memory=0.0, seed=0, length=1000):
    return signal.lfilter([1], [1, -memory], np.random.default_rng(seed).normal(size=(4, length)))


CASES = {
    "independent": chains(),
    "sticky": chains(0.95),
    "antithetic": chains(-0.7),
    "skewed": np.exp(2 * chains(0.5)),
    "with ties": chains(0.3).round(1),
    "an odd length": chains(0.6, length=401),
    "one chain elsewhere": chains() + np.array([[0], [0], [0], [1]]),
    "one chain wider": chains() * np.array([[1], [1], [1], [3]]),
    "drifting": chains() + np.linspace(0, 1, 1000),
}


@pytest.mark.parametrize("case", CASES)
def test_diagnostics_are_arvizs(case):
    arviz = load_arviz()
    draws = dataset({"effect": CASES[case]})
    ours = diagnose([CASES[case]], 0, 1)
    assert ours.rhat == pytest.approx(float(arviz.rhat(draws).effect), rel=1e-6)
    assert ours.ess_bulk == pytest.approx(float(arviz.ess(draws, method="bulk").effect), rel=1e-3)
    assert ours.ess_tail == pytest.approx(float(arviz.ess(draws, method="tail", prob=(0.05, 0.95)).effect), rel=1e-3)
    assert ours.mcse == pytest.approx(float(arviz.mcse(draws, method="mean").effect), rel=1e-3)


def test_the_worst_quantity_decides_and_constants_do_not_count():
    good = chains()
    assert diagnose([good, np.zeros((4, 1000, 3)), np.zeros((4, 1000, 0))], 0, 1).converged
    stuck = np.repeat(np.arange(4.0)[:, None], 1000, axis=1)
    for bad in (CASES["one chain elsewhere"], CASES["one chain wider"], stuck, np.where(good > 3, np.nan, good)):
        assert not diagnose([good, np.stack([good, bad], axis=2)], 0, 1).converged
