"""Which side of the cutoff is treated, and where the rows exactly on it belong."""

import math

import numpy as np

from bayesie.effect.arrays import Bools, Floats
from bayesie.errors import InputError, one_of


def eligibility_rule(x: Floats, cutoff: float, side: str | None, treated: Bools | None) -> str:
    """Who is eligible. "above" and "below" do not say where rows exactly on the cutoff belong."""
    if side is None:
        return ">" if treated is not None and _ties_belong_below(x, cutoff, treated) else ">="
    side = one_of("treated_side", side, ("above", "below", ">=", ">", "<", "<="))
    if side in ("above", "below") and (x == cutoff).any():
        choices = '">=" or ">"' if side == "above" else '"<=" or "<"'
        raise InputError(
            f"{(x == cutoff).sum():,} rows are exactly on the cutoff. Say whether they were treated, with "
            f"treated_side = {choices}."
        )
    return {"above": ">=", "below": "<"}.get(side, side)


def _ties_belong_below(x: Floats, cutoff: float, treated: Bools) -> bool:
    """Whether rows on the cutoff are treated like the 100 nearest below it, rather than like those above."""
    ties = treated[x == cutoff]
    likelihoods = []
    for side in (x < cutoff, x > cutoff):
        distance = np.abs(x[side] - cutoff)
        nearest = treated[side][distance <= np.sort(distance)[:100].max(initial=0)]
        share = (nearest.sum() + 0.5) / (len(nearest) + 1)
        likelihoods.append(np.log(np.where(ties, share, 1 - share)).sum())
    return bool(likelihoods[0] > likelihoods[1] + math.log(3))
