"""What a trial of each size would give."""

from dataclasses import dataclass

import pandas as pd

from bayesie.effect.distribution import Printed
from bayesie.effect.evidence import Supplement
from bayesie.effect.messages import Words
from bayesie.effect.priors import UNNAMED
from bayesie.effect.stored import Result, Stored
from bayesie.effect.units import Outcome
from bayesie.effect.wording import number


class PlannedSize(Stored):
    size: int
    clusters: int | None = None
    se: float
    power: float
    assurance: float
    posterior_width: float
    prob_wrong_decision: float
    evsi: float | None = None
    trial_cost: float | None = None
    net_value: float | None = None


class PriorPlan(Stored):
    """The numbers of a `Plan`, under the named prior."""

    prior: str
    sizes: list[PlannedSize]
    effect: float
    threshold: float | None = None
    prob_wrong_without_trial: float
    evpi: float | None = None
    best_size: int | None = None
    caveats: list[Words]


class Plans(Result):
    """`counted` are the titles of the outcomes whose benefits are summed. `left_out` are priors that lack one."""

    outcome: Outcome
    by_prior: list[PriorPlan]
    site_size: float | None = None  # if it is about the effect over sites
    follows_a_trial: bool = False
    counted: list[Words] = []
    currency: str = ""
    has_ranges: bool = False  # whether any input is unsure
    arms: list[str] = []  # if the trial has several
    belief_correlation: float | None = None  # if it counted
    cost_in_doubt: bool = False
    correlation: float | None = None  # assumed between the outcomes
    left_out: list[str] = []


@dataclass(frozen=True, repr=False)
class Plan(Printed):
    """`table` has a row for each size: se, power, assurance, posterior_width, prob_wrong_decision and, when
    money is given, evsi, trial_cost and net_value. A clustered trial's has clusters too.

    `best_size` is 0 if no trial repays its cost.
    """

    table: pd.DataFrame
    outcome: Outcome
    effect: float  # at which power is computed
    threshold: float | None  # None if the decision rests on several outcomes and none was given
    prob_wrong_without_trial: float
    evpi: float | None
    best_size: int | None
    caveats: tuple[str, ...] = ()

    def under(self, prior: str) -> PriorPlan:
        numbers = {name: getattr(self, name) for name in PriorPlan.model_fields.keys() - {"prior", "sizes"}}
        return PriorPlan(prior=prior, sizes=self.table.reset_index().to_dict("records"), **numbers)

    def reported(self) -> list[Supplement]:
        return [Supplement(outcome=self.outcome, result=Plans(outcome=self.outcome, by_prior=[self.under(UNNAMED)]))]

    def __repr__(self) -> str:
        best = {None: "", 0: "\nNo trial repays its cost."}.get(self.best_size, f"\nBest size: {self.best_size}")
        table = str(self.table.to_string(float_format=lambda value: f"{value:,.4g}"))
        return "\n".join([table, f"Power is for an effect of {number(self.effect)}.{best}", *self.caveats])
