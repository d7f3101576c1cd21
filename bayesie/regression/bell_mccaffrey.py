"""CR2 standard errors with Satterthwaite degrees of freedom, in time linear in the rows.

Bell and McCaffrey (2002); Pustejovsky and Tipton (2018), with the identity as working model, which suits
sampling weights. Let F be the whole design, strata included, scaled so that F'WF = I, and O = F'W²F.
Cluster g's residuals are multiplied by the pseudo-inverse root of

    B = I - F F'W - W F F' + F O F'        (rows of g only; I - FF' without weights).

B is the identity plus a matrix of low rank, so only a small matrix is decomposed for each cluster.
"""

import numpy as np
import pandas as pd
from scipy import sparse

from bayesie.effect.arrays import Floats, Ints
from bayesie.errors import InputError
from bayesie.regression.least_squares import Fit, group_sums

BATCH = 2_000_000  # cells decomposed at once
MAX_CELLS = 50_000_000  # of one cluster's rows by the strata that it touches


class _Design:
    """F as its dense columns and its one non-zero strata entry a row, with the three blocks of O."""

    def __init__(self, fit: Fit) -> None:
        self.strata = fit.strata
        self.w = fit.weights
        self.dense = fit.basis / np.sqrt(self.w)[:, None]
        self.entry = 1 / np.sqrt(fit.totals)[fit.strata]
        squared = self.w**2
        self.o_dense = self.dense.T @ (self.dense * squared[:, None])
        self.o_strata = group_sums(squared * self.entry**2, fit.strata)
        self.o_cross = group_sums(self.dense * (squared * self.entry)[:, None], fit.strata)


def bell_mccaffrey(fit: Fit, direction: Floats, clusters: Ints, residuals: Floats) -> tuple[Floats, float]:
    """Each cluster's adjusted share of the error, and the degrees of freedom."""
    design = _Design(fit)
    adjusted = _adjust(design, clusters, design.w * (design.dense @ direction), fit.weighted)
    errors = group_sums(adjusted * residuals / np.sqrt(design.w), clusters)
    return errors, _degrees_of_freedom(design, clusters, adjusted)


def _adjust(design: _Design, clusters: Ints, vector: Floats, weighted: bool) -> Floats:
    """Multiply `vector` by B^(-1/2) within each cluster. Clusters of one shape are done together."""
    n_strata, p = design.o_cross.shape
    pair, pairs = pd.factorize(clusters.astype(np.int64) * n_strata + design.strata, sort=True)
    pair_cluster, pair_stratum = np.divmod(pairs, n_strata)
    # Unweighted, a stratum wholly inside a cluster is orthogonal to `vector` and needs no column.
    needed = (np.bincount(pair_stratum) > 1)[pair_stratum] | weighted
    sizes = np.bincount(clusters)
    touched = np.bincount(pair_cluster[needed], minlength=len(sizes))
    first_pair = np.cumsum(touched) - touched
    first_row = np.cumsum(sizes) - sizes
    column = np.where(needed, np.cumsum(needed) - 1 - first_pair[pair_cluster], -1)[pair]
    needed_strata = pair_stratum[needed]
    order = np.argsort(clusters, kind="stable")
    result = np.empty_like(vector)
    shapes = pd.DataFrame({"size": sizes, "touched": touched}).groupby(["size", "touched"]).indices
    for (size, r), members in shapes.items():
        if r > 1 and size * r > MAX_CELLS:
            raise InputError(
                f"One cluster has {size:,} rows in {r:,} strata, which is too large for CR2. Use se = 'CR1'."
            )
        batches = min(len(members), 1 + len(members) * size * (r + p) // BATCH)
        if not size:
            continue
        for batch in np.array_split(members, batches):
            rows = order[first_row[batch, None] + np.arange(size)]
            indicators = (column[rows][..., None] == np.arange(r)) * design.entry[rows][..., None]
            f = np.concatenate([indicators, design.dense[rows]], axis=2)
            if weighted:
                q, upper = np.linalg.qr(np.concatenate([f, f * design.w[rows][..., None]], axis=2))
                plain = upper[..., : r + p]
                heavy = upper[..., r + p :]
                o = _o_block(design, needed_strata[first_pair[batch, None] + np.arange(r)])
                change = plain @ o @ plain.mT - plain @ heavy.mT - heavy @ plain.mT
            else:
                q, upper = np.linalg.qr(f)
                change = -upper @ upper.mT
            values, vectors = np.linalg.eigh(change)
            roots = np.where(1 + values > 1e-10, 1 + values, np.inf) ** -0.5
            along = vectors.mT @ (q.mT @ vector[rows][..., None])
            result[rows] = vector[rows] + (q @ (vectors @ ((roots - 1)[..., None] * along)))[..., 0]
    return result


def _o_block(design: _Design, strata: Ints) -> Floats:
    """For each cluster, O's rows and columns for its strata and the dense columns."""
    cross = design.o_cross[strata]
    diagonal = design.o_strata[strata][..., None] * np.eye(strata.shape[1])
    dense = np.broadcast_to(design.o_dense, (len(strata), *design.o_dense.shape))
    return np.block([[diagonal, cross], [cross.mT, dense]])


def _degrees_of_freedom(design: _Design, clusters: Ints, a: Floats) -> float:
    """tr(P)² / tr(P²), where P[g, h] = [g = h] a_g'a_g - s_g't_h - t_g's_h + s_g'O s_h.

    Here s_g = F_g'a_g and t_g = F_g'W a_g. P is a diagonal plus left @ right.T, and is never formed.
    """
    shape = (int(clusters.max()) + 1, len(design.o_strata))
    s, t = (sparse.csr_array((values * design.entry, (clusters, design.strata)), shape) for values in (a, a * design.w))
    s_dense, t_dense = (group_sums(design.dense * values[:, None], clusters) for values in (a, a * design.w))
    u = s @ design.o_cross
    left = sparse.hstack([s, t], format="csr")
    right = sparse.hstack([s @ sparse.diags_array(design.o_strata) - t, -s], format="csr")
    left_dense = np.hstack([s_dense, t_dense - u])
    right_dense = np.hstack([s_dense @ design.o_dense + u - t_dense, -s_dense])

    cluster_squares = group_sums(a**2, clusters)
    diagonal = left.multiply(right).sum(axis=1) + (left_dense * right_dense).sum(axis=1)
    # Multiply the sparse factors in whichever order keeps the product small.
    if (np.diff(s.indptr).astype(float) ** 2).sum() < (np.bincount(s.indices).astype(float) ** 2).sum():
        squares = (left.T @ left).multiply(right.T @ right).sum()
    else:
        squares = ((left @ right.T).data ** 2).sum()
    squares += 2 * ((left.T @ left_dense) * (right.T @ right_dense)).sum()
    squares += ((left_dense.T @ left_dense) * (right_dense.T @ right_dense)).sum()
    total = cluster_squares @ cluster_squares + 2 * cluster_squares @ diagonal + squares
    return float((cluster_squares.sum() + diagonal.sum()) ** 2 / total) if total > 0 else 0.0
