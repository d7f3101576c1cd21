"""Several effects at once, with the correlation that shared rows or clusters give their errors."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from bayesie.designs.shared.combination import error_correlation
from bayesie.effect.arrays import Floats
from bayesie.effect.evidence import Evidence
from bayesie.effect.likelihood import Student, critical
from bayesie.effect.priors import Flat, Normal
from bayesie.effect.units import sign_of
from bayesie.errors import InputError
from bayesie.inference.exact import multiply
from bayesie.inference.posterior import Posterior
from bayesie.inference.update import update

DRAWS = 40_000
NORMAL_DF = 1e6


def shared_correlation(correlation: float, signs: Sequence[int]) -> Floats:
    """The matrix in which any two outcomes, each taken in its good direction, have this correlation."""
    return np.where(np.eye(len(signs)), 1, correlation * np.outer(signs, signs))


def joint_draws(posteriors: Sequence[Posterior], seed: int, correlation: ArrayLike | None = None) -> Floats:
    """Draws of all the effects, one column each, from their priors and their joint likelihood.

    The likelihood is a t with the fewest degrees of freedom among them, and each effect's own 95% interval. Priors are
    independent. Given the t's scale, and each prior's component and half-normal part, all is normal; so those are
    drawn and weighted, and the rest is exact.
    An effect from any other model is then moved to the same quantile of its own posterior. That keeps its shape,
    and also what the other effects' priors say about it.
    """
    evidences = [posterior.evidence for posterior in posteriors]
    size = len(posteriors)
    matrix = error_correlation(evidences) if correlation is None else np.asarray(correlation, dtype=float)
    valid = matrix.shape == (size, size) and np.allclose(matrix, matrix.T) and np.allclose(np.diag(matrix), 1)
    if not valid or np.linalg.eigvalsh(matrix).min() < -1e-8:
        raise InputError(f"correlation must be a valid {size} by {size} correlation matrix.")
    unseen = np.array([evidence.likelihood.unseen for evidence in evidences]).T  # independent of sampling error
    estimates = np.array([evidence.estimate for evidence in evidences]) + unseen[0]
    df = min(evidence.as_t.df for evidence in evidences)
    errors = np.array([evidence.as_t.scale * critical(evidence.as_t.df) / critical(df) for evidence in evidences])
    scales = np.hypot(errors, unseen[1])
    rng = np.random.default_rng(seed)
    widths = np.sqrt(df / rng.chisquare(df, DRAWS)) if df < NORMAL_DF else np.ones(DRAWS)  # a t is a scaled normal
    sampling = matrix * np.outer(errors / scales, errors / scales)
    centres, spreads = np.empty((2, DRAWS, size))
    for j, posterior in enumerate(posteriors):
        flat = isinstance(posterior.prior, Flat)
        weight, loc, scale, shape = (Normal(estimates[j], 1e4 * scales[j]) if flat else posterior.prior).parts
        k = rng.choice(len(weight), DRAWS, p=weight)
        spreads[:, j] = (scale / np.hypot(1, shape))[k] / scales[j]
        centres[:, j] = (loc[k] - estimates[j]) / scales[j] + spreads[:, j] * shape[k] * np.abs(rng.normal(size=DRAWS))
    unmeasured = unseen[1] / scales
    total = widths[:, None, None] ** 2 * sampling + (spreads**2 + unmeasured**2)[..., None] * np.eye(size)
    distance = (centres * np.linalg.solve(total, centres[..., None])[..., 0]).sum(axis=1)
    logs = -(distance + np.linalg.slogdet(total)[1]) / 2
    weights = np.exp(logs - logs.max())
    if weights.sum() ** 2 / (weights @ weights) < 200:
        raise InputError("The priors conflict too sharply with the data for a joint result. Use robust or flat priors.")
    chosen = np.searchsorted(np.cumsum(weights) / weights.sum(), (np.arange(DRAWS) + 0.5) / DRAWS)
    before = centres[chosen] + spreads[chosen] * rng.normal(size=(DRAWS, size))
    noise = widths[chosen, None] * rng.multivariate_normal(np.zeros(size), sampling, DRAWS, method="eigh")
    noise += unmeasured * rng.normal(size=(DRAWS, size))
    after = before - spreads[chosen] ** 2 * np.linalg.solve(total[chosen], (before + noise)[..., None])[..., 0]
    draws = np.asarray(estimates + scales * after)
    for j, posterior in enumerate(posteriors):
        if posterior.model != "gaussian" or not posterior.evidence.likelihood.regular:
            alone = multiply(Student(estimates[j], scales[j], np.inf if unseen[1, j] else df), posterior.prior)
            draws[:, j] = posterior.quantile(np.clip(alone.cdf(draws[:, j]), 0.5 / DRAWS, 1 - 0.5 / DRAWS))
    return draws


def rank_arms(
    arms: Mapping[str, Evidence | Posterior],
    *,
    better: str | None = None,
    correlation: ArrayLike | None = None,
    seed: int = 1,
) -> pd.DataFrame:
    """Each arm's chance of being the best of `arms`, and of beating their shared control group.

    Give each arm's effect against the control: a posterior, or evidence for a flat prior.

    Parameters:
        arms: Each arm's evidence or posterior, by its name.
        correlation: The matrix of their errors' correlations, where it cannot be estimated.
    """
    posteriors = [update(arm, Flat()) if isinstance(arm, Evidence) else arm for arm in arms.values()]
    if len(posteriors) < 2 or len({(p.evidence.outcome.name, p.evidence.units) for p in posteriors}) > 1:
        raise InputError("Ranking needs two or more arms, with effects on one outcome in the same units.")
    draws = joint_draws(posteriors, seed, correlation)
    gains = sign_of(better or posteriors[0].evidence.outcome.better) * draws
    table = {
        "effect": draws.mean(axis=0),
        "prob_best": np.bincount(gains.argmax(axis=1), minlength=len(arms)) / len(draws),
        "prob_beats_control": (gains > 0).mean(axis=0),
    }
    return pd.DataFrame(table, index=pd.Index(arms, name="arm")).sort_values("prob_best", ascending=False)
