"""Several benefits as one sum of money, and how much a trial of them all would teach about it."""

import math
from collections.abc import Callable, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from bayesie.decision.benefits import Gain
from bayesie.decision.joint import DRAWS, correlated_shares, joint_draws, shared_correlation
from bayesie.decision.rates import Rates
from bayesie.designs.shared.combination import error_correlation
from bayesie.effect.arrays import Floats
from bayesie.effect.evidence import Evidence
from bayesie.effect.limits import share
from bayesie.effect.units import Outcome
from bayesie.inference.exact import Density
from bayesie.inference.posterior import Draws, Posterior

PLANNING_CORRELATION = 0.5


class Measured(NamedTuple):
    """An effect that a trial estimates. `one_person` is its standard error times the root of the trial's size."""

    outcome: Outcome
    belief: Density | Draws
    one_person: float
    rates: Rates | None = None

    def spread(self, effects: Floats, size: float = math.inf) -> Floats:
        """The factor by which each effect would change the standard error."""
        return self.rates.spread(effects, size) if self.rates else np.ones_like(effects, dtype=float)

    @property
    def expected_spread(self) -> float:
        if self.rates is None:
            return 1.0
        effects, masses = self.belief.nodes([])
        return math.sqrt(masses @ self.spread(effects) ** 2)

    def se(self, size: float) -> float:
        return self.one_person / math.sqrt(size)


def trial_variance(evidence: Evidence) -> float:
    """The part of the estimate's variance that comes from the trial, and not from a second sample."""
    other = sum(float(part.values @ part.values) for part in evidence.influence if part.source != "data")
    return evidence.as_t.scale**2 - other


def total_benefit(
    measured: Sequence[Measured],
    posteriors: Sequence[Posterior],
    gains: Sequence[Gain],
    values: Sequence[float],
    correlation: float | None,
    belief_correlation: float,
    seed: int,
) -> tuple[Draws, Callable[[float], float]]:
    """Beliefs about one participant's benefit, and the standard error that a trial of each size is worth.

    With V the benefit's variance, c its covariance with what the trial measures, T the covariance of that, and E
    that of the trial's errors, the trial explains q = c'(T + E)⁻¹c of V. One estimate of the sum would do as well
    if its variance were V²/q − V. This is exact for normal beliefs. `posteriors` is empty before the first trial.
    As in `decide`, an outcome with no value plays no part.
    """
    measured = list(compress(measured, values))
    posteriors = list(compress(posteriors, values))
    gains = list(compress(gains, values))
    values = list(filter(None, values))
    rng = np.random.default_rng([seed, 2])
    shared = PLANNING_CORRELATION if correlation is None else share("correlation", correlation)
    matrix = shared_correlation(shared, [gain.sign for gain in gains])
    linked = shared_correlation(belief_correlation, [gain.sign for gain in gains])
    if posteriors:
        matrix = error_correlation([item.evidence for item in posteriors]) if correlation is None else matrix
        effects = joint_draws(posteriors, seed, matrix, linked).T
        seen = np.array([_measurable(item.evidence, row, rng) for item, row in zip(posteriors, effects, strict=True)])
    else:
        shares = correlated_shares(linked, DRAWS, seed)
        seen = effects = np.array([item.belief.quantile(row) for item, row in zip(measured, shares, strict=True)])
    benefits = np.sum([value * gain(row) for value, gain, row in zip(values, gains, effects, strict=True)], axis=0)
    one_person = np.array([item.one_person * item.expected_spread for item in measured])
    moments = np.cov(benefits, seen / one_person[:, None])
    total = moments[0, 0]
    with_seen = moments[0, 1:]
    among_seen = moments[1:, 1:]

    def se(size: float) -> float:
        explained = with_seen @ np.linalg.pinv(among_seen + matrix / size, hermitian=True) @ with_seen
        return math.sqrt(total * max(total / explained - 1, 1e-12))

    return Draws(np.sort(benefits).reshape(-1, 16).mean(axis=1)), se  # in groups, which is quicker to sum over


def _measurable(evidence: Evidence, effects: Floats, rng: np.random.Generator) -> Floats:
    """What a new trial would estimate, given each draw of the effect.

    That is the effect itself, unless it is predicted from surrogates: then a new trial corrects neither the direct
    effect nor the observational sample's error.
    """
    mean, sd = evidence.likelihood.unseen
    fresh = trial_variance(evidence)
    kept = 1 - fresh / (evidence.se**2 + sd**2)
    noise = rng.normal(size=len(effects)) * math.sqrt(max(fresh * kept, 0))
    return np.asarray(evidence.estimate + (1 - kept) * (effects - mean - evidence.estimate) + noise)
