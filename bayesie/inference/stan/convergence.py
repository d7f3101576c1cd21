"""Rank-normalised split R-hat and effective sample sizes (Vehtari, Gelman, Simpson, Carpenter and Bürkner 2021).

ArviZ gives the same numbers, and tests hold these to it, but it takes longer to load than most fits take to run.
Draws are indexed by chain, then draw.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from bayesie.effect.arrays import Floats
from bayesie.inference.posterior import Diagnostics

TAILS = (0.05, 0.95)


def diagnose(watched: Sequence[Floats], divergences: int, attempt: int) -> Diagnostics:
    """The worst over all that varies among the watched quantities, of which the effect is the first."""
    columns = np.concatenate([draws.reshape(*draws.shape[:2], -1) for draws in watched if draws.size], axis=2)
    quantities = [draws for draws in np.moveaxis(columns, 2, 0) if np.ptp(draws) != 0]
    effect = columns[..., 0]
    rhats, bulks, tails = np.array([_of_quantity(draws) for draws in quantities]).T
    return Diagnostics(
        rhat=rhats.max(),
        ess_bulk=bulks.min(),
        ess_tail=tails.min(),
        divergences=divergences,
        mcse=effect.std(ddof=1) / math.sqrt(_effective_size(_halves(effect))),
        attempts=attempt,
    )


def _of_quantity(draws: Floats) -> tuple[float, float, float]:
    """R-hat, and the effective size of the bulk and of the worse tail."""
    if not np.isfinite(draws).all():
        return math.inf, 0, 0
    halves = _halves(draws)
    scores = _normal_scores(halves)
    folded = _normal_scores(np.abs(halves - np.median(halves)))
    tails = [_effective_size((halves <= edge) * 1.0) for edge in np.quantile(draws, TAILS)]
    return max(_rhat(scores), _rhat(folded)), _effective_size(scores), min(tails)


def _halves(draws: Floats) -> Floats:
    half = draws.shape[1] // 2
    return np.concatenate([draws[:, :half], draws[:, -half:]])


def _normal_scores(draws: Floats) -> Floats:
    """Of the ranks, of which ties share the mean."""
    _, places, counts = np.unique(draws.ravel(), return_inverse=True, return_counts=True)
    ranks = np.cumsum(counts) - (counts - 1) / 2
    return np.asarray(special.ndtri((ranks - 3 / 8) / (draws.size + 1 / 4))[places].reshape(draws.shape))


def _variances(chains: Floats) -> tuple[float, float]:
    """Within chains, and overall."""
    within = chains.var(axis=1, ddof=1).mean()
    return within, chains.var(axis=1).mean() + chains.mean(axis=1).var(ddof=1)


def _rhat(chains: Floats) -> float:
    within, overall = _variances(chains)
    return math.sqrt(overall / within) if within > 0 else math.inf


def _effective_size(chains: Floats) -> float:
    """Autocorrelations are summed in pairs, while those are positive, and made to fall (Geyer 1992)."""
    within, overall = _variances(chains)
    if overall == 0:
        return chains.size
    length = chains.shape[1]
    spectrum = np.abs(np.fft.rfft(chains - chains.mean(axis=1, keepdims=True), 2 * length)) ** 2
    covariances = np.fft.irfft(spectrum.mean(axis=0))[:length] / length
    correlations = np.r_[1, 1 - (within - covariances[1:]) / overall]
    pairs = correlations[: (length - 1) // 2 * 2].reshape(-1, 2).sum(axis=1)
    count = np.argmax(np.r_[pairs[:-1] <= 0, True])
    draws_for_one = 2 * np.minimum.accumulate(pairs[:count]).sum() - 1 + max(correlations[2 * count], 0)
    return float(chains.size / max(draws_for_one, 1 / math.log10(chains.size)))
