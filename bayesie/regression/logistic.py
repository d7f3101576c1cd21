"""Unpenalised logistic regression, by Newton's method, with the influence of each row on its coefficients."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from bayesie.effect.arrays import Floats
from bayesie.errors import InputError
from bayesie.regression.least_squares import Fit, least_squares

MAX_STEPS = 200


@dataclass(frozen=True)
class Logit:
    """Coefficients are for `design(x)`: an intercept and uncorrelated combinations of the columns of x."""

    linear: Fit
    coefficients: Floats
    information: Floats
    rows: Floats
    fitted: Floats
    residuals: Floats  # times the weights

    def design(self, x: Floats) -> Floats:
        return _design(self.linear, x)

    def predict(self, x: Floats) -> Floats:
        return np.asarray(expit(self.design(x) @ self.coefficients))

    def errors(self, gradient: Floats) -> Floats:
        """Each row's share of the error in a quantity with this gradient in the coefficients."""
        return np.asarray(self.residuals * (self.rows @ np.linalg.solve(self.information, gradient)))


def _design(linear: Fit, x: Floats) -> Floats:
    rows = np.ones((len(x), len(linear.kept) + 1), order="F")
    rows[:, 1:] = (x - linear.x_means[0])[:, linear.kept] @ (linear.inverse * np.sqrt(linear.totals[0]))
    return rows


def logit(y: Floats, x: Floats, weights: Floats | None = None) -> Logit:
    """Under separation the fitted chances run to 0 and 1, which is for the caller to judge.

    A step is halved until it improves the fit: where events are rare, a full one overshoots.
    """
    linear = least_squares(y, x, None, weights)
    rows = _design(linear, x)
    w = linear.weights
    share = float(np.clip(linear.y_means[0], 1e-9, 1 - 1e-9))
    coefficients = np.zeros(rows.shape[1])
    coefficients[0] = np.log(share / (1 - share))
    ridge = 1e-10 * np.eye(len(coefficients))  # keeps the step defined under separation

    def fit_of(trial: Floats) -> float:
        eta = rows @ trial
        return float(w @ (y * eta - np.logaddexp(0, eta)) - trial @ ridge @ trial / 2)

    best = fit_of(coefficients)
    for _ in range(MAX_STEPS):
        p = expit(rows @ coefficients)
        information = rows.T @ (rows * (w * p * (1 - p))[:, None]) + ridge
        step = np.linalg.solve(information, rows.T @ (w * (y - p)) - ridge @ coefficients)
        if step @ information @ step < 1e-14:
            break
        while (reached := fit_of(coefficients + step)) < best - 1e-12 * (1 + abs(best)):
            step /= 2
        coefficients = coefficients + step
        best = reached
    else:
        raise InputError("A logistic model did not converge. Use fewer covariates, or group their rare categories.")
    return Logit(linear, coefficients, information, rows, p, w * (y - p))
