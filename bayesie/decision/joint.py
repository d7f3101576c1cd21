"""Several effects at once, with the correlation that shared rows or clusters give their errors."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from bayesie.decision.amounts import even_shares
from bayesie.designs.shared.combination import error_correlation
from bayesie.effect.arrays import Floats
from bayesie.effect.evidence import Evidence
from bayesie.effect.likelihood import Student, critical
from bayesie.effect.priors import Flat, Normal, Prior
from bayesie.effect.units import sign_of
from bayesie.errors import InputError
from bayesie.inference.exact import multiply
from bayesie.inference.posterior import Posterior
from bayesie.inference.update import update

DRAWS = 2**16
PAIRS = DRAWS // 2
NORMAL_DF = 1e6


def shared_correlation(correlation: float, signs: Sequence[int]) -> Floats:
    """The matrix in which any two outcomes, each taken in its good direction, have this correlation."""
    return np.where(np.eye(len(signs)), 1, correlation * np.outer(signs, signs))


def joint_draws(
    posteriors: Sequence[Posterior], seed: int, correlation: ArrayLike | None = None, beliefs: Floats | None = None
) -> Floats:
    """Draws of all the effects, one column each, from their priors and their joint likelihood.

    The likelihood is a t with the fewest degrees of freedom among them, and each effect's own 95% interval. Priors are
    independent, or else have the correlations `beliefs` in each thing that is drawn from them, which is exact for
    normal ones. A flat prior is always independent. Given the t's scale, and each prior's component and half-normal
    part, all is normal; so those are drawn and weighted, and the rest is exact, in mirrored pairs.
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
    is_proper = np.array([not isinstance(posterior.prior, Flat) for posterior in posteriors])
    linked = np.eye(size) if beliefs is None else np.where(np.outer(is_proper, is_proper), beliefs, np.eye(size))
    root = matrix_root(linked)
    first, *shares = even_shares(1 + 2 * size, PAIRS, seed)
    widths = np.sqrt(df / special.chdtri(df, first)) if df < NORMAL_DF else np.ones(PAIRS)  # a t is a scaled normal
    which, how_far = special.ndtr(root @ special.ndtri(shares).reshape(2, size, PAIRS))
    sampling = matrix * np.outer(errors / scales, errors / scales)
    centres, spreads = np.empty((2, PAIRS, size))
    for j, posterior in enumerate(posteriors):
        prior = posterior.prior if is_proper[j] else Normal(estimates[j], 1e4 * scales[j])
        centres[:, j], spreads[:, j] = _normal_parts(prior, which[j], how_far[j])
    centres = (centres - estimates) / scales
    spreads /= scales
    unmeasured = unseen[1] / scales
    of_prior = spreads[:, :, None] * linked * spreads[:, None, :]
    total = widths[:, None, None] ** 2 * sampling + of_prior + np.diag(unmeasured**2)
    distance = (centres * np.linalg.solve(total, centres[..., None])[..., 0]).sum(axis=1)
    logs = -(distance + np.linalg.slogdet(total)[1]) / 2
    weights = np.exp(logs - logs.max())
    if weights.sum() ** 2 / (weights @ weights) < 200:
        raise InputError(
            "The priors conflict too sharply with the data for a joint result. Use robust or flat priors, or a lower "
            "`belief_correlation`."
        )
    order = np.argsort(
        weights, kind="stable"
    )  # in the sequence's own order, even steps would keep hitting the same kind
    chosen = order[np.searchsorted(np.cumsum(weights[order]) / weights.sum(), (np.arange(PAIRS) + 0.5) / PAIRS)]
    chosen = np.random.default_rng([seed, 1]).permutation(chosen)
    normals = np.random.default_rng(seed).normal(size=(3, PAIRS, size))
    deviations = spreads[chosen] * (normals[0] @ root.T)
    noise = widths[chosen, None] * (normals[1] @ matrix_root(sampling).T) + unmeasured * normals[2]
    pulls = of_prior[chosen] @ np.linalg.solve(total[chosen], np.stack([centres[chosen], deviations + noise], axis=2))
    means = centres[chosen] - pulls[..., 0]
    after = np.vstack([means + deviations - pulls[..., 1], means - deviations + pulls[..., 1]])
    draws = np.asarray(estimates + scales * after)
    for j, posterior in enumerate(posteriors):
        if posterior.model != "gaussian" or not posterior.evidence.likelihood.regular:
            alone = multiply(Student(estimates[j], scales[j], np.inf if unseen[1, j] else df), posterior.prior)
            draws[:, j] = posterior.quantile(np.clip(alone.cdf(draws[:, j]), 0.5 / DRAWS, 1 - 0.5 / DRAWS))
    return draws


def matrix_root(covariance: Floats) -> Floats:
    """The symmetric one, which exists even where two things are perfectly correlated."""
    variances, directions = np.linalg.eigh(covariance)
    return np.asarray(directions * np.sqrt(np.maximum(variances, 0)) @ directions.T)


def correlated_shares(correlation: Floats, draws: int, seed: int) -> Floats:
    """Quantiles from a Gaussian copula, with a row for each thing."""
    scores = matrix_root(correlation) @ special.ndtri(even_shares(len(correlation), draws, seed))
    return np.asarray(special.ndtr(scores).clip(1e-9, 1 - 1e-9))


def _normal_parts(prior: Prior, which: Floats, how_far: Floats) -> tuple[Floats, Floats]:
    """The mean and SD that are left at these quantiles of its components, from low to high, and of their skew."""
    weight, loc, scale, shape = prior.parts
    order = np.argsort(prior.part_moments()[0], kind="stable")
    k = order[np.minimum(np.searchsorted(np.cumsum(weight[order]), which), len(order) - 1)]
    spread = (scale / np.hypot(1, shape))[k]
    half_normal = special.ndtri((1 + np.where(shape[k] < 0, 1 - how_far, how_far).clip(0, 1 - 1e-12)) / 2)
    return loc[k] + spread * shape[k] * half_normal, spread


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
