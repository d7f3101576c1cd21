"""Simulated trials whose surrogates are valid, or biased."""

import numpy as np
from scenarios import SHORT, two_samples

import bayesie as bi

VALID = 0.4  # the effect through the surrogates


def backtest_verdict(seed, n, times_the_truth=1):
    direct = VALID / times_the_truth - VALID
    return bi.surrogate_backtest(*two_samples(np.random.default_rng(seed), n, n, direct), **SHORT).verdict


def covered_after_backtests(seed, backtests, bias_sd, n=1500):
    """Whether the plain and the widened interval cover, and the ratio of their widths. Each trial has its own bias."""
    rng = np.random.default_rng(seed)
    new_bias, *biases = bias_sd * rng.normal(size=backtests + 1)
    trial, other = two_samples(rng, n, n, new_bias)
    earlier = [bi.surrogate_backtest(two_samples(rng, n, 2, bias)[0], other, **SHORT) for bias in biases]
    prediction = bi.surrogate_index(trial.drop(columns="y"), other, **SHORT, backtests=earlier)
    plain = prediction.interval()
    widened = bi.update(prediction, bi.Flat()).interval()
    truth = VALID + new_bias
    return plain[0] < truth < plain[1], widened[0] < truth < widened[1], np.ptp(widened) / np.ptp(plain)
