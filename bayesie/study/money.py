"""The study file's tables about costs, and about the trial to come."""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Annotated, Any, Self

from pydantic import Discriminator, Field, Tag, field_validator, model_validator

from bayesie.decision.benefits import years_factor
from bayesie.decision.programme import CostBasis, Programme, cost_of
from bayesie.decision.trial_plan import TrialPlan
from bayesie.study.outcome import OutcomeSettings, Uncertain, mean_of
from bayesie.study.settings import Settings, Value


def _kind_of_cost(given: Any) -> str:
    if not isinstance(given, dict):
        return "A number" if not isinstance(given, Uncertain) else "A distribution"
    return "A distribution" if {"mean", "sd"} & {name.lower() for name in given} else "By arm"


Cost = Annotated[
    Annotated[float, Tag("A number")]
    | Annotated[Uncertain, Tag("A distribution")]
    | Annotated[dict[str, float | Uncertain], Tag("By arm")],
    Discriminator(_kind_of_cost),
]


def as_price(given: float | Uncertain) -> Any:
    if not isinstance(given, Uncertain):
        return given
    from scipy import stats

    return stats.gamma((given.mean / given.sd) ** 2, scale=given.sd**2 / given.mean)


class DecisionSettings(Settings):
    """The programme's cost, and how long its benefits last."""

    cost: Cost = Field(
        description="For each participant: a number, or `{ mean = 100, sd = 10 }`. Arms may each have their own: "
        "`{ visits = 60, texts = 4 }`."
    )
    cost_per: CostBasis | None = Field(
        default=None,
        description="Whether `cost` is for each person offered the programme, or each who takes part. With `take_up` "
        "and without this, both verdicts are given.",
    )
    years: float = Field(default=1, description="Years of benefit. The first is not discounted.")
    decay: float = Field(default=0, description="The share of the benefit that fades each year.")
    discount: float = Field(default=0, description="The yearly discount rate: 0.05 for 5%.")
    participants: float | None = Field(
        default=None, description="The number of participants at scale. In a trial, all who are offered it."
    )
    budget: float | None = Field(
        default=None, gt=0, description="The most that can be spent at scale. It limits targeting."
    )
    correlation: float | None = Field(
        default=None,
        ge=0,
        lt=1,
        description="Between any two valued outcomes' errors, each in its good direction. Give it only where a design "
        "cannot estimate it.",
    )
    currency: str = Field(default="", description="Shown beside sums of money.")

    @field_validator("cost_per", mode="before")
    @classmethod
    def _one_word(cls, given: Any) -> Any:
        return given.replace(" ", "_").replace("-", "_") if isinstance(given, str) else given

    @model_validator(mode="after")
    def _usable(self) -> Self:
        years_factor(self.years, self.decay, self.discount)
        for cost in self.cost.values() if isinstance(self.cost, dict) else [self.cost]:
            cost_of(mean_of(cost))
        return self

    def programme(self, valued: Sequence[OutcomeSettings]) -> Programme:
        cost = self.cost
        return Programme(
            cost={arm: as_price(price) for arm, price in cost.items()} if isinstance(cost, dict) else as_price(cost),
            value_per_unit={outcome.name: as_price(outcome.value_per_unit or 0) for outcome in valued},
            **self.model_dump(exclude={"cost", "budget"}),
        )


class PlanSettings(Settings):
    """A trial yet to be run. In a finished study, `sizes` and the costs value one more."""

    outcome: str | None = Field(
        default=None, description="The outcome to plan for. By default, the first with a prior."
    )
    arm: Value | None = Field(
        default=None, description="With several treated arms, which. By default, the first that has priors."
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
