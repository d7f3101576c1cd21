"""Which story a prior and its posterior tell."""

from typing import Literal, NamedTuple

from bayesie.decision.robustness import CONFLICT

Case = Literal["overrode", "conflict", "surprised", "taught_little", "compromise", "narrowed", "agreed"]
SURPRISE = 0.10
AGREEMENT = 0.32  # the chance of a result over one SD from what was expected


class Change(NamedTuple):
    """What the data did to a prior, and the prior to the data.

    `conflict_p` is the prior's chance of a result this far out, or None if the data rule out nothing. `moved` is the
    shift of the mean, and `from_data` its distance from the estimate, both in the prior's SDs. `sd_ratio` is the
    posterior's SD over the prior's. `narrowing` is the share that the prior cut from the data's own interval.
    """

    conflict_p: float | None
    moved: float
    from_data: float
    sd_ratio: float
    narrowing: float


def classify(change: Change) -> Case:
    p = change.conflict_p
    nearer_the_data = change.from_data < change.moved
    if p is not None and p < SURPRISE:
        if nearer_the_data and change.moved >= 1:
            return "overrode"
        return "conflict" if p < CONFLICT and not nearer_the_data else "surprised"
    if change.sd_ratio**2 > 0.75 and change.moved < 0.5:
        return "taught_little"
    if p is None or p < AGREEMENT:
        return "compromise"
    if change.narrowing >= 0.05:
        return "narrowed"
    return "agreed" if change.from_data < change.sd_ratio / 2 else "compromise"
