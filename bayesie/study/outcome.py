"""The study file's tables about outcomes, beans and money."""

from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, Tag, field_validator, model_validator

from bayesie.data.cells import entry_for
from bayesie.decision.benefits import Amount, CostBasis, years_factor
from bayesie.effect.units import read_amount
from bayesie.errors import InputError
from bayesie.study.settings import Columns, Settings, Value, Values


class Uncertain(Settings):
    """An uncertain sum of money, taken to follow a gamma distribution."""

    mean: float = Field(gt=0, description="The best guess.")
    sd: float = Field(gt=0, description="Its standard deviation.")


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


def mean_of(given: float | Uncertain) -> float:
    return given.mean if isinstance(given, Uncertain) else given


def money(given: float | Uncertain) -> Any:
    if not isinstance(given, Uncertain):
        return given
    from scipy import stats

    return stats.gamma((given.mean / given.sd) ** 2, scale=given.sd**2 / given.mean)


class GridSettings(Settings):
    """The bean grid for an outcome: what `bayesie elicit` asks, and how unlabelled exports are read."""

    question: str | None = Field(default=None, description="The question, in the respondents' language.")
    units: str = Field(default="", description="`pp`, `percent`, `sd`, or the outcome's own units.")
    edges: list[Annotated[float, Field(allow_inf_nan=True)]] | None = Field(
        default=None, description="Bin edges, in rising order. If left out, `bayesie elicit` suggests some."
    )
    open_ends: bool = Field(default=True, description="Add a bin below the first edge and one above the last.")
    beans: int = Field(default=20, description="Beans for each respondent. Totals are checked against it.")
    baseline: str | float | None = Field(default=None, description="The baseline value to show respondents.")
    baseline_column: str | None = Field(default=None, description="The column of `data` from which to suggest edges.")


class OutcomeSettings(Settings):
    """One outcome."""

    name: str = Field(description="The name used in the beans and, unless `column` is given, the column.")
    column: str | None = Field(default=None, description="The column, if it differs from `name`.")
    label: str | None = Field(
        default=None, description="The name to show. By default, the Stata or SPSS variable label."
    )
    units: str | None = Field(
        default=None, description="Its units, such as `USD`; `log` if already logged; `pp` if it runs from 0 to 100."
    )
    event: Value | None = Field(
        default=None,
        description="The value or label that counts, for codes such as 1 and 2. The outcome is the share with it.",
    )
    covariates: Columns = Field(default=[], description="Baseline covariates. Text ones become categories.")
    transform: Literal["log", "ratio", "asinh"] | None = Field(
        default=None, description="Applied after any winsorising. `ratio` is the log of the ratio of means."
    )
    winsorise: float | tuple[float, float] | None = Field(
        default=None,
        description="The share to cap in each tail (`0.01`), or the two quantiles to cap at (`[0, 0.99]`).",
    )
    threshold: float | str | dict[str, float | str] | None = Field(
        default=None,
        description='The effect at which it pays, such as `"5 pp"`. A bare number is in the outcome\'s own units. '
        'Arms may each have their own: `{ visits = "5 pp", texts = "1 pp" }`.',
    )
    reference_mean: float | None = Field(
        default=None, gt=0, description="What `percent` is of: the mean that respondents were shown."
    )
    reference_sd: float | None = Field(
        default=None, gt=0, description="What `sd` is of: the standard deviation that respondents were shown."
    )
    better: Literal["higher", "lower"] = Field(
        default="higher", description="With `lower`, an effect clears the threshold by falling below it."
    )
    value_per_unit: float | Uncertain | None = Field(
        default=None, description="The yearly money value of one unit of the outcome. Needs `[decision]`."
    )
    model: Literal["gaussian", "logistic", "count", "two_part"] = Field(
        default="gaussian", description="All but `gaussian` run in Stan."
    )
    subgroups: Columns = Field(default=[], description="Columns whose groups get partially pooled effects, in Stan.")
    grid: GridSettings | None = Field(default=None, description="The bean grid, as `[outcome.grid]`.")

    @field_validator("threshold")
    @classmethod
    def _readable(cls, threshold: Any) -> Any:
        for amount in threshold.values() if isinstance(threshold, dict) else [threshold]:
            read_amount(amount)
        return threshold

    @field_validator("value_per_unit")
    @classmethod
    def _positive(cls, value: float | Uncertain) -> float | Uncertain:
        if mean_of(value) <= 0:
            raise ValueError(
                f'{value:g} must be above zero. If less is better, keep it positive and set better = "lower".'
            )
        return value

    @model_validator(mode="after")
    def _ratio_stands_alone(self) -> Self:
        if self.transform == "ratio" and (self.subgroups or self.model != "gaussian"):
            raise ValueError(
                '`subgroups` and `model` cannot be used with transform = "ratio". For those, list the outcome again '
                "under another `name`, with its `column` and no transform."
            )
        return self

    @property
    def source(self) -> str:
        return self.column or self.name

    @property
    def references(self) -> dict[str, Any]:
        return self.model_dump(include={"reference_mean", "reference_sd"}, exclude_none=True)


class ElicitationSettings(Settings):
    """How beans are collected, read and fitted."""

    groups: Columns = Field(default=[], description="The respondent groups that the forms offer.")
    arms: Values = Field(
        default=[], description="With several treated arms, those that the priors are about. The rest get a flat prior."
    )
    wording: str | None = Field(default=None, description="A translated copy of the forms' `wording.toml`.")
    family: Literal["auto", "normal", "skew_normal", "mixture"] = Field(default="auto", description="The curve to fit.")
    group: str | None = Field(default=None, description="The column of the bean files that holds the group.")
    respondent: str | None = Field(default=None, description="The column that holds the respondent.")
    outcome: str | None = Field(default=None, description="The outcome, for files that do not name it.")
    units: str | None = Field(default=None, description="The units, for files that do not give them.")
    estimand: str | None = Field(default=None, description="Whose effect was asked about, such as `LATE`.")
    total: float | None = Field(default=None, description="Beans for each respondent, if there is no grid to say so.")
    missing: Values = Field(default=[], description="Codes that stand for an empty bin.")
    decimal: Literal[".", ","] | None = Field(
        default=None, description="The decimal mark of bin labels, where in doubt."
    )
    sheet: str | None = Field(default=None, description="The sheet of an Excel file.")


class EarlierStudy(Settings):
    """One earlier study. Two or more for an outcome make the prior `literature`."""

    study: str | None = Field(default=None, description="Its name.")
    outcome: str | None = Field(default=None, description="The outcome's `name`. May be left out if there is only one.")
    estimate: float = Field(description="Its estimate.")
    se: float = Field(description="Its standard error.")
    units: str = Field(default="", description="`pp`, `percent`, `sd`, or the outcome's own units.")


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
            Amount("cost", mean_of(cost), "Count savings as benefits, not as negative costs.")
        return self

    def cost_of(self, arm: str | None) -> float | Uncertain:
        cost: float | Uncertain | None = entry_for(self.cost, arm)
        if cost is None:
            raise InputError("`cost` is given by arm, but one analysis is not of a trial's arm. Give one cost.")
        return cost

    @property
    def years_factor(self) -> float:
        return years_factor(self.years, self.decay, self.discount)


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
