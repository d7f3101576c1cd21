"""The default model of an outcome or a propensity: straight lines, and whatever bends the data support.

Each block of `basis` has a ridge penalty, chosen by marginal likelihood with the Fellner-Schall update (Wood and
Fasiolo 2017). Predictions without a row or cluster come from one Newton step, which for least squares is exact. So
cross-fitting needs no random split, and depends on neither a seed nor the order of the rows.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg
from scipy.special import expit

from bayesie.effect.arrays import Bools, Floats, Ints
from bayesie.regression.basis import Block, bends, straight_lines
from bayesie.regression.least_squares import group_sums
from bayesie.regression.resampling import content_order

LINE_PENALTY = {False: 1e-6, True: 0.04}  # in a logit, a prior SD of 5 keeps a category with one arm finite
NEGLIGIBLE = 0.3  # effective coefficients, below which a block is left out
TUNING_CELLS = 20_000_000
MAX_CELLS = 100_000_000
MAX_WIDTH = 1200
CHUNK = 20_000  # rows at a time, to spare memory


@dataclass(frozen=True)
class Flexible:
    """A fit, for all the rows given: those outside `train` have no weight."""

    binary: bool
    whitened: Floats  # the columns, times the inverse root of the penalised information
    index: Floats  # predictions, as log odds if binary
    curvature: Floats
    residuals: Floats  # times the weights

    @property
    def fitted(self) -> Floats:
        return _mean(self.index, self.binary)

    @property
    def leverage(self) -> Floats:
        return np.asarray(self.curvature * np.einsum("ij,ij->i", self.whitened, self.whitened))

    def held_out(self, groups: Ints | None = None) -> Floats:
        """Each row's prediction from the fit without it, or without its whole group."""
        if groups is None or groups.max() + 1 == len(groups):
            reach = np.einsum("ij,ij->i", self.whitened, self.whitened)
            shift = reach * self.residuals / np.maximum(1 - self.curvature * reach, 1e-12)
            return _mean(self.index - shift, self.binary)
        index = self.index.copy()
        for rows in np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups))[:-1]):
            index[rows] -= self._pull_of(rows)
        return _mean(index, self.binary)

    def _pull_of(self, rows: Ints) -> Floats:
        """How far a group moves its own predictions, by the smaller of two equal forms."""
        z = self.whitened[rows]
        curvature = self.curvature[rows, None]
        residuals = self.residuals[rows]
        if len(rows) < z.shape[1]:
            reach = z @ z.T
            return np.asarray(reach @ np.linalg.solve(np.eye(len(rows)) - curvature * reach, residuals))
        return np.asarray(z @ np.linalg.solve(np.eye(z.shape[1]) - z.T @ (curvature * z), z.T @ residuals))

    def errors(self, target: Floats) -> Floats:
        """Each row's share of the error in the mean of `target` times the predictions."""
        slope = self.fitted * (1 - self.fitted) if self.binary else 1.0
        return np.asarray(self.residuals * (self.whitened @ ((target * slope) @ self.whitened)) / len(target))


def fit_flexible(
    x: Floats,
    y: Floats,
    weights: Floats,
    *,
    binary: bool = False,
    train: Bools | None = None,
    clusters: Ints | None = None,
    smoothing: float = 1.0,
) -> Flexible:
    """`smoothing` multiplies the chosen penalties. Below 1 it trades noise for less bias."""
    rows = np.arange(len(y)) if train is None else np.flatnonzero(train)
    w = np.zeros(len(y))
    w[rows] = weights[rows] / weights[rows].mean()
    level = 0.0 if binary else float(np.average(y, weights=w))
    lines = straight_lines(x, capped=binary)
    candidates = _within(bends(x), MAX_WIDTH)
    most = TUNING_CELLS // sum(block.width for block in (lines, *candidates))
    if len(rows) > most:
        rows = rows[content_order(x[rows], y[rows])][np.random.default_rng(0).permutation(len(rows))[:most]]
    penalties = _tune(
        lines, candidates, x[rows], y[rows] - level, w[rows], binary, None if clusters is None else clusters[rows]
    )
    chosen = _within(list(penalties), MAX_CELLS // len(y))
    design = _design([lines, *chosen], x)
    diagonal = _diagonal(lines, {block: smoothing * penalties[block] for block in chosen}, binary)
    index = level + design @ _solve(design, y - level, w, diagonal, binary)
    curvature, residuals = _working(index, y, w, binary)
    root = np.linalg.cholesky(_gram(design, curvature) + np.diag(diagonal))
    whitened = linalg.solve_triangular(root, design.T, lower=True, overwrite_b=True, check_finite=False).T
    return Flexible(binary, whitened, index, curvature, residuals)


def _within(blocks: list[Block], width: int) -> list[Block]:
    """As many of the first blocks as fit."""
    return [block for block, used in zip(blocks, np.cumsum([b.width for b in blocks]), strict=True) if used <= width]


def _mean(index: Floats, binary: bool) -> Floats:
    return np.asarray(expit(index)) if binary else index


def _design(blocks: list[Block], x: Floats) -> Floats:
    design = np.empty((len(x), sum(block.width for block in blocks)))
    for start in range(0, len(x), CHUNK):
        design[start : start + CHUNK] = np.hstack([block.columns(x[start : start + CHUNK]) for block in blocks])
    return design


def _diagonal(lines: Block, penalties: dict[Block, float], binary: bool) -> Floats:
    of_lines = np.append(1e-6, np.full(lines.width - 1, LINE_PENALTY[binary]))
    return np.concatenate([of_lines, *(np.full(block.width, penalty) for block, penalty in penalties.items())])


def _gram(design: Floats, curvature: Floats) -> Floats:
    gram = np.zeros((design.shape[1], design.shape[1]))
    for start in range(0, len(design), CHUNK):
        rows = start + np.flatnonzero(curvature[start : start + CHUNK])
        scaled = design[rows] * np.sqrt(curvature[rows, None])
        gram += scaled.T @ scaled
    return gram


def _working(index: Floats, y: Floats, w: Floats, binary: bool) -> tuple[Floats, Floats]:
    """Each row's curvature and weighted residual."""
    mean = _mean(index, binary)
    return (w * mean * (1 - mean) if binary else w), w * (y - mean)


def _solve(design: Floats, y: Floats, w: Floats, diagonal: Floats, binary: bool) -> Floats:
    """Penalised least squares, or a penalised logit by Newton's method with halved steps."""
    if not binary:
        return np.asarray(np.linalg.solve(_gram(design, w) + np.diag(diagonal), design.T @ (w * y)))

    def fit_of(trial: Floats) -> float:
        index = design @ trial
        return float(w @ (y * index - np.logaddexp(0, index)) - diagonal @ trial**2 / 2)

    coefficients = np.zeros(design.shape[1])
    for _ in range(100):
        curvature, residuals = _working(design @ coefficients, y, w, binary)
        gradient = design.T @ residuals - diagonal * coefficients
        step = np.linalg.solve(_gram(design, curvature) + np.diag(diagonal), gradient)
        if step @ gradient < 1e-9:
            break
        reached = fit_of(coefficients)
        while fit_of(coefficients + step) < reached - 1e-10 * abs(reached):
            step /= 2
        coefficients += step
    return coefficients


def _tune(
    lines: Block, candidates: list[Block], x: Floats, y: Floats, w: Floats, binary: bool, clusters: Ints | None
) -> dict[Block, float]:
    """The penalty of each block that is worth keeping."""
    columns = {block: block.columns(x) for block in (lines, *candidates)}
    index = columns[lines] @ _solve(columns[lines], y, w, _diagonal(lines, {}, binary), binary)
    curvature, residuals = _working(index, y, w, binary)
    if len(y) < lines.width + 20 or residuals.std() <= 1e-7 * y.std() or not y.std():
        return {}
    repeated = {block: _design_effect(columns[block], columns[lines], residuals, clusters) for block in candidates}
    penalties = {block: 10 * repeated[block] * float(curvature.mean()) for block in candidates}
    for _ in range(3 if binary else 1):  # a logit is tuned as weighted least squares, whose weights then change
        design = np.hstack([columns[block] for block in (lines, *penalties)])
        pull = design.T @ (curvature * index + residuals)
        squares = None if binary else (float(w @ y**2), len(y))
        penalties = _fellner_schall(lines, penalties, repeated, _gram(design, curvature), pull, squares)
        if binary:
            design = np.hstack([columns[block] for block in (lines, *penalties)])
            index = design @ _solve(design, y, w, _diagonal(lines, penalties, binary), binary)
            curvature, residuals = _working(index, y, w, binary)
    return penalties


def _design_effect(columns: Floats, lines: Floats, residuals: Floats, clusters: Ints | None) -> float:
    """How many times over a block's evidence is counted, if rows in a cluster are taken to be independent."""
    if clusters is None:
        return 1.0
    scores = (columns - lines @ np.linalg.lstsq(lines, columns, rcond=None)[0]) * residuals[:, None]
    return max(float((group_sums(scores, clusters) ** 2).sum() / max((scores**2).sum(), 1e-300)), 1.0)


def _fellner_schall(
    lines: Block,
    penalties: dict[Block, float],
    repeated: dict[Block, float],
    gram: Floats,
    pull: Floats,
    squares: tuple[float, int] | None,
) -> dict[Block, float]:
    """Set each penalty to noise × effective coefficients / their sum of squares, until they settle.

    `squares` is the outcome's weighted sum of squares and its number of rows; a logit has none, as its noise is known.
    """
    for step in range(40):
        diagonal = _diagonal(lines, penalties, squares is None)
        inverse = np.linalg.inv(gram + np.diag(diagonal))
        coefficients = inverse @ pull
        used = 1 - diagonal * np.diag(inverse)
        noise = 1.0
        if squares:
            left = squares[0] - coefficients @ pull - diagonal @ coefficients**2
            noise = max(left, 1e-12 * squares[0]) / max(squares[1] - used.sum(), 1)
        kept = list(range(lines.width))
        updated = {}
        start = lines.width
        for block in penalties:
            block_columns = slice(start, start := start + block.width)
            effective = float(used[block_columns].sum())
            size = float(coefficients[block_columns] @ coefficients[block_columns])
            penalty = max(noise * repeated[block] * effective / max(size, 1e-300), 1e-4)
            if size and (effective > NEGLIGIBLE or penalty < penalties[block]):
                kept += range(block_columns.start, block_columns.stop)
                updated[block] = penalty
        settled = step and all(abs(updated.get(block, np.inf) / old - 1) < 0.02 for block, old in penalties.items())
        gram = gram[np.ix_(kept, kept)]
        pull = pull[kept]
        penalties = updated
        if settled or not penalties:
            break
    return penalties
