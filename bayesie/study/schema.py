"""The study file, and reading it."""

from collections import Counter
from collections.abc import Iterator
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from bayesie.data.cells import key
from bayesie.data.expressions import Expression
from bayesie.data.variables import read_variables
from bayesie.decision.programme import BY_ARM, Programme
from bayesie.designs.heterogeneity.split import columns_in
from bayesie.effect.messages import say
from bayesie.errors import InputError, listed, one_of, suggestion
from bayesie.evaluation.gathering import outcome_and_part
from bayesie.report.languages import language_codes
from bayesie.study.money import AlternativeSettings, DecisionSettings, PlanSettings
from bayesie.study.outcome import EarlierStudy, ElicitationSettings, OutcomeSettings
from bayesie.study.sections.family import FamilySection
from bayesie.study.sections.graph import Graph
from bayesie.study.sections.heterogeneity import Heterogeneity, Quantiles
from bayesie.study.sections.long_term import Persistence, Surrogate
from bayesie.study.sections.observables import Aipw, Match, PolicySection, ResponseSurface
from bayesie.study.sections.quasi_experiments import Differences, Discontinuity, Instruments, InterruptedSeries
from bayesie.study.sections.section import DesignSection, OutcomeSection
from bayesie.study.sections.trial import Trial
from bayesie.study.settings import Columns, OneOrMany, Settings, Values
from bayesie.study.stated_prior import PriorSettings

MAX_OUTCOMES = 100


class Study(Settings):
    """Keys at the top of the file, before any `[table]`. Paths are relative to the study file."""

    title: str = Field(default=say("Impact evaluation"), description="The report's title.")
    note: str = Field(
        default="", description="Shown on every report, table and figure: say here if data are simulated."
    )
    data: str | None = Field(default=None, description="The data: CSV, TSV, Excel, Stata, SPSS or Parquet.")
    beans: Columns = Field(default=[], description="A file of beans, several, or a folder of saved answers.")
    priors: str | None = Field(default=None, description="A saved or locked prior file, instead of `beans`.")
    literature: str | list[EarlierStudy] = Field(
        default=[], description="Earlier studies: `[[literature]]` tables, or a file with those columns."
    )
    missing: Values = Field(default=[], description="Codes in the data that mean no answer, such as `[-99, -88]`.")
    not_missing: Values = Field(
        default=[], description="Values or labels that look like codes for no answer, but are real."
    )
    categorical: Columns = Field(default=[], description="Numeric columns that are codes for categories.")
    variables: dict[str, str] = Field(
        default={}, description="The table `[variables]`: columns made from others, in order, before anything else."
    )
    keep: dict[str, Values] = Field(default={}, description="Use only rows with these values: `{ region = [1, 2] }`.")
    drop: dict[str, Values] = Field(default={}, description="Leave out rows with any of these values.")
    decimal: Literal[".", ","] | None = Field(
        default=None, description="The data's decimal mark, where the numbers leave it in doubt."
    )
    sheet: str | None = Field(default=None, description="The data's sheet, in an Excel file with several.")
    language: str = Field(default="en", description="The language of the forms and the report: `en` or `es`.")
    seed: int = Field(default=1, ge=0, lt=2**31, description="Seeds everything random.")
    workers: int = Field(
        default=1, ge=1, description="Processes for bootstraps and refits. Results do not depend on it."
    )
    dask: str | None = Field(default=None, description="The address of a Dask scheduler to use for them instead.")

    outcome: Annotated[list[OutcomeSettings], OneOrMany] = Field(min_length=1, max_length=MAX_OUTCOMES)
    design: Trial | None = None
    family: Annotated[list[FamilySection], OneOrMany] = []
    surrogate: Annotated[list[Surrogate], OneOrMany] = []
    heterogeneity: Annotated[list[Heterogeneity], OneOrMany] = []
    quantiles: Annotated[list[Quantiles], OneOrMany] = []
    response_surface: Annotated[list[ResponseSurface], OneOrMany] = []
    aipw: Annotated[list[Aipw], OneOrMany] = []
    match: Annotated[list[Match], OneOrMany] = []
    policy: Annotated[list[PolicySection], OneOrMany] = []
    iv: Annotated[list[Instruments], OneOrMany] = []
    did: Annotated[list[Differences], OneOrMany] = []
    interrupted_series: Annotated[list[InterruptedSeries], OneOrMany] = []
    rd: Annotated[list[Discontinuity], OneOrMany] = []
    persistence: Annotated[list[Persistence], OneOrMany] = []
    graph: Graph | None = None
    prior: Annotated[list[PriorSettings], OneOrMany] = Field(default=[], max_length=MAX_OUTCOMES)
    elicitation: ElicitationSettings = ElicitationSettings()
    decision: DecisionSettings | None = None
    alternative: Annotated[list[AlternativeSettings], OneOrMany] = Field(default=[], max_length=20)
    plan: PlanSettings | None = None

    @field_validator("language")
    @classmethod
    def _has_a_catalogue(cls, language: str) -> str:
        return one_of("language", language, language_codes())

    @field_validator("variables")
    @classmethod
    def _are_expressions(cls, variables: dict[str, str]) -> dict[str, str]:
        read_variables(variables)
        return variables

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        self._add_indices()
        if twice := [name for name, n in Counter(key(outcome.name) for outcome in self.outcome).items() if n > 1]:
            raise ValueError(f"the outcome {listed(twice)} is listed twice. Give one another `name`, and a `column`.")
        if self.beans and self.priors:
            raise ValueError("both `beans` and `priors` are given. Keep the one that the report should use.")
        if (self.valued or self.alternative) and self.decision is None:
            raise ValueError("a `value_per_unit` or an [[alternative]] needs the programme's `cost`, under [decision].")
        self._check_arms()
        self._check_plan()
        self._sum_waves_their_way()
        return self

    @property
    def arms(self) -> list[str]:
        """The treated arms, if there are several."""
        return self.design.arms if self.design and len(self.design.arms) > 1 else []

    @property
    def valued(self) -> list[OutcomeSettings]:
        return [outcome for outcome in self.outcome if outcome.value_per_unit is not None]

    def programme(self) -> Programme | None:
        return self.decision.programme(self.valued, self.alternative) if self.decision else None

    def columns_in_expressions(self) -> set[str]:
        conditions = [Expression(outcome.where, "where") for outcome in self.outcome if outcome.where]
        used = {name for text in (*read_variables(self.variables).values(), *conditions) for name in text.columns}
        return used.union(*(columns_in(split) for section in self.heterogeneity for split in section.split))

    def _add_indices(self) -> None:
        for section in self.family:
            if key(section.name) in [key(outcome.name) for outcome in self.outcome]:
                raise ValueError(
                    f"'{section.name}' names both a [[family]] and another outcome or family. Rename one. An index's "
                    "threshold, value and grid go under its [[family]]."
                )
            if section.index != "none":
                self.outcome.append(section.as_outcome())
            elif unused := section.model_fields_set - {"name", "outcomes", "index", "label"}:
                raise ValueError(f"the family '{section.name}' has no index for its `{min(unused)}`. Remove that.")

    def _check_arms(self) -> None:
        tables = {f"the threshold of '{outcome.name}'": outcome.threshold for outcome in self.outcome}
        tables |= {f"`{name}`": getattr(self.decision, name, None) for name in BY_ARM}
        by_arm = {name: list(given) for name, given in tables.items() if isinstance(given, dict)}
        chosen = {
            "`arms`": self.elicitation.arms,
            "`arm`": [self.plan.arm] if self.plan and self.plan.arm is not None else [],
        }
        for name, named in (by_arm | {name: list(map(str, arms)) for name, arms in chosen.items()}).items():
            if named and not self.arms:
                raise ValueError(f"{name} names arms, but [design] does not list several as `treated`.")
            if unknown := [arm for arm in named if key(arm) not in map(key, self.arms)]:
                hint = suggestion(unknown[0], self.arms)
                raise ValueError(f"{name} names the arm '{unknown[0]}', which is not in `treated`. {hint}")
            if name in by_arm and (absent := [arm for arm in self.arms if key(arm) not in map(key, named)]):
                raise ValueError(f"{name} is given by arm, but not for {listed(absent)}. Add that.")

    def _sum_waves_their_way(self) -> None:
        """A sum of waves for which lower is better is itself better lower, unless the file says otherwise."""
        lower = {key(outcome.name) for outcome in self.outcome if outcome.better == "lower"}
        lower |= {key(column) for outcome in self.outcome if outcome.better == "lower" for column in outcome.columns}
        sums = {
            key(section.outcome)
            for section in self.persistence
            if all(outcome_and_part(wave, lower)[0] in lower for wave in section.waves)
        }
        for i, outcome in enumerate(self.outcome):
            if key(outcome.name) in sums and "better" not in outcome.model_fields_set:
                self.outcome[i] = outcome.model_copy(update={"better": "lower"})

    def _check_plan(self) -> None:
        if self.plan is None:
            return
        names = [outcome.name for outcome in self.outcome]
        for field, given in self.plan.model_dump(include={"control_mean", "control_sd", "baseline"}).items():
            if not isinstance(given, dict):
                continue
            if unknown := [name for name in given if key(name) not in map(key, names)]:
                raise ValueError(
                    f"`{field}` names '{unknown[0]}', which is no outcome. {suggestion(unknown[0], names)}"
                )

    def sections(self) -> Iterator[tuple[str, DesignSection]]:
        """Every design in the file, by its key."""
        for name in type(self).model_fields:
            value = getattr(self, name)
            for section in value if isinstance(value, list) else [value]:
                if isinstance(section, DesignSection):
                    yield name, section

    def further_files(self) -> list[str]:
        """What a run will write beside the report."""
        return [name for _, section in self.sections() for name in section.further_files()]

    def designs(self) -> list[tuple[str, DesignSection]]:
        """The sections to run, once it is clear that they analyse every outcome. Forms and plans need none."""
        sections = list(self.sections())
        if not sections:
            raise InputError('The study file has no design. For a trial, add [design] with treatment = "column".')
        named = [section.outcome for _, section in sections if isinstance(section, OutcomeSection)]
        names = [outcome.name for outcome in self.outcome]
        for name in named:
            if key(name) not in map(key, names):
                raise InputError(f"There is no [[outcome]] called '{name}'. {suggestion(name, names)}")
        if self.design or self.family:
            return sections
        for outcome in self.outcome:
            if keys := outcome.keys_for_a_trial:
                raise InputError(
                    f"'{outcome.name}' sets `{keys[0]}`, but that would need a trial. Add [design], or remove it."
                )
            if key(outcome.name) not in map(key, named):
                raise InputError(
                    f"No section of the study file analyses '{outcome.name}'. Name it in one, or remove it."
                )
        return sections
