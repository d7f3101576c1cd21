"""How far off a prediction may be, judged by how far off the same surrogates were before."""

from collections.abc import Sequence

import numpy as np

from bayesie.designs.surrogate.verdict import Gap
from bayesie.effect.evidence import Evidence
from bayesie.effect.units import Outcome


def bias_sd(prediction: Evidence, trials: Sequence[Sequence[Gap]]) -> float:
    """The SD of this prediction's bias, from each trial's gaps. Outcomes are compared in their own SDs.

    Biases are normal around zero with an unknown SD, and each gap is a bias plus its sampling error. A trial's waves
    share their rows, so together they count as one. The prior on the SD is Jeffreys's for a gap's whole spread, times a
    half-normal as wide as the largest effect in sight, without which one backtest would rule out nothing.
    """
    gaps = [gap for trial in trials for gap in trial]
    weights = np.array([1 / len(trial) for trial in trials for _ in trial])
    spreads = np.array([_spread(gap.outcome) for gap in gaps])
    sizes = np.array([gap.size.estimate for gap in gaps]) / spreads
    errors = np.array([gap.size.sd for gap in gaps]) / spreads
    effects = np.array([gap.experimental.estimate for gap in gaps]) / spreads
    unit = _spread(prediction.outcome)
    largest = np.abs([prediction.estimate / unit, *effects, *sizes, *errors]).max()
    candidates = np.geomspace(errors.min() / 100, 6 * largest, 400)
    variances = candidates[:, None] ** 2 + errors**2
    log_likelihood = -(np.log(variances) + sizes**2 / variances) @ weights / 2
    log_prior = -np.log(variances) @ weights / weights.sum() / 2 - (candidates / largest) ** 2 / 2
    logs = log_likelihood + log_prior + np.log(candidates)  # the last is for the uneven steps
    return unit * float(np.sqrt(np.average(candidates**2, weights=np.exp(logs - logs.max()))))


def _spread(outcome: Outcome) -> float:
    """A 0/1 outcome that no control has is given the most that it could have."""
    return outcome.control_sd or 0.5
