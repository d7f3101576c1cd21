"""Which story a prior and its posterior tell."""

from typing import Literal

from bayesie.decision.robustness import CONFLICT
from bayesie.inference.posterior import Posterior

Case = Literal["overrode", "conflict", "taught_little", "narrowed", "agreed"]
SURPRISE = 0.10


def classify(posterior: Posterior, data_alone: float, conflict_p: float | None, narrowing: float) -> Case:
    """`data_alone` is the estimate without the prior; `narrowing` is the share cut from its interval.

    - overrode: the result surprised the prior, and the posterior is nearer the data.
    - conflict: they conflict, and the posterior is still nearer the prior.
    - taught_little: the data cut the prior's variance by under a quarter, and moved it by under half an SD.
    - narrowed, agreed: neither; the interval is, or is not, at least 5% narrower than the data's alone.
    """
    prior = posterior.prior
    p = 1.0 if conflict_p is None else conflict_p
    moved = abs(posterior.mean() - prior.mean())
    if p < SURPRISE and moved > abs(posterior.mean() - data_alone):
        return "overrode"
    if p < CONFLICT:
        return "conflict"
    if posterior.sd() ** 2 > 0.75 * prior.sd() ** 2 and moved < prior.sd() / 2:
        return "taught_little"
    return "narrowed" if narrowing >= 0.05 else "agreed"
