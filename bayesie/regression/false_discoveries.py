"""Sharpened q-values."""

import numpy as np

from bayesie.effect.arrays import Floats, Ints

LEVELS = np.arange(1, 1001) / 1000


def sharpened_q(p_values: Floats) -> Floats:
    """For each test, the smallest false discovery rate, in steps of 0.001, at which it is rejected; or else 1.

    The procedure has two stages (Benjamini, Krieger and Yekutieli 2006; Anderson 2008). Benjamini and Hochberg's at
    q / (1 + q) rejects r of m tests, and is then run again at m / (m − r) times that level.
    """
    tests = len(p_values)
    order = np.argsort(p_values)
    ranks = np.arange(1, tests + 1)

    def rejected(levels: Floats) -> Ints:
        passing = p_values[order] <= levels[:, None] * ranks / tests
        return np.asarray((passing * ranks).max(axis=1))

    first_levels = LEVELS / (1 + LEVELS)
    left = np.maximum(tests - rejected(first_levels), 1)
    second_stage = rejected(first_levels * tests / left)
    q_values = np.empty(tests)
    q_values[order] = np.where(second_stage[:, None] >= ranks, LEVELS[:, None], 1.0).min(axis=0)
    return q_values
