"""What a record holds for each estimate, and for each decision. Effects are in the outcome's own units."""

from typing import Literal

from bayesie.decision.cases import Case
from bayesie.decision.doubts import Doubt
from bayesie.decision.programme import CostBasis
from bayesie.decision.tabulated import GainBeliefs, UnsureInput
from bayesie.effect.checks import Check
from bayesie.effect.messages import Words
from bayesie.effect.priors import Components
from bayesie.effect.stored import AnyResult, Numbers, Stored
from bayesie.effect.summary import Summary
from bayesie.effect.target import Target
from bayesie.effect.units import Outcome
from bayesie.evaluation.grids import LikelihoodGrid, Tabulated
from bayesie.inference.posterior import Diagnostics

ThresholdSource = Literal["study", "break_even", "respondents"]


class Cut(Stored):
    """The `share` of a hopeful prior's mean that must go for its verdict to change. It is absent if none would do."""

    share: float | None = None


class Update(Stored):
    """One prior and its posterior. The flat prior has no `before`. A part has no `posterior_curve`."""

    prior: str
    pooled: bool = False  # a subgroup's effect, partially pooled under that prior about the overall one
    before: Summary | None = None
    after: Summary
    case: Case | None = None
    narrowing: float | None = None  # the share by which the prior shortened the interval
    conflict_p: float | None = None
    turning_cut: Cut | None = None
    robust: Summary | None = None  # given only where prior and data conflict
    uncapped: Summary | None = None  # the posterior without winsorising
    at_bounds: list[Summary] = []  # the posterior at each of Lee's bounds, the worse first, if losses were uneven
    engine: str
    diagnostics: Diagnostics | None = None
    prior_curve: Components | None = None
    posterior_curve: Tabulated | None = None


class ScaleFree(Stored):
    """Beside an asinh with zeros: the log of the ratio of means, or else the effect on the mean, on the data alone."""

    as_ratio: bool
    summary: Summary


class AttritionBounds(Stored):
    """Lee's bounds, and a 95% interval for the effect. `uneven` says that the arms lost clearly different shares."""

    lower: float
    upper: float
    interval: tuple[float, float]
    uneven: bool


class Analysis(Stored):
    """All that is known of one target."""

    target: Target
    outcome: Outcome
    arm_label: str | None = None
    method: Words
    model: str
    n: int | None = None
    df: float
    p_value: float | None = None
    p_randomisation: float | None = None
    q_value: float | None = None
    bounds: AttritionBounds | None = None
    threshold: float | None = None
    threshold_source: ThresholdSource | None = None
    frequentist: Summary
    likelihood: LikelihoodGrid | None = None  # absent if withheld, and from formats 1 and 2
    updates: list[Update]
    benchmark: Summary | None = None  # with no prior, the posterior under that of economics trials, as a check
    caveat: Words | None = None
    withheld: Words | None = None
    scale_free: ScaleFree | None = None
    checks: list[Check]
    results: list[AnyResult]


class Payoff(Stored):
    """The decision under one prior."""

    prior: str
    prob_cost_effective: float
    expected_net_benefit: float
    net_benefit_interval: tuple[float, float]
    benefit_cost_ratio: float
    benefit_cost_interval: tuple[float, float]
    break_even: float | None = None
    break_even_share: float | None = None
    doubts: list[Doubt] = []
    gains: GainBeliefs | None = None
    belief_correlation: float | None = None  # if it counted
    in_new_sites: "Payoff | None" = None  # the same with the strata as sites, if their effects clearly differ
    loss_if_scaled_up: float
    loss_if_stopped: float
    evpi: float
    uncapped: "Payoff | None" = None  # the same without winsorising
    at_bounds: list["Payoff"] = []  # the same at Lee's worse bounds and at the better, if losses were uneven
    turning_cut: Cut | None = None


class Benefit(Stored):
    """An effect that a decision counts. `value` is of one unit for a year, or in all if `years_included`."""

    target: Target
    value: float | None = None
    value_sd: float | None = None
    years_included: bool = False
    likelihood: LikelihoodGrid | None = None  # of the evidence that money is counted from
    gains: Numbers = []  # at each of its effects


class Money(Stored):
    """Whether the programme, or one arm of it, pays."""

    benefits: list[Benefit]
    in_trial: bool
    uncounted: list[Words] = []  # the titles of outcomes with a money value, which this has no estimate for
    currency: str
    cost: float  # the mean, for each participant
    cost_sd: float | None = None
    participants: float | None = None
    years: float | None = None
    decay: float | None = None
    discount: float | None = None
    delay: float = 0.0
    fixed_cost: float = 0.0
    share_at_scale: float = 1.0
    unsure: list[UnsureInput] = []
    budget: float | None = None
    reach: float | None = None  # the people whom the budget covers, if those are not all
    assumptions: str | None = None  # formats 1 and 2 kept the values and the years only as these words
    caveats: list[Words] = []
    payoffs: list[Payoff]
    cost_per: CostBasis | None = None
    take_up: float | None = None  # the share whom the offer makes take part
    if_taking_part: list[Payoff] = []  # where it is not said whom the cost is for

    @property
    def arm(self) -> str | None:
        return self.benefits[0].target.arm
