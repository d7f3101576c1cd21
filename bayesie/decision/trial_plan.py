"""The design of a trial that is yet to be run."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from bayesie.decision.programme import Programme, read_take_up
from bayesie.decision.rates import Rates
from bayesie.effect.limits import positive, share
from bayesie.effect.units import Outcome
from bayesie.errors import InputError
from bayesie.regression.variance import MIN_CLUSTERS

SIZES = (50, 100, 200, 400, 800, 1600, 3200, 6400, 12800)


CLUSTERS = (8, 16, 32, 64, 128)  # tried instead where they are too large for those sizes


MAX_SIZES = 200


@dataclass(frozen=True, kw_only=True)
class TrialPlan:
    """A trial yet to be run. In `evaluate` it repeats the finished one's design, so give only its sizes and costs.

    Parameters:
        take_up: The share who take part. Set it only if the prior is about those who do.
        outcome: In `evaluate`, the outcome that power is about. By default, the first.
        arm: In `evaluate`, with several arms, the only one to try again. By default, all are.
    """

    sizes: Sequence[int] | None = None
    trial_cost_per_person: float = 0.0
    trial_fixed_cost: float = 0.0
    effect: float | str | None = None
    treated_share: float = 0.5
    cluster_size: float = 1
    icc: float = 0.0
    take_up: float = 1.0
    attrition: float = 0.0
    r_squared: float = 0.0
    outcome: str | None = None
    arm: str | None = None

    @property
    def has_cost(self) -> bool:
        return bool(self.trial_cost_per_person or self.trial_fixed_cost)

    def without_design(self) -> "TrialPlan":
        """Its sizes and costs, for a trial with the design of a finished one."""
        kept = ("sizes", "trial_cost_per_person", "trial_fixed_cost", "effect", "outcome", "arm")
        return TrialPlan(**{name: getattr(self, name) for name in kept})

    def can_be_valued(self, programme: Programme | None) -> bool:
        """If it cannot, and has a cost to weigh, it is refused."""
        valued = bool(programme and programme.participants and programme.value_per_unit)
        if self.has_cost and not valued:
            raise InputError(
                "The plan gives the trial a cost. To weigh it, an outcome needs a `value_per_unit`, and the programme "
                "needs `cost` and `participants`. Add those, or remove the trial's cost."
            )
        return valued

    def design_factor(self) -> float:
        """The standard error, over the outcome's SD and times the root of the trial's size."""
        stay = 1 - share("attrition", self.attrition)
        p = positive("treated_share", share("treated_share", self.treated_share))
        if self.cluster_size < 1 or (self.cluster_size > 1) != (share("icc", self.icc) > 0):
            raise InputError(
                "A clustered trial needs both a cluster_size above 1 and an icc above 0. Give both or neither."
            )
        clustering = 1 + (max(self.cluster_size * stay, 1) - 1) * self.icc
        unexplained = 1 - share("r_squared", self.r_squared)
        return math.sqrt(unexplained * clustering / (stay * p * (1 - p))) / read_take_up(self.take_up)

    def rates(self, outcome: Outcome) -> Rates | None:
        rate = outcome.control_mean
        if not outcome.binary or rate is None or not 0 < rate < 1:
            return None
        return Rates(rate, self.treated_share, self.take_up, 1 - self.attrition)


def sizes_to_try(given: Sequence[int] | None, cluster_size: float) -> Sequence[int]:
    if given is None:
        counts = {round(n / cluster_size) for n in SIZES if n >= 2 * MIN_CLUSTERS * cluster_size}
        counts = counts if len(counts) >= len(CLUSTERS) else set(CLUSTERS)
        return [round(count * cluster_size) for count in sorted(counts)]
    if not 0 < len(given) <= MAX_SIZES:
        raise InputError(f"sizes must list 1 to {MAX_SIZES} sample sizes.")
    if min(given) < (least := round(MIN_CLUSTERS * cluster_size)):
        why = f", which is {MIN_CLUSTERS} whole clusters of {cluster_size:,.0f}" if cluster_size > 1 else ""
        raise InputError(f"sizes has {min(given):,}, but each must be at least {least:,} people{why}.")
    return given
