"""Serial correlation in a regression's errors, and the bias that it gives Newey and West's variance."""

import numpy as np

from bayesie.effect.arrays import Floats, Ints
from bayesie.regression.least_squares import Fit


def autocorrelation(fit: Fit, t: Ints) -> float:
    """The AR(1) coefficient by restricted maximum likelihood, which allows for the regressors."""
    order = np.argsort(t)
    design = np.column_stack(
        [np.eye(len(fit.totals))[fit.strata] * np.sqrt(fit.weights)[:, None], fit.basis, fit.residuals]
    )[order]
    candidates = np.linspace(-0.8, 0.98, 90)
    scores = []
    for rho in candidates:
        carry = np.append(0, rho ** np.diff(t[order]))[:, None]
        whitened = (design - carry * np.roll(design, 1, axis=0)) / np.sqrt(1 - carry**2)
        diagonal = np.log(np.abs(np.diag(np.linalg.qr(whitened, mode="r"))) + 1e-300)
        scores.append(-np.log(1 - carry**2).sum() / 2 - diagonal[:-1].sum() - fit.df * diagonal[-1])
    return float(candidates[np.argmax(scores)])


def newey_west_correction(fit: Fit, a: Floats, kernel: Floats, noise: Floats) -> tuple[float, float]:
    """True variance over the Newey-West estimate's mean, and its degrees of freedom, as Bell and McCaffrey do."""
    seasons = np.eye(len(fit.totals))[fit.strata] * np.sqrt(fit.weights / fit.totals[fit.strata])[:, None]
    q = np.column_stack([seasons, fit.basis])
    left = noise - q @ (q.T @ noise)
    product = (a[:, None] * kernel * a) @ (left - (left @ q) @ q.T)
    mean = float(np.trace(product))
    return float(a @ noise @ a) / mean, max(mean**2 / float((product * product.T).sum()), 1.0)
