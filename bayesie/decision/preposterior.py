"""What a trial with a given standard error would show, averaged over today's beliefs.

Beliefs are `effects`, in rising order, with their `masses`.
"""

import numpy as np
from scipy import optimize, special

from bayesie.effect.arrays import Floats
from bayesie.effect.likelihood import critical

ESTIMATES = 40
NEARBY = np.linspace(-5, 5, 121)  # standard errors
NOISE = special.ndtri((0.5 + np.arange(4096) * (np.sqrt(5) - 1) / 2) % 1)  # normal, and evenly spread along any stretch


def _updated(effects: Floats, masses: Floats, estimate: float | Floats, se: float) -> Floats:
    """The masses after an estimate, or a row of them for each in a column of estimates."""
    logs = np.log(np.maximum(masses, 1e-300)) - ((effects - estimate) / se) ** 2 / 2
    shares = np.exp(logs - logs.max(axis=-1, keepdims=True))
    return np.asarray(shares / shares.sum(axis=-1, keepdims=True))


def power(effect: float, se: float, reported_se: float, df: float) -> float:
    """Of a two-sided test at 5%, where the estimate varies by `se` and is judged against `reported_se`."""
    significant = critical(df) * reported_se / se
    rejects = [1 - special.nctdtr(df, np.clip(side * effect / se, -5, 30), significant) for side in (1, -1)]
    return min(float(np.nansum(rejects)), 1.0)


def assurance(gains: Floats, masses: Floats, ses: Floats, reported_ses: Floats, df: float) -> float:
    """The chance of a significant benefit. Each gain has its own standard errors."""
    significant = critical(df) * reported_ses / ses
    return float(masses @ special.ndtr((gains / ses - significant) / np.sqrt(1 + significant**2 / (2 * df))))


def decision_after(
    effects: Floats, masses: Floats, nets: Floats, pays: Floats, sign: int, se: float
) -> dict[str, float]:
    """A better estimate never lowers the expected net benefit, so the decision turns at one estimate.

    At each effect, `nets` is the expected net benefit, and `pays` the chance that it is above zero.
    """

    def expected(estimate: float) -> float:
        return float(_updated(effects, masses, estimate, se) @ nets)

    low = effects[0] - 8 * se
    high = effects[-1] + 8 * se
    if expected(low) * expected(high) < 0:
        adopts = special.ndtr(sign * (effects - optimize.brentq(expected, low, high, xtol=1e-9 * se)) / se)
    else:
        adopts = np.full(len(effects), float(expected(low) > 0))
    return {
        "prob_wrong_decision": float(masses @ (pays * (1 - adopts) + (1 - pays) * adopts)),
        "evsi": float(masses @ (nets * adopts)),
    }


def expected_width(effects: Floats, masses: Floats, se: float) -> float:
    """The 95% interval's width, averaged over evenly spaced quantiles of the estimate to come.

    A large trial is finer than the beliefs' own points, so further ones are put around each estimate.
    """
    cdf = np.cumsum(masses) - masses / 2
    truths = np.interp(_evenly(len(NOISE)), cdf, effects)
    estimates = np.quantile(truths + se * NOISE, _evenly(ESTIMATES))[:, None]
    edges = np.sort(np.hstack([np.tile(effects[::2], (ESTIMATES, 1)), estimates + se * NEARBY]), kind="stable")
    middles = (edges[:, 1:] + edges[:, :-1]) / 2
    shares = _updated(middles, np.diff(np.interp(edges, effects, cdf)), estimates, se)
    widths = [np.ptp(np.interp([0.025, 0.975], *row)) for row in zip(shares.cumsum(axis=1), edges[:, 1:], strict=True)]
    return float(np.mean(widths))


def _evenly(count: int) -> Floats:
    return (np.arange(count) + 0.5) / count
