"""Weighted least squares with absorbed strata. No rows-by-strata matrix is ever formed."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayesie.effect.arrays import Floats, Ints

COLLINEAR = 1e-7  # the share of a column's length that must be its own


def group_sums(values: Floats, groups: Ints, size: int = 0) -> Floats:
    """Sum a vector, or each column of a matrix, within groups."""
    size = size or int(groups.max()) + 1
    if values.ndim == 1:
        return np.bincount(groups, values, size).astype(float, copy=False)
    return np.array([np.bincount(groups, column, size) for column in values.T]).reshape(-1, size).T


def _triangle(matrix: Floats) -> Floats:
    """R of the QR decomposition: from the cross-products, which is far quicker, where that loses no accuracy."""
    gram = matrix.T @ matrix
    lengths = np.sqrt(np.diag(gram))
    if len(gram) and lengths.all() and np.linalg.eigvalsh(gram / np.outer(lengths, lengths))[0] > 1e-4:
        return np.linalg.cholesky(gram).T
    return np.asarray(np.linalg.qr(matrix, mode="r"))


def independent_columns(matrix: Floats, floor: Floats | float = 0.0) -> list[int]:
    """The columns, taken in order, that earlier ones do not explain and that are longer than `floor`."""
    small = _triangle(matrix) if len(matrix) > matrix.shape[1] else matrix
    needed = np.maximum(COLLINEAR * np.linalg.norm(small, axis=0), floor)
    basis = np.empty((len(small), 0))
    kept = []
    for j, column in enumerate(small.T):
        remainder = column - basis @ (basis.T @ column)
        remainder -= basis @ (basis.T @ remainder)  # a second pass removes rounding error
        if (length := np.linalg.norm(remainder)) > needed[j]:
            basis = np.column_stack([basis, remainder / length])
            kept.append(j)
    return kept


@dataclass(frozen=True, kw_only=True)
class Fit:
    """A fitted regression. `basis` and `residuals` are scaled by the root of the weights.

    `coefficients` has one entry for each column given, zero for those dropped as collinear.
    """

    coefficients: Floats
    kept: list[int]
    basis: Floats  # orthonormal columns spanning the regressors, once demeaned
    inverse: Floats  # demeaned regressors @ inverse = basis
    residuals: Floats
    weights: Floats
    weighted: bool
    strata: Ints
    totals: Floats  # of the weights in each stratum
    x_means: Floats  # in each stratum
    y_means: Floats

    @property
    def n(self) -> int:
        return len(self.residuals)

    @property
    def df(self) -> int:
        return self.n - len(self.kept) - len(self.totals)

    @property
    def rss(self) -> float:
        return float(self.residuals @ self.residuals)

    @property
    def raw_residuals(self) -> Floats:
        return self.residuals / np.sqrt(self.weights)

    @cached_property
    def leverage(self) -> Floats:
        return np.asarray(self.weights / self.totals[self.strata] + np.einsum("ij,ij->i", self.basis, self.basis))

    def residual_share(self) -> Floats:
        """Each raw residual's variance if all rows' errors have variance one. Without weights it is 1 − leverage."""
        if not self.weighted:
            return 1 - self.leverage
        squares = self.weights**2
        totals = self.totals[self.strata]
        raw = self.basis / np.sqrt(self.weights)[:, None]
        from_stratum = group_sums(squares, self.strata)[self.strata] / totals**2
        from_slopes = np.einsum("ij,ij->i", raw @ (raw.T @ (squares[:, None] * raw)), raw)
        from_both = np.einsum("ij,ij->i", raw, group_sums(squares[:, None] * raw, self.strata)[self.strata]) / totals
        return np.asarray(1 - 2 * self.leverage + from_stratum + from_slopes + 2 * from_both)

    def direction(self, contrast: int | Floats) -> Floats:
        """A coefficient, or a linear combination of them, in the coordinates of `basis`."""
        vector = np.eye(len(self.coefficients))[contrast] if isinstance(contrast, int) else contrast
        return np.asarray(vector[self.kept] @ self.inverse)

    def row_weights(self, contrast: int | Floats) -> Floats:
        """The weights that make the estimate a weighted sum of the outcomes."""
        return np.asarray(self.basis @ self.direction(contrast) * np.sqrt(self.weights))

    def predict(self, x: Floats) -> Floats:
        """Predictions for new rows, from a fit without strata."""
        return np.asarray(self.y_means[0] + (x - self.x_means[0]) @ self.coefficients)


def least_squares(y: Floats, x: Floats, strata: Ints | None = None, weights: Floats | None = None) -> Fit:
    """Regress `y` on `x` and an intercept for each stratum, dropping columns that earlier ones explain.

    Strata are absorbed by demeaning (Frisch-Waugh-Lovell), and are numbered from zero without gaps.
    """
    n, p = x.shape
    w = np.ones(n) if weights is None else weights
    demeaned = np.empty((n, p + 1), order="F")
    if strata is None:
        strata = np.zeros(n, dtype=np.intp)
        totals = np.array([w.sum()])
        means = np.append(w @ x, w @ y)[None] / totals
        np.subtract(x, means[0, :p], out=demeaned[:, :p])
        demeaned[:, p] = y - means[0, p]
    else:
        totals = group_sums(w, strata)
        means = np.empty((len(totals), p + 1))
        for j, column in enumerate([*x.T, y]):
            means[:, j] = group_sums(w * column, strata) / totals
            demeaned[:, j] = column - means[strata, j]
    if weights is not None:
        demeaned *= np.sqrt(w)[:, None]
    triangle = _triangle(demeaned)
    rounding = 1e-12 * np.sqrt(totals @ means[:, :p] ** 2)  # all that demeaning leaves of a constant
    kept = independent_columns(triangle[:, :p], rounding)
    rotation, upper = np.linalg.qr(triangle[:, kept])
    inverse = np.linalg.inv(upper)
    coefficients = np.zeros(p)
    to_basis = np.zeros((p, len(kept)))
    coefficients[kept] = inverse @ (rotation.T @ triangle[:, p])
    to_basis[kept] = inverse
    return Fit(
        coefficients=coefficients,
        kept=kept,
        basis=(to_basis.T @ demeaned[:, :p].T).T,
        inverse=inverse,
        residuals=demeaned[:, p] - demeaned[:, :p] @ coefficients,
        weights=w,
        weighted=weights is not None,
        strata=strata,
        totals=totals,
        x_means=means[:, :p],
        y_means=means[:, p],
    )
