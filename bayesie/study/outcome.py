"""The study file's tables about outcomes, beans and money."""

from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, Tag, field_validator, model_validator

from bayesie.data.expressions import Expression
from bayesie.decision.amounts import Gamma, Range, amount_of
from bayesie.effect.units import read_amount
from bayesie.study.settings import Columns, Settings, Value, Values


class Uncertain(Settings):
    """An uncertain sum of money, taken to follow a gamma distribution."""

    mean: float = Field(gt=0, description="The best guess.")
    sd: float = Field(gt=0, description="Its standard deviation.")


class Between(Settings):
    """An unsure input, with a 90% chance of lying in this range."""

    low: float = Field(description="There is a 5% chance that it is less.")
    high: float = Field(description="There is a 5% chance that it is more.")

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        Range(self.low, self.high)
        return self


def kind_of_figure(given: Any) -> str:
    keys = {name.lower() for name in given} if isinstance(given, dict) else set()
    if isinstance(given, Between) or {"low", "high"} & keys:
        return "A range"
    if isinstance(given, Uncertain) or {"mean", "sd"} & keys:
        return "A distribution"
    if isinstance(given, list):
        return "A list"
    return "By arm" if isinstance(given, dict) else "A number"


Stated = Annotated[
    Annotated[float, Tag("A number")]
    | Annotated[Uncertain, Tag("A distribution")]
    | Annotated[Between, Tag("A range")],
    Discriminator(
        kind_of_figure,
        custom_error_type="figure",
        custom_error_message="Input should be a number, or a range such as { low = 1, high = 8 }",
    ),
]


def as_price(given: Any) -> Any:
    """A figure, or a table of them by arm, as a script would give it."""
    if isinstance(given, dict):
        return {arm: as_price(figure) for arm, figure in given.items()}
    if isinstance(given, Between):
        return Range(given.low, given.high)
    if not isinstance(given, Uncertain):
        return given
    return Gamma(given.mean, given.sd)


class GridSettings(Settings):
    """The bean grid for an outcome: what `bayesie elicit` asks, and how unlabelled exports are read."""

    question: str | None = Field(default=None, description="The question, in the respondents' language.")
    units: str = Field(default="", description="`pp`, `percent`, `sd`, or the outcome's own units.")
    edges: list[Annotated[float, Field(allow_inf_nan=True)]] | None = Field(
        default=None, description="Bin edges, in the order of the bins. If left out, `bayesie elicit` suggests some."
    )
    open_ends: bool = Field(default=True, description="Add a bin below the first edge and one above the last.")
    beans: int = Field(default=20, description="Beans for each respondent. Totals are checked against it.")
    columns: Columns = Field(
        default=[],
        description="The bean file's columns for this question, in the order of the bins, if it has no labels.",
    )
    edge_columns: Columns = Field(
        default=[],
        description="In place of `edges`, the columns with each respondent's own: every edge, the inner ones alone, "
        "each bin's two in turn, or the two ends of equal bins.",
    )
    threshold_column: str | None = Field(default=None, description="With `columns`, that of their thresholds.")
    baseline: str | float | None = Field(default=None, description="The baseline value to show respondents.")
    baseline_column: str | None = Field(default=None, description="The column of `data` from which to suggest edges.")

    @property
    def declared_beans(self) -> int | None:
        """The default is that of our own forms, so it says nothing of a file that was collected in another way."""
        return None if self.columns and "beans" not in self.model_fields_set else self.beans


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
    rounds: dict[str, str] | list[Value] | None = Field(
        default=None,
        description='Each round\'s column: `{ 1 = "profit_1", 2 = "profit_2" }`. With a row for each round, the list '
        "of rounds to use, which by default are all that have the outcome.",
    )
    weights: str | dict[str, str] | None = Field(
        default=None, description="Its sampling weights, in place of those of `[design]`: a column, or one by round."
    )
    covariates: Columns = Field(
        default=[], description="Baseline covariates, beside those of `[design]`. Text ones become categories."
    )
    baseline_outcome: Columns = Field(
        default=[], description="The outcome before the programme. It is transformed alike, and blanks are kept."
    )
    fixed_effects: Columns = Field(default=[], description="Beside those of `[design]`.")
    interactions: Columns = Field(default=[], description="Baseline columns to interact with treatment, one at a time.")
    where: str | None = Field(default=None, description='A condition on baseline columns, such as `"age >= 18"`.')
    standardise: bool = Field(
        default=False,
        description="Analyse it in SDs of the control arm. Its value, and bare amounts, are then in SDs too.",
    )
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
    value_per_unit: Stated | None = Field(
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

    @field_validator("where")
    @classmethod
    def _an_expression(cls, where: str) -> str:
        Expression(where, "where")
        return where

    @field_validator("value_per_unit")
    @classmethod
    def _positive(cls, value: Any) -> Any:
        if isinstance(value, float) and value <= 0:
            raise ValueError(
                f'{value:g} must be above zero. If less is better, keep it positive and set better = "lower".'
            )
        if isinstance(value, Between):
            amount_of("value_per_unit", as_price(value))
        return value

    @model_validator(mode="after")
    def _ratio_stands_alone(self) -> Self:
        if self.transform == "ratio" and (self.subgroups or self.model != "gaussian"):
            raise ValueError(
                '`subgroups` and `model` cannot be used with transform = "ratio". For those, list the outcome again '
                "under another `name`, with its `column` and no transform."
            )
        if self.column and isinstance(self.rounds, dict):
            raise ValueError("both `column` and a column for each round are given. Remove `column`.")
        return self

    @property
    def columns(self) -> list[str]:
        return list(self.rounds.values()) if isinstance(self.rounds, dict) else [self.source]

    @property
    def keys_for_a_trial(self) -> list[str]:
        """Those that are set, and that only `[design]` uses."""
        only = {"model", "subgroups", "rounds", "weights", "baseline_outcome", "fixed_effects", "interactions"}
        return list(self.model_dump(include=only, exclude_defaults=True))

    @property
    def source(self) -> str:
        return self.column or self.name

    @property
    def references(self) -> dict[str, Any]:
        return self.model_dump(include={"reference_mean", "reference_sd"}, exclude_none=True)

    @property
    def description(self) -> dict[str, Any]:
        """What any design is told of it. `better` is left unsaid if the file leaves it so."""
        return self.model_dump(include={"name", "label", "better"}, exclude_unset=True) | self.references

    @property
    def arguments(self) -> dict[str, Any]:
        """The arguments that tell any design which outcome to use, and how."""
        measured = self.model_dump(include={"transform", "winsorise", "units", "event", "standardise", "where"})
        return {"outcome": self.source, **measured, **self.description}


class ElicitationSettings(Settings):
    """How beans are collected, read and fitted."""

    groups: Columns = Field(default=[], description="The respondent groups that the forms offer.")
    arms: Values = Field(
        default=[], description="With several treated arms, those that the priors are about. The rest get a flat prior."
    )
    publish: Columns = Field(
        default=[], description='Groups of one or two to name in reports and locked files, and not call "Group 1".'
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

    study: str | None = Field(default=None, description="Its name. Findings under one name count as dependent.")
    outcome: str | None = Field(default=None, description="The outcome's `name`. May be left out if there is only one.")
    estimate: float = Field(description="Its estimate.")
    se: float = Field(description="Its standard error.")
    units: str = Field(default="", description="`pp`, `percent`, `sd`, or the outcome's own units.")
