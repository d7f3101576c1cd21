"""The study file's tables about costs, and about the trial to come."""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Annotated, Any, Self

from pydantic import Discriminator, Field, Tag, field_validator, model_validator

from bayesie.decision.alternatives import Alternative
from bayesie.decision.programme import BELIEF_CORRELATION, CostBasis, Programme
from bayesie.decision.trial_plan import TrialPlan
from bayesie.study.outcome import Between, OutcomeSettings, Stated, as_price, kind_of_figure
from bayesie.study.settings import Settings, Value

ByArm = Annotated[
    Annotated[Stated, Tag("One figure")] | Annotated[dict[str, Stated], Tag("By arm")],
    Discriminator(lambda given: "By arm" if kind_of_figure(given) == "By arm" else "One figure"),
]


class AlternativeSettings(Settings):
    """Another use of the money: a cash transfer, or anything with a stated `effect`."""

    name: str = Field(description="What the report calls it.")
    cash_transfer: bool = Field(default=False, description="Whether it hands its cost to each participant.")
    returns: Stated = Field(default=1.0, description="What each unit of a cash transfer is worth to those who get it.")
    effect: float | str | Between | None = Field(
        default=None, description='Its effect at scale, such as `"5 pp"`, or a range.'
    )
    outcome: str | None = Field(default=None, description="The outcome that it is on, if there are several.")
    units: str = Field(default="", description="`pp`, `percent`, `sd`, or the outcome's own units.")
    cost: Stated | None = Field(default=None, description="For each participant. By default, the programme's.")
    years: Stated | None = Field(default=None, description="Of benefit. By default, the programme's.")

    @model_validator(mode="after")
    def _usable(self) -> Self:
        self.alternative()
        return self

    def alternative(self) -> Alternative:
        return Alternative(**{name: as_price(value) for name, value in self})


class DecisionSettings(Settings):
    """The programme's cost, and how long its benefits last. Any sum, share, rate or number of years may be a 90% range,
    such as `{ low = 1, high = 8 }`. The two costs and the two shares may be given by arm.
    """

    cost: ByArm = Field(
        description="For each participant: a number, or `{ mean = 100, sd = 10 }`. Arms may each have their own: "
        "`{ visits = 60, texts = 4 }`."
    )
    cost_per: CostBasis | None = Field(
        default=None,
        description="Whether `cost` is for each person offered the programme, or each who takes part. With `take_up` "
        "and without this, both verdicts are given.",
    )
    years: Stated = Field(default=1, description="Years of benefit. The first is not discounted.")
    decay: Stated = Field(default=0, description="The share of the benefit that fades each year.")
    discount: Stated = Field(default=0, description="The yearly discount rate: 0.05 for 5%.")
    delay: Stated = Field(default=0, description="Years until benefits start. They are discounted, and costs fall now.")
    share_at_scale: ByArm = Field(default=1, description="The part of the effect that survives at scale.")
    fixed_cost: ByArm = Field(default=0, description="The cost at scale that does not grow with `participants`.")
    take_up: ByArm | None = Field(
        default=None, description="The share who take part, for `cost_per`. By default, that in the trial."
    )
    participants: float | None = Field(
        default=None, description="The number of participants at scale. In a trial, all who are offered it."
    )
    budget: float | None = Field(
        default=None,
        gt=0,
        description="The most that can be spent at scale. Options are compared on it, and it limits targeting.",
    )
    correlation: float | None = Field(
        default=None,
        ge=0,
        lt=1,
        description="Between any two valued outcomes' errors, each in its good direction. Give it only where a design "
        "cannot estimate it.",
    )
    belief_correlation: float = Field(
        default=BELIEF_CORRELATION, description="Between a group's beliefs about any two benefits that are summed."
    )
    currency: str = Field(default="", description="Shown beside sums of money.")

    @field_validator("cost_per", mode="before")
    @classmethod
    def _one_word(cls, given: Any) -> Any:
        return given.replace(" ", "_").replace("-", "_") if isinstance(given, str) else given

    @model_validator(mode="after")
    def _usable(self) -> Self:
        self.programme([], [])
        return self

    def programme(self, valued: Sequence[OutcomeSettings], alternatives: Sequence[AlternativeSettings]) -> Programme:
        return Programme(
            value_per_unit={outcome.name: as_price(outcome.value_per_unit) for outcome in valued},
            alternatives=[settings.alternative() for settings in alternatives],
            **{name: as_price(value) for name, value in self},
        )


class PlanSettings(Settings):
    """A trial yet to be run. In a finished study, `sizes` and the costs value one more."""

    outcome: str | None = Field(
        default=None, description="The outcome to plan for. By default, the first with a prior."
    )
    arm: Value | None = Field(
        default=None, description="With several treated arms, the only one to try. By default, all that can be."
    )
    sizes: list[int] | None = Field(default=None, description="Total sample sizes. By default, 50 doubling to 12,800.")
    control_mean: float | dict[str, float] | None = Field(
        default=None,
        description="The mean without the programme. If several outcomes have a money value, give this and the next "
        "two by outcome: `{ employed = 0.4, income = 900 }`.",
    )
    control_sd: float | dict[str, float] | None = Field(
        default=None, description="The SD, after any transform. Leave it out for a 0/1 outcome."
    )
    baseline: float | dict[str, float] | None = Field(
        default=None, description="For a logged outcome with a money value, its mean before logging."
    )
    correlation: float | None = Field(
        default=None, description="Between any two valued outcomes, each in its good direction. By default, 0.5."
    )
    effect: float | str | None = Field(
        default=None, description="The effect at which to compute power. By default, the threshold."
    )
    treated_share: float = Field(default=0.5, description="The share assigned to treatment.")
    cluster_size: float = Field(default=1, description="People in each cluster.")
    icc: float = Field(default=0, description="The correlation within clusters.")
    take_up: float = Field(
        default=1, description="The share who take part. Set it only if the prior is about those who do."
    )
    attrition: float = Field(default=0, description="The share lost before follow-up.")
    r_squared: float = Field(default=0, description="The share of variance that baseline covariates explain.")
    trial_cost_per_person: float = Field(default=0, description="The trial's cost for each person in it.")
    trial_fixed_cost: float = Field(default=0, description="The trial's cost whatever its size.")

    def trial(self) -> TrialPlan:
        given = self.model_dump(include={entry.name for entry in fields(TrialPlan)})
        return replace(TrialPlan(**given), arm=None if self.arm is None else str(self.arm))
